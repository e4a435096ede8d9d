# A large genes x cells matrix, left where it is. Taking some cells or normalising it copies
# nothing, and one that Rust cannot borrow is read a block of cells at a time.

as_blocks <- function(x, arg, call) {
  if (is_blocks(x)) {
    return(x)
  }
  if (!is_on_disk(x) && !(is.matrix(x) && is.integer(x))) {
    x <- as_borrowable(x, arg, call)
  }
  if (is_delayed(x)) {
    DelayedArray::seedApply(x, check_seed, arg, call)
  }
  names <- dimnames(x)
  if (is_on_disk(x)) {
    # Each block would carry its own copy of the names.
    dimnames(x) <- list(NULL, NULL)
  }
  blocks <- new_blocks(x, names[[1L]], names[[2L]], arg)
  view <- file_view(x)
  blocks$copy <- if (is_by_gene(view)) copy_by_cell(view, call)
  blocks
}

new_blocks <- function(source, genes, names, arg) {
  structure(
    list(
      source = source, cells = seq_len(ncol(source)), genes = genes, names = names,
      to_normalise = FALSE, arg = arg
    ),
    class = "escortr_blocks"
  )
}

is_blocks <- function(x) {
  inherits(x, "escortr_blocks")
}

is_delayed <- function(x) {
  isS4(x) && methods::is(x, "DelayedMatrix")
}

# The second is BPCells's class.
is_on_disk <- function(x) {
  is_delayed(x) || (isS4(x) && methods::is(x, "IterableMatrix"))
}

#' @export
#' @method dim escortr_blocks
dim.escortr_blocks <- function(x) {
  c(nrow(x$source), length(x$cells))
}

#' @export
#' @method dimnames escortr_blocks
dimnames.escortr_blocks <- function(x) {
  list(x$genes, x$names)
}

#' @export
#' @method [ escortr_blocks
`[.escortr_blocks` <- function(x, i, j, ...) {
  x$cells <- x$cells[j]
  x["names"] <- list(x$names[j])
  x
}

# log1p(counts per 10,000), in the form of `counts`: a double matrix, a dgCMatrix or blocks.
log_normalise <- function(counts, call = caller_env()) {
  if (is_blocks(counts)) {
    counts$to_normalise <- TRUE
    return(counts)
  }
  values <- call_rust(rs_log_normalise, counts, call = call)
  if (is.matrix(counts)) {
    attributes(values) <- attributes(counts)
    return(values)
  }
  counts@x <- values
  counts
}

# Merged samples may each lack some genes, which count as 0 there.
with_genes <- function(x, genes, own = rownames(x)) {
  if (identical(own, genes)) {
    return(x)
  }
  rows <- match(own, genes) - 1L
  wider <- compressed_columns(rows[x@i + 1L], x@p, x@x, c(length(genes), ncol(x)))
  dimnames(wider) <- list(genes, colnames(x))
  wider
}

is_pieces <- function(x) {
  inherits(x, "escortr_pieces")
}
