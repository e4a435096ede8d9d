# The order of time points. Labels are accepted only if every plausible reading of them gives the
# same order. The level order of an unordered factor is never used: it is usually alphabetical.

# Each cell's rank among the distinct times, or NA.
rank_time_points <- function(time, call) {
  if (is.character(time) || is.logical(time) || (is.factor(time) && !is.ordered(time))) {
    time <- rank_time_labels(as.character(time), call)
  }
  time <- xtfrm(time)
  ranks <- rank_densely(replace(time, !is.finite(time), NA))
  if (!any(ranks > 1L, na.rm = TRUE)) {
    abort_input("{.arg time} must hold at least two different times.", call)
  }
  ranks
}

rank_densely <- function(values) {
  match(values, sort(unique(values)))
}

# Labels that cannot be ordered count as missing if they hold at most this fraction of the cells.
max_unordered_fraction <- 0.02
max_retried_labels <- 50L

rank_time_labels <- function(time, call) {
  labels <- unique(time[!is.na(time)])
  text <- tolower(trimws(iconv(enc2utf8(labels), "UTF-8", "UTF-8", sub = "?")))
  counts <- tabulate(match(time, labels), length(labels))
  known <- which(!looks_missing(text) & !text %in% c("none", "unknown"))
  if (length(known) > 1L && is.null(order_time_labels(text[known]))) {
    by_count <- known[order(counts[known])]
    rare <- by_count[cumsum(counts[by_count]) <= max_unordered_fraction * sum(counts[known])]
    common <- setdiff(known, rare)
    if (length(common) < 2L || is.null(order_time_labels(text[common]))) {
      abort_input(c(
        "The order of {.arg time} is not plain from its labels: {first_few(labels[known], 10L)}.",
        i = "Give numbers, or {.code ordered(time, levels)} with the earliest level first."
      ), call)
    }
    add_label <- function(kept, label) {
      if (is.null(order_time_labels(text[c(kept, label)]))) kept else c(kept, label)
    }
    known <- Reduce(add_label, utils::head(rev(rare), max_retried_labels), common)
  }
  unknown <- setdiff(seq_along(labels), known)
  if (length(unknown) > 0L) {
    cli::cli_inform(
      "{sum(counts[unknown])} cell{?s} {?has/have} no usable {.arg time}:
       {first_few(labels[unknown])}.",
      class = "escortr_unlabelled_cells_message"
    )
  }
  (order_time_labels(text[known]) %||% seq_along(known))[match(time, labels[known])]
}

# The ranks of distinct lower-case labels, or NULL if their order is in doubt.
order_time_labels <- function(text) {
  text <- gsub("\u2212", "-", text, fixed = TRUE)
  numbers <- suppressWarnings(as.double(text))
  readings <- if (!anyNA(numbers)) list(numbers) else c(parse_dates(text), parse_durations(text))
  orders <- unique(lapply(Filter(Negate(anyNA), readings), rank_densely))
  if (length(orders) == 1L) orders[[1L]]
}

# A reading per possible order of day, month and year.
parse_dates <- function(text) {
  month_names <- paste0("(", tolower(month.abb), ")[a-z]*[.]?", collapse = "|")
  months <- regexpr(paste0("(?<![a-z])(", month_names, ")"), text, perl = TRUE)
  formats <- c("ymd", "dmy", "mdy")
  if (all(months > 0L)) {
    formats <- if (all(months == 1L)) "mdy" else c("ymd", "dmy")
    numbers <- match(substr(regmatches(text, months), 1L, 3L), tolower(month.abb))
    regmatches(text, months) <- paste0(" ", numbers, " ")
  }
  pattern <- "^ *([0-9]+)[-./, ]+([0-9]+)[-./, ]+([0-9]+)[ t]*([0-9]{1,2}:[0-9]{2})?(:[0-9]{2})?$"
  if (!all(grepl(pattern, text))) {
    return(NULL)
  }
  fields <- do.call(rbind, regmatches(text, regexec(pattern, text)))
  clock <- paste0(sub("^$", "0:00", fields[, 5L]), sub("^$", ":00", fields[, 6L]))
  lapply(strsplit(formats, ""), function(format) {
    date <- fields[, 1L + match(c("y", "m", "d"), format), drop = FALSE]
    year <- sub("^([0-9]{2})$", "20\\1", date[, 1L])
    stamp <- paste(year, date[, 2L], date[, 3L], clock)
    seconds <- as.double(as.POSIXct(stamp, "UTC", format = "%Y %m %d %H:%M:%S"))
    replace(seconds, nchar(year) != 4L, NA)
  })
}

# Hours per unit, by a pattern of its spellings. "m" is minutes or months.
unit_hours <- c(
  "s|secs?|seconds?" = 1 / 3600, "m|mins?|minutes?" = 1 / 60, "h|hrs?|hours?" = 1,
  "d|days?" = 24, "w|wks?|weeks?" = 168, "m|mos?|months?" = 730.5, "y|yrs?|years?" = 8766
)

