# What the plots share: the cells drawn, panels, rows and themes.

max_plotted_points <- 40000L

# Positions spread over all cells, in an order that puts no group on top.
plotted_cells <- function(count, panels = 1L) {
  room <- max(max_plotted_points %/% panels, 1L)
  if (count > 2L * room) {
    unique(1L + floor(count * golden_sequence(room)))
  } else {
    utils::head(order(golden_sequence(count)), room)
  }
}

point_size <- function(cells, panels) {
  max(0.3, min(1.8, 45 / sqrt(cells * panels^0.75)))
}

# The rank keeps apart names that are shortened alike. The consensus has none.
ranked_names <- function(fit, names) {
  ranks <- match(names, fit$candidates$name)
  ifelse(is.na(ranks), names, paste0(ranks, ". ", names))
}

panel_columns <- function(count) {
  if (count <= 3L) count else ceiling(sqrt(count))
}

# A panel per candidate, by the column `panel`, with titles that fit above it.
candidate_panels <- function(fit, names, columns, notes = NULL) {
  columns <- min(columns %||% panel_columns(length(names)), length(names))
  titles <- wrap_label(ranked_names(fit, names), if (columns == 1L) 40L else 19L, 2L)
  titles <- if (is.null(notes)) titles else paste0(titles, "\n", notes)
  list(titles = factor(titles, titles), layout = panel_layout(columns))
}

panel_layout <- function(columns) {
  list(
    ggplot2::facet_wrap("panel", ncol = columns),
    ggplot2::theme(
      strip.text = ggplot2::element_text(
        size = if (columns > 4L) 7.5 else 9, margin = ggplot2::margin(2, 0, 2, 0)
      ),
      panel.spacing = ggplot2::unit(3, "pt")
    )
  )
}

# A row per candidate from the top down, at y = -1, -2 and so on, with `notes` on the right.
candidate_rows <- function(fit, names, notes) {
  list(
    ggplot2::scale_y_continuous(
      NULL,
      breaks = -seq_along(names), labels = wrap_label(ranked_names(fit, names), 16L, 2L),
      limits = -c(length(names) + 0.5, 0.5), expand = c(0, 0),
      sec.axis = ggplot2::dup_axis(labels = notes)
    ),
    ggplot2::theme(
      axis.ticks.y = ggplot2::element_blank(), axis.text.y = ggplot2::element_text(lineheight = 0.8)
    )
  )
}

plot_theme <- function() {
  ggplot2::theme_bw() + ggplot2::theme(
    panel.grid.minor = ggplot2::element_blank(),
    strip.background = ggplot2::element_rect(fill = "grey95"),
    plot.title.position = "plot", plot.caption.position = "plot",
    plot.caption = ggplot2::element_text(hjust = 0, colour = "grey30")
  )
}

legend_below <- function() {
  ggplot2::theme(
    legend.position = "bottom", legend.margin = ggplot2::margin(),
    legend.key.height = ggplot2::unit(12, "pt"),
    legend.title = ggplot2::element_text(size = 9, vjust = 0.9)
  )
}

line_ends <- function() {
  ggplot2::aes(.data$x0, .data$y0, xend = .data$x1, yend = .data$y1)
}

embedding_theme <- function() {
  blank <- ggplot2::element_blank()
  plot_theme() + ggplot2::theme(axis.text = blank, axis.ticks = blank, panel.grid.major = blank)
}
