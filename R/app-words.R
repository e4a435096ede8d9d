# The names of the app's controls, and the package's messages put in those names.

# A control that sets an argument has that argument's name.
control_labels <- c(
  expression = "Expression matrix", annotations = "Annotations",
  normalised = "Log-normalised values", embedding = "Embeddings", values = "The values are",
  file = "File", cells = "Cells are", dec = "Decimal mark", encoding = "Encoding",
  ignore = "Columns to ignore", layer = "Layer", columns = "Coordinates",
  root = "Start from", root_labels = "Starting values", root_cells = "Starting cells",
  ends = "End in", end_labels = "Ending values", time = "Collection time",
  time_order = "Times, earliest first", clusters = "Fit through the clusters in",
  batch = "Batch", correct = "Remove", covariates = "Also remove", space = "Integrated space",
  methods = "Embedding methods", embeddings = "Your own embeddings",
  genes = "Genes: shares or counts", metric = "Metrics", normalization = "Normalisations",
  dims = "Dimensions", neighbors = "Neighbours (UMAP, DM)", min_dist = "Minimum distance (UMAP)",
  perplexity = "Perplexity (TSNE)", df = "Flexibility of curves", trajectory = "Fit with",
  resamples = "Refits on resampled cells", sampleSize = "Cells to compare candidates on",
  seed = "Random seed", graph = "Also follow the cell graph itself",
  force = "Fit even if step 1 finds no trajectory",
  candidate = "Candidate", colour = "Colour by", gene = "Gene", start = "Start instead from",
  test = "Find genes that", lineages = "Lineages", drawn = "Genes to draw",
  condition = "Condition", condition_order = "Conditions, control first", sample = "Sample"
)

control_name <- function(id) {
  paste0("\u201c", control_labels[id], "\u201d")
}

# Advice for R's prompt, and what a visitor can do instead. Arguments become controls afterwards.
app_phrases <- c(
  "Make them unique, for example with `make.unique()`" = "Give each cell a name of its own",
  "`read.csv()` and `data.frame()` change names unless `check.names = FALSE`" =
    "They differ in punctuation, which some programs change on saving",
  "Give numbers, or `ordered(time, levels)` with the earliest level first" =
    "List them in `time_order`",
  "or give `character()`" = "or type none there",
  "to `ignore`" = "to ignore",
  "or `ignore` that column" = "or name that column in `ignore`",
  "`columns` chooses others" = "`columns`, under How to read a file, chooses others",
  "Pass them as the normalised data instead" = "Set `values` to Log-normalised",
  "Pass corrected or scaled values as the normalised data instead" =
    "Upload counts, or log-normalised values",
  "pass them as a plain matrix" = "upload them as a plain table",
  "pass them as `counts`" = "upload them as the `expression`",
  "Pass it as" = "Choose it as",
  "Pass all genes" = "Upload all genes",
  "Give one of them as `path`" = "Upload only one of them",
  "Open it with `load()`, and pass the object" = "Save its counts as a table or an .h5ad file",
  "and pass the object" = "and save its counts as a table or an .h5ad file",
  "or for `tempdir()`" = "or the disk",
  ", or leave an HDF5 file on disk with `onDisk = TRUE`" = "",
  "use `test = \"along\"`" = "set `test` to that",
  "For another species, give its `OrgDb`" = "The app knows human and mouse genes",
  "`path`" = "the file", "`x`" = "the matrix", "`counts`" = "the matrix", "`fit`" = "the result"
)

# Users' text stands in quotes, and is left alone.
in_app_words <- function(text) {
  controls <- stats::setNames(
    control_name(names(control_labels)), paste0("`", names(control_labels), "`")
  )
  quoted <- "\"(?:\\\\.|[^\"\\\\])*\"(*SKIP)(*FAIL)"
  words <- c(app_phrases, controls)
  for (i in seq_along(words)) {
    text <- gsub(paste0(quoted, "|\\Q", names(words)[i], "\\E"), words[[i]], text, perl = TRUE)
  }
  gsub(paste0(quoted, "|(^|[.] )the "), "\\1The ", text, perl = TRUE)
}

app_message <- function(condition) {
  lines <- strsplit(cli::ansi_strip(conditionMessage(condition)), "\n", fixed = TRUE)[[1L]]
  text <- paste(trimws(sub("^[xi!\u2716\u2139] ", "", lines)), collapse = " ")
  in_app_words(sub("HDF5-API.*", "The HDF5 file cannot be read.", text))
}

counted <- function(count, thing) {
  paste0(count_text(count), " ", thing, ifelse(count == 1L, "", "s"))
}
