# The design of compareConditions(): one model matrix for the sample table, and a hypothesis for
# each contrast.

# The variables that the design may use, as a data frame with a row per cell. `labels` holds the
# `condition` and the `sample`, and `cells` is from index_fit_cells().
collect_design_variables <- function(fit, labels, covariates, design, cells, call) {
  fitted <- lapply(list(batch = corrected_batch(fit), time = fit[["time"]]), function(values) {
    if (is.factor(values)) factor(values, ordered = FALSE) else values
  })
  covariates <- expand_sample_rows(covariates, labels$sample, cells)
  given <- as.list(resolve_covariates(covariates, fit, cells, call))
  names(given) <- utils::tail(make.unique(c(names(labels), names(given))), length(given))
  variables <- c(labels, Filter(length, fitted[setdiff(names(fitted), names(given))]), given)
  if (is.null(design)) {
    return(list2DF(variables))
  }
  if (!rlang::is_formula(design, lhs = FALSE) || "." %in% all.vars(design)) {
    abort_input(
      "{.arg design} must be a formula such as {.code ~ batch + condition}, not
       {describe(design)}.",
      call
    )
  }
  annotations <- list_annotation_names(cells$annotations)
  others <- lapply(rlang::set_names(setdiff(all.vars(design), names(variables))), function(name) {
    values <- if (!name %in% annotations) get0(name, environment(design))
    if (is.atomic(values) && length(values) > 1L) values else name
  })
  variables <- c(variables, align_covariates(others, cells, "design", call))
  list2DF(variables[union(names(labels), all.vars(design))])
}

# A data frame with a row per label of `sample` becomes a list of values per cell.
expand_sample_rows <- function(covariates, sample, cells) {
  is_per_sample <- is.data.frame(covariates) && nrow(covariates) < cells$count &&
    any(levels(sample) %in% annotated_names(covariates))
  if (!is_per_sample) {
    return(covariates)
  }
  rows <- match(sample, rownames(covariates))
  lapply(covariates, function(values) stats::setNames(values[rows], cells$names))
}

# The condition, every other variable that varies, and the donor if most are in several conditions.
build_default_formula <- function(table) {
  conditions_per_donor <- rowSums(table(table$sample, table$condition) > 0L)
  varying <- names(Filter(function(values) length(unique(values)) > 1L, table))
  is_paired <- "sample" %in% varying && mean(conditions_per_donor > 1L) >= 0.5
  names <- c("condition", if (is_paired) "sample", setdiff(varying, c("condition", "sample")))
  terms <- Reduce(function(left, right) call("+", left, right), lapply(names, as.name))
  stats::as.formula(call("~", terms), baseenv())
}

# Returns the `table`, the `formula`, its `terms` and `matrix`, and `predict`, which gives the
# matrix for an edited table.
build_model <- function(table, formula, call) {
  abort_model <- function(error) {
    cli::cli_abort(
      "The model matrix of {.arg design} cannot be built. Each of its factors needs two levels.",
      class = c("escortr_input_error", "escortr_error"), parent = error, call = call
    )
  }
  rlang::try_fetch(error = abort_model, {
    frame <- stats::model.frame(formula, table, na.action = stats::na.fail)
    terms <- stats::terms(frame)
    levels <- stats::.getXlevels(terms, frame)
    coding <- lapply(levels, function(factor) "contr.treatment")
    predict <- function(table) {
      frame <- stats::model.frame(terms, table, xlev = levels)
      stats::model.matrix(terms, frame, contrasts.arg = if (length(coding) > 0L) coding)
    }
    matrix <- predict(table)
  })
  if (!all(is.finite(matrix))) {
    abort_input("The model matrix of {.arg design} has NaN or Inf.", call)
  }
  list(table = table, formula = formula, terms = terms, matrix = matrix, predict = predict)
}

# The variables in each term of a model, by the term's label.
list_term_variables <- function(model) {
  labels <- attr(model$terms, "term.labels")
  lapply(rlang::set_names(labels), function(label) all.vars(str2lang(label)))
}

encode_indicators <- function(codes) {
  1 * outer(codes, unique(codes), "==")
}

# The columns of the model for some `terms`, split into those that the contrast `weights`
# (coefficients x contrasts) tests and the `nuisance`. `rank` counts the estimable contrasts.
split_model <- function(model, weights, terms) {
  kept <- attr(model$matrix, "assign") %in% c(0L, terms)
  matrix <- model$matrix[, kept, drop = FALSE]
  weights <- weights[kept, , drop = FALSE]
  used <- rowSums(weights != 0) > 0L
  complement <- qr.Q(qr(weights[used, , drop = FALSE]), complete = TRUE)
  nuisance <- cbind(
    matrix[, !used, drop = FALSE],
    matrix[, used, drop = FALSE] %*% complement[, -seq_len(ncol(weights)), drop = FALSE]
  )
  tested <- matrix %*% weights %*% solve(crossprod(weights))
  rank <- count_rank(nuisance, tested) - count_rank(nuisance)
  list(nuisance = unname(nuisance), tested = unname(tested), rank = rank)
}

# The indices of the terms that `contrast` has a weight in.
find_tested_terms <- function(model, contrast) {
  setdiff(attr(model$matrix, "assign")[rowSums(contrast$weights != 0) > 0L], 0L)
}

