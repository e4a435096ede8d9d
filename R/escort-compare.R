# Steps 2 and 3 of escort(): fits, measures and ranks every candidate.

stored_gene_count <- 10L

# Returns the fields of the result that describe the candidates, for the cells of the model.
compare_candidates <- function(step1, plan, progress, call = caller_env()) {
  model <- step1$model
  input <- step1$part
  # A root of many cells may span several clusters of a mixture. The user's own say which is meant.
  root <- if (is.null(input$cells$clusters)) model$inference$terminal_states$initial_cells
  input$priors$root <- model$order[root %||% model$priors$root]
  plan$gene_order <- step1$gene_order
  fits <- fit_on_sample(input, plan, progress, call)
  drawn <- draw_model(model, list_embeddings(fits$outcomes, plan$candidates, input), call)
  table <- plan$candidates[names(plan$candidates) != "source"]
  if (plan$graph) {
    fits$outcomes[[graph_candidate]] <- drawn$trajectory
    fits$sampled[[graph_candidate]] <- subset_candidate(drawn$trajectory, fits$cells)
    fits$refits[[graph_candidate]] <- refit_model(model, input, plan, progress)
    table[nrow(table) + 1L, c("name", "method", "dims", "trajectory")] <-
      list(graph_candidate, "graph", ncol(input$cells$latent), builtin_method)
  }

  names <- input$cells$name
  clusters <- factor(step1$fields$connectivity$Clusters[names[fits$cells]])
  measured <- measure_candidates(fits$sampled, clusters, progress("Scoring", nrow(table)))
  table <- list2DF(c(table, score_candidates(table$name, measured$scores)))
  progress("Ranking")
  keeps_direction <- is.null(step1$part$priors$root) && is.null(model$priors$time_points)
  ranked <- rank_candidates(model, table, fits$outcomes, fits$refits, drawn, keeps_direction, call)
  genes <- utils::head(plan$gene_order, stored_gene_count)
  is_sampled <- nrow(plan$candidates) > 0L && length(fits$cells) < length(names)
  c(ranked, list(
    starts = tabulate_initial_states(model),
    ambiguous = lapply(measured$ambiguous[names(ranked$trajectories)], function(cells) {
      names[fits$nearest %in% cells]
    }),
    # Enough for a report to show a gene's trend without the matrix.
    expression = matrix(
      as.matrix(input$values[genes, , drop = FALSE]), length(genes),
      dimnames = list(model$gene_names[genes], names)
    ),
    embedded = if (is_sampled) names[fits$cells]
  ))
}

# The same fields, if step 1 found no trajectory.
skip_candidates <- function(plan) {
  table <- plan$candidates[0L, names(plan$candidates) != "source"]
  scores <- score_candidates(character(), measure_candidates(list(), NULL)$scores)
  list(
    recommended = NA_character_, candidates = add_scores(list2DF(c(table, scores)), list(), list()),
    trajectories = list(), ambiguous = list()
  )
}

# Embeds and fits a sample of `cells`, and projects the others, each with its `nearest` of those.
# Returns by candidate the outcome on the `sampled` cells, the `outcomes` on all, and the `refits`.
fit_on_sample <- function(input, plan, progress, call) {
  cells <- sample_cells(input, input$cells$latent, plan$sample_size, plan$params)
  is_whole <- length(cells) == ncol(input$values)
  runs <- if (nrow(plan$candidates) > 0L) {
    fit_runs(if (is_whole) input else subset_input(input, cells), plan, progress, call)
  }
  sampled <- as.list(runs[[1L]])
  renumber <- function(refit) {
    if (!is_failure(refit)) replace(refit, "cells", list(cells[refit$cells]))
  }
  refits <- lapply(rlang::set_names(names(sampled) %||% character()), function(name) {
    lapply(runs[-1L], function(run) renumber(run[[name]]))
  })
  fits <- list(
    cells = cells, nearest = cells, sampled = sampled, outcomes = sampled, refits = refits
  )
  if (!is_whole) {
    latent <- `rownames<-`(input$cells$latent, input$cells$name)
    fitted <- Filter(is_trajectory, sampled)
    extended <- extend_trajectories(fitted, cells, latent, name_supplied(input, plan))
    fits$outcomes[names(fitted)] <- extended$trajectories
    fits$nearest <- extended$nearest
  }
  fits
}

# The user's own candidates, by the name of each candidate that comes from them.
name_supplied <- function(input, plan) {
  rows <- plan$candidates[plan$candidates$method == "supplied", ]
  stats::setNames(input$supplied[rows$source - NROW(plan$grid)], rows$name)
}

# By candidate, each distinct embedding; or without any, the latent space.
list_embeddings <- function(outcomes, candidates, input) {
  fitted <- which(vapply(outcomes, is_trajectory, logical(1)))
  if (length(fitted) > 0L) {
    return(lapply(outcomes[fitted[!duplicated(candidates$source[fitted])]], get_points))
  }
  list("latent space" = `dimnames<-`(input$cells$latent[, 1:2], list(
    input$cells$name, c("PC1", "PC2")
  )))
}

# As the other candidates' refits: per resample its `pseudotime` and `cells`, or NULL.
refit_model <- function(model, input, plan, progress) {
  report <- if (plan$resamples > 0L) progress("Resampling the graph", plan$resamples)
  runs <- plan_runs(ncol(input$values), model$order[model$priors$root], plan$resamples)[-1L]
  lapply(seq_along(runs), function(run) {
    report(run - 1L)
    cells <- runs[[run]]$cells
    rlang::try_fetch(escortr_input_error = function(error) NULL, list(
      pseudotime = call_rust(rs_refit_model, model, input$values, plan$gene_order, cells),
      cells = cells
    ))
  })
}
