#' Read an expression matrix from a file
#'
#' @details
#' | `path` | Notes | Needs |
#' |---|---|---|
#' | `.csv`, `.tsv`, `.txt`, also as `.gz`, `.bz2` or `.xz` | See below | |
#' | A `.mtx`, or its folder | From Cell Ranger, STARsolo, kallisto, alevin-fry, Parse or GEO | |
#' | A 10x `.h5` | Of genes; a matrix of probes is refused | hdf5r |
#' | `.loom` | From velocyto, loompy or anndata | hdf5r |
#' | `.h5ad`, or the RNA of an `.h5mu` | lzf compression also needs rhdf5filters | hdf5r |
#' | `.rds` | A matrix, data frame, list of those, SingleCellExperiment or Seurat object | |
#'
#' Only genes are kept: antibodies, guides, peaks and unassigned reads are left out, with a message.
#' An `.h5mu` also gives its joint annotations and embeddings, as `joint:name` where the RNA has
#' that name too. kallisto's sample barcodes are put before the cell barcodes.
#' Names stay as written, so barcodes keep their `-1` and gene symbols may repeat. Repeated cell
#' names are an error, except in an `.h5ad`, where they are made unique as anndata would.
#'
#' A compressed file must pass its own check. An HDF5 file is read by a separate R process, so that
#' a damaged one cannot end yours; the matrix comes back through [tempdir()].
#'
#' @section Tables:
#' A table has a line of cell names, then a line per gene that starts with its name. Values are
#' separated by commas, semicolons, tabs or spaces. Titles above the table and blank rows are
#' skipped. Columns of text may come before the values and after them: the one headed "symbol" or
#' "name" names the genes, or else the first. Totals, and columns such as `Length` or `GeneID`, are
#' left out with a message. The table is never held dense.
#'
#' BD Rhapsody's table with a row per `Cell_Index` is read too. So is a long table, with one column
#' of cells, one of genes and one of counts; in BD's `.st` that is `RSEC_Adjusted_Molecules`.
#'
#' @section Which layer holds the counts:
#' The first of these that holds whole numbers: a layer called `counts` or the like (`raw_counts`,
#' `UMIs`, `original`), `X`, `raw`, `total`. Failing that, one called counts that has fractions.
#' A part of the counts (`spliced`, `new`) is never taken unasked, and whole numbers under another
#' name are an error that asks for `layer`. Without counts, normalised values are read rather than
#' scaled ones, with a message.
#'
#' @param path The name of a file or of a folder.
#' @param layer The name of the matrix to read, where a file holds several: `"X"`, `"raw"` or a
#'   layer of an `.h5ad`; `"matrix"` or a layer of a `.loom`, such as `"unspliced"`; `"total"`,
#'   `"spliced"`, `"unspliced"` or `"ambiguous"` of alevin-fry's USA mode;
#'   an assay of a SingleCellExperiment; `"counts"` or `"data"` of a Seurat
#'   object's default assay; a genome of an old 10x `.h5`. `NULL` takes the counts.
#' @param cells Whether the cells of a table are its `"columns"` or its `"rows"`. `"auto"` means
#'   columns, unless the names of the genes or cells show otherwise.
#' @param dec A table's decimal mark, `"."` or `","`; the other one may then group thousands. `NULL`
#'   finds it, and stops if a number such as `1,234` could mean either.
#' @param encoding A table's encoding, such as `"windows-1252"`, which Excel writes on Windows.
#'   A byte-order mark, as in UTF-16, overrules it.
#' @param onDisk `TRUE` checks the values of an HDF5 file and leaves them in the file,
#'   for [escort()] to read in blocks. The result is then a DelayedMatrix, which needs the package
#'   HDF5Array.
#' @param ignore The headings of further columns of a table that are not expression, as a character
#'   vector, which may be empty. With `NULL`, a column that is not named like the rest is an error.
#' @return A sparse matrix (`dgCMatrix`) of genes x cells. It may have the attributes `layer` (the
#'   one read), `layers` (all in the file), `symbols` (of genes that are named by id), `embeddings`
#'   (a named list of cells x dimensions) and `annotations` (a data frame with a row per cell).
#'   [escort()] takes the names of the last two as it does those in a container. Subsetting drops
#'   them.
#' @seealso [readAnnotations()]
#' @examples
#' path <- tempfile(fileext = ".csv")
#' writeLines(c("gene;AAAC-1;AAAG-1", "ACTB;2,5;0", "GAPDH;0;7"), path)
#' readCounts(path)
#' @export
readCounts <- function(path, layer = NULL, cells = "auto", dec = NULL, encoding = "UTF-8",
                       onDisk = FALSE, ignore = NULL) {
  call <- rlang::current_env()
  source <- file_source(path, dec, encoding, call)
  layer <- check_string(layer, null_ok = TRUE)
  cells <- check_choice(cells, c("auto", "columns", "rows"))
  if (!is.null(ignore) && !is.character(ignore)) {
    abort_input("{.arg ignore} must be the headings of columns, not {describe(ignore)}.")
  }
  if (source$format == "table") {
    check_no_layer(layer, source)
  }
  if (check_flag(onDisk) && source$format != "hdf5") {
    abort_file(path, "Only an .h5ad, .h5mu, .loom or 10x .h5 file can be left {.arg onDisk}.", call)
  }
  x <- explain_failure(path, call, switch(source$format,
    table = read_count_table(source, cells, ignore),
    mtx = read_matrix_folder(source, layer),
    hdf5 = read_hdf5(source$path, layer, onDisk, call),
    rds = read_rds(source, layer)
  ))
  check_cell_names(colnames(x), "path", call)
  x
}

read_rds <- function(source, layer) {
  call <- source$call
  object <- read_checked_rds(source)
  if (is_container(object, call)) {
    stored <- adapter_of(object, call)$assay(object, NULL, call)
  } else if (rlang::is_bare_list(object) && rlang::is_named(object)) {
    matrices <- Filter(function(x) length(dim(x)) == 2L, object)
    stored <- list(layers = lapply(matrices, function(x) function() x))
  } else {
    return(as_sparse(object, "path", call))
  }
  peek <- function(name) some_values(stored$layers[[name]](), call)
  layer <- choose_layer(layer, names(stored$layers), peek, call)
  x <- as_sparse(in_memory(stored$layers[[layer]](), call), "path", call)
  symbols <- symbols_of_rows(stored$symbols, x)
  attr(x, "symbols") <- if (!is.null(symbols)) stats::setNames(symbols, rownames(x))
  with_stored(
    x, layer, names(stored$layers), stored_embeddings(object), stored_annotations(object)
  )
}
