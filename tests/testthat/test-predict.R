cells <- small_cells("bifurcating", cells = 1400, genes = 600, batches = 2, batchEffect = 0.5)
is_reference <- cells$batch == 1 & seq_along(cells$batch) <= 1000
held_out <- cells$counts[, cells$batch == 1 & !is_reference]
other_batch <- cells$counts[, cells$batch == 2]
root <- names(which.min(cells$time[is_reference]))
fit <- quick(cells$counts[, is_reference], root = root)

project <- function(counts, ..., object = fit) {
  predict(object, counts = counts, progress = FALSE, ...)
}
get_times <- function(result) rowMeans(result$pseudotime, na.rm = TRUE)
correlate_with_truth <- function(result) cor(get_times(result), cells$time[names(result$isOutlier)])

test_that("held-out cells and a new batch get their true order and fates", {
  fitted <- cor(rowMeans(getPseudotime(fit), na.rm = TRUE), cells$time[is_reference])
  for (counts in list(held_out, other_batch)) {
    result <- project(counts)
    expect_identical(dimnames(result$pseudotime), list(colnames(counts), fit$ends$name))
    expect_gt(correlate_with_truth(result), fitted - 0.02)
    expect_lt(mean(result$isOutlier), 0.05)
    expect_equal(range(rowSums(result$fateProbabilities)), c(1, 1))
    late <- intersect(names(which(cells$time > 0.8)), colnames(counts))
    likeliest <- max.col(result$fateProbabilities[late, ])
    expect_gt(
      compareClusters(cells$group[match(late, names(cells$time))], likeliest)[["ari"]], 0.95
    )
  }
  expect_gt(mean(project(other_batch, batch = FALSE)$isOutlier), 0.5)
})

test_that("a batch of one stage is not spread over the trajectory", {
  is_early <- cells$time[colnames(other_batch)] < 0.3
  expected <- get_times(project(other_batch))[is_early]
  expect_lt(mean(abs(get_times(project(other_batch[, is_early])) - expected)), 0.03)
})

test_that("a foreign type is flagged, alone and among others, and moves no other cell", {
  foreign <- seeded(held_out[sample(nrow(held_out)), 1:80])
  dimnames(foreign) <- list(rownames(held_out), paste0("foreign", 1:80))
  expect_true(all(project(foreign)$isOutlier))
  mixed <- project(cbind(other_batch, foreign))
  expect_true(all(mixed$isOutlier[colnames(foreign)]))
  expect_gt(cor(get_times(mixed)[colnames(other_batch)], get_times(project(other_batch))), 0.999)
})

test_that("fitted cells get their own values back, on any candidate", {
  for (name in names(fit$trajectories)) {
    result <- project(cells$counts[, is_reference], batch = FALSE, candidate = name)
    expect_gt(cor(get_times(result), rowMeans(getPseudotime(fit, name), na.rm = TRUE)), 0.99)
  }
})

test_that("genes are matched by name or symbol, and other genes change nothing", {
  expected <- project(held_out)
  extra <- `rownames<-`(held_out[1:50, ] * 9, paste0("extra", 1:50))
  expect_equal(project(rbind(extra, held_out[600:1, ])), expected, tolerance = 1e-4)
  by_id <- `rownames<-`(held_out, paste0("id", 1:600))
  symbols <- stats::setNames(rownames(held_out), rownames(by_id))
  expect_identical(project(structure(by_id, symbols = symbols)), expected)
  expect_error(project(by_id), "0 of the .* genes", class = "escortr_input_error")
})

test_that("missing genes are counted, and do not shrink pseudotime", {
  kept <- seq_len(600) %% 3 != 0
  expect_message(result <- project(held_out[kept, ], batch = FALSE), "lacks [0-9]+ of the")
  expect_true(all(result$missingGenes %in% rownames(held_out)[!kept]))
  expect_gt(length(result$missingGenes), 190)
  expected <- get_times(project(held_out, batch = FALSE))
  expect_equal(sd(get_times(result)), sd(expected), tolerance = 0.03)
  expect_gt(cor(get_times(result), expected), 0.99)
  expect_error(project(held_out[1:100, ]), "At least 50%", class = "escortr_input_error")
})

test_that("the order of the cells, the threads and the form of the input change nothing", {
  expected <- project(other_batch)
  reversed <- project(other_batch[, rev(colnames(other_batch))], threads = 1)
  expect_equal(reversed$pseudotime[colnames(other_batch), ], expected$pseudotime)
  expect_equal(project(as.matrix(other_batch)), expected)
  expect_equal(predict(fit, log_normalise(other_batch)), expected, tolerance = 1e-4)
  both <- project(
    cbind(held_out, other_batch), batch = rep(1:2, c(ncol(held_out), ncol(other_batch)))
  )
  expect_equal(both$pseudotime[colnames(other_batch), ], expected$pseudotime)
  skip_if_not_installed("SingleCellExperiment")
  expect_equal(
    predict(fit, SingleCellExperiment::SingleCellExperiment(list(counts = other_batch))), expected
  )
})

test_that("a single cell is projected, and a cell without counts has no values", {
  expect_equal(
    project(held_out[, 1, drop = FALSE])$pseudotime,
    project(held_out, batch = FALSE)$pseudotime[1, , drop = FALSE]
  )
  held_out[, 2] <- 0
  result <- project(held_out)
  expect_true(result$isOutlier[2] && all(is.na(result$fateProbabilities[2, ])))
  expect_error(predict(fit, newdata = held_out), "newdata")
})

test_that("real held-out cells agree with a fit on all cells, and another tissue is flagged", {
  data <- real_data("pancreas_allgenes")
  is_held_out <- seeded(sample(1000)) <= 300
  fit_cells <- function(kept) {
    counts <- data$counts[, kept]
    escort(
      counts = counts, grid = NULL,
      root = intersect(real_scores()$root_cells(data), colnames(counts))
    )
  }
  reference <- fit_cells(!is_held_out)
  result <- project(data$counts[, is_held_out], object = reference)
  expected <- rowMeans(getPseudotime(fit_cells(TRUE)), na.rm = TRUE)[is_held_out]
  expect_gt(cor(get_times(result), expected), 0.97)
  expect_lt(mean(result$isOutlier), 0.05)
  foreign <- suppressMessages(project(real_data("joost_epidermis")$counts, object = reference))
  expect_gt(mean(foreign$isOutlier), 0.9)
})
