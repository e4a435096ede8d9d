verdict <- function(counts, ...) {
  fit_model(read_escort_input(list(counts = counts, ...)), list())$model$components$verdict
}
defaults <- eval(formals(escort)$correct)

test_that("real data get their true verdicts, whole and halved", {
  index <- real_index()
  for (id in index$id[index$certainty == "beyond dispute"]) {
    data <- real_data(id)
    half <- seeded(sample(ncol(data$counts), ncol(data$counts) / 2))
    for (counts in list(data$counts, data$counts[, half])) {
      expect_equal(
        verdict(counts, correct = defaults), real_scores()$true_verdict(data), label = id
      )
    }
  }
})

test_that("real batches and times are no gaps once they are named", {
  monocytes <- real_data("kang_monocytes")
  counts <- structure(monocytes$counts, annotations = data.frame(donor = unname(monocytes$batch)))
  expect_match(printed(quick(counts)), "disconnected.*pass batch = \"donor\"")
  expect_equal(quick(counts, batch = "donor")$verdict, "homogeneous")

  blood <- real_data("kang_ifnb")
  fit <- quick(blood$counts, batch = blood$batch)
  expect_equal(fit$verdict, "disconnected")
  expect_gt(min(proportions(table(fit$cells$group, blood$batch), 1)), 0.25)

  days <- real_data("klein_lif")
  fit <- quick(days$counts, time = days$group)
  expect_equal(fit$verdict, "trajectory")
  expect_setequal(fit$ends$label, "d7")
  expect_gt(fit$candidates$timeAgreement[1], 0.7)
  expect_match(printed(quick(real_data("hsiao_fucci")$counts)), "homogeneous.*cell cycle")
})

test_that("one path in two batches is ordered as well as without them", {
  for (effect in c(0.15, 0.5, 1)) {
    fit_with <- function(effect) {
      cells <- small_cells(cells = 500, genes = 800, batches = 2, batchEffect = effect)
      fit <- quick(cells$counts, batch = cells$batch, root = first_cell(cells))
      expect_equal(fit$candidates$lineages, c(1, 1))
      vapply(fit$trajectories, accuracy, 1, cells$time)
    }
    expect_gt(min(fit_with(effect) - fit_with(0)), -0.05)
  }
})

test_that("batches may hold different parts of a path, and different types", {
  cells <- small_cells(cells = 1000, genes = 800, batches = 2, batchEffect = 0.5)
  kept <- ifelse(cells$batch == 1, cells$time < 0.65, cells$time > 0.35)
  fit <- quick(
    cells$counts[, kept], batch = cells$batch[kept], root = names(which.min(cells$time[kept]))
  )
  expect_gt(kendall(best_time(fit), cells$time[kept]), 0.8)

  types <- small_cells("disconnected", 900, 800, batches = 2, batchEffect = 0.5, effect = 0.7)
  kept <- types$group != ifelse(types$batch == 1, "Type 3", "Type 1")
  fit <- quick(types$counts[, kept], batch = types$batch[kept])
  expect_gt(compareClusters(fit$cells$group, types$group[kept])[["ari"]], 0.98)
})

test_that("a named batch keeps a corrected embedding among the candidates", {
  on_six_seeds({
    cells <- simulateCells(600, 1000, batches = 2, batchEffect = 0.5)
    centred <- t(as.matrix(cells$norm))
    own <- getDR_2D(t(centred - apply(centred, 2, ave, cells$batch)), "PCA", dims = 10)
    fit <- quick(
      cells$counts, batch = cells$batch, embeddings = list(own = own), root = first_cell(cells)
    )
    expect_equal(fit$verdict, "trajectory")
    expect_true("own" %in% names(fit$trajectories))
  })
})

