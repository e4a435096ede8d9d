#' Rank genes by how much more they vary than their mean explains
#'
#' Fits the trend of variance against mean, as scran's `modelGeneVar()` does, and splits each gene's
#' variance into the trend's part (`tech`) and the rest (`bio`). Where the means say nothing, as in
#' centred data, the trend is flat and genes rank by their variance.
#'
#' @param normcounts Log-normalised expression, genes x cells: a matrix, a sparse matrix, a data
#'   frame or a [container][containers]. Whole numbers are taken as counts and normalised, with a
#'   message.
#' @inheritParams containers
#' @return A data frame with a row per gene and the numeric columns `mean`, `total`, `tech`, `bio`,
#'   `p.value` and `FDR`. `quick_model_gene_var()` sorts it by falling `bio`, and `HVGs_quick()` by
#'   `FDR`, then falling `mean`. Row names are the genes' names, through [make.unique()] if they
#'   repeat, or their positions if they have none. `symbol` holds any symbols stored beside them.
#' @examples
#' data("exampleData_linear")
#' head(quick_model_gene_var(norm_counts))
#' head(HVGs_quick(norm_counts))
#' @export
quick_model_gene_var <- function(normcounts, assay = NULL) {
  variance_table(normcounts, assay)
}

#' @rdname quick_model_gene_var
#' @export
HVGs_quick <- function(normcounts, assay = NULL) {
  genes <- variance_table(normcounts, assay)
  genes[order(genes$FDR, -genes$mean), ]
}

# Checks the values in the pass that sums them.
variance_table <- function(source, assay, arg = caller_arg(source), call = caller_env()) {
  force(arg)
  x <- expression_matrix(assay_values(source, assay, arg, call), arg, call)
  check_shape(x, 2L, arg, call)
  summed <- call_rust(rs_gene_sums, x, call = call)
  scanned <- normalise_kinds(checked_scan(x, summed$cells, arg, call), "counts", arg, call)
  sums <- if (is.null(scanned[["counts"]])) summed$sums
  model_genes(scanned$values, call, sums, get_gene_symbols(source, x, assay, call))$table
}

# `order` holds the genes' positions, most variable first, and `table` their statistics.
model_genes <- function(x, call = caller_env(), sums = NULL, symbols = NULL) {
  sums <- sums %||% call_rust(rs_gene_sums, x, call = call)$sums
  genes <- call_rust(rs_gene_variance, sums, ncol(x), call = call)
  list(order = genes$order, table = gene_table(genes, list(values = x, symbols = symbols)))
}

# From Rust's `table` and `order`, most variable first.
gene_table <- function(genes, dataset) {
  names(genes$table)[names(genes$table) == "p_value"] <- "p.value"
  genes$table$symbol <- dataset$symbols[genes$order]
  structure(list2DF(genes$table), row.names = gene_names(dataset$values)[genes$order])
}

gene_names <- function(x) {
  names <- rownames(x) %||% as.character(seq_len(nrow(x)))
  names[is.na(names)] <- "NA"
  make.unique(names)
}

# The given vectors of names (symbols, ids), as valid UTF-8 without NA, for the table of gene
# classes.
list_gene_names <- function(gene_count, ...) {
  given <- Filter(length, list(...))
  lapply(if (length(given) > 0L) given else list(character(gene_count)), function(names) {
    enc2utf8(replace(names, is.na(names) | !validEnc(names), ""))
  })
}

# Per gene, "mitochondrial", "ribosomal", "cell cycle" or NA.
classify_genes <- function(gene_count, ...) {
  classes <- rs_classify_genes(list_gene_names(gene_count, ...))
  replace(classes, classes %in% c("synthesis", "mitosis"), "cell cycle")
}
