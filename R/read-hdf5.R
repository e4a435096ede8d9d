# HDF5 files: reading them safely, and the matrices in them.

read_hdf5 <- function(path, layer, on_disk, call) {
  # To check for a package is to load it, and only the other process needs hdf5r.
  needed <- c(if (!nzchar(system.file(package = "hdf5r"))) "hdf5r", if (on_disk) "HDF5Array")
  rlang::check_installed(as.character(needed), "to read HDF5 files.", call = call)
  path <- normalizePath(path)
  found <- contents_from_afar(path, list(layer, on_disk, unpack = FALSE), call)
  place <- found$values
  by_library <- function() {
    suppressMessages(contents_from_afar(path, list(layer, on_disk, unpack = TRUE), call))$values
  }
  x <- if (on_disk) {
    if (place$sparse && !verified_directly(path, place$name, place$dim[1L], call)) {
      check_stored_by_cell(place, path, call)
      by_library()
    }
    open_matrix(path, place)
  } else if (isTRUE(place[["sparse"]])) {
    from_arrays(arrays_directly(path, place, call) %||% by_library(), call)
  } else {
    from_arrays(found$values, call)
  }
  if (any(dim(x) != c(length(found$features$type), length(found$cells)))) {
    abort_file(path, c(
      "It has {nrow(x)} genes and {ncol(x)} cells, but names {length(found$features$type)} and
       {length(found$cells)}."
    ), call)
  }
  colnames(x) <- found$cells
  x <- with_features(x, found$features, found$by_symbol, call)
  with_stored(x, found$layer, found$layers, found$embeddings, found$annotations)
}

# One wrong byte can make the HDF5 library crash or loop for ever. Another process also finds its
# filters afresh, and leaves the user's own handles alone.
contents_from_afar <- function(path, arguments, call) {
  plugins <- c(Sys.getenv("HDF5_PLUGIN_PATH"), system.file("lib", package = "rhdf5filters"))
  plugins <- paste(unique(plugins[nzchar(plugins)]), collapse = .Platform$path.sep)
  variables <- c(HDF5_USE_FILE_LOCKING = "FALSE", HDF5_PLUGIN_PATH = if (nzchar(plugins)) plugins)
  # Far longer than the slowest disk needs.
  seconds <- 30 + file.size(path) / 2e5
  outcome <- in_own_process(hdf5_outcome, c(path, arguments), variables, seconds)
  if (!is.list(outcome)) {
    abort_file(path, c(
      "The HDF5 library {outcome} on it.",
      i = "It is damaged, or too large for the memory or for {.fn tempdir}."
    ), call)
  }
  lapply(outcome$messages, rlang::cnd_signal)
  unwrap(outcome$value, call)
}

# In that process, which has neither Matrix nor the Rust code: the file's contents or the error,
# and the messages.
hdf5_outcome <- function(...) {
  # The cause is last in the library's stack of errors, which R would truncate.
  options(warning.length = 8000L)
  messages <- list()
  keep <- function(message) {
    messages <<- c(messages, list(message))
    rlang::cnd_muffle(message)
  }
  value <- tryCatch(
    withCallingHandlers(hdf5_contents(...), rlang_message = keep),
    error = function(error) `[[<-`(error, "trace", NULL)
  )
  list(value = value, messages = messages)
}

# The arrays of `values` (or their place on disk), `features`, `cells` and what with_stored() takes.
# Rust unpacks a sparse matrix faster, so the library is asked to `unpack` one only if Rust cannot.
hdf5_contents <- function(path, layer, on_disk, unpack) {
  if (!hdf5r::is_hdf5(path)) {
    abort_file(path, "It is not an HDF5 file. If it is compressed as a whole, unpack it.", NULL)
  }
  file <- hdf5r::H5File$new(path, mode = "r")
  by_library <- if (on_disk) check_by_library else read_hdf5_matrix
  read <- function(node, ...) {
    if (is_group(node) && !unpack) sparse_place(node, ...) else by_library(node, ...)
  }
  if (has_member(file, "mod")) {
    read_h5mu(file, path, layer, read)
  } else if (has_member(file, "obs")) {
    read_h5ad(file, layer, read)
  } else if (has_member(file, "row_attrs")) {
    read_loom(file, layer, read)
  } else {
    read_10x_hdf5(file, path, layer, read)
  }
}

# Version 3 has one group, "matrix"; version 2 has one per genome.
read_10x_hdf5 <- function(file, path, genome, read) {
  genomes <- Filter(function(name) has_member(file, c(name, "barcodes")), names(file))
  if (length(genomes) == 0L) {
    abort_file(path, "It is an HDF5 file, but neither a 10x matrix, an .h5ad nor a .loom.", NULL)
  }
  if (is.null(genome) && length(genomes) > 1L) {
    abort_file(path, "It holds the genomes {first_few(genomes)}. Choose one as {.arg layer}.", NULL)
  }
  group <- file[[check_stored_name(genome %||% genomes, genomes, "genome", "layer", NULL)]]
  if (has_member(group, c("features", "gene_id"))) {
    abort_file(path, c(
      "It is a 10x probe-barcode matrix, with a row per probe and not per gene.",
      i = "Read the {.file feature_bc_matrix.h5} of the same run, which sums the valid probes."
    ), NULL)
  }
  places <- if (has_member(group, "features")) {
    c(id = "features/id", symbol = "features/name", type = "features/feature_type")
  } else {
    c(id = "genes", symbol = "gene_names")
  }
  columns <- lapply(places, function(place) as.character(read_dataset(group[[place]])))
  list(
    values = read(group, read_dataset(group[["shape"]]), by_cell = TRUE),
    features = describe_features(columns$id, columns),
    cells = as.character(read_dataset(group[["barcodes"]])), by_symbol = TRUE
  )
}
