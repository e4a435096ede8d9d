# The plot of a benchmark of metrics.

#' Tables and plots of a benchmark of metrics
#'
#' @param x A result of [benchmarkMetrics()].
#' @param by `"k"` for a row per metric, number of genes and `k`, averaged over seeds; `"metric"`
#'   to average those over `k` too, best first.
#' @param type `"metrics"` ranks the metrics by their mean over `k`, with a bar from the worst `k`
#'   to the best. `"k"` shows each metric and `k` as a heat map.
#' @param score The name of a score from [compareClusters()], or `"silhouette"` if it was computed.
#' @param row.names,optional,... Ignored.
#' @return `as.data.frame()`: the columns `metric`, `genes`, `k`, `runs` (how many reached the
#'   number of labels) and the mean scores, which are `NA` where none did. `plot()`: a ggplot.
#' @examples
#' set.seed(1)
#' cells <- simulateCells(150, 500, "bifurcating")
#' result <- benchmarkMetrics(cells$counts, cells$group, c("manhattan", "cosine"), seeds = 2)
#' as.data.frame(result, by = "metric")
#' plot(result, type = "k", score = "ari")
#' @export
plot.escortr_benchmark <- function(x, type = "metrics", score = "psi", ...) {
  type <- check_choice(type, c("metrics", "k"))
  score <- check_choice(score, benchmark_scores(x))
  rows <- as.data.frame(x)
  rows$score <- rows[[score]]
  overall <- tapply(rows$score, rows$metric, mean, na.rm = TRUE)
  rows$metric <- factor(rows$metric, names(sort(overall, na.last = FALSE)))
  rows$genes <- factor(rows$genes, unique(rows$genes), paste(unique(rows$genes), "genes"))
  label <- if (nchar(score) == 3L) toupper(score) else score
  drawn <- if (type == "k") plot_scores_by_k(rows, label) else plot_metric_ranking(rows, label)
  drawn + ggplot2::labs(y = NULL) + plot_theme()
}
