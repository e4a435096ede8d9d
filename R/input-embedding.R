# Users' embeddings.

max_dimensions <- 50L

# Cubes of distances must stay finite.
largest_coordinate <- 1e50

# Cells x dimensions as a finite double matrix.
as_embedding <- function(x, min_cells = 3L, arg = caller_arg(x), call = caller_env()) {
  force(arg)
  x <- numeric_matrix(stored_coordinates(x, arg, call), "cells x dimensions", arg, call)
  if (ncol(x) < 2L || ncol(x) > max_dimensions) {
    abort_input(c(
      "{.arg {arg}} has {ncol(x)} column{?s}; an embedding has 2 to {max_dimensions}.",
      i = "Cells go in rows, and dimensions in columns. Of too many, keep the leading ones."
    ), call)
  }
  check_enough_cells(nrow(x), min_cells, arg, call)
  check_cell_names(rownames(x), arg, call)
  check_finite_cells(is.finite(rowSums(x)), rownames(x), arg, call)
  if (max(x, -min(x)) > largest_coordinate) {
    abort_input("{.arg {arg}} has coordinates beyond {largest_coordinate}. Scale it down.", call)
  }
  x
}
