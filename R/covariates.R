# Covariates of cells, as `correct` and `covariates` take them.

max_covariate_levels <- 50L

# `covariates` as a list, each item of which is a value per cell or the name of an annotation.
list_covariates <- function(covariates, cell_count) {
  if (isFALSE(covariates)) {
    return(list())
  }
  if (is.matrix(covariates) || methods::is(covariates, "DataFrame")) {
    covariates <- as.data.frame(covariates)
  }
  if (is.data.frame(covariates)) {
    return(lapply(covariates, stats::setNames, annotated_names(covariates)))
  }
  # A character vector holds either names of annotations or a label per cell.
  holds_names <- is.character(covariates) && length(covariates) < cell_count &&
    (length(covariates) < min_cells || anyDuplicated(covariates) == 0L)
  items <- if (holds_names || is.list(covariates)) as.list(covariates) else list(covariates)
  Filter(Negate(is.null), items)
}

# A data frame of numbers and factors, with a row per cell of `cells`, from list_covariates().
align_covariates <- function(items, cells, arg, call) {
  names <- rlang::names2(items)
  is_annotation <- vapply(items, rlang::is_string, logical(1)) & !nzchar(names)
  names[is_annotation] <- unlist(items[is_annotation])
  names[!nzchar(names)] <- paste0("covariate", which(!nzchar(names)))
  columns <- Map(items, names, f = function(item, name) {
    values <- align_cell_values(item, cells, arg, call)
    if (any(is.infinite(values)) || all(is.na(values))) {
      abort_input("The covariate {first_few(name)} in {.arg {arg}} has Inf, or only NA.", call)
    }
    if (is.numeric(values)) as.double(values) else factor(values, ordered = FALSE)
  })
  list2DF(stats::setNames(columns, make.unique(names)), nrow = cells$count)
}

# The covariates of a test: those given, or with `NULL` those that the fit was corrected for.
resolve_covariates <- function(covariates, fit, cells, call = caller_env()) {
  if (is.null(covariates)) {
    return(fit$covariates)
  }
  align_covariates(list_covariates(covariates, cells$count), cells, "covariates", call)
}

# Cells x numeric columns, or NULL. A cell without a value takes the median, or a level of its own.
encode_covariates <- function(table, arg, call) {
  columns <- Map(table, names(table), f = function(values, name) {
    if (anyNA(values)) {
      cli::cli_inform(
        "The covariate {first_few(name)} has no value for {sum(is.na(values))} cell{?s}.",
        class = "escortr_unlabelled_cells_message"
      )
    }
    if (is.numeric(values)) {
      return(replace(values, is.na(values), stats::median(values, na.rm = TRUE)))
    }
    labels <- addNA(droplevels(values), ifany = TRUE)
    if (nlevels(labels) > max_covariate_levels) {
      abort_input(c(
        "A covariate in {.arg {arg}} has {nlevels(labels)} labels; the limit is
         {max_covariate_levels}.",
        i = "Pass it as {.arg batch}."
      ), call)
    }
    1 * outer(as.integer(labels), seq_len(nlevels(labels)), "==")
  })
  unname(do.call(cbind, unname(columns)))
}

# Codes from 1 for each distinct combination of the vectors given, in their lexicographic order.
combine_codes <- function(...) {
  Reduce(x = list(...), init = 1L, function(codes, values) {
    values <- if (is.factor(values)) as.integer(values) else values
    values <- match(values, sort(unique(values), na.last = TRUE))
    rank_densely((codes - 1) * max(values) + values)
  })
}
