#' Compare conditions along a trajectory
#'
#' Tests whether conditions differ in how far their cells have come along each lineage, in the
#' fates that they choose, in where their cells accumulate or go missing and, given expression data,
#' in each gene's expression at equal pseudotime. Samples are the replicates, not cells.
#' `vignette("genes", package = "escortr")` gives the method and its limits.
#'
#' @section The design:
#' A sample is a donor in a condition. The sample table has a row for each sample, or one for each
#' batch, time point and covariate level in which the sample has cells. A continuous covariate of
#' cells splits each row at its median. Stray cells are left out, with a message: those of a sample
#' under 5 cells, and those whose label is held by under a twentieth as many of their sample's cells
#' as the commonest one.
#'
#' [stats::model.matrix()] turns that table into one model matrix. By default it holds `condition`;
#' the `batch`, `time` and covariates of `fit`; and `sample`, if at least half of the donors are in
#' several conditions. A contrast between donors always has donors as its replicates, however many
#' rows each has, and any other contrast has samples.
#'
#' A contrast that is confounded with a term of your `design` or `covariates` is an error. One that
#' is confounded with a default term is tested without it, with a warning that the result stores. If
#' that term is the batch, the samples of one batch count as one replicate. Without replicates the
#' differences are described, and have no p-values.
#'
#' @section Sequencing depth:
#' Shallow cells are placed on a trajectory with a bias. If conditions differ over 1.5-fold in depth
#' at equal pseudotime, the counts are thinned to equal depth and the cells placed again, for the
#' tests of progression, fates and abundance. That needs the counts of all genes: without them, a
#' difference of over 2-fold leaves no p-values. The gene tests use all counts, and estimate each
#' sample's bias from the genes.
#'
#' @param condition A label per cell, or the name of an annotation of `fit` or `x`. Its first level
#'   is the reference. Cells without one (`NA` or `""`) are left out, which also picks conditions to
#'   compare.
#' @param sample The same, for each cell's donor, animal or culture. `NULL` means one sample per
#'   condition.
#' @param x,counts Expression data as for [trajectoryGenes()], or `NULL` to test no genes.
#' @param covariates What to adjust for beside the fit's `batch` and `time`: names of annotations, a
#'   vector with a value per cell, a list or data frame of those, or a data frame whose row names
#'   are the labels of `sample`. `NULL` takes the covariates that `fit` was corrected for, and
#'   `FALSE` none.
#' @param design A one-sided formula that replaces the default, such as `~ sex + condition * time`.
#'   It may use `condition`, `sample`, the fit's `batch` and `time`, `covariates`, annotations, and
#'   vectors with a value per cell.
#' @param contrast What to test, as a character vector or a list: differences of conditions or of
#'   coefficients such as `"KO - WT"` or `"(A + B) / 2 - control"`, with unusual names in backticks;
#'   a pair `c("KO", "WT")`; or named numeric weights, or a matrix with a column of those for each.
#'   `NULL` tests each condition against the reference, averaged over the other terms, and each
#'   interaction with the condition.
#' @param test A character vector with some of `"progression"`, `"fate"`, `"abundance"` and
#'   `"gene"`, or `NULL` for all that the data allow.
#' @inheritParams trajectoryGenes
#' @return A data frame of class `escortr_conditions`, with a [plot()][plot.escortr_conditions]
#'   method. It is plain data, and keeps the curves of [geneTrends()].
#'   * `test`, `lineage`, `gene` (with its `symbol`, if there are any): what is compared.
#'     * `"progression"`: the mean pseudotime of a sample's cells on the lineage, weighted as if
#'       it had the usual mix of fates.
#'     * `"fate"`, if there are several lineages: the lineage's fraction of a sample's committed
#'       cells. It is 0 for a sample whose cells stop before they commit.
#'     * `"abundance"`: the fraction of a sample's cells that lie on the lineage between the
#'       pseudotimes `from` and `to`.
#'     * `"gene"`: a sample's counts against those expected at its cells' pseudotime, where the
#'       compared conditions all have cells. The whole lineage and its early, middle and late parts
#'       are tested, and `stretch` is where they differ most clearly.
#'   * `contrast`: its name, or `"all"` for the F test that the condition has no effect at all. That
#'     row is left out where it would repeat the only contrast.
#'   * `condition`, `effect`: the contrast's value, and the condition that it sets against another.
#'     For abundance and for counts of a gene it is a log2 fold change. The test over all repeats
#'     the largest of its contrasts.
#'   * `pvalue`, and `fdr` among the rows of one `test` and `contrast` (Benjamini-Hochberg).
#'   * `samples`: how many replicates had the 5 cells that are needed.
#'   * `note`: why there is no p-value.
#'
#'   The attribute `samples` holds each sample's `cells`, `progression` and `fate` per lineage, and
#'   `abundance` its `fraction` per window. The attribute `design`, which is printed, holds the
#'   `formula`, the table of `samples`, the model `matrix` with its `aliased` columns, the
#'   `contrasts`, the terms and replicates of their `tests`, and any `caveats`.
#' @examples
#' set.seed(1)
#' cells <- simulateCells(600, 400)
#' root <- names(which.min(cells$time))
#' fit <- escort(counts = cells$counts, grid = embeddingGrid("PCA"), root = root)
#'
#' # Treated cells are further along.
#' condition <- ifelse(runif(600) < cells$time, "treated", "control")
#' mouse <- paste(condition, 1:4)
#' shifts <- compareConditions(fit, condition, mouse, counts = cells$counts)
#' head(shifts)
#' plot(shifts)
#'
#' sex <- rep_len(c("female", "male"), 600)
#' compareConditions(fit, condition, mouse, design = ~ condition * sex, test = "progression")
#' @export
compareConditions <- function(fit, condition, sample = NULL, x = NULL, counts = NULL,
                              candidate = NULL, assay = NULL, threads = defaultThreads(),
                              progress = TRUE, covariates = NULL, design = NULL, contrast = NULL,
                              test = NULL) {
  fit <- check_escort(fit)
  call <- rlang::current_env()
  if (missing(condition)) {
    abort_input("Give each cell's {.arg condition}, or the name of an annotation that holds it.")
  }
  rlang::local_options(escortr.threads = check_count(threads, max = max_threads))
  candidate <- tested_candidate(fit, candidate)
  test <- check_condition_tests(test, !is.null(x %||% counts))
  progress <- progress_reporter(progress)
  cells <- index_fit_cells(fit, x %||% counts, if (is.null(x)) "counts" else "x")
  labels <- list(condition = factor(as_labels(condition, cells), ordered = FALSE))
  labels$sample <- factor(as_labels(sample %||% condition, cells, "sample"), ordered = FALSE)
  variables <- collect_design_variables(fit, labels, covariates, design, cells, call)
  given <- if (!is.null(covariates)) setdiff(names(variables), c(names(labels), "batch", "time"))
  study <- build_sample_table(variables, call)
  study <- c(study, build_design(study$table, design, contrast, given, call))
  study$sample <- combine_codes(study$table$condition, study$table$sample)
  study$condition <- as.integer(study$table$condition)
  study$samples <- study$table[!duplicated(study$sample), c("sample", "condition")]
  study$samples$sample <- as.character(study$samples$sample)
  if (nrow(study$samples) == nlevels(study$table$condition)) {
    cli::cli_inform(c(
      "With one sample per condition, the differences are described and have no p-values.",
      i = "Cells are no replicates. Give each cell's donor, animal or culture as {.arg sample}."
    ), class = "escortr_no_replicates_message")
  }

  data <- if (!is.null(x %||% counts)) {
    progress("Checking the input")
    subset_trend_data(trend_data(fit, x, counts, assay, 1L), study$cells, "condition")
  }
  progress("Comparing samples")
  paths <- lineage_paths(fit, candidate, study$cells)
  equalised <- equalise_depth(fit, paths, study, data, progress, call)
  study$record$caveats <- c(study$record$caveats, equalised$caveat)
  of_cells <- compare_cells(equalised$paths, study, call)
  genes <- if ("gene" %in% test) compare_genes(data, paths, study, progress, call)
  table <- rbind(of_cells$table[of_cells$table$test %in% test, ], genes$table)
  if (equalised$is_biased && nrow(table) > 0L) {
    table[c("pvalue", "fdr", "note")] <- list(NA_real_, NA_real_, "The conditions differ in depth")
  }
  new_trend_result(
    table, "escortr_conditions", genes$symbols,
    settings = list(
      candidate = candidate, reference = levels(study$table$condition)[1L], scale = genes$scale,
      tested = unique(table$gene[table$test == "gene" & !is.na(table$pvalue)])
    ),
    design = study$record, samples = of_cells$samples, abundance = of_cells$abundance,
    densities = sample_densities(equalised$paths, study), curves = genes$curves
  )
}

