# What a matrix's rows are, judged alike for every file and container.

# Without letter case and punctuation, so that "Gene ID" is "gene_id".
plain_name <- function(names) {
  tolower(gsub("[^A-Za-z0-9]", "", names, perl = TRUE, useBytes = TRUE))
}

symbol_headings <- c(
  "featurename", "symbol", "symbols", "genesymbol", "genesymbols", "featuresymbol", "hgncsymbol",
  "mgisymbol", "geneshortname", "externalgenename", "genename", "genenames", "gene", "name"
)

# From Cell Ranger, muon, CELLxGENE and the table readers.
gene_types <- c("geneexpression", "gex")
other_types <- c(
  "antibodycapture", "antigencapture", "crisprguidecapture", "multiplexingcapture", "custom",
  "proteinexpression", "peaks", "atac", "adt", "hto", "spikein"
)

# A row per feature: its `id`, its `symbol` if `columns` hold any, and its `type`, NA for a gene.
# `columns` is a list of whatever the source says of each feature.
describe_features <- function(ids, columns = list(), count = length(ids)) {
  columns <- Filter(function(column) is.character(column) || is.factor(column), columns)
  columns <- stats::setNames(lapply(columns, as.character), plain_name(names(columns)))
  type <- if (is.null(ids)) rep(NA_character_, count) else types_by_name(ids)
  # anndata numbers the columns of the objects that it joins.
  typed <- grepl("^((feature)?types?|featurebiotype|modality)[0-9]*$", names(columns))
  for (stated in columns[typed]) {
    is_other <- is_other_type(stated)
    type[is_other] <- stated[is_other]
  }
  list(id = ids, symbol = find_symbols(columns, ids), type = type)
}

types_by_name <- function(ids) {
  type <- rep(NA_character_, length(ids))
  peak <- "^(chr[0-9A-Za-z.]+[:_-]|[0-9A-Za-z.]+:)[0-9]{3,}[_-][0-9]{3,}$"
  type[grepl(peak, ids, perl = TRUE, useBytes = TRUE)] <- "Peaks"
  # BD Rhapsody's AbSeq antibodies and sample tags, and BioLegend's TotalSeq antibodies.
  antibody <- "[|.](pAbO|stAbO)$|[_.-]TotalSeq[A-D]?$"
  type[grepl(antibody, ids, perl = TRUE, useBytes = TRUE)] <- "Antibody Capture"
  # HTSeq and STAR list the reads that they gave to no gene.
  unassigned <- "^(__[a-z_A-Z]+|N_(unmapped|multimapping|noFeature|ambiguous))$"
  replace(type, grepl(unassigned, ids, perl = TRUE, useBytes = TRUE), "Unassigned reads")
}

# A column called "feature_type" may also hold biotypes, such as "lncRNA", which are genes.
is_other_type <- function(stated) {
  kinds <- unique(stated[!is.na(stated)])
  plain <- plain_name(kinds)
  names_genes <- plain %in% gene_types | startsWith(gene_types[1L], plain)
  stated %in% kinds[plain %in% other_types | (any(plain %in% gene_types) & !names_genes)]
}

find_symbols <- function(columns, ids) {
  # Descriptions and accessions go under the same headings.
  are_symbols <- function(text) {
    isTRUE(mean(is.na(text) | grepl(" |^ENS[A-Z]*[0-9]{6}", text, useBytes = TRUE)) < 0.9)
  }
  symbols <- Find(are_symbols, columns[intersect(symbol_headings, names(columns))])
  if (is.null(symbols)) {
    return(NULL)
  }
  # CELLxGENE adds the id to a symbol that several genes share.
  symbols <- sub("(.)_ENS[A-Z]*G[0-9]+$", "\\1", symbols)
  unknown <- is.na(symbols) | !nzchar(symbols)
  replace(symbols, unknown, ids[unknown] %||% "")
}

check_has_genes <- function(features, arg, call) {
  if (length(features$type) > 0L && !anyNA(features$type)) {
    abort_input(c(
      "{.arg {arg}} holds no gene expression, only {first_few(unique(features$type))}.",
      i = "To analyse such values all the same, pass them as a plain matrix."
    ), call)
  }
}

# Which features to keep: the genes, if there are any. Others have scales of their own.
gene_rows <- function(features) {
  is_gene <- is.na(features$type) | !anyNA(features$type)
  if (!all(is_gene)) {
    cli::cli_inform(
      "{sum(!is_gene)} feature{?s} that {?is/are} not {?a gene/genes} {?is/are} left out:
       {first_few(unique(features$type[!is_gene]))}.",
      class = "escortr_features_message"
    )
  }
  is_gene
}

# A sparse matrix is checked first, since Matrix trusts its indices.
of_rows <- function(x, kept, call) {
  if (all(kept)) {
    return(x)
  }
  if (methods::is(x, "sparseMatrix")) {
    x <- as_borrowable(x, "x", call)
  }
  x[kept, , drop = FALSE]
}

# The genes of a matrix from a file. Symbols are the row names, or else go beside them.
with_features <- function(x, features, by_symbol, call) {
  check_has_genes(features, "path", call)
  is_gene <- gene_rows(features)
  names <- if (by_symbol) features$symbol %||% features$id else features$id
  rownames(x) <- names
  x <- of_rows(x, is_gene, call)
  if (!is.null(features$symbol) && !identical(features$symbol, names)) {
    attr(x, "symbols") <- gene_symbols(features, is_gene)
  }
  x
}

# Named by id, or NULL.
gene_symbols <- function(features, is_gene) {
  if (!is.null(features$symbol)) stats::setNames(features$symbol, features$id)[is_gene]
}

# A symbol per row of `values`, or NULL where that adds nothing to the row names. `symbols` are
# named by id, unless the rows have no names either.
symbols_of_rows <- function(symbols, values) {
  ids <- rownames(values)
  in_order <- identical(names(symbols), ids) && length(symbols) == nrow(values)
  if (is.null(symbols) || !in_order && (is.null(ids) || is.null(names(symbols)))) {
    return(NULL)
  }
  symbols <- unname(if (in_order) symbols else symbols[match(ids, names(symbols))])
  symbols[is.na(symbols)] <- ids[is.na(symbols)] %||% ""
  if (!identical(symbols, ids)) symbols
}

# The symbols of a data set of as_dataset(), named by id, or NULL.
name_symbols <- function(dataset) {
  if (!is.null(dataset$symbols)) stats::setNames(dataset$symbols, rownames(dataset$values))
}
