cells <- forked_cells(1200)
linear <- cells
linear$trajectory <- prepTraj(cells$trajectory$Embedding, cells$time)
fit <- fit_of_truth(linear)

# Deals equally many cells to each row of `samples`, later ones to those with a higher `lean`.
deal_cells <- function(samples, lean, seed = 1) {
  withr::local_seed(seed)
  rows <- rep_len(seq_len(nrow(samples)), 1200)
  lean <- lean + stats::rnorm(nrow(samples), 0, 0.3)
  samples[rows[order(lean[rows] + stats::rnorm(1200))], , drop = FALSE]
}

compare_progression <- function(labels, ..., of = fit) {
  compareConditions(of, labels$condition, labels$donor, ..., test = "progression")
}

# The distinct rows of `labels`, with their mean pseudotime as `y`.
add_progression <- function(labels, by = c("condition", "donor")) {
  time <- fit$trajectories$truth$pse[[1]]
  table <- stats::aggregate(list(y = time), labels[by], mean)
  merge(table, unique(labels))
}

expect_coefficient <- function(row, model, coefficient) {
  expected <- summary(model)$coefficients[coefficient, c(1, 4)]
  expect_equal(c(row$effect, row$pvalue), unname(expected), tolerance = 1e-6)
}

samples <- data.frame(
  condition = rep(c("a", "b", "c"), each = 4), donor = 1:12, sex = c("f", "m"),
  age = c(3, 9, 4, 7, 5, 12, 6, 8, 11, 2, 10, 13)
)
labels <- deal_cells(samples, 0.1 * samples$age + (samples$condition == "b"))
table <- add_progression(labels)

test_that("contrasts, the test over all and interactions match lm()", {
  result <- compare_progression(labels, covariates = labels[c("age", "sex")] |> `rownames<-`(NULL))
  model <- lm(y ~ age + sex + condition, table)
  expect_equal(result$contrast, c("all", "b - a", "c - a"))
  expect_equal(result$pvalue[1], anova(model)["condition", "Pr(>F)"], tolerance = 1e-6)
  expect_coefficient(result[2, ], model, "conditionb")
  expect_coefficient(result[3, ], model, "conditionc")
  expect_equal(
    result[1, c("condition", "effect")], result[2, c("condition", "effect")], ignore_attr = TRUE
  )
  design <- attr(result, "design")
  expect_equal(
    design$matrix, model.matrix(~ condition + age + sex, design$samples), ignore_attr = TRUE
  )
  expect_output(print(result), "~condition \\+ age \\+ sex. Samples: 4 of a")
  by_sample <- `rownames<-`(samples[c("age", "sex")], samples$donor)
  expect_equal(compare_progression(labels, covariates = by_sample), result)

  sex <- labels$sex
  result <- compare_progression(labels, design = ~ condition * sex)
  model <- lm(y ~ condition * sex, table)
  expect_equal(result$pvalue[1], anova(lm(y ~ sex, table), model)[2, "Pr(>F)"], tolerance = 1e-6)
  expect_coefficient(result[result$contrast == "conditionc:sexm", ], model, "conditionc:sexm")
  expect_equal(result$effect[2], diff(tapply(table$y, table$condition, mean))[[1]])
})

test_that("a contrast may be written in any usual form, and runs no code", {
  model <- lm(y ~ relevel(factor(condition), "c"), table)
  forms <- list(
    "b - c", "b vs c", c("b", "c"), c(b = 1, c = -1), "conditionb - conditionc", c(0, 1, -1),
    "(b - a) - (c - a)", cbind(mine = c(b = 1, c = -1))
  )
  for (contrast in forms) {
    for (design in list(NULL, if (is.character(contrast)) ~ 0 + condition)) {
      expect_coefficient(
        compare_progression(labels, contrast = contrast, design = design)[2, ], model, 3
      )
    }
  }
  named <- compare_progression(labels, contrast = c(pooled = "(b + c) / 2 - a", "c"))
  expect_equal(named$contrast, c("all", "pooled", "c - a"))
  for (contrast in list("b * c", "d - a", "stop('run')", "b + c", c(1, -1), list())) {
    expect_error(
      compare_progression(labels, contrast = contrast), "contrast", class = "escortr_input_error"
    )
  }
})

