# What a result came from, so that it can be read without the call that made it.

described_choices <- c("root", "ends", "time", "clusters", "batch", "correct", "space", "assay")

# The user's own code for the data and each choice, from the frame of escort() or escortGroups().
# It has to be taken before they are used.
given_code <- function(frame) {
  lapply(rlang::set_names(c("x", "counts", described_choices)), function(arg) {
    eval(call("substitute", as.name(arg)), frame)
  })
}

# `code` comes from given_code(frame), and `input` from read_escort_input(). `whole` is the result
# of which the cells are a group, or NULL.
new_origin <- function(input, code, frame, name = NULL, whole = NULL) {
  part <- if (!is.null(whole)) part_of(whole, input$cells$name, frame)
  name <- name %||% if (!is.null(whole)) check_escort(whole)$origin$name
  data_arg <- if (is.null(frame$x)) "counts" else "x"
  given <- Filter(length, mget(described_choices, frame))
  list(
    name = name %||% data_name(code[[data_arg]]), partOf = part,
    normalisation = if (input$from_counts) "log1p(counts per 10,000)" else "given",
    choices = vapply(names(given), function(arg) choice_text(given[[arg]], code[[arg]]), "")
  )
}

data_name <- function(code) {
  path <- if (rlang::is_call(code, "readCounts")) match.call(readCounts, code)$path
  if (rlang::is_string(path)) basename(path) else code_text(code) %||% NA_character_
}

# NULL where do.call() put a value in place of code.
code_text <- function(code) {
  if (is.language(code) && utils::object.size(code) < 1e5) {
    shorten(deparse1(code), 80L)
  }
}

# Names and labels as they were given. A value per cell is known by the code that gave it.
choice_text <- function(value, code = NULL) {
  if (is.data.frame(value)) {
    return(first_few(names(value), 10L))
  }
  if (rlang::is_bare_list(value)) {
    codes <- if (rlang::is_call(code, "list")) as.list(code)[-1L]
    items <- vapply(seq_along(value), function(i) choice_text(value[[i]], codes[i][[1L]]), "")
    return(paste(with_names(items, names(value)), collapse = "; "))
  }
  if (is.atomic(value) && is.null(dim(value)) && length(value) < min_cells) {
    items <- vapply(seq_along(value), function(i) first_few(value[i]), "")
    return(toString(with_names(items, names(value))))
  }
  size <- paste(count_text(NROW(value)), "cells")
  code <- code_text(code)
  if (is.null(code)) paste("given for", size) else paste0(code, " (", size, ")")
}

with_names <- function(items, names) {
  if (is.null(names)) items else ifelse(nzchar(names), paste(names, "=", items), items)
}

# Which group of the result `whole` holds `cells`.
part_of <- function(whole, cells, call = caller_env()) {
  whole <- check_escort(whole, "partOf", call)
  rows <- match(cells, rownames(whole$cells))
  group <- unique(label_groups(whole$cells$group)[rows])
  if (length(group) != 1L || is.na(group)) {
    abort_input(c(
      "The cells must all belong to one group of {.arg partOf}.",
      x = if (anyNA(rows)) "It does not hold {first_few(cells[is.na(rows)])}.",
      i = "{.fn cellGroups} names each group's cells, and {.fn escortGroups} runs each."
    ), call)
  }
  list(
    group = as.character(group), groups = nrow(whole$groups), cells = nrow(whole$cells),
    verdict = whole$verdict, partOf = whole$origin$partOf
  )
}
