# Users' matrices, checked and in the forms that Rust borrows.

numeric_matrix <- function(x, shape, arg, call) {
  if (is.data.frame(x)) {
    text <- !vapply(x, is.numeric, logical(1))
    if (any(text)) {
      abort_input(c(
        "{.arg {arg}} has columns that are not numbers: {first_few(names(x)[text])}.",
        i = "If such a column holds names, make it the row names."
      ), call)
    }
    x <- as.matrix(x)
  } else if (methods::is(x, "Matrix") || methods::is(x, "Array")) {
    x <- as.matrix(x)
  }
  if (!is.matrix(x) || !is.numeric(x)) {
    abort_input("{.arg {arg}} must be a numeric matrix of {shape}, not {describe(x)}.", call)
  }
  if (!is.double(x)) {
    storage.mode(x) <- "double"
  }
  x
}

check_finite_cells <- function(finite, names, arg, call) {
  if (!all(finite)) {
    abort_input(c(
      "{.arg {arg}} has NA, NaN or Inf in these cells: {name_cells(which(!finite), names)}.",
      i = "Remove those cells or replace the values."
    ), call)
  }
}

check_enough_cells <- function(count, least, arg, call) {
  if (count < least) {
    abort_input("{.arg {arg}} has {count} cell{?s}; at least {least} are needed.", call)
  }
}

# Genes x cells in memory, as a double matrix or a valid dgCMatrix, with its values unchecked.
as_borrowable <- function(x, arg, call) {
  if (methods::is(x, "sparseMatrix")) {
    checked_sparse(x, arg, call)
  } else if (methods::is(x, "SparseMatrix")) {
    # The classes of Bioconductor's SparseArray, such as SVT_SparseMatrix.
    checked_sparse(methods::as(x, "dgCMatrix"), arg, call)
  } else {
    numeric_matrix(x, "genes x cells", arg, call)
  }
}

as_sparse <- function(x, arg, call) {
  x <- as_borrowable(x, arg, call)
  if (is.matrix(x)) sparse_columns(x, nrow(x), dimnames(x)) else x
}
