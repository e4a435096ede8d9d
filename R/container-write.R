#' Write a trajectory back into a SingleCellExperiment or Seurat object
#'
#' Cells are matched by name. Cells that the result lacks get `NA`, so a result for one group of
#' cells can go into the whole object. Cells without names are matched by position, and only if `x`
#' holds there the values that [escort()] was given.
#'
#' | Stored as | Name | Holds |
#' |---|---|---|
#' | a reduction | `escort` | the embedding |
#' | a column | `escort_pseudotime` | pseudotime, from 0 to 1: the mean over a cell's lineages |
#' | columns | `escort_pseudotime_1`, ... | pseudotime per lineage, `NA` off it |
#' | columns | `escort_weight_1`, ... | how much a cell belongs to each lineage, from 0 to 1 |
#' | columns | `escort_fate_1`, ... | the probability of each lineage's end, if the fit has any |
#' | a column | `escort_cluster` | the clusters that the trajectory passes through, if it has any |
#'
#' @param x A SingleCellExperiment or a Seurat object.
#' @param fit A result of [escort()], or a trajectory as from [fitTrajectory()].
#' @param candidate The name of one of `fit`'s candidates, or `"consensus"`. `NULL` takes the
#'   recommended one.
#' @param name What to call the reduction, and how the columns' names start: letters, digits, dots
#'   and underscores.
#' @param overwrite `TRUE` replaces everything stored under `name`. Otherwise that is an error.
#' @inheritParams containers
#' @return `addTrajectory()` returns `x` with the additions. `tradeSeqInput()` reads them back as a
#'   list of `counts`, `pseudotime` and `cellWeights`, for `do.call(tradeSeq::fitGAM, .)`. It keeps
#'   the cells that lie on a lineage, and has 0 in place of `NA`. The counts are the raw ones, in
#'   memory and with unique gene names, also if `assay` is normalised, SCTransform's or a sketch.
#' @examplesIf requireNamespace("SingleCellExperiment", quietly = TRUE)
#' data("exampleData_linear")
#' sce <- SingleCellExperiment::SingleCellExperiment(list(counts = rawcounts))
#' fit <- escort(sce, grid = embeddingGrid("PCA"), root = "Cell_1")
#' sce <- addTrajectory(sce, fit, "PCA 0.2")
#' summary(sce$escort_pseudotime)
#' str(tradeSeqInput(sce), max.level = 1)
#' @export
addTrajectory <- function(x, fit, candidate = NULL, name = "escort", overwrite = FALSE) {
  call <- rlang::current_env()
  adapter <- check_container(x)
  name <- check_result_name(name)
  trajectory <- chosen_trajectory(fit, check_string(candidate, null_ok = TRUE), call)
  stale <- result_columns(names(adapter$annotations(x)), name)
  taken <- c(intersect(name, adapter$taken(x)), stale)
  # An assay or a graph of that name is not ours to replace.
  replaceable <- check_flag(overwrite) && all(taken %in% c(stale, names(adapter$embeddings(x))))
  if (length(taken) > 0L && !replaceable) {
    abort_input(c(
      "{.arg x} already has {first_few(taken)}.",
      i = "Choose another {.arg name}{if (!overwrite) ', or set `overwrite = TRUE`' else ''}."
    ))
  }
  rows <- rows_for_container(trajectory, fit, x, call)
  embedding <- as.matrix(trajectory$Embedding)[rows, , drop = FALSE]
  rownames(embedding) <- colnames(x)
  columns <- lapply(trajectory_columns(trajectory), function(column) unname(column[rows]))
  names(columns) <- paste0(name, "_", names(columns))
  columns[setdiff(stale, names(columns))] <- list(NULL)
  adapter$write(x, name, embedding, columns)
}

