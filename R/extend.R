#' Place all cells on candidates that were fitted on a sample
#'
#' On large data [escort()] ranks the candidates on a summary, and places all cells only on the best
#' one and on the consensus. This does the same for other candidates. It needs no expression matrix.
#'
#' A cell's coordinates come from the five sampled cells nearest to it in the cells' `states`,
#' after a linear fit that carries over as much of the embedding as is linear. A
#' supplied embedding keeps its own coordinates. The cell then takes its pseudotime from the five
#' sampled cells nearest in the embedding (for `"Graph"`, in the states), and its lineages, weights
#' and cluster from the nearest. Sampled cells keep their values, and the scores stay those of the
#' sample.
#'
#' @param fit A result of [escort()].
#' @param candidates The names of fitted candidates.
#' @return `fit`, in which those `trajectories` cover every cell. Any that did so are unchanged.
#' @seealso `vignette("large-data", package = "escortr")`
#' @examples
#' cells <- simulateCells(600, 300)
#' fit <- escort(cells$norm, grid = embeddingGrid("PCA"), sampleSize = 100)
#' sapply(fit$trajectories, function(one) nrow(one$pse))
#'
#' fit <- extendCandidates(fit)
#' sapply(fit$trajectories, function(one) nrow(one$pse))
#' @export
extendCandidates <- function(fit, candidates = names(fit$trajectories)) {
  fit <- check_escort(fit)
  candidates <- chosen_candidates(fit, candidates)
  cells <- rownames(fit$cells)
  partial <- Filter(function(one) nrow(one$pse) < length(cells), fit$trajectories[candidates])
  check_extension_fits(partial, length(cells))
  if (length(partial) > 0L) {
    latent <- `rownames<-`(fit$states, cells)
    extended <- extend_trajectories(
      partial, match(fit$sample$cells, cells), latent, fit$sample$supplied
    )
    fit$trajectories[names(partial)] <- extended$trajectories
  }
  fit
}

# The name of the candidate to work on: by default the recommended one, or else the first.
tested_candidate <- function(fit, candidate, call = caller_env()) {
  candidate <- check_string(candidate, null_ok = TRUE, call = call)
  chosen_candidates(fit, candidate %||% if (!is.na(fit$recommended)) fit$recommended, call)[1L]
}

chosen_candidates <- function(fit, candidates, call = caller_env()) {
  fitted <- names(fit$trajectories)
  if (length(fitted) == 0L) {
    abort_input("No candidate was fitted. To fit them anyway, use {.code force = TRUE}.", call)
  }
  if (is.null(candidates)) {
    return(fitted)
  }
  if (!is.character(candidates) || length(candidates) == 0L || !all(candidates %in% fitted)) {
    abort_input(c(
      "{.arg candidates} must name candidates, not {first_few(setdiff(candidates, fitted))}.",
      i = "Those fitted are {first_few(fitted, 12L)}."
    ), call)
  }
  unique(candidates)
}
