# A Matrix Market file with its names beside it, as Cell Ranger, STARsolo, kallisto, alevin-fry and
# Parse write it and as GEO renames it.

read_matrix_folder <- function(source, layer) {
  call <- source$call
  if (dir.exists(source$path)) {
    source$path <- find_matrix_file(source$path, call)
  }
  size <- read_with_rust(source, rs_market_size)
  check_nonzeros(size[3L], call)
  files <- companion_files(source$path, call)
  beside <- function(role) replace(source, "path", files[[role]])
  features <- read_feature_file(beside("genes"), if (!is.null(files$symbols)) beside("symbols"))
  cells <- read_name_file(beside("cells"))
  wanted <- c(length(features$id), length(cells$columns[[1L]]))
  # These tools write a row per cell, which the size shows unless the matrix is square.
  usually_by_cell <- grepl("[.]genes[.]txt|all_genes|quants_mat", basename(files$genes))
  by_cell <- all(size[2:1] == wanted) && (usually_by_cell || size[1L] != size[2L])
  if (!by_cell && any(size[1:2] != wanted)) {
    size <- if (usually_by_cell) size[2:1] else size
    abort_file(source$path, c(
      "It has {count_text(size[1L])} genes and {count_text(size[2L])} cells, but
       {first_few(basename(c(files$genes, files$cells)))} name {wanted[1L]} and {wanted[2L]}.",
      i = "One of them may be cut short, have a title, or come from another sample."
    ), call)
  }
  slots <- read_with_rust(source, rs_read_market, by_cell)
  x <- compressed_columns(slots$i, slots$p, slots$x, wanted, call)
  colnames(x) <- cells$columns[[c(which(heads_cells(names(cells$columns))), 1L)[1L]]]
  if (!is.null(files$prefixes)) {
    colnames(x) <- paste0(read_parallel_names(beside("prefixes"), ncol(x), "cell"), colnames(x))
  }
  layers <- if (has_splicing_blocks(features$id)) splicing_layers
  if (is.null(layers)) {
    check_no_layer(layer, source)
  } else {
    layer <- check_stored_name(layer %||% layers[1L], layers, "layer", "layer", call)
    x <- select_splicing_layer(x, layer)
    features <- lapply(features, `[`, seq_len(nrow(x)))
  }
  is_annotated <- cells$has_header && length(cells$columns) > 1L
  annotations <- if (is_annotated) read_annotations(beside("cells"))
  with_stored(with_features(x, features, TRUE, call), layer, layers, NULL, annotations)
}

splicing_layers <- c("total", "spliced", "unspliced", "ambiguous")

# alevin-fry's USA mode lists all genes three times: spliced, unspliced (-U) and ambiguous (-A).
has_splicing_blocks <- function(ids) {
  genes <- ids[seq_len(length(ids) %/% 3L)]
  identical(ids, c(genes, paste0(genes, "-U"), paste0(genes, "-A")))
}

select_splicing_layer <- function(x, layer) {
  gene_count <- nrow(x) %/% 3L
  blocks <- if (layer == "total") 1:3 else match(layer, splicing_layers[-1L])
  Reduce(`+`, lapply(blocks, function(block) {
    x[(block - 1L) * gene_count + seq_len(gene_count), , drop = FALSE]
  }))
}

packed_ending <- "([.](gz|bz2|xz))?$"

files_ending <- function(folder, endings) {
  pattern <- paste0("[.](", endings, ")", packed_ending)
  list.files(folder, pattern, full.names = TRUE, ignore.case = TRUE)
}

find_matrix_file <- function(folder, call) {
  # A run's folder holds the filtered and the raw matrix, and Cell Ranger 2 a folder per genome.
  inner <- list.dirs(folder, recursive = FALSE)
  filtered <- inner[grepl("(^|_)filtered($|_)", basename(inner))]
  filtered <- filtered[!grepl("peak|_tf_", basename(filtered)) | length(filtered) == 1L]
  for (place in list(folder, c(filtered, list.dirs(filtered, recursive = FALSE)), inner)) {
    found <- files_ending(place, "mtx")
    found <- found[!duplicated(sub(packed_ending, "", found))]
    if (length(found) == 1L) {
      return(found)
    }
    if (length(found) > 1L) {
      abort_file(folder, c(
        "It holds several matrices: {first_few(substring(found, nchar(folder) + 2L))}.",
        i = "Give one of them as {.arg path}."
      ), call)
    }
  }
  abort_file(folder, "It is a folder without a {.file matrix.mtx} or another .mtx file.", call)
}

