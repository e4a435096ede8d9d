forked <- small_cells("multifurcating", 700, 800)
labelled <- structure(forked$counts, annotations = data.frame(type = unname(forked$group)))
fit <- quick(labelled, root = first_cell(forked))

test_that("ends are named by their labels, and lineages after them", {
  expect_setequal(fit$ends$name, paste("Branch", 1:3))
  expect_named(fit$trajectories$Graph$pse, fit$ends$name)
  expect_gt(min(fit$ends$confidence), 0.9)
  expect_match(printed(fit), "ends in 3 states: - Branch")
  at_fork <- median(best_time(fit)[abs(forked$time - 0.4) < 0.02])
  expect_lt(max(abs(fit$branches$pseudotime - at_fork)), 0.08)
  for (end in seq_len(3)) {
    marker <- forked$norm[strsplit(fit$ends$markers[end], ", ")[[1]][1], forked$time > 0.8]
    expect_equal(
      names(which.max(tapply(marker, forked$group[forked$time > 0.8], mean))), fit$ends$name[end]
    )
  }
})

test_that("fates add up to one, and go from open to certain", {
  expect_equal(unname(rowSums(fit$fates)), rep(1, 700))
  late <- forked$time > 0.75
  expect_gt(mean(fit$fates[cbind(names(which(late)), as.character(forked$group[late]))]), 0.97)
  expect_lt(max(fit$fates[forked$time < 0.2, ]), 0.7)
  other <- quick(labelled, root = first_cell(forked), graph = FALSE)
  expect_equal(dimnames(other$fates), dimnames(other$trajectories[["PCA 0.4"]]$pse))
  expect_equal(unname(rowSums(other$fates)), rep(1, 700))
})

test_that("real trajectories get their ends and their order", {
  scores <- real_scores()
  run <- function(id) {
    data <- real_data(id)
    pse <- as.matrix(quick(data$counts, root = scores$root_cells(data))$trajectories[[1]]$pse)
    list(ends = scores$lineage_ends(pse, data), order = scores$order_score(pse, data))
  }
  pancreas <- run("pancreas")
  expect_setequal(pancreas$ends, c("Alpha", "Beta", "Delta", "Epsilon"))
  expect_gt(pancreas$order, 0.81)
  for (id in c("pancreas_beta", "joost_epidermis", "shalek_lps", "packer_adl")) {
    expect_length(run(id)$ends, 1)
  }
})

test_that("the tree does not depend on the root, and can be turned to another", {
  guessed <- quick(labelled)
  expect_identical(guessed$model$topology$leaves, fit$model$topology$leaves)
  expect_setequal(guessed$starts$name, c("Trunk", paste("Branch", 1:3)))
  expect_match(printed(guessed), "is a guess on (clear|weak) evidence")

  tip <- fit$ends$cell[fit$ends$name == "Branch 1"]
  turned <- rerootTrajectory(fit, tip)
  direct <- quick(labelled, root = tip)
  expect_equal(turned$trajectories$Graph$pse, direct$trajectories$Graph$pse)
  expect_setequal(turned$ends$name, c("Trunk", "Branch 2", "Branch 3"))
  truth <- ifelse(forked$group == "Branch 1", 1 - forked$time, 0.6 + abs(forked$time - 0.4))
  expect_gt(
    accuracy(turned$trajectories[["PCA 0.4"]], stats::setNames(truth, names(forked$time))), 0.5
  )
  expect_equal(rerootTrajectory(turned, "Trunk")$ends$name, fit$ends$name)
  expect_error(rerootTrajectory(fit, "nowhere"), "nowhere", class = "escortr_input_error")

  sampled <- rerootTrajectory(quick(labelled, sampleSize = 100, seed = 1), first_cell(forked))
  expect_gt(kendall(best_time(sampled), forked$time), 0.75)
  expect_equal(unname(rowSums(sampled$fates)), rep(1, 700))
})

test_that("given ends end lineages, or are refused", {
  cells <- small_cells(cells = 500, genes = 800)
  run <- function(...) quick(cells$counts, clusters = cells$group, root = "Stage 1", ...)
  found <- run(ends = "Stage 2")
  expect_setequal(found$ends$name, c("Stage 2", "Stage 3"))
  expect_equal(is.na(found$ends$confidence), found$ends$name == "Stage 2")
  expect_equal(run(ends = "Stage 3")$ends$name, "Stage 3")
  expect_error(run(ends = "Stage 1"), "root", class = "escortr_input_error")
  expect_error(run(ends = "Stage 9"), "Stage 9", class = "escortr_input_error")

  ends <- c(type = c("Branch 1", "Branch 2", "Branch 3"))
  merged <- quick(
    labelled, root = first_cell(forked), ends = ends, trajectory = function(e) forked$time
  )
  expect_identical(merged$recommended, NA_character_)
  expect_match(merged$candidates$note, "No lineage ends at Branch")
})

test_that("false and missing lineages cost support, whatever the order", {
  true <- ifelse(forked$lineages, forked$time, NA)
  halves <- ifelse(cbind(1:700 %% 2 == 0, 1:700 %% 2 == 1) | forked$time < 0.4, true[, 3], NA)
  fits <- list(
    true = true, false = cbind(true[, 1:2], halves),
    missing = cbind(true[, 1], pmax(true[, 2], true[, 3], na.rm = TRUE))
  )
  finished <- lapply(fits, function(time) prepTraj(fit$states[, 1:2], unname(time)))
  table <- quick(labelled, grid = NULL, embeddings = finished, root = first_cell(forked))$candidates
  expect_equal(table$name[1], "true")
  expect_gt(table$support[1], table$support[2] + 0.03)
})

