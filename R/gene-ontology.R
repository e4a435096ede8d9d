#' GO terms of the variable genes
#'
#' Tests which Gene Ontology terms are over-represented among the genes with an `FDR` under 0.05,
#' by the hypergeometric test. Within each ontology, the background is the measured genes that are
#' expressed and have a term, and terms with 10 to 500 such genes are tested.
#'
#' @inheritParams quick_model_gene_var
#' @inheritParams containers
#' @param OrgDb The species' annotation package, or its name. Genes may be named by symbol, Ensembl
#'   ID or Entrez ID.
#' @param geneVar The result of [quick_model_gene_var()], in place of `normcounts`.
#' @return A data frame of the terms with an adjusted p-value under 0.05, best first, with their IDs
#'   as row names: `OntologyType`, `Description`, `GeneRatio`, the numbers `Pval` and `AdjPval`
#'   (Benjamini-Hochberg), and `Genes`, by symbol if the data hold symbols. `NULL`, with a message,
#'   if `OrgDb` knows few of the genes.
#' @seealso [explainVariation()] for a result of [escort()].
#' @examplesIf rlang::is_installed(c("org.Hs.eg.db", "GO.db"))
#' genes <- data.frame(
#'   mean = 1, FDR = rep(c(0, 1), each = 30),
#'   row.names = c(paste0("RPL", 3:32), paste0("KRT", 1:30))
#' )
#' head(HVGs_GO(geneVar = genes)[1:5])
#' @export
HVGs_GO <- function(normcounts = NULL, OrgDb = "org.Hs.eg.db", geneVar = NULL, assay = NULL) {
  if (is.null(geneVar)) {
    geneVar <- variance_table(normcounts, assay)
  } else if (length(dim(geneVar)) != 2L || !"FDR" %in% colnames(geneVar)) {
    abort_input("{.arg geneVar} must be a result of {.fn quick_model_gene_var}, with its FDR.")
  }
  genes <- expressed_genes(as.data.frame(geneVar))
  annotation <- annotate_genes(rownames(genes), open_species(OrgDb), genes[["symbol"]])
  if (!is.null(annotation)) enriched_terms(annotation$terms, rownames(genes)[is_variable(genes)])
}

# A gene that is never expressed could not have been variable, so it is no part of the background.
expressed_genes <- function(genes) {
  genes[(genes[["mean"]] %||% 1) != 0 | is_variable(genes), , drop = FALSE]
}

significance <- 0.05

is_variable <- function(genes) {
  !is.na(genes$FDR) & genes$FDR < significance
}

open_species <- function(OrgDb, call = caller_env()) {
  package <- if (!inherits(OrgDb, "OrgDb")) check_string(OrgDb, call = call)
  rlang::check_installed(c(package, "AnnotationDbi", "GO.db"), "for GO terms.", call = call)
  database <- if (is.null(package)) OrgDb else get0(package, asNamespace(package), inherits = FALSE)
  if (!inherits(database, "OrgDb")) {
    abort_input("{.arg OrgDb} must be a package like org.Hs.eg.db, not {first_few(package)}.", call)
  }
  database
}

min_known_share <- 0.1

