#' How much of their enclosing circle do the cells fill?
#'
#' Cells along a trajectory fill little of the circle around them, and a shapeless cloud fills most
#' of it. Outliers (squared Mahalanobis distance beyond the 0.999 chi-square quantile) are dropped,
#' and the area of the others' alpha-convex hull is divided by that of their smallest circle.
#'
#' An embedding with more than two dimensions is measured in the plane of its two principal axes,
#' where it is most spread out. Rotating it, or adding dimensions of little variance, changes
#' nothing.
#'
#' The outline of a noisy band widens as cells are added. So that a score means the same at any
#' size, the default is the median outline among 15 fixed samples of 1,000 cells, where there are
#' more. With `alpha`, the outline is that of all cells.
#'
#' @inheritParams prepTraj
#' @param alpha The radius of the empty discs that are cut out of the hull. By default, half the
#'   circle's radius. Smaller discs follow the cells more closely, and find holes by chance.
#' @param fig Whether to draw the outline.
#' @return A list:
#' * `cellArea`: the area of the hull.
#' * `alpha`: the radius used.
#' * `alphahull_obj`: the outline, which `plot()` draws.
#' * `occupiedRate`: the hull's share of the circle, to three decimals. It is 1 if all cells are in
#'   one spot.
#' @examples
#' time <- runif(300, 0, 3)
#' band <- cbind(cos(time), sin(time)) + rnorm(600, sd = 0.05)
#' GOFeval(band, fig = TRUE)$occupiedRate
#' GOFeval(matrix(rnorm(600), 300))$occupiedRate
#' @export
GOFeval <- function(dimred, alpha = NULL, fig = FALSE) {
  dimred <- as_embedding(dimred)
  alpha <- check_number(alpha, 0, null_ok = TRUE)
  check_flag(fig)
  coverage <- call_rust(rs_coverage, dimred, alpha)
  if (ncol(dimred) == 2L) {
    colnames(coverage$plane) <- colnames(dimred)
  } else {
    colnames(coverage$plane) <- paste("Principal axis", 1:2)
    cli::cli_inform(
      "Coverage is measured in the plane of the two principal axes of {ncol(dimred)} dimensions."
    )
  }
  outline <- structure(
    list(
      cells = matrix_frame(coverage$plane, rownames(dimred), "Dim"),
      outliers = coverage$outliers,
      arcs = list2DF(coverage$arcs),
      circle = coverage$circle
    ),
    class = "escortr_outline"
  )
  if (fig) {
    plot(outline)
  }
  list(
    cellArea = coverage$area,
    alpha = coverage$alpha,
    alphahull_obj = outline,
    occupiedRate = round(coverage$rate, 3L)
  )
}

#' @export
#' @method print escortr_outline
print.escortr_outline <- function(x, ...) {
  cat(cli::pluralize(
    "An outline of {nrow(x$arcs)} arc{?s}, leaving out {length(x$outliers)} outlier{?s}"
  ), "\n", sep = "")
  invisible(x)
}

#' @export
plot.escortr_outline <- function(x, col = "grey50", ...) {
  circle <- arc_points(c(x$circle, from = 0, to = 2 * pi), 200L)
  plot(
    x$cells,
    xlim = range(x$cells[[1L]], circle$x, na.rm = TRUE),
    ylim = range(x$cells[[2L]], circle$y, na.rm = TRUE),
    pch = replace(rep(20L, nrow(x$cells)), x$outliers, 4L), col = col, asp = 1, ...
  )
  graphics::lines(circle, lty = "dashed")
  graphics::lines(arc_points(x$arcs, 20L), lwd = 2)
  invisible(x)
}

# Points along each arc, with an NA between arcs.
arc_points <- function(arcs, steps) {
  shares <- c(seq(0, 1, length.out = steps), NA)
  angles <- arcs$from + outer(arcs$to - arcs$from, shares)
  list(
    x = as.vector(t(arcs$x + arcs$radius * cos(angles))),
    y = as.vector(t(arcs$y + arcs$radius * sin(angles)))
  )
}
