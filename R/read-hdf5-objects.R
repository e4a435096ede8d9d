# Groups, datasets and attributes of an open HDF5 file.

values_per_piece <- 5e6

is_group <- function(node) {
  inherits(node, c("H5Group", "H5File"))
}

has_member <- function(node, names) {
  if (length(names) == 0L) {
    return(TRUE)
  }
  is_group(node) && node$exists(names[1L]) && has_member(node[[names[1L]]], names[-1L])
}

members <- function(node, name) {
  if (has_member(node, name) && is_group(node[[name]])) names(node[[name]]) else character()
}

attribute <- function(node, name) {
  if (node$attr_exists(name)) hdf5r::h5attr(node, name)
}

# A whole dataset, or the elements of a vector that are `wanted`.
read_dataset <- function(node, wanted = NULL) {
  if (any(node$dims == 0L) || identical(length(wanted), 0L) && !is.null(wanted)) {
    return(numeric())
  }
  flags <- hdf5r::h5const$H5TOR_CONV_INT64_FLOAT_FORCE
  as_utf8(node$read(if (!is.null(wanted)) list(wanted), flags = flags))
}

as_utf8 <- function(values) {
  if (is.character(values)) {
    Encoding(values) <- "UTF-8"
    values[] <- iconv(values, "UTF-8", "UTF-8", sub = "byte")
  }
  values
}
