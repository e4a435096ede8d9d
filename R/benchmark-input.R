# The filters and normalisation of Watson et al. (2022).

max_mitochondrial_share <- 0.1
min_gene_share <- 0.1

# Returns the filtered, log-normalised `values`, the positions of their `cells` in `x`, and whether
# each `has_negatives`. `usable` marks the cells that may be kept at all.
filter_expression <- function(scanned, filter, usable = TRUE, call = caller_env()) {
  x <- scanned$values
  is_counts <- looks_like_counts(scanned)
  if (filter) {
    usable <- usable & passes_cell_filters(scanned, is_counts)
  }
  cells <- which(rep_len(usable, ncol(x)))
  if (length(cells) < 3L) {
    abort_input(c(
      "Only {length(cells)} cell{?s} of {.arg x} can be used; at least 3 are needed.",
      i = if (filter) "To skip the quality filters, use {.code filter = FALSE}."
    ), call)
  }
  if (length(cells) < ncol(x)) {
    x <- x[, cells, drop = FALSE]
  }
  if (filter) {
    x <- keep_common_genes(x, call)
  }
  list(
    values = if (is_counts) log_normalise(x, call) else x,
    cells = cells,
    has_negatives = scanned$has_negatives[cells]
  )
}

passes_cell_filters <- function(scanned, is_counts) {
  # A panel of few genes would lose every cell to the paper's 200.
  passes <- scanned$detected >= min(200, stats::median(scanned$detected) / 2)
  classes <- classify_genes(nrow(scanned$values), scanned$symbols, rownames(scanned$values))
  mitochondrial <- which(classes == "mitochondrial")
  if (is_counts && length(mitochondrial) > 0L) {
    counts <- Matrix::colSums(scanned$values[mitochondrial, , drop = FALSE])
    passes <- passes & counts <= max_mitochondrial_share * scanned$total
  }
  passes
}

keep_common_genes <- function(x, call) {
  common <- Matrix::rowSums(x != 0) >= min_gene_share * ncol(x)
  if (!any(common)) {
    abort_input(c(
      "No gene of {.arg x} is detected in 10% of the cells.",
      i = "To skip the quality filters, use {.code filter = FALSE}."
    ), call)
  }
  if (all(common)) x else x[common, , drop = FALSE]
}

# The matrix of the most variable genes for each size.
top_gene_sets <- function(x, sizes, call = caller_env()) {
  sizes <- unique(pmin(sizes, nrow(x)))
  ranking <- if (any(sizes < nrow(x))) model_genes(x, call)$order
  lapply(sizes, function(size) {
    if (size == nrow(x)) x else x[sort(ranking[seq_len(size)]), , drop = FALSE]
  })
}

check_sizes <- function(x, arg = caller_arg(x), call = caller_env()) {
  if (!is.numeric(x) || length(x) == 0L || anyNA(x) || any(x < 1 | x != round(x))) {
    abort_input("{.arg {arg}} must be whole numbers of at least 1, not {describe(x)}.", call)
  }
  x
}
