# What trajectoryGenes() and compareConditions() share: the data, the lineages and the one pass.

min_genes <- 10L
max_anchors <- 3000L
anchors_of_a_lineage <- 100L
anchors_of_a_batch <- 20L

# A candidate's `time` and `weight`, cells x lineages, for all of the fit's cells or some `rows`.
lineage_paths <- function(fit, name, rows = seq_len(nrow(fit$cells))) {
  trajectory <- fit$trajectories[[name]]
  if (nrow(trajectory$pse) < nrow(fit$cells)) {
    sampled <- match(rownames(fit$cells)[rows], rownames(trajectory$pse))
    if (anyNA(sampled)) {
      trajectory <- extendCandidates(fit, name)$trajectories[[name]]
    } else {
      rows <- sampled
    }
  }
  time <- pseudotime_matrix(trajectory)[rows, , drop = FALSE]
  colnames(time) <- names(trajectory$pse)
  weight <- trajectory[["fates"]] %||% trajectory[["weights"]]
  weight <- if (is.null(weight)) 1 else unname(as.matrix(weight))[rows, , drop = FALSE]
  list(time = time, weight = replace(weight + 0 * time, is.na(time), 0))
}

paths_of_cells <- function(paths, rows) {
  lapply(paths, function(columns) columns[rows, , drop = FALSE])
}

# The batches that the fit corrected, as a factor, or NULL.
corrected_batch <- function(fit) {
  if (isTRUE(fit$settings$batch)) {
    addNA(factor(fit$annotations[[fit$settings$batch_column %||% "batch"]]), ifany = TRUE)
  }
}

# The batches that a gene's model allows for, as integer codes. If some share no time point, their
# levels would take the trend away.
modelled_batch <- function(fit) {
  batches <- fit$model$covariates$batches
  time_points <- fit$model$priors$time_points
  is_crossed <- is.null(batches) || is.null(time_points) ||
    rs_batches_share_time(batches, time_points, fit$model$params)
  as.integer((if (is_crossed) corrected_batch(fit)) %||% rep(1L, nrow(fit$cells)))
}

# The symbols of `genes` by their names, from the data or else from the fit; or NULL.
trend_symbols <- function(genes, data, fit) {
  known <- c(
    if (!is.null(data$symbols)) stats::setNames(data$symbols, gene_names(data$values)),
    if (!is.null(fit$genes[["symbol"]])) stats::setNames(fit$genes$symbol, rownames(fit$genes))
  )
  symbols <- unname(known[genes])
  if (any(symbols != genes, na.rm = TRUE)) {
    stats::setNames(ifelse(is.na(symbols), genes, symbols), genes)
  }
}

# `blocks` of the fit's cells, on the `scale` of counts if there are any; the names of the `genes`
# and their `symbols`; and what find_library_sizes() gives.
trend_data <- function(fit, x, counts, assay, min_genes, call = caller_env()) {
  args <- c("x", "counts")
  if (is_container(counts, call)) {
    x <- counts
    counts <- NULL
    args[1L] <- "counts"
  }
  data <- as_dataset(if (is.null(counts)) x, counts, args, call, assay, max_whole = 0)
  has_counts <- !is.null(data$counts)
  if (!has_counts) {
    cli::cli_inform(
      "There are no counts, so the curves are fitted to the normalised values, by least squares.",
      class = "escortr_no_counts_message"
    )
  }
  blocks <- data$counts %||% data$values
  arg <- args[1L + !is.null(counts)]
  positions <- find_cell_indices(colnames(blocks), ncol(blocks), index_fit_cells(fit), arg, call)
  genes <- gene_names(blocks)
  sizes <- find_library_sizes(fit, genes, data, positions, arg, call)
  if (length(genes) < min_genes) {
    abort_input(c(
      "{.arg {arg}} has {length(genes)} gene{?s}; at least {min_genes} are needed.",
      i = "Pass all genes, since a gene's test rests on the others. Subset the result."
    ), call)
  }
  if (sum(sizes$filled) < min_cells) {
    abort_input(
      "{.arg {arg}} is all zeros in {sum(!sizes$filled)} of the {length(positions)} cells.", call
    )
  }
  if (!all(sizes$filled)) {
    cli::cli_inform(
      "{sum(!sizes$filled)} cell{?s} without counts in {.arg {arg}} {?is/are} left out.",
      class = "escortr_empty_cells_message"
    )
  }
  c(sizes, list(
    blocks = blocks[, positions], scale = if (has_counts) "counts" else "normalised",
    genes = genes, symbols = trend_symbols(genes, data, fit)
  ))
}

# Fewer of the fit's genes than this, if also under half, are a panel and show no typical gene.
min_unselected_genes <- 500L

