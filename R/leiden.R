#' Cluster cells with the Leiden algorithm
#'
#' Finds communities of high modularity in a graph of cells (Traag et al. 2019). Each community is
#' connected. Use [set.seed()] to repeat a result.
#'
#' @param x One of:
#'   * the result of [nearestCells()]; two cells are joined when either lists the other;
#'   * log-normalised expression, genes x cells, whose `k` nearest cells under `metric` are found
#'     first. On many cells, [nearestCells()] with `components` is much faster;
#'   * a symmetric cells x cells matrix of edge weights, dense or sparse. Its diagonal is ignored.
#' @param resolution A number of at least 0. Higher values give more clusters.
#' @param clusters A whole number of clusters, for which the resolution is searched, or `NULL` to
#'   use `resolution`.
#' @param k,metric For expression only: as in [nearestCells()].
#' @param tries A whole number: the most resolutions to try for `clusters`.
#' @inheritParams containers
#' @return A factor with a label per cell, from the largest cluster to the smallest, and the
#'   attributes `resolution` and `modularity` (at that resolution).
#' @examples
#' set.seed(1)
#' cells <- simulateCells(200, 500, "disconnected")
#' neighbors <- nearestCells(cells$norm, k = 10, metric = "pearson")
#' table(leidenClusters(neighbors, clusters = 3), cells$group)
#' @export
leidenClusters <- function(x, resolution = 1, clusters = NULL, k = 10, metric = "euclidean",
                           tries = 1000, assay = NULL) {
  x <- assay_values(x, assay)
  if (!missing(resolution) && !is.null(clusters)) {
    abort_input("Give {.arg resolution} or {.arg clusters}, not both.")
  }
  settings <- list(
    resolution = check_number(resolution, min = 0),
    clusters = check_count(clusters, null_ok = TRUE),
    tries = check_count(tries)
  )
  graph <- as_cell_graph(x, check_count(k), check_choice(metric, proximityMetrics()))
  check_count(clusters, max = nrow(graph$links), null_ok = TRUE)
  result <- call_rust(rs_leiden, graph$links, graph$weighted, settings, draw_seed())
  if (is.null(result$labels)) {
    abort_cluster_count(settings, result$components)
  }
  place <- rank(-tabulate(result$labels), ties.method = "first")
  structure(
    place[result$labels],
    names = rownames(graph$links), levels = as.character(seq_along(place)), class = "factor",
    resolution = result$resolution, modularity = result$modularity
  )
}

abort_cluster_count <- function(settings, components, call = caller_env()) {
  if (components > settings$clusters) {
    abort_input(c(
      "{.arg clusters} is {settings$clusters}, but the graph has {components} separate parts.",
      i = "Ask for at least {components} clusters, or use more neighbours."
    ), call)
  }
  abort_input(c(
    "No resolution gave {settings$clusters} cluster{?s} in {settings$tries} tr{?y/ies}.",
    i = "Raise {.arg tries}, or choose another {.arg k} or number of {.arg clusters}."
  ), call)
}

# `links` has a row per cell: its neighbours or, if `weighted`, its edge weights.
as_cell_graph <- function(x, k, metric, call = caller_env()) {
  if (is.list(x) && !is.data.frame(x) && "index" %in% names(x)) {
    return(list(links = as_neighbor_index(x$index, call), weighted = FALSE))
  }
  scanned <- scan_expression(x, call = call)
  x <- scanned$values
  if (is_adjacency(x, call)) {
    if (any(scanned$has_negatives)) {
      abort_input(c(
        "{.arg x} is a graph with negative weights at these cells:
         {name_cells(which(scanned$has_negatives), colnames(x))}.",
        i = "Set those weights to zero."
      ), call)
    }
    return(list(links = x, weighted = TRUE))
  }
  check_metric_signs(scanned, metric, "x", call)
  index <- find_nearest_cells(x, k, metric, call = call)$index
  list(links = as_neighbor_index(index, call), weighted = FALSE)
}

is_adjacency <- function(x, call) {
  if (nrow(x) != ncol(x)) {
    return(FALSE)
  }
  symmetric <- Matrix::isSymmetric(x, check.attributes = FALSE)
  if (!symmetric && !is.null(rownames(x)) && identical(rownames(x), colnames(x))) {
    abort_input(c(
      "{.arg x} is cells x cells, but not symmetric.",
      i = "For an undirected graph, pass {.code x + t(x)}."
    ), call)
  }
  symmetric
}

as_neighbor_index <- function(index, call) {
  index <- numeric_matrix(index, "cells x neighbours", "x$index", call)
  check_enough_cells(nrow(index), 1L, "x$index", call)
  if (length(index) > 0L && (anyNA(index) || min(index) < 1 || max(index) > nrow(index))) {
    faulty <- which(rowSums(is.na(index) | index < 1 | index > nrow(index)) > 0)
    faulty <- name_cells(faulty, rownames(index))
    abort_input(c(
      "{.arg x$index} must hold row numbers from 1 to {nrow(index)}, but does not for these cells:
       {faulty}.",
      i = "Run {.fn nearestCells} again after subsetting cells."
    ), call)
  }
  index
}

#' Score the agreement of two clusterings
#'
#' @param a,b Vectors with a label per cell, matched by name if both have names. `a` is taken as the
#'   truth, which matters only to `homogeneity` and `completeness`. Cells that either leaves
#'   unclustered (`NA` or -1) are left out.
#' @return A named vector, in which higher is better and 1 is best.
#'   * `psi`: the Pair Sets Index (Rezaei and Franti 2016), from 0 for chance. It weighs rare and
#'     common clusters alike, which the others do not.
#'   * `ari`, `ami`: the Rand index and the mutual information, adjusted for chance.
#'   * `nmi`: the mutual information over the mean entropy.
#'   * `fowlkes_mallows`, `jaccard`: overlaps of the pairs of cells that share a cluster.
#'   * `homogeneity`, `completeness`: how far each cluster of `b` lies within one of `a`, and the
#'     reverse.
#' @examples
#' truth <- rep(c("common", "frequent", "rare"), c(50, 47, 3))
#' compareClusters(truth, rep(1:2, each = 50))
#' @export
compareClusters <- function(a, b) {
  if (is.list(a) && !is.null(a[["Clusters"]])) {
    a <- a[["Clusters"]]
  }
  check_cell_names(names(a), "a", environment())
  cells <- index_cells(names(a), length(a), "a")
  b <- as_clusters(b, cells)
  a <- as_clusters(a, cells)
  labelled <- !is.na(a) & !is.na(b)
  if (!any(labelled)) {
    abort_input("No cell has a label in both {.arg a} and {.arg b}.")
  }
  unlist(call_rust(rs_compare_clusters, as.integer(a)[labelled], as.integer(b)[labelled]))
}
