# How often compareConditions() rejects, among samples that vary in speed, fates and expression,
# and how often the bands of both functions hold the true curve.
# Usage: Rscript bench/genes/conditions.R [--runs=500] [--gene-runs=4] [--designs=a,b]

source("bench/genes/common.R")

designs <- list(
  "2 against 2" = list(condition = rep(1:2, 2), size = 1),
  "3 against 3" = list(condition = rep(1:2, 3), size = 1),
  "2 small against 6 large" = list(condition = rep(1:2, c(2, 6)), size = rep(c(1, 8), c(2, 6))),
  "Three conditions of 4" = list(condition = rep(1:3, 4), size = 1),
  "4 donors in both" = list(condition = rep(1:2, 4), size = 1, donor = rep(1:4, each = 2))
)

# A value per sample: part its donor's and part its own, with `shift` added in condition 2.
sample_effects <- function(design, spread, shift) {
  count <- length(design$condition)
  donor <- stats::rnorm(count, 0, spread)[design$donor %||% seq_len(count)]
  (donor + stats::rnorm(count, 0, spread)) / sqrt(2) + shift * (design$condition == 2)
}

# Deals cells out to samples that lean to late cells, or to one branch.
deal_cells <- function(design, time, branch, speed = 0, fate = 0) {
  leaning <- outer(time - 0.5, sample_effects(design, 0.7, speed)) +
    outer((time > 0.5) * (branch - 1.5), sample_effects(design, 0.4, fate))
  size <- design$size * stats::rlnorm(length(design$condition), 0, 0.4)
  noise <- -log(-log(stats::runif(length(leaning))))
  max.col(leaning + rep(log(size), each = length(time)) + noise)
}

compare <- function(fit, design, unit, ...) {
  sample <- if (is.null(design$donor)) unit else design$donor[unit]
  compareConditions(fit, design$condition[unit], sample, ..., progress = FALSE)
}

# Of the test over all conditions, whose rows come first.
measure_rejections <- function(found, test, rows = TRUE) {
  rows <- rows & found$test == test & found$contrast == found$contrast[1]
  mean(found$pvalue[rows] < 0.05, na.rm = TRUE)
}

on_truth <- function(cells) {
  fit_planted(cells, grid = NULL, embeddings = list(truth = true_trajectory(cells, TRUE)))
}

# Every gene varies between samples, some much more than others. Condition 2 doubles the last 50.
gene_rates <- function(design) {
  time <- stats::runif(2000)
  branch <- sample(2, 2000, TRUE)
  unit <- deal_cells(design, time, branch, speed = 2)
  effects <- t(vapply(1:600, function(gene) {
    sample_effects(design, stats::rlnorm(1, log(0.15), 0.5), log(2) * (gene > 550))
  }, as.double(design$condition)))
  cells <- planted_cells(
    2000, 600,
    effect = 1.5, branches = TRUE, time = time, branch = branch, fold = exp(effects[, unit])
  )
  found <- compare(fit_planted(cells), design, unit, counts = cells$counts)
  doubled <- found$gene %in% paste0("Gene", 551:600)
  exact <- compare(on_truth(cells), design, unit, counts = cells$counts)
  bands <- geneTrends(exact, cells$null[1:300])
  first <- bands[bands$condition == "1", ]
  c(
    measure_rejections(found, "gene", !doubled), measure_rejections(found, "gene", doubled),
    coverage(first, cells)
  )
}

# The share of the points at which the band holds the true share of a cell's counts.
coverage <- function(bands, cells) {
  means <- cells$base * exp(cells$change)
  nearest <- function(lineage, time) {
    own <- which(cells$time < 0.5 | cells$branch == match(lineage, c("A", "B")))
    own[which.min(abs(cells$time[own] / max(cells$time) - time))]
  }
  places <- unique(bands[c("lineage", "pseudotime")])
  cell <- mapply(nearest, places$lineage, places$pseudotime)
  cell <- cell[match(do.call(paste, bands[names(places)]), do.call(paste, places))]
  truth <- 1e4 * means[cbind(match(bands$gene, names(cells$base)), cell)] / colSums(means)[cell]
  mean(bands$lower <= truth & truth <= bands$upper, na.rm = TRUE)
}

set.seed(option("seed", 1))
cells <- planted_cells(2000, 600, changing = 0.3, effect = 1.5, branches = TRUE)
exact <- on_truth(cells)
genes <- trajectoryGenes(exact, counts = cells$counts)
table_row("Bands of trajectoryGenes(): null genes", coverage(geneTrends(genes, cells$null), cells))
changing <- setdiff(genes$gene, cells$null)
table_row("Changing genes", coverage(geneTrends(genes, changing), cells))

fit <- fit_planted(cells)
table_row(
  "Design", "Null: progression", "Null: fate", "Null: genes", "Shifted: progression",
  "Shifted: fate", "Doubled genes", "Bands"
)
for (name in option("designs", names(designs))) {
  rates <- function(runs, ...) {
    rowMeans(na.rm = TRUE, vapply(seq_len(runs), function(run) {
      unit <- deal_cells(designs[[name]], cells$time, cells$branch, ...)
      found <- compare(fit, designs[[name]], unit)
      c(measure_rejections(found, "progression"), measure_rejections(found, "fate"))
    }, numeric(2)))
  }
  of_genes <- rowMeans(replicate(option("gene-runs", 4), gene_rates(designs[[name]])))
  runs <- option("runs", 500)
  table_row(name, rates(runs), of_genes[1], rates(runs / 5, speed = 3, fate = 2), of_genes[-1])
}
