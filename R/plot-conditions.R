#' Plot conditions along a trajectory
#'
#' * `"density"`: where each sample's cells lie along each lineage.
#' * `"fates"`: each lineage's share of a sample's cells that have chosen one.
#' * `"abundance"`: each sample's fraction of cells in each window along each lineage. Windows with
#'   an FDR under 0.05 in some contrast are shaded.
#' * `"trends"`: genes' curves in each condition, with 95% bands from the spread of the samples.
#'
#' @param x A result of [compareConditions()].
#' @param genes The names or symbols of genes for `"trends"`. `NULL` takes the first 4.
#' @inheritParams plot.escortr_genes
#' @return A ggplot.
#' @examples
#' data("exampleData_linear")
#' fit <- escort(norm_counts, grid = embeddingGrid("PCA"), root = "Cell_1")
#' condition <- rep(c("control", "treated"), 250)
#' shifts <- compareConditions(fit, condition, rep_len(1:8, 500), counts = rawcounts)
#' plot(shifts)
#' plot(shifts, "trends")
#' @export
#' @method plot escortr_conditions
plot.escortr_conditions <- function(x, type = if (is.null(genes)) "density" else "trends",
                                    genes = NULL, lineages = NULL, columns = NULL, ...) {
  x <- check_trend_result(x, "escortr_conditions")
  type <- check_choice(type, c("density", "fates", "abundance", "trends"))
  columns <- check_count(columns, null_ok = TRUE)
  if (type == "trends") {
    genes <- genes %||% utils::head(unique(x$gene[!is.na(x$gene)]), 4L)
    return(plot_condition_trends(x, genes, lineages, columns))
  }
  names <- unique(attr(x, "samples")$lineage)
  names <- names[chosen_lineages(lineages, names)]
  rows <- attr(x, switch(type, density = "densities", fates = "samples", abundance = "abundance"))
  rows <- rows[rows$lineage %in% names, ]
  if (NROW(rows) == 0L) {
    abort_input("No sample has enough cells along {first_few(names)}.")
  }
  rows$lineage <- factor(rows$lineage, names)
  columns <- columns %||% panel_columns(length(names))
  panels <- switch(type,
    density = plot_densities(rows), fates = plot_sample_fates(rows),
    abundance = plot_abundance(rows, x)
  )
  panels +
    colour_scale(rows$condition, "Condition") +
    ggplot2::facet_wrap("lineage", ncol = columns, labeller = short_titles()) +
    plot_theme() + legend_below()
}

# The types that draw each sample, and their descriptions.
sample_plots <- c(
  density = "Where each sample's cells lie along each lineage",
  fates = "Each lineage's share of each sample's cells",
  abundance = "Each sample's fraction of cells in each window along each lineage"
)

plot_densities <- function(rows) {
  rows$line <- paste(as.integer(rows$condition), rows$sample)
  ggplot2::ggplot(rows, ggplot2::aes(.data$pseudotime, .data$density, group = .data$line)) +
    ggplot2::geom_line(ggplot2::aes(colour = .data$condition), linewidth = 0.6, alpha = 0.8) +
    ggplot2::expand_limits(y = 0) +
    pseudotime_axis() +
    ggplot2::labs(y = "Density of cells", caption = "A line per sample")
}

plot_abundance <- function(rows, result) {
  is_marked <- result$test == "abundance" & result$fdr < significance &
    result$lineage %in% rows$lineage
  marked <- unique(as.data.frame(result)[which(is_marked), c("lineage", "from", "to")])
  marked$lineage <- factor(marked$lineage, levels(rows$lineage))
  rows$line <- paste(as.integer(rows$condition), rows$sample)
  rows$pseudotime <- (rows$from + rows$to) / 2
  by_sample <- ggplot2::aes(
    .data$pseudotime, .data$fraction, colour = .data$condition, group = .data$line
  )
  ggplot2::ggplot(rows) +
    ggplot2::geom_rect(
      ggplot2::aes(xmin = .data$from, xmax = .data$to), marked,
      ymin = -Inf, ymax = Inf, fill = "grey90"
    ) +
    ggplot2::geom_line(by_sample, linewidth = 0.5, alpha = 0.8) +
    ggplot2::geom_point(by_sample, size = 1) +
    ggplot2::expand_limits(y = 0) +
    pseudotime_axis() +
    ggplot2::labs(y = "Fraction of cells", caption = "A line per sample. Shaded: FDR under 0.05")
}

plot_sample_fates <- function(rows) {
  ggplot2::ggplot(rows, ggplot2::aes(.data$condition, .data$fate, colour = .data$condition)) +
    ggplot2::geom_point(
      position = ggplot2::position_jitter(0.12, 0, seed = 1L), size = 2, na.rm = TRUE,
      show.legend = FALSE
    ) +
    ggplot2::scale_x_discrete(NULL, labels = function(labels) wrap_label(labels, 12L)) +
    ggplot2::expand_limits(y = 0) +
    ggplot2::labs(y = "Share of committed cells", caption = "A point per sample")
}

plot_condition_trends <- function(x, genes, lineages, columns, call = caller_env()) {
  trends <- trend_table(x, genes, lineages, call)
  trends$gene <- gene_labels(trends$gene, attr(x, "symbols"))
  panels <- if (length(unique(trends$lineage)) == 1L) {
    gene_panels(trends$gene, columns, call = call)
  } else {
    check_panels(length(unique(genes)), call)
    ggplot2::facet_grid(gene ~ lineage, scales = "free_y", labeller = short_titles())
  }
  has_bands <- !all(is.na(trends$upper))
  plot_curves(trends, "condition", "Condition") + panels + ggplot2::labs(
    y = expression_label(x),
    caption = if (has_bands) "Bands: pointwise 95% intervals, from the spread of the samples"
  )
}
