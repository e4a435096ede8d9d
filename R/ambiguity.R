#' Find cells whose pseudotime is ambiguous
#'
#' Where a trajectory folds back on itself, neighbouring cells get very different pseudotimes. A
#' cell is ambiguous if, on some lineage, the standard deviation of pseudotime among its neighbours
#' is an outlier. Neighbours are found in all dimensions: 10 of them, or 1% of the cells per lineage
#' rounded to tens if that is more. Cells far from their neighbours are never flagged.
#'
#' Beyond 5,000 cells, a fixed sample of 5,000 is judged, whose neighbourhoods have the same extent.
#' Each other cell follows the sampled cell nearest to it.
#'
#' The fence is relative, so a trajectory on which most cells are ambiguous can have few outliers.
#'
#' @param obj A trajectory from [prepTraj()], [fitTrajectory()] or [asTrajectory()].
#' @param outlierdetect A method of [boxB()], or `"neutral"` for the median of the standard
#'   deviations between the `"adjbox"` and `"asymmetric"` fences. With none between them, no cell is
#'   flagged on that lineage. `"asymmetric"` suits the jagged graphs of Monocle 3.
#' @param fig Whether to draw the trajectory, with a cross on each ambiguous cell.
#' @return A list: `AmbiguousCells`, their names (positions as text, if the cells have none);
#'   `NoACells`, their number; and `Ambpct`, their share of all cells.
#' @examples
#' time <- runif(400, 0, 6)
#' ring <- cbind(cos(time), sin(time)) + rnorm(800, sd = 0.12)
#' UshapeDetector(prepTraj(ring, time), fig = TRUE)$Ambpct
#' @export
UshapeDetector <- function(obj, outlierdetect = "neutral", fig = FALSE) {
  outlierdetect <- check_choice(outlierdetect, c("neutral", fence_methods))
  check_flag(fig)
  obj <- restore_trajectory(obj, "obj", rlang::current_env())
  embedding <- as.matrix(obj$Embedding)
  ambiguous <- call_rust(rs_ambiguous_cells, embedding, pseudotime_matrix(obj), outlierdetect)
  if (fig) {
    print(plot_ambiguous(obj, ambiguous))
  }
  list(
    AmbiguousCells = rownames(embedding)[ambiguous] %||% as.character(ambiguous),
    NoACells = length(ambiguous),
    Ambpct = length(ambiguous) / nrow(embedding)
  )
}