# Words that number time points without a unit that could be converted.
ordinal_words <- c(
  "t", "tp", "time", "timepoint", "point", "stage", "st", "step", "visit", "passage", "e", "p",
  "cs", "hh", "ts", "zt", "ct", "div", "gw", "pcw", "cell", "cells", "c", "somite", "somites", "ss"
)

# These count backwards from an event.
reversing_words <- c("before", "prior", "pre", "ago", "until", "to", "minus", "neg", "m")

# Readings of labels that hold one number each, with a unit or an ordinal word.
parse_durations <- function(text) {
  pattern <- "^([^0-9]*?)([0-9]+(?:[.][0-9]+|,[0-9]{1,2})?|(?<![^ ])[.][0-9]+)([^0-9]*)$"
  if (!all(grepl(pattern, text, perl = TRUE))) {
    return(NULL)
  }
  fields <- do.call(rbind, regmatches(text, regexec(pattern, text, perl = TRUE)))
  amounts <- as.double(chartr(",", ".", fields[, 3L]))
  words <- lapply(
    2L * 1:2, function(i) regmatches(fields[, i], gregexpr("\\pL+", fields[, i], perl = TRUE))
  )
  units <- Map(split_unit, words[[1L]], words[[2L]])
  scales <- find_time_scales(units, amounts)
  signs <- find_time_signs(fields[, 2L], amounts)
  unlist(recursive = FALSE, lapply(scales, function(scale) {
    lapply(signs, function(sign) signif(scale$offset + sign * amounts * scale$hours, 12L))
  }))
}

# From the words `before` and `after` a number: the possible `hours` of its unit, if it has one, and
# the other words as its `context`. "hpf" is hours in the context "pf".
split_unit <- function(before, after) {
  find_hours <- function(word) {
    unname(unit_hours[vapply(paste0("^(", names(unit_hours), ")$"), grepl, TRUE, word)])
  }
  suffix <- c(strsplit(sub("^([hdwm])(p[a-z]{1,2})$", "\\1 \\2", after[1L]), " ")[[1L]], after[-1L])
  prefix <- before[length(before)]
  if (length(find_hours(suffix[1L])) > 0L) {
    list(hours = find_hours(suffix[1L]), context = c(before, suffix[-1L]))
  } else if (isTRUE(!prefix %in% c("s", "m", "h")) && length(find_hours(prefix)) > 0L) {
    # S1, M1 and H1 are more often a sample, a mouse and a cell line.
    list(hours = find_hours(prefix), context = c(before[-length(before)], after))
  } else {
    list(hours = numeric(), context = c(before, after))
  }
}

# Each way to put the labels on one axis: the `hours` of each one's unit, and an `offset`.
find_time_scales <- function(units, amounts) {
  contexts <- lapply(units, `[[`, "context")
  hours <- lapply(units, `[[`, "hours")
  # A plain 0 needs no unit.
  described <- amounts != 0 | lengths(contexts) > 0L | lengths(hours) > 0L
  context <- unique(contexts[described])
  if (any(unlist(context) %in% reversing_words)) {
    return(NULL)
  }
  if (length(context) == 1L && all(lengths(hours[described]) > 0L)) {
    hours[!described] <- 1
    lapply(c(min, max), function(choose) list(hours = vapply(hours, choose, 1), offset = 0))
  } else if (all(lengths(hours) == 0L)) {
    is_ordinal <- length(context) == 1L &&
      (length(context[[1L]]) == 0L || any(context[[1L]] %in% ordinal_words))
    # Postnatal days follow embryonic days.
    spans_birth <- all(described) && setequal(context, list("e", "p"))
    offset <- if (spans_birth) (max(amounts) + 1) * (contexts == "p") else 0
    if (is_ordinal || spans_birth) list(list(hours = 1, offset = offset))
  }
}

# Each reading of the labels' signs, from the text `before` their numbers. A hyphen that joins a
# word to its number may be a minus sign or a separator, unless a zero shows which.
find_time_signs <- function(before, amounts) {
  has_hyphen <- grepl("[-\u2013]$", before)
  is_joined <- grepl("\\pL[-\u2013]$|[-\u2013.] $|[.]{2}$", before, perl = TRUE)
  as_separator <- ifelse(has_hyphen & !is_joined, -1, 1)
  as_minus <- ifelse(has_hyphen | is_joined, -1, 1)
  zero_is_joined <- is_joined[amounts == 0]
  if (length(zero_is_joined) == 0L) {
    list(as_separator, as_minus)
  } else if (any(zero_is_joined)) {
    list(as_separator)
  } else {
    list(as_minus)
  }
}

max_time_points <- 20L

# Time as a covariate: an ordered factor for a series of collections, and otherwise numbers.
encode_time <- function(time, ranks) {
  sizes <- sort(tabulate(ranks), decreasing = TRUE)
  if (sum(utils::head(sizes, max_time_points)) < (1 - max_unordered_fraction) * sum(sizes)) {
    return(if (is.numeric(time)) replace(as.double(time), is.na(ranks), NA) else as.double(ranks))
  }
  labels <- as.character(time[match(seq_along(sizes), ranks)])
  ordered(ranks, seq_along(sizes), make.unique(labels))
}
