# Fits the candidates on all cells and on each resample: together, or one by one on workers.

resampled_share <- 0.8

# Per run its `seed`, and after the first its `cells`. Drawing them all here makes the result the
# same wherever, and in whatever order, the runs are done.
plan_runs <- function(count, root, resamples) {
  first <- list(seed = draw_seed())
  resample <- function(run) {
    cells <- sort(union(root[1L], sample.int(count, ceiling(resampled_share * count))))
    list(cells = cells, seed = draw_seed())
  }
  c(list(first), lapply(seq_len(resamples), resample))
}

# Per run and by name, each candidate's trajectory (or from a resample, its `pseudotime` and
# `cells`), or the condition that says why it has none.
fit_runs <- function(input, plan, progress, call) {
  runs <- plan_runs(ncol(input$values), input$priors$root, plan$resamples)
  if (!is.null(plan$workers) || !is.null(plan$checkpoint)) {
    return(fit_runs_apart(runs, input, plan, progress, call))
  }
  first <- fit_run(runs[[1L]], input, plan, progress)
  report <- if (plan$resamples > 0L) progress("Resampling", plan$resamples)
  c(list(first), lapply(seq_len(plan$resamples), function(resample) {
    report(resample - 1L)
    fit_run(runs[[resample + 1L]], input, plan)
  }))
}

fit_run <- function(run, input, plan, progress = progress_reporter(FALSE)) {
  if (is.null(run$cells)) {
    return(try_candidates(input, plan, run$seed, progress))
  }
  outcomes <- try_candidates(subset_input(input, run$cells), plan, run$seed, progress)
  lapply(outcomes, function(outcome) {
    if (!is_trajectory(outcome)) {
      return(outcome)
    }
    list(pseudotime = pseudotime_matrix(outcome), cells = run$cells)
  })
}

fit_runs_apart <- function(runs, input, plan, progress, call) {
  input$cells$annotations <- NULL
  is_shared <- !names(plan) %in% c("workers", "checkpoint", "resamples", "force", "seed")
  shared <- list(runs = runs, input = input, plan = plan[is_shared])
  tasks <- expand.grid(candidate = seq_len(nrow(plan$candidates)), run = seq_along(runs))
  methods <- lapply(plan$methods, examine_method)
  folder <- plan$checkpoint$folder
  names <- paste0("task-", seq_len(nrow(tasks)))
  if (!is.null(folder)) {
    names <- checkpoint_names(tasks, shared, methods, plan$checkpoint, call)
    withr::defer(unlink(task_files(folder, names[startsWith(names, "once-")])))
  }
  outcomes <- run_tasks(
    stats::setNames(grid_rows(tasks), names), fit_task, shared, plan$workers, folder,
    progress("Fitting candidates", nrow(tasks)), call,
    globals = do.call(c, unname(lapply(methods, `[[`, "globals")))
  )
  unname(lapply(split(outcomes, tasks$run), stats::setNames, plan$candidates$name))
}

# Each task's name, from all that decides its result. Where that is unknown, a name for this once.
checkpoint_names <- function(tasks, shared, methods, checkpoint, call) {
  inputs <- shared_fingerprints(shared)
  confirm_checkpoint(checkpoint, inputs, call)
  obstacles <- unlist(lapply(methods, `[[`, "obstacle"))
  for (method in names(obstacles)) {
    cli::cli_inform(
      "Fits by {first_few(method)} are not kept in {.arg checkpoint}: it uses {obstacles[[method]]},
       so a change to it could go unnoticed.",
      class = "escortr_unsaved_message"
    )
  }
  contents <- vapply(methods, function(method) fingerprint(method$contents), "")
  candidates <- candidate_fingerprints(shared$input, shared$plan, contents)[tasks$candidate]
  runs <- vapply(shared$runs, fingerprint, "")[tasks$run]
  recipes <- vapply(paste(fingerprint(inputs), candidates, runs), fingerprint, "")
  ifelse(
    shared$plan$candidates$trajectory[tasks$candidate] %in% names(obstacles),
    paste0(basename(tempfile("once-")), "-", seq_along(recipes)),
    paste0("escort-", recipes, "-", tasks$run)
  )
}

fit_task <- function(task, shared) {
  shared$plan$candidates <- shared$plan$candidates[task$candidate, ]
  fit_run(shared$runs[[task$run]], shared$input, shared$plan)[[1L]]
}
