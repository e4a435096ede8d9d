# Per-cell arguments (labels, times, covariates, colours), aligned with the cells of the data.

# The cells that per-cell arguments refer to. `arg` is the argument that holds them, and
# `annotations` a list of data frames whose columns may be given by name. `orders` lists each layout
# that an unnamed vector may have: its `count` of elements, and each cell's index in it.
index_cells <- function(names, count, arg, annotations = list(),
                        orders = list(new_cell_order(count, seq_len(count)))) {
  list(names = names, count = count, arg = arg, annotations = annotations, orders = orders)
}

new_cell_order <- function(count, indices) {
  list(count = as.integer(count), indices = as.integer(indices))
}

# The cells of the matrix `values`, with the annotations of the matrix or container that it is from.
index_columns <- function(values, arg, source = NULL) {
  index_cells(colnames(values), ncol(values), arg, list(stored_annotations(source)))
}

index_rows <- function(points, arg) {
  index_cells(rownames(points), nrow(points), arg)
}

# The cells of a result of escort(). An unnamed vector may follow the result, the input that it was
# fitted on, or `data`, the matrix or container that is passed with it.
index_fit_cells <- function(fit, data = NULL, data_arg = "x", call = caller_env()) {
  names <- rownames(fit$cells)
  input_count <- length(names) + length(fit$empty)
  cells <- index_cells(names, length(names), "fit", list(fit$annotations))
  if (!is.null(fit$emptyIndices)) {
    fitted <- setdiff(seq_len(input_count), fit$emptyIndices)
    cells$orders <- unique(c(cells$orders, list(new_cell_order(input_count, fitted))))
  }
  cells$is_numbered <- are_numbered(c(names, fit$empty))
  if (length(dim(data)) == 2L) {
    indices <- find_cell_indices(colnames(data), ncol(data), cells, data_arg, call)
    cells$orders <- unique(c(cells$orders, list(new_cell_order(ncol(data), indices))))
    cells$annotations <- c(list(stored_annotations(data)), cells$annotations)
    cells[c("data_arg", "data_names")] <- list(data_arg, colnames(data))
  }
  cells
}

# For each of `cells`, its index in an input that has these `names` (or NULL) and this `count`.
find_cell_indices <- function(names, count, cells, arg, call) {
  is_positional <- is.null(names) || is.null(cells$names) ||
    (isTRUE(cells$is_numbered) && !cells$names[1L] %in% names)
  orders <- if (is_positional) Filter(function(order) order$count == count, cells$orders)
  if (length(orders) > 1L) {
    abort_input(c(
      "{.arg {arg}} has no cell names, and {.arg {cells$data_arg}} has its cells in another order
       than {.arg fit}.",
      i = "Name its elements after their cells, or give the name of an annotation."
    ), call)
  }
  if (length(orders) == 1L) {
    return(orders[[1L]]$indices)
  }
  match_cells(names, count, cells$names, cells$count, arg, cells$arg, extra_ok = TRUE, call = call)
}

# A named vector may lack this fraction of the cells, which then have no value.
max_absent_fraction <- 0.02

# An unnamed vector with an element per cell of `cells`. `values` is a vector, a table of one
# column, or the name of an annotation. Blank text is NA.
align_cell_values <- function(values, cells, arg = caller_arg(values), call = caller_env()) {
  force(arg)
  values <- as_cell_vector(values, cells, arg, call)
  names <- names(values)
  # `lookup[sample]` is named after the samples.
  if (anyDuplicated(names) > 0L && !any(names %in% cells$names)) {
    names <- NULL
  }
  absent <- find_absent_cells(names, cells)
  if (length(absent) > 0L) {
    cli::cli_inform(
      "{.arg {arg}} has no value for {length(absent)} cell{?s}: {first_few(absent)}.",
      class = "escortr_unlabelled_cells_message"
    )
    # An index past the end of `values` gives NA.
    names <- c(names, absent)
  }
  indices <- find_cell_indices(names, max(length(values), length(names)), cells, arg, call)
  replace_blanks(unname(values[indices]))
}

as_cell_vector <- function(values, cells, arg, call) {
  if (rlang::is_string(values) && cells$count > 1L) {
    values <- get_annotation(values, cells$annotations, arg, call)
  } else if (length(dim(values)) == 2L && ncol(values) == 1L) {
    values <- get_column(as.data.frame(values), 1L)
  } else if (inherits(values, "POSIXlt")) {
    values <- as.POSIXct(values)
  }
  if (!is.atomic(values) || is.null(values) || length(dim(values)) > 1L) {
    abort_input("{.arg {arg}} must hold one value per cell, not {describe(values)}.", call)
  }
  values
}

# The few of `cells` that `names` lacks. If it has other cells too, they may be these, misspelled.
find_absent_cells <- function(names, cells) {
  if (!is.null(names) && length(names) < cells$count && all(names %in% cells$names)) {
    absent <- setdiff(cells$names, names)
    if (length(absent) <= max_absent_fraction * cells$count) absent
  }
}

list_annotation_names <- function(annotations) {
  unique(unlist(lapply(annotations, names)))
}

# The column `name` of the first of `annotations` that has it, named by cell.
get_annotation <- function(name, annotations, arg, call) {
  name <- check_stored_name(name, list_annotation_names(annotations), "annotation", arg, call)
  get_column(Find(function(table) name %in% names(table), annotations), name)
}

get_column <- function(table, column) {
  stats::setNames(table[[column]], annotated_names(table))
}

# read.csv() reads an empty field as "".
replace_blanks <- function(values) {
  if (!is.character(values) && !is.factor(values)) {
    return(values)
  }
  labels <- unique(values)
  blanks <- labels[grepl("^\\s*$", labels, useBytes = TRUE)]
  if (length(blanks) > 0L) replace(values, values %in% blanks, NA) else values
}

# As align_cell_values(), as a factor without unused levels.
as_labels <- function(labels, cells, arg = caller_arg(labels), call = caller_env()) {
  factor(align_cell_values(labels, cells, arg, call), exclude = c(NA, NaN))
}

# As as_labels(), where -1 marks an unclustered cell and a result of HD_DCClusterscheck() stands for
# its clusters.
as_clusters <- function(labels, cells, arg = caller_arg(labels), call = caller_env()) {
  force(arg)
  if (is.list(labels) && !is.null(labels[["Clusters"]])) {
    labels <- labels[["Clusters"]]
  }
  factor(as_labels(labels, cells, arg, call), exclude = c(NA, -1))
}
