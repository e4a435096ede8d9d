cells <- small_cells("bifurcating")
fit <- seeded(escort(cells$norm, grid = linear_grid(), root = first_cell(cells)))
gene <- cells$norm["Gene_7", , drop = FALSE]
drawn <- function(plot) ggplot2::ggplot_build(plot)$data

test_that("every plot draws, for one candidate or several, and takes no random number", {
  withr::local_pdf(NULL)
  withr::local_seed(1)
  before <- .Random.seed
  for (type in names(plot_descriptions)) {
    expect_silent(print(plot(fit, type, gene = gene)))
    one <- if (type == "fates") "Graph" else "PCA 1"
    expect_silent(print(plot(fit, type, one, colour = cells$group, gene = gene)))
  }
  expect_identical(.Random.seed, before)
})

test_that("panels keep their embedding's shape, and colours follow cells by name", {
  shown <- plot(fit, colour = gene[, rev(colnames(gene)), drop = FALSE])$data
  expect_equal(shown$value, unname(cells$norm["Gene_7", shown$cell]))
  last <- shown[as.integer(shown$panel) == 4, ]
  own <- fit$trajectories[[4]]$Embedding[last$cell, ]
  expect_equal(cor(c(dist(last[c("x", "y")])), c(dist(own))), 1)
})

test_that("the ranking shows each candidate's support, best on top", {
  points <- drawn(plot(fit, "ranking"))[[4]]
  expect_equal(points$x[order(-points$y)], fit$candidates$support)
})

test_that("a reversed candidate that covers only a sample shows as reversed", {
  pair <- fit
  pair$trajectories <- fit$trajectories[1:2]
  pair$trajectories[[2]] <- subset_candidate(fit$trajectories[[1]], 150:51)
  pair$trajectories[[2]]$pse <- 1 - pair$trajectories[[2]]$pse
  expect_match(sensitivity_text(pair), "at least -1.00", fixed = TRUE)

  time <- t(mean_pseudotime(fit$trajectories[[1]]))
  curves <- drawn(plot(pair, "trend", gene = time))[[2]]
  slopes <- vapply(split(curves, curves$PANEL), function(one) cor(one$x, one$y), 1)
  expect_equal(unname(slopes), c(1, -1), tolerance = 0.02)
})

test_that("of many cells a bounded, even sample is drawn", {
  for (count in c(7, 5001, 1e6)) {
    shown <- plotted_cells(count, 30L)
    expect_length(unique(shown), min(count, max_plotted_points %/% 30))
    expect_true(all(shown >= 1 & shown <= count))
    expect_lt(max(diff(sort(shown))), 3 * count / length(shown))
  }
})

test_that("a gene must be a row with the result's cells", {
  expect_error(plot(fit, "trend", gene = "absent"), "absent", class = "escortr_input_error")
  expect_error(plot(fit, "trend", gene = gene[, -3, drop = FALSE]), "Cell_3")
  expect_error(plot(fit, colour = cells$norm), "`colour` must be one row")
})

test_that("any gene is found in the data, in any form, and normalised as escort() does", {
  name <- rownames(fit$genes)[50]
  expect_error(plot(fit, colour = name), "also pass the data as `counts`")
  expect_error(plot(fit, colour = "absent", counts = cells$counts), "no such gene")
  by_id <- `rownames<-`(cells$counts, paste0("ENSG", seq_len(nrow(cells$counts))))
  attr(by_id, "symbols") <- stats::setNames(rownames(cells$counts), rownames(by_id))
  whole_numbers <- `storage.mode<-`(as.matrix(cells$counts), "integer")
  for (data in list(cells$counts[, 200:1], whole_numbers, cells$norm, by_id)) {
    shown <- expect_silent(plot(fit, candidates = "Graph", colour = name, counts = data))$data
    expect_equal(shown$value, unname(cells$norm[name, shown$cell]), tolerance = 1e-6)
  }
  swarm <- plot(fit, "pseudotime", "Graph", colour = name, counts = cells$counts)$data
  expect_equal(sort(swarm$value), sort(unname(cells$norm[name, ])), tolerance = 1e-6)
  trend <- plot(fit, "trend", "Graph", gene = name, counts = cells$counts)$data
  expect_equal(sort(trend$y), sort(swarm$value))
})