test_that("paired donors are blocks, and donors nested in groups are the replicates", {
  samples <- data.frame(donor = rep(1:6, each = 2), day = 1:2, group = rep(c("x", "y"), each = 6))
  labels <- deal_cells(samples, seeded(rnorm(6))[samples$donor] + 0.3 * samples$day)
  table <- add_progression(labels, c("donor", "day"))
  paired <- compare_progression(transform(labels, condition = day))
  expect_coefficient(paired, lm(y ~ factor(day) + factor(donor), table), 2)

  repeated <- compare_progression(
    transform(labels, condition = group), covariates = list(day = labels$day)
  )
  strata <- summary(aov(y ~ group + day + Error(factor(donor)), table))
  expect_equal(repeated$pvalue, strata[[1]][[1]][1, "Pr(>F)"], tolerance = 1e-6)
  expect_equal(repeated$samples, 6)

  nested <- compare_progression(transform(labels, condition = paste(group, day)))
  expect_equal(attr(nested, "design")$tests$replicates, c("donors", "samples", "donors", "donors"))
  expect_output(print(nested), "Donors are the replicates")
})

test_that("stray cells make no sample, and no pairing", {
  labels <- deal_cells(
    data.frame(condition = rep(c("a", "b"), each = 3), donor = 1:6), rep(0:1, each = 3)
  )
  expected <- compare_progression(labels)
  labels$condition[match(1:3, labels$donor)] <- "b"
  labels$donor[match(4, labels$donor)] <- 99
  expect_message(result <- compare_progression(labels), "4 stray cells")
  expect_equal(attr(result, "design")$formula, "~condition")
  expect_equal(log(result$pvalue), log(expected$pvalue), tolerance = 0.05)
})

test_that("the fit's time is adjusted for, and a confounded term is named", {
  samples <- data.frame(
    condition = rep(c("a", "b"), each = 3), donor = 1:12, day = rep(1:2, each = 6)
  )
  labels <- deal_cells(samples, 2 * samples$day + 0.8 * (samples$condition == "b"))
  timed <- fit_of_truth(linear, time = labels$day)
  table <- add_progression(labels)
  expect_coefficient(compare_progression(labels, of = timed), lm(y ~ day + condition, table), 3)

  by_day <- transform(labels, condition = day)
  expect_warning(
    result <- compare_progression(by_day, of = timed), "time", class = "escortr_confounded_warning"
  )
  expect_match(attr(result, "design")$caveats, "confounded with \"time\"")
  expect_match(printed(result), "confounded with \"time\"")
  refuse <- function(pattern, ...) {
    expect_error(compare_progression(by_day, ...), pattern, class = "escortr_input_error")
  }
  refuse("confounded with\\s+\"time\"", of = timed, design = ~ time + condition)
  refuse("confounded with\\s+\"dose\"", covariates = list(dose = 5 * labels$day))
  refuse("must be a formula", design = "condition")
  refuse("must hold", design = ~1)
  refuse("names no annotation", design = ~ condition + unknown_name)
})

test_that("a lost fate is the strongest finding, and conditions meet only where both have cells", {
  is_knockout <- rep_len(c(FALSE, TRUE), 1200) & !cells$is_right
  condition <- factor(ifelse(is_knockout, "KO", "WT"), c("WT", "KO"))
  result <- compareConditions(
    fit_of_truth(cells), condition, paste(condition, seeded(sample(3, 1200, TRUE), 2)),
    counts = cells$counts
  )
  of_cells <- result[result$test != "gene", ]
  expect_false(anyNA(of_cells$pvalue))
  expect_true(all(of_cells$fdr[of_cells$test == "fate"] < 0.01))
  windows <- of_cells[of_cells$test == "abundance", ]
  is_lost <- windows$lineage == "right" & windows$from > 0.55
  expect_true(all(windows$fdr[is_lost] < 0.001 & windows$effect[is_lost] < -3))
  expect_true(is_lost[which.min(windows$pvalue)])

  curves <- geneTrends(result, lineages = "right")
  expect_lt(max(curves$pseudotime[curves$condition == "KO" & !is.na(curves$mean)]), 0.55)
  on_right <- result[result$test == "gene" & result$lineage == "right", ]
  expect_lt(mean(on_right$pvalue < 0.05, na.rm = TRUE), 0.07)
})

test_that("abundance estimates a local depletion, as edgeR does", {
  skip_if_not_installed("edgeR")
  many <- forked_cells(6000, 130)
  many$trajectory <- prepTraj(many$trajectory$Embedding, many$time)
  is_depleted <- many$time > 0.4 & many$time < 0.6
  is_treated <- seeded(stats::runif(6000) < ifelse(is_depleted, 0.2, 0.5))
  sample <- seeded(sample(4, 6000, TRUE), 2) + 4 * is_treated
  result <- compareConditions(fit_of_truth(many), is_treated, sample, test = "abundance")
  expect_equal(result$effect[5:6] - median(result$effect), c(-2, -2), tolerance = 0.2)
  counts <- unclass(table(cut(many$time, c(-1, result$to[-10], 2)), sample))
  design <- cbind(1, 1:8 > 4)
  expected <- edgeR::glmQLFTest(
    edgeR::glmQLFit(edgeR::estimateDisp(edgeR::DGEList(counts), design), design)
  )
  expect_equal(result$effect, expected$table$logFC, tolerance = 0.05)
  # edgeR moderates the variance across windows, differently in each version. glm() does not.
  pvalues <- apply(counts, 1, function(window) {
    model <- glm(window ~ design[, 2], quasipoisson, offset = log(colSums(counts)))
    anova(model, test = "F")[2, "Pr(>F)"]
  })
  expect_gt(cor(log(result$pvalue), log(pvalues)), 0.95)
})

