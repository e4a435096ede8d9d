#' Find the genes that change along a trajectory, or that part its lineages
#'
#' Fits each gene a negative-binomial spline along each lineage, with each cell's library size as
#' an offset and cells weighted by their fates. It adjusts for the `batch` of [escort()] and for
#' `covariates`. It tests the gene on the chosen candidate, and again on every well-supported one,
#' to tell which findings do not depend on the choice of embedding.
#'
#' Only `"Graph"` and the first candidate have `fates`; on any other, cells count by their lineage
#' `weights`. Batches that do not all share a collection `time` are not adjusted for, since they
#' would take the trend away.
#'
#' Pseudotime was estimated from these very genes, which makes the usual tests call noise a trend.
#' So each gene is tested against the pseudotime of a cell's neighbours, which are found without
#' that gene. It must change both as a share of the cell's counts and against the typical gene.
#' Library sizes come from `fit`, so a gene's curves and effect do not depend on which other genes
#' are passed. Its p-value does, since those find the neighbours: all genes give the most power. A
#' panel of under 500 genes is not set against the typical gene. No random numbers are used.
#' `vignette("genes", package = "escortr")` gives the method and its limits.
#'
#' @param fit A result of [escort()].
#' @param x Log-normalised expression, genes x cells, or a [container][containers]. Its counts are
#'   used if it has any. A matrix on disk is read in blocks.
#' @param counts The counts, genes x cells, in which case `x` is not needed. Either must hold every
#'   cell of `fit`, and may hold more. Without counts, the curves are fitted to the normalised
#'   values by least squares, with a message.
#' @param test One of
#'   * `"along"`: the gene changes along a lineage.
#'   * `"between"`: it differs between two lineages, anywhere from their branch point to their ends.
#'     The two branches are stretched to the same length.
#'   * `"branch"`: it differs in the first third of those branches.
#'   * `"drivers"`: it is higher in cells that lean to one fate than in all others at the same
#'     pseudotime. Genes with an `fdr` under 0.05 come first, ranked by their evidence around the
#'     branch point, so early drivers lead and late markers follow.
#' @param lineages The names or numbers of the lineages to test, or `NULL` for all.
#' @param perLineage `FALSE` gives a row per gene: one test over all `lineages`, with the largest
#'   significant change. `TRUE` gives a row per gene and lineage, or pair of lineages.
#' @param candidate The name of a fitted candidate. `NULL` takes the recommended one, or else the
#'   first.
#' @param covariates What to adjust for beside the batch: names of annotations, a vector with a
#'   value per cell, or a list or data frame of those. `NULL` takes the covariates that `fit` was
#'   corrected for, and `FALSE` none.
#' @param cells The cells to test in, such as those of one condition: their names or indices, a
#'   logical per cell, or an annotation's value as in `c(genotype = "KO")`. `NULL` takes all.
#' @param threads A whole number of threads, which changes no result.
#' @inheritParams escort
#' @inheritParams containers
#' @return A data frame of class `escortr_genes`, with the strongest evidence first and a
#'   [plot()][plot.escortr_genes] method. It is plain data, and keeps the curves of [geneTrends()].
#'   * `gene`, and its `symbol` if the data or `fit` hold symbols beside the genes' names.
#'   * `lineage`: where it changes or, between lineages, where it is higher than on `versus`; for
#'     drivers, the fate that the gene predicts.
#'   * `shape`, along a lineage: `"rising"`, `"falling"`, `"transient"` or `"dipping"`.
#'   * `effect`: the log2 fold change between the curve's extremes, negative if it falls or dips, or
#'     between two lineages where they are farthest apart. Without counts it is a difference.
#'   * `peak`: the pseudotime on `lineage` of the highest mean, or of the widest gap.
#'   * `switch`: the pseudotime at which half of the change is done.
#'   * `pvalue`, and `fdr` among the rows (Benjamini-Hochberg).
#'   * `agreement`: the share of the recommended candidates in which this lineage's gene has an FDR
#'     under 0.05 and a trend of like shape. `NA` if no candidate is recommended.
#'   * `note`: why a gene has no p-value. Genes need 5 cells, and lineages or branches 25.
#'
#'   Its attribute `settings` names the `candidate`, those `compared`, each `branch` point, the
#'   genes that were `tested` and the `covariates`, and counts the `cells`.
#' @seealso [geneModules()], [compareConditions()]
#' @examples
#' set.seed(1)
#' cells <- simulateCells(400, 500, "bifurcating")
#' root <- names(which.min(cells$time))
#' fit <- escort(counts = cells$counts, grid = embeddingGrid("PCA"), root = root)
#' genes <- trajectoryGenes(fit, counts = cells$counts)
#' head(genes)
#' plot(genes)
#' @export
trajectoryGenes <- function(fit, x = NULL, counts = NULL, test = "along", lineages = NULL,
                            perLineage = FALSE, candidate = NULL, assay = NULL,
                            threads = defaultThreads(), progress = TRUE, covariates = NULL,
                            cells = NULL) {
  fit <- check_escort(fit)
  rlang::local_options(escortr.threads = check_count(threads, max = max_threads))
  test <- check_choice(test, c("along", "between", "branch", "drivers"))
  perLineage <- check_flag(perLineage)
  candidate <- tested_candidate(fit, candidate)
  progress <- progress_reporter(progress)
  names <- names(fit$trajectories[[candidate]]$pse)
  requested <- wanted_tests(test, lineages, names)
  progress("Checking the input")
  data <- trend_data(fit, x, counts, assay, min_genes)
  if (data$is_panel) {
    cli::cli_inform(c(
      "The data hold {length(data$genes)} of the fit's {nrow(fit$genes)} genes. Their curves use the
       fit's library sizes, but their p-values rest on these genes alone.",
      i = "Pass all genes to tell a gene's own change from one that all genes share."
    ), class = "escortr_panel_message")
  }
  index <- index_fit_cells(fit, counts %||% x, if (is.null(counts)) "x" else "counts")
  rows <- select_cells(cells, index)
  data <- subset_trend_data(data, rows, "cells")
  paths <- lineage_paths(fit, candidate, rows)
  covariates <- resolve_covariates(covariates, fit, index)[rows, , drop = FALSE]

  adjustment <- build_adjustment(modelled_batch(fit)[rows], covariates, data)
  # Every candidate has the cells that it was fitted on, and so need not be extended.
  is_sampled <- rownames(fit$cells)[rows] %in% fit$sample$cells
  anchors <- choose_anchors(paths, adjustment$batch, data$filled, is_sampled)
  tally <- tally_cells("genes", data, paths, adjustment, anchors, progress)
  compared <- fit$candidates$name[fit$candidates$recommended %in% TRUE]
  report <- progress("Reading the candidates", length(compared))
  rivals <- lapply(seq_along(compared), function(i) {
    report(i - 1L)
    lineage_paths(fit, compared[i], rows[anchors])
  })
  result <- call_rust(
    rs_find_genes, tally, requested, paths_of_cells(paths, anchors), rivals,
    progress = progress("Fitting genes", length(data$genes))
  )

  table <- finding_table(result, data$genes, requested, names, perLineage)
  branch <- if (test != "along") {
    data.frame(
      lineage = names[requested$lineage], versus = names[requested$versus],
      time = result$branch_time
    )
  }
  curve_shape <- list(NULL, names, data$genes)
  new_trend_result(
    table, "escortr_genes", data$symbols,
    settings = list(
      test = test, scale = data$scale, candidate = candidate, compared = compared, branch = branch,
      tested = data$genes[!is.na(result$overall$pvalue)], covariates = names(covariates),
      cells = sum(data$filled)
    ),
    curves = list(
      time = curve_array(result$time, curve_shape[1:2]), knots = stats::setNames(
        result$knots, names
      ),
      mean = curve_array(result$mean, curve_shape),
      error = curve_array(result$standard_error, curve_shape),
      dispersion = stats::setNames(result$dispersion, data$genes)
    )
  )
}

