# Text for messages, tables and plots.

count_text <- function(count) {
  format(count, big.mark = ",", trim = TRUE, scientific = FALSE)
}

# Cut in the middle, since names that share a start differ at the end. Names that differ only in
# the middle keep that part instead.
shorten <- function(text, width) {
  # Bytes that are no text would stop substr().
  valid <- iconv(enc2utf8(as.character(text)), "UTF-8", "UTF-8", sub = "byte")
  whole <- unique(valid)
  half <- (width - 3L) %/% 2L
  cut <- paste0(substr(whole, 1L, half), "...", substring(whole, nchar(whole) - half + 1L))
  short <- ifelse(nchar(whole) > width, cut, whole)
  for (alike in Filter(function(own) length(own) > 1L, split(seq_along(whole), short))) {
    from <- max(first_difference(whole[alike]) - width %/% 3L, 1L)
    short[alike] <- paste0("...", substr(whole[alike], from, from + width - 7L), "...")
  }
  stats::setNames(make.unique(as.character(short), " ")[match(valid, whole)], names(text))
}

first_difference <- function(text) {
  Position(function(at) any(substr(text, at, at) != substr(text[1L], at, at)), 1:max(nchar(text)))
}

wrap_label <- function(text, width, lines = 4L) {
  short <- shorten(text, lines * width)
  wrapped <- vapply(strwrap(short, width + 1L, simplify = FALSE), paste, "", collapse = "\n")
  # A name without spaces is broken anywhere.
  unbroken <- grepl(sprintf("[^\n]{%d}", width + 1L), wrapped) |
    nchar(gsub("[^\n]", "", wrapped)) >= lines
  ifelse(unbroken, gsub(sprintf("(.{%d})(?=.)", width), "\\1\n", short, perl = TRUE), wrapped)
}

in_given_order <- function(labels) {
  factor(labels, unique(labels))
}
