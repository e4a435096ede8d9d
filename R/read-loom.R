# The loom format: dense matrices of genes x cells, with an attribute per dataset beside them.

# As hdf5_contents().
read_loom <- function(file, layer, read) {
  layers <- members(file, "layers")
  paths <- c("matrix", sprintf("layers/%s", layers))
  names(paths) <- make.unique(c("matrix", layers))
  peek <- function(name) peek_hdf5_matrix(file[[paths[[name]]]], by_cell = FALSE)
  layer <- choose_layer(layer, names(paths), peek, NULL)
  node <- file[[paths[[layer]]]]
  dim <- rev(node$dims)

  of_genes <- read_loom_attributes(file, "row_attrs")$vectors
  of_cells <- read_loom_attributes(file, "col_attrs")
  candidates <- Filter(heads_cells, names(of_cells$vectors))
  cell_name <- utils::head(c(intersect(c("CellID", "obs_names"), candidates), candidates), 1L)
  cells <- unique_cells(get_first_labels(of_cells$vectors[cell_name], dim[2L]))
  is_id <- plain_name(names(of_genes)) %in% c("accession", "varnames")
  ids <- get_first_labels(c(of_genes[is_id], of_genes[heads_names(names(of_genes))]), dim[1L])
  annotations <- of_cells$vectors[setdiff(names(of_cells$vectors), cell_name)]
  list(
    values = read(node, dim, by_cell = FALSE),
    features = describe_features(ids, of_genes),
    cells = cells, by_symbol = TRUE, layer = layer, layers = names(paths),
    embeddings = lapply(of_cells$matrices, `rownames<-`, cells),
    annotations = structure(annotations, row.names = cells, class = "data.frame")
  )
}

# The first of `vectors` as text, or else the numbers up to `count`.
get_first_labels <- function(vectors, count) {
  as_labels_text(c(vectors, list(seq_len(count)))[[1L]])
}

# The `vectors` and the numeric `matrices` in a group of attributes. Tables of records are skipped.
read_loom_attributes <- function(file, group) {
  nodes <- lapply(stats::setNames(nm = members(file, group)), function(name) file[[group]][[name]])
  values <- Filter(is.atomic, lapply(Filter(Negate(is_group), nodes), read_dataset))
  list(
    vectors = lapply(Filter(function(one) is.null(dim(one)), values), decode_character_references),
    matrices = lapply(Filter(function(one) is.matrix(one) && is.numeric(one), values), t)
  )
}

# Version 2 of the format stores text as ASCII, with other characters as in "&#945;".
decode_character_references <- function(values) {
  encoded <- if (is.character(values)) grep("&#[0-9]+;", values)
  if (length(encoded) > 0L) {
    matches <- gregexpr("&#[0-9]{1,6};", values[encoded])
    decode <- function(codes) intToUtf8(as.integer(gsub("[^0-9]", "", codes)), multiple = TRUE)
    regmatches(values[encoded], matches) <- lapply(regmatches(values[encoded], matches), decode)
  }
  values
}
