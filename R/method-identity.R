# All that a user's fitting method depends on: its code, and the functions and data that it reaches.

# What these return is not in the code, or in the variables that it names.
outside_readers <- c(
  "get", "get0", "mget", "dynGet", "match.fun", "eval", "evalq", "eval.parent", "parse", "str2lang",
  "source", "sys.source", "dget", "load", "data", "readRDS", "readLines", "readBin", "scan", "file",
  "read.table", "read.csv", "read.csv2", "read.delim", "fread", "readCounts", "readAnnotations",
  "readEmbedding", "getOption", "options", "Sys.getenv", "system", "system2", "parent.frame",
  "globalenv", "as.environment", "library", "require", ".C", ".Call", ".External", ".Fortran"
)

# Returns the method's `contents` as plain data; the `globals` that it takes from the session;
# and an `obstacle`, if something that decides its result is out of sight.
examine_method <- function(method) {
  if (!is.function(method)) {
    return(list(contents = c(method, if (method != builtin_method) package_identity(method))))
  }
  state <- new.env()
  state$seen <- list()
  state$globals <- list()
  contents <- tryCatch(contents_of(method, state), error = function(error) {
    state$obstacle <- "a value that cannot be examined"
  })
  list(contents = contents, globals = state$globals, obstacle = state$obstacle)
}

package_identity <- function(package) {
  unlist(suppressWarnings(utils::packageDescription(package, fields = c("Version", "Built"))))
}

contents_of <- function(x, state) {
  if (is.primitive(x) || is.symbol(x) || is.null(x)) {
    return(x)
  }
  if (is.function(x) || is.environment(x)) {
    # Functions call each other, and environments hold each other.
    earlier <- Position(function(other) identical(other, x), state$seen)
    if (!is.na(earlier)) {
      return(list(seen = earlier))
    }
    state$seen <- c(state$seen, x)
  }
  attributes <- attributes(x)
  attributes[c("srcref", "srcfile", "wholeSrcref", ".Environment")] <- NULL
  list(typeof(x), own_contents(x, state), lapply(attributes, contents_of, state))
}

own_contents <- function(x, state) {
  switch(typeof(x),
    closure = function_contents(x, state),
    environment = environment_contents(x, state),
    language = call_contents(x, state),
    list = , pairlist = , expression = lapply(as.list(unclass(x)), contents_of, state),
    S4 = NULL,
    externalptr = , weakref = state$obstacle <- "an object that lives outside R",
    `attributes<-`(x, NULL)
  )
}

environment_contents <- function(env, state) {
  if (identical(env, globalenv())) {
    state$obstacle <- "the global environment as a whole"
  }
  if (isNamespace(env) || nzchar(environmentName(env))) {
    return(environmentName(env))
  }
  lapply(mget(sort(names(env), method = "radix"), env), contents_of, state)
}

call_contents <- function(call, state) {
  if (rlang::is_call(call, "function")) {
    # The fourth part is a reference to the source.
    call <- as.list(call)[1:3]
  } else if (rlang::is_call(call, c("::", ":::"))) {
    return(list(as.character(call), package_identity(as.character(call[[2L]]))))
  } else if (inherits(call, "formula")) {
    return(list(deparse(call), reached(all.names(call), environment(call), state)))
  } else if (rlang::is_call(call, outside_readers)) {
    state$obstacle <- paste0(rlang::call_name(call), "()")
  }
  lapply(as.list(call), contents_of, state)
}

function_contents <- function(f, state) {
  home <- environment(f)
  if (isNamespace(home)) {
    return(list(deparse(f), package_identity(environmentName(home))))
  }
  list(
    contents_of(formals(f), state), contents_of(body(f), state),
    reached(find_global_names(f), home, state)
  )
}

# The names that `f` may look up outside itself. Too many only cost a refit. The "ordered" method
# alone takes a conditional assignment for a definition, and neither method reads strings.
find_global_names <- function(f) {
  find <- function(method) globals::findGlobals(f, method = method, dotdotdot = "return")
  assignments <- Filter(function(step) rlang::is_call(step, c("<-", "=")), as.list(body(f)))
  defined <- vapply(assignments, function(step) deparse1(step[[2L]]), "")
  code <- deparse(f)
  strings <- unlist(regmatches(code, gregexpr('(?<=")[[:alnum:]._]+(?=")', code, perl = TRUE)))
  unique(c(find("ordered"), setdiff(find("conservative"), defined), strings))
}

# The contents of the variables called `names`, as seen from `env`.
reached <- function(names, env, state) {
  names <- as.character(names[nzchar(names) & nchar(names, "bytes") < 200L])
  # A reader may be passed on instead of called, but some share their name with common variables.
  passed <- setdiff(intersect(names, outside_readers), c("data", "file", "source", "options"))
  state$obstacle <- state$obstacle %||% if (length(passed) > 0L) paste0(passed[1L], "()")
  # The user's S3 methods are called without being named.
  own <- ls(globalenv(), sorted = FALSE)
  methods <- Filter(function(name) any(startsWith(name, paste0(names, "."))), own)
  methods <- Filter(function(name) is.function(globalenv()[[name]]), methods)
  names <- sort(union(names, methods), method = "radix")
  lapply(stats::setNames(nm = names), variable_contents, env, state)
}

# A call passes over variables that are no functions, so the search goes on until it finds one.
variable_contents <- function(name, env, state) {
  if (identical(env, emptyenv()) || identical(env, baseenv())) {
    return(NULL)
  }
  value <- NULL
  if (exists(name, env, inherits = FALSE)) {
    value <- if (name == "...") eval(quote(list(...)), env) else get(name, env)
    note_global(name, value, env, state)
    if (is.function(value) || name == "...") {
      return(contents_of(value, state))
    }
  }
  further <- variable_contents(name, parent.env(env), state)
  if (is.null(value)) further else list(contents_of(value, state), further)
}

note_global <- function(name, value, env, state) {
  in_session <- identical(env, globalenv()) || isTRUE(attr(env, "name") %in% search())
  if (in_session && !name %in% names(state$globals)) {
    state$globals[name] <- list(value)
  }
}
