#' Get pseudotime, fate probabilities, terminal states and the topology
#'
#' The main results of [escort()], as matrices and data frames.
#'
#' Fate probabilities are the absorption probabilities of a Markov chain on the kNN graph that is
#' biased towards later pseudotime. They have not been calibrated against lineage tracing. The
#' terminal states and the topology are those of the candidate `"Graph"`.
#'
#' @param fit A result of [escort()].
#' @param candidate The name of a fitted candidate, or `"consensus"`. `NULL` takes the recommended
#'   one, or else the first.
#' @return `getPseudotime()` and `getFateProbabilities()` return a numeric matrix of cells x
#'   lineages, whose columns are named after the terminal states. It has a row for every cell of the
#'   input, in that order. Pseudotime runs from 0 to 1, and is `NA` where a cell is not on a
#'   lineage. Cells that were set aside have `NA` throughout.
#'
#'   `getTerminalStates()` returns a data frame with a row per terminal state, and no rows if no
#'   trajectory was fitted: its `name`, commonest `label`, `markers`, `confidence` (`NA` if you gave
#'   it in `ends`), mean fate probability (`share`) and last `cell`.
#'
#'   `getTopology()` returns the principal graph, as a list:
#'   * `nodes`, a data frame: the node's `id`, which is its row; its `component`; its `kind`
#'     (`"initial"`, `"branch"` or `"terminal"`); the `name` of a terminal state; its `pseudotime`,
#'     `confidence` and nearest `cell`.
#'   * `edges`, a data frame: the ids `from` and `to`, in the direction of pseudotime, and the
#'     `confidence` of the most confident terminal state that the edge leads to.
#'   * `type`, per component: `"linear"`, `"tree"`, `"cycle"` or `"graph"`. [escort()] fits one
#'     component, without cycles.
#' @seealso [predict.escort()] for new cells, and [addTrajectory()] to store these in a container.
#' @examples
#' set.seed(1)
#' cells <- simulateCells(600, 400, "bifurcating")
#' fit <- escort(counts = cells$counts, grid = NULL, root = names(which.min(cells$time)))
#' head(getPseudotime(fit))
#' head(getFateProbabilities(fit))
#' getTerminalStates(fit)
#' getTopology(fit)
#' @export
getPseudotime <- function(fit, candidate = NULL) {
  fit <- check_escort(fit)
  trajectory <- get_trajectory(fit, resolve_candidate(fit, candidate))
  restore_empty_cells(fit, pseudotime_matrix(trajectory), names(trajectory$pse))
}

#' @rdname getPseudotime
#' @export
getFateProbabilities <- function(fit, candidate = NULL) {
  fit <- check_escort(fit)
  candidate <- resolve_candidate(fit, candidate)
  fates <- get_trajectory(ensure_fates(fit, candidate), candidate)$fates
  restore_empty_cells(fit, fates, colnames(fates))
}

#' @rdname getPseudotime
#' @export
getTerminalStates <- function(fit) {
  fit <- check_escort(fit)
  if (length(fit$trajectories) > 0L) {
    check_has_model(fit)
  }
  fit$ends %||% data.frame(
    name = character(), label = character(), markers = character(), confidence = double(),
    share = double(), cell = character()
  )
}

#' @rdname getPseudotime
#' @export
getTopology <- function(fit) {
  fit <- check_escort(fit)
  graph <- get_principal_graph(fit)
  classes <- rs_classify_components(graph)
  kind <- get_field(graph$nodes, "kind", "")
  lineage <- vapply(graph$nodes, function(node) node$lineages[1L], 1L)
  list(
    nodes = data.frame(
      id = seq_along(kind), component = as.integer(classes$components), kind = kind,
      name = replace(as.character(fit$ends$name[lineage]), kind != "terminal", NA),
      pseudotime = get_field(graph$nodes, "pseudotime"),
      confidence = get_field(graph$nodes, "confidence"),
      cell = as.character(name_model_cells(fit$model, get_field(graph$nodes, "cell", 1L)))
    ),
    edges = data.frame(
      from = get_field(graph$edges, "from", 1L), to = get_field(graph$edges, "to", 1L),
      confidence = get_field(graph$edges, "confidence")
    ),
    type = as.character(classes$shapes)
  )
}

get_principal_graph <- function(fit, call = caller_env()) {
  if (length(fit$trajectories) == 0L) {
    return(list(nodes = list(), edges = list()))
  }
  model <- check_has_model(fit, call)$model
  # Version 0.2.0 saved the root, but not what was inferred from it.
  inference <- model$inference %||%
    call_rust(rs_reroot_model, model, model$order[model$priors$root], list(), call = call)$inference
  inference$principal_graph
}

check_has_model <- function(fit, call = caller_env()) {
  if (is.null(fit$model)) {
    abort_input(
      "{.arg fit} comes from escortr 0.1.0, which kept no graph. Run {.fn escort} again.", call
    )
  }
  fit
}

# The checked name of one candidate or "consensus": by default the recommended one, or the first.
resolve_candidate <- function(fit, candidate, call = caller_env()) {
  candidate <- check_string(candidate, null_ok = TRUE, call = call)
  if (identical(candidate, "consensus") && !is.null(fit$consensus)) {
    return(candidate)
  }
  tested_candidate(fit, candidate, call)
}

# The trajectory of a name from resolve_candidate(), for all cells of `fit`.
get_trajectory <- function(fit, candidate) {
  if (!candidate %in% names(fit$trajectories)) {
    return(fit$consensus)
  }
  extendCandidates(fit, candidate)$trajectories[[candidate]]
}

# `fit`, in which `candidate` has fate probabilities. Those of the consensus are the first
# candidate's.
ensure_fates <- function(fit, candidate, call = caller_env()) {
  trajectory <- fit$trajectories[[candidate]] %||% fit$consensus
  if (is.null(trajectory$fates)) {
    model <- check_has_model(fit, call)$model
    trajectory <- subset_to_model(trajectory, model)
    fates <- call_rust(rs_solve_fates, model, pseudotime_matrix(trajectory), call = call)
    fit$trajectories[[candidate]] <- add_fates(trajectory, fates)
  }
  fit
}

# `values` has a row per cell of `fit`. Adds a row of NA for each cell that was set aside: at its
# index in the input, or where an earlier release did not save that, at the end.
restore_empty_cells <- function(fit, values, columns) {
  cells <- c(rownames(fit$cells), fit$empty)
  rows <- order(c(setdiff(seq_along(cells), fit$emptyIndices), fit$emptyIndices))
  values <- values[replace(rows, rows > nrow(values), NA), , drop = FALSE]
  `dimnames<-`(values, list(cells[rows], columns))
}
