# Sparse matrices: checked where they come in, and built from pieces.

max_nonzeros <- .Machine$integer.max

check_nonzeros <- function(count, call) {
  if (count > max_nonzeros) {
    abort_input(c(
      "The matrix has more than {max_nonzeros} values other than 0, which R cannot hold.",
      i = "Keep fewer cells or genes, or leave an HDF5 file on disk with {.code onDisk = TRUE}."
    ), call)
  }
}

# From values in column order: the slots of a dgCMatrix. NA is kept.
sparse_arrays <- function(values, rows) {
  kept <- which(if (anyNA(values)) is.na(values) | values != 0 else values != 0)
  columns <- length(values) %/% max(rows, 1L)
  list(
    i = as.integer((kept - 1L) %% rows), x = as.double(values[kept]),
    p = findInterval(seq(0, by = rows, length.out = columns + 1L), kept),
    Dim = as.integer(c(rows, columns))
  )
}

sparse_columns <- function(values, rows, dimnames = NULL) {
  slots <- sparse_arrays(values, rows)
  methods::new(
    methods::getClass("dgCMatrix", where = asNamespace("Matrix")),
    i = slots$i, x = slots$x, p = slots$p, Dim = slots$Dim,
    Dimnames = dimnames %||% list(NULL, NULL)
  )
}

# cbind() of dgCMatrix pieces with the same rows. cbind() itself copies once per piece.
bind_columns <- function(pieces, call) {
  joined <- function(part) unlist(lapply(pieces, part), use.names = FALSE)
  lengths <- joined(function(piece) diff(piece@p))
  check_nonzeros(sum(as.double(lengths)), call)
  x <- pieces[[1L]]
  x@i <- joined(function(piece) piece@i)
  x@x <- joined(function(piece) piece@x)
  x@p <- c(0L, cumsum(lengths))
  x@Dim[2L] <- length(lengths)
  x@Dimnames <- list(rownames(x), joined(colnames))
  x
}

# From the three arrays of a compressed sparse column matrix, counted from 0.
compressed_columns <- function(indices, pointers, values, dim, call = caller_env()) {
  x <- sparse_columns(numeric(), 0L)
  x@Dim <- as.integer(dim)
  # An index beyond the integers becomes NA, which is out of any range.
  x@p <- suppressWarnings(as.integer(pointers))
  x@i <- suppressWarnings(as.integer(indices))
  x@x <- as.double(values)
  checked_sparse(x, "path", call)
}

# Any sparse matrix as a sound dgCMatrix. Neither Matrix nor Rust looks at an index before using it.
checked_sparse <- function(x, arg, call) {
  if (!methods::is(x, "dgCMatrix")) {
    problem <- methods::validObject(x, test = TRUE)
    if (!isTRUE(problem)) {
      abort_sparse(problem[1L], arg, call)
    }
    return(methods::as(methods::as(methods::as(x, "dMatrix"), "generalMatrix"), "CsparseMatrix"))
  }
  rises <- function(x) indices_rise(x@Dim, x@p, x@i, length(x@x), arg, call)
  if (rises(x)) {
    return(x)
  }
  # Writers need not sort the indices of a column, and Cell Ranger does not.
  sorted <- call_rust(rs_sort_sparse, x@p, x@i, x@x, call = call)
  x@i <- sorted$i
  x@x <- sorted$x
  if (rises(x)) {
    return(x)
  }
  # Repeated entries add up.
  Matrix::sparseMatrix(x@i, p = x@p, x = x@x, dims = x@Dim, dimnames = x@Dimnames, index1 = FALSE)
}

# An error unless the arrays agree with each other and with `dim`.
indices_rise <- function(dim, pointers, indices, value_count, arg, call) {
  if (length(dim) != 2L || !isTRUE(all(dim >= 0L))) {
    abort_sparse("its size is not two numbers", arg, call)
  }
  rlang::try_fetch(
    call_rust(rs_check_sparse, dim, pointers, indices, as.double(value_count), call = call),
    escortr_input_error = function(error) abort_sparse(conditionMessage(error), arg, call)
  )
}

abort_sparse <- function(problem, arg, call) {
  abort_input(c(
    "{.arg {arg}} holds a sparse matrix that is not valid: {problem}.",
    i = "It was damaged, or its parts were edited. Make it again from its source."
  ), call)
}
