# Checks of plain arguments. Each names the user's argument and returns the checked value.

# `message` is a cli template. Users' text goes in through `{}`, never by pasting.
abort_input <- function(message, call = caller_env(), .envir = parent.frame()) {
  cli::cli_abort(
    message,
    class = c("escortr_input_error", "escortr_error"), call = call, .envir = .envir
  )
}

# The first few of `x` as plain text for a message.
first_few <- function(x, most = 5L) {
  quote <- if (is.numeric(x)) "" else "\""
  shown <- toString(encodeString(as.character(utils::head(x, most)), quote = quote))
  if (length(x) > most) paste(shown, "and", length(x) - most, "more") else shown
}

describe <- function(x) {
  if (is.atomic(x) && length(x) == 1L) {
    deparse1(as.vector(x))
  } else if (is.null(x)) {
    "NULL"
  } else {
    paste("a", class(x)[1L], "of length", length(x))
  }
}

describe_range <- function(min, max) {
  if (is.finite(max)) {
    paste(" from", min, "to", format(max, scientific = FALSE))
  } else if (is.finite(min)) {
    paste(" of at least", min)
  } else {
    ""
  }
}

is_number_in <- function(x, min, max) {
  is.numeric(x) && length(x) == 1L && is.finite(x) && x >= min && x <= max
}

check_number <- function(x, min = -Inf, max = Inf, null_ok = FALSE,
                         arg = caller_arg(x), call = caller_env()) {
  if (null_ok && is.null(x)) {
    return(NULL)
  }
  if (!is_number_in(x, min, max)) {
    abort_input("{.arg {arg}} must be a number{describe_range(min, max)}, not {describe(x)}.", call)
  }
  as.double(x)
}

check_count <- function(x, min = 1L, max = Inf, null_ok = FALSE,
                        arg = caller_arg(x), call = caller_env()) {
  if (null_ok && is.null(x)) {
    return(NULL)
  }
  if (!is_number_in(x, min, min(max, .Machine$integer.max)) || x != round(x)) {
    abort_input(
      "{.arg {arg}} must be a whole number{describe_range(min, max)}, not {describe(x)}.", call
    )
  }
  as.integer(x)
}

check_flag <- function(x, arg = caller_arg(x), call = caller_env()) {
  if (!rlang::is_bool(x)) {
    abort_input("{.arg {arg}} must be TRUE or FALSE, not {describe(x)}.", call)
  }
  x
}

check_string <- function(x, null_ok = FALSE, arg = caller_arg(x), call = caller_env()) {
  if (!rlang::is_string(x) && !(null_ok && is.null(x))) {
    abort_input("{.arg {arg}} must be one string, not {describe(x)}.", call)
  }
  x
}

# One of `choices` (or several), in any letter case, spelled as in `choices`.
check_choice <- function(x, choices, several = FALSE, arg = caller_arg(x), call = caller_env()) {
  is_text <- is.character(x) || is.factor(x)
  if (!is_text || length(x) == 0L || (!several && length(x) > 1L)) {
    abort_input("{.arg {arg}} must be one of {first_few(choices, 30)}, not {describe(x)}.", call)
  }
  found <- match(tolower(x), tolower(choices))
  if (anyNA(found)) {
    abort_input(
      "{.arg {arg}} must be one of {first_few(choices, 30)}, not {first_few(x[is.na(found)])}.",
      call
    )
  }
  choices[found]
}

check_finite_vector <- function(x, arg = caller_arg(x), call = caller_env()) {
  if (!is.numeric(x) || !all(is.finite(x))) {
    abort_input("{.arg {arg}} must hold numbers, none of them NA, NaN or Inf.", call)
  }
  as.double(x)
}

# `name` as it is spelled among `stored`. Letter case and scanpy's "X_" matter only in a tie.
check_stored_name <- function(name, stored, kind, arg, call) {
  plain <- function(names) sub("^x_", "", tolower(names))
  result <- if (name %in% stored) name else stored[plain(stored) == plain(name)]
  if (length(result) != 1L) {
    abort_input(c(
      "{.arg {arg}} names no {kind}: {first_few(name)}.",
      i = "The data have {if (length(stored) > 0L) first_few(stored, 20L) else 'none'}."
    ), call)
  }
  result
}

# Format 2 writes equal values alike, however R holds them.
fingerprint <- function(x) {
  rlang::hash(serialize(x, NULL, version = 2L, xdr = FALSE))
}

is_list_of <- function(x, is_item) {
  is.list(x) && length(x) > 0L && all(vapply(x, is_item, logical(1)))
}
