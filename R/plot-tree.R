# A trajectory's lineages: as a tree along pseudotime, and as each cell's fates.

plot_tree <- function(fit, name, colouring) {
  trajectory <- fit$trajectories[[name]]
  shown <- rownames(trajectory$pse)[plotted_cells(nrow(trajectory$pse), 8L)]
  cells <- likeliest_lineages(fit, name, shown)
  tree <- tree_layout(split_times(fit, name), lineage_ends(cells, trajectory))
  cells$y <- tree_heights(tree, cells$lineage, cells$x) + tree_swarm(tree, cells)
  colouring <- colouring %||% cell_colouring(fit, fit$origin$labels)
  cells$value <- if (is.null(colouring)) cells$x else colour_values(fit, colouring, cells$cell)
  leaves <- tree$leaves
  ends <- measured_ends(fit)
  doubtful <- ends$name[which(ends$confidence < sure_confidence)]
  lines <- tree_lines(tree)
  lines$doubtful <- lines$own & names(trajectory$pse)[lines$lineage] %in% doubtful
  start <- data.frame(x = 0, y = tree$root, label = start_label(fit))
  along <- ggplot2::aes(group = .data$edge)

  ggplot2::ggplot(cells, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$value),
      size = point_size(nrow(cells), 2L), shape = 16
    ) +
    ggplot2::geom_segment(
      ggplot2::aes(xend = Inf, yend = .data$y), leaves,
      linetype = "dotted", colour = "grey55", linewidth = 0.3
    ) +
    ggplot2::geom_path(along, lines, linewidth = 1.2, colour = "white") +
    ggplot2::geom_path(along, lines[!lines$doubtful, ], linewidth = 0.7) +
    ggplot2::geom_path(along, lines[lines$doubtful, ], linewidth = 0.7, linetype = "22") +
    ggplot2::geom_segment(
      ggplot2::aes(xend = .data$x + 0.02, yend = .data$y), leaves,
      arrow = arrow_head()
    ) +
    start_mark(start, 3) +
    ggplot2::geom_text(
      ggplot2::aes(y = .data$y + 0.55, label = .data$label), start,
      hjust = 0.1, size = 9 / ggplot2::.pt, lineheight = 0.9
    ) +
    colour_scale(cells$value, if (is.null(colouring)) "Pseudotime" else colouring$title) +
    pseudotime_axis() +
    ggplot2::scale_y_continuous(
      NULL,
      breaks = leaves$y, labels = end_labels(ends, names(trajectory$pse)), position = "right"
    ) +
    ggplot2::expand_limits(y = range(leaves$y, tree$root + 0.4) + c(-0.4, 0.4)) +
    ggplot2::labs(caption = if (fit$verdict != "trajectory") {
      paste0("A forced fit: the cells are ", fit$verdict, ".")
    } else if (any(lines$doubtful)) {
      "Dashed: the way to a doubtful end."
    }) +
    plot_theme() +
    ggplot2::theme(
      panel.grid.major = ggplot2::element_blank(), axis.ticks.y = ggplot2::element_blank(),
      axis.text.y.right = ggplot2::element_text(colour = "black", size = 9),
      legend.justification = "left"
    ) +
    legend_below()
}

start_label <- function(fit) {
  paste0(
    if (fit$settings$root_guessed) "Guessed start" else "Start",
    if (!is.na(start_name(fit))) paste0(":\n", wrap_label(start_name(fit), 16L, 3L))
  )
}

end_labels <- function(ends, names) {
  rows <- match(names, ends$name)
  sure <- confidence_text(as.double(ends$confidence)[rows])
  paste0(wrap_label(names, 16L, 3L), ifelse(is.na(rows), "", paste0("\n", sure)))
}

# Of the named cells, those on a lineage: each `cell`, its likeliest `lineage`, and its time `x`.
likeliest_lineages <- function(fit, name, cells) {
  paths <- lineage_paths(fit, name, match(cells, rownames(fit$cells)))
  lineage <- max.col(paths$weight + !is.na(paths$time), "first")
  result <- data.frame(cell = cells, lineage, x = paths$time[cbind(seq_along(cells), lineage)])
  result[!is.na(result$x), ]
}

# A lineage that is no cell's likeliest still has an end.
lineage_ends <- function(cells, trajectory) {
  vapply(seq_along(trajectory$pse), function(lineage) {
    own <- cells$x[cells$lineage == lineage]
    max(0, if (length(own) > 0L) own else trajectory$pse[[lineage]], na.rm = TRUE)
  }, 1)
}

