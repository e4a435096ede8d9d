# The visitor's choices: what they can be for given data, and the arguments that they stand for.

max_app_candidates <- 200L

# The numeric choices of the grid, typed as lists.
typed_choices <- c("genes", "dims", "neighbors", "min_dist", "perplexity", "df")

grid_default <- function(name) {
  eval(c(formals(embeddingGrid), default_choices())[[name]])
}

# As the controls hold them: "" is none.
first_choices <- function() {
  c(
    lapply(rlang::set_names(typed_choices), function(name) toString(grid_default(name))),
    lapply(rlang::set_names(c("methods", "metric", "normalization")), grid_default),
    lapply(formals(escort)[c("trajectory", "graph", "resamples", "sampleSize", "force")], eval),
    list(
      values = "counts", seed = 1, correct = unname(gene_set_names), embeddings = character(),
      root = "", root_labels = character(), root_cells = "", ends = "", end_labels = character(),
      time = "", time_order = "", batch = "", covariates = character(), space = "", clusters = ""
    )
  )
}

# Choices that make sense only beside another.
dependent_choices <- c(root = "root_labels", ends = "end_labels", time = "time_order")

with_choice <- function(choices, name, value) {
  if (!identical(choices[[name]], value) && name %in% names(dependent_choices)) {
    choices[dependent_choices[[name]]] <- first_choices()[dependent_choices[[name]]]
  }
  choices[[name]] <- value
  choices
}

# The annotation that the root is chosen by, or NULL. A prefix keeps it apart from "cells".
root_column <- function(choices) {
  if (startsWith(choices$root, "by ")) substring(choices$root, 4L)
}

labels_of <- function(data, column) {
  as.character(if (isTRUE(column %in% names(data$labels))) data$labels[[column]])
}

or_none <- function(names, none = "None") {
  c(stats::setNames("", none), rlang::set_names(as.character(names)))
}

# The options of each choice that depends on the data.
choice_options <- function(data, choices) {
  labels <- as.character(names(data$labels))
  columns <- union(labels, data$numbers)
  dims <- vapply(data$embeddings, `[[`, 1L, "dims")
  roots <- stats::setNames(
    sprintf("by %s", columns),
    sprintf(c("The lowest %s", "A value of %s")[1L + columns %in% labels], columns)
  )
  list(
    root = c("A guess, or the first time" = "", roots, "Cells by name" = "cells"),
    root_labels = labels_of(data, root_column(choices)),
    ends = c("What the graph shows" = "", stats::setNames(labels, sprintf("Values of %s", labels))),
    end_labels = labels_of(data, choices$ends), time = or_none(columns), batch = or_none(labels),
    covariates = as.character(columns), space = or_none(names(dims)[dims >= 3L]),
    clusters = or_none(labels),
    embeddings = stats::setNames(as.character(names(dims)), vapply(data$embeddings, function(one) {
      read <- if (one$dims <= 4L) toString(one$columns) else ""
      sprintf("%s (%s)", one$name, if (nzchar(read)) read else paste(one$dims, "dimensions"))
    }, ""))
  )
}

# Returns the `choices` that `data` still allow, and the names of those that were `lost`.
fit_choices <- function(choices, data) {
  before <- choices
  options <- choice_options(data, choices)
  for (name in names(options)) {
    kept <- intersect(choices[[name]], options[[name]])
    choices <- with_choice(choices, name, if (length(kept) > 0L) kept else first_choices()[[name]])
  }
  if (!all(listed_names(choices$root_cells, data$cells) %in% data$cells)) {
    choices$root_cells <- ""
  }
  list(choices = choices, lost = names(choices)[!mapply(identical, choices, before)])
}

# The names in a list with commas, spelled as in `known` if only their letter case differs.
listed_names <- function(text, known) {
  if (length(text) == 1L && !text %in% known) {
    text <- trimws(strsplit(text, ",", fixed = TRUE)[[1L]])
  }
  text <- unique(text[nzchar(text)])
  other <- which(!text %in% known)
  result <- if (length(other) > 0L) match(tolower(text[other]), tolower(known))
  replace(text, other[!is.na(result)], known[result[!is.na(result)]])
}

# As listed_names(), where the control `id` must hold known names.
known_names <- function(text, known, id) {
  names <- listed_names(text, known)
  unknown <- setdiff(names, known)
  if (length(unknown) > 0L) {
    like <- matching_names(unknown[1L], known, 5L)
    abort_input(c(
      "{.arg {id}} holds {first_few(unknown)}, which the data do not have.",
      i = if (length(like) > 0L) "They have {first_few(like)}."
    ))
  }
  names
}

# The ids of up to `most` genes that `text` lists by name or id, with their names.
gene_ids <- function(text, data, id, most) {
  genes <- data$genes
  listed <- known_names(text, union(names(genes), genes), id)
  if (length(listed) > most) {
    abort_input("{.arg {id}} takes {most} gene{?s}, not {length(listed)}.")
  }
  c(genes, genes)[match(listed, c(names(genes), genes))]
}

# The name itself comes first, then the shortest that start with it, then those that hold it.
matching_names <- function(text, known, most = 20L) {
  at <- regexpr(tolower(text), tolower(known), fixed = TRUE)
  result <- which(at > 0L)
  utils::head(known[result[order(at[result] > 1L, nchar(known[result]))]], most)
}

# Some of an annotation's values as a factor in their order, for cells by name.
factor_code <- function(data, column, levels, make = "factor") {
  call(make, annotation_code(data, column), levels = levels)
}

