# Cells' identities: naming them in messages, and matching them between inputs.

# The first few cells at `positions`, by name if they have names.
name_cells <- function(positions, names) {
  first_few(if (is.null(names)) positions else names[positions])
}

check_cell_names <- function(names, arg, call) {
  if (anyDuplicated(names) > 0L) {
    abort_input(c(
      "{.arg {arg}} has duplicated cell names: {first_few(unique(names[duplicated(names)]))}.",
      i = "Make them unique, for example with {.fn make.unique}."
    ), call)
  }
}

# For each of the reference's cells, its position in another input: by name when both have names,
# else by position. With `extra_ok`, the other input may hold further named cells.
match_cells <- function(names, count, reference_names, reference_count, arg, reference_arg,
                        extra_ok = FALSE, call = caller_env()) {
  if (is.null(names) || is.null(reference_names) || identical(names, reference_names)) {
    if (count != reference_count) {
      abort_input(
        "{.arg {arg}} has {count} cell{?s}, but {.arg {reference_arg}} has {reference_count}.", call
      )
    }
    return(seq_len(count))
  }
  check_cell_names(names, arg, call)
  positions <- match(reference_names, names)
  if (anyNA(positions) || (!extra_ok && count != reference_count)) {
    abort_unmatched_cells(names, reference_names, arg, reference_arg, call)
  }
  positions
}

abort_unmatched_cells <- function(names, reference_names, arg, reference_arg, call) {
  missing <- setdiff(reference_names, names)
  extra <- setdiff(names, reference_names)
  respelled <- length(intersect(make.names(missing), make.names(extra))) > 0L
  abort_input(c(
    "The cells of {.arg {arg}} and {.arg {reference_arg}} differ.",
    x = if (length(missing) > 0L) "Only in {.arg {reference_arg}}: {first_few(missing)}.",
    x = if (length(extra) > 0L) "Only in {.arg {arg}}: {first_few(extra)}.",
    i = if (respelled) {
      "{.fn read.csv} and {.fn data.frame} change names unless {.code check.names = FALSE}."
    } else {
      "Subset or rename them so that both hold the same cells."
    }
  ), call)
}
