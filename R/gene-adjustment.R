# The cells that trajectoryGenes() tests in, and what it adjusts for.

# The indices among the fit's cells, which `index` describes, of those that `cells` selects.
select_cells <- function(cells, index, call = caller_env()) {
  if (is.null(cells)) {
    return(seq_len(index$count))
  }
  annotations <- list_annotation_names(index$annotations)
  if (is.numeric(cells) && !any(names(cells) %in% annotations)) {
    cells <- mark_indices(cells, index$orders[[length(index$orders)]]$count, call)
  }
  names(cells) <- names(remove_name_suffixes(cells, annotations))
  if (rlang::is_named(cells) && all(names(cells) %in% annotations)) {
    matches <- Map(split(cells, names(cells)), f = function(values) {
      align_cell_values(names(values)[1L], index, "cells", call) %in% unlist(values)
    })
    return(which(Reduce(`&`, matches)))
  }
  if (is.character(cells) && any(cells %in% index$names)) {
    return(match_cell_names(cells, index, call))
  }
  is_selected <- align_cell_values(cells, index, "cells", call)
  if (!is.logical(is_selected)) {
    abort_input(
      "{.arg cells} must be names of cells, a logical per cell, or an annotation's value as in
       {.code c(genotype = \"KO\")}.",
      call
    )
  }
  which(is_selected)
}

match_cell_names <- function(cells, index, call) {
  unknown <- setdiff(cells, c(index$names, index$data_names))
  if (length(unknown) > 0L) {
    abort_input("{.arg cells} names unknown cells: {first_few(unknown)}.", call)
  }
  which(index$names %in% cells)
}

mark_indices <- function(indices, count, call) {
  if (!all(indices %in% seq_len(count))) {
    abort_input("Numbers in {.arg cells} must be indices from 1 to {count}.", call)
  }
  seq_len(count) %in% indices
}

max_strata <- 24L
max_covariate_classes <- 8L
min_stratum_cells <- 30L

# The curves have a level per stratum: the `batch`, split by each covariate or its quantiles as far
# as the limits allow. The tests also adjust linearly for all `covariates`.
build_adjustment <- function(batch, covariates, data, call = caller_env()) {
  strata <- rank_densely(batch)
  limit <- min(max(max_strata, 2L * max(strata)), length(batch) %/% min_stratum_cells)
  for (values in covariates[order(vapply(covariates, is.numeric, logical(1)))]) {
    if (is.numeric(values)) {
      class_count <- min(max(limit %/% max(strata), 1L), max_covariate_classes)
      edges <- stats::quantile(values, seq_len(class_count - 1L) / class_count, na.rm = TRUE)
      values <- findInterval(values, edges, left.open = TRUE)
    }
    finer <- combine_codes(strata, values)
    strata <- if (sum(tabulate(finer) >= min_sample_cells) <= limit) finer else strata
  }
  # Log-normalised values keep a trace of depth, and no offset can remove it.
  log_depth <- log1p(data$detected)
  depth <- if (data$scale == "normalised") outer(log_depth - mean(log_depth), 1:3, `^`)
  # Codes must have no gaps, and a stratum of empty cells alone would have no anchor.
  strata[!data$filled] <- strata[data$filled][1L]
  list(
    batch = rank_densely(strata),
    covariates = cbind(
      matrix(0, length(batch), 0L), encode_covariates(covariates, "covariates", call), depth
    )
  )
}
