# Labels in plots.

# A layer of each `label` near its `x` and `y`, in a font size of `points`. Rows whose label is ""
# are only kept clear. The fixed seed and iteration count make the layout reproducible.
geom_names <- function(data, points) {
  ggrepel::geom_label_repel(
    ggplot2::aes(.data$x, .data$y, label = .data$label), data,
    size = points / ggplot2::.pt, lineheight = 0.9, fill = "#FFFFFFD9", label.size = NA,
    label.padding = 0.1, box.padding = 0.3, segment.size = 0.2, min.segment.length = 0,
    max.overlaps = Inf, max.time = Inf, max.iter = 500L, seed = 1L, inherit.aes = FALSE
  )
}

# For geom_names(): the last point of each of `tracks` by its name, and some others to keep clear.
track_names <- function(tracks, width) {
  rows <- Map(tracks, shorten(names(tracks), width), f = function(track, name) {
    points <- track[unique(round(seq(nrow(track), 1, length.out = 30L))), , drop = FALSE]
    data.frame(x = points[, 1L], y = points[, 2L], label = c(name, rep("", nrow(points) - 1L)))
  })
  do.call(rbind, unname(rows))
}
