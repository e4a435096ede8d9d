#' Write a result as one HTML page
#'
#' The page stands alone. It opens with the data's name, the verdict, the start, the ends and what
#' to bear in mind. Then come the tree and the fates; any genes and conditions; the evidence of step
#' 1, with the groups and the corrections; the ranking and how much the choice of candidate matters;
#' and each choice that you made, with a methods paragraph, the seed, versions and citations. It
#' needs no other file, no network and no scripts, so it can be mailed, printed or read on a phone.
#'
#' @param fit A result of [escort()].
#' @param file The name of the file to write. An earlier report is replaced.
#' @param title The page's title.
#' @inheritParams plot.escort
#' @param colour What to colour the cells by, as in [plot()][plot.escort].
#' @param overwrite `TRUE` replaces `file` whatever it holds.
#' @param genes A result of [trajectoryGenes()] or [groupMarkers()] for `fit`, or `NULL`.
#' @param conditions A result of [compareConditions()] for `fit`, or `NULL`.
#' @return `file`, invisibly.
#' @examplesIf rlang::is_installed(c("htmltools", "base64enc"))
#' data("exampleData_linear")
#' fit <- escort(norm_counts, grid = embeddingGrid("PCA", 0.2), graph = FALSE)
#' escortReport(fit, tempfile(fileext = ".html"))
#' @export
escortReport <- function(fit, file, title = "Trajectory report", gene = NULL, colour = NULL,
                         overwrite = FALSE, counts = NULL, genes = NULL, conditions = NULL) {
  fit <- check_escort(fit)
  file <- check_report_file(file, overwrite)
  title <- check_string(title)
  rlang::check_installed(c("htmltools", "base64enc"), "to write a report.")
  fitted <- length(fit$trajectories) > 0L
  view <- report_view(fit, colour, if (fitted) gene, counts)
  markers <- if (all(c("Gene", "logFC", "adj.p", "Comp") %in% names(genes))) genes
  genes <- if (is.null(markers)) genes
  check_findings(genes, fit, "escortr_genes")
  conditions <- check_findings(conditions, fit, "escortr_conditions")
  tags <- htmltools::tags
  body <- tags$body(class = "report", tags$main(
    tags$h1(title),
    html_verdict(fit),
    if (fitted) report_trajectory(fit, view),
    if (!is.null(genes)) report_genes(genes),
    if (!is.null(conditions)) report_conditions(conditions),
    report_step1(fit, view, markers),
    if (nrow(fit$candidates) > 0L) report_ranking(fit, view),
    if (fitted) report_sensitivity(fit, view),
    report_methods(fit, genes, conditions)
  ))
  head <- htmltools::tagList(
    tags$meta(charset = "utf-8"),
    tags$meta(name = "generator", content = "escortr"),
    tags$meta(name = "viewport", content = "width=device-width, initial-scale=1"),
    tags$title(title),
    htmltools::includeCSS(www_file("result.css"))
  )
  page <- c("<!DOCTYPE html>", "<html lang=\"en\">", "<head>", format(head), "</head>")
  writeLines(enc2utf8(c(page, format(body), "</html>")), file, useBytes = TRUE)
  invisible(file)
}

check_report_file <- function(file, overwrite, call = caller_env()) {
  file <- check_string(file, call = call)
  if (dir.exists(file) || file.access(dirname(file), 2L) != 0L) {
    abort_input(
      "{.arg file} must be a file in a folder that can be written: {first_few(file)}.", call
    )
  }
  if (!check_flag(overwrite, call = call) && isTRUE(file.size(file) > 0) && !is_report(file)) {
    abort_input(c(
      "{first_few(file)} exists, and is not an earlier report.",
      i = "Choose another {.arg file}, or set {.code overwrite = TRUE}."
    ), call)
  }
  file
}

is_report <- function(file) {
  start <- readBin(file, "raw", 1e5)
  has <- function(text) length(grepRaw(text, start, fixed = TRUE)) > 0L
  # Version 0.1.0 did not sign its reports.
  unsigned <- has("<body class=\"report\">") && has("<h2>Step 1: is there a trajectory?</h2>")
  identical(start[1:15], charToRaw("<!DOCTYPE html>")) &&
    (has("<meta name=\"generator\" content=\"escortr\"") || unsigned)
}

# The data are read once, for all figures.
report_view <- function(fit, colour, gene, counts, call = caller_env()) {
  colouring <- cell_colouring(fit, colour, counts, call)
  as_row <- function(name, values) matrix(values, 1L, dimnames = list(name, rownames(fit$cells)))
  if (rlang::is_string(colour) && !colour %in% names(known_colourings(fit))) {
    colour <- as_row(colour, colouring$values)
  }
  if (!is.null(gene)) {
    gene <- chosen_gene(fit, gene, counts, call = call)
    gene <- as_row(gene$name, gene$values[rownames(fit$cells)])
  }
  list(colour = colour, gene = gene, labels = colouring$values)
}

check_findings <- function(result, fit, class, arg = caller_arg(result), call = caller_env()) {
  if (is.null(result)) {
    return()
  }
  force(arg)
  result <- check_trend_result(result, class, arg, call)
  lineages <- names(fit$trajectories[[attr(result, "settings")$candidate]]$pse)
  if (is.null(lineages) || !all(result$lineage %in% c(lineages, NA))) {
    abort_input("{.arg {arg}} is of another result than {.arg fit}: its lineages differ.", call)
  }
  result
}
