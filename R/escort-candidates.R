# From a grid and the user's own embeddings to fitted, measured candidates.

# A row per candidate: its `name`, its choices, its fitting method (`trajectory`), and the row of
# the grid or the supplied candidate that it comes from (`source`).
list_candidates <- function(grid, supplied, methods, graph = FALSE, call = caller_env()) {
  own <- (grid %||% embeddingGrid())[rep(NA_integer_, length(supplied)), ]
  own$name <- names(supplied) %||% character()
  own$method <- rep("supplied", nrow(own))
  own$dims <- vapply(supplied, function(one) ncol(get_points(one)), 1L, USE.NAMES = FALSE)
  sources <- rbind(grid, own)
  if (nrow(sources) == 0L && !graph) {
    abort_input("There is no candidate: give a {.arg grid} or some {.arg embeddings}.", call)
  }

  finished <- c(logical(NROW(grid)), vapply(supplied, is_trajectory, logical(1)))
  fits <- lapply(unname(finished), function(done) if (done) "supplied" else names(methods))
  source <- rep(seq_along(fits), lengths(fits))
  candidates <- list2DF(
    c(sources[source, ], list(trajectory = as.character(unlist(fits)), source = source))
  )
  varied <- length(methods) > 1L & !finished[source]
  candidates$name[varied] <- paste(candidates$name, candidates$trajectory)[varied]
  names <- c(candidates$name, if (graph) graph_candidate)
  repeated <- unique(names[duplicated(names)])
  if (length(repeated) > 0L) {
    abort_input("Several candidates are named {first_few(repeated)}. Rename them.", call)
  }
  candidates
}

# Per candidate of the plan: its trajectory, or a condition.
try_candidates <- function(input, plan, seed, progress) {
  sources <- embed_sources(input, plan, seed, progress)
  fit_candidates(sources, input, plan, seed, progress)
}

# Per candidate: an embedding, a finished trajectory, or a condition.
embed_sources <- function(input, plan, seed, progress) {
  sources <- c(vector("list", NROW(plan$grid)), input$supplied)
  rows <- intersect(seq_len(NROW(plan$grid)), plan$candidates$source)
  if (length(rows) > 0L) {
    sources[rows] <- embed_candidates(
      input$values, plan$gene_order, plan$grid[rows, ], input$counts, seed,
      progress("Embedding", length(rows)), list(
        states = input$cells$latent, nuisance = input$cells$nuisance
      )
    )
  }
  sources <- lapply(sources[plan$candidates$source], name_candidate_cells, input$cells$name)
  stats::setNames(sources, plan$candidates$name)
}

fit_candidates <- function(outcomes, input, plan, seed, progress) {
  methods <- plan$methods[plan$candidates$trajectory]
  waiting <- vapply(outcomes, is.matrix, logical(1))
  is_builtin <- vapply(methods, identical, logical(1), builtin_method)
  report <- progress("Fitting trajectories", sum(waiting))

  batch <- which(waiting & is_builtin)
  outcomes[batch] <- fit_trajectories(
    outcomes[batch], input$cells$clusters, input$priors$root, Filter(length, input$priors$ends),
    settings = grid_trajectory_settings(plan$candidates[batch, ]), progress = report,
    checked_root = TRUE
  )
  others <- which(waiting & !is_builtin)
  for (row in others) {
    report(length(batch) + match(row, others) - 1L)
    outcomes[[row]] <- tryCatch(
      fit_externally(methods[[row]], outcomes[[row]], input, seed),
      error = identity
    )
  }
  outcomes
}

# Workers come with a generator of their own, so the kind is set too.
fit_externally <- function(method, embedding, input, seed) {
  root <- input$priors$root
  fitted <- withr::with_seed(
    seed,
    external_trajectory(
      method, embedding, root, input$cells$clusters, Filter(length, input$priors$ends)
    ),
    .rng_kind = "Mersenne-Twister", .rng_normal_kind = "Inversion", .rng_sample_kind = "Rejection"
  )
  orient_trajectory(fitted, root)
}

# A method that takes no root may run its one lineage backwards.
orient_trajectory <- function(trajectory, root) {
  reversed <- rs_orient_pseudotime(pseudotime_matrix(trajectory), as.integer(root))
  if (!is.null(reversed)) {
    trajectory$pse[[1L]] <- reversed[, 1L]
    backwards <- function(x) if (is.matrix(x)) x[rev(seq_len(nrow(x))), , drop = FALSE] else rev(x)
    ordered <- names(Filter(length, trajectory[c("curves", "lineages")]))
    trajectory[ordered] <- lapply(trajectory[ordered], lapply, backwards)
  }
  trajectory
}

builtin_method <- "escortr"

# A named list of fitting methods: "escortr", "slingshot" or functions.
as_fit_methods <- function(trajectory, call = caller_env()) {
  methods <- if (is.function(trajectory)) list(trajectory) else as.list(trajectory)
  if (length(methods) == 0L) {
    abort_input("{.arg trajectory} must name at least one fitting method.", call)
  }
  known <- function(method) {
    if (is.function(method)) {
      return(method)
    }
    method <- check_choice(method, c(builtin_method, "slingshot"), arg = "trajectory", call = call)
    if (method != builtin_method) {
      rlang::check_installed(method, "to fit trajectories with it.", call = call)
    }
    method
  }
  methods <- lapply(methods, known)
  fallback <- vapply(methods, function(method) if (is.function(method)) "custom" else method, "")
  given <- rlang::names2(methods)
  stats::setNames(methods, make.unique(ifelse(given == "", fallback, given), sep = " "))
}

graph_candidate <- "Graph"
