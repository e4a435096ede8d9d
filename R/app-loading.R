# In the background: sources are read and checked, and the data described for the tabs.

# Returns `sources` with `source` in `slot`, or without that slot if it is NULL, and a description
# of the `data`. `present` describes the data that the visitor has now.
load_source <- function(sources, slot, source, folder, present) {
  sources[[slot]] <- if (!is.null(source)) {
    withCallingHandlers(read_source(sources, slot, source, folder, present), error = function(e) {
      if (slot == "expression") check_right_box(source$upload, present)
    })
  }
  list(sources = sources, data = describe_data(sources))
}

read_source <- function(sources, slot, source, folder, present) {
  space <- workspace(sources)
  space$folder <- source$upload$folder
  explain_failure(source$label, NULL, lapply(source$code, eval, space))
  value <- space[[source$variable]]
  matrix <- space$normalised_data %||% space$expression_data
  check_cells <- function(table) {
    match_cells(
      rownames(table), nrow(table), colnames(matrix), ncol(matrix), source$label, "x", TRUE
    )
  }
  if (slot == "annotations") {
    if (length(value) == 0L) {
      abort_input("{first_few(source$label)} has no columns beside the cells' names.")
    }
    check_cells(value)
  } else if (slot %in% c("expression", "normalised")) {
    scanned <- scan_expression(value, min_cells, source$label)
    check_matrix(value, scanned, source, present)
    source$is_counts <- holds_counts(scanned)
  } else {
    points <- get_points(as_candidate(value, source$label, NULL))
    check_cells(points)
    source$embedding <- describe_upload(points, source, sources[[slot]], present)
  }
  if (!is.null(source$upload)) {
    source$upload$digests <- rlang::hash_file(file.path(space$folder, source$upload$files))
  }
  source$saved <- tempfile("source-", folder)
  saveRDS(value, source$saved, compress = FALSE)
  source_values[[source$saved]] <- value
  source
}

# What escort() would refuse, or would call homogeneous for want of anything to look at.
check_matrix <- function(value, scanned, source, present) {
  # A few measurements of the present cells, none of them a gene of theirs.
  are_measures <- nrow(value) < 100L && is.null(source$upload$reading$cells) &&
    isTRUE(colnames(value)[1L] %in% present$cells) && !any(rownames(value) %in% present$genes)
  if (nrow(value) < min_genes || are_measures) {
    abort_input(c(
      "{first_few(source$label)} has {nrow(value)} gene{?s}, too few for an expression matrix.",
      i = "A table with a row per cell belongs in {.arg annotations}, once the matrix is loaded."
    ))
  }
  if (sum(scanned$detected > 0L) < min_cells) {
    abort_input(
      "{first_few(source$label)} holds only zeros in {sum(scanned$detected == 0L)} of its
       {ncol(value)} cells. At least {min_cells} cells need counts."
    )
  }
  flag_barcodes(scanned$values, scanned$detected, scanned$total, list(), NULL)
}

# Larger files take long to read again, and are no tables of annotations.
max_annotation_bytes <- 5e7

check_right_box <- function(upload, present) {
  path <- file.path(upload$folder, upload$main)
  if (is.null(present) || !isTRUE(file.size(path) < max_annotation_bytes)) {
    return()
  }
  table <- tryCatch(suppressMessages(readAnnotations(path)), error = function(error) NULL)
  if (length(table) < 100L && all(present$cells %in% rownames(table))) {
    abort_input(
      "{first_few(upload$main)} has a row for each of your cells, and is no expression matrix. Add
       it as {.arg annotations} or {.arg embedding} instead. Your data and any result are kept."
    )
  }
}

holds_counts <- function(scanned) {
  scanned$kind != "logarithms"
}

# An uploaded embedding's `name`, the `columns` that were read, and the `numbers` that could be.
describe_upload <- function(points, source, earlier, present) {
  upload <- source$upload
  numbers <- if (file_format(upload$main) == "table") {
    reading <- upload$reading
    path <- file.path(upload$folder, upload$main)
    file <- table_source(path, reading$dec, reading$encoding %||% "UTF-8", NULL)
    names(Filter(is.numeric, read_cell_table(file, names_optional = TRUE)$columns))
  }
  stem <- sub("(.)[.][[:alnum:]]+([.](gz|bz2|xz))?$", "\\1", upload$main)
  taken <- c(graph_candidate, names(present$embeddings))
  list(
    name = earlier$embedding$name %||% utils::tail(make.unique(c(taken, stem), sep = " "), 1L),
    code = as.name(source$variable), dims = ncol(points), numbers = numbers,
    columns = upload$reading$columns %||% colnames(points) %||% utils::head(numbers, ncol(points))
  )
}

# Numbers with more values than this are a measurement.
max_numbered_labels <- 30L

# `genes` are the ids of genes proper, named as the visitor knows them. `labels` holds the values of
# each annotation that has few, and `embeddings` the `code` that stands for each.
describe_data <- function(sources) {
  space <- workspace(sources)
  counts <- space$expression_data
  x <- space$normalised_data %||% counts
  dataset <- suppressMessages(as_dataset(x, NULL, c("x", "x"), max_whole = 0))
  if (!is.null(sources$normalised)) {
    label <- sources$normalised$label
    match_cells(colnames(counts), ncol(counts), colnames(x), ncol(x), "the counts", label, TRUE)
  }
  annotated <- if (is.null(stored_annotations(x))) "expression_data" else leading_variable(sources)
  annotations <- stored_annotations(space[[as.character(annotated)]])
  annotations <- align_annotations(annotations, index_columns(x, "x"), NULL)
  values <- lapply(annotations, function(column) as.character(sort(unique(column))))
  is_numeric <- vapply(annotations, is.numeric, logical(1))
  limits <- ifelse(is_numeric, max_numbered_labels, max_annotation_labels)
  stored <- c(stored_embeddings(x), stored_embeddings(counts))
  stored <- lapply(rlang::set_names(unique(rlang::names2(stored))), function(name) {
    list(name = name, code = name, dims = ncol(stored[[name]]))
  })
  embeddings <- c(stored, lapply(sources[is_embedding_slot(sources)], `[[`, "embedding"))
  genes <- gene_names(dataset$values)
  list(
    cells = colnames(x) %||% as.character(seq_len(ncol(x))),
    genes = stats::setNames(genes, make.unique(dataset$symbols %||% genes)),
    is_container = is_container(x) || is_container(counts), annotated = as.name(annotated),
    layer = attr(counts, "layer", exact = TRUE),
    layers = lapply(list(expression = counts, normalised = x), attr, "layers", exact = TRUE),
    annotations = annotations, labels = values[lengths(values) > 1L & lengths(values) <= limits],
    numbers = names(Filter(is.numeric, annotations)),
    embeddings = stats::setNames(embeddings, vapply(embeddings, `[[`, "", "name"))
  )
}
