plot_metric_ranking <- function(rows, label) {
  ggplot2::ggplot(
    rows[!is.na(rows$score), ], ggplot2::aes(.data$score, .data$metric, colour = .data$genes)
  ) +
    ggplot2::stat_summary(
      fun = mean, fun.min = min, fun.max = max, orientation = "y", size = 0.3,
      position = ggplot2::position_dodge(0.6)
    ) +
    ggplot2::scale_colour_viridis_d(end = 0.8) +
    ggplot2::labs(x = paste(label, "(mean and range over k)"), colour = NULL)
}

plot_scores_by_k <- function(rows, label) {
  ggplot2::ggplot(rows, ggplot2::aes(factor(.data$k), .data$metric, fill = .data$score)) +
    ggplot2::geom_tile(colour = "white") +
    ggplot2::geom_text(ggplot2::aes(label = sprintf("%.2f", .data$score)), size = 3) +
    ggplot2::scale_fill_gradient(low = "white", high = "#4292c6", na.value = "grey85") +
    ggplot2::facet_wrap("genes") +
    ggplot2::labs(x = "Neighbours (k)", fill = label)
}

#' @rdname plot.escortr_benchmark
#' @export
as.data.frame.escortr_benchmark <- function(x, row.names = NULL, optional = FALSE, ..., by = "k") {
  by <- check_choice(by, c("k", "metric"))
  scores <- benchmark_scores(x)
  rows <- x$runs
  rows$runs <- as.integer(!is.na(rows$psi))
  rows <- average_rows(rows, c("metric", "genes", "k"), scores)
  if (by == "metric") {
    rows <- average_rows(rows, c("metric", "genes"), scores)
    rows <- rows[order(-rows$psi), ]
  }
  rownames(rows) <- NULL
  rows
}

benchmark_scores <- function(x) {
  intersect(c(agreement_scores, "silhouette"), names(x$runs))
}

average_rows <- function(rows, keys, scores) {
  key <- do.call(paste, rows[keys])
  total <- function(values) rowsum(values, key, reorder = FALSE, na.rm = TRUE)
  scored <- total(as.integer(!is.na(rows$psi)))[, 1]
  data.frame(
    rows[!duplicated(key), keys],
    runs = total(rows$runs)[, 1], total(rows[scores]) / replace(scored, scored == 0L, NA)
  )
}

#' @method print escortr_benchmark
#' @export
print.escortr_benchmark <- function(x, ...) {
  rows <- as.data.frame(x, by = "metric")
  cat(sprintf(
    "Recovery of %d populations among %s cells by %s%s, best first:\n", x$populations,
    count_text(length(x$cells)), if (x$method == "leiden") "Leiden" else "average linkage",
    if (is.null(x$components)) "" else paste(" in", x$components, "components")
  ))
  shown <- utils::head(rows[c("metric", "genes", "runs", "psi", "ari", "ami")], 20L)
  print(shown, digits = 3, row.names = FALSE)
  if (nrow(rows) > nrow(shown)) {
    cat("and", nrow(rows) - nrow(shown), "more: see as.data.frame(x, by = \"metric\").\n")
  }
  if (anyNA(x$runs$psi)) {
    cat(sum(is.na(x$runs$psi)), "of", nrow(x$runs), "runs never gave that many clusters.\n")
  }
  if (nrow(x$skipped) > 0L) {
    cat("Left out: ", describe_skipped(x$skipped), ".\n", sep = "")
  }
  invisible(x)
}