#' @rdname addTrajectory
#' @export
tradeSeqInput <- function(x, name = "escort", assay = NULL) {
  adapter <- check_container(x)
  annotations <- adapter$annotations(x)
  stored <- result_columns(names(annotations), check_result_name(name), "weight_[0-9]+")
  if (length(stored) == 0L) {
    abort_input("{.arg x} has no trajectory called {first_few(name)}. Run {.fn addTrajectory}.")
  }
  per_lineage <- function(part) {
    values <- do.call(cbind, annotations[paste0(name, "_", part, "_", seq_along(stored))])
    dimnames(values) <- list(colnames(x), paste0("Lineage", seq_along(stored)))
    replace(values, is.na(values), 0)
  }
  weights <- per_lineage("weight")
  on_lineage <- which(rowSums(weights) > 0)
  list(
    counts = raw_counts(x, adapter, check_string(assay, null_ok = TRUE), on_lineage),
    pseudotime = per_lineage("pseudotime")[on_lineage, , drop = FALSE],
    cellWeights = weights[on_lineage, , drop = FALSE]
  )
}

# Of the container's cells at `positions`.
raw_counts <- function(x, adapter, assay, positions, call = caller_env()) {
  cells <- colnames(x)[positions]
  stored <- adapter$raw_assay(x, assay, cells, call)
  counts <- fetch_layer(stored, "counts", whole = FALSE) %||%
    abort_input("{.arg x} holds no counts, only {first_few(names(stored$layers))}.", call)
  counts <- as_blocks(counts, "x", call)
  columns <- if (is.null(cells)) positions else match(cells, colnames(counts))
  if (anyNA(columns)) {
    abort_input("{.arg x} holds no counts of {first_few(cells[is.na(columns)])}.", call)
  }
  counts <- scan_counts(in_memory(counts[, columns], call), 1L, "x", call)$values
  rownames(counts) <- gene_names(counts)
  counts
}

check_container <- function(x, arg = caller_arg(x), call = caller_env()) {
  adapter_of(x, call) %||% abort_input(
    "{.arg {arg}} must be a SingleCellExperiment or a Seurat object, not {describe(x)}.", call
  )
}

check_result_name <- function(name, call = caller_env()) {
  if (!grepl("^[A-Za-z][A-Za-z0-9._]*$", check_string(name, call = call))) {
    abort_input(
      "{.arg name} must be a letter, then letters, digits, dots or underscores, not
       {first_few(name)}.",
      call
    )
  }
  name
}

result_parts <- "cluster|pseudotime|(pseudotime|weight|fate)_[0-9]+"

result_columns <- function(columns, name, parts = result_parts) {
  columns <- as.character(columns)
  part <- substring(columns, nchar(name) + 2L)
  columns[startsWith(columns, paste0(name, "_")) & grepl(paste0("^(", parts, ")$"), part)]
}

chosen_trajectory <- function(fit, candidate, call) {
  if (is_prepared(fit)) {
    return(restore_trajectory(fit, "fit", call))
  }
  fit <- check_escort(fit, "fit", call)
  fitted <- c(fit$trajectories, if (!is.null(fit[["consensus"]])) fit["consensus"])
  candidate <- candidate %||% fit$recommended
  if (is.na(candidate) || !candidate %in% names(fitted)) {
    abort_input(c(
      if (is.na(candidate)) {
        "{.arg fit} recommends no candidate."
      } else {
        "{.arg candidate} names no fitted candidate: {first_few(candidate)}."
      },
      i = if (length(fitted) > 0L) {
        "Choose one of {first_few(names(fitted), 20L)} as {.arg candidate}."
      } else {
        "None was fitted. The verdict is {first_few(fit$verdict)}."
      }
    ), call)
  }
  get_trajectory(fit, candidate)
}

trajectory_columns <- function(trajectory) {
  pseudotime <- as.matrix(trajectory$pse)
  weights <- trajectory[["weights"]] %||% array(1, dim(pseudotime))
  weights[is.na(pseudotime)] <- 0
  per_lineage <- function(values, part) {
    columns <- lapply(asplit(values, 2L), as.vector)
    stats::setNames(columns, paste0(part, "_", seq_len(ncol(values))))
  }
  c(
    list(pseudotime = mean_pseudotime(trajectory)),
    per_lineage(pseudotime, "pseudotime"), per_lineage(weights, "weight"),
    if (!is.null(trajectory[["fates"]])) per_lineage(as.matrix(trajectory$fates), "fate"),
    if (!is.null(trajectory[["clusters"]])) list(cluster = trajectory$clusters)
  )
}
