#' Start a result's trajectories somewhere else
#'
#' The shape of a tree does not depend on its root, so a result can be turned to another in a
#' moment, without the data and without fitting again. `fit$starts` lists the possible starts.
#'
#' The `"Graph"` candidate comes out as [escort()] would give it with that `root`. In the others,
#' each cell keeps its place on the fitted curves, and its distance along them is measured anew;
#' their `lineages` and `curves` are dropped. All are then ranked again, without their resamples.
#'
#' @param fit A result of [escort()] with fitted candidates.
#' @param root The `name` of a row of `fit$starts`, or cells or labels as for [escort()].
#' @return `fit`, with new `trajectories`, `candidates`, `consensus`, `ends`, `branches` and
#'   `fates`.
#' @examples
#' data("exampleData_linear")
#' fit <- escort(counts = rawcounts, grid = embeddingGrid("PCA", 0.2))
#' fit$starts
#' turned <- rerootTrajectory(fit, fit$starts$name[2])
#' cor(getPseudotime(fit), getPseudotime(turned))
#' @export
rerootTrajectory <- function(fit, root) {
  call <- rlang::current_env()
  fit <- check_escort(fit)
  rlang::check_required(root)
  chosen_candidates(fit, NULL)
  model <- check_has_model(fit)$model
  cells <- match(model$cell_names, rownames(fit$cells))
  root_cells <- locate_new_root(fit, root, cells, call)
  fitted <- lapply(fit$trajectories, subset_to_model, model)
  pseudotimes <- lapply(fitted, pseudotime_matrix)
  rerooted <- call_rust(rs_reroot_model, model, root_cells, pseudotimes, call = call)
  model[c("priors", "inference")] <- rerooted[c("priors", "inference")]

  shown <- fitted[[graph_candidate]] %||% fitted[[1L]]
  drawn <- draw_model(
    model, rlang::set_names(list(get_points(shown)), shown$drawnOn %||% "latent space"), call
  )
  outcomes <- Map(fitted, rerooted$pseudotimes, f = function(old, pseudotime) {
    if (!is.null(pseudotime)) {
      new_trajectory(get_points(old), pseudotime, list(segments = old$fitLine), old$clusters)
    }
  })
  if (fit$settings$graph) {
    outcomes[[graph_candidate]] <- drawn$trajectory
  }
  ranked <- rank_candidates(model, fit$candidates, outcomes, list(), drawn, FALSE, call)
  fit[c(names(ranked), "model")] <- c(ranked, list(model))
  fit$ambiguous <- fit$ambiguous[names(fit$trajectories)]
  fit$settings[c("root", "root_guessed", "resamples")] <- list(
    model$cell_names[root_cells], FALSE, 0L
  )
  fit$origin$choices["root"] <- choice_text(root, substitute(root))
  if (!is.null(fit$sample)) {
    fit$sample$supplied <- lapply(fit$sample$supplied, get_points)
  }
  extend_best(fit)
}

# Indices among the `cells` of `fit` that its model holds.
locate_new_root <- function(fit, root, cells, call) {
  model <- fit$model
  if (rlang::is_string(root) && !rlang::is_named(root) && root %in% fit$starts$name) {
    leaf <- model$topology$initial_states[[match(root, fit$starts$name)]]$leaf
    return(model$order[model$topology$leaves$leaves[[leaf]]$neighborhood])
  }
  column <- fit$settings$clusters_column
  known <- list(
    name = rownames(fit$cells), annotations = fit$annotations,
    clusters = if (!is.null(column)) factor(fit$annotations[[column]])
  )
  named <- locate_prior_cells(
    remove_name_suffixes(root, names(fit$annotations)), known, "root", call
  )
  if (length(named) == 0L) {
    abort_input("{.arg root} must name some cells, not {describe(root)}.", call)
  }
  if (any(named %in% cells)) {
    return(which(cells %in% named))
  }
  unique(extend_trajectories(list(), fit$states[cells, ], subset_rows(fit$states, named))$nearest)
}