# Per cell of the fit: its `exposure`, its `detected` genes and whether it is `filled` at all; and
# whether the `genes` are a panel. The fit knows these for all genes, whichever are passed. Data
# with exactly its genes, or with others altogether, speak for themselves: they may be another
# layer.
find_library_sizes <- function(fit, genes, data, positions, arg, call) {
  fitted <- rownames(fit$genes)
  shared_count <- sum(genes %in% c(fitted, fit$genes[["symbol"]]))
  is_other_selection <- !setequal(genes, fitted) &&
    shared_count >= min(length(genes), length(fitted)) / 2
  is_panel <- is_other_selection && length(genes) < min(min_unselected_genes, length(fitted) / 2)
  has_counts <- !is.null(data$counts)
  if (is_panel && has_counts && !fit$settings$counts) {
    abort_input(c(
      "{.arg {arg}} has {length(genes)} of the {length(fitted)} genes, and {.arg fit} was made
       without counts, so the library sizes are unknown.",
      i = "Pass all genes, and subset the result."
    ), call)
  }
  uses_fit <- is_other_selection && (fit$settings$counts || !has_counts)
  detected <- if (uses_fit) fit$cells$detected else data$detected[positions]
  totals <- if (uses_fit) fit$cellTotals else data$totals[positions]
  list(
    exposure = if (has_counts) as.double(totals) else rep(1, length(positions)),
    detected = detected, filled = detected > 0L, is_panel = is_panel
  )
}

# The data of trend_data() for some `rows` of the fit, which `arg` selected.
subset_trend_data <- function(data, rows, arg, call = caller_env()) {
  data$blocks <- data$blocks[, rows]
  per_cell <- c("exposure", "detected", "filled")
  data[per_cell] <- lapply(data[per_cell], `[`, rows)
  check_enough_cells(sum(data$filled), min_cells, arg, call)
  data
}

# The cells that stand for all: first some of each batch and each lineage, and then any. They come
# ordered by batch. `preferred` cells go first.
choose_anchors <- function(paths, batch, filled, preferred = FALSE) {
  queue <- order(golden_sequence(length(batch)) - preferred)
  queue <- queue[filled[queue]]
  first_of_each <- function(groups, most) {
    room <- max(max_anchors %/% (3L * length(unique(groups))), 1L)
    lapply(split(queue, groups[queue]), utils::head, min(most, room))
  }
  needed <- unique(unlist(use.names = FALSE, c(
    first_of_each(batch, anchors_of_a_batch),
    first_of_each(max.col(paths$weight, "first"), anchors_of_a_lineage)
  )))
  anchors <- union(needed, utils::head(queue, max_anchors))
  anchors <- utils::head(anchors, max(max_anchors, length(needed)))
  anchors[order(batch[anchors], anchors)]
}

# Reads the data into a tally for "genes" or "conditions", which is closed when the frame `envir`
# ends. `adjustment` holds each cell's `batch` as an integer code, and any `covariates` as a matrix.
tally_cells <- function(purpose, data, paths, adjustment, anchors, progress, envir = caller_env()) {
  check_tally_fits(length(data$genes), ncol(paths$time), max(adjustment$batch), envir)
  progress("Studying a sample")
  sample <- data$blocks[, anchors]
  borrowed <- can_borrow(sample)
  plan <- list(
    purpose = purpose, scale = data$scale, paths = paths, batch = adjustment$batch,
    covariates = adjustment$covariates %||% matrix(0, 0L, 0L), exposure = data$exposure,
    is_panel = data$is_panel, anchors = anchors,
    columns = if (borrowed) sample$cells else seq_along(anchors)
  )
  values <- if (borrowed) sample$source else in_memory(sample, envir)
  tally <- call_rust(rs_open_tally, plan, values, call = envir)
  withr::defer(rs_close_tally(tally), envir)

  cells <- rep(NA_integer_, ncol(data$blocks$source))
  cells[data$blocks$cells[data$filled]] <- which(data$filled)
  report <- progress("Reading cells", sum(data$filled))
  read <- added <- 0L
  over_blocks(data$blocks, call = envir, function(block) {
    own <- cells[read + seq_len(ncol(block))]
    call_rust(
      rs_add_to_tally, tally, block, own,
      progress = function(done) report(added + done), call = envir
    )
    read <<- read + length(own)
    added <<- added + sum(!is.na(own))
    report(added)
  })
  tally
}

# Per gene: a sum for each anchor, two for each bin, and the curves in Rust and in R.
check_tally_fits <- function(genes, lineages, batches, call) {
  bins <- max(1536, 8 * lineages * batches)
  check_memory(
    genes * (4 * max_anchors + 8 * bins + 1600 * lineages),
    paste("Fitting", count_text(genes), "genes in", count_text(batches), "batches or samples"),
    "Leave out the genes that few cells express.", call
  )
}
