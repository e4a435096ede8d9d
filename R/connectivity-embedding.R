#' Step 2: whether an embedding has torn the cells apart
#'
#' Cuts the embedding into clusters by complete linkage, and applies the rule of
#' [BWClusters_Determination()] to Euclidean distance in all its dimensions. Clusters of up to 5
#' cells are outlying, and left out.
#' Beyond 5,000 cells the verdict comes from a fixed sample of that size.
#'
#' @param embedding A numeric matrix or data frame of cells x 2 to 50 dimensions.
#' @param max.nc A whole number: the most clusters to try. The best silhouette chooses among them.
#'   More can find a small separate group, and take longer.
#' @param K A whole number of clusters to use instead, or `NULL`.
#' @inheritParams BWClusters_Determination
#' @inherit BWClusters_Determination return
#' @examples
#' band <- cbind(runif(200, 0, 10), rnorm(200, sd = 0.3))
#' LD_DCClusterscheck(band)$DCcheck
#' LD_DCClusterscheck(rbind(band, band + 30))$DCcheck
#' @export
LD_DCClusterscheck <- function(embedding, cutoff = 0.1, max.nc = 5, K = NULL, checkcells = NULL,
                               connectedCells = 1, checksize = NULL) {
  embedding <- as_embedding(embedding)
  settings <- gap_settings(cutoff, max.nc, K, checkcells, connectedCells, checksize)
  result <- call_rust(rs_check_embedding, embedding, settings)
  connectivity_result(result, rownames(embedding), "Proceed to the next evaluation step.")
}

max_clusters <- 50L

gap_settings <- function(cutoff, max.nc, K, checkcells, connectedCells, checksize,
                         call = caller_env()) {
  c(
    connectivity_rule(
      cutoff, checkcells, connectedCells, checksize,
      defaults = formals(LD_DCClusterscheck), outlying_size = 5L, call = call
    ),
    list(
      max.nc = check_count(max.nc, 2L, max_clusters, call = call),
      K = check_count(K, max = max_clusters, null_ok = TRUE, call = call)
    )
  )
}
