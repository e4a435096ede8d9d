cells <- forked_cells(1200)
fit <- fit_of_truth(cells)
is_null <- cells$kind == "null"

test_that("a covariate that follows pseudotime makes no trend, by default if the fit has it", {
  score <- cells$time + seeded(stats::rnorm(1200, 0, 0.3))
  for (covariate in list(score, factor(score > 0.5))) {
    affected <- 341:400
    fold <- matrix(1, 400, 1200)
    fold[affected, ] <- rep(exp(1.2 * as.double(scale(as.double(covariate))) / 2), each = 60)
    confounded <- forked_cells(1200, fold = fold)
    corrected <- fit_of_truth(confounded, correct = list(score = covariate))
    test <- function(...) {
      result <- genes_of_truth(corrected, counts = confounded$counts, ...)
      result[match(rownames(cells$counts), result$gene), ]
    }
    unadjusted <- test(covariates = FALSE)
    adjusted <- test()
    expect_equal(attr(adjusted, "settings")$covariates, "score")
    expect_gt(mean(unadjusted$fdr[affected] < 0.05), 0.9)
    expect_lt(mean(adjusted$fdr[affected] < 0.05), 0.1)
    expect_lt(
      median(abs(adjusted$effect[affected])), median(abs(unadjusted$effect[affected])) / 1.5
    )
    expect_true(all(adjusted$fdr[cells$kind == "rising"] < 0.05))
  }
})

test_that("`cells` tests within one condition, in any of its forms", {
  is_treated <- rep_len(c(FALSE, TRUE), 1200)
  fold <- matrix(1, 400, 1200)
  fold[391:400, is_treated] <- rep(exp(2 * cells$time[is_treated]), each = 10)
  counts <- forked_cells(1200, fold = fold)$counts
  fit$annotations$treated <- is_treated
  test <- function(cells) genes_of_truth(fit, counts = counts, cells = cells)
  responds <- function(result) result$fdr[match(rownames(counts)[391:400], result$gene)] < 0.01
  expected <- test(is_treated)
  expect_true(all(responds(expected)))
  expect_false(any(responds(test(!is_treated))))
  for (form in list(
    which(is_treated), colnames(counts)[is_treated], "treated", c(treated = TRUE)
  )) {
    expect_equal(test(form), expected)
  }
  for (form in list(1:5, 0:20, "unknown", rep("a", 1200), c(colnames(counts)[1:50], "unknown"))) {
    expect_error(test(form), "cells", class = "escortr_input_error")
  }
})

test_that("a gene's curves and effect do not depend on which other genes are passed", {
  test <- function(counts) genes_of_truth(fit, counts = counts, lineages = "left")
  all_genes <- test(cells$counts)
  panel <- c(which(cells$kind == "rising")[1:12], which(is_null)[1:3])
  expect_message(result <- test(cells$counts[panel, ]), "15 of the fit's 400")
  expect_equal(
    result$effect, all_genes$effect[match(result$gene, all_genes$gene)], tolerance = 1e-6
  )
  expect_equal(geneTrends(result), geneTrends(all_genes, result$gene), tolerance = 1e-6)
  expect_true(all(result$fdr[cells$kind[result$gene] == "rising"] < 1e-6))
})

test_that("drivers are higher on one fate than on the rest, and early ones lead", {
  result <- genes_of_truth(fit, counts = cells$counts, test = "drivers", perLineage = TRUE)
  drivers <- result[which(result$fdr < 0.05), ]
  kinds <- unname(cells$kind[drivers$gene])
  expect_true(all(drivers$effect[kinds != "null"] > 0))
  expect_setequal(drivers$lineage[kinds %in% c("left", "late")], "left")
  expect_setequal(drivers$lineage[kinds == "right"], "right")
  expect_equal(as.vector(table(kinds)[c("left", "right", "late")]), c(20, 20, 20))
  expect_lt(max(which(kinds == "left")), min(which(kinds == "late")))
  expect_lt(mean(result$pvalue[is_null[result$gene]] < 0.05), 0.07)
})

test_that("Pdx1 and Arx are among the leading drivers of beta and alpha cells", {
  data <- real_data("pancreas")
  fit <- quick(data$counts, root = real_scores()$root_cells(data), clusters = data$group)
  result <- trajectoryGenes(fit, counts = data$counts, test = "drivers", candidate = "Graph")
  leading <- lapply(split(result$gene, result$lineage), utils::head, 10)
  expect_true("Pdx1" %in% leading$Beta && "Arx" %in% leading$Alpha)
})
