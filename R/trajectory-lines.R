# A trajectory's lines, as `segments` to draw and, where the order is known, as `curves`.

segment_columns <- c("x0", "y0", "x1", "y1")

#' Turn curves into line segments
#'
#' @param fittedLines A list of matrices, each with the ordered points of a curve in its rows, or
#'   the result of `slingshot::slingCurves()`. Segments lie in the first two dimensions.
#' @return A data frame with a row per segment, and columns `x0, y0, x1, y1`.
#' @examples
#' segFormat(list(cbind(0:2, 0), cbind(0:2, c(0, 0, 1))))
#' @export
segFormat <- function(fittedLines) {
  curve_lines(as_curves(fittedLines, "fittedLines", rlang::current_env()))$segments
}

as_coordinates <- function(x, arg, call) {
  x <- numeric_matrix(x, "points x dimensions", arg, call)
  if (ncol(x) < 2L || !all(is.finite(x))) {
    abort_input("{.arg {arg}} must hold finite coordinates in at least two columns.", call)
  }
  x
}

as_curves <- function(x, arg, call) {
  if (!is.list(x) || inherits(x, c("data.frame", "principal_curve"))) {
    x <- list(x)
  }
  lapply(x, function(curve) {
    if (inherits(curve, "principal_curve")) {
      curve <- curve$s[curve$ord, , drop = FALSE]
    }
    as_coordinates(curve, arg, call)
  })
}

segment_lines <- function(segments, curves = NULL) {
  colnames(segments) <- segment_columns
  list(segments = matrix_frame(segments, NULL), curves = curves)
}

curve_lines <- function(curves) {
  segments <- lapply(unname(curves), function(curve) {
    cbind(curve[-nrow(curve), 1:2, drop = FALSE], curve[-1L, 1:2, drop = FALSE])
  })
  none <- matrix(numeric(), 0L, 4L)
  segment_lines(do.call(rbind, c(list(none), segments)), if (length(curves) > 0L) curves)
}

as_lines <- function(x, embedding, arg, call) {
  if (is.null(x) || NROW(x) == 0L) {
    curve_lines(list())
  } else if (length(dim(x)) == 2L) {
    table_lines(x, embedding, arg, call)
  } else {
    curve_lines(as_curves(x, arg, call))
  }
}

table_lines <- function(x, embedding, arg, call) {
  if (all(segment_columns %in% colnames(x))) {
    return(segment_lines(as_coordinates(x[, segment_columns, drop = FALSE], arg, call)))
  }
  if (is.data.frame(x) && "edge" %in% names(x)) {
    # TSCAN's reportEdges() gives the two ends of an edge a row each.
    return(curve_lines(as_curves(split(x[names(x) != "edge"], x$edge), arg, call))["segments"])
  }
  x <- as_coordinates(x, arg, call)
  if (is_side_by_side(x, embedding)) {
    columns <- split(seq_len(ncol(x)), (seq_len(ncol(x)) - 1L) %/% ncol(embedding))
    curve_lines(lapply(unname(columns), function(own) x[, own, drop = FALSE]))
  } else if (ncol(x) %in% c(2L, ncol(embedding))) {
    curve_lines(list(x))
  } else if (ncol(x) == 4L) {
    segment_lines(x)
  } else {
    abort_input(c(
      "{.arg {arg}} has {ncol(x)} columns, which fit neither segments nor a curve.",
      i = "Give columns {toString(segment_columns)}, or one column per dimension."
    ), call)
  }
}

# Given a list of curves, Escort's prepTraj() saves them as columns "Lineage1.PC1", and so on.
is_side_by_side <- function(x, embedding) {
  named <- !is.null(colnames(x)) && ncol(x) %% ncol(embedding) == 0L
  endings <- colnames(embedding) %||% paste0("Dim.", seq_len(ncol(embedding)))
  named && all(endsWith(colnames(x), paste0(".", make.names(endings))))
}

# `graph` is an igraph or a table of edges. Its vertices are rows of `nodes`, by name or position.
graph_lines <- function(graph, nodes, call) {
  if (inherits(graph, "igraph")) {
    rlang::check_installed("igraph", "to read the graph.", call = call)
    stored <- igraph::vertex_attr(graph, "coordinates")
    if (is.null(nodes) && is.list(stored)) {
      nodes <- do.call(rbind, stats::setNames(stored, igraph::vertex_attr(graph, "name")))
    }
    graph <- igraph::as_edgelist(graph)
  }
  if (length(dim(graph)) != 2L || ncol(graph) < 2L) {
    abort_input(
      "{.arg graph} must be an igraph or two columns of nodes, not {describe(graph)}.", call
    )
  }
  nodes <- as_coordinates(nodes, "nodes", call)
  ends <- as.matrix(graph[, 1:2, drop = FALSE])
  rows <- match(ends, if (is.numeric(ends)) seq_len(nrow(nodes)) else rownames(nodes))
  if (anyNA(rows)) {
    abort_input("{.arg nodes} has no row for {first_few(unique(ends[is.na(rows)]))}.", call)
  }
  rows <- matrix(rows, ncol = 2L)
  segment_lines(cbind(nodes[rows[, 1L], 1:2, drop = FALSE], nodes[rows[, 2L], 1:2, drop = FALSE]))
}

# as.data.frame() would check the cell names again, which takes longer than a small fit.
matrix_frame <- function(values, rows, prefix) {
  names <- colnames(values) %||% paste0(prefix, seq_len(ncol(values)))
  dimnames(values) <- NULL
  structure(
    lapply(seq_along(names), function(column) values[, column]),
    names = names, row.names = rows %||% .set_row_names(nrow(values)), class = "data.frame"
  )
}
