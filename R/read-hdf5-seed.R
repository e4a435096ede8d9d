# Checks the HDF5 files behind a DelayedMatrix.

# The matrices on disk that have been checked, so that each is read for that only once.
sound_seeds <- new.env()

# What lies under a DelayedMatrix of the user's. HDF5Array drops entries that are out of range.
check_seed <- function(seed, arg, call) {
  if (methods::is(seed, "sparseMatrix")) {
    checked_sparse(seed, arg, call)
  }
  is_new <- methods::is(seed, "H5SparseMatrixSeed") && is.character(seed@filepath) &&
    is.null(sound_seeds[[seed_key(seed)]])
  if (!is_new || !file.exists(seed@filepath)) {
    return()
  }
  rows <- dim(seed)[1L + methods::is(seed, "CSR_H5SparseMatrixSeed")]
  if (!verified_directly(seed@filepath, seed@group, rows, call)) {
    check_indices(sum(as.double(seed@indptr_ranges$width)), rows, arg, call, function(first, last) {
      name <- paste0(seed@group, "/indices")
      rhdf5::h5read(seed@filepath, name, start = first, count = last - first + 1)
    })
  }
  sound_seeds[[seed_key(seed)]] <- TRUE
}
