# The cells that `root` and `ends` stand for.

# The indices for `root` or one of `ends`. `cells` lists their `name`, `clusters` and `annotations`.
locate_prior_cells <- function(x, cells, arg, call) {
  names_cell <- rlang::is_string(unname(x)) && x %in% c(cells$name, levels(cells$clusters))
  by_annotation <- if (rlang::is_named(x) || !names_cell) {
    annotated_cells(x, cells$annotations, call)
  }
  by_annotation %||% locate_cells(x, cells$name, cells$clusters, arg, call)
}

# Per end, the positions of its cells. Each cell or label is one end, and so is each item of a list.
locate_ends <- function(ends, locate) {
  if (rlang::is_bare_list(ends) && !rlang::is_named(ends)) {
    return(lapply(ends, locate))
  }
  if (is.list(ends)) {
    ends <- stats::setNames(unlist(ends, use.names = FALSE), rep(names(ends), lengths(ends)))
  }
  if (!is.null(ends) && length(ends) == 0L) {
    locate(ends)
  }
  unique(lapply(seq_along(ends), function(i) locate(ends[i])))
}

# `c(type = c("A", "B"))` has the names "type1" and "type2".
remove_name_suffixes <- function(x, annotation_names) {
  if (is.atomic(x) && rlang::is_named(x)) {
    plain <- sub("[0-9]+$", "", names(x))
    renamed <- !names(x) %in% annotation_names & plain %in% annotation_names
    names(x)[renamed] <- plain[renamed]
  }
  x
}

# The positions of the cells that `x` stands for: labels of `clusters`, or else entries of `cells`.
locate_cells <- function(x, cells, clusters = NULL, arg = caller_arg(x), call = caller_env()) {
  if (is.null(x)) {
    return(NULL)
  }
  if (!is.atomic(x) || is.logical(x) || length(x) == 0L) {
    abort_input("{.arg {arg}} must be cell names or cluster labels, not {describe(x)}.", call)
  }
  is_label <- x %in% levels(clusters)
  positions <- match(x[!is_label], cells)
  if (anyNA(positions)) {
    abort_input(c(
      "{.arg {arg}} names no cell or cluster: {first_few(x[!is_label][is.na(positions)])}.",
      i = "The cells are {if (is.null(cells)) 'unnamed' else first_few(cells)}.",
      i = if (is.null(clusters)) {
        "To name a cluster, also pass {.arg clusters}."
      } else {
        "The clusters are {first_few(levels(clusters), 10L)}."
      }
    ), call)
  }
  c(positions, which(clusters %in% x[is_label]))
}