test_that("an integrated space takes the place of the states, for every candidate", {
  cells <- small_cells(cells = 400, genes = 600, batches = 2, batchEffect = 0.5)
  centred <- t(as.matrix(cells$norm))
  space <- stats::prcomp(centred - apply(centred, 2, ave, cells$batch), rank. = 25)$x
  expect_equal(quick(cells$counts)$verdict, "disconnected")
  stored <- structure(cells$counts, embeddings = list(harmony = space[400:1, ]))
  fit <- quick(stored, space = "harmony", root = first_cell(cells))
  expect_gt(min(vapply(fit$trajectories, accuracy, 1, cells$time)), 0.75)
  expect_error(quick(cells$counts, space = space[-1, ]), "space", class = "escortr_input_error")
})

test_that("a narrow or whitened space keeps a fork", {
  cells <- small_cells("bifurcating", 400, 600)
  components <- as.matrix(getDR_2D(cells$norm, "PCA", dims = 10))
  for (space in list(components, scale(components), components[, 1:3])) {
    fit <- quick(cells$counts, space = space, root = first_cell(cells))
    expect_equal(c(fit$verdict, ncol(fit$fates)), c("trajectory", 2))
  }
})

test_that("doublets and shallow cells are no bridge", {
  on_six_seeds({
    counts <- as.matrix(simulateCells(700, 800, "disconnected")$counts)
    doublets <- counts[, sample(700, 60)] + counts[, sample(700, 60)]
    shallow <- matrix(rpois(800 * 40, rowMeans(counts) * 0.1), 800)
    fit <- quick(unname(cbind(counts, doublets, shallow)))
    expect_equal(fit$verdict, "disconnected")
    expect_gt(mean(which(fit$cells$suspect == "doublet") %in% 701:760), 0.9)
  })
})

test_that("cells that differ only by damage are homogeneous, and the evidence says so", {
  on_six_seeds({
    counts <- as.matrix(simulateCells(600, 1000, "homogeneous")$counts)
    share <- rbeta(600, 1.5, 12)
    genes <- paste0("MT-", c(paste0("ND", 1:6), "ND4L", paste0("CO", 1:3), "ATP6", "ATP8", "CYB"))
    means <- rep(colSums(counts) * share / (1 - share) / 13, each = 13)
    mito <- matrix(rnbinom(13 * 600, mu = means, size = 5), 13, dimnames = list(genes, NULL))
    expect_match(printed(quick(rbind(counts, mito))), "homogeneous.*mitochondrial")
  })
})

# A fifth of the `counts`' depth again, in genes of the cell cycle that peak at two phases.
with_cycle <- function(counts, cycling) {
  genes <- c(
    "Mcm2", "Mcm4", "Mcm5", "Mcm6", "Pcna", "Tyms", "Fen1", "Rrm1", "Rrm2", "Ung", "Gins2", "Dtl",
    "Top2a", "Mki67", "Cdk1", "Ube2c", "Birc5", "Tpx2", "Nusap1", "Cenpf", "Ccnb2", "Aurkb",
    "Cdc20",
    paste0("Follower", 1:23)
  )
  peaks <- rep(c(0, 2, 0, 2), c(12, 11, 12, 11))
  phase <- runif(ncol(counts), 0, 2 * pi)
  means <- t(t(exp(2 * cos(outer(peaks, phase, "-")))) * cycling * Matrix::colSums(counts) / 500)
  rbind(
    as.matrix(counts), matrix(rpois(length(means), means + 0.05), 46, dimnames = list(genes, NULL))
  )
}

test_that("the cell cycle alone is no trajectory, and bends one less once corrected", {
  withr::local_seed(1)
  counts <- with_cycle(simulateCells(500, 800, "homogeneous")$counts, 1)
  expect_match(printed(quick(counts)), "homogeneous.*cell cycle")
  expect_equal(quick(counts, correct = NULL)$verdict, "trajectory")

  cells <- simulateCells(600, 800)
  counts <- with_cycle(cells$counts, pmax(1 - 2 * cells$time, 0))
  fit <- quick(counts, root = first_cell(cells))
  uncorrected <- quick(counts, root = first_cell(cells), correct = NULL)
  expect_equal(ncol(fit$fates), 1)
  expect_gt(kendall(best_time(fit), cells$time), kendall(best_time(uncorrected), cells$time) + 0.05)
})

