# The contrasts of compareConditions(). Each has a `name`, `weights` (coefficients x contrasts), the
# codes of the `conditions` that it compares, and the `condition` that its effect is named after.

overall_contrast <- "all"

# `model` is from build_model(). The test over all comes first, if it spans several contrasts.
build_contrasts <- function(model, contrast, call) {
  conditions <- levels(model$table$condition)
  predictions <- predict_conditions(model, call)
  means <- do.call(cbind, lapply(predictions, colMeans))
  differences <- lapply(predictions[-1L], function(own) unique(own - predictions[[1L]]))
  differences <- t(do.call(rbind, differences))
  decomposition <- qr(differences)
  overall <- differences[, decomposition$pivot[seq_len(decomposition$rank)], drop = FALSE]

  requests <- if (is.null(contrast)) {
    pairs <- lapply(
      conditions[-1L], function(name) stats::setNames(c(1, -1), c(name, conditions[1L]))
    )
    c(pairs, lapply(find_interactions(model, overall), function(name) stats::setNames(1, name)))
  } else {
    parse_contrasts(contrast, conditions, colnames(model$matrix), call)
  }
  contrasts <- Map(requests, rlang::names2(requests), f = function(request, name) {
    new_contrast(request, if (nzchar(name)) name else name_contrast(request), means, model, call)
  })
  if (ncol(overall) > 1L) {
    contrasts <- c(list(list(
      name = overall_contrast, weights = overall, conditions = seq_along(conditions),
      condition = NA_character_
    )), contrasts)
  }
  names <- make.unique(vapply(contrasts, `[[`, "", "name"), sep = " ")
  unname(Map(function(one, name) replace(one, "name", name), contrasts, names))
}

# By condition, the model matrix if every pseudobulk were in it. A design may leave `condition` out
# and use the variables that it is made of, as in `~ genotype * tissue`.
predict_conditions <- function(model, call) {
  table <- model$table
  used <- all.vars(model$formula)
  count_with <- function(values) max(combine_codes(table$condition, values))
  is_determined <- vapply(table[used], count_with, 1L) == nlevels(table$condition)
  parts <- used[is_determined]
  is_copy <- lengths(lapply(table[parts], unique)) == nlevels(table$condition)
  # Of several variables that repeat the condition, one stands for it and the rest confound it.
  if (any(is_copy)) {
    has_labels <- vapply(
      table[parts], function(values) all(as.character(values) == table$condition), TRUE
    )
    parts <- parts[order(parts != "condition", !has_labels, !is_copy)[1L]]
  }
  if (length(parts) == 0L) {
    abort_input(
      "{.arg design} must hold {.code condition}, as in {.code ~ batch + condition}.", call
    )
  }
  lapply(rlang::set_names(levels(table$condition)), function(condition) {
    table[parts] <- table[rep(match(condition, table$condition), nrow(table)), parts, drop = FALSE]
    model$predict(table)
  })
}

# The names of the estimable interaction coefficients that are part of the test over all.
find_interactions <- function(model, overall) {
  matrix <- model$matrix
  columns <- which(c(0L, attr(model$terms, "order"))[attr(matrix, "assign") + 1L] > 1L)
  colnames(matrix)[Filter(x = columns, function(column) {
    count_rank(overall, seq_len(ncol(matrix)) == column) == ncol(overall) &&
      count_rank(matrix[, -column]) < count_rank(matrix)
  })]
}

# `request` holds weights, named by conditions and by coefficients.
new_contrast <- function(request, name, means, model, call) {
  is_condition <- names(request) %in% colnames(means)
  weights <- means[, names(request)[is_condition], drop = FALSE] %*% request[is_condition]
  coefficients <- match(names(request)[!is_condition], rownames(means))
  weights[coefficients] <- weights[coefficients] + request[!is_condition]
  weights[abs(weights) < 1e-10] <- 0
  if (abs(sum(request[is_condition])) > 1e-8 || all(weights == 0)) {
    abort_input(
      "The contrast {first_few(name)} must be a difference: its conditions' weights must add up to
       0, and the {.arg design} must tell them apart.",
      call
    )
  }
  conditions <- if (all(is_condition)) {
    match(names(request), colnames(means))
  } else {
    involved <- unique(as.integer(model$table$condition)[model$matrix %*% weights != 0])
    if (length(involved) == 1L) union(involved, 1L) else involved
  }
  condition <- if (length(conditions) == 2L) {
    colnames(means)[conditions[if (all(is_condition)) which.max(request) else 1L]]
  }
  list(
    name = name, weights = weights, conditions = conditions,
    condition = condition %||% NA_character_
  )
}

name_contrast <- function(request) {
  request <- request[order(request < 0)]
  factors <- ifelse(abs(request) == 1, "", paste0(signif(abs(request), 3L), " "))
  sub("^[+] ", "", paste0(ifelse(request < 0, "- ", "+ "), factors, names(request), collapse = " "))
}

# `contrast` as a list of named weights.
parse_contrasts <- function(contrast, conditions, coefficients, call) {
  requests <- if (is.matrix(contrast)) {
    lapply(asplit(contrast, 2L), function(column) stats::setNames(c(column), rownames(contrast)))
  } else if (any(is.numeric(contrast), is_pair(contrast, conditions), length(contrast) == 0L)) {
    list(contrast)
  } else {
    as.list(contrast)
  }
  lapply(requests, parse_contrast, conditions, coefficients, call)
}

is_pair <- function(x, names) {
  is.character(x) && length(x) == 2L && all(x %in% names)
}

parse_contrast <- function(request, conditions, coefficients, call) {
  known <- union(conditions, coefficients)
  weights <- request
  if (is_pair(request, conditions)) {
    weights <- stats::setNames(c(1, -1), request)
  } else if (rlang::is_string(request)) {
    weights <- parse_contrast_text(request, conditions, known)
  } else if (is.null(names(request)) && length(request) == length(coefficients)) {
    names(weights) <- coefficients
  }
  is_valid <- is.numeric(weights) && all(is.finite(weights), rlang::names2(weights) %in% known)
  if (!is_valid || all(weights == 0) || anyDuplicated(names(weights)) > 0L) {
    abort_input(c(
      "{.arg contrast} must be a sum of conditions or coefficients, such as {.code \"B - A\"}, not
       {describe(request)}.",
      i = "The conditions are {first_few(conditions, 20L)}.",
      i = "The coefficients are {first_few(coefficients, 20L)}."
    ), call)
  }
  weights[weights != 0]
}

# The weights of a linear expression in the `known` names, or NULL. No other code is evaluated.
parse_contrast_text <- function(text, conditions, known) {
  unit <- function(name) stats::setNames(1 * (known == name), known)
  if (text %in% known) {
    return(unit(text) - if (text %in% conditions) unit(conditions[1L]) else 0)
  }
  pair <- strsplit(text, " (-|vs[.]?) ")[[1L]]
  if (is_pair(pair, known)) {
    return(unit(pair[1L]) - unit(pair[2L]))
  }
  evaluate <- function(values) {
    operators <- mget(c("(", "+", "-", "*", "/"), baseenv())
    eval(str2lang(text), list2env(c(as.list(values), operators), parent = emptyenv()))
  }
  weights <- tryCatch(
    vapply(known, function(name) evaluate(unit(name)), 1), error = function(error) NULL
  )
  probe <- stats::setNames(sqrt(seq_along(known) + 1), known)
  if (!is.null(weights) && isTRUE(all.equal(evaluate(probe), sum(weights * probe)))) weights
}

count_rank <- function(...) {
  qr(cbind(...))$rank
}
