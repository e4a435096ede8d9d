#' Take a trajectory fitted by another package
#'
#' The result is scored by the same code as the built-in fit.
#'
#' | `x` | Also needs |
#' |---|---|
#' | slingshot's `PseudotimeOrdering`, `SlingshotDataSet` or `SingleCellExperiment` | |
#' | monocle3's `cell_data_set`, after `order_cells()` | |
#' | a list from [prepTraj()], also one saved by Escort | |
#' | TSCAN's `quickPseudotime()` | `embedding` |
#' | TSCAN's `orderCells()` or `TSCANorder()` | `embedding`; for lines, `graph` or `curves` |
#' | SCORPIUS's `infer_trajectory()` | `embedding` |
#' | pseudotime: a vector, or cells x lineages | `embedding`; for lines, `graph` or `curves` |
#'
#' `TSCANorder(listbranch = TRUE)` lists a path between every two leaves. Those from the start of
#' its backbone become the lineages.
#'
#' @param x The fit.
#' @param embedding The cells x dimensions that it was fitted on. If `x` holds its own, this one
#'   replaces it, and the fit's lines are kept only if the coordinates agree. Cells are matched by
#'   name, or by position if either has no names.
#' @param curves Lines to draw: anything that [prepTraj()] takes as `fitLine`, or the result of
#'   `TSCAN::reportEdges()`.
#' @param graph Lines to draw, as an igraph or as a table with the two nodes of an edge in each row.
#' @param nodes The coordinates of the graph's nodes, a row each. TSCAN's trees carry their own.
#' @return A trajectory, as from [prepTraj()].
#' @examples
#' time <- runif(200, 0, 2)
#' embedding <- cbind(time, abs(time - 1)) + rnorm(400, sd = 0.05)
#' nodes <- rbind(start = c(0, 1), turn = c(1, 0), end = c(2, 1))
#' edges <- rbind(c("start", "turn"), c("turn", "end"))
#' plot(asTrajectory(time, embedding, graph = edges, nodes = nodes))
#'
#' if (requireNamespace("slingshot", quietly = TRUE)) {
#'   asTrajectory(slingshot::slingshot(embedding, clusterLabels = ceiling(time * 2)))
#' }
#' @export
asTrajectory <- function(x, embedding = NULL, curves = NULL, graph = NULL, nodes = NULL) {
  call <- rlang::current_env()
  if (!is.null(curves) && !is.null(graph)) {
    abort_input("Give {.arg curves} or {.arg graph}, not both.")
  }
  fit <- read_fit(x, call)
  if (!is.null(embedding)) {
    embedding <- as_embedding(embedding)
  }
  if (!is.null(curves) || !is.null(graph)) {
    fit[c("lines", "graph", "nodes")] <- list(curves, graph, nodes)
    fit$embedding <- embedding %||% fit$embedding
  }
  assemble_trajectory(fit, embedding, "x", call)
}

# A user's trajectory is checked again, since it may have been edited, or saved by Escort.
restore_trajectory <- function(x, arg, call) {
  if (!is_prepared(x)) {
    abort_input(c(
      "{.arg {arg}} must be a trajectory, not {describe(x)}.",
      i = "Make one with {.fn fitTrajectory}, {.fn prepTraj} or {.fn asTrajectory}."
    ), call)
  }
  assemble_trajectory(read_prepared(x, call), NULL, arg, call)
}

# `fit` holds the parts that read_fit() found, and `embedding` is checked or NULL.
assemble_trajectory <- function(fit, embedding, arg, call) {
  own <- if (!is.null(fit$embedding)) as_embedding(fit$embedding, arg = arg, call = call)
  embedding <- embedding %||% own %||% abort_input(
    "{.arg {arg}} does not hold the cells' coordinates, so {.arg embedding} is needed.", call
  )
  rows <- if (!is.null(own)) match_rows(own, embedding, arg, "embedding", call)
  if (!is.null(own) && !same_coordinates(own[rows, , drop = FALSE], embedding)) {
    fit[c("lines", "graph")] <- NULL
  }
  if (!is.null(fit$orders)) {
    fit$pseudotime <- rank_cells(fit$orders, embedding, call)
  }
  lines <- if (is.null(fit$graph)) {
    as_lines(fit$lines, embedding, "curves", call)
  } else {
    graph_lines(fit$graph, fit$nodes, call)
  }
  pseudotime <- as_pseudotime(fit$pseudotime, embedding, arg, "embedding", call)
  cells <- if (!is.null(fit$weights)) match_rows(fit$weights, embedding, arg, "embedding", call)
  trajectory <- new_trajectory(
    embedding, pseudotime, lines, fit$clusters[cells], fit$lineages,
    fit$weights[cells, , drop = FALSE]
  )
  if (!is.null(fit$fates)) {
    cells <- match_rows(fit$fates, embedding, arg, "embedding", call)
    trajectory$fates <- fit$fates[cells, , drop = FALSE]
  }
  trajectory
}

same_coordinates <- function(a, b) {
  isTRUE(all.equal(a[, 1:2], b[, 1:2], check.attributes = FALSE))
}

# Cells x lineages from each lineage's cell names in order, which may leave cells out.
rank_cells <- function(orders, embedding, call) {
  cells <- rownames(embedding)
  named <- unique(unlist(orders))
  if (!all(named %in% cells)) {
    abort_unmatched_cells(named, cells, "x", "embedding", call)
  }
  vapply(orders, function(order) match(cells, order) - 1, numeric(nrow(embedding)))
}

# Fits one checked embedding with the slingshot package or with a user's function, which also gets
# `root` (cell names) and `clusters` if it has such arguments. `root` holds positions.
external_trajectory <- function(method, embedding, root = NULL, clusters = NULL, ends = list(),
                                call = caller_env()) {
  if (is.function(method)) {
    known <- list(
      root = rownames(embedding)[root] %||% root,
      clusters = if (!is.null(clusters)) stats::setNames(clusters, rownames(embedding))
    )
    requested <- known[names(known) %in% names(formals(method)) & lengths(known) > 0L]
    # A call by name keeps the data out of error messages.
    fit <- do.call("method", c(quote(embedding), requested))
  } else {
    check_choice(method, "slingshot", arg = "trajectory", call = call)
    fit <- run_slingshot(embedding, root, clusters, ends, call)
  }
  assemble_trajectory(read_fit(fit, call, "trajectory"), embedding, "trajectory", call)
}

run_slingshot <- function(embedding, root, clusters, ends, call) {
  rlang::check_installed("slingshot", "to fit trajectories with it.", call = call)
  tree_only <- list(trajectory_settings(list(maxit = 0L)))
  tree <- unwrap(fit_trajectories(list(embedding), clusters, root, ends, tree_only)[[1L]], call)
  labels <- as.character(tree$clusters)
  leaves <- unlist(lapply(ends, function(cells) names(which.max(table(labels[cells])))))
  slingshot::slingshot(
    embedding, replace(labels, is.na(labels), "-1"),
    start.clus = tree$lineages[[1L]][1L], end.clus = leaves
  )
}
