# Reads blocks: all of them in turn, or some cells into memory.

values_per_block <- 1.25e7

sparse_block_factor <- 4

# `cells` in runs that each fit in a block.
cell_blocks <- function(source, cells) {
  values <- if (is_delayed(source)) {
    DelayedArray::getAutoBlockLength("double") * sparse_block_factor^DelayedArray::is_sparse(source)
  } else {
    values_per_block
  }
  width <- max(values %/% max(nrow(source), 1L), 1)
  lapply(seq(0, max(length(cells) - 1, 0), by = width), function(before) {
    cells[before + seq_len(min(width, length(cells) - before))]
  })
}

# Some columns of the source, as a double matrix or a dgCMatrix.
read_columns <- function(x, cells, call) {
  if (is_pieces(x$source)) {
    return(read_pieces(x$source, cells, call))
  }
  if (is_on_disk(x$source)) {
    return(as_borrowable(read_stored_block(x, cells, call), x$arg, call))
  }
  as_borrowable(x$source[, cells, drop = FALSE], x$arg, call)
}

read_stored_block <- function(x, cells, call) {
  explain <- function(error) {
    cli::cli_abort(
      c(
        "The values of {.arg {x$arg}} cannot be read from disk.",
        i = "Its file has moved or is damaged, or its sparse matrix is not valid."
      ),
      class = c("escortr_input_error", "escortr_error"), parent = error, call = call
    )
  }
  view <- file_view(x$source)
  rlang::try_fetch(error = explain, {
    (if (!is.null(view)) read_directly(view, cells, x$copy, call)) %||% realise(x$source, cells)
  })
}

# Some cells of a matrix on disk, as its own package reads them.
realise <- function(source, cells) {
  block <- source[, cells, drop = FALSE]
  is_dense <- is_delayed(block) && !DelayedArray::is_sparse(block)
  if (is_dense) as.matrix(block) else methods::as(block, "dgCMatrix")
}

# Whether Rust can read the source of these blocks where it lies.
can_borrow <- function(x) {
  is.double(x$source) || methods::is(x$source, "dgCMatrix")
}

# A list of `measure`'s results, for consecutive parts of the whole source.
over_blocks <- function(x, measure, progress = NULL, call = caller_env()) {
  if (can_borrow(x)) {
    return(list(measure(x$source)))
  }
  if (is_pieces(x$source)) {
    return(over_pieces(x$source, measure, progress, call))
  }
  lapply(cell_blocks(x$source, seq_len(ncol(x$source))), function(cells) {
    if (!is.null(progress)) {
      progress(cells[1L] - 1L)
    }
    result <- measure(read_columns(x, cells, call))
    # A block that outlived a collection would need a full one, which takes longer than reading it.
    gc(full = FALSE)
    result
  })
}

# As rs_summarise_cells(), for any matrix.
summarise_cells <- function(x, call) {
  summarise <- function(block) call_rust(rs_summarise_cells, block, call = call)
  if (!is_blocks(x)) {
    return(summarise(x))
  }
  joined <- do.call(Map, c(list(c), over_blocks(x, summarise, call = call)))
  cells <- lapply(joined[!names(joined) %in% c("has_fractions", "kind")], `[`, x$cells)
  cells$has_fractions <- any(joined$has_fractions)
  c(cells, list(kind = rs_classify_values(cells)))
}

# Blocks as a double matrix or a dgCMatrix; anything else as it is.
in_memory <- function(x, call = caller_env()) {
  if (!is_blocks(x)) {
    return(x)
  }
  values <- if (is_on_disk(x$source)) read_from_disk(x, call) else read_columns(x, x$cells, call)
  dimnames(values) <- dimnames(x)
  if (x$to_normalise) log_normalise(values, call) else values
}

read_from_disk <- function(x, call) {
  read <- function(cells) as_sparse(read_columns(x, cells, call), x$arg, call)
  # Files are read fastest in their own order.
  stored <- sort(x$cells)
  blocks <- cell_blocks(x$source, stored)
  first <- read(blocks[[1L]])
  # Twelve bytes a value, in the pieces and in the whole.
  check_memory(
    24 * length(first@x) / max(ncol(first), 1L) * ncol(x),
    paste("Reading", count_text(ncol(x)), "cells from disk"),
    "Pass fewer cells. Only {.fn escort} works on a matrix without loading it.", call
  )
  whole <- bind_columns(c(list(first), lapply(blocks[-1L], read)), call)
  # R would keep the pieces for a while, and Rust cannot ask for their room.
  gc()
  if (is.unsorted(x$cells)) whole[, match(x$cells, stored), drop = FALSE] else whole
}

read_pieces <- function(pieces, cells, call) {
  stored <- sort(cells)
  widths <- vapply(pieces, ncol, integer(1))
  own_columns <- function(piece, before) {
    columns <- stored[stored > before & stored <= before + ncol(piece)] - before
    if (length(columns) == 0L) {
      return(sparse_columns(numeric(), nrow(pieces)))
    }
    own <- if (identical(columns, seq_len(ncol(piece)))) piece else piece[, columns, drop = FALSE]
    with_genes(in_memory(own, call), attr(pieces, "genes"))
  }
  joined <- bind_columns(Map(own_columns, unclass(pieces), cumsum(widths) - widths), call)
  if (is.unsorted(cells)) joined[, match(cells, stored), drop = FALSE] else joined
}

# As over_blocks().
over_pieces <- function(pieces, measure, progress, call) {
  widths <- vapply(pieces, ncol, integer(1))
  of_piece <- function(piece, before) {
    if (!is_blocks(piece)) {
      return(list(measure(piece)))
    }
    report <- if (!is.null(progress)) function(done) progress(before + done)
    over_blocks(piece, progress = report, call = call, function(block) {
      measure(with_genes(as_sparse(block, "x", call), attr(pieces, "genes"), piece$genes))
    })
  }
  unlist(Map(of_piece, unclass(pieces), cumsum(widths) - widths), recursive = FALSE)
}
