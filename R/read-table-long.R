# A long table of expression: a row per pair of a cell and a gene, as BD Rhapsody's `.st` and
# `umi_tools count` write it. `layout` is from find_layout().

is_long_table <- function(layout) {
  any(heads_cells(layout$header)) && any(heads_genes(layout$header)) &&
    sum(layout$used) <= outer_columns
}

read_long_table <- function(source, layout, ignore) {
  keys <- c(which.max(heads_genes(layout$header)), which.max(heads_cells(layout$header)))
  body <- table_body(source, layout, sort(keys), find_count_column(source, layout, ignore))
  labels <- lapply(body$text[rank(keys)], function(text) factor(text, unique(text)))
  if ("" %in% unlist(lapply(labels, levels))) {
    abort_file(source$path, "Some of its rows name no gene or no cell.", source$call)
  }
  pairs <- as.integer(labels[[1L]]) + as.double(nlevels(labels[[1L]])) * as.integer(labels[[2L]])
  repeated <- anyDuplicated(pairs)
  if (repeated > 0L) {
    abort_file(source$path, c(
      "It has several rows for the gene {first_few(labels[[1L]][repeated])} in the cell
       {first_few(labels[[2L]][repeated])}.",
      i = "If it holds several samples, give each cell a name of its own."
    ), source$call)
  }
  rows <- body$numbers@i + 1L
  x <- Matrix::sparseMatrix(
    as.integer(labels[[1L]])[rows], as.integer(labels[[2L]])[rows],
    x = body$numbers@x, dims = vapply(labels, nlevels, 1L), dimnames = lapply(labels, levels)
  )
  with_features(x, describe_features(rownames(x)), TRUE, source$call)
}

find_count_column <- function(source, layout, ignore) {
  is_numeric <- colMeans(array(looks_numeric(layout$body), dim(layout$body))) > 0.5
  is_key <- heads_cells(layout$header) | heads_genes(layout$header) | !nzchar(layout$header)
  columns <- which(is_numeric & !is_key & !layout$header %in% ignore)
  # BD's counts after its default correction of UMIs, which its other outputs hold too.
  corrected <- columns[plain_name(layout$header[columns]) == "rsecadjustedmolecules"]
  columns <- if (length(corrected) > 0L) corrected else columns
  if (length(columns) != 1L) {
    abort_file(source$path, c(
      "It is a long table with a row per cell and gene, but has {length(columns)} columns of
       counts.",
      i = if (length(columns) > 1L) {
        "Name all but one of {first_few(layout$header[columns], 10L)} in {.arg ignore}."
      }
    ), source$call)
  }
  columns
}
