# escort()'s inputs, checked and brought into one cell order.

# Returns an input as as_input() describes it. `given` holds the arguments of escort() that describe
# the data. `columns` names the annotations that hold the `batch`, the `clusters` and the `priors`.
read_escort_input <- function(given, params = list(), max_whole = Inf, call = caller_env()) {
  x <- given[["x"]]
  counts <- given[["counts"]]
  input <- as_input(as_dataset(x, counts, c("x", "counts"), call, given$assay, max_whole))
  annotations <- stored_annotations(x) %||% stored_annotations(counts)
  data_arg <- if (is.null(x)) "counts" else "x"
  cells <- index_cells(
    if (input$has_names) input$cells$name, ncol(input$values), data_arg, list(annotations)
  )
  input$cells$annotations <- align_annotations(annotations, cells, call)
  input$columns <- list()
  for (arg in intersect(c("clusters", "batch"), names(Filter(Negate(is.null), given)))) {
    labels <- (if (arg == "clusters") as_clusters else as_labels)(given[[arg]], cells, arg, call)
    column <- input$columns[[arg]] <- name_annotation(labels, input$cells$annotations, arg)
    input$cells$annotations[[column]] <- input$cells$annotations[[column]] %||% labels
    input$cells[[arg]] <- labels
  }
  input <- add_time(add_corrections(input, given$correct, cells, call), given$time, cells, call)
  input$cells$space <- as_space(given$space, x, counts, cells, call)
  embeddings <- with_stored_embeddings(given$embeddings, x, counts, call)
  input$supplied <- align_candidates(embeddings, cells, call)

  priors <- lapply(
    list(ends = given$ends, root = given$root), remove_name_suffixes, names(input$cells$annotations)
  )
  input$priors$root <- locate_prior_cells(priors$root, input$cells, "root", call)
  input$priors$ends <- locate_ends(priors$ends, function(end) {
    locate_prior_cells(end, input$cells, "ends", call)
  })
  input$columns$priors <- Find(
    function(name) name %in% names(annotations), unlist(lapply(priors, names), use.names = FALSE)
  )
  remove_empty_cells(input, data_arg, params, call)
}

input_arguments <- c(
  "x", "counts", "assay", "embeddings", "root", "ends", "clusters", "batch", "correct", "space",
  "time"
)

# The row of a per-cell table for each of `cells`.
match_table_rows <- function(names, count, cells, arg, call) {
  match_cells(names, count, cells$names, cells$count, arg, cells$arg, extra_ok = TRUE, call = call)
}

# The column of the result's annotations that holds `labels`: `name`, unless others have that.
name_annotation <- function(labels, annotations, name) {
  same <- identical(as.character(annotations[[name]] %||% labels), as.character(labels))
  if (same) name else utils::tail(make.unique(c(names(annotations), name)), 1L)
}

align_annotations <- function(annotations, cells, call) {
  if (length(annotations) == 0L) {
    return(list2DF(nrow = cells$count))
  }
  rows <- match_table_rows(annotated_names(annotations), nrow(annotations), cells, "counts", call)
  if (identical(rows, seq_len(nrow(annotations)))) annotations else subset_rows(annotations, rows)
}

# `embeddings`, with each name in it replaced by the data's own reduction of that name.
with_stored_embeddings <- function(embeddings, x, counts, call, arg = "embeddings") {
  if (is.character(embeddings) && is.null(dim(embeddings))) {
    embeddings <- as.list(embeddings)
  }
  if (!rlang::is_bare_list(embeddings) || is_prepared(embeddings)) {
    return(embeddings)
  }
  for (i in which(vapply(embeddings, rlang::is_string, logical(1)))) {
    stored <- c(stored_embeddings(x), stored_embeddings(counts))
    name <- embeddings[[i]]
    result <- check_stored_name(name, unique(names(stored)), "stored reduction", arg, call)
    names(embeddings) <- rlang::names2(embeddings)
    names(embeddings)[i] <- if (nzchar(names(embeddings)[i])) names(embeddings)[i] else name
    embeddings[[i]] <- stored_coordinates(stored[[result]], arg, call)
  }
  embeddings
}

# A named list of embeddings (matrices) and finished trajectories, in the data's cell order.
align_candidates <- function(embeddings, cells, call) {
  if (!is.null(embeddings) && (!rlang::is_bare_list(embeddings) || is_prepared(embeddings))) {
    embeddings <- list(embeddings)
  }
  given <- rlang::names2(embeddings)
  given[given == ""] <- paste("Embedding", which(given == ""))
  in_order <- function(candidate, name) {
    arg <- paste0("embeddings[[", first_few(name), "]]")
    candidate <- as_candidate(candidate, arg, call)
    points <- get_points(candidate)
    subset_candidate(candidate, match_table_rows(rownames(points), nrow(points), cells, arg, call))
  }
  stats::setNames(Map(in_order, embeddings, given), given)
}

as_candidate <- function(candidate, arg, call) {
  holds_points <- !isS4(candidate) || inherits(candidate, c("Matrix", "DimReduc"))
  if (length(dim(candidate)) == 2L && holds_points) {
    return(as_embedding(candidate, arg = arg, call = call))
  }
  rlang::try_fetch(asTrajectory(candidate), escortr_error = function(cause) {
    cli::cli_abort(
      "{.arg {arg}} is neither an embedding nor a finished fit with one.",
      class = c("escortr_input_error", "escortr_error"), parent = cause, call = call
    )
  })
}

# Adds each cell's time, and its rank among the distinct times.
add_time <- function(input, time, cells, call) {
  if (!is.null(time)) {
    values <- align_cell_values(time, cells, "time", call)
    input$cells$time_rank <- rank_time_points(values, call)
    input$cells$time_value <- encode_time(values, input$cells$time_rank)
    if (!rlang::is_string(time) && is.null(input$cells$annotations[["time"]])) {
      input$cells$annotations$time <- values
    }
  }
  input
}

# Adds the gene sets in `correct`, and its other covariates as a table and as a matrix.
add_corrections <- function(input, correct, cells, call) {
  items <- list_covariates(correct, cells$count)
  gene_sets <- vapply(items, function(item) {
    if (rlang::is_string(item)) match_gene_set(item) else NA_character_
  }, "")
  input$corrections <- lapply(rlang::set_names(names(gene_set_names)), `%in%`, gene_sets)
  input$cells$covariates <- align_covariates(items[is.na(gene_sets)], cells, "correct", call)
  input$cells$covariate_matrix <- encode_covariates(input$cells$covariates, "correct", call)
  input
}

gene_set_names <- c(cell_cycle = "cell cycle", mitochondria = "mitochondria")

match_gene_set <- function(name) {
  spellings <- c(
    cellcycle = "cell_cycle", cycle = "cell_cycle", mitochondria = "mitochondria",
    mitochondrial = "mitochondria"
  )
  unname(spellings[gsub("[ ._-]", "", tolower(name))])
}

# The user's integrated components, in the data's cell order.
as_space <- function(space, x, counts, cells, call) {
  if (is.null(space)) {
    return(NULL)
  }
  if (rlang::is_string(space)) {
    space <- with_stored_embeddings(space, x, counts, call, "space")[[1L]]
  }
  space <- stored_coordinates(space, "space", call)
  space <- numeric_matrix(space, "cells x dimensions", "space", call)
  leading <- seq_len(min(ncol(space), max_dimensions))
  space <- as_embedding(space[, leading, drop = FALSE], 3L, "space", call)
  unname(subset_rows(space, match_table_rows(rownames(space), nrow(space), cells, "space", call)))
}