test_that("the consensus is drawn like a candidate", {
  shown <- plot(fit, candidates = "consensus")$data
  time <- stats::setNames(mean_pseudotime(fit$consensus), rownames(fit$cells))
  expect_equal(shown$value, unname(time[shown$cell]))
  withr::local_pdf(NULL)
  for (type in c("tree", "fates", "pseudotime", "trend")) {
    expect_silent(print(plot(fit, type, "consensus")))
  }
  expect_error(plot(fit, "ranking", "consensus"), "no support")
})

names_in <- function(plot) {
  layer <- Find(function(layer) inherits(layer$geom, "GeomLabelRepel"), plot$layers)
  layer$data[nzchar(layer$data$label), ]
}

test_that("every panel marks its start and names each lineage at its end", {
  marks <- names_in(plot(fit))
  expect_equal(
    unname(split(marks$label, marks$panel)),
    unname(lapply(fit$trajectories, function(one) c("Start", shorten(names(one$pse), 14L))))
  )
  # A turned result has lost its curves, so its marks come from the cells.
  turned <- rerootTrajectory(fit, fit$ends$cell[1])
  for (trajectory in list(fit$trajectories$Graph, turned$trajectories[["PCA 1"]])) {
    picture <- plot(trajectory)
    marks <- names_in(picture)
    time_at <- function(x, y) {
      shown <- picture$data
      stats::median(shown$value[order((shown$x - x)^2 + (shown$y - y)^2)[1:5]])
    }
    times <- unlist(Map(time_at, marks$x, marks$y))
    expect_lt(times[1], 0.15)
    expect_gt(min(times[-1]), 0.6)
    arrows <- drawn_trajectory(trajectory)$arrows[1, ]
    ahead <- function(steps) with(arrows, time_at(x0 + steps * (x1 - x0), y0 + steps * (y1 - y0)))
    expect_gt(ahead(8), ahead(-8))
  }
})

test_that("labels are placed alike each time, and use none of R's random numbers", {
  draw <- function() {
    file <- withr::local_tempfile(fileext = ".png")
    ggplot2::ggsave(file, plot(fit$trajectories[[1]]), width = 3, height = 3, dpi = 60)
    unname(tools::md5sum(file))
  }
  local_seed(1)
  state <- globalenv()$.Random.seed
  expect_identical(draw(), draw())
  expect_identical(globalenv()$.Random.seed, state)
})

test_that("a trajectory's plot can be saved, even without lines or with an empty lineage", {
  file <- withr::local_tempfile(fileext = ".png")
  points <- unname(as.matrix(fit$trajectories[[1]]$Embedding))
  bare <- prepTraj(points, cbind(unname(cells$time), NA))
  for (trajectory in list(fit$trajectories[[2]], bare)) {
    expect_silent(ggplot2::ggsave(file, plot(trajectory, cells$group), width = 4, height = 4))
    expect_gt(file.size(file), 5000)
  }
})

test_that("the tree forks where the result says, and names each end with its confidence", {
  picture <- plot(fit, "tree")
  labels <- picture$scales$get_scales("y")$labels
  expect_equal(labels, paste0(fit$ends$name, "\n", confidence_text(fit$ends$confidence)))
  expect_equal(split_times(fit, "Graph")[1, 2], fit$branches$pseudotime)
  late <- picture$data[picture$data$x > fit$branches$pseudotime + 0.15, ]
  sides <- table(cells$group[match(late$cell, colnames(cells$norm))], round(late$y))
  expect_gt(sum(apply(sides, 2, max)) / sum(sides), 0.95)
  expect_equal(ncol(sides), 2)
  expect_error(plot(fit, "tree", c("Graph", "PCA 1")), "one candidate")
})

