# Extends trajectories to cells that they were not fitted on.

# `latent` holds the named coordinates of the target cells. `reference` is either the fitted cells'
# rows of it, or their own coordinates. `supplied` lists, by name, the user's own candidates for all
# target cells. Returns the `trajectories`, each matrix of `values` interpolated in the latent
# space, and each cell's `nearest` fitted cell there.
extend_trajectories <- function(trajectories, reference, latent, supplied = NULL, values = list()) {
  supplied <- lapply(names(trajectories), function(name) supplied[[name]])
  describe <- function(trajectory, own) {
    is_finished <- is_trajectory(own)
    list(
      embedding = if (!is_finished) get_points(trajectory),
      supplied_embedding = if (!is_finished) own,
      is_fitted_in_embedding = is.null(trajectory$drawnOn),
      values = Filter(length, list(pseudotime_matrix(trajectory), trajectory$fates))
    )
  }
  items <- c(
    list(list(is_fitted_in_embedding = FALSE, values = values)), Map(
      describe, trajectories, supplied
    )
  )
  extended <- call_rust(rs_extend_values, reference, latent, items)
  list(
    trajectories = Map(
      assemble_extension, trajectories, extended[-1L], supplied, list(rownames(latent))
    ),
    values = extended[[1L]]$values, nearest = extended[[1L]]$nearest
  )
}

assemble_extension <- function(trajectory, extended, supplied, cells) {
  result <- if (is_trajectory(supplied)) {
    name_candidate_cells(supplied, cells)
  } else {
    new_trajectory(
      `dimnames<-`(extended$embedding, list(cells, names(trajectory$Embedding))),
      `colnames<-`(extended$values[[1L]], names(trajectory$pse)),
      list(segments = trajectory$fitLine, curves = trajectory$curves),
      clusters = unname(trajectory$clusters)[extended$nearest], lineages = trajectory$lineages,
      weights = unname(trajectory$weights)[extended$nearest, , drop = FALSE]
    )
  }
  if (!is.null(trajectory$fates)) {
    result <- add_fates(result, extended$values[[2L]])
  }
  result$drawnOn <- trajectory$drawnOn
  result
}
