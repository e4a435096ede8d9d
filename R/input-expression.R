# Expression arguments of the step functions: checked, and normalised if they hold counts.

looks_like_counts <- function(scanned) {
  scanned$kind == "counts"
}

# Scanned values of the kinds `to_normalise` are normalised, and kept as `counts`.
normalise_kinds <- function(scanned, to_normalise, arg, call) {
  reasons <- c(counts = "whole numbers only", unlogged = "values that cannot be logarithms")
  reason <- reasons[to_normalise][scanned$kind]
  if (!is.na(reason)) {
    cli::cli_inform(
      "{.arg {arg}} holds {reason}, so it is taken as counts and normalised.",
      class = "escortr_counts_message"
    )
    scanned$counts <- scanned$values
    scanned$values <- log_normalise(scanned$counts, call)
  }
  scanned
}

# Embeddings and distances are for values on any scale.
as_normalised <- function(x, min_cells = 2L, arg = caller_arg(x), call = caller_env()) {
  force(arg)
  normalise_kinds(scan_expression(x, min_cells, arg, call), "counts", arg, call)$values
}

# As load_matrix(), scan_matrix() and check_counts(), also for a container.
expression_matrix <- function(x, arg, call) {
  load_matrix(assay_values(x, arg = arg, call = call), arg, call)
}

scan_expression <- function(x, min_cells = 2L, arg = caller_arg(x), call = caller_env()) {
  force(arg)
  scan_matrix(assay_values(x, arg = arg, call = call), min_cells, arg, call)
}

scan_counts <- function(x, min_cells = 2L, arg = caller_arg(x), call = caller_env()) {
  force(arg)
  check_counts(scan_matrix(assay_counts(x, NULL, arg, call), min_cells, arg, call), arg, call)
}
