# Of many cells, the graph holds a sketch, and the embeddings a sample of that.

min_sample_size <- 100L
pilot_run_length <- 5L

# The graph costs less per cell than the embeddings do, so it holds more cells.
get_sketch_size <- function(sample_size = 2000) {
  5 * sample_size
}

check_sample_size <- function(size, arg = caller_arg(size), call = caller_env()) {
  if (identical(size, Inf)) size else check_count(size, min_sample_size, arg = arg, call = call)
}

# The indices of `size` cells, chosen by the components of the outliers of a pilot sample.
select_sketch <- function(input, size, params, progress, call) {
  count <- ncol(input$values)
  if (count <= size) {
    return(seq_len(count))
  }
  score_by <- function(cells, scores_excess, stage) {
    report <- progress(stage, count)
    values <- in_memory(input$values[, sort(cells)], call)
    projector <- call_rust(rs_fit_projector, values, scores_excess, params, call = call)
    score_cells(input$values, projector, params, report, call)
  }
  points <- input$cells$space %||% {
    # Short runs of cells, since a file is decompressed dozens of cells at a time.
    runs <- sample.int(count %/% pilot_run_length, size / (5 * pilot_run_length))
    pilot <- outer(seq_len(pilot_run_length), (runs - 1L) * pilot_run_length, `+`)
    outliers <- call_rust(
      rs_select_outliers, score_by(pilot, TRUE, "Looking for rare cells"),
      as.double(input$cells$detected), min(max(count %/% 50, size %/% 5), size)
    )
    score_by(outliers, FALSE, "Sorting cells")
  }
  sample_cells(input, points, size, params)
}

# The indices of `size` cells, with some of each rare state, each prior and each label.
sample_cells <- function(input, points, size, params) {
  cells <- seq_len(nrow(points))
  if (length(cells) <= size) {
    return(cells)
  }
  labels <- Filter(length, input$cells[c("clusters", "batch", "time_rank")])
  strata <- c(
    list(Filter(length, c(list(input$priors$root), input$priors$ends))),
    lapply(labels, function(label) split(cells, label, drop = TRUE))
  )
  call_rust(rs_sample_cells, points, Filter(length, strata), size, draw_seed(), params)
}

# Cells x the scores of a `projector` from Rust.
score_cells <- function(blocks, projector, params, progress, call) {
  map_cells(blocks, progress, call, function(block) {
    call_rust(rs_score_cells, block, blocks$to_normalise, projector, params, call = call)
  })
}

# `measure` gives a row for each cell of a block.
map_cells <- function(blocks, progress, call, measure) {
  parts <- over_blocks(blocks, measure, progress, call)
  rows <- if (length(parts) == 1L) parts[[1L]] else do.call(rbind, parts)
  if (identical(blocks$cells, seq_len(nrow(rows)))) rows else rows[blocks$cells, , drop = FALSE]
}
