#' Does an embedding keep the data's clusters apart?
#'
#' Counts, for each cell, how many of its three nearest neighbours in the embedding belong to
#' another cluster of the full data. All dimensions are used.
#'
#' @param clusters The result of [HD_DCClusterscheck()], or a label per cell. Cells are matched to
#'   `dimred` by name, or by position if either has no names. Cells labelled `NA` or `-1` count
#'   neither for nor against the embedding.
#' @inheritParams prepTraj
#' @param fig Whether to draw the first two dimensions, coloured by cluster.
#' @return A list:
#' * `SimilarityLevel`: the table of `all`.
#' * `GoodRate`: the share of cells with at most one such neighbour.
#' * `all`: the count for each cell.
#' * `cls`: the clusters, in the order of `dimred`.
#' @examples
#' embedding <- cbind(seq(0, 3, length.out = 150), rnorm(150, sd = 0.1))
#' Similaritycheck(rep(1:3, each = 50), embedding)$GoodRate
#' @export
Similaritycheck <- function(clusters, dimred, fig = FALSE) {
  dimred <- as_embedding(dimred, min_cells = 4L)
  labels <- as_clusters(clusters, index_rows(dimred, "dimred"))
  check_flag(fig)
  check_cluster_count(labels, Inf, rlang::current_env())
  measured <- call_rust(rs_similarity, dimred, as.integer(labels))
  if (fig) {
    colours <- grDevices::hcl.colors(nlevels(labels), "Dark 3", alpha = 0.7)[labels]
    plot(
      matrix_frame(dimred[, 1:2], NULL, "Dim"),
      col = replace(colours, is.na(labels), "grey70"), pch = 16
    )
  }
  given <- if (is.list(clusters)) clusters[["Clusters"]] else clusters
  list(
    SimilarityLevel = table(knn_overlap = measured$strangers),
    GoodRate = measured$rate,
    all = stats::setNames(measured$strangers, rownames(dimred)),
    cls = stats::setNames(given[match(levels(labels), given)][labels], rownames(dimred))
  )
}
