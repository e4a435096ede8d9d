# A data set as step 1 and escort() need it: normalised values, with the counts if there are any.

min_cells <- 10L

# Either of `normalised` and `counts` may be NULL, or a container. Returns `values`, `counts` in the
# same cell order (or NULL), whether the values were made `from_counts`, per cell `detected` and
# `totals`, and per gene of `values` its `symbols`, if the data hold any beside the row names.
# `args` names the two as the user knows them.
# Matrices of more than `max_whole` cells come back as blocks.
as_dataset <- function(normalised, counts, args, call = caller_env(), assay = NULL,
                       max_whole = Inf, min_count = min_cells) {
  symbols <- lapply(list(normalised, counts), attr, "symbols", exact = TRUE)
  if (is_container(normalised, call)) {
    stored <- stored_genes(normalised, assay, args[1], call)
    symbols[1L] <- list(stored$symbols)
    if (is.null(counts)) {
      args[2] <- args[1]
    }
    whole <- ncol(normalised) <= max_whole
    counts <- assay_counts(counts %||% fetch_layer(stored, "counts", whole), NULL, args[2], call)
    only_counts <- identical(stored$normalised, stored$counts)
    normalised <- if (!only_counts) fetch_layer(stored, "normalised", whole)
  } else if (is_container(counts, call)) {
    stored <- stored_genes(counts, assay, args[2], call)
    symbols[2L] <- list(stored$symbols)
    counts <- stored_counts(stored, assay, args[2], call)
  } else {
    check_no_assay(assay, call)
  }
  if (isTRUE(ncol(normalised %||% counts) > max_whole)) {
    normalised <- if (!is.null(normalised)) as_blocks(normalised, args[1], call)
    counts <- if (!is.null(counts)) as_blocks(counts, args[2], call)
  }
  dataset <- scan_dataset(normalised, counts, args, min_count, call)
  dataset$symbols <- symbols_of_rows(symbols[[1L]] %||% symbols[[2L]], dataset$values)
  dataset
}

# To name an assay is to ask for it, whatever it holds.
stored_genes <- function(x, assay, arg, call) {
  stored <- stored_assay(x, assay, call)
  if (is.null(assay)) {
    check_has_genes(stored$features, arg, call)
  }
  stored
}

scan_dataset <- function(normalised, counts, args, min_count, call) {
  if (is.null(normalised) && is.null(counts)) {
    abort_input("Give the expression matrix as {.arg {args[1]}} or {.arg {args[2]}}.", call)
  }
  if (!is.null(counts)) {
    counts <- scan_counts(counts, min_count, args[2], call)
  }
  if (is.null(normalised)) {
    values <- log_normalise(counts$values, call)
    return(list(
      values = values, counts = counts$values, detected = counts$detected, totals = counts$total,
      from_counts = TRUE
    ))
  }
  normalised <- scan_expression(normalised, min_count, args[1], call)
  normalised <- normalise_kinds(normalised, c("counts", "unlogged"), args[1], call)
  from_counts <- !is.null(normalised[["counts"]])
  if (is.null(counts)) {
    # Centred values say nothing of depth.
    centred <- any(normalised$has_negatives)
    detected <- if (centred) rep(1L, ncol(normalised$values)) else normalised$detected
    return(list(
      values = normalised$values, counts = normalised[["counts"]], detected = detected,
      totals = normalised$total, from_counts = from_counts
    ))
  }
  values <- normalised$values
  positions <- match_cells(
    colnames(counts$values), ncol(counts$values), colnames(values), ncol(values), args[2], args[1],
    extra_ok = TRUE, call = call
  )
  in_order <- identical(positions, seq_len(ncol(counts$values)))
  list(
    values = values,
    counts = if (in_order) counts$values else counts$values[, positions, drop = FALSE],
    detected = counts$detected[positions], totals = counts$total[positions],
    from_counts = from_counts
  )
}