# Returns each gene's `symbol`, and `terms`: a row per `gene` and GO `id`, with its `ontology`
# and the gene's `label`. NULL if the species has few of these names or of their `symbols`.
annotate_genes <- function(genes, database, symbols = NULL) {
  # Ensembl's versions and the numbers that make repeated symbols unique are not in the database.
  as_keys <- function(type) {
    sub("[.][0-9]+$", "", if (type == "SYMBOL") symbols %||% genes else genes)
  }
  types <- intersect(c("SYMBOL", "ENSEMBL", "ENTREZID"), AnnotationDbi::keytypes(database))
  known <- lapply(stats::setNames(nm = types), function(type) {
    numbered <- all(as_keys(type) %in% seq_len(2L * length(genes)))
    if (!numbered) intersect(as_keys(type), AnnotationDbi::keys(database, type))
  })
  type <- names(which.max(lengths(known)))
  keys <- as_keys(type)
  if (length(known[[type]]) <= min_known_share * length(genes)) {
    cli::cli_inform(c(
      "The annotation of {AnnotationDbi::species(database)} knows {length(known[[type]])} of the
       {length(genes)} genes, so there are no GO terms.",
      i = "The genes are {first_few(genes)}. For another species, give its {.arg OrgDb}."
    ), class = "escortr_unknown_genes_message")
    return(NULL)
  }
  labels <- symbols %||% genes
  symbols <- list(SYMBOL = keys)
  if (type != "SYMBOL") {
    symbols <- look_up(database, known[[type]], "SYMBOL", type)
  }
  terms <- all_terms(database, known[[type]], type)
  # A term is listed once per kind of evidence.
  gene <- match(terms[[type]], keys)
  pair <- gene + length(keys) * as.double(match(terms$GOALL, terms$GOALL))
  kept <- !is.na(terms$GOALL) & !duplicated(pair)
  list(
    symbol = symbols$SYMBOL[match(keys, symbols[[type]])],
    terms = data.frame(
      gene = genes[gene[kept]], label = labels[gene[kept]], id = terms$GOALL[kept],
      ontology = terms$ONTOLOGYALL[kept]
    )
  )
}

look_up <- function(database, keys, column, type) {
  suppressMessages(AnnotationDbi::select(database, keys, column, type))
}

# As look_up() of "GOALL", which reads the terms of the whole genome even for a few genes. Most
# packages also have a map from Entrez ids, which reads only theirs.
all_terms <- function(database, keys, type) {
  package <- database$packageName
  map <- if (isTRUE(package %in% loadedNamespaces())) {
    get0(sub("[.]db$", "GO2ALLEGS", package), asNamespace(package), inherits = FALSE)
  }
  if (!methods::is(map, "Bimap")) {
    return(look_up(database, keys, "GOALL", type))
  }
  ids <- list(ENTREZID = keys)
  if (type != "ENTREZID") {
    ids <- look_up(database, keys, "ENTREZID", type)
  }
  terms <- AnnotationDbi::toTable(AnnotationDbi::subset(map, Lkeys = unique(ids$ENTREZID)))
  rows <- split(seq_len(nrow(terms)), terms$gene_id)[ids$ENTREZID]
  result <- unlist(rows, use.names = FALSE)
  stats::setNames(
    list(rep(ids[[type]], lengths(rows)), terms$go_id[result], terms$Ontology[result]),
    c(type, "GOALL", "ONTOLOGYALL")
  )
}

term_sizes <- c(10L, 500L)

enriched_terms <- function(terms, variable) {
  terms$variable <- terms$gene %in% variable
  tables <- lapply(split(terms, factor(terms$ontology, c("BP", "CC", "MF"))), test_terms)
  table <- do.call(rbind, unname(tables))
  table <- table[table$AdjPval < significance, ]
  table$Description <- unname(AnnotationDbi::Term(GO.db::GOTERM)[rownames(table)])
  table[order(table$Pval), ]
}

# For the terms of one ontology.
test_terms <- function(terms) {
  sizes <- table(terms$id)
  sizes <- sizes[sizes >= term_sizes[1L] & sizes <= term_sizes[2L]]
  hits <- split(terms$label[terms$variable], factor(terms$id[terms$variable], names(sizes)))
  drawn <- length(unique(terms$gene[terms$variable]))
  others <- length(unique(terms$gene)) - sizes
  p <- as.vector(stats::phyper(lengths(hits) - 1L, sizes, others, drawn, lower.tail = FALSE))
  data.frame(
    OntologyType = rep(terms$ontology[1L], length(p)), Description = character(length(p)),
    GeneRatio = sprintf("%d/%d", lengths(hits), drawn),
    Pval = p, AdjPval = stats::p.adjust(p, "BH"),
    Genes = vapply(hits, toString, character(1)), row.names = names(sizes)
  )
}