check_condition_tests <- function(test, has_data, call = caller_env()) {
  tests <- c("progression", "fate", "abundance", "gene")
  test <- check_choice(test %||% tests[seq_len(3L + has_data)], tests, TRUE, "test", call)
  if ("gene" %in% test && !has_data) {
    abort_input("To test genes, give the {.arg counts}.", call)
  }
  test
}

#' @export
#' @method print escortr_conditions
print.escortr_conditions <- function(x, ...) {
  print(Filter(function(column) length(column) == 0L || !all(is.na(column)), as.data.frame(x)), ...)
  # After the rows, which may be thousands, so that it stays on the screen.
  write_paragraph(describe_design(attr(x, "design")))
  invisible(x)
}

# Sentences for the console, the report and the app. Results of 0.2.0 stored no `design`.
describe_design <- function(design) {
  if (is.null(design)) {
    return(character())
  }
  sizes <- table(unique(design$samples[c("sample", "condition")])$condition)
  by_donor <- design$tests$contrast[design$tests$replicates == "donors"]
  c(
    paste0(
      "Design: ", design$formula, ". Samples: ", toString(paste(sizes, "of", names(sizes))), "."
    ),
    if (length(by_donor) > 0L) paste0("Donors are the replicates in ", first_few(by_donor), "."),
    design$caveats
  )
}
