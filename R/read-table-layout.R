# How a table is laid out, judged from its first lines.

columns_to_judge <- 50L
rows_to_judge <- 30L

# Returns `sep`; the `width` in fields; the `header`, a heading per field, on `top_line`; the
# `first_line` below it; and `body`, a matrix of the first rows' fields. `used` marks the columns
# that are not blank. The header is the table's top row, which may turn out to hold values.
find_layout <- function(source, wanted = "table") {
  sep <- find_separator(source) %||% abort_file(
    source$path, "It holds no {wanted}, separated by commas, semicolons, tabs or spaces.",
    source$call
  )
  head <- table_head(source, sep)
  rows <- head$fields
  width <- usual(vapply(typical_rows(rows), reach, 1L))
  margin <- usual(vapply(typical_rows(rows), function(row) which.max(nzchar(row)), 1L)) - 1L
  inner <- lapply(rows, function(row) row[seq_along(row) > margin])
  top <- find_top(inner, width - margin, sep)
  if (top == length(rows)) {
    abort_file(source$path, "It holds no {wanted} below line {head$lines[top]}.", source$call)
  }
  header <- rows[[top]]
  if (lacks_corner(inner[[top]], width - margin, usual(lengths(typical_rows(inner))))) {
    header <- append(header, "", margin)
  }
  # The header settles the width, so that empty values in the last column are noticed.
  width <- max(width, reach(header))
  header <- padded(header, width)
  body <- lapply(utils::head(rows[-seq_len(top)], rows_to_judge), padded, width)
  body <- matrix(unlist(body), ncol = width, byrow = TRUE)
  list(
    sep = sep, width = width, header = header, top_line = head$lines[top],
    first_line = head$lines[top] + 1, body = body, used = nzchar(header) | colSums(body != "") > 0
  )
}

without_header <- function(layout) {
  layout$first_line <- layout$top_line
  layout$header <- NULL
  layout
}

padded <- function(fields, width) {
  c(fields, character(max(width - length(fields), 0L)))[seq_len(width)]
}

# The position of the last field that is filled.
reach <- function(fields) {
  max(which(nzchar(fields)), 0L)
}

looks_numeric <- function(fields) {
  pattern <- "^[-+\u2212]?[.,]?[0-9][0-9., '\u00a0\u202f\u2019]*([eE][-+]?[0-9]+)?$"
  grepl(pattern, fields, perl = TRUE)
}

# Spreadsheets' errors start with #.
looks_missing <- function(fields) {
  grepl("^(|n/?a|nan|null|-?inf|-|#.*)$", fields, ignore.case = TRUE, perl = TRUE)
}

# Titles come first.
typical_rows <- function(rows) {
  utils::tail(rows, min(5L, max(length(rows) - 1L, 1L)))
}

# The median, or the larger of two: the last line may be a note, or cut short.
usual <- function(counts) {
  sort(counts, decreasing = TRUE)[ceiling(length(counts) / 2)]
}

# The one that splits the most rows alike, or NULL. Decimal commas are why a tie goes to the first.
find_separator <- function(source, separators = c("\t", ";", ",", "|", " ")) {
  agreement <- vapply(separators, function(sep) {
    widths <- lengths(table_head(source, sep, columns_to_judge)$fields)
    width <- usual(typical_rows(widths))
    if (!isTRUE(width > 1L)) {
      return(0)
    }
    # A header may lack its first field.
    above <- widths[match(width, widths) - 1L]
    (sum(widths == width) + isTRUE(above == width - 1L) / 2) / length(widths)
  }, numeric(1))
  if (any(agreement > 0)) separators[which.max(agreement)]
}

heads_cells <- function(headings) {
  pattern <- "^(cell|barcode|cellbarcode)s?(id|name|index|idx|number|no)?s?$|^(bcwells|obsnames)$"
  grepl(pattern, plain_name(headings))
}

heads_genes <- function(headings) {
  pattern <-
    "^(ensembl|entrez|ncbi)?(gene|entrez|feature|bioproduct)s?(id|name|symbol|number|no)?s?$"
  grepl(pattern, plain_name(headings))
}

heads_names <- function(headings) {
  general <- grepl("^(|x|ids?|index|(row)?names?|symbols?|unnamed0)$", plain_name(headings))
  # IDS is a gene, and plain_name() keeps nothing of other alphabets.
  general <- general & !grepl("^I(DS|ds)$|[^ -~]", headings)
  general | heads_cells(headings) | heads_genes(headings)
}

# Cells' names nearly always hold a number or a barcode; headings seldom do.
is_numbered <- function(names) {
  grepl("[0-9]|[ACGT]{6}", names)
}

# write.table() leaves out the heading of the names. A spreadsheet then adds an empty one, last.
lacks_corner <- function(header, width, row_length) {
  reach(header) == width - 1L && (length(header) < row_length || !heads_names(header[1L]))
}

# The top row of the table proper. In a narrow table a title is as full as the header, so the best
# header is taken from the rows down to the first that cannot be a title.
find_top <- function(rows, width, sep) {
  judged <- min(width, columns_to_judge)
  fields <- matrix(vapply(rows, padded, character(judged), judged), judged)
  is_number <- array(looks_numeric(fields), dim(fields))
  numeric <- rowMeans(is_number[, typical_rows(seq_along(rows)), drop = FALSE]) > 0.5
  among_numeric <- function(is) colSums(is[numeric, , drop = FALSE]) > sum(numeric) / 2
  reaches <- vapply(rows, reach, 1L)
  is_wide <- reaches >= width
  is_named <- is_wide & heads_names(fields[1L, ])
  is_word <- !is_numbered(fields[1L, ])
  is_last_word <- is_word & rev(cumsum(rev(is_word))) == 1L & seq_along(rows) <= length(rows) / 2
  like_header <- among_numeric(!is_number & !looks_missing(fields)) | (is_last_word & !any(numeric))
  fits <- reaches >= max(width - 1L, 1L)
  is_long <- colSums(fields != "") > 3L & sep != " "
  no_title <- is_named | (fits & is_long) | (is_wide & among_numeric(is_number))
  leading <- seq_along(rows) <= c(which(no_title), length(rows))[1L]
  without_corner <- rev(which(leading & fits & cumsum(is_wide) == 0L))
  headers <- c(which(leading & is_named), which(leading & is_wide & like_header), without_corner)
  c(headers, which(fits))[1L]
}

is_running_number <- function(fields) {
  counted <- function(from) identical(fields, as.character(seq_along(fields) - 1L + from))
  counted(0L) || counted(1L)
}

# Columns of text are looked for this far from either end.
outer_columns <- 20L
