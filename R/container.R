#' Containers: SingleCellExperiment and Seurat objects
#'
#' [escort()] and every function that takes an expression matrix also take a SingleCellExperiment
#' or a Seurat object (version 4 or 5). [addTrajectory()] writes a result back.
#'
#' @section Which values are used:
#' | Container | `assay` | Normalised values | Counts |
#' |---|---|---|---|
#' | SingleCellExperiment | `NULL` | `logcounts` | `counts` |
#' | | an assay's name | that assay | `counts` |
#' | | an alternative experiment's name | its `logcounts` | its `counts` |
#' | Seurat | `NULL` | the default assay's `data` | its `counts` |
#' | | an assay's name | that assay's `data` | its `counts`, or else those of `RNA` |
#'
#' Without normalised values the counts are normalised. Split layers are joined, and matrices on
#' disk are read into memory as sparse ones, except that [escort()] reads large ones in blocks.
#' Without an assay called `counts`, they are found as [readCounts()] finds them.
#'
#' Features that the object marks as antibodies, guides, peaks or spike-ins are left out. If it has
#' no others, [escort()] takes it only when `assay` is given. Gene symbols in a column such as
#' `Symbol` or `feature_name` serve to recognise mitochondrial and cell-cycle genes.
#'
#' @section Stored reductions and annotations:
#' In [escort()], `embeddings` may name stored reductions. `clusters` and `batch` may name a column
#' of the cells' annotations, and so may `root`: `c(celltype = "HSC")` means the cells with that
#' value, and a column's name alone those where it is `TRUE` or, for numbers, lowest. Seurat's
#' identities are the column `ident`. All of this also holds for a matrix from [readCounts()].
#'
#' Functions that take one embedding take `reducedDim(sce, "UMAP")` or `seurat[["umap"]]`.
#'
#' @param assay For a SingleCellExperiment or Seurat object, the name of the assay to use, or `NULL`
#'   for the usual one. See [containers].
#' @name containers
#' @examplesIf requireNamespace("SingleCellExperiment", quietly = TRUE)
#' data("exampleData_linear")
#' sce <- SingleCellExperiment::SingleCellExperiment(
#'   list(counts = rawcounts),
#'   colData = list(day = rep(1:5, each = 100)),
#'   reducedDims = list(mine = as.matrix(getDR_2D(norm_counts, "PCA")))
#' )
#' escort(sce, grid = embeddingGrid("MDS"), embeddings = "mine", root = "day")
NULL

# The functions that reach into `x`, or NULL if it is no container. See container-sce.R.
adapter_of <- function(x, call = caller_env()) {
  if (!isS4(x)) {
    return(NULL)
  }
  # An object read from a file may come without the package that defines it.
  package <- attr(class(x), "package")
  if (!is.null(package) && package != ".GlobalEnv" && !isNamespaceLoaded(package)) {
    rlang::check_installed(package, "to read this object.", call = call)
  }
  if (methods::is(x, "SummarizedExperiment")) {
    sce_adapter()
  } else if (methods::is(x, "Seurat")) {
    seurat_adapter()
  }
}

is_container <- function(x, call = caller_env()) {
  !is.null(adapter_of(x, call))
}

# Returns `layers`, a named list of functions that each fetch a matrix or blocks of genes; the names
# of those that are `normalised` and `counts`, one of which may be NULL; all its `features`, as from
# describe_features(); the genes' `symbols`, or NULL; and the `choices` for `assay`.
stored_assay <- function(x, assay, call) {
  assay <- check_string(assay, null_ok = TRUE, call = call)
  stored <- adapter_of(x, call)$assay(x, assay, call)
  if (is.null(stored$normalised) && is.null(stored$counts)) {
    abort_input(c(
      "The object has neither counts nor normalised values where they are expected.",
      i = if (length(stored$choices) > 0L) "Choose one of {first_few(stored$choices, 20L)} as
                                            {.arg assay}."
    ), call)
  }
  stored
}

check_no_assay <- function(assay, call) {
  if (!is.null(assay)) {
    abort_input("{.arg assay} is for a SingleCellExperiment or a Seurat object.", call)
  }
}

# A layer that is split into pieces stays so, as blocks, unless it is wanted `whole`.
fetch_layer <- function(stored, role, whole = TRUE) {
  layer <- if (!is.null(stored[[role]])) stored$layers[[stored[[role]]]]()
  if (whole) in_memory(layer) else layer
}

