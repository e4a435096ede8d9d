# What every file reader shares: the format of a file, its errors, and what it stores beside values.

check_no_layer <- function(layer, source) {
  if (!is.null(layer)) {
    abort_file(
      source$path, "It holds one matrix, so there is no {.arg layer} to choose.", source$call
    )
  }
}

# A file that can be read: its `path` and `format`, how to read its text, and the user's `call`.
file_source <- function(path, dec, encoding, call) {
  path <- path.expand(check_string(path, call = call))
  dec <- if (!is.null(dec)) check_choice(dec, c(".", ","), call = call)
  # UTF-8-BOM is R's name for UTF-8 that may start with a byte-order mark.
  encoding <- sub("^(UTF-8)-BOM$", "\\1", check_string(encoding, call = call))
  if (!file.exists(path)) {
    abort_input("{.arg path} does not exist: {first_few(path)}.", call)
  }
  format <- file_format(path)
  if (!dir.exists(path) && file.size(path) == 0) {
    abort_file(path, "The file is empty.", call)
  }
  other <- other_formats[if (format == "table") disguised_format(path) else format]
  if (!is.na(other)) {
    abort_file(path, "It is {other}.", call)
  }
  list(path = path, format = format, dec = dec, encoding = encoding, call = call)
}

other_formats <- c(
  workbook = "a spreadsheet's workbook. Save its sheet as CSV",
  zarr = "a Zarr store. Convert it with anndata's `read_zarr()` and `write_h5ad()`",
  h5seurat = "an h5Seurat file. Load it with SeuratDisk, and pass the object",
  archive = "an archive of files. Unpack it",
  rdata = "an R workspace. Open it with `load()`, and pass the object",
  zip = "a workbook or a ZIP archive. Save its sheet as CSV, or unpack it",
  unnamed_hdf5 = "an HDF5 file. Give it the ending .h5 or .h5ad"
)

file_format <- function(path) {
  extension <- sub(".*[.]", "", sub("[.](gz|bz2|xz)$", "", tolower(basename(path))))
  if (dir.exists(path)) {
    is_zarr <- extension == "zarr" || any(file.exists(file.path(path, c(".zgroup", "zarr.json"))))
    return(if (is_zarr) "zarr" else "mtx")
  }
  switch(extension,
    mtx = , rds = , zarr = , h5seurat = extension,
    h5 = , h5ad = , h5mu = , loom = , hdf5 = "hdf5",
    xls = , xlsx = , xlsm = , ods = "workbook",
    zip = , tar = , tgz = "archive",
    rda = , rdata = "rdata",
    "table"
  )
}

# Renaming a workbook does not make it a CSV file.
disguised_format <- function(path) {
  start <- paste(readBin(path, "raw", 4L), collapse = "")
  switch(start, `504b0304` = "zip", d0cf11e0 = "workbook", `89484446` = "unnamed_hdf5", "table")
}

# `problem` is a cli template, as for abort_input().
abort_file <- function(path, problem, call, .envir = parent.frame()) {
  heading <- "Cannot read {first_few(basename(path))}."
  if (!rlang::have_name(problem)[1L]) {
    names(problem)[1L] <- "x"
  }
  abort_input(c(heading, problem), call, rlang::env(.envir, path = path))
}

# As call_rust(), for a function whose first argument is the file.
read_with_rust <- function(source, wrapper, ...) {
  rlang::try_fetch(
    call_rust(wrapper, enc2utf8(source$path), ..., call = source$call),
    escortr_input_error = function(error) {
      abort_file(source$path, "{conditionMessage(error)}", source$call)
    }
  )
}

# Other packages' readers report damage in their own terms, and often without the file's name.
explain_failure <- function(path, call, code) {
  withCallingHandlers(code, error = function(error) {
    if (inherits(error, c("escortr_error", "rlib_error_package_not_found"))) {
      return()
    }
    text <- conditionMessage(error)
    filter <- regmatches(text, regexec("required filter '?([^' ]*)'? .*not registered", text))[[1L]]
    if (length(filter) > 0L) {
      abort_file(path, c(
        "It is compressed with the HDF5 filter {first_few(filter[2L])}, which is not installed.",
        i = "Install Bioconductor's {.pkg rhdf5filters}, or save the file with gzip compression."
      ), call)
    }
    if (grepl("(bad|wrong|unknown)[a-z ]* version|version out of bounds", text)) {
      abort_file(path, c(
        "It is damaged, or in a newer file format than the installed HDF5 library reads (version
         {hdf5r::h5version(FALSE)}). HDF5 2.0 writes such files with {.code libver = \"latest\"}.",
        i = "Save it without {.code libver}, or build {.pkg hdf5r} with a newer library."
      ), call)
    }
    abort_file(path, c(
      "It is damaged, cut short, or not what its name says.",
      i = if (!grepl("HDF5-API", text, fixed = TRUE)) "The reader said: {substr(text, 1L, 300L)}"
    ), call)
  })
}

# readRDS() builds the object before it reaches the checksum, if it ever does.
read_checked_rds <- function(source) {
  read_with_rust(source, rs_verify_file)
  readRDS(source$path)
}

with_stored <- function(x, layer, layers, embeddings, annotations) {
  attr(x, "layer") <- layer
  attr(x, "layers") <- layers
  attr(x, "embeddings") <- if (length(embeddings) > 0L) embeddings
  attr(x, "annotations") <- if (length(annotations) > 0L) annotations
  x
}

values_to_judge <- 100000L