# The `test`, and what it is run on: each `lineage`, with the one that it is set against or NA.
wanted_tests <- function(test, lineages, names, call = caller_env()) {
  chosen <- chosen_lineages(lineages, names, call)
  if (test == "along" || (test == "drivers" && length(names) > 1L)) {
    return(list(test = test, lineage = chosen, versus = NA_integer_ * chosen))
  }
  if (length(chosen) < 2L) {
    abort_input(c(
      "The test {.val {test}} needs two lineages, but there is only {first_few(names[chosen])}.",
      i = "For change along one lineage, use {.code test = \"along\"}."
    ), call)
  }
  pairs <- utils::combn(chosen, 2L)
  list(test = test, lineage = pairs[1L, ], versus = pairs[2L, ])
}

finding_table <- function(found, genes, requested, names, per_lineage) {
  table <- list2DF(if (per_lineage) found$separate else found$overall)
  gene <- rep_len(seq_along(genes), nrow(table))
  subject <- (seq_len(nrow(table)) - 1L) %/% length(genes) + 1L
  missing <- is.na(table$pvalue)
  if (per_lineage) {
    table$lineage[missing] <- requested$lineage[subject[missing]]
    table$versus[missing] <- requested$versus[subject[missing]]
  }
  is_along <- requested$test == "along"
  is_drivers <- requested$test == "drivers"
  too_small <- paste(
    "Fewer than", found$min_cells,
    if (is_along) "cells lie along the lineage" else "cells lie on a branch"
  )
  if (!all(found$tested)) {
    labels <- names[requested$lineage]
    if (!is_along && !is_drivers) {
      labels <- paste(labels, "against", names[requested$versus])
    }
    cli::cli_inform(
      "{too_small}, so there is no test of {first_few(labels[!found$tested])}.",
      class = "escortr_small_lineage_message"
    )
  }
  note <- rep("Does not vary in the cells that are tested", nrow(table))
  note[is.na(found$dispersion[gene])] <- "Its curve did not converge"
  note[found$detected[gene] < found$min_detected] <-
    paste("Expressed in fewer than", found$min_detected, "cells")
  note[found$detected[gene] == 0L] <- "Zero in every cell"
  note[if (per_lineage) !found$tested[subject] else !any(found$tested)] <- too_small

  table <- cbind(gene = genes[gene], table, note = replace(note, !missing, NA))
  table[c("lineage", "versus")] <- list(names[table$lineage], names[table$versus])
  dropped <- c("statistic", if (is_along || is_drivers) "versus", if (!is_along) "shape")
  # Significant drivers are ranked by their evidence around the branch point alone.
  rank <- replace(table$pvalue, is_drivers & table$fdr < significance, -1)
  table[order(rank, -table$statistic), setdiff(names(table), dropped)]
}