test_that("lineages that part later are neighbours in the tree", {
  splits <- rbind(c(1, 0.2, 0.7), c(0.2, 1, 0.2), c(0.7, 0.2, 1))
  tree <- tree_layout(splits, c(1, 0.5, 0.9))
  apart <- function(time) c(dist(tree_heights(tree, 1:3, time))) > 0
  expect_equal(lapply(c(0.1, 0.5, 0.8), apart), list(logical(3), c(TRUE, FALSE, TRUE), !logical(3)))
  expect_equal(tree_heights(tree, 1:3, tree$leaves$x), tree$leaves$y)
  expect_equal(abs(tree$leaves$y[1] - tree$leaves$y[3]), 1)
})

test_that("the fates have a panel per end, and say that they are not calibrated", {
  picture <- plot(fit, "fates")
  shown <- picture$data
  expect_equal(shown$value, fit$fates[cbind(shown$cell, colnames(fit$fates)[shown$panel])])
  expect_match(picture$labels$caption, "not calibrated")
  expect_error(plot(fit, "fates", names(fit$trajectories)[3]), "has no fates")
})

test_that("a trend's lineages differ by colour, or else by name", {
  picture <- plot(fit, "trend", "Graph")
  expect_length(unique(drawn(picture)[[2]]$colour), 2)
  expect_setequal(names_in(plot(fit, "trend", "Graph", cells$group))$label, fit$ends$name)
})

test_that("twenty labels get colours far apart, and long ones stay distinct", {
  expect_gt(min(dist(lab_coordinates(label_colours(20)))), 25)
  expect_gt(min(dist(lab_coordinates(label_colours(40)))), 15)
  long <- paste("Intermediate progenitor", c("alpha", "beta", "beta 2"), "of the dorsal pancreas")
  for (short in list(shorten(long, 24L), wrap_label(long, 12L, 2L))) {
    expect_length(unique(short), 3)
    expect_match(gsub("\n", "", short[1]), "alpha")
    expect_lte(max(nchar(short)), 26)
  }
  expect_equal(shorten(c("a", NA, "a", "caf\xe9"), 10L), c("a", NA, "a", "caf<e9>"))
  expect_length(strsplit(wrap_label(strrep("x", 99), 16L, 2L), "\n")[[1]], 2)
})

test_that("numbered clusters are labels, and an annotation cannot hide step 1's", {
  fit$annotations$cluster <- rep(c(0, 3, 7, 12), 50)
  value_of <- function(colour) cell_colouring(fit, colour)$values
  expect_equal(value_of("cluster"), factor(fit$annotations$cluster))
  expect_equal(value_of("Step 1 cluster"), factor(fit$cells$cluster))
  expect_equal(cell_colouring(fit, fit$cells[200:1, "cluster", drop = FALSE])$title, "cluster")
  expect_equal(value_of(fit$cells[200:1, "cluster", drop = FALSE]), factor(fit$cells$cluster))
  expect_type(value_of(cells$time), "double")
  expect_true(is.numeric(value_of("detected")))
})

test_that("a long name leaves a phone's plot most of its width", {
  withr::local_pdf(NULL)
  names(fit$trajectories)[2] <- fit$candidates$name[2] <- strrep("harmony_umap_", 8)
  for (type in c("ranking", "pseudotime")) {
    beside <- sum(grid::convertWidth(ggplot2::ggplotGrob(plot(fit, type))$widths, "in", TRUE))
    expect_lt(96 * beside, 343 / 2)
  }
})

test_that("cells without a label have a key", {
  labels <- replace(as.character(cells$group), 1:5, NA)
  built <- ggplot2::ggplot_build(plot(fit, "step1", colour = labels))
  scale <- built$plot$scales$get_scales("colour")
  expect_setequal(scale$get_labels(), c(labels[-(1:5)], "None"))
})
