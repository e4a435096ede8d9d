# The input of the steps, and subsets of its cells.

# From a data set of as_dataset(). An input is a list of:
# - `values` and `counts`, genes x cells, with the genes' `symbols`;
# - `cells`, whose every element has a value or a row per cell;
# - `priors`, whose every element holds cell indices;
# - `supplied`, the user's own candidates;
# - and what describes the whole, such as the `corrections` to make.
as_input <- function(dataset) {
  names <- colnames(dataset$values) %||% colnames(dataset$counts)
  c(dataset[setdiff(names(dataset), c("detected", "totals"))], list(
    cells = list(
      name = names %||% as.character(seq_len(ncol(dataset$values))),
      detected = dataset$detected, total = dataset$totals
    ),
    priors = list(ends = list()), has_names = !is.null(names),
    corrections = list(cell_cycle = TRUE, mitochondria = TRUE)
  ))
}

subset_rows <- function(x, rows) {
  if (is.null(dim(x))) x[rows, drop = TRUE] else x[rows, , drop = FALSE]
}

# An embedding or a trajectory.
subset_candidate <- function(candidate, rows) {
  if (is.matrix(candidate)) {
    return(subset_rows(candidate, rows))
  }
  parts <- intersect(c("Embedding", "pse", "clusters", "weights", "fates"), names(candidate))
  candidate[parts] <- lapply(candidate[parts], function(part) {
    if (is.factor(part)) part[rows] else subset_rows(part, rows)
  })
  candidate
}

subset_input <- function(input, rows) {
  input$values <- input$values[, rows, drop = FALSE]
  input$counts <- input$counts[, rows, drop = FALSE]
  input$cells <- lapply(input$cells, subset_rows, rows)
  input$priors <- rapply(input$priors, function(cells) which(rows %in% cells), how = "replace")
  input$supplied <- lapply(input$supplied, subset_candidate, rows)
  input
}

# As subset_input(), in memory.
load_input <- function(input, rows, call) {
  if (!is_blocks(input$values)) {
    return(input)
  }
  part <- subset_input(input, rows)
  part$counts <- in_memory(part$counts, call)
  from_counts <- input$values$to_normalise && identical(input$values$source, input$counts$source)
  part$values <- if (from_counts) log_normalise(part$counts, call) else in_memory(part$values, call)
  colnames(part$values) <- part$cells$name
  part
}

# Per column of `values`, why it is empty, or NA. It is an error if the cells are in rows.
flag_barcodes <- function(values, detected, totals, params, call) {
  # Barcodes as column names show the orientation. Otherwise some columns do.
  names <- utils::head(colnames(values), 100L) %||% ""
  sample <- if (mean(grepl("[ACGT]{8}|^[Cc]ell", names, useBytes = TRUE)) <= 0.5) values
  if (is_blocks(sample)) {
    sample <- in_memory(sample[, seq_len(min(ncol(sample), 2000L))], call)
  }
  call_rust(rs_check_barcodes, sample, as.double(detected), totals, params, call = call)
}

# Removes the barcodes without counts and the empty droplets, which `empty` then describes.
remove_empty_cells <- function(input, data_arg, params, call) {
  cells <- input$cells
  flags <- flag_barcodes(input$counts %||% input$values, cells$detected, cells$total, params, call)
  indices <- which(!is.na(flags))
  empty <- list(
    names = cells$name[indices], indices = indices, droplets = sum(flags %in% "droplet")
  )
  if (length(indices) > 0L) {
    cli::cli_inform(
      "{describe_empty_cells(empty$names, empty$droplets)}",
      class = "escortr_empty_cells_message"
    )
    check_enough_cells(sum(is.na(flags)), min_cells, data_arg, call)
    input <- subset_input(input, which(is.na(flags)))
    if (identical(input$priors$root, integer()) || any(lengths(input$priors$ends) == 0L)) {
      abort_input("{.arg root} and {.arg ends} must hold cells that have counts.", call)
    }
  }
  input$empty <- empty
  input
}

describe_empty_cells <- function(names, droplet_count) {
  if (droplet_count == 0L) {
    return(cli::pluralize(
      "{length(names)} cell{?s} without counts {?is/are} set aside: {first_few(names)}."
    ))
  }
  paste(
    count_text(length(names)), "empty droplets are set aside: they hold far fewer genes than the",
    "cells. A filtered matrix tells the two apart more finely."
  )
}
