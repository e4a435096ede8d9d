mouse <- rep_len(1:6, 1200)
condition <- c("control", "treated")[2 - mouse %% 2]
cells <- forked_cells(1200)
fit <- fit_of_truth(cells)

# Six samples of cells, of which the treated ones have the given `leaning`.
deal <- function(leaning, noise = 0) {
  odds <- exp(outer(leaning, rep(0:1, 3)) + outer(cells$time, rnorm(6, 0, noise)))
  mouse <- max.col(odds / rexp(length(odds)))
  compareConditions(fit, 2 - mouse %% 2, mouse, progress = FALSE, test = c("progression", "fate"))
}

test_that("faster samples differ in progression, and leaning ones in fate", {
  faster <- seeded(deal(4 * (cells$time - 0.5)))
  expect_equal(faster$test, rep(c("progression", "fate"), each = 2))
  expect_equal(faster$pvalue < 0.01, c(TRUE, TRUE, FALSE, FALSE))
  expect_true(all(faster$effect[1:2] > 0.2))

  leaning <- seeded(deal((cells$time > 0.5) * (2 * cells$is_right - 1)))
  fates <- leaning[leaning$test == "fate", ]
  expect_true(all(fates$pvalue < 0.01))
  expect_true(all(abs(leaning$effect[leaning$test == "progression"]) < 0.08))
  expect_equal(sign(fates$effect), ifelse(fates$lineage == "right", 1, -1))
})

test_that("samples that merely vary are no difference between conditions", {
  expect_level(seeded(replicate(200, deal(0 * cells$time, noise = 1.5)$pvalue[1])))
})

test_that("a sample's summary is the weighted mean of its cells", {
  samples <- attr(compareConditions(without_fates(fit), condition, mouse), "samples")
  parted <- cells$time > 0.5
  share <- tapply(cells$is_right[parted], mouse[parted], mean)[mouse]
  weight <- ifelse(parted, cells$is_right * mean(cells$is_right[parted]) / share, 0.5)
  right <- samples[samples$lineage == "right", ]
  by_hand <- function(values, weight) rowsum(values * weight, mouse) / rowsum(weight, mouse)
  expect_equal(right$progression, unname(by_hand(cells$time, weight)[right$sample, ]))
  expect_equal(right$fate, unname(by_hand(cells$is_right, 1 * parted)[right$sample, ]))
})

test_that("genes differ where the treatment acts, and not for samples' own variation or speed", {
  treated <- seeded(runif(1200) < 0.2 + 0.6 * cells$time, 2)
  mouse <- rep_len(1:3, 1200) + 3 * treated
  fold <- seeded(matrix(rlnorm(2400, 0, 0.15), 400))[, mouse]
  fold[391:400, treated & cells$time > 0.7] <- 4 * fold[391:400, treated & cells$time > 0.7]
  counts <- forked_cells(1200, fold = fold)$counts
  found <- compareConditions(fit, treated, mouse, counts = counts)
  genes <- found[found$test == "gene", ]
  acts <- genes$gene %in% rownames(counts)[391:400]
  expect_true(all(genes$fdr[acts] < 0.05 & genes$effect[acts] > 0))
  expect_gt(mean(genes$stretch[acts] == "late"), 0.8)
  expect_lt(mean(genes$pvalue[!acts] < 0.05), 0.07)

  curves <- geneTrends(found, rownames(counts)[400], "left")
  late <- curves[curves$pseudotime > 0.85 & curves$pseudotime < 0.95, ]
  expect_true(all(late$lower[late$condition == "TRUE"] > late$upper[late$condition == "FALSE"]))
  withr::local_pdf(NULL)
  for (type in c("density", "fates", "abundance", "trends")) expect_silent(print(plot(found, type)))
  expect_length(unique(plot(found)$data$sample), 6)
})

test_that("a donor in both conditions is compared with itself", {
  donor <- rep_len(1:4, 1200)
  treated <- rep_len(rep(c(FALSE, TRUE), each = 4), 1200)
  fold <- seeded(matrix(rlnorm(1600, 0, 0.7), 400))[, donor]
  fold[391:400, treated] <- 1.6 * fold[391:400, treated]
  counts <- forked_cells(1200, fold = fold)$counts
  power <- function(sample) {
    found <- compareConditions(fit, treated, sample, counts = counts)
    mean(found$pvalue[found$gene %in% rownames(counts)[391:400]] < 0.01)
  }
  expect_gt(power(donor), 0.8)
  expect_lt(power(paste(donor, treated)), 0.2)
})

test_that("one sample per condition is described and not tested", {
  expect_message(
    found <- compareConditions(fit, cells$time > 0.3, counts = cells$counts),
    class = "escortr_no_replicates_message"
  )
  expect_true(all(is.na(found$pvalue)))
  expect_equal(unique(found$note), "One sample per condition")
  expect_true(all(found$effect[found$test == "progression"] > 0.3))
  withr::local_pdf(NULL)
  expect_silent(print(plot(found, "trends")))
})

test_that("a condition that is confounded with the corrected batch is named", {
  compare <- function(batch, sample = mouse) {
    expect_warning(
      found <- compareConditions(fit_of_truth(cells, batch = batch), condition, sample),
      class = "escortr_confounded_warning"
    )
    found
  }
  expect_true(all(is.na(compare(condition)$pvalue)))
  expect_false(anyNA(compare(mouse)$pvalue))
  expect_equal(unique(compare(mouse, rep_len(1:12, 1200))$samples), 6)
  expect_silent(compareConditions(fit_of_truth(cells, batch = (mouse + 1) %/% 2), condition, mouse))
})

test_that("labels may be named, annotations, or missing for some cells", {
  expected <- compareConditions(fit, condition, mouse)
  named <- setNames(condition, colnames(cells$counts))
  expect_equal(compareConditions(fit, rev(named), mouse), expected)
  fit$annotations$mouse <- mouse
  expect_equal(compareConditions(fit, condition, "mouse"), expected)
  expect_message(
    found <- compareConditions(fit, replace(condition, mouse == 6, NA), mouse),
    "200 cells without a condition"
  )
  expect_equal(unique(found$samples), 5)
})

test_that("bad labels name their cause", {
  refused <- function(pattern, ...) {
    expect_error(suppressMessages(compareConditions(fit, ...)), pattern, class = "escortr_error")
  }
  refused("Give each cell's `condition`")
  refused("one value per cell", NULL)
  refused("names no annotation", "treatment")
  refused("at least two values", rep("control", 1200), mouse)
  refused("at least two values", rep(NA, 1200), mouse)
  refused("has 10 cells", condition[1:10])
  refused("not its own name", condition, 1:1200)
  expect_error(plot(compareConditions(fit, condition, mouse), "trends"), "no genes")
})