count_findings <- function(result, test = "gene") {
  sum(result$fdr[result$test %in% test] < 0.05, na.rm = TRUE)
}

test_that("batches that are split unevenly between conditions give no findings", {
  withr::local_seed(1)
  data <- simulateCells(1600, 300, batches = 2)
  fit <- quick(data$counts, root = first_cell(data), batch = data$batch)
  for (fraction in c(0.6, 0.7, 0.85)) {
    is_first <- stats::runif(1600) < ifelse(
      data$batch == levels(data$batch)[1], fraction, 1 - fraction
    )
    sample <- paste(is_first, sample(4, 1600, TRUE))
    expect_lte(count_findings(compareConditions(fit, is_first, sample, counts = data$counts)), 3)
  }
})

test_that("genes that differ between groups of donors, or in one tissue, get their effects", {
  donor <- seeded(sample(8, 1200, TRUE))
  condition <- paste(ifelse(donor <= 4, "responder", "control"), c("normal", "tumour"))
  fold <- matrix(1, 400, 1200)
  fold[399, donor <= 4] <- fold[400, condition == "responder tumour"] <- 4
  counts <- forked_cells(1200, fold = fold)$counts
  result <- compareConditions(fit, condition, donor, counts = counts, test = "gene")
  estimate <- function(gene) {
    rows <- result[result$gene == rownames(counts)[gene], ]
    expect_lt(rows$pvalue[1], 0.01)
    rows$effect[-1]
  }
  expect_lt(max(abs(estimate(399) - c(0, 2, 2))), 0.6)
  expect_lt(max(abs(estimate(400) - c(0, 0, 2))), 0.6)
})

test_that("a shallow condition gives no findings, or without counts no p-values", {
  data <- real_data("pancreas")
  withr::local_seed(1)
  sample <- sample(8, ncol(data$counts), TRUE)
  counts <- data$counts
  counts@x <- 1 * stats::rbinom(
    length(counts@x), counts@x, rep(ifelse(sample > 4, 0.2, 1), diff(counts@p))
  )
  fit <- quick(counts, root = real_scores()$root_cells(data))
  result <- compareConditions(fit, sample > 4, sample, counts = counts)
  expect_match(attr(result, "design")$caveats, "thinning")
  expect_lte(count_findings(result), 10)
  expect_lte(count_findings(result, c("progression", "fate", "abundance")), 1)
  expect_warning(result <- compareConditions(fit, sample > 4, sample), "depth")
  expect_true(all(is.na(result$pvalue)))
})

test_that("the loss of blood is reported in the Tal1 chimera", {
  data <- real_data("pijuansala_chimera")
  fit <- quick(data$counts, clusters = data$group, root = data$root, force = TRUE)
  genotype <- factor(data$batch %in% 1:2, labels = c("WT", "KO"))
  result <- compareConditions(fit, genotype, data$batch, candidate = "Graph")
  blood <- result[startsWith(result$lineage, "Blood") & result$test != "progression", ]
  expect_true(all(blood$effect < 0))
  expect_lt(blood$fdr[blood$test == "fate"], 0.05)
  expect_lt(median(blood$fdr[blood$test == "abundance"]), 0.05)
})

test_that("modules group a comparison's genes by the shape of their differences", {
  is_treated <- rep_len(c(FALSE, TRUE), 1200)
  fold <- matrix(1, 400, 1200)
  fold[381:390, is_treated & cells$time > 0.6] <- 4
  fold[391:400, is_treated & cells$time < 0.4] <- 0.2
  counts <- forked_cells(1200, fold = fold)$counts
  result <- compareConditions(fit, is_treated, rep_len(1:8, 1200), counts = counts)
  modules <- geneModules(result, 2, fdr = 0.01)
  planted <- modules$genes$module[match(rownames(counts)[381:400], modules$genes$gene)]
  expect_equal(planted, rep(2:1, each = 10))
  expect_s3_class(ggplot2::ggplot_build(plot(modules)), "ggplot_built")
})
