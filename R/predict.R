#' Project new cells onto a fitted trajectory
#'
#' Maps cells that the fit has not seen, such as a mutant or a new sample, into its latent space.
#' They get pseudotime and fate probabilities, and are flagged if they match no fitted state. The
#' fit does not change.
#'
#' Genes are matched by name, or by symbol. Missing genes are left out by least squares, with a
#' message, and it is an error if they hold over half of the loadings. Each new batch is then
#' aligned with the fitted cells by mutual nearest neighbours, and each cell takes its values from
#' its five nearest fitted cells, as in [extendCandidates()].
#'
#' @section Outliers:
#' Each cell's counts in all shared genes are compared with those of the likeliest fitted community,
#' by their Kullback-Leibler divergence and by the surprisal of the detected genes. A cell is an
#' outlier if either lies beyond the range of fitted cells that were held out for that purpose.
#' Divergence that most of a batch shares counts as its batch effect.
#'
#' That flags cells of another tissue or lineage. A closely related type, such as a fate that the
#' fit lacks, is often missed, and takes the values of the nearest fitted state. The validation
#' article gives the figures.
#'
#' @param object A result of [escort()] with a fitted trajectory, from escortr 0.3.0 or later.
#' @param x,counts The new cells, as for [escort()]. If the fit was made from your own normalised
#'   values, give `x`, normalised in the same way.
#' @param batch A label per cell, or the name of an annotation, if the new cells come from several
#'   batches. `NULL` makes them one batch. `FALSE` corrects none, which suits cells from a batch of
#'   the fit. A batch under 50 cells is not corrected either.
#' @param candidate The name of a fitted candidate. `NULL` takes the recommended one, or else the
#'   first.
#' @param threads A whole number of threads. More are faster, and change no result.
#' @param ... Must be empty.
#' @inheritParams escort
#' @return A list:
#'   * `pseudotime`, `fateProbabilities`: numeric matrices of new cells x lineages, as from
#'     [getPseudotime()]. A cell without counts has `NA`.
#'   * `isOutlier`: a logical vector, named by cell. Do not rely on the values of those cells.
#'   * `embedding`: their coordinates in the candidate's embedding.
#'   * `missingGenes`: the names of the fit's highly variable genes that the new cells lack.
#' @examples
#' set.seed(1)
#' cells <- simulateCells(900, 400, "bifurcating")
#' reference <- cells$counts[, 1:600]
#' fit <- escort(counts = reference, grid = NULL, root = names(which.min(cells$time[1:600])))
#'
#' projected <- predict(fit, counts = cells$counts[, 601:900])
#' cor(rowMeans(projected$pseudotime, na.rm = TRUE), cells$time[601:900])
#' table(projected$isOutlier)
#' @export
#' @method predict escort
#' @importFrom stats predict
predict.escort <- function(object, x = NULL, counts = NULL, batch = NULL, candidate = NULL,
                           assay = NULL, threads = defaultThreads(), progress = TRUE, ...) {
  call <- rlang::current_env()
  rlang::check_dots_empty()
  fit <- check_escort(object)
  candidate <- tested_candidate(fit, candidate)
  model <- fit$model
  if (is.null(model$latent)) {
    abort_input(
      "{.arg object} comes from a release that saved no loadings. Run {.fn escort} again to project
       cells."
    )
  }
  rlang::local_options(escortr.threads = check_count(threads, max = max_threads))
  progress <- progress_reporter(progress)
  progress("Checking the input")
  data <- as_dataset(x, counts, c("x", "counts"), call, assay, max_whole = 0, min_count = 1L)
  data_arg <- if (is.null(x)) "counts" else "x"
  cells <- index_cells(
    colnames(data$values) %||% colnames(data$counts), ncol(data$values), data_arg,
    list(stored_annotations(x %||% counts))
  )
  batches <- if (!isFALSE(batch)) {
    combine_codes(if (is.null(batch)) integer(cells$count) else as_labels(batch, cells))
  }
  blocks <- select_query_values(fit, data, call)
  rows <- match_genes(model, blocks, symbols_of_rows(name_symbols(data), blocks), data_arg, call)
  projector <- call_rust(rs_match_genes, model, rows, nrow(blocks), call = call)
  missing_genes <- model$gene_names[model$latent$genes][is.na(rows[model$latent$genes])]
  if (length(missing_genes) > 0L) {
    cli::cli_inform(
      "{.arg {data_arg}} lacks {length(missing_genes)} of the {length(model$latent$genes)} highly
       variable genes of the fit: {first_few(missing_genes)}.",
      class = "escortr_missing_genes_message"
    )
  }
  scores <- score_cells(
    blocks, projector, model$params, progress("Scoring cells", cells$count), call
  )
  progress("Projecting cells")
  predicted <- call_rust(rs_predict_cells, model, scores, batches, call = call)

  trajectory <- subset_to_model(ensure_fates(fit, candidate)$trajectories[[candidate]], model)
  names <- cells$names %||% as.character(seq_len(cells$count))
  extended <- extend_trajectories(
    list(new = trajectory), restore_order(model, model$graph$coordinates),
    `rownames<-`(predicted$coordinates, names)
  )$trajectories$new
  as_result <- function(values) replace(as.matrix(values), is.infinite(scores[, 1L]), NA)
  list(
    pseudotime = as_result(extended$pse), fateProbabilities = as_result(extended$fates),
    isOutlier = stats::setNames(predicted$is_outlier, names),
    embedding = as_result(extended$Embedding), missingGenes = missing_genes
  )
}

# The blocks of `data` that are normalised as the fit's values were.
select_query_values <- function(fit, data, call) {
  if (fit$origin$normalisation != "given") {
    return(if (is.null(data$counts)) data$values else log_normalise(data$counts, call))
  }
  if (data$from_counts) {
    cli::cli_inform(
      c(
        "The fit was made from your own normalised values, and the new counts are normalised to
         log1p(counts per 10,000).",
        i = "If yours differ from that, normalise the new cells alike and pass them as {.arg x}."
      ),
      class = "escortr_normalisation_message"
    )
  }
  data$values
}

# For each gene of `model`, its row of `values` or NA: by the kinds of names that match most genes.
match_genes <- function(model, values, symbols, arg, call) {
  if (is.null(rownames(values)) && is.null(symbols)) {
    if (nrow(values) != length(model$gene_names)) {
      abort_input(
        "{.arg {arg}} has no gene names, and {nrow(values)} genes where the fit has
         {length(model$gene_names)}.",
        call
      )
    }
    return(seq_len(nrow(values)))
  }
  list_names <- function(names, symbols) lapply(Filter(length, list(names, symbols)), make.unique)
  match_fitted <- function(names) lapply(list_names(gene_names(values), symbols), match, x = names)
  matches <- do.call(c, lapply(list_names(model$gene_names, model$gene_symbols), match_fitted))
  matches[[which.min(vapply(matches, function(rows) sum(is.na(rows)), 1L))]]
}
