#' Distances and nearest neighbours of cells, under 17 metrics
#'
#' `cellDistance()` gives the dissimilarity of every pair of cells. `nearestCells()` gives each
#' cell's nearest others, and never holds cells x cells. Both use the values as they are given, and
#' keep sparse data sparse.
#'
#' @section Metrics:
#' The metrics are those of Watson et al. (2022). In the binary ones a gene is detected where it is
#' not zero; `tt`, `tf`, `ft` and `ff` count genes by detection in the two cells, and `n` is their
#' sum.
#'
#' | Name | Dissimilarity of cells `a` and `b` |
#' |---|---|
#' | `euclidean`, `manhattan`, `chebyshev` | the L2, L1 and maximum norms of `a - b` |
#' | `canberra` | `sum(abs(a - b) / (abs(a) + abs(b)))` |
#' | `bray_curtis` | `sum(abs(a - b)) / sum(abs(a + b))` |
#' | `cosine` | 1 - the cosine of their angle |
#' | `pearson`, `spearman`, `kendall` | 1 - their correlation (average ranks; tau-b) |
#' | `weighted_rank` | 1 - the correlation of Savage scores, which stress the top genes |
#' | `zi_kendall` | 1 - Kendall's tau for zero-inflated data (Pimentel et al. 2015) |
#' | `hamming` | `(tf + ft) / n` |
#' | `jaccard` | `(tf + ft) / (tt + tf + ft)` |
#' | `yule` | `2 * tf * ft / (tt * ff + tf * ft)` |
#' | `kulsinski` | `(tf + ft - tt + n) / (tf + ft + n)` |
#' | `phi` | `var(a - b) / var(a + b)` on the values' logarithms, centred per gene |
#' | `optimal_transport` | the debiased Sinkhorn divergence (Huizing et al. 2022) |
#'
#' A term 0/0 counts as 0, so an empty or constant cell has correlation 0 with every other.
#' `kulsinski` and `zi_kendall` are not 0 between identical cells. For `phi`, zeros take the
#' smallest positive value in `x`. `optimal_transport` moves each cell's distribution over the
#' 10,000 most variable genes at most, with their cosine distance as the cost and a regularisation
#' of 0.1; its time grows with the square of the number of genes. `phi`, `zi_kendall` and
#' `optimal_transport` refuse negative values.
#'
#' @section Components:
#' Comparing all pairs of cells takes a minute at 100,000 cells. With `components`, neighbours are
#' found in seconds among the metric's leading components. They are other neighbours, since most of
#' the genes' noise is left out, and on real data they recover populations better on average.
#'
#' For `euclidean`, `cosine`, `pearson`, `spearman` and `weighted_rank` these are principal
#' components, with axes from up to 20,000 cells. For the others they are principal coordinates
#' from 1,000 landmark cells, which can miss a type of under about 1%. `distance` is then the part
#' of the metric that lies in the components.
#'
#' @section Limits:
#' A job is refused at once if its result would pass `options(escortr.max_gb = 8)` gigabytes, or
#' its estimated time `options(escortr.max_hours = 1)` hours.
#'
#' @param x Log-normalised expression, genes x cells: a matrix, a sparse matrix or a data frame.
#' @param metric The name of a metric: one of `proximityMetrics()`.
#' @param k A whole number of neighbours. It shrinks to the number of other cells.
#' @param exact `TRUE` compares all pairs at any size. `FALSE` does so up to 20,000 cells, and
#'   beyond while that takes a few minutes; larger searches find about 95% of the neighbours, and
#'   follow [set.seed()]. In `components` that is so beyond 5,000 cells.
#' @param components A whole number of components to search in, up to 200, or `NULL` for the genes
#'   themselves. 30 suits most data; more keep finer differences, and take longer.
#' @inheritParams containers
#' @return `cellDistance()`: a [dist] object.
#'
#'   `nearestCells()`: a list of the matrices `index` and `distance`, with a row per cell and its
#'   `k` neighbours nearest first. `index` holds their columns in `x`. A cell is not its own
#'   neighbour, and ties go to the earlier cell.
#'
#'   `proximityMetrics()`: the 17 names.
#' @references Watson ER, Mora A, Taherian Fard A, Mar JC (2022). How does the structure of data
#'   impact cell-cell similarity? *Briefings in Bioinformatics*. \doi{10.1093/bib/bbac387}
#' @seealso [recommendMetric()] and [benchmarkMetrics()] to choose a metric.
#' @examples
#' set.seed(1)
#' cells <- simulateCells(100, 500)
#' as.matrix(cellDistance(cells$norm, "pearson"))[1:3, 1:3]
#' head(nearestCells(cells$norm, k = 5, metric = "bray_curtis")$index)
#' head(nearestCells(cells$norm, k = 5, metric = "spearman", components = 10)$index)
#' @export
cellDistance <- function(x, metric = "euclidean", assay = NULL) {
  x <- assay_values(x, assay)
  metric <- check_choice(metric, proximityMetrics())
  x <- as_metric_input(x, metric)
  check_all_pairs_fit(x, "Use {.fn nearestCells}, which needs no such matrix, or fewer cells.")
  check_metric_time(x, metric)
  call_rust(rs_cell_distance, x, metric, list(
    Size = ncol(x), Labels = colnames(x), Diag = FALSE, Upper = FALSE, method = metric,
    class = "dist"
  ))
}

#' @rdname cellDistance
#' @export
nearestCells <- function(x, k = 10, metric = "euclidean", exact = FALSE, assay = NULL,
                         components = NULL) {
  x <- assay_values(x, assay)
  metric <- check_choice(metric, proximityMetrics())
  find_nearest_cells(
    as_metric_input(x, metric), check_count(k), metric, check_flag(exact),
    check_components(components)
  )
}

#' @rdname cellDistance
#' @export
proximityMetrics <- function() {
  c(
    "euclidean", "manhattan", "chebyshev", "canberra", "bray_curtis", "cosine", "pearson",
    "spearman", "kendall", "hamming", "jaccard", "yule", "kulsinski", "weighted_rank",
    "zi_kendall", "phi", "optimal_transport"
  )
}

non_negative_metrics <- c("zi_kendall", "phi", "optimal_transport")

as_metric_input <- function(x, metric, arg = caller_arg(x), call = caller_env()) {
  scanned <- scan_expression(x, arg = arg, call = call)
  check_metric_signs(scanned, metric, arg, call)
  scanned$values
}

check_metric_signs <- function(scanned, metrics, arg, call) {
  refusing <- intersect(metrics, non_negative_metrics)
  if (length(refusing) > 0L && any(scanned$has_negatives)) {
    abort_input(c(
      "{first_few(refusing)} cannot take negative values, which {.arg {arg}} has in these cells:
       {name_cells(which(scanned$has_negatives), colnames(scanned$values))}.",
      i = "Use values from before scaling or correction, or a metric such as \"pearson\"."
    ), call)
  }
}

max_components <- 200L

check_components <- function(components, call = caller_env()) {
  check_count(components, max = max_components, null_ok = TRUE, call = call)
}

find_nearest_cells <- function(x, k, metric, exact = FALSE, components = NULL,
                               call = caller_env()) {
  k <- min(k, ncol(x) - 1L)
  check_neighbors_fit(x, k, call)
  check_metric_time(x, metric, metric_route(exact, components), call)
  plan <- list(k = k, exact = exact, components = components, seed = if (exact) 0L else draw_seed())
  result <- call_rust(rs_nearest_cells, x, metric, plan, call = call)
  rownames(result$index) <- rownames(result$distance) <- colnames(x)
  result
}
