# Refusing, before any work, distances that would not fit in memory or finish in reasonable time.

limit_option <- function(name, default, call) {
  value <- getOption(name, default)
  if (identical(value, Inf)) {
    return(value)
  }
  check_number(value, min = 0, arg = paste0("options(", name, ")"), call = call)
}

check_memory <- function(bytes, what, way_out, call) {
  limit <- limit_option("escortr.max_gb", 8, call)
  if (bytes > limit * 1e9) {
    cli::cli_abort(c(
      "{what} would take {count_text(signif(bytes / 1e9, 3))} GB, over the limit of {limit} GB.",
      i = way_out,
      i = "If you have the memory, raise {.code options(escortr.max_gb)}."
    ), class = c("escortr_limit_error", "escortr_error"), call = call)
  }
  # Rust cannot survive a failed allocation, so a cap on the process has to be found now.
  if (!can_allocate(bytes + working_bytes)) {
    cli::cli_abort(c(
      "{what} would take {count_text(signif((bytes + working_bytes) / 1e9, 3))} GB, which is more
       than R is allowed to add.",
      i = way_out
    ), class = c("escortr_limit_error", "escortr_error"), call = call)
  }
}

# Threads' stacks and heaps, and blocks being read.
working_bytes <- 3e8

can_allocate <- function(bytes) {
  if (rs_can_allocate(bytes)) {
    return(TRUE)
  }
  # R's garbage may be what is in the way.
  gc()
  rs_can_allocate(bytes)
}

check_all_pairs_fit <- function(x, way_out, call = caller_env()) {
  what <- paste("All distances between", count_text(ncol(x)), "cells")
  check_memory(8 * choose(ncol(x), 2), what, way_out, call)
}

check_neighbors_fit <- function(x, k, call = caller_env()) {
  # The search's working lists, its result and R's copy of that.
  bytes_per_neighbor <- 48
  check_memory(
    bytes_per_neighbor * k * ncol(x),
    paste(count_text(k), "neighbours of", count_text(ncol(x)), "cells"),
    "Choose a smaller {.arg k}.", call
  )
}

# Which pairs of cells the metric has to measure.
metric_route <- function(exact = TRUE, components = NULL) {
  if (!is.null(components)) "components" else if (exact) "pairs" else "search"
}

# An estimate for one core.
metric_seconds <- function(x, metric, route, call = caller_env()) {
  call_rust(rs_metric_seconds, x, metric, route, call = call)
}

max_hours <- function(call) {
  limit_option("escortr.max_hours", 1, call)
}

check_metric_time <- function(x, metric, route = metric_route(), call = caller_env()) {
  settings <- list(metric = metric, max_hours = max_hours(call))
  call_rust(rs_check_metric_time, x, settings, route, call = call)
}
