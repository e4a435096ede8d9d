# A table of expression: which of its columns and rows are cells and genes.

read_count_table <- function(source, cells, ignore) {
  layout <- find_layout(source, "table of numbers")
  if (is_long_table(layout)) {
    return(read_long_table(source, layout, ignore))
  }
  labels <- label_columns(layout, ignore, source)
  values <- setdiff(which(layout$used), labels)
  names <- name_column(layout, labels)
  if (length(values) == 0L) {
    abort_file(source$path, "It holds no table of numbers.", source$call)
  }
  if (!is_header(layout$header[values], layout$header[names], layout$top_line, source)) {
    layout <- without_header(layout)
  }
  body <- table_body(source, layout, labels, values)
  x <- body$numbers
  dimnames(x) <- list(row_names(body$text, labels, names), layout$header[values])
  of_numbers <- Filter(function(column) any(looks_numeric(layout$body[, column])), labels)
  x <- without_summaries(x, setdiff(layout$header[setdiff(of_numbers, names)], ignore))
  if (cells == "auto" && lines_are_cells(rownames(x), colnames(x), layout$header[names])) {
    cli::cli_inform(
      "The names show that the table has a row per cell, so it was transposed.",
      class = "escortr_transposed_message"
    )
    cells <- "rows"
  }
  check_headed(colnames(x), source)
  if (is.null(ignore)) {
    check_alike(colnames(x), are_cells = cells != "rows", source)
  }
  if (cells == "rows") {
    x <- Matrix::t(x)
  }
  with_features(x, describe_features(rownames(x), count = nrow(x)), TRUE, source$call)
}

# What tables say of a gene or of a cell, beside its expression. No gene goes by these names.
is_description <- function(names) {
  of_genes <- c(
    "(gene|exon|exonic|tx|transcript|feature|eff|effective)?(len|length|width)(bp|kb)?", "strand",
    "(gene|chrom|tx)?(start|end|stop)(pos|position)?", "chr(om(osome)?)?", "gc(content|percent)",
    "n(cells|genes|counts?|umis?|features?|reads)(rna|bycounts)?", "(percent|pct)(counts)?(mt|mito)"
  )
  summaries <- c(
    "(grand|sub|row|col|column)?(totals?|sums?)(counts?|umis?|reads)?", "median", "variance",
    "(base|row)?(means?|average|avg)(counts?|expr|expression)?"
  )
  of_cells <- c("(seurat)?clusters?", "louvain", "leiden", "batch", "(pseudo)?time(point)?", "day")
  pattern <- paste0("^(", paste(c(of_genes, summaries, of_cells), collapse = "|"), ")$")
  # Most names hold a digit, which spares them the long pattern.
  wordy <- which(!grepl("[0-9]", names, perl = TRUE))
  replace(logical(length(names)), wordy, grepl(pattern, plain_name(names[wordy]), perl = TRUE))
}

# The columns that hold no expression: text at either end, and numbers that describe a row.
label_columns <- function(layout, ignore, source) {
  used <- which(layout$used)
  unknown <- setdiff(ignore, layout$header)
  if (length(unknown) > 0L) {
    abort_file(source$path, "It has no column {first_few(unknown)} to {.arg ignore}.", source$call)
  }
  # Cells may be numbered, as in BD Rhapsody's `Cell_Index`, in any column.
  is_cell_id <- heads_cells(layout$header) & !grepl("[^ -~]", layout$header)
  described <- is_description(layout$header) | layout$header %in% ignore | is_cell_id
  is_text <- function(column) {
    fields <- layout$body[, column]
    fields <- fields[!looks_missing(fields)]
    heading <- layout$header[column]
    if (length(fields) == 0L) !is_numbered(heading) else mean(looks_numeric(fields)) < 0.5
  }
  is_label <- function(column) {
    described[column] || is_text(column) || heads_genes(layout$header[column])
  }
  run <- function(columns) {
    columns <- utils::head(columns, outer_columns)
    columns[cumsum(!vapply(columns, is_label, logical(1))) == 0L]
  }
  # Names may be numbers, which their heading or the text after them shows.
  names_first <- heads_names(layout$header[used[1L]]) ||
    (length(used) > 2L && is_text(used[2L]) && !all(vapply(used[-1L], is_text, logical(1))))
  leading <- c(used[1L][names_first], run(used[seq_along(used) > names_first]))
  sort(union(c(leading, run(rev(used))), which(described)))
}

# Symbols before other text, text before numbers, and a running number last.
name_column <- function(layout, labels) {
  labels <- labels[!is_description(layout$header[labels])]
  holds <- function(test) vapply(labels, function(column) test(layout$body[, column]), logical(1))
  is_text <- holds(function(fields) mean(looks_numeric(fields) | fields == "") < 0.5)
  is_symbol <- grepl("symbol|name", layout$header[labels], ignore.case = TRUE)
  is_prose <- holds(function(fields) mean(grepl(" ", fields, fixed = TRUE)) > 0.5)
  is_blank <- holds(function(fields) all(fields == ""))
  ranked <- order(is_blank, !is_text, is_prose, !is_symbol, holds(is_running_number))
  utils::head(labels[ranked], 1L)
}

