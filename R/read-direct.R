# Sparse matrices in HDF5 files, whose cells Rust reads straight from the file.

# The `seed` of a DelayedMatrix, and which of its `rows` and `columns` it shows. NULL if it is no
# sparse matrix in a file, or has been changed in any other way.
file_view <- function(x) {
  if (!isS4(x)) {
    return(NULL)
  }
  if (methods::is(x, "H5SparseMatrixSeed")) {
    # Newer versions of HDF5Array can convert the values to another `type`.
    is_plain <- is.null(x@subdata) && is.character(x@filepath) && !isTRUE(!is.na(attr(x, "type")))
    return(if (is_plain) list(seed = x))
  }
  wrappers <- c("DelayedMatrix", "DelayedSetDimnames", "DelayedSubset")
  view <- if (any(vapply(wrappers, methods::is, TRUE, object = x))) file_view(x@seed)
  if (!is.null(view) && methods::is(x, "DelayedSubset")) {
    view[c("rows", "columns")] <- Map(
      function(shown, index) if (is.null(shown)) index else shown[index %||% TRUE],
      list(view[["rows"]], view[["columns"]]), x@index
    )
  }
  view
}

is_by_gene <- function(view) {
  !is.null(view) && methods::is(view$seed, "CSR_H5SparseMatrixSeed")
}

# Reads a whole matrix, whose indices lie below `rows`. FALSE if only the HDF5 library can.
verified_directly <- function(path, group, rows, call) {
  explain_damage(call_rust(rs_verify_compressed, path, group, rows, call = call), path, call)
}

# As read_hdf5_matrix(), for a `place` of sparse_place(). NULL if only the library can read it.
arrays_directly <- function(path, place, call) {
  check_nonzeros(place$count, call)
  slots <- explain_damage(
    call_rust(rs_read_compressed, path, place$name, seq_len(place$dim[2L]), call = call), path, call
  )
  if (!is.null(slots)) list(pieces = list(c(slots, list(Dim = place$dim))), by_cell = place$by_cell)
}

explain_damage <- function(code, path, call) {
  rlang::try_fetch(code, escortr_input_error = function(error) {
    abort_file(path, c("Its sparse matrix is not valid.", i = "{conditionMessage(error)}"), call)
  })
}

# A copy takes longer than a pass over it, so the last one is kept for the next call.
last_copy <- new.env()

# For a view that is stored gene by gene, a copy with its `cells` that is stored by cell, and lasts
# as long as the returned environment. NULL if only the HDF5 library can read the file.
copy_by_cell <- function(view, call) {
  cells <- sort(unique(as.integer(view$columns %||% seq_len(ncol(view$seed)))))
  kept <- last_copy$copy
  is_current <- identical(kept$key, seed_key(view$seed)) && dir.exists(kept$folder)
  if (is_current && all(cells %in% kept$cells)) {
    return(kept)
  }
  last_copy$copy <- transposed_copy(view$seed, cells, call)
}

transposed_copy <- function(seed, cells, call) {
  folder <- tempfile("by-cell-", tempdir(check = TRUE))
  copy <- rlang::env(emptyenv(), key = seed_key(seed), cells = cells, folder = folder)
  reg.finalizer(copy, remove_copy)
  dir.create(folder)
  seed <- list(path = seed@filepath, group = seed@group, cells = ncol(seed))
  withCallingHandlers(
    copy$files <- call_rust(rs_transpose, seed, cells, folder, call = call),
    error = function(error) remove_copy(copy)
  )
  if (!is.null(copy$files)) copy
}

remove_copy <- function(copy) {
  unlink(copy$folder, recursive = TRUE)
}

# Some `cells` of a view as a dgCMatrix, or NULL if only the HDF5 library can read its file. `copy`
# is from copy_by_cell().
read_directly <- function(view, cells, copy, call) {
  seed <- view$seed
  cells <- if (is.null(view$columns)) cells else view$columns[cells]
  stored <- sort(unique(as.integer(cells)))
  slots <- if (!is_by_gene(view)) {
    call_rust(rs_read_compressed, seed@filepath, seed@group, stored, call = call)
  } else if (!is.null(copy)) {
    columns <- findInterval(stored, copy$cells)
    call_rust(rs_read_transposed, copy$folder, copy$files, length(copy$cells), columns, call = call)
  }
  if (is.null(slots)) {
    return(NULL)
  }
  block <- compressed_columns(slots$i, slots$p, slots$x, c(nrow(seed), length(stored)), call)
  if (!is.null(view$rows)) {
    block <- block[view$rows, , drop = FALSE]
  }
  if (identical(stored, cells)) block else block[, match(cells, stored), drop = FALSE]
}

# HDF5Array would load the whole of such a matrix for each block.
check_stored_by_cell <- function(place, path, call) {
  if (!place$by_cell) {
    abort_file(path, c(
      "Its matrix is stored gene by gene, with a compression or a number type that cannot be
       read in blocks.",
      i = "Save it with {.code X.tocsr()} or {.code compression = \"gzip\"}, or use
           {.code onDisk = FALSE}."
    ), call)
  }
}

seed_key <- function(seed) {
  fingerprint(list(seed@filepath, seed@group, file.info(seed@filepath)[c("size", "mtime")]))
}
