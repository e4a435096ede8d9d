# Results that are a table with curves attached, and the curves' way out of them.

trend_result_version <- 2L

new_trend_result <- function(table, class, symbols, ...) {
  rownames(table) <- NULL
  structure(
    with_symbols(table, symbols), ...,
    symbols = symbols, version = trend_result_version, class = c(class, "data.frame")
  )
}

# `table` with a `symbol` after its `gene`, if there are `symbols`, which are named by gene.
with_symbols <- function(table, symbols) {
  if (is.null(symbols)) {
    return(table)
  }
  before <- seq_len(match("gene", names(table)))
  cbind(table[before], symbol = unname(symbols[table$gene]), table[-before])
}

# What to call `genes` in a picture. A symbol that several genes share gets the gene's name too.
gene_labels <- function(genes, symbols) {
  if (is.null(symbols)) {
    return(genes)
  }
  labels <- unname(symbols[genes])
  ifelse(labels %in% symbols[duplicated(symbols)], paste0(labels, " (", genes, ")"), labels)
}

# An array whose first dimension, the points along a lineage, takes what the others leave.
curve_array <- function(values, dimnames) {
  others <- lengths(dimnames[-1L])
  array(values, c(length(values) %/% prod(others), others), dimnames)
}

# A data frame's own method would drop the curves whenever columns are named, as subset() does.
#' @export
#' @method [ escortr_genes
`[.escortr_genes` <- function(x, ...) {
  part <- NextMethod()
  if (is.data.frame(part)) {
    kept <- setdiff(names(attributes(x)), c("names", "row.names"))
    attributes(part)[kept] <- attributes(x)[kept]
  }
  part
}

#' @export
#' @method [ escortr_conditions
`[.escortr_conditions` <- `[.escortr_genes`

trend_makers <- c(escortr_genes = "trajectoryGenes", escortr_conditions = "compareConditions")

check_trend_result <- function(x, classes = names(trend_makers), arg = caller_arg(x),
                               call = caller_env()) {
  if (!inherits(x, classes) || is.null(attr(x, "version"))) {
    abort_input(
      "{.arg {arg}} must be a result of {paste0(trend_makers[classes], '()', collapse = ' or ')},
       not {describe(x)}.", call
    )
  }
  if (attr(x, "version") > trend_result_version) {
    abort_input("{.arg {arg}} was saved by a newer escortr. Update the package.", call)
  }
  lost <- setdiff(c("gene", "lineage", "pvalue", "fdr"), names(x))
  if (length(lost) > 0L) {
    abort_input("{.arg {arg}} has lost these columns: {first_few(lost)}.", call)
  }
  if (inherits(x, "escortr_conditions") && attr(x, "version") == 1L) {
    # Version 1 had only the test over all.
    x$contrast <- rep(overall_contrast, nrow(x))
    attr(x, "settings")$tested <- unique(x$gene[!is.na(x$gene) & !is.na(x$pvalue)])
    attr(x, "version") <- 2L
  }
  x
}

#' Fitted curves of genes
#'
#' The curves behind a result, at 50 times along each lineage, for plots of your own.
#'
#' For [trajectoryGenes()] the band is a pointwise 95% interval that takes pseudotime as known. For
#' [compareConditions()] a curve is the mean of a condition's samples, and the band is a pointwise
#' 95% interval from their spread, so one sample has none. It is `NA` where the condition has no
#' cells, and is not adjusted for the other terms of the design.
#'
#' @param result A result of [trajectoryGenes()], or of [compareConditions()] with expression data.
#' @param genes The names or symbols of genes. `NULL` takes those in the rows of `result`.
#' @param lineages The names or numbers of lineages, or `NULL` for all.
#' @return A data frame of `gene`, `symbol` and `condition` if there are any, `lineage`,
#'   `pseudotime`, `mean`, `lower` and `upper`. Means are counts per 10,000, or normalised values if
#'   there were no counts.
#' @examples
#' data("exampleData_linear")
#' fit <- escort(norm_counts, grid = embeddingGrid("PCA"), root = "Cell_1")
#' genes <- trajectoryGenes(fit, counts = rawcounts)
#' head(geneTrends(genes, genes$gene[1]))
#' @export
geneTrends <- function(result, genes = NULL, lineages = NULL) {
  trends <- trend_table(check_trend_result(result), genes, lineages)
  with_symbols(trends, attr(result, "symbols"))
}