# Lineages x lineages: when each two part. The graph knows; other fits show it by the cells that
# two lineages share.
split_times <- function(fit, name) {
  times <- fit$trajectories[[name]]$pse
  if (is.null(fit$trajectories[[name]]$drawnOn)) {
    return(outer(seq_along(times), seq_along(times), Vectorize(function(one, other) {
      shared <- stats::na.omit(pmin(times[[one]], times[[other]]))
      if (length(shared) > 0L) stats::quantile(shared, 0.9, names = FALSE) else 0
    })))
  }
  splits <- matrix(0, length(times), length(times))
  for (node in list_branch_points(get_principal_graph(fit))) {
    splits[node$sides[[1L]], node$sides[[2L]]] <- node$pseudotime
  }
  pmax(splits, t(splits))
}

# The height of the `root`; the `leaves` at `x` and `y`; and the `edges`, each with the `lineages`
# that take it, the times that it runs `from` and `to`, and its `rise`.
tree_layout <- function(splits, ends) {
  count <- length(ends)
  nodes <- lapply(seq_len(count), function(i) list(lineages = i, time = ends[i], y = 0))
  edges <- list()
  if (count > 1L) {
    joined <- stats::hclust(stats::as.dist(max(splits) - splits), "single")
    for (leaf in seq_len(count)) nodes[[leaf]]$y <- -match(leaf, joined$order)
    for (step in seq_len(count - 1L)) {
      children <- nodes[abs(joined$merge[step, ]) + count * (joined$merge[step, ] > 0L)]
      part <- function(name) unlist(lapply(children, `[[`, name))
      # The fork has to come before both of its sides.
      time <- max(0, min(max(splits) - joined$height[step], part("time") - 0.01))
      node <- list(lineages = part("lineages"), time = time, y = mean(part("y")))
      nodes <- c(nodes, list(node))
      edges <- c(edges, lapply(children, function(child) {
        list(lineages = child$lineages, from = time, to = child$time, rise = child$y - node$y)
      }))
    }
  }
  root <- nodes[[length(nodes)]]
  list(
    root = root$y, leaves = data.frame(x = ends, y = vapply(nodes[seq_len(count)], `[[`, 1, "y")),
    edges = c(edges, list(list(lineages = root$lineages, from = 0, to = root$time, rise = 0)))
  )
}

# How far into its bend an edge is at each `time`, from 0 to 1.
edge_progress <- function(edge, time) {
  share <- pmin(pmax((time - edge$from) / max(min(edge$to - edge$from, 0.1), 1e-9), 0), 1)
  share^2 * (3 - 2 * share)
}

tree_heights <- function(tree, lineage, time) {
  rises <- lapply(tree$edges, function(edge) {
    (lineage %in% edge$lineages) * edge$rise * edge_progress(edge, time)
  })
  tree$root + Reduce(`+`, rises)
}

tree_lines <- function(tree) {
  do.call(rbind, Map(tree$edges, seq_along(tree$edges), f = function(edge, number) {
    x <- seq(edge$from, edge$to, length.out = 100L)
    lineage <- edge$lineages[1L]
    own <- length(edge$lineages) == 1L
    data.frame(x, y = tree_heights(tree, lineage, x), edge = number, lineage, own)
  }))
}

# The band of cells is wider where an edge has more of them.
tree_swarm <- function(tree, cells) {
  edge <- integer(nrow(cells))
  for (number in rev(seq_along(tree$edges))) {
    own <- tree$edges[[number]]
    edge[cells$lineage %in% own$lineages & cells$x >= own$from] <- number
  }
  crowd <- stats::ave(cells$x, edge, FUN = function(time) length(time) * crowding(time))
  0.7 * sqrt(crowd / max(crowd)) * stats::ave(cells$x, edge, FUN = even_scatter)
}

plot_fates <- function(fit, name, columns, call = caller_env()) {
  trajectory <- fit$trajectories[[name]]
  if (is.null(trajectory$fates)) {
    having <- names(Filter(function(one) !is.null(one$fates), fit$trajectories))
    abort_input(c(
      "The candidate {first_few(name)} has no fates.",
      i = if (length(having) > 0L) "Choose {first_few(having)}." else "Run {.fn escort} again."
    ), call)
  }
  ends <- colnames(trajectory$fates)
  titles <- in_given_order(paste("To", wrap_label(ends, 19L, 2L)))
  drawn <- drawn_trajectory(trajectory, titles[1L], length(ends))
  rows <- match(drawn$cells$cell, rownames(trajectory$pse))
  drawn <- joined_panels(lapply(seq_along(ends), function(end) {
    drawn$cells$value <- unname(trajectory$fates[rows, end])
    lapply(drawn, function(table) replace(table, "panel", list(rep(titles[end], nrow(table)))))
  }))
  scale <- ggplot2::scale_colour_viridis_c("Fate", limits = 0:1, breaks = c(0, 0.5, 1))
  plot_embedding(drawn, scale, length(ends)) +
    panel_layout(min(columns %||% panel_columns(length(ends)), length(ends))) +
    ggplot2::labs(caption = paste0(
      "The chance that a walk on the graph ends there.\n",
      "It is not calibrated against lineage tracing."
    ))
}
