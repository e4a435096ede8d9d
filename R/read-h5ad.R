# AnnData's layout in an HDF5 file, from before version 0.7 to the present.

# As hdf5_contents(). `read` is given a matrix's node, as read_hdf5_matrix() is.
read_h5ad <- function(root, layer, read) {
  places <- c(X = "X", raw = "raw/X", raw = "raw.X")
  places <- Filter(function(place) has_member(root, strsplit(place, "/")[[1L]]), places)
  layers <- list_items(root, "layers")
  places <- c(places, stats::setNames(sprintf("layers/%s", layers), names(layers)))
  # anndata writes an absent X as a null.
  is_matrix <- function(place) is_group(root[[place]]) || length(root[[place]]$dims) == 2L
  places <- Filter(is_matrix, places)
  names(places) <- make.unique(as.character(names(places)))
  peek <- function(name) peek_hdf5_matrix(root[[places[[name]]]])
  layer <- choose_layer(layer, names(places), peek, NULL)
  place <- places[[layer]]
  obs <- read_frame(root, "obs")
  cells <- unique_cells(obs$index)
  var <- read_frame(root, switch(place, `raw/X` = "raw/var", raw.X = "raw.var", "var"))
  node <- root[[place]]
  format <- attribute(node, "h5sparse_format") %||% attribute(node, "encoding-type")
  shape <- attribute(node, "shape") %||% attribute(node, "h5sparse_shape")
  dim <- if (is_group(node)) rev(as.double(shape)) else node$dims
  list(
    values = read(node, dim, by_cell = !is_group(node) || startsWith(format, "csr")),
    features = describe_features(var$index, feature_columns(var, root, place)),
    cells = cells, by_symbol = FALSE, layer = layer, layers = names(places),
    embeddings = read_obsm(root, cells),
    annotations = structure(obs$columns, row.names = cells, class = "data.frame")
  )
}

# The RNA of a MuData file, with the joint annotations and embeddings of its cells.
read_h5mu <- function(file, path, layer, read) {
  modalities <- list_items(file, "mod")
  rna <- modalities[plain_name(names(modalities)) %in% c("rna", "mrna", "scrna", gene_types)]
  if (length(rna) != 1L) {
    abort_file(path, c(
      "It is a MuData file whose modalities are {first_few(names(modalities))}, and not one
       \"rna\".",
      i = "Save the gene expression as an .h5ad."
    ), NULL)
  }
  contents <- read_h5ad(file[["mod"]][[rna]], layer, read)
  if (!has_member(file, "obs")) {
    return(contents)
  }
  joint <- read_frame(file, "obs")
  # `obsmap` holds each cell's index in a modality, which tells repeated names apart.
  map <- list_items(file, "obsmap")[names(rna)]
  rows <- if (is.na(map)) {
    match(contents$cells, joint$index)
  } else {
    match(seq_along(contents$cells), read_dataset(file[["obsmap"]][[map]]))
  }
  append_joint <- function(own, added) {
    added <- added[!names(added) %in% paste0(names(rna), ":", names(own))]
    names(added) <- paste0(ifelse(names(added) %in% names(own), "joint:", ""), names(added))
    replace(own, names(added), added)
  }
  contents$annotations <- append_joint(contents$annotations, lapply(joint$columns, `[`, rows))
  embeddings <- lapply(read_obsm(file, joint$index), function(points) {
    `rownames<-`(points[rows, , drop = FALSE], contents$cells)
  })
  contents$embeddings <- append_joint(contents$embeddings, embeddings)
  contents
}

# The newest version of each encoding that is read here.
encoding_versions <- c(dataframe = "0.3.0", dict = "0.2.0")

# From anndata 0.14, a group lists its children's names and stores the children by index. Returns
# their keys, named by those names; or NULL for an older layout.
list_indexed_keys <- function(node, names_key, names_attribute, prefix) {
  type <- c(attribute(node, "encoding-type"), "")[1L]
  version <- numeric_version(c(attribute(node, "encoding-version"), "0")[1L], strict = FALSE)
  if (!type %in% names(encoding_versions) || !isTRUE(version >= encoding_versions[[type]])) {
    return(NULL)
  }
  if (version > encoding_versions[[type]]) {
    abort_input(c(
      "{.arg path} stores {first_few(node$get_obj_name())} in version {format(version)} of
       anndata's {type} encoding. Versions up to {encoding_versions[[type]]} can be read.",
      i = "Update escortr, or save the file with an older anndata."
    ), NULL)
  }
  names <- as_utf8(attribute(node, names_attribute)) %||% read_vector(node[[names_key]])
  stats::setNames(sprintf("%s_%d", prefix, seq_along(names) - 1L), names)
}

# The keys of the items in the mapping `name`, named by the items' names.
list_items <- function(root, name) {
  keys <- members(root, name)
  indexed <- if (length(keys) > 0L) list_indexed_keys(root[[name]], "keys", "dict:keys", "item")
  indexed %||% stats::setNames(keys, keys)
}

