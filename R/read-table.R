# The one reader of delimited text. Rust splits and parses; the layout is judged here.
# `source` is as from file_source().

# The first rows that are not blank: their `fields`, and the numbers of their `lines`.
table_head <- function(source, sep, max_fields = .Machine$integer.max) {
  read_with_rust(source, rs_table_head, source$encoding, sep, max_fields)
}

# The rows from the layout's `first_line` on: their number, a list of the `text` columns, and a
# sparse matrix of the `numbers`. Columns among `typed` come back as numbers if they are.
table_body <- function(source, layout, text, numbers = integer(), typed = integer()) {
  request <- c(layout[c("sep", "first_line", "width")], list(
    text = as.integer(text), numbers = as.integer(numbers), typed = match(typed, text),
    dec = source$dec
  ))
  body <- read_with_rust(source, rs_table_body, source$encoding, request)
  if (!is.null(body$fault)) {
    abort_fault(body$fault, layout, source)
  }
  slots <- body$numbers
  body$numbers <- compressed_columns(slots$i, slots$p, slots$x, c(body$rows, length(numbers)))
  body
}

abort_fault <- function(fault, layout, source) {
  line <- "Line {format(fault$line, scientific = FALSE)}"
  give_mark <- "Give the decimal mark as {.arg dec}; the other mark may then group thousands."
  problem <- switch(fault$problem,
    width = c(
      ", which starts with {first_few(fault$first_field)}, has {fault$fields} field{?s} where the
       table has {layout$width}.",
      i = if (fault$fields < layout$width) {
        "The file may be cut short. If that line is a note, remove it."
      } else {
        "A name or number that holds the separator must be in quotes."
      }
    ),
    open_quote = " ends a field whose quote was opened rows before, at {first_few(fault$text)}.",
    not_number = c(
      "{bracketed(fault$first_field)}, column {fault$column}{bracketed(layout$header[fault$column])}
       holds {first_few(fault$text)}, which is not a number.",
      i = if (grepl("^-?[0-9][0-9.,]*$", fault$text)) {
        give_mark
      } else {
        "Correct it, remove that row, or {.arg ignore} that column. No expression is written as 0."
      }
    ),
    doubtful_mark = c(
      " holds {first_few(fault$text)}, where the mark could be decimal or could group thousands.",
      i = give_mark
    ),
    mixed_marks = c(
      " holds {first_few(fault$text)}, but earlier numbers have the other decimal mark.",
      i = "Write all numbers with one mark."
    )
  )
  problem[1L] <- paste0(line, problem[1L])
  abort_file(source$path, problem, source$call)
}

bracketed <- function(name) {
  if (isTRUE(nzchar(name))) paste0(" (", first_few(name), ")") else ""
}