annotation_code <- function(data, column) {
  if (data$is_container) {
    return(call("$", data$annotated, column))
  }
  table <- call("attr", data$annotated, "annotations")
  bquote(setNames(.(table)[[.(column)]], rownames(.(table))))
}

# escort()'s arguments as code, without those that have their default.
run_arguments <- function(choices, data, sources) {
  candidates <- chosen_grid(choices)
  embeddings <- lapply(data$embeddings[choices$embeddings], `[[`, "code")
  arguments <- list(
    embeddings = if (length(embeddings) > 0L) rlang::call2("list", !!!embeddings),
    root = root_code(choices, data), ends = label_code(choices$ends, choices, "end_labels"),
    time = time_code(choices, data), batch = choices$batch, clusters = choices$clusters,
    space = if (nzchar(choices$space)) data$embeddings[[choices$space]]$code,
    correct = correction_code(choices, data), trajectory = candidates$fitters,
    graph = isTRUE(choices$graph), force = isTRUE(choices$force),
    resamples = as.double(check_count(choices$resamples, 0L, 100L, arg = "resamples")),
    sampleSize = as.double(check_sample_size(choices$sampleSize, "sampleSize"))
  )
  is_default <- mapply(function(value, default) {
    is.null(value) || identical(value, "") || identical(value, eval(default))
  }, arguments, formals(escort)[names(arguments)])
  c(
    data_arguments(sources, choices$values), list(grid = candidates$grid), arguments[!is_default],
    list(seed = check_count(choices$seed, 0L, arg = "seed"), name = sources$expression$label)
  )
}

label_code <- function(column, choices, id) {
  if (!nzchar(column)) {
    return(NULL)
  }
  if (length(choices[[id]]) == 0L) {
    abort_input("Choose some {.arg {id}} of {first_few(column)}.")
  }
  rlang::call2("c", !!!stats::setNames(choices[[id]], rep(column, length(choices[[id]]))))
}

root_code <- function(choices, data) {
  column <- root_column(choices)
  if (choices$root == "cells") {
    cells <- known_names(choices$root_cells, data$cells, "root_cells")
    if (length(cells) > 0L) cells else abort_input("Name the {.arg root_cells}.")
  } else if (length(labels_of(data, column)) > 0L) {
    label_code(column, choices, "root_labels")
  } else {
    column
  }
}

time_code <- function(choices, data) {
  levels <- known_names(choices$time_order, labels_of(data, choices$time), "time_order")
  if (length(levels) > 0L) factor_code(data, choices$time, levels, "ordered") else choices$time
}

correction_code <- function(choices, data) {
  # An annotation called "mitochondrial" would be taken for the programme.
  by_value <- !is.na(match_gene_set(choices$covariates))
  named <- c(choices$correct, choices$covariates[!by_value])
  values <- lapply(choices$covariates[by_value], annotation_code, data = data)
  if (length(values) > 0L) rlang::call2("list", !!!named, !!!values) else as.character(named)
}

# The `grid` as code, the `fitters`, and the `count` of candidates.
chosen_grid <- function(choices) {
  grid <- grid_call(choices)
  if (length(choices$trajectory) == 0L) {
    abort_input("Choose a method in {.arg trajectory}.")
  }
  fitters <- check_choice(choices$trajectory, c(builtin_method, "slingshot"), TRUE, "trajectory")
  count <- (NROW(eval(grid)) + length(choices$embeddings)) * length(fitters)
  if (count == 0L) {
    abort_input("There is no candidate. Tick one of the {.arg methods}.")
  }
  if (count > max_app_candidates) {
    abort_input("These choices make {count} candidates. The app takes {max_app_candidates}.")
  }
  has_graph <- isTRUE(choices$graph) && !is.null(grid) && builtin_method %in% fitters
  list(grid = grid, fitters = fitters, count = count + has_graph)
}

# The call of embeddingGrid(), without its defaults, or NULL if no method is ticked.
grid_call <- function(choices) {
  if (length(choices$methods) == 0L) {
    return(NULL)
  }
  values <- c(
    Map(parse_numbers, choices[typed_choices], typed_choices), choices[c("normalization", "metric")]
  )
  changed <- values[!mapply(identical, values, lapply(names(values), grid_default))]
  changed <- Filter(length, changed)
  changed$trajectory <- if (!is.null(changed$df)) changed["df"]
  changed$df <- NULL
  rlang::call2("embeddingGrid", choices$methods, !!!changed)
}

# A comma may part numbers, group thousands or mark decimals. Where that is not plain, it asks.
parse_numbers <- function(text, id) {
  words <- strsplit(trimws(text), ",?[;[:space:]]+,?")[[1L]]
  grouped <- grepl("^([1-9]|[1-9][0-9]{1,2}(?=,0))(,[0-9]{3})+$", words, perl = TRUE)
  words[grouped] <- gsub(",", "", words[grouped], fixed = TRUE)
  unclear <- "^[1-9][0-9]{0,2}([.,][0-9]{3})+$|^0,[0-9]+,?$|(^|,)0[0-9]"
  if (any(grepl(unclear, words))) {
    abort_input(
      "Is {first_few(text)} in {.arg {id}} one number or several? Write one as 2000 or 0.2, and
       several as 100, 200."
    )
  }
  numbers <- suppressWarnings(as.numeric(unlist(strsplit(words, ",", fixed = TRUE))))
  if (length(numbers) == 0L || anyNA(numbers)) {
    abort_input("{.arg {id}} must hold numbers, separated by commas, not {first_few(text)}.")
  }
  numbers
}
