# The sample table of compareConditions(). A sample is a donor in a condition. It has a row, a
# pseudobulk, for each batch, time point or other level of the design in which it has cells.

max_samples <- 1000L
max_pseudobulks <- 4000L
min_sample_cells <- 5L
# Each continuous covariate of cells doubles the pseudobulks, so only this many split them.
max_splitting_covariates <- 3L

# `variables` has a row per cell, and `sample` and `condition` among its columns. Returns the
# `cells` that are used, the `pseudobulk` of each, and the `table` with a row per pseudobulk.
build_sample_table <- function(variables, call) {
  cells <- find_labelled_cells(variables)
  check_condition_count(variables$condition[cells], call)
  sample <- combine_codes(variables$condition[cells], variables$sample[cells])
  if (max(sample) > max_samples) {
    abort_input(c(
      "There are {max(sample)} samples, over the limit of {max_samples}.",
      i = "{.arg sample} is a cell's donor, animal or culture, and not its own name."
    ), call)
  }
  others <- lapply(variables[setdiff(names(variables), c("sample", "condition"))], `[`, cells)
  is_continuous <- vapply(others, function(values) {
    is.numeric(values) && length(unique(values)) > 2L * max(sample) + 20L
  }, logical(1))
  is_stray <- Reduce(`|`, c(
    list(tabulate(sample)[sample] < min_sample_cells),
    list(find_stray_cells(sample, as.integer(variables$sample[cells]))),
    lapply(others[!is_continuous], function(values) {
      find_stray_cells(combine_codes(sample, values), sample)
    })
  ))
  if (any(is_stray)) {
    cli::cli_inform(
      "{sum(is_stray)} stray cell{?s} {?is/are} left out: few cells of the same sample share their
       labels.",
      class = "escortr_stray_cells_message"
    )
  }
  check_condition_count(variables$condition[cells[!is_stray]], call)
  halves <- lapply(utils::head(others[is_continuous], max_splitting_covariates), function(values) {
    values > stats::median(values)
  })
  classes <- lapply(unname(c(list(sample), others[!is_continuous], halves)), `[`, !is_stray)
  pseudobulk <- do.call(combine_codes, classes)
  cells <- cells[!is_stray]
  if (max(pseudobulk) > max_pseudobulks) {
    abort_input(c(
      "The samples and {first_few(names(others))} give {max(pseudobulk)} combinations, over the
       limit of {max_pseudobulks}.",
      i = "Leave some of them out of the {.arg design}."
    ), call)
  }
  first <- cells[match(seq_len(max(pseudobulk)), pseudobulk)]
  table <- lapply(variables, function(values) {
    if (is.factor(values)) label_missing_level(values[first]) else values[first]
  })
  for (name in names(which(is_continuous))) {
    table[[name]] <- as.vector(rowsum(variables[[name]][cells], pseudobulk)) / tabulate(pseudobulk)
  }
  list(cells = cells, pseudobulk = pseudobulk, table = list2DF(table))
}

# A cell needs a condition, a sample and every number. A missing label is a level of its own.
find_labelled_cells <- function(variables) {
  required <- union(c("condition", "sample"), names(Filter(is.numeric, variables)))
  is_missing <- Reduce(`|`, lapply(variables[required], is.na))
  if (any(is_missing)) {
    cli::cli_inform(
      "{sum(is_missing)} cell{?s} without {paste('a', required, collapse = ' or ')}
       {cli::qty(sum(is_missing))}{?is/are} left out.",
      class = "escortr_unlabelled_cells_message"
    )
  }
  which(!is_missing)
}

label_missing_level <- function(labels) {
  labels <- addNA(droplevels(labels), ifany = TRUE)
  levels(labels)[is.na(levels(labels))] <- "(missing)"
  labels
}

check_condition_count <- function(condition, call) {
  conditions <- levels(droplevels(condition))
  if (length(conditions) < 2L) {
    abort_input(c(
      "{.arg condition} must have at least two values among the cells of {.arg fit}, each with a
       sample of {min_sample_cells} cells or more.",
      i = "It has {if (length(conditions) > 0L) first_few(conditions) else 'none'}."
    ), call)
  }
}

# Per cell, whether its `group` is a small remainder beside the largest group of its `parent`: under
# a twentieth of that, or under a quarter if it is too small to be a sample. Both are codes from 1.
find_stray_cells <- function(group, parent) {
  sizes <- tabulate(group)
  largest <- stats::ave(sizes, parent[match(seq_along(sizes), group)], FUN = max)
  (sizes < largest / ifelse(sizes < min_sample_cells, 4, 20))[group]
}