# `raw` is often set aside before the features are annotated.
feature_columns <- function(var, root, place) {
  if (!startsWith(place, "raw") || !has_member(root, "var")) {
    return(var$columns)
  }
  main <- read_frame(root, "var")
  extra <- main$columns[setdiff(names(main$columns), names(var$columns))]
  c(var$columns, lapply(extra, `[`, match(var$index, main$index)))
}

# Joined samples repeat barcodes, which anndata allows.
unique_cells <- function(cells) {
  repeated <- unique(cells[duplicated(cells)])
  if (length(repeated) > 0L) {
    cli::cli_inform(
      "Repeated cell names were made unique, by adding -1, -2 and so on: {first_few(repeated)}.",
      class = "escortr_renamed_message"
    )
  }
  make.unique(cells, sep = "-")
}

# A data frame's `index`, and its `columns` that are plain vectors.
read_frame <- function(root, place) {
  node <- root[[place]]
  if (!is_group(node)) {
    return(read_record_frame(node, root))
  }
  keys <- list_indexed_keys(node, "columns", "df:columns", "column")
  frame <- if (is.null(keys)) read_named_frame(node) else read_indexed_frame(node, keys)
  is_plain <- function(column) is.null(dim(column)) && length(column) == length(frame$index)
  list(index = frame$index, columns = Filter(is_plain, frame$columns))
}

read_indexed_frame <- function(node, keys) {
  columns <- lapply(keys, function(key) read_vector(node[[key]]))
  is_index <- (seq_along(keys) - 1L) %in% as.integer(attribute(node, "df:index"))
  row_count <- as.integer(attribute(node, "df:shape")[1L])
  index <- if (any(is_index)) columns[is_index][[1L]] else seq_len(row_count) - 1L
  list(index = as_labels_text(index), columns = columns[!is_index])
}

read_named_frame <- function(node) {
  index_name <- attribute(node, "_index")
  # A slash in a column's name makes nested groups, so only this list has the whole name.
  has_columns <- length(setdiff(names(node), index_name)) > 0L
  names <- if (has_columns) as_utf8(as.character(attribute(node, "column-order")))
  # anndata 0.7 keeps all categories in one group.
  columns <- lapply(stats::setNames(nm = as.character(names)), function(name) {
    older <- c("__categories", strsplit(name, "/", fixed = TRUE)[[1L]])
    if (!has_member(node, older)) {
      return(read_vector(node[[name]]))
    }
    categories <- node[["__categories"]][[name]]
    as_categories(read_dataset(node[[name]]), categories, attribute(categories, "ordered"))
  })
  list(index = as_labels_text(read_vector(node[[index_name]])), columns = columns)
}

# Before anndata 0.7 a data frame was one array of records, with its categories in `uns`.
read_record_frame <- function(node, root) {
  columns <- lapply(read_dataset(node), as_utf8)
  for (name in names(columns)[paste0(names(columns), "_categories") %in% members(root, "uns")]) {
    categories <- root[["uns"]][[paste0(name, "_categories")]]
    columns[[name]] <- as_categories(columns[[name]], categories, FALSE)
  }
  list(index = as_labels_text(columns[[1L]]), columns = columns[-1L])
}

# A dataset, or a categorical or nullable array; NULL for anything else.
read_vector <- function(node) {
  if (!is_group(node)) {
    read_dataset(node)
  } else if (has_member(node, "codes")) {
    as_categories(read_dataset(node[["codes"]]), node[["categories"]], attribute(node, "ordered"))
  } else if (has_member(node, "mask")) {
    replace(read_dataset(node[["values"]]), as.logical(read_dataset(node[["mask"]])), NA)
  }
}

as_categories <- function(codes, categories, ordered) {
  labels <- as_labels_text(read_vector(categories))
  factor(codes, seq_along(labels) - 1L, labels, ordered = isTRUE(as.logical(ordered)))
}

# as.character() would write 100000 as 1e+05.
as_labels_text <- function(values) {
  if (is.double(values)) sprintf("%.15g", values) else as.character(values)
}

# The matrices and data frames of numbers in `obsm`.
read_obsm <- function(root, cells) {
  result <- lapply(list_items(root, "obsm"), function(name) {
    node <- root[["obsm"]][[name]]
    if (!is_group(node)) {
      if (length(node$dims) == 2L) t(array(read_dataset(node), node$dims))
    } else if (identical(attribute(node, "encoding-type"), "dataframe")) {
      columns <- read_frame(root[["obsm"]], name)$columns
      if (length(columns) > 1L && is_list_of(columns, is.numeric)) do.call(cbind, columns)
    }
  })
  result <- Filter(function(points) is.numeric(points) && nrow(points) == length(cells), result)
  lapply(result, `rownames<-`, cells)
}
