# One pass over an expression matrix, which checks its values.

# Sums of squares must fit in single precision.
largest_value <- 1e12

# Genes x cells, checked. Returns `values`, a double matrix or dgCMatrix, and what the check
# learnt: per cell `total`, `detected`, `largest` and `has_negatives`, and overall `has_fractions`
# and the `kind` of the values.
scan_matrix <- function(x, min_cells, arg, call) {
  if (!is_blocks(x)) {
    x <- load_matrix(x, arg, call)
  }
  check_shape(x, min_cells, arg, call)
  checked_scan(x, summarise_cells(x, call), arg, call)
}

check_shape <- function(x, min_cells, arg, call) {
  if (nrow(x) == 0L) {
    abort_input("{.arg {arg}} has no genes.", call)
  }
  check_enough_cells(ncol(x), min_cells, arg, call)
  check_cell_names(colnames(x), arg, call)
}

checked_scan <- function(x, cells, arg, call) {
  check_finite_cells(is.finite(cells$total), colnames(x), arg, call)
  huge <- which(cells$largest > largest_value)
  if (length(huge) > 0L) {
    abort_input(
      "{.arg {arg}} has values beyond {largest_value} in these cells:
       {name_cells(huge, colnames(x))}.",
      call
    )
  }
  c(list(values = x), cells)
}

# As as_borrowable(), also for a matrix on disk.
load_matrix <- function(x, arg, call) {
  if (is_on_disk(x)) in_memory(as_blocks(x, arg, call), call) else as_borrowable(x, arg, call)
}

# Returns `scanned`, from scan_matrix(), if it holds counts.
check_counts <- function(scanned, arg, call) {
  if (any(scanned$has_negatives)) {
    abort_input(c(
      "{.arg {arg}} must hold counts, but these cells have negative values:
       {name_cells(which(scanned$has_negatives), colnames(scanned$values))}.",
      i = "Pass corrected or scaled values as the normalised data instead."
    ), call)
  }
  if (scanned$kind == "logarithms") {
    abort_input(c(
      "{.arg {arg}} must hold counts, but its values look like logarithms.",
      i = "Pass them as the normalised data instead."
    ), call)
  }
  scanned
}
