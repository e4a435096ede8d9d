# What the app's background process does with the sources, once they are loaded.

# Values of sources, by the file that they are saved in.
source_values <- new.env()

# An environment with the variables that `sources` have set.
workspace <- function(sources) {
  files <- vapply(sources, `[[`, "", "saved")
  rm(list = setdiff(ls(source_values), files), envir = source_values)
  for (file in setdiff(files, ls(source_values))) {
    source_values[[file]] <- readRDS(file)
  }
  values <- stats::setNames(mget(files, source_values), vapply(sources, `[[`, "", "variable"))
  space <- list2env(values, parent = topenv())
  lapply(annotating_code(sources), eval, space)
  space
}

run_step <- function(step, sources, fit) {
  space <- workspace(sources)
  space$fit <- fit
  for (code in step$code) {
    if (rlang::is_call(code, "<-") && rlang::is_call(code[[3L]], long_calls)) {
      code[[3L]]$progress <- report_progress
    }
    eval(code, space)
  }
  space[[step$variable]]
}

# `x` and `counts`, as escort() gets them.
data_values <- function(sources, values) {
  lapply(data_arguments(sources, values), eval, workspace(sources))
}

# One row of the normalised matrix. `gene` is an id, named as the visitor knows it.
read_gene <- function(sources, values, gene) {
  data <- data_values(sources, values)
  row <- gene_row(data$x %||% data$counts, gene)
  `dimnames<-`(row, list(names(gene), colnames(row) %||% seq_len(ncol(row))))
}

advise_on_metric <- function(sources, values) {
  data <- data_values(sources, values)
  local_seed(1L)
  recommendMetric(data$x %||% data$counts)
}

# A tar archive of the script, with each upload where the script looks for it.
write_bundle <- function(history, file) {
  withr::local_dir(withr::local_tempdir())
  uploads <- history_uploads(history)
  places <- file.path("escort-run", upload_places(uploads))
  dir.create("escort-run")
  for (i in seq_along(uploads)) {
    dir.create(places[i], showWarnings = FALSE)
    file.copy(file.path(uploads[[i]]$folder, uploads[[i]]$files), places[i])
  }
  write_script(history, file.path("escort-run", "escort-script.R"))
  utils::tar(file, "escort-run", tar = "internal")
}

write_script <- function(history, file) {
  writeLines(enc2utf8(script_lines(history)), file, useBytes = TRUE)
}
