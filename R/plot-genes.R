#' Plot genes along a trajectory
#'
#' * `"trends"`: each gene's curve on each lineage, with its 95% band: see [geneTrends()].
#' * `"heatmap"`: the genes' curves, each scaled from its lowest to its highest, and ordered by
#'   where they peak.
#' * For modules: the mean of their genes' scaled curves, in a band that holds half of them.
#'
#' @param x A result of [trajectoryGenes()], or some of its rows; or one of [geneModules()].
#' @param type One of the above.
#' @param genes The names or symbols of genes. `NULL` takes the first 6 for trends, and for the
#'   heatmap 50 with an `fdr` under 0.05: the first of those that peak in each fifth of pseudotime.
#'   The heatmap names up to 80.
#' @param columns A whole number of panels side by side, or `NULL`.
#' @param ... Not used.
#' @inheritParams geneTrends
#' @return A ggplot.
#' @examples
#' data("exampleData_linear")
#' fit <- escort(norm_counts, grid = embeddingGrid("PCA"), root = "Cell_1")
#' genes <- trajectoryGenes(fit, counts = rawcounts)
#' plot(genes, genes = genes$gene[1:2])
#' plot(genes, "heatmap")
#' @export
#' @method plot escortr_genes
plot.escortr_genes <- function(x, type = "trends", genes = NULL, lineages = NULL, columns = NULL,
                               ...) {
  x <- check_trend_result(x, "escortr_genes")
  columns <- check_count(columns, null_ok = TRUE)
  if (check_choice(type, c("trends", "heatmap")) == "heatmap") {
    genes <- genes %||% heatmap_genes(x)
    return(plot_heatmap(curve_shapes(x, chosen_genes(x, genes, rlang::current_env()), lineages)))
  }
  trends <- trend_table(x, genes %||% utils::head(unique(x$gene), 6L), lineages)
  trends$gene <- gene_labels(trends$gene, attr(x, "symbols"))
  plot_curves(trends, "lineage", "Lineage") + gene_panels(trends$gene, columns) +
    ggplot2::labs(y = expression_label(x), caption = "Bands: pointwise 95% intervals")
}

#' @rdname plot.escortr_genes
#' @export
#' @method plot escortr_modules
plot.escortr_modules <- function(x, columns = NULL, ...) {
  shapes <- x$shapes
  shapes$gene <- paste0("Module ", shapes$module, " (n = ", x$modules$genes[shapes$module], ")")
  plot_curves(shapes, "lineage", "Lineage") +
    gene_panels(shapes$gene, check_count(columns, null_ok = TRUE), scales = "fixed") +
    ggplot2::labs(
      y = if (isTRUE(x$comparison)) "Scaled difference from the reference" else "Scaled expression",
      caption = "Bands: the middle half of the genes"
    )
}

expression_label <- function(result) {
  if (attr(result, "settings")$scale == "counts") "Counts per 10,000" else "Normalised expression"
}

# Lines and bands, coloured by the column `by`.
plot_curves <- function(curves, by, title) {
  labels <- intersect(c("gene", "lineage", "condition"), names(curves))
  curves[labels] <- lapply(curves[labels], in_given_order)
  # A band is as tall as it likes where there are no counts, and would flatten the curves.
  tallest <- stats::ave(curves$mean, curves$gene, FUN = function(own) {
    max(own, 0, na.rm = TRUE) + max(abs(own), 0, na.rm = TRUE)
  })
  curves$upper <- pmin(curves$upper, tallest)
  # A stretch without cells parts a line.
  curves$piece <- paste(as.integer(curves[[by]]), cumsum(is.na(curves$mean)))
  curves$band <- paste(as.integer(curves[[by]]), cumsum(is.na(curves$upper)))
  fills <- colour_scale(curves[[by]], NULL)
  fills$aesthetics <- "fill"
  fills$guide <- "none"
  ggplot2::ggplot(curves[!is.na(curves$mean), ], ggplot2::aes(.data$pseudotime, .data$mean)) +
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper, fill = .data[[by]], group = .data$band),
      curves[!is.na(curves$upper), ],
      alpha = 0.2
    ) +
    ggplot2::geom_line(ggplot2::aes(colour = .data[[by]], group = .data$piece), linewidth = 0.8) +
    colour_scale(curves[[by]], title) +
    fills +
    pseudotime_axis() +
    plot_theme() +
    legend_below()
}

pseudotime_axis <- function(...) {
  ggplot2::scale_x_continuous("Pseudotime", n.breaks = 4L, labels = as.character, ...)
}

short_titles <- function() {
  ggplot2::as_labeller(function(labels) wrap_label(labels, 24L))
}

gene_panels <- function(genes, columns, scales = "free_y", call = caller_env()) {
  count <- check_panels(length(unique(genes)), call)
  ggplot2::facet_wrap(
    "gene",
    ncol = columns %||% panel_columns(count), scales = scales, labeller = short_titles()
  )
}

check_panels <- function(count, call) {
  if (count > 100L) {
    abort_input("{count} panels cannot be read. Choose up to 100 {.arg genes}.", call)
  }
  count
}

# The strongest evidence is mostly at one stage, where the most cells are.
heatmap_genes <- function(result, call = caller_env()) {
  genes <- significant_genes(result, significance, call)
  peak <- result[["peak"]][match(genes, result$gene)] %||% numeric(length(genes))
  turn <- stats::ave(seq_along(genes), pmin(floor(5 * peak), 4), FUN = seq_along)
  utils::head(genes[order(turn)], 50L)
}

plot_heatmap <- function(shapes) {
  lineage <- attr(shapes, "lineage")
  time <- attr(shapes, "time")
  peak <- max.col(shapes, "first")
  # On the trunk, which lineage is highest is chance.
  is_own <- vapply(seq_along(peak), function(gene) {
    sum(tapply(shapes[gene, ], lineage, max) > 0.7) == 1L
  }, logical(1))
  ranked <- order(is_own * as.integer(lineage[peak]), time[peak])
  tiles <- data.frame(
    row = -match(as.vector(row(shapes)), ranked), lineage = lineage[col(shapes)],
    time = time[col(shapes)], value = as.vector(shapes)
  )
  named <- if (length(ranked) <= 80L) seq_along(ranked) else integer()
  ggplot2::ggplot(tiles, ggplot2::aes(.data$time, .data$row, fill = .data$value)) +
    lapply(split(tiles, tiles$lineage), function(own) ggplot2::geom_raster(data = own)) +
    ggplot2::facet_grid(. ~ lineage, scales = "free_x", labeller = short_titles()) +
    ggplot2::scale_fill_viridis_c(
      "Expression",
      limits = 0:1, breaks = 0:1, labels = c("Lowest", "Highest")
    ) +
    ggplot2::scale_y_continuous(
      if (length(named) == 0L) paste(count_text(length(ranked)), "genes"),
      breaks = -named, labels = shorten(rownames(shapes)[ranked[named]], 24L), expand = c(0, 0)
    ) +
    pseudotime_axis(expand = c(0, 0)) +
    plot_theme() +
    ggplot2::theme(
      axis.text.y = ggplot2::element_text(size = min(9, 360 / length(ranked))),
      panel.spacing.x = ggplot2::unit(12, "pt")
    )
}