# A container's normalised values, or anything else as it is.
assay_values <- function(x, assay = NULL, arg = caller_arg(x), call = caller_env()) {
  if (!is_container(x, call)) {
    check_no_assay(assay, call)
    return(x)
  }
  stored <- stored_assay(x, assay, call)
  fetch_layer(stored, "normalised") %||% {
    scanned <- scan_matrix(fetch_layer(stored, "counts"), 2L, arg, call)
    log_normalise(check_counts(scanned, arg, call)$values, call)
  }
}

# A container's counts, or anything else as it is.
assay_counts <- function(x, assay = NULL, arg = caller_arg(x), call = caller_env()) {
  if (!is_container(x, call)) {
    check_no_assay(assay, call)
    return(x)
  }
  stored_counts(stored_assay(x, assay, call), assay, arg, call)
}

stored_counts <- function(stored, assay, arg, call) {
  # A SingleCellExperiment's assay is one matrix, so naming it leaves no choice.
  if (isTRUE(assay == stored$normalised)) {
    return(fetch_layer(stored, "normalised"))
  }
  fetch_layer(stored, "counts") %||% abort_input(
    "{.arg {arg}} holds no counts, only {first_few(names(stored$layers))}.", call
  )
}

# As symbols_of_rows(), for `values` that came from the matrix or container `source`.
get_gene_symbols <- function(source, values, assay = NULL, call = caller_env()) {
  symbols <- if (is_container(source, call)) {
    suppressMessages(stored_assay(source, assay, call))$symbols
  } else {
    attr(source, "symbols", exact = TRUE)
  }
  symbols_of_rows(symbols, values)
}

# A named list of cells x dimensions.
stored_embeddings <- function(x) {
  adapter <- adapter_of(x)
  if (is.null(adapter)) attr(x, "embeddings", exact = TRUE) else adapter$embeddings(x)
}

# A data frame of plain columns with a row per cell, or NULL.
stored_annotations <- function(x) {
  adapter <- adapter_of(x)
  if (is.null(adapter)) {
    return(attr(x, "annotations", exact = TRUE))
  }
  columns <- Filter(function(one) is.atomic(one) && is.null(dim(one)), adapter$annotations(x))
  frame <- list2DF(lapply(columns, unname), nrow = ncol(x))
  if (anyDuplicated(colnames(x)) == 0L) {
    rownames(frame) <- colnames(x)
  }
  frame
}

annotated_names <- function(annotations) {
  if (.row_names_info(annotations) > 0L) rownames(annotations)
}

# The positions of the cells that `root` picks by their annotations, or NULL if it names none.
annotated_cells <- function(root, annotations, call) {
  by_value <- rlang::is_named(root) && all(names(root) %in% names(annotations))
  if (!by_value && !(rlang::is_string(root) && root %in% names(annotations))) {
    return(NULL)
  }
  if (!by_value) {
    return(first_cells(annotations[[root]], root, call))
  }
  picked <- Map(names(root), root, f = function(name, values) {
    column <- annotations[[name]]
    if (!all(values %in% column)) {
      abort_input(c(
        "No cell has {first_few(setdiff(values, column))} as its {first_few(name)}.",
        i = "{.arg root} can pick {first_few(sort(unique(column)), 20L)}."
      ), call)
    }
    which(column %in% values)
  })
  sort(unique(unlist(picked, use.names = FALSE)))
}

first_cells <- function(column, name, call) {
  cells <- if (is.logical(column)) {
    which(column)
  } else if (is.numeric(column) || is.ordered(column)) {
    which(column == sort(column)[1L])
  }
  if (length(cells) == 0L) {
    abort_input(c(
      "{.arg root} names the annotation {first_few(name)}, which marks no cells as the first.",
      i = "Name a value too, as in {.code root = c(celltype = \"HSC\")}."
    ), call)
  }
  cells
}

# The coordinates in a Seurat reduction, in a SingleCellExperiment's factor analysis or in a
# container with one reduction; anything else as it is.
stored_coordinates <- function(x, arg, call) {
  if (is_container(x, call)) {
    embeddings <- stored_embeddings(x)
    if (length(embeddings) != 1L) {
      abort_input(c(
        "{.arg {arg}} must be one embedding, but holds {length(embeddings)} reductions.",
        i = if (length(embeddings) > 0L) "They are {first_few(names(embeddings), 20L)}.",
        i = "Pass {.code reducedDim(sce, name)} or {.code seurat[[name]]}, or use {.fn getDR_2D}."
      ), call)
    }
    embeddings[[1L]]
  } else if (methods::is(x, "DimReduc")) {
    SeuratObject::Embeddings(x)
  } else if (methods::is(x, "LinearEmbeddingMatrix")) {
    SingleCellExperiment::sampleFactors(x)
  } else {
    x
  }
}
