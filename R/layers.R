# Which of several matrices holds the counts, by one rule for files and containers.

some_values <- function(x, call = caller_env()) {
  cells <- seq_len(min(ncol(x), ceiling(values_to_judge / max(nrow(x), 1L))))
  if (methods::is(x, "sparseMatrix")) {
    x <- as_borrowable(x, "x", call)
  }
  as.vector(as.matrix(in_memory(x[, cells, drop = FALSE], call)))
}

kind_of_values <- function(values) {
  if (!is.numeric(values) || any(values < 0, na.rm = TRUE)) {
    "scaled"
  } else if (all(values == round(values), na.rm = TRUE)) {
    "counts"
  } else {
    "normalised"
  }
}

# These hold whole numbers, but only a part of each gene's counts.
partial_layers <- c(
  "spliced", "unspliced", "ambiguous", "nascent", "mature", "new", "old", "labeled", "unlabeled",
  "intron", "exon", "spanning", "uu", "ul", "su", "sl"
)

# The layers whose names say that they are all of the counts, the plainest first.
called_counts <- function(layers) {
  word <- "(raw|counts?|umis?|reads?|total|orig|original|rna|gex|matrix)"
  plain <- plain_name(layers)
  list(
    counts = layers[plain %in% c("counts", "count")],
    by_name = layers[grepl(paste0("^", word, "+$"), plain) & !plain %in% c("raw", "total")],
    main = intersect("X", layers), raw = layers[plain == "raw"], total = layers[plain == "total"]
  )
}

# The name of the layer that plainly holds the counts, or NULL. `kind` gives a layer's kind of
# values. Names alone mislead, since "raw" is often normalised; so do whole numbers alone.
find_counts <- function(layers, kind, call, arg = "layer") {
  called <- called_counts(layers)
  for (names in called) {
    result <- Filter(function(name) kind(name) == "counts", names)
    if (length(result) > 1L) {
      ask_for_layer(result, arg, call)
    }
    if (length(result) == 1L) {
      return(result)
    }
  }
  # Counts that were estimated or corrected have fractions.
  Find(function(name) kind(name) != "scaled", grep("count|umi", unlist(called), TRUE, value = TRUE))
}

ask_for_layer <- function(layers, arg, call) {
  abort_input(c(
    "It is not plain which layer holds the counts.",
    i = "There are whole numbers in {first_few(layers, 20L)}. Choose one as {.arg {arg}}."
  ), call)
}

# The layer to read from a file: `layer` if given, or the counts, or else the best that is left.
# `peek` gives some values of a layer.
choose_layer <- function(layer, layers, peek, call) {
  if (length(layers) == 0L) {
    abort_input("{.arg path} holds no expression matrix.", call)
  }
  if (!is.null(layer)) {
    return(check_stored_name(layer, layers, "layer", "layer", call))
  }
  # Seurat's scaled values may cover only some of the cells.
  kind <- function(name) if (name == "scale.data") "scaled" else kind_of_values(peek(name))
  find_counts(layers, kind, call) %||% layer_without_counts(vapply(layers, kind, ""), call)
}

layer_without_counts <- function(kinds, call) {
  layers <- names(kinds)
  whole <- layers[kinds == "counts"]
  if (length(whole) == 1L && length(layers) == 1L && !plain_name(whole) %in% partial_layers) {
    return(whole)
  }
  others <- setdiff(layers[!plain_name(layers) %in% partial_layers], whole)
  if (length(whole) > 0L && (length(others) == 0L || !all(plain_name(whole) %in% partial_layers))) {
    ask_for_layer(whole, "layer", call)
  }
  others <- if (length(others) > 0L) others else layers
  best <- others[order(kinds[others] == "scaled")][1L]
  cli::cli_inform(
    "The file has no counts, so its {kinds[[best]]} layer {first_few(best)} was read.",
    class = "escortr_layer_message"
  )
  best
}
