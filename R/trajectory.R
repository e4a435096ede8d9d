# The trajectory object, which every fit becomes before it is scored.

# `embedding` and `pseudotime` are checked matrices with the same cells in the same order, and the
# largest pseudotime is 1.
new_trajectory <- function(embedding, pseudotime, lines, clusters = NULL, lineages = NULL,
                           weights = NULL) {
  cells <- rownames(embedding)
  if (!is.null(clusters)) {
    names(clusters) <- cells
  }
  if (!is.null(weights)) {
    dimnames(weights) <- list(cells, colnames(pseudotime))
  }
  structure(
    list(
      Embedding = matrix_frame(embedding, cells, "Dim"),
      pse = matrix_frame(pseudotime, cells, "Lineage"),
      fitLine = lines$segments,
      clusters = clusters,
      lineages = lineages,
      weights = weights,
      curves = lines$curves,
      version = format_version
    ),
    class = c("escortr_trajectory", "list")
  )
}

pseudotime_matrix <- function(trajectory) {
  do.call(cbind, unname(trajectory$pse))
}

# Per cell, the mean over its lineages, or NA on none.
mean_pseudotime <- function(trajectory) {
  rs_mean_pseudotime(pseudotime_matrix(trajectory))
}

#' Prepare a trajectory for scoring
#'
#' Joins an embedding, the pseudotime fitted on it and the fitted lines. [asTrajectory()] does this
#' for the objects of other packages.
#'
#' @param dimred The embedding: a matrix or data frame of cells x 2 to 50 dimensions.
#' @param PT Pseudotime: a vector, or a matrix or data frame with a column per lineage. `NA` and
#'   `Inf` mean that a cell is not on the lineage. Cells are matched to `dimred` by name, or by
#'   position if either has no names.
#' @param fitLine What plots draw: segments in columns `x0, y0, x1, y1`, a matrix with the ordered
#'   points of a curve, a list of such matrices, or `NULL`.
#' @return A list of class `escortr_trajectory`, with `print()` and
#'   [plot()][plot.escortr_trajectory] methods:
#' * `Embedding`: `dimred` as a data frame.
#' * `pse`: a data frame of cells x lineages, with pseudotime divided by its largest value.
#' * `fitLine`: segments `x0, y0, x1, y1` in the first two dimensions.
#' * `clusters`, `lineages`, `weights`, `curves`: as in [fitTrajectory()], or `NULL` if unknown.
#' * `version`: the format of this list.
#' @examples
#' time <- seq(0, 3, length.out = 100)
#' curve <- cbind(cos(time), sin(time))
#' embedding <- curve + rnorm(200, sd = 0.05)
#' prepTraj(embedding, PT = time, fitLine = segFormat(list(curve)))
#' @export
prepTraj <- function(dimred, PT, fitLine = NULL) {
  dimred <- as_embedding(dimred)
  call <- rlang::current_env()
  pseudotime <- as_pseudotime(PT, dimred, "PT", "dimred", call)
  new_trajectory(dimred, pseudotime, as_lines(fitLine, dimred, "fitLine", call))
}

# Cells x lineages in the embedding's order, with NA off a lineage.
as_pseudotime <- function(x, embedding, arg, embedding_arg, call) {
  if (is.numeric(x) && length(dim(x)) < 2L) {
    x <- matrix(x, dimnames = list(names(x), NULL))
  } else if (is.data.frame(x)) {
    # read.csv() makes a lineage without cells logical.
    x[vapply(x, function(column) all(is.na(column)), logical(1))] <- NA_real_
  }
  x <- numeric_matrix(x, "cells x lineages", arg, call)
  x <- x[match_rows(x, embedding, arg, embedding_arg, call), , drop = FALSE]
  unreachable <- sum(rowSums(is.infinite(x)) > 0)
  x[!is.finite(x)] <- NA
  if (all(is.na(x))) {
    abort_input("{.arg {arg}} has no finite pseudotime.", call)
  }
  if (unreachable > 0L) {
    cli::cli_warn(
      "{unreachable} cell{?s} with infinite pseudotime {?is/are} taken to be on no lineage.",
      class = "escortr_warning"
    )
  }
  `dimnames<-`(rs_scale_pseudotime(x), dimnames(x))
}

# The row of `x` for each cell of the embedding.
match_rows <- function(x, embedding, arg, embedding_arg, call) {
  match_cells(
    rownames(x), nrow(x), rownames(embedding), nrow(embedding), arg, embedding_arg,
    extra_ok = TRUE, call = call
  )
}

#' @export
#' @method print escortr_trajectory
print.escortr_trajectory <- function(x, ...) {
  cat(cli::pluralize(
    "A trajectory of {nrow(x$pse)} cells in {ncol(x$Embedding)} dimensions, ",
    "with {ncol(x$pse)} lineage{?s}"
  ), "\n", sep = "")
  paths <- vapply(x$lineages, function(path) paste0(", clusters ", toString(path)), character(1))
  writeLines(paste0("  ", names(x$pse), ": ", colSums(!is.na(x$pse)), " cells", paths))
  invisible(x)
}

is_trajectory <- function(x) {
  inherits(x, "escortr_trajectory")
}

get_points <- function(candidate) {
  if (is_trajectory(candidate)) as.matrix(candidate$Embedding) else candidate
}

name_candidate_cells <- function(candidate, cells) {
  if (is_trajectory(candidate)) {
    rownames(candidate$Embedding) <- rownames(candidate$pse) <- cells
  } else if (!is_failure(candidate)) {
    rownames(candidate) <- cells
  }
  candidate
}

add_fates <- function(trajectory, fates) {
  trajectory$fates <- `dimnames<-`(fates, dimnames(trajectory$pse))
  trajectory
}

# A lineage whose name is NA keeps its own.
name_lineages <- function(trajectory, names) {
  names <- make.unique(ifelse(is.na(names), names(trajectory$pse), names), sep = " ")
  for (part in c("pse", "lineages", "curves")) {
    if (length(trajectory[[part]]) == length(names)) names(trajectory[[part]]) <- names
  }
  for (part in c("weights", "fates")) {
    if (!is.null(trajectory[[part]])) colnames(trajectory[[part]]) <- names
  }
  trajectory
}