# A gene without a symbol goes by its first label.
row_names <- function(text, labels, column) {
  if (length(column) == 0L) {
    return(NULL)
  }
  names <- text[[match(column, labels)]]
  ifelse(nzchar(names), names, text[[1L]])
}

# Cells may be numbered rather than named, and then their header looks like a gene.
is_header <- function(fields, corner, line, source) {
  if (mean(looks_numeric(fields)) < 0.5 || isTRUE(heads_names(corner))) {
    return(TRUE)
  }
  if (length(fields) > 1L && all(grepl("^[0-9]+$", fields)) && anyDuplicated(fields) == 0L) {
    abort_file(source$path, c(
      "Line {line} could hold the cells' numbers or a gene's counts.",
      i = "Start the table with a line of cell names, whose first field is empty or \"gene\"."
    ), source$call)
  }
  FALSE
}

# A row or column of sums would pass for the most expressed gene, or the deepest cell.
without_summaries <- function(x, left_out) {
  rows <- which(is_description(rownames(x)))
  left_out <- c(left_out, rownames(x)[rows])
  x <- if (length(rows) > 0L) x[-rows, , drop = FALSE] else x
  by_row <- Matrix::rowSums(x)
  by_column <- Matrix::colSums(x)
  row <- sum_of_others(by_row, by_column, function(i) x[i, ])
  column <- sum_of_others(by_column, by_row, function(j) x[, j])
  left_out <- c(left_out, rownames(x)[row], colnames(x)[column])
  if (length(row) + length(column) > 0L) {
    x <- x[!seq_len(nrow(x)) %in% row, !seq_len(ncol(x)) %in% column, drop = FALSE]
  }
  if (any(nzchar(left_out))) {
    cli::cli_inform(
      "Left out, as neither cells nor genes: {first_few(left_out[nzchar(left_out)], 10L)}.",
      class = "escortr_left_out_message"
    )
  }
  x
}

# The row or column that is the sum of all others, whatever it is called, or NULL. `own` and
# `across` are the sums in its direction and in the other.
sum_of_others <- function(own, across, values_of) {
  largest <- which.max(own)
  # Values are rounded when they are saved; in a tiny table a sum may be chance.
  is_half <- function(part, whole) all(abs(2 * part - whole) <= 1e-3 * abs(whole))
  telling <- sum(own != 0) >= 3L && sum(across != 0) >= 3L
  if (telling && is_half(own[largest], sum(own)) && is_half(values_of(largest), across)) largest
}

check_headed <- function(headings, source) {
  if (!all(nzchar(headings))) {
    abort_file(source$path, c(
      "{sum(!nzchar(headings))} of its columns of numbers {?has/have} no heading.",
      i = "Name or remove {cli::qty(sum(!nzchar(headings)))}{?it/them}."
    ), source$call)
  }
}

# A plain word at either end of numbered cells, or of capitalised genes, may head anything.
check_alike <- function(headings, are_cells, source) {
  usual <- if (are_cells) is_numbered(headings) else !grepl("^[a-z][a-zA-Z_. ]*$", headings)
  words <- headings[cumsum(usual) == 0L | rev(cumsum(rev(usual)) == 0L)]
  # Many of the fly's genes are plain words.
  stand_out <- sum(usual) >= 2L * sum(!usual) && (are_cells || length(words) == sum(!usual))
  if (length(words) > 0L && stand_out) {
    abort_file(source$path, c(
      "{first_few(words, 20L)} {cli::qty(length(words))}{?is/are} not named like the
       {if (are_cells) 'cells' else 'genes'}, such as {first_few(headings[usual][1L])}.",
      i = "Name the columns that are not expression in {.arg ignore}, or give {.code character()}."
    ), source$call)
  }
}

lines_are_cells <- function(line_names, header, corner) {
  share <- function(names, pattern) {
    sum(grepl(pattern, names, ignore.case = TRUE, perl = TRUE)) / max(length(names), 1L)
  }
  common_genes <- "^(ACTB|GAPDH|MALAT1|B2M|EEF1A1|TMSB4X|RP[LS][0-9]{1,2}|MT-(CO|ND)[1-6])$"
  cell_likeness <- function(names) {
    gene_ids <- share(names, "^(ENS[A-Z]*G|FBgn|WBGene|gene[ ._-]?)[0-9]+")
    share(names, "[ACGT]{8}|^cell[ ._-]?[0-9]+$|^(SRR|ERR|GSM)[0-9]+") -
      max(gene_ids, share(names, common_genes) > 0)
  }
  evidence <- cell_likeness(line_names) - cell_likeness(header)
  if (abs(evidence) >= 0.5) evidence > 0 else isTRUE(heads_cells(corner))
}
