# The one door to the Rust code.

# Calls a generated `rs_*` wrapper, and raises its failure as an R condition.
# `progress`, if given, is called with the number of finished items while the call runs.
call_rust <- function(wrapper, ..., progress = NULL, call = caller_env()) {
  reply <- wrapper(..., session = list(threads = defaultThreads(), progress = progress))
  if (!inherits(reply, "extendr_error")) {
    return(reply)
  }
  if (reply$value$kind == "interrupted") {
    rlang::interrupt()
  }
  stop(as_condition(reply, call))
}

as_condition <- function(failure, call) {
  rlang::error_cnd(
    c(paste0("escortr_", failure$value$kind, "_error"), "escortr_error"),
    message = failure$value$message,
    call = rlang::error_call(call)
  )
}

# A batch reply as outcomes: each item is its value, or the condition that says why it has none.
as_outcomes <- function(items) {
  lapply(items, function(item) {
    if (inherits(item, "extendr_error")) as_condition(item, NULL) else item
  })
}

is_failure <- function(outcome) {
  inherits(outcome, "error")
}

# The value of an outcome, raising it if it is a failure.
unwrap <- function(outcome, call = caller_env()) {
  if (is_failure(outcome)) {
    outcome$call <- rlang::error_call(call)
    stop(outcome)
  }
  outcome
}

# A seed for Rust from R's generator, so that set.seed() fixes every result.
draw_seed <- function() {
  sample.int(.Machine$integer.max, 1L)
}

plain_message <- function(condition) {
  gsub("\\s*\n\\s*", " ", cli::ansi_strip(conditionMessage(condition)))
}

# The element `name` of each of `records`, as a vector of the type of `template`.
get_field <- function(records, name, template = NA_real_) {
  vapply(records, `[[`, template, name, USE.NAMES = FALSE)
}