test_that("a programme that only follows the trajectory is not removed", {
  cells <- small_cells(cells = 500, genes = 800, proportions = 1)
  rising <- order(-cor(t(as.matrix(cells$norm)), cells$time))[1:13]
  rownames(cells$counts)[rising] <- paste0("mt-", 1:13)
  expect_gt(kendall(best_time(quick(cells$counts, root = first_cell(cells))), cells$time), 0.7)
})

test_that("the user's covariates are removed, by value or by name", {
  withr::local_seed(1)
  stress <- runif(400)
  counts <- structure(programme_counts(cbind(1.5 * stress)), annotations = data.frame(stress))
  expect_equal(quick(counts)$verdict, "trajectory")
  for (correct in list("stress", stress, list("cell cycle", stress), data.frame(stress))) {
    expect_match(printed(quick(counts, correct = correct)), "homogeneous.*your covariates")
  }
  expect_error(quick(counts, correct = "age"), "age", class = "escortr_input_error")
  expect_error(
    quick(counts, correct = replace(stress, 1, Inf)), "Inf", class = "escortr_input_error"
  )
})

test_that("times bridge the gaps between them, but not those between types", {
  withr::local_seed(1)
  day <- rep(c(2, 10, 0), 200)
  steps <- three_stages(match(day, c(0, 2, 10)) / 3 - runif(600, 0, 0.05))
  counts <- structure(programme_counts(steps), annotations = data.frame(day = paste0("d", day)))
  expect_match(printed(quick(counts)), "disconnected.*pass time = \"day\"")
  fit <- quick(counts, time = "day")
  expect_gt(kendall(best_time(fit), day), 0.8)
  expect_equal(fit$candidates$timeAgreement[1], kendall(best_time(fit), day), tolerance = 1e-4)
  expect_equal(quick(counts, time = "day", batch = "day")$verdict, "trajectory")
  beside <- programme_counts(cbind(steps, 2 * (seq_along(day) > 300)))
  expect_equal(nrow(quick(beside, time = day)$groups), 2)
  expect_error(quick(counts, time = c("early", "mid", "late")[factor(day)]), "not plain")
  expect_error(quick(counts, time = rep(1, 600)), "two different")
})

test_that("a disconnected result describes each group, and points to the one with a trajectory", {
  cells <- small_cells(cells = 600, genes = 800, rare = 0.3, effect = 1.3)
  counts <- structure(cells$counts, annotations = data.frame(type = unname(cells$group)))
  fit <- quick(counts)
  expect_equal(fit$groups$cells, c(420, 180), tolerance = 0.02)
  expect_equal(fit$groups$verdict, c("trajectory", "homogeneous"))
  expect_match(printed(fit), "Rare \\(100%\\).*groups = \"Group1\"")
  each <- escortGroups(fit, counts = counts, grid = embeddingGrid("PCA", 1))
  expect_equal(unname(vapply(each, `[[`, "", "verdict")), fit$groups$verdict)
})

test_that("the step functions agree with escort()", {
  for (topology in c("linear", "disconnected", "homogeneous")) {
    cells <- small_cells(topology)
    fit <- quick(cells$counts)
    expect_equal(HD_DCClusterscheck(cells$norm, cells$counts)$Groups, fit$connectivity$Groups)
    found <- step1_testHomogeneous(cells$norm, num.sim = 2000)
    expect_equal(found[-1], fit$homogeneity[-1])
  }
})

test_that("the signatures show the core's defaults", {
  expect_equal(as.list(formals(fitTrajectory))[trajectory_names()], core_defaults$curves)
  cells <- index_cells(NULL, 10, "x")
  expect_equal(
    add_corrections(list(), defaults, cells)$corrections,
    as_input(list(values = diag(10)))$corrections
  )
})
