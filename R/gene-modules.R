#' Group genes by the shape of their trends
#'
#' Scales each significant gene's curves from 0 to 1, groups them by k-means, and numbers the
#' modules by the time of their peaks. With `OrgDb`, each module's GO terms are tested as in
#' [HVGs_GO()], against all the genes that have a p-value. No random numbers are used.
#'
#' Of a comparison, it groups each condition's difference from the reference, where both have cells.
#' That is scaled to at most 1 in size, and keeps its sign.
#'
#' @param result A result of [trajectoryGenes()] or [compareConditions()], or some of its rows.
#' @param modules A whole number of modules.
#' @param fdr A number: genes with an `fdr` under it are grouped.
#' @param OrgDb The species' annotation package, or its name. `NULL` does without GO terms.
#' @inheritParams geneTrends
#' @return A list of class `escortr_modules`, with a [plot()][plot.escortr_genes] method.
#'   * `genes`: each `gene`, its `symbol` if there are any, its `module`, and its `correlation` with
#'     the module's mean shape.
#'   * `modules`: each `module`, its number of `genes`, and the `lineage` and time of its `peak`.
#'   * `shapes`: per `module`, `lineage` and `pseudotime`, the `mean` of the genes' scaled curves,
#'     and their `lower` and `upper` quartile.
#'   * `GO`: the terms of [HVGs_GO()] with their `module` and `ID`, or `NULL`.
#'   * `comparison`: whether the shapes are differences between conditions.
#' @examples
#' data("exampleData_linear")
#' fit <- escort(norm_counts, grid = embeddingGrid("PCA"), root = "Cell_1")
#' modules <- geneModules(trajectoryGenes(fit, counts = rawcounts), 4)
#' modules
#' plot(modules)
#' @export
geneModules <- function(result, modules = 6, fdr = 0.05, lineages = NULL, OrgDb = NULL) {
  result <- check_trend_result(result)
  modules <- check_count(modules, max = 100L)
  genes <- significant_genes(result, check_number(fdr, 0, 1))
  is_comparison <- inherits(result, "escortr_conditions")
  shapes <- (if (is_comparison) difference_shapes else curve_shapes)(result, genes, lineages)
  module <- call_rust(rs_shape_modules, shapes, min(modules, length(genes)))
  peak <- max.col(abs(rowsum(shapes, module)), "first")
  ranked <- order(attr(shapes, "time")[peak])
  module <- match(module, ranked)
  peak <- peak[ranked]

  members <- unname(split(seq_along(genes), module))
  summaries <- lapply(seq_along(members), function(i) module_shape(shapes, members[[i]], i))
  correlation <- unsplit(f = module, Map(members, summaries, f = function(own, summary) {
    # A gene that is flat on these lineages has no correlation.
    as.vector(suppressWarnings(stats::cor(t(shapes[own, , drop = FALSE]), summary$mean)))
  }))
  table <- data.frame(gene = genes, module = module, correlation = correlation)
  table <- table[order(module, -correlation), ]
  rownames(table) <- NULL
  structure(
    list(
      genes = with_symbols(table, attr(result, "symbols")),
      modules = data.frame(
        module = seq_along(members), genes = lengths(members),
        lineage = as.character(attr(shapes, "lineage")[peak]), peak = attr(shapes, "time")[peak]
      ),
      shapes = do.call(rbind, summaries),
      GO = if (!is.null(OrgDb)) module_terms(table, result, OrgDb),
      comparison = is_comparison, version = trend_result_version
    ),
    class = "escortr_modules"
  )
}

# As curve_shapes(), for each condition's difference from the reference.
difference_shapes <- function(result, genes, lineages, call = caller_env()) {
  curves <- attr(result, "curves")
  lineages <- chosen_lineages(lineages, colnames(curves$time), call)
  means <- curves$mean[, lineages, , genes, drop = FALSE]
  conditions <- dimnames(means)[[3L]][-1L]
  reference <- means[, , rep(1L, length(conditions)), , drop = FALSE]
  differences <- t(matrix(means[, , -1L, , drop = FALSE] - reference, ncol = length(genes)))
  shared <- which(!is.na(colSums(differences)))
  if (length(shared) < 2L) {
    abort_input("The conditions share no stretch of those {.arg lineages}.", call)
  }
  differences <- differences[, shared, drop = FALSE]
  series <- colnames(curves$time)[lineages]
  if (length(conditions) > 1L) {
    series <- as.vector(outer(series, conditions, paste, sep = ": "))
  }
  structure(
    differences / pmax(apply(abs(differences), 1L, max), .Machine$double.xmin),
    lineage = in_given_order(rep(series, each = nrow(means))[shared]),
    time = rep(curves$time[, lineages], length(conditions))[shared]
  )
}

module_shape <- function(shapes, members, module) {
  own <- shapes[members, , drop = FALSE]
  quartiles <- apply(own, 2L, stats::quantile, c(0.25, 0.75), names = FALSE)
  data.frame(
    module = module, lineage = as.character(attr(shapes, "lineage")),
    pseudotime = attr(shapes, "time"), mean = colMeans(own),
    lower = quartiles[1L, ], upper = quartiles[2L, ]
  )
}

module_terms <- function(table, result, OrgDb, call = caller_env()) {
  tested <- attr(result, "settings")$tested
  symbols <- unname(attr(result, "symbols")[tested])
  annotation <- annotate_genes(tested, open_species(OrgDb, call), symbols)
  if (is.null(annotation)) {
    return(NULL)
  }
  do.call(rbind, lapply(unique(table$module), function(module) {
    terms <- enriched_terms(annotation$terms, table$gene[table$module == module])
    data.frame(module = rep(module, nrow(terms)), ID = rownames(terms), terms, row.names = NULL)
  }))
}

#' @export
#' @method print escortr_modules
print.escortr_modules <- function(x, ...) {
  table <- x$modules
  table$peak <- round(table$peak, 2L)
  leading <- function(genes) toString(utils::head(genes, 3L))
  table$typical <- vapply(split(x$genes$symbol %||% x$genes$gene, x$genes$module), leading, "")
  table$GO <- if (!is.null(x$GO)) strtrim(x$GO$Description[match(table$module, x$GO$module)], 40L)
  print(table, row.names = FALSE, right = FALSE)
  invisible(x)
}
