# Trajectories on their embeddings: the cells, the lines, the start, arrows and lineages' names.

# The `cells`, `lines`, `arrows`, `start` and `names` of one panel. Several panels share one scale,
# which draws much faster.
drawn_trajectory <- function(trajectory, panel = "", panels = 1L) {
  shown <- plotted_cells(nrow(trajectory$pse), panels)
  x <- trajectory$Embedding[[1L]][shown]
  y <- trajectory$Embedding[[2L]][shown]
  side <- max(diff(range(x)), diff(range(y)), .Machine$double.xmin)
  place <- function(table) {
    for (column in grep("^[xy][01]?$", names(table), value = TRUE)[panels > 1L]) {
      axis <- if (startsWith(column, "x")) x else y
      table[[column]] <- (table[[column]] - mean(range(axis))) / side
    }
    cbind(table, panel = rep(panel, nrow(table)))
  }
  tracks <- Filter(length, lineage_tracks(trajectory))
  start <- start_of_tracks(tracks, trajectory)
  start <- data.frame(x = start[[1L]], y = start[[2L]], label = "Start")
  lapply(FUN = place, list(
    cells = data.frame(
      cell = rownames(trajectory$pse)[shown], x = x, y = y,
      value = unname(mean_pseudotime(trajectory)[shown])
    ),
    lines = trajectory$fitLine[segment_columns],
    arrows = track_arrows(tracks),
    start = start,
    names = rbind(start, track_names(tracks, if (panels > 4L) 14L else 24L))
  ))
}

# Per lineage, points in two dimensions from its start to its end. Where the lines do not say which
# lineage they draw, or in which direction, its cells do.
lineage_tracks <- function(trajectory) {
  if (!is.null(trajectory$lineages) && identical(names(trajectory$curves), names(trajectory$pse))) {
    return(lapply(trajectory$curves, function(curve) unname(curve[, 1:2, drop = FALSE])))
  }
  lapply(trajectory$pse, function(time) {
    on <- which(!is.na(time))
    if (length(on) > 0L) {
      steps <- split(on, round(20 * time[on] / max(abs(time[on]), .Machine$double.xmin)))
      middles <- vapply(steps, USE.NAMES = FALSE, numeric(2), FUN = function(cells) {
        vapply(trajectory$Embedding[1:2], function(axis) stats::median(axis[cells]), 1)
      })
      t(apply(middles, 2L, nearest_on_lines, trajectory$fitLine))
    }
  })
}

nearest_on_lines <- function(point, lines) {
  if (nrow(lines) == 0L) {
    return(point)
  }
  from <- rbind(lines$x0, lines$y0)
  along <- rbind(lines$x1, lines$y1) - from
  share <- colSums((point - from) * along) / pmax(colSums(along^2), .Machine$double.xmin)
  feet <- from + along * rep(pmin(pmax(share, 0), 1), each = 2L)
  feet[, which.min(colSums((feet - point)^2))]
}

# A finished fit's lineages need not all begin at its start.
start_of_tracks <- function(tracks, trajectory) {
  begins <- vapply(trajectory$pse[names(tracks)], min, 1, na.rm = TRUE)
  tracks[[which.min(begins)]][1L, ]
}

# The last stretch of each track, and one part of the way along the first.
track_arrows <- function(tracks) {
  arrow <- function(track, share) {
    travelled <- c(0, cumsum(sqrt(rowSums(diff(track)^2))))
    if (max(travelled) > 0) {
      at <- max(travelled) * (share - c(0.02, 0))
      c(t(apply(track, 2L, function(axis) stats::approx(travelled, axis, at, ties = mean)$y)))
    }
  }
  tracks <- Filter(function(track) nrow(track) > 1L, tracks)
  arrows <- c(lapply(utils::head(tracks, 1L), arrow, 0.35), lapply(tracks, arrow, 1))
  segment_lines(matrix(as.double(unlist(arrows)), ncol = 4L, byrow = TRUE))$segments
}

# Joins the panels of drawn_trajectory().
joined_panels <- function(drawn) {
  do.call(Map, c(list(rbind), unname(drawn)))
}

# The cells, coloured by their `value`, and crossed if `ambiguous`, under the trajectory.
plot_embedding <- function(drawn, scale, panels = 1L) {
  size <- point_size(nrow(drawn$cells) / panels, panels)
  weight <- if (panels > 4L) 0.7 else 1
  line <- function(...) ggplot2::geom_segment(line_ends(), drawn$lines, lineend = "round", ...)
  room <- ggplot2::expansion(0.08)
  ggplot2::ggplot(drawn$cells, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$value), size = size, shape = 16) +
    (if (any(drawn$cells$ambiguous)) ambiguous_marks(drawn$cells, size)) +
    # Black alone is lost among dark cells.
    line(colour = "white", linewidth = 1.1 * weight) +
    line(linewidth = 0.6 * weight) +
    ggplot2::geom_segment(line_ends(), drawn$arrows, linewidth = 0.4, arrow = arrow_head(weight)) +
    start_mark(drawn$start, 3 * weight) +
    geom_names(drawn$names, if (panels > 4L) 7 else 9) +
    scale +
    ggplot2::scale_x_continuous(expand = room) +
    ggplot2::scale_y_continuous(expand = room) +
    ggplot2::labs(x = NULL, y = NULL) +
    embedding_theme() +
    legend_below()
}

ambiguous_marks <- function(cells, size) {
  list(
    ggplot2::geom_point(
      ggplot2::aes(shape = "Ambiguous"), cells[cells$ambiguous, ],
      colour = safe_colours[["red"]], size = size, stroke = min(0.6, size)
    ),
    ggplot2::scale_shape_manual(NULL, values = c(Ambiguous = 4), guide = large_keys())
  )
}

arrow_head <- function(weight = 1) {
  grid::arrow(22, grid::unit(7 * weight, "pt"), type = "closed")
}

start_mark <- function(start, size) {
  ggplot2::geom_point(data = start, shape = 21, fill = "white", size = size, stroke = size / 3)
}

axis_titles <- function(trajectory) {
  axes <- shorten(names(trajectory$Embedding), 40L)
  ggplot2::labs(x = axes[1L], y = axes[2L])
}

#' Plot a trajectory
#'
#' Draws the cells in the first two dimensions of their embedding, under the fitted lines. A circle
#' marks the start, and an arrow and a name the end of each lineage.
#'
#' @param x A trajectory, from [fitTrajectory()], [asTrajectory()] or a result of [escort()].
#' @param colour A vector with a value per cell, or `NULL` for pseudotime.
#' @param ... Not used.
#' @return A ggplot.
#' @examples
#' data("exampleData_linear")
#' plot(fitTrajectory(getDR_2D(norm_counts, "PCA"), root = "Cell_1"))
#' @export
#' @method plot escortr_trajectory
plot.escortr_trajectory <- function(x, colour = NULL, ...) {
  drawn <- drawn_trajectory(x)
  colouring <- list(title = "Pseudotime")
  if (!is.null(colour)) {
    colouring <- given_colouring(colour, index_cells(annotated_names(x$pse), nrow(x$pse), "x"))
    drawn$cells$value <- colouring$values[match(drawn$cells$cell, rownames(x$pse))]
  }
  plot_embedding(drawn, colour_scale(drawn$cells$value, colouring$title)) + axis_titles(x)
}
