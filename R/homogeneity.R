#' Step 1: whether the cells are too alike for a trajectory
#'
#' Gives the verdict of [escort()] at its defaults, on cells corrected for depth, the cell cycle and
#' mitochondrial share. Two things are needed for a signal. `structure`, the strongest pattern among
#' the variable genes relative to shuffled data, is about 1 for identical cells and must pass 1.2.
#' And the cells must be drawn out: `elongation` is above 1 when a walk on their graph mixes as
#' slowly as along a path, and below it in a cell line, whose programmes vary independently. Many
#' weak programmes need an elongation of 1.4.
#'
#' `signal_pct` is Escort's share of variable genes whose Spearman correlation with the first
#' principal component is significant (a permutation test, at an FDR of 0.05). It decides nothing,
#' because identical cells can score high on it when that component follows depth.
#'
#' @inheritParams quick_model_gene_var
#' @param HVGs The names or positions of the genes to test, or `NULL` for the `g` most variable.
#' @param g A whole number of genes. More take longer, and add genes that vary less.
#' @param num.sim A whole number of permutations. Too few cannot reach significance, so a number
#'   under 2,000 is raised to that, with a message.
#' @inheritParams containers
#' @return A list of `signal_pct`, `decision` (`"The trajectory signal is detected."` or
#'   `"No trajectory signal is detected."`), and the evidence: `detected`, the decision as `TRUE`
#'   or `FALSE`; `structure`, and how much was `needed`; `elongation`; and `patterns`, the strength
#'   of the six strongest in the data and in shuffled data.
#' @examples
#' data("exampleData_linear")
#' step1_testHomogeneous(norm_counts)
#' @export
step1_testHomogeneous <- function(normcounts, HVGs = NULL, g = 100, num.sim = 20000, assay = NULL) {
  g <- check_count(g)
  permutations <- check_count(num.sim, max = 1e7)
  if (permutations < min_permutations) {
    cli::cli_inform(
      "{.arg num.sim} was raised from {permutations} to {min_permutations}: fewer permutations
       cannot resolve the p-values.",
      class = "escortr_permutations_message"
    )
  }
  call <- rlang::current_env()
  args <- c("normcounts", "normcounts")
  input <- as_input(as_dataset(normcounts, NULL, args, call, assay, get_sketch_size()))
  genes <- if (!is.null(HVGs)) locate_genes(HVGs, input$values)
  request <- list(signal = new_signal_test(genes, g, max(permutations, min_permutations)))
  read_homogeneity(fit_model(remove_empty_cells(input, "normcounts", list(), call), request))
}

#' @rdname step1_testHomogeneous
#' @export
testHomogeneous <- step1_testHomogeneous

min_permutations <- 2000L

# Escort's permutation test of `genes`, or else of the `gene_count` most variable ones.
new_signal_test <- function(genes = NULL, gene_count = 100L, permutations = min_permutations) {
  list(genes = genes, gene_count = gene_count, permutations = permutations)
}

# The result of step1_testHomogeneous(), from that of fit_model().
read_homogeneity <- function(fitted) {
  components <- fitted$model$components
  list(
    signal_pct = fitted$signal_fraction,
    decision = paste(if (components$has_signal) "The" else "No", "trajectory signal is detected."),
    detected = components$has_signal,
    structure = components$patterns$observed[1L],
    needed = fitted$model$params$min_structure,
    elongation = components$elongation,
    patterns = list2DF(components$patterns)
  )
}

locate_genes <- function(genes, x, arg = caller_arg(genes), call = caller_env()) {
  if (!is.atomic(genes) || length(genes) == 0L) {
    abort_input("{.arg {arg}} must name some genes, not be {describe(genes)}.", call)
  }
  positions <- match(genes, if (is.numeric(genes)) seq_len(nrow(x)) else gene_names(x))
  if (anyNA(positions)) {
    abort_input("{.arg {arg}} has unknown genes: {first_few(genes[is.na(positions)])}.", call)
  }
  unique(positions)
}
