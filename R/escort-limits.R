# Refusing, before any work, a run of escort() that would not fit in memory.

# Upper estimates, in bytes.
bytes_per <- list(
  fitted_cell = 6000, value = 40, placed_cell = 800, dimension = 16, fit = 120, refit = 40
)

check_escort_fits <- function(input, plan, call = caller_env()) {
  count <- ncol(input$values)
  sampled <- is_blocks(input$values)
  fitted <- min(count, get_sketch_size(plan$sample_size))
  per_candidate <- bytes_per$dimension * plan$candidates$dims + bytes_per$fit +
    bytes_per$refit * plan$resamples
  per_cell <- bytes_per$fitted_cell + bytes_per$value * mean(input$cells$detected) + sum(
    per_candidate
  )
  check_memory(
    fitted * per_cell + sampled * count * bytes_per$placed_cell,
    paste("Fitting", nrow(plan$candidates), "candidates on", count_text(count), "cells"),
    "Lower {.arg sampleSize}, or ask for fewer candidates or {.arg resamples}.", call
  )
}

check_extension_fits <- function(trajectories, count, call = caller_env()) {
  columns <- vapply(trajectories, function(one) ncol(one$Embedding) + 2 * ncol(one$pse) + 2, 1)
  # What all of them keep, and the working copies of the largest.
  check_memory(
    8 * count * (sum(columns) + 4 * max(columns, 0)),
    paste("Placing", count_text(count), "cells on", length(columns), "candidates"),
    "Name fewer {.arg candidates}.", call
  )
}
