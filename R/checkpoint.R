# A folder of finished fits, from which a run that was cut short goes on.

# Returns the `folder` and the `seed` to use. If it resumes a run, that is the first run's seed.
open_checkpoint <- function(folder, seed, arg = caller_arg(folder), call = caller_env()) {
  if (is.null(check_string(folder, null_ok = TRUE, arg = arg, call = call))) {
    return(NULL)
  }
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  if (!dir.exists(folder) || file.access(folder, 2L) != 0L) {
    abort_input("{.arg {arg}} must be a folder that can be written: {first_few(folder)}.", call)
  }
  folder <- normalizePath(folder)
  list(folder = folder, seed = read_saved(manifest_file(folder))$seed %||% seed)
}

manifest_file <- function(folder) {
  file.path(folder, "escort-checkpoint.rds")
}

# What follows from the arguments is named only if none of them has changed.
input_labels <- function(names) {
  known <- c(
    values = "the expression matrix", root = "the root", sample_size = "`sampleSize`",
    corrections = "`correct`", covariates = "`correct`", time_value = "`time`",
    version = "the version of escortr"
  )
  labels <- ifelse(names %in% names(known), known[names], sprintf("`%s`", names))
  is_given <- names %in% c(names(known), "counts", "ends", "clusters", "batch", "space", "params")
  toString(unique(if (any(is_given)) labels[is_given] else labels))
}

# Notes the fingerprints of the run's `inputs`, or stops if the folder holds another run. Two that
# start at the same moment may both pass: their files differ, since the inputs are in their names.
confirm_checkpoint <- function(checkpoint, inputs, call) {
  file <- manifest_file(checkpoint$folder)
  saved <- read_saved(file)
  if (is.null(saved)) {
    return(save_whole(list(seed = checkpoint$seed, inputs = inputs), file))
  }
  # Another version lists other inputs.
  same_version <- identical(inputs["version"], saved$inputs["version"])
  names <- if (same_version) union(names(inputs), names(saved$inputs)) else "version"
  changed <- names[!(inputs[names] == saved$inputs[names]) %in% TRUE]
  if (length(changed) > 0L) {
    abort_input(c(
      "{.arg checkpoint} holds a run with other inputs. Changed: {input_labels(changed)}.",
      i = "Choose another folder, or delete {first_few(checkpoint$folder)} to start again."
    ), call)
  }
  if (identical(saved$seed, checkpoint$seed)) {
    cli::cli_inform(
      "Resuming the run in {first_few(checkpoint$folder)}, with the random numbers it began with.",
      class = "escortr_resume_message"
    )
  }
}

# A fingerprint of each thing that all candidates depend on.
shared_fingerprints <- function(shared) {
  parts <- c(
    shared$input[!names(shared$input) %in% c("supplied", "cells", "priors")],
    shared$input$cells, shared$input$priors,
    shared$plan[!names(shared$plan) %in% c("candidates", "grid", "methods", "graph")],
    version = as.character(utils::packageVersion("escortr"))
  )
  stats::setNames(vapply(parts, fingerprint, ""), make.unique(names(parts)))
}

# Per candidate, what tells it from any other on the same cells. So a grid may grow between runs.
# `methods` holds each fitting method's fingerprint.
candidate_fingerprints <- function(input, plan, methods) {
  supplied <- c(character(NROW(plan$grid)), vapply(input$supplied, fingerprint, ""))
  vapply(grid_rows(plan$candidates), function(row) {
    choices <- row[setdiff(names(row), c("name", "source", "trajectory"))]
    fingerprint(lapply(list(choices, supplied[row$source], methods[row$trajectory]), unname))
  }, "")
}

# NULL if the file is missing or damaged.
read_saved <- function(file) {
  if (file.exists(file)) tryCatch(readRDS(file), error = function(error) NULL)
}

# No reader sees half a file. A worker that cannot reach the folder saves nothing.
save_whole <- function(value, file) {
  if (dir.exists(dirname(file))) {
    partial <- tempfile("partial-", dirname(file))
    saveRDS(value, partial, compress = FALSE)
    file.rename(partial, file)
  }
  value
}