# In order of preference within each role.
companion_words <- list(
  symbols = "genes[.]names", genes = c("features", "all_genes", "genes", "(?<=quants_mat)_cols"),
  prefixes = "barcodes[.]prefix", cells = c("barcodes", "cell_metadata", "(?<=quants_mat)_rows")
)

# The words of a file's name that tell its sample.
sample_words <- function(names) {
  formats <- c("matrix", "mtx", "count", "counts", "dge", "tsv", "txt", "csv", "")
  lapply(strsplit(sub(packed_ending, "", names), "[._ -]"), setdiff, formats)
}

# The files that name the `genes` and `cells` of a matrix, and perhaps the genes' `symbols` and the
# `prefixes` that tell each cell's sample.
companion_files <- function(matrix_file, call) {
  simplified <- function(files) sub("cells_x_genes", "kallisto", tolower(basename(files)))
  files <- files_ending(dirname(matrix_file), "tsv|txt|csv")
  own <- sample_words(simplified(matrix_file))[[1L]]
  result <- list()
  for (role in names(companion_words)) {
    words <- companion_words[[role]]
    matching <- unique(unlist(lapply(words, function(word) {
      files[grepl(word, simplified(files), perl = TRUE)]
    })))
    pattern <- paste(words, collapse = "|")
    samples <- sample_words(sub(pattern, "", simplified(matching), perl = TRUE))
    best <- of_sample(samples, own, shared_ok = role == "genes")
    if (length(unique(samples[best])) > 1L) {
      abort_file(matrix_file, c(
        "Any of {first_few(basename(matching[best]))} could name its {role}.",
        i = "Put the matrix in a folder with its own files."
      ), call)
    }
    if (length(best) == 0L && role %in% c("genes", "cells")) {
      abort_file(matrix_file, "There is no {.file {words[1L]}.tsv} of its sample beside it.", call)
    }
    result[[role]] <- if (length(best) > 0L) matching[best[1L]]
    files <- setdiff(files, matching)
  }
  result
}

# The files whose names share the most with the matrix's and name no other sample. A series in GEO
# may have one list of genes for all its samples.
of_sample <- function(samples, own, shared_ok) {
  fits <- which(vapply(samples, function(words) all(words %in% own), logical(1)))
  if (length(fits) > 0L) {
    return(fits[lengths(samples[fits]) == max(lengths(samples[fits]))])
  }
  of_series <- vapply(samples, function(words) any(grepl("^gse[0-9]", words)), logical(1))
  if (shared_ok && !any(grepl("^gse[0-9]", own))) which(of_series)
}

# A list of names, with or without headings: its `columns` of text, and whether it `has_header`.
read_name_file <- function(source) {
  sep <- find_separator(source, c("\t", ";", ",")) %||% "\t"
  head <- table_head(source, sep)
  if (length(head$lines) == 0L) {
    abort_file(source$path, "The file is empty.", source$call)
  }
  top <- head$fields[[1L]]
  has_header <- any(heads_names(top[nzchar(top)]))
  width <- max(usual(lengths(typical_rows(head$fields))), reach(top))
  layout <- list(sep = sep, first_line = head$lines[1L] + has_header, width = width)
  columns <- table_body(source, layout, seq_len(width))$text
  if (has_header) {
    names(columns) <- padded(if (length(top) < width) c("", top) else top, width)
  }
  columns <- Filter(function(column) any(nzchar(column)), columns)
  if (length(columns) == 0L) {
    abort_file(source$path, "It holds no names.", source$call)
  }
  # pandas and R number the rows that they write.
  is_index <- has_header && length(columns) > 1L && is_running_number(columns[[1L]])
  list(columns = if (is_index) columns[-1L] else columns, has_header = has_header)
}

read_feature_file <- function(source, symbol_source) {
  file <- read_name_file(source)
  columns <- file$columns
  if (!file$has_header) {
    is_type <- vapply(columns, function(one) any(plain_name(unique(one)) == gene_types[1L]), NA)
    names(columns)[is_type] <- "type"
    names(columns)[!is_type] <- padded(c("id", "symbol", "type"), sum(!is_type))
    columns <- columns[order(is_type)]
  }
  if (!is.null(symbol_source)) {
    columns$symbol <- read_parallel_names(symbol_source, length(columns[[1L]]), "gene")
  }
  describe_features(columns[[1L]], columns)
}

# A second list of names, which must have one for each of `count` genes or cells.
read_parallel_names <- function(source, count, kind) {
  names <- read_name_file(source)$columns[[1L]]
  if (length(names) != count) {
    abort_file(source$path, "It does not have a name for each {kind}.", source$call)
  }
  names
}
