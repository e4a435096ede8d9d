#' Plot the result of escort()
#'
#' * `"tree"`: one candidate's lineages along pseudotime, from the start to each named end, with
#'   that end's [confidence][support]. Each cell lies on its likeliest lineage.
#' * `"fates"`: for each end, every cell's chance of reaching it on the graph.
#' * `"candidates"`: each candidate with its curves and its ambiguous cells. A circle marks the
#'   start, and an arrow and a name the end of each lineage.
#' * `"ranking"`: each candidate's [support], with its interval and its tier.
#' * `"pseudotime"`: how each candidate spreads the cells along pseudotime, and how well its order
#'   agrees with that of the first one drawn.
#' * `"trend"`: a gene's expression along each candidate's pseudotime, with a curve per lineage.
#' * `"step1"`: the clusters in two principal components, with a line for each link between two of
#'   them. It is the default when no candidate was fitted.
#' * `"signal"`: the strongest patterns beyond depth, beside those of shuffled data.
#'
#' Embeddings are drawn in their first two dimensions; several are scaled to one size. Of very many
#' cells, an even sample is drawn. Scales, and up to seven labels, are safe for colour-blind
#' readers. Further labels get colours as far apart as can be, and over 40 get no legend.
#'
#' @param x A result of [escort()].
#' @param type One of the plots above.
#' @param candidates The names of the candidates to draw, among which may be `"consensus"`. `NULL`
#'   draws the best 30. The tree and the fates show one: by default `"Graph"` for the tree, and the
#'   best for the fates.
#' @param colour What to colour cells by. `NULL` is pseudotime; in `"tree"` it is the labels that
#'   name the ends, if there are any, and in `"step1"` the clusters. Otherwise one of
#'   * the name of an annotation, of a column of `x$cells`, or of a gene, looked for in that order.
#'     `"Step 1 cluster"` and `"Step 1 group"` always mean those of `x$cells`.
#'   * a vector with a value per cell, or a data frame of one such column.
#'   * a gene's row of the normalised matrix.
#'
#'   Up to 40 whole numbers that many cells share are taken as labels.
#' @param gene The gene whose trend is drawn: its name, or its row of the normalised matrix. `NULL`
#'   is the most variable gene.
#' @param columns A whole number of panels side by side, or `NULL` for about as many as rows.
#' @param counts The data in which to find a gene by its name or symbol: the counts of all genes,
#'   which are then normalised; log-normalised values; or a [container][containers]. Without them
#'   only the ten genes of `x$expression` can be named.
#' @param ... Not used.
#' @return A ggplot, to which layers and themes can be added. [ggplot2::ggsave()] saves it.
#' @examples
#' set.seed(1)
#' cells <- simulateCells(300, 500, "bifurcating")
#' root <- names(which.min(cells$time))
#' fit <- escort(counts = cells$counts, grid = embeddingGrid("PCA", 0.4), root = root)
#' plot(fit, "tree", colour = cells$group)
#' plot(fit, "fates")
#' plot(fit, colour = "Gene_7", counts = cells$counts)
#' plot(fit, "trend", candidates = "consensus")
#' @export
#' @method plot escort
plot.escort <- function(x, type = if (length(x$trajectories) > 0) "candidates" else "step1",
                        candidates = NULL, colour = NULL, gene = NULL, columns = NULL,
                        counts = NULL, ...) {
  x <- check_escort(x)
  type <- check_choice(type, names(plot_descriptions))
  colouring <- cell_colouring(x, colour, counts)
  columns <- check_count(columns, null_ok = TRUE)
  if ("consensus" %in% candidates) {
    x$trajectories[["consensus"]] <- x$trajectories[["consensus"]] %||% x$consensus
  }
  names <- if (!type %in% c("step1", "signal")) drawn_candidates(x, type, candidates)
  gene <- if (type == "trend") chosen_gene(x, gene, counts)
  switch(type,
    tree = plot_tree(x, names, colouring),
    fates = plot_fates(x, names, columns),
    candidates = plot_candidates(x, names, colouring, columns),
    ranking = plot_ranking(x, names),
    pseudotime = plot_pseudotime(x, names, colouring),
    trend = plot_trend(x, names, gene, colouring, columns),
    step1 = plot_step1(x, colouring),
    signal = plot_signal(x)
  )
}

plot_descriptions <- c(
  tree = "The cells along a tree of lineages, from the start to each named end",
  fates = "For each end, the cells coloured by their chance of reaching it",
  candidates = "The cells and the fitted curves in each candidate embedding",
  ranking = "The support of each candidate, with its interval and tier",
  pseudotime = "The cells along each candidate's pseudotime",
  trend = "One gene's expression along each candidate's pseudotime",
  step1 = "The cells in two principal components, with their clusters and the links between them",
  signal = "The strongest patterns among the variable genes, beside those of shuffled data"
)

drawn_candidates <- function(fit, type, candidates, call = caller_env()) {
  names <- chosen_candidates(
    fit, candidates %||% utils::head(names(fit$trajectories), max_panels), call
  )
  if (type == "ranking" && !any(names %in% fit$candidates$name)) {
    abort_input("The consensus has no support. Name other {.arg candidates}.", call)
  }
  if (!type %in% c("tree", "fates")) {
    return(names)
  }
  if (!is.null(candidates) && length(names) > 1L) {
    abort_input("The plot {.val {type}} shows one candidate, not {length(names)}.", call)
  }
  if (type == "tree" && graph_candidate %in% names) graph_candidate else names[1L]
}

max_panels <- 30L
