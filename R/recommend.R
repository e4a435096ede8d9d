#' Describe the structure of a data set, and choose a metric for it
#'
#' `profileStructure()` places data in the classes of Watson et al. (2022). `recommendMetric()` adds
#' the advice, which is the same for all data: Spearman's correlation, in 30 components of the 2,000
#' most variable genes, with 10 neighbours. On real data with known populations, no rule that looked
#' at the unlabelled cells did better. With labels, [benchmarkMetrics()] measures recovery on your
#' own data.
#'
#' @details
#' * `structure` is `"discrete"` if [HD_DCClusterscheck()] finds gaps, else `"continuous"`.
#' * `balance` is `"ultra-rare"` if at least two populations are under 1% of the cells, `"rare"` if
#'   at least two, and a third of all, are under 5%, and else `"abundant"`.
#' * `sparsity` is `"low"` under 59% zeros, `"high"` from 80%, and else `"moderate"`.
#'
#' Without `labels`, the populations are the clusters of [HD_DCClusterscheck()]. They show a rare
#' type only if it lies apart from the others. Use [set.seed()] to repeat a result.
#'
#' The advice shrinks with small data: `k` is at most a tenth of the cells, and at least 3. Its
#' evidence is the study's benchmark on 28 public data sets. The best metric differs among them, so
#' on any one the advice may fall well short of it.
#'
#' @param x Counts or log-normalised expression, genes x cells: a matrix, a sparse matrix or a data
#'   frame, with at least 10 cells.
#' @param labels A vector with each cell's population, or `NULL`. It decides only the balance.
#' @inheritParams containers
#' @return `profileStructure()`: a list of class `escortr_profile`, with `structure`, `balance`,
#'   `sparsity`, `zeros` (their share of the values), `populations` (their shares of the cells,
#'   largest first), `cells`, `genes` and `version`.
#'
#'   `recommendMetric()`: a list of class `escortr_recommendation`.
#'   * `metrics`: three names, best first.
#'   * `k`: the number of neighbours.
#'   * `genes`: how many of the most variable genes to use.
#'   * `components`: for [nearestCells()].
#'   * `evidence`: each `metric` on the genes or in `components` (0 for none), best first, with its
#'     mean Pair Sets Index (`psi`), and its mean and `median` `loss` to each data set's best metric
#'     on the genes.
#'   * `evidence_k`: each `k` with its mean `psi` in components, best first.
#'   * `profile`, `version`.
#' @inherit cellDistance references
#' @examples
#' set.seed(1)
#' cells <- simulateCells(300, 1000, "disconnected")
#' profileStructure(cells$counts)
#' advice <- recommendMetric(cells$counts)
#' advice
#' found <- nearestCells(cells$norm, advice$k, advice$metrics[1], components = advice$components)
#' @export
profileStructure <- function(x, labels = NULL, assay = NULL) {
  dataset <- profiled_dataset(x, assay)
  profile_structure(dataset, labels)
}

#' @rdname profileStructure
#' @export
recommendMetric <- function(x, labels = NULL, assay = NULL) {
  dataset <- profiled_dataset(x, assay)
  advise_metric(profile_structure(dataset, labels))
}

# As as_dataset(), from counts or normalised values, with its share of `zeros` and the `index` of
# its cells.
profiled_dataset <- function(source, assay, call = caller_env()) {
  scanned <- scan_expression(assay_values(source, assay, "x", call), min_cells, "x", call)
  x <- scanned$values
  given <- if (looks_like_counts(scanned)) list(NULL, x) else list(x, NULL)
  dataset <- as_dataset(given[[1]], given[[2]], c("x", "x"), call, NULL, get_sketch_size())
  nonzero <- if (any(scanned$has_negatives)) Matrix::nnzero(x) else sum(scanned$detected)
  dataset$symbols <- get_gene_symbols(source, x, assay, call)
  c(dataset, list(zeros = 1 - nonzero / prod(dim(x)), index = index_columns(x, "x", source)))
}

profile_structure <- function(dataset, labels, call = caller_env()) {
  x <- dataset$values
  if (!is.null(labels)) {
    labels <- as_clusters(labels, dataset$index, call = call)
    if (nlevels(labels) == 0L) {
      abort_input("{.arg labels} leaves every cell unclustered.", call)
    }
  }
  step1 <- find_cell_types(as_input(dataset), "x", call = call)
  populations <- sort(c(proportions(table(labels %||% step1$Clusters))), decreasing = TRUE)
  structure(
    list(
      structure = if (step1$ifConnected) "continuous" else "discrete",
      balance = balance_class(populations), sparsity = sparsity_class(dataset$zeros),
      zeros = dataset$zeros, populations = populations, cells = ncol(x), genes = nrow(x),
      version = format_version
    ),
    class = "escortr_profile"
  )
}

balance_class <- function(shares) {
  if (sum(shares < 0.01) >= 2L) {
    "ultra-rare"
  } else if (sum(shares < 0.05) >= max(2, length(shares) / 3)) {
    "rare"
  } else {
    "abundant"
  }
}

# The cuts lie midway between the study's levels.
sparsity_class <- function(zeros) {
  c("low", "moderate", "high")[findInterval(zeros, c(0.59, 0.8)) + 1L]
}

# The first two lead on real data, and cosine is near the best in the study's simulations. All take
# negative values, and are quick. See bench/metrics/real.R.
advised_metrics <- c("spearman", "weighted_rank", "cosine")
advised_genes <- 2000L
advised_components <- 30L
advised_k <- 10L

advise_metric <- function(profile) {
  measured <- function(name) utils::read.csv(system.file("extdata", name, package = "escortr"))
  structure(
    list(
      metrics = advised_metrics, k = min(advised_k, max(3L, profile$cells %/% 10L)),
      genes = min(advised_genes, profile$genes),
      components = min(advised_components, profile$genes, profile$cells - 1L),
      evidence = measured("metric-real.csv"), evidence_k = measured("metric-real-k.csv"),
      profile = profile, version = format_version
    ),
    class = "escortr_recommendation"
  )
}

#' @method print escortr_profile
#' @export
print.escortr_profile <- function(x, ...) {
  writeLines(c(
    paste(count_text(x$cells), "cells and", count_text(x$genes), "genes"),
    paste("Structure:", x$structure),
    sprintf(
      "Balance:   %s (the smallest of %d populations has %.3g%% of the cells)",
      x$balance, length(x$populations), 100 * min(x$populations)
    ),
    sprintf("Sparsity:  %s (%.0f%% zeros)", x$sparsity, 100 * x$zeros)
  ))
  invisible(x)
}

#' @method print escortr_recommendation
#' @export
print.escortr_recommendation <- function(x, ...) {
  print(x$profile)
  # Advice that 0.1.0 saved has no components, and was not a constant.
  writeLines(c("", strwrap(paste0(
    sprintf(
      "Use %s (or %s), with k = %d, on the %s most variable genes",
      x$metrics[1], paste(x$metrics[-1], collapse = " or "), x$k, count_text(x$genes)
    ),
    if (!is.null(x$components)) {
      paste0(
        ", in ", x$components, " components. The advice is the same for all data: on real data, no",
        " rule did better without labels. With labels, benchmarkMetrics() can"
      )
    },
    "."
  ))))
  invisible(x)
}
