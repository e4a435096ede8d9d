#' Fit a branching trajectory
#'
#' Follows Slingshot (Street et al. 2018). A minimum spanning tree joins the clusters, each path
#' from its root to a leaf is a lineage, and simultaneous principal curves give pseudotime. All
#' dimensions of the embedding are used, and no random numbers: the same input gives the same fit.
#'
#' Without `clusters`, a Gaussian mixture finds them. BIC picks the number of components and the
#' form of their covariances (in mclust's terms EII, VII, EEI, VVI, EEV, VEV, EEE or VVV), on up to
#' 1,000 cells so that large data do not grow false branches. Curves are fitted on about 10,000
#' cells at most, drawn evenly from the clusters, and then every cell is placed on them.
#'
#' @param embedding A matrix or data frame of cells x 2 to 50 dimensions.
#' @param clusters A label per cell, matched by name if both have names, or the result of
#'   [HD_DCClusterscheck()]. At most 500 clusters. Cells labelled `NA` or `-1` do not shape the
#'   trajectory, but get a pseudotime.
#' @param root Where the trajectory starts: a label of `clusters`, or cell names (positions, if the
#'   cells have no names). The cluster with most of those cells is the root. By default it is the
#'   leaf with the longest lineages, and of equal leaves the leftmost; the direction of pseudotime
#'   then has no biological meaning.
#' @param ends Labels or cells whose clusters must end a lineage. One that is the root is an
#'   error, and so is a `root` in two distant places.
#' @param df The degrees of freedom of each curve's smoothing spline, from 2 (straight) to 30.
#'   More follow sharp bends, and noise too.
#' @param maxClusters The most components that the mixture may have. More can find small branches,
#'   and false ones.
#' @param maxit,thresh The fit stops after `maxit` iterations, or once the squared distance from
#'   cells to curves changes by less than the share `thresh`. A longer fit lies closer to the
#'   cells, and can wander into a crowd of them.
#' @param stretch How far a curve may grow at each end per iteration, in lengths of its end segment.
#'   With less, the outermost cells share one pseudotime; with more, a stray cell can stretch it.
#' @param shrink How strongly curves are drawn together before they branch, from 0 to 1. More makes
#'   lineages agree on their common trunk, and less lets each follow its own cells.
#' @return What [prepTraj()] returns, with these filled in:
#' * `clusters`: a factor with a label per cell.
#' * `lineages`: the clusters of each lineage, from the root on.
#' * `weights`: cells x lineages, how much a cell belongs to each, from 0 to 1.
#' * `curves`: per lineage, up to 150 ordered points in all dimensions.
#' @references Street K et al. (2018). Slingshot: cell lineage and pseudotime inference for
#'   single-cell transcriptomics. BMC Genomics 19, 477.
#' @examples
#' time <- seq(0, 2, length.out = 400)
#' embedding <- cbind(time, pmax(time - 1, 0) * c(-1, 1)) + rnorm(800, sd = 0.07)
#' rownames(embedding) <- paste0("cell", 1:400)
#'
#' fit <- fitTrajectory(embedding, root = "cell1")
#' fit
#' plot(fit)
#' @export
fitTrajectory <- function(embedding, clusters = NULL, root = NULL, ends = NULL, df = 5,
                          maxClusters = 9, maxit = 15, thresh = 0.001, stretch = 2, shrink = 1) {
  embedding <- as_embedding(embedding)
  cells <- rownames(embedding)
  if (!is.null(clusters)) {
    clusters <- as_clusters(clusters, index_cells(cells, nrow(embedding), "embedding"))
  }
  cells <- cells %||% seq_len(nrow(embedding))
  root <- locate_cells(root, cells, clusters)
  call <- rlang::current_env()
  ends <- locate_ends(ends, function(end) locate_cells(end, cells, clusters, "ends", call))
  settings <- trajectory_settings(mget(trajectory_names()), call)
  unwrap(fit_trajectories(list(embedding), clusters, root, ends, list(settings))[[1L]])
}

# The defaults, with any `choices` checked and in their place.
trajectory_settings <- function(choices = list(), call = caller_env()) {
  given <- utils::modifyList(core_defaults$curves, choices, keep.null = TRUE)
  shrink <- if (rlang::is_bool(given$shrink)) as.double(given$shrink) else given$shrink
  list(
    df = check_number(given$df, 2, 30, arg = "df", call = call),
    maxClusters = check_count(given$maxClusters, max = 50L, arg = "maxClusters", call = call),
    maxit = check_count(given$maxit, 0L, 1000L, arg = "maxit", call = call),
    thresh = check_number(given$thresh, 0, 1, arg = "thresh", call = call),
    stretch = check_number(given$stretch, 0, arg = "stretch", call = call),
    shrink = check_number(shrink, 0, 1, call = call)
  )
}

max_trajectory_clusters <- 500L

# Per embedding, its trajectory or the condition that says why it has none. `clusters` comes from
# as_clusters(), `root` from locate_cells() and `ends` from locate_ends(). `settings` is recycled.
fit_trajectories <- function(embeddings, clusters = NULL, root = NULL, ends = NULL,
                             settings = list(trajectory_settings()), progress = NULL,
                             checked_root = FALSE, call = caller_env()) {
  if (!is.null(clusters)) {
    check_cluster_count(clusters, max_trajectory_clusters, call)
  }
  # Numbering by first appearance orders equally long lineages as Slingshot does.
  seen <- unique(as.integer(clusters[!is.na(clusters)]))
  fits <- as_outcomes(call_rust(
    rs_fit_trajectories, embeddings, match(as.integer(clusters), seen), as.integer(root),
    checked_root, as.list(ends), rep_len(settings, length(embeddings)),
    progress = progress, call = call
  ))
  labels <- levels(clusters)[seen]
  Map(function(embedding, fit) {
    if (is_failure(fit)) fit else as_fitted_trajectory(embedding, fit, clusters, labels)
  }, embeddings, fits)
}

check_cluster_count <- function(clusters, most, call) {
  if (nlevels(clusters) == 0L) {
    abort_input("{.arg clusters} has only NA and -1, which mark unclustered cells.", call)
  }
  if (nlevels(clusters) > most) {
    abort_input(c(
      "{.arg clusters} has {nlevels(clusters)} different labels; the limit is {most}.",
      i = "Merge clusters, or leave {.arg clusters} out to have them found."
    ), call)
  }
}

as_fitted_trajectory <- function(embedding, fit, clusters, labels) {
  if (is.null(clusters)) {
    labels <- as.character(seq_len(max(fit$clusters, na.rm = TRUE)))
    clusters <- structure(fit$clusters, levels = labels, class = "factor")
  }
  names(fit$lineages) <- names(fit$curves) <- colnames(fit$pseudotime) <-
    paste0("Lineage", seq_along(fit$lineages))
  new_trajectory(
    embedding, fit$pseudotime, curve_lines(lapply(fit$curves, `colnames<-`, colnames(embedding))),
    clusters = clusters,
    lineages = lapply(fit$lineages, function(path) labels[path]),
    weights = fit$weights
  )
}

trajectory_names <- function() {
  names(core_defaults$curves)
}