test_that("support is near the true accuracy, and its interval holds it", {
  runs <- vapply(1:12, function(seed) {
    withr::local_seed(seed)
    time <- runif(400)
    found <- quick(
      programme_counts(three_stages(time) * runif(1, 0.6, 1.2)), root = paste0("c", which.min(time))
    )
    with(found$candidates[1, ], c(support, lower, upper) - kendall(best_time(found), time))
  }, numeric(3))
  expect_lt(mean(abs(runs[1, ])), 0.05)
  expect_gte(mean(runs[2, ] < 0 & runs[3, ] > 0), 0.85)
})

test_that("cycling progenitors are no lineage", {
  on_six_seeds({
    time <- runif(600)
    phase <- runif(600, 0, 2 * pi)
    cycling <- 0.6 * (time < 0.3) * cbind(1 + cos(phase), sin(phase))
    found <- quick(
      programme_counts(cbind(three_stages(time), cycling)), root = paste0("c", which.min(time))
    )
    expect_equal(ncol(found$fates), 1)
    expect_gt(kendall(best_time(found), time), 0.7)
  })
})

test_that("a rare fate is found, and its last cells are late", {
  on_six_seeds({
    cells <- simulateCells(1500, 1000, "bifurcating", proportions = c(48, 49, 3))
    found <- quick(cells$counts, root = first_cell(cells))
    expect_equal(ncol(found$fates), 2)
    expect_gt(median(best_time(found)[cells$group == "Branch 2" & cells$time > 0.85]), 0.7)
  })
})

test_that("a resting crowd does not cost a good order its recommendation", {
  on_six_seeds({
    time <- c(runif(800, 0, 0.05), runif(200))
    found <- quick(programme_counts(three_stages(time)), root = paste0("c", which.min(time)))
    expect_false(is.na(found$recommended))
  })
})

test_that("time rises both ways from a root in mid-path", {
  on_six_seeds({
    time <- runif(600)
    clusters <- cut(time, 5, labels = FALSE)
    found <- quick(programme_counts(three_stages(time)), clusters = clusters, root = "3")
    expect_equal(clusters[which.min(best_time(found))], 3)
    for (trajectory in found$trajectories) {
      expect_gt(kendall(mean_pseudotime(trajectory), abs(time - 0.5)), 0.7)
    }
  })
})

test_that("a root cell that lies between two starts says so, and any other does not", {
  expect_length(fit$rivalStarts, 0)
  expect_no_match(printed(fit), "in doubt")
  reach <- apply(restore_order(fit$model, t(fit$model$topology$leaves$distances)), 1, sort)
  between <- rerootTrajectory(fit, colnames(labelled)[which.min(reach[2, ] / reach[1, ])])
  expect_gt(length(between$rivalStarts), 1)
  expect_true(all(between$rivalStarts %in% fit$starts$name))
  expect_match(printed(between), "direction is in doubt")
  expect_length(rerootTrajectory(between, "Trunk")$rivalStarts, 0)
})

test_that("many or scattered clusters add no lineage", {
  on_six_seeds({
    cells <- simulateCells(1500, 1000)
    components <- as.matrix(getDR_2D(cells$norm, "PCA", dims = 10))
    many <- stats::kmeans(components, 20, 50)$cluster
    expect_equal(
      quick(cells$counts, clusters = many, root = first_cell(cells))$candidates$lineages[1], 1
    )
    expect_length(fitTrajectory(components, many, first_cell(cells))$lineages, 1)

    scattered <- replace(as.character(cut(cells$time, 5, labels = FALSE)), sample(1500, 75), "none")
    for (trajectory in quick(cells$counts, clusters = scattered, root = "1")$trajectories) {
      expect_equal(unname(trajectory$lineages), list(as.character(1:5)))
    }
  })
})

test_that("no recommended lineage passes through one fate to another", {
  on_six_seeds({
    cells <- simulateCells(1000, 1000, "multifurcating", proportions = rep(1, 5))
    found <- quick(cells$counts, clusters = cells$group, root = "Trunk")
    expect_equal(unname(lengths(found$trajectories[[found$recommended]]$lineages)), rep(2, 4))
  })
})

test_that("two distant roots are refused", {
  on_six_seeds({
    cells <- simulateCells(600, 1000, "bifurcating")
    clusters <- ifelse(cells$time > 0.85, paste("start", cells$group), as.character(cells$group))
    roots <- c("start Branch 1", "start Branch 2")
    expect_error(quick(cells$counts, clusters = clusters, root = roots), "one start")
    expect_error(fitTrajectory(getDR_2D(cells$norm, "PCA", dims = 3), clusters, roots), "one start")
  })
})

test_that("three straight arms give two lineages", {
  on_six_seeds({
    along <- runif(600)
    angle <- rep(c(0, 2, 4), each = 200)
    points <- cbind(along * cos(angle), along * sin(angle)) + rnorm(1200, sd = 0.03)
    expect_length(fitTrajectory(points, root = which.max(along[1:200]))$lineages, 2)
  })
})

test_that("a given end keeps its own name, beside a larger end that it touches", {
  data <- real_data("pancreas_allgenes")
  root <- real_scores()$root_cells(data)
  found <- quick(data$counts, clusters = data$group, root = root, ends = "Epsilon")$ends
  expect_true(all(c("Alpha", "Beta") %in% found$name))
  expect_identical(found$name[is.na(found$confidence)], "Epsilon")
})
