# A dense or compressed matrix in an HDF5 file. `dim` is genes x cells, and `by_cell` says whether
# the values of a cell lie together.

# Returns `pieces`, each as from sparse_arrays(), and whether they are `by_cell`.
read_hdf5_matrix <- function(node, dim, by_cell) {
  if (!is_group(node)) {
    pieces <- over_dense(node, by_cell, function(block) sparse_arrays(block, dim[1L]))
    return(list(pieces = pieces, by_cell = TRUE))
  }
  check_nonzeros(node[["data"]]$dims, NULL)
  stored <- if (by_cell) dim else rev(dim)
  piece <- list(
    p = read_pointers(node, stored), i = read_dataset(node[["indices"]]),
    x = read_dataset(node[["data"]]), Dim = stored
  )
  list(pieces = list(piece), by_cell = by_cell)
}

from_arrays <- function(arrays, call) {
  pieces <- lapply(arrays$pieces, function(one) {
    compressed_columns(one$i, one$p, one$x, one$Dim, call)
  })
  x <- if (length(pieces) == 1L) pieces[[1L]] else bind_columns(pieces, call)
  if (arrays$by_cell) x else Matrix::t(x)
}

# Calls `visit` on blocks of genes x cells. A block is a whole number of chunks wide, so that no
# chunk is decompressed twice.
over_dense <- function(node, by_cell, visit) {
  cell_axis <- 1L + by_cell
  chunk_width <- max(node$chunk_dims[cell_axis], 1L, na.rm = TRUE)
  width <- chunk_width * ceiling(values_per_piece / max(node$dims[-cell_axis], 1L) / chunk_width)
  cells <- seq_len(node$dims[cell_axis])
  lapply(split(cells, (cells - 1L) %/% width), function(block) {
    visit(read_dense_cells(node, by_cell, block))
  })
}

# HDF5 is row-major, so R sees a matrix that is stored `by_cell` as genes x cells.
read_dense_cells <- function(node, by_cell, cells) {
  if (by_cell) node[, cells, drop = FALSE] + 0 else t(node[cells, , drop = FALSE]) + 0
}

# The first values of a dense or a compressed matrix, for choose_layer().
peek_hdf5_matrix <- function(node, by_cell = TRUE) {
  if (is_group(node)) {
    indices <- seq_len(min(node[["data"]]$dims, values_to_judge))
    return(as.double(read_dataset(node[["data"]], indices)))
  }
  dim <- if (by_cell) node$dims else rev(node$dims)
  read_dense_cells(node, by_cell, seq_len(min(dim[2L], ceiling(values_to_judge / dim[1L]))))
}

# Checked against the lengths of the other arrays, before those are read. They may pass 2^31.
read_pointers <- function(group, dim) {
  refuse <- function(...) abort_sparse(paste(...), "path", NULL)
  length_of <- function(name) as.double(group[[name]]$dims)
  if (length(dim) != 2L || length_of("indptr") != dim[2L] + 1) {
    refuse("it has", length_of("indptr"), "pointers instead of", dim[2L] + 1)
  }
  pointers <- as.double(read_dataset(group[["indptr"]]))
  if (anyNA(pointers) || pointers[1L] != 0 || is.unsorted(pointers)) {
    refuse("its pointers do not rise from 0")
  }
  if (any(c(length_of("data"), length_of("indices")) != max(pointers))) {
    refuse(
      "its pointers announce", count_text(max(pointers)), "values, but it has",
      count_text(length_of("data")), "values and", count_text(length_of("indices")), "indices"
    )
  }
  pointers
}

# Where a sparse matrix lies, for open_matrix() and arrays_directly().
sparse_place <- function(node, dim, by_cell) {
  dim <- if (by_cell) dim else rev(dim)
  count <- max(read_pointers(node, dim))
  list(name = node$get_obj_name(), sparse = TRUE, dim = dim, by_cell = by_cell, count = count)
}

# Reads a matrix once, a piece at a time, and returns its place.
check_by_library <- function(node, dim, by_cell) {
  if (!is_group(node)) {
    over_dense(node, by_cell, length)
    return(list(name = node$get_obj_name(), sparse = FALSE, by_cell = by_cell))
  }
  place <- sparse_place(node, dim, by_cell)
  check_indices(place$count, place$dim[1L], "path", NULL, function(first, last) {
    read_dataset(node[["data"]], first:last)
    read_dataset(node[["indices"]], first:last)
  })
  place
}

# `read` gives the indices from a first to a last of all `count`.
check_indices <- function(count, rows, arg, call, read) {
  for (before in seq(0, by = values_per_piece, length.out = ceiling(count / values_per_piece))) {
    indices <- read(before + 1, min(before + values_per_piece, count))
    if (!isTRUE(min(indices) >= 0 && max(indices) < rows)) {
      abort_sparse(paste("an index is out of the range from 0 to", rows - 1), arg, call)
    }
  }
}

# Genes x cells, left in the file.
open_matrix <- function(path, place) {
  # The user may have the file open for writing.
  withr::local_envvar(HDF5_USE_FILE_LOCKING = "FALSE")
  if (!place$sparse) {
    x <- HDF5Array::HDF5Array(path, place$name)
    return(if (place$by_cell) x else DelayedArray::t(x))
  }
  # Opening a dense array turns off the errors by which HDF5Array tells groups from datasets.
  rhdf5::h5errorHandling("normal")
  x <- HDF5Array::H5SparseMatrix(path, place$name)
  sound_seeds[[seed_key(x@seed)]] <- TRUE
  x
}
