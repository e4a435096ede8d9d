#' After "homogeneous": what varies, if not a trajectory
#'
#' Lists the most variable genes and their GO terms, and says how much of their variation is
#' mitochondrial, ribosomal or cell cycle. A share well above `background` points to damaged cells,
#' to depth or to dividing cells. It works on any verdict.
#'
#' @section Gene classes:
#' One table tells mitochondrial, cell-cycle and ribosomal genes for the whole package. It is
#' matched to gene names and to any symbols stored beside them, in any letter case, with or without
#' a version or a genome prefix such as `GRCh38_`.
#'
#' * Mitochondrial genes: by symbol in vertebrates (`MT-ND1`, or `ND1` among others like it), and by
#'   id in human, mouse, rat and zebrafish; by either in the fly, the worm, yeast and Arabidopsis.
#' * Cell-cycle genes: by symbol in vertebrates (Tirosh et al. 2016) and the fly, and by
#'   id in human, mouse and Arabidopsis.
#' * Ribosomal proteins: by symbol.
#'
#' @param fit A result of [escort()].
#' @param OrgDb The species' annotation package, or its name, as for [HVGs_GO()]. `NULL` takes
#'   org.Mm.eg.db for genes named as in mice, or else org.Hs.eg.db, and does without if that is not
#'   installed. `FALSE` does without.
#' @param n A whole number. The genes with an `FDR` under 0.05 are topped up to this many, from
#'   those that vary more than their mean explains.
#' @return A list.
#'   * `genes`: those rows of [quick_model_gene_var()], with each gene's `class`.
#'   * `classes`: per `class`, its number of `genes` among them, its `share` of their variance
#'     beyond the trend, and as `background` its share of all expressed genes' variance.
#'   * `GO`: the result of [HVGs_GO()], or `NULL`.
#' @examples
#' set.seed(1)
#' counts <- simulateCells(200, 400, "homogeneous")$counts
#' rownames(counts)[1:5] <- paste0("MT-ND", 1:5)
#' counts[1:5, 1:40] <- 10 * counts[1:5, 1:40] + 20
#' explainVariation(escort(counts = counts, grid = embeddingGrid("PCA")), OrgDb = FALSE)$classes
#' @export
explainVariation <- function(fit, OrgDb = NULL, n = 100) {
  genes <- expressed_genes(check_escort(fit)$genes)
  n <- check_count(n)
  OrgDb <- OrgDb %||% installed_species(genes[["symbol"]] %||% rownames(genes))
  annotation <- if (!isFALSE(OrgDb)) {
    annotate_genes(rownames(genes), open_species(OrgDb), genes[["symbol"]])
  }
  class <- classify_genes(nrow(genes), genes[["symbol"]], rownames(genes), annotation$symbol)
  genes$class <- factor(
    replace(class, is.na(class), "other"), c("mitochondrial", "ribosomal", "cell cycle", "other")
  )
  variable <- is_variable(genes)
  topping_up <- !variable & genes$bio > 0 & cumsum(!variable) <= n - sum(variable)
  shown <- genes[variable | topping_up, ]
  share <- function(values, class) as.vector(tapply(values, class, sum, default = 0)) / sum(values)
  classes <- data.frame(
    class = levels(genes$class), genes = tabulate(shown$class, nlevels(genes$class)),
    share = if (nrow(shown) > 0L) share(shown$bio, shown$class) else 0,
    background = share(genes$total, genes$class)
  )
  terms <- if (!is.null(annotation)) enriched_terms(annotation$terms, rownames(genes)[variable])
  list(genes = shown, classes = classes, GO = terms)
}

installed_species <- function(genes) {
  is_mouse <- mean(grepl("^(ENSMUSG|[A-Z][a-z]+[0-9a-z]*$)", genes)) > 0.5
  packages <- c(if (isTRUE(is_mouse)) "org.Mm.eg.db" else "org.Hs.eg.db", "GO.db")
  if (rlang::is_installed(packages)) {
    return(packages[1L])
  }
  cli::cli_inform(
    "For GO terms, install {.pkg {packages}} from Bioconductor.",
    class = "escortr_annotation_message"
  )
  FALSE
}