# The terms that a `contrast` can be adjusted for, and the names of the `confounded` ones. Only the
# `optional` ones may be left out of the test over all.
select_terms <- function(model, contrast, optional) {
  labels <- attr(model$terms, "term.labels")
  terms <- find_tested_terms(model, contrast)
  for (term in setdiff(seq_along(labels), terms)) {
    # A test over all conditions keeps a term while any difference stays estimable. Donors that are
    # nested in groups would hide all differences between the groups.
    required <- if (labels[term] == "sample") ncol(contrast$weights) else 1L
    if (split_model(model, contrast$weights, c(terms, term))$rank >= required) {
      terms <- c(terms, term)
    }
  }
  if (ncol(contrast$weights) > 1L && "sample" %in% setdiff(labels[-terms], optional)) {
    terms <- seq_along(labels)
  }
  list(terms = sort(terms), confounded = gsub("^`|`$", "", labels[-terms]))
}

# Codes of the smallest groups that split neither partition.
join_partitions <- function(first, second) {
  repeat {
    joined <- stats::ave(stats::ave(first, second, FUN = min), first, FUN = min)
    if (identical(joined, first)) {
      return(rank_densely(joined))
    }
    first <- joined
  }
}

# What Rust needs to test a `contrast`, with its description. Terms that are confounded with it are
# dropped if they are among the `optional` ones, and otherwise are an error.
build_hypothesis <- function(contrast, model, optional, call) {
  selected <- select_terms(model, contrast, optional)
  confounded <- selected$confounded
  hypothesis <- split_model(model, contrast$weights, selected$terms)
  if (hypothesis$rank == 0L || !all(confounded %in% optional)) {
    causes <- if (hypothesis$rank > 0L) setdiff(confounded, optional) else all.vars(model$formula)
    abort_confounded(contrast$name, causes, call)
  }
  c(hypothesis, find_replicates(hypothesis, contrast, model, "batch" %in% confounded), list(
    conditions = contrast$conditions, name = contrast$name, condition = contrast$condition,
    confounded = setdiff(confounded, "sample"),
    terms = attr(model$terms, "term.labels")[selected$terms]
  ))
}

abort_confounded <- function(name, causes, call) {
  abort_input(c(
    "The contrast {first_few(name)} cannot be estimated: it is confounded with
     {first_few(causes)}.",
    i = "Leave that out of {.arg design} or {.arg covariates}, or choose another {.arg contrast}."
  ), call)
}

# Each pseudobulk's `replicate`, the `unit` that those are, and their degrees of freedom, `df`. A
# contrast within donors has a replicate for each level of its own factors in each sample.
find_replicates <- function(hypothesis, contrast, model, shares_batch_effect) {
  table <- model$table
  with_donors <- cbind(hypothesis$nuisance, encode_indicators(table$sample))
  rank_within <- count_rank(with_donors, hypothesis$tested) - count_rank(with_donors)
  tested_terms <- find_tested_terms(model, contrast)
  factors <- Filter(is.factor, table[unique(unlist(list_term_variables(model)[tested_terms]))])
  samples <- do.call(combine_codes, unname(c(table[c("condition", "sample")], factors)))
  replicate <- if (rank_within == hypothesis$rank) samples else combine_codes(table$sample)
  unit <- if (max(replicate) < max(samples)) "donors" else "samples"
  if (shares_batch_effect) {
    by_batch <- join_partitions(replicate, table$batch)
    unit <- if (max(by_batch) < max(replicate)) "batches" else unit
    replicate <- by_batch
  }
  columns <- cbind(hypothesis$nuisance, hypothesis$tested)
  df <- count_rank(columns, encode_indicators(replicate)) - count_rank(columns)
  list(replicate = replicate, unit = unit, df = df)
}

# Returns the `hypotheses`, and the `record` of the design that a result stores. `given` names the
# covariates that the user asked for.
build_design <- function(table, design, contrast, given, call) {
  model <- build_model(table, design %||% build_default_formula(table), call)
  contrasts <- build_contrasts(model, contrast, call)
  optional <- if (is.null(design)) setdiff(names(table), given)
  hypotheses <- lapply(contrasts, build_hypothesis, model, optional, call)
  decomposition <- qr(model$matrix)
  record <- list(
    formula = deparse1(model$formula), samples = table, matrix = model$matrix[, , drop = FALSE],
    aliased = colnames(model$matrix)[decomposition$pivot[-seq_len(decomposition$rank)]],
    contrasts = stats::setNames(
      lapply(contrasts, `[[`, "weights"), get_field(hypotheses, "name", "")
    ),
    tests = data.frame(
      contrast = get_field(hypotheses, "name", ""),
      terms = vapply(hypotheses, function(one) toString(one$terms), ""),
      replicates = get_field(hypotheses, "unit", ""), df = get_field(hypotheses, "df", 1L)
    ),
    caveats = describe_confounding(hypotheses)
  )
  for (caveat in record$caveats) {
    cli::cli_warn("{caveat}", class = c("escortr_confounded_warning", "escortr_warning"))
  }
  list(hypotheses = hypotheses, record = record)
}

# A sentence per variable that some contrasts could not be adjusted for.
describe_confounding <- function(hypotheses) {
  variables <- unique(unlist(lapply(hypotheses, `[[`, "confounded")))
  vapply(as.character(variables), USE.NAMES = FALSE, FUN.VALUE = "", function(variable) {
    affected <- Filter(function(one) variable %in% one$confounded, hypotheses)
    paste0(
      "The condition is confounded with ", first_few(variable), " in ",
      first_few(vapply(affected, `[[`, "", "name")), ", which is not adjusted for it.",
      if (variable != "batch") {
        " A difference may be due to either."
      } else if (all(vapply(affected, `[[`, 1L, "df") == 0L)) {
        " Nothing tells a condition from its batch, so there are no p-values."
      } else if (any(vapply(affected, `[[`, "", "unit") == "batches")) {
        " The batches are the replicates, since the samples of a batch share its effect."
      },
      if (variable != "time") {
        " Correcting the fit for it may have removed real differences from the trajectory."
      }
    )
  })
}
