#' Overlap of distances within and between clusters
#'
#' `JaccardIndex_fun()` measures how much a cell's distances to its own cluster resemble those to
#' another: the area under both smoothed histograms over the area under either. The units of the
#' distances do not matter. `BWClusters()` does so for every cell and every other cluster.
#'
#' @param w_vec,b_vec Numeric vectors: distances within the cell's cluster, and to another.
#' @inheritParams BWClusters_Determination
#' @return `JaccardIndex_fun()` returns a list of `JaccardIndex`, from 0 to 1, and
#'   `signJaccardIndex`, which is negative if the other cluster is typically the nearer one.
#'
#'   `BWClusters()` returns these two and `BetweenDist` as lists by the cell's cluster, then by the
#'   other cluster, then by cell; and `WithinDist` by cluster, then by cell. Clusters are named like
#'   `"Group_1"`.
#' @examples
#' JaccardIndex_fun(rnorm(100, 10), rnorm(100, 11))
#'
#' overlaps <- BWClusters(dist(iris[1:4]), as.integer(iris$Species))
#' summary(overlaps$JaccardIndex$Group_2$Group_3)
#' @export
JaccardIndex_fun <- function(w_vec, b_vec) {
  within <- check_finite_vector(w_vec)
  between <- check_finite_vector(b_vec)
  signed <- call_rust(rs_overlaps, list(within), list(between))
  list(JaccardIndex = abs(signed), signJaccardIndex = signed)
}

#' @rdname JaccardIndex_fun
#' @export
BWClusters <- function(dist_mat, c_cl) {
  given <- labelled_distances(dist_mat, c_cl)
  distances <- unname(as.matrix(given$distances))
  members <- split(stats::setNames(seq_along(given$labels), given$names), given$labels)
  names(members) <- group_name(names(members))

  distances_to <- function(own, other) {
    lapply(own, function(cell) {
      others <- other[other != cell]
      stats::setNames(distances[others, cell], names(others))
    })
  }
  within <- lapply(members, function(own) distances_to(own, own))
  between <- lapply(rlang::set_names(names(members)), function(group) {
    lapply(members[names(members) != group], distances_to, own = members[[group]])
  })
  overlaps <- function(within, between) {
    stats::setNames(call_rust(rs_overlaps, within, between), names(within))
  }
  signed <- Map(function(own, others) lapply(others, overlaps, within = own), within, between)
  list(
    JaccardIndex = lapply(signed, lapply, abs), signJaccardIndex = signed,
    WithinDist = within, BetweenDist = between
  )
}

group_name <- function(label) {
  paste0("Group_", label, recycle0 = TRUE)
}

# A `dist` of doubles, with `labels` and `names` for its cells.
labelled_distances <- function(dist_mat, c_cl, call = caller_env()) {
  if (!inherits(dist_mat, "dist")) {
    dist_mat <- numeric_matrix(dist_mat, "distances", "dist_mat", call)
    if (nrow(dist_mat) != ncol(dist_mat)) {
      abort_input("{.arg dist_mat} must be a {.cls dist} or a square matrix.", call)
    }
    dist_mat <- stats::as.dist(dist_mat)
  }
  count <- attr(dist_mat, "Size")
  names <- attr(dist_mat, "Labels")
  check_enough_cells(count, 2L, "dist_mat", call)
  check_cell_names(names, "dist_mat", call)
  if (!is.finite(sum(dist_mat))) {
    # A faulty cell spoils a distance of every other one, so name those with the most faults.
    faults <- rowSums(!is.finite(as.matrix(dist_mat)))
    check_finite_cells(faults < max(faults), names, "dist_mat", call)
  }
  if (!is.double(dist_mat)) {
    storage.mode(dist_mat) <- "double"
  }
  labels <- as_clusters(c_cl, index_cells(names, count, "dist_mat"), call = call)
  list(distances = dist_mat, labels = labels, names = names %||% names(c_cl) %||% seq_len(count))
}