trend_table <- function(result, genes, lineages, call = caller_env()) {
  curves <- attr(result, "curves") %||% abort_input(
    "There are no genes: give {.fn compareConditions} the {.arg counts}.", call
  )
  lineages <- chosen_lineages(lineages, colnames(curves$time), call)
  genes <- chosen_genes(result, genes, call)
  of_counts <- attr(result, "settings")$scale == "counts"
  if (inherits(result, "escortr_genes")) {
    mean <- curves$mean[, lineages, genes, drop = FALSE]
    margin <- stats::qnorm(0.975) * curves$error[, lineages, genes, drop = FALSE]
    band <- if (of_counts) list(mean / exp(margin), mean * exp(margin))
    labels <- c("lineage", "gene")
  } else {
    mean <- curves$mean[, lineages, , genes, drop = FALSE]
    margin <- curves$margin[, lineages, , genes, drop = FALSE]
    band <- if (of_counts) list(pmax(mean - margin, 0), mean + margin)
    labels <- c("lineage", "condition", "gene")
  }
  band <- band %||% list(mean - margin, mean + margin)
  places <- stats::setNames(c(list(seq_len(nrow(mean))), dimnames(mean)[-1L]), c("point", labels))
  data.frame(
    expand.grid(places, stringsAsFactors = FALSE)[union("gene", labels)],
    pseudotime = rep_len(curves$time[, lineages], length(mean)), mean = as.vector(mean),
    lower = as.vector(band[[1L]]), upper = as.vector(band[[2L]])
  )
}

chosen_genes <- function(result, genes, call) {
  genes <- unique(genes %||% result$gene[!is.na(result$gene)])
  if (length(genes) == 0L || !(is.character(genes) || is.factor(genes))) {
    abort_input("{.arg genes} must name at least one gene, not {describe(genes)}.", call)
  }
  known <- utils::tail(dimnames(attr(result, "curves")$mean), 1L)[[1L]]
  symbols <- attr(result, "symbols")
  unknown <- setdiff(genes, c(known, symbols))
  if (length(unknown) > 0L) {
    abort_input(c(
      "The data have no gene called {first_few(unknown)}.",
      i = "Their genes are {first_few(unname(symbols) %||% known)}."
    ), call)
  }
  genes <- as.list(as.character(genes))
  by_symbol <- !genes %in% known
  genes[by_symbol] <- lapply(genes[by_symbol], function(symbol) known[symbols == symbol])
  unique(unlist(genes))
}

# The genes of a result with an FDR under `fdr`, in its order.
genes_under <- function(result, fdr) {
  unique(result$gene[which(result$fdr < fdr & !is.na(result$gene))])
}

significant_genes <- function(result, fdr, call = caller_env()) {
  genes <- genes_under(result, fdr)
  if (length(genes) == 0L) {
    abort_input("No gene has an FDR under {fdr}.", call)
  }
  genes
}

# Genes x the points of one lineage after another, from 0 at a gene's lowest to 1 at its highest.
# Lineages without a curve are left out, and the `lineage` and `time` of each point are attributes.
curve_shapes <- function(result, genes, lineages, call = caller_env()) {
  curves <- attr(result, "curves")
  lineages <- chosen_lineages(lineages, colnames(curves$time), call)
  time <- curves$time[, lineages, drop = FALSE]
  drawn <- !is.na(time)
  if (!any(drawn)) {
    abort_input("The cells of {first_few(colnames(time))} do not differ in pseudotime.", call)
  }
  means <- t(matrix(curves$mean[, lineages, genes], ncol = length(genes))[drawn, , drop = FALSE])
  lowest <- apply(means, 1L, min)
  shapes <- (means - lowest) / pmax(apply(means, 1L, max) - lowest, .Machine$double.xmin)
  lineage <- factor(colnames(time), colnames(time))[col(time)[drawn], drop = TRUE]
  labels <- gene_labels(genes, attr(result, "symbols"))
  structure(shapes, dimnames = list(labels, NULL), lineage = lineage, time = time[drawn])
}

# The positions of some of the lineages called `names`.
chosen_lineages <- function(lineages, names, call = caller_env()) {
  result <- match(lineages %||% names, if (is.numeric(lineages)) seq_along(names) else names)
  if (length(result) == 0L || anyNA(result)) {
    abort_input(c(
      "{.arg lineages} must name or number lineages, not {describe(lineages)}.",
      i = "There {cli::qty(length(names))}{?is/are} {first_few(names, 20L)}."
    ), call)
  }
  unique(result)
}
