# The candidates: each one's embedding with its trajectory, and their ranking.

plot_candidates <- function(fit, names, colouring, columns) {
  support <- fit$candidates$support[match(names, fit$candidates$name)]
  notes <- sprintf(ifelse(names %in% fit$recommended, "recommended %.2f", "support %.2f"), support)
  notes[is.na(support)] <- "of the best candidates"
  panels <- candidate_panels(fit, names, columns, notes)
  drawn <- joined_panels(lapply(seq_along(names), function(i) {
    drawn <- drawn_trajectory(fit$trajectories[[names[i]]], panels$titles[i], length(names))
    # Among the colours of an annotation, the crosses would pass for one more label.
    drawn$cells$ambiguous <- is.null(colouring) & drawn$cells$cell %in% fit$ambiguous[[names[i]]]
    drawn
  }))
  if (!is.null(colouring)) {
    drawn$cells$value <- colour_values(fit, colouring, drawn$cells$cell)
  }
  title <- if (is.null(colouring)) "Pseudotime" else colouring$title
  plot_embedding(drawn, colour_scale(drawn$cells$value, title), length(names)) +
    (if (length(names) == 1L) axis_titles(fit$trajectories[[names]])) +
    panels$layout
}

# `ambiguous` are positions of the trajectory's cells.
plot_ambiguous <- function(trajectory, ambiguous) {
  drawn <- drawn_trajectory(trajectory)
  drawn$cells$ambiguous <- drawn$cells$cell %in% rownames(trajectory$pse)[ambiguous]
  plot_embedding(drawn, colour_scale(drawn$cells$value, "Pseudotime")) + axis_titles(trajectory)
}

plot_ranking <- function(fit, names) {
  rows <- fit$candidates[fit$candidates$name %in% names, ]
  rows$y <- -seq_len(nrow(rows))
  standings <- c("Well supported", "Not recommended")
  rows$standing <- factor(standings[2L - rows$recommended], standings)
  opens_tier <- !duplicated(rows$tier)
  shaded <- rows[cumsum(opens_tier) %% 2L == 1L, ]
  style <- function(...) stats::setNames(c(...), standings)

  ggplot2::ggplot(rows, ggplot2::aes(y = .data$y)) +
    ggplot2::geom_rect(
      ggplot2::aes(ymin = .data$y - 0.5, ymax = .data$y + 0.5), shaded,
      xmin = -Inf, xmax = Inf, fill = "grey50", alpha = 0.13
    ) +
    ggplot2::geom_vline(
      xintercept = get_param(fit, "min_support"), linetype = "dashed", colour = "grey40"
    ) +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$lower, xmax = .data$upper, colour = .data$standing),
      na.rm = TRUE
    ) +
    ggplot2::geom_point(
      ggplot2::aes(.data$support, colour = .data$standing, shape = .data$standing),
      size = 2.2
    ) +
    ggplot2::scale_colour_manual(NULL, values = style(safe_colours[c("blue", "red")])) +
    ggplot2::scale_shape_manual(NULL, values = style(16, 17)) +
    ggplot2::expand_limits(x = 1) +
    ggplot2::labs(
      x = if (all(is.na(rows$lower))) "Support" else "Support, with its 90% interval",
      caption = paste0(
        "Candidates in one tier are tied with its first.\n",
        "Dashed: what is needed, on all cells or on\ncells spread evenly along the path."
      )
    ) +
    plot_theme() +
    legend_below() +
    ggplot2::theme(panel.grid.major.y = ggplot2::element_blank()) +
    candidate_rows(fit, rows$name, ifelse(opens_tier, paste("Tier", rows$tier), ""))
}
