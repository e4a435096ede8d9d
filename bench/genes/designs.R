# compareConditions() on real cells under null labels, in ordinary experimental designs. Technical
# effects are made by binomial thinning before the fit, so that they reach the trajectory too.
# Usage: Rscript bench/genes/designs.R [--sets=pancreas,joost_epidermis] [--runs=3] [--designs=a,b]

source("bench/genes/common.R")
source("bench/validation/real.R")

# Keeps each count with a probability per gene (rows of `kept`) and `group` of cells (its columns).
thin_counts <- function(counts, kept, group) {
  probability <- kept[cbind(counts@i + 1, rep(as.integer(group), diff(counts@p)))]
  counts@x <- as.double(stats::rbinom(length(counts@x), round(counts@x), pmin(probability, 1)))
  Matrix::drop0(counts)
}

# Genes x levels: log fold changes.
draw_effects <- function(gene_count, level_count, spread) {
  matrix(stats::rnorm(gene_count * level_count, 0, spread), gene_count)
}

# A row per sample. `lean` is the log odds of drawing a late cell, `depth` the fraction of counts
# kept, and `first_batch` the fraction of its cells in the first batch.
describe_samples <- function(...) {
  data.frame(condition = rep(c("a", "b"), each = 4), donor = 1:8, ...)
}
designs <- list(
  balanced = describe_samples(),
  mixed_batches = describe_samples(first_batch = rep(c(0.8, 0.2), each = 4)),
  uneven_batches = describe_samples(first_batch = c(1, 1, 1, 0, 1, 0, 0, 0)),
  half_of_depth = describe_samples(depth = rep(c(1, 0.5), each = 4)),
  fifth_of_depth = describe_samples(depth = rep(c(1, 0.2), each = 4)),
  paired = data.frame(condition = c("a", "b"), donor = rep(1:4, each = 2)),
  nested = data.frame(
    condition = c(rep(c("a", "c"), 4), rep(c("b", "d"), 4)), donor = rep(1:8, each = 2)
  ),
  time_points = describe_samples(day = c(1, 1, 1, 2, 1, 2, 2, 2)),
  repeated_days = data.frame(
    condition = rep(c("a", "b"), each = 8), donor = rep(1:8, each = 2), day = 1:2
  ),
  age = describe_samples(age = c(-1.5, -1, -0.2, 0.6, -0.6, 0.3, 1, 1.4)),
  mislabelled = describe_samples(mislabelled = 0.01),
  without_counts = describe_samples(depth = rep(c(1, 0.6), each = 4), normalised = TRUE)
)

# Deals the cells out to the samples, whose effects thin their counts. With `is_planted`, condition
# b has half the counts of some `planted` genes.
simulate_study <- function(data, pseudotime, design, is_planted) {
  count <- nrow(design)
  donor_lean <- stats::rnorm(max(design$donor), 0, 0.4)[design$donor]
  lean <- donor_lean + stats::rnorm(count, 0, 0.3) + 2 * (design$day %||% 0) + (design$age %||% 0)
  odds <- outer(pseudotime - 0.5, lean - mean(lean)) +
    rep(stats::rnorm(count, 0, 0.25), each = length(pseudotime))
  sample <- max.col(odds - log(stats::rexp(length(odds))))
  gene_count <- nrow(data$counts)
  day <- rep_len((design$day %||% 1.5) - 1.5, count)
  effects <- draw_effects(gene_count, max(design$donor), 0.1)[, design$donor] +
    draw_effects(gene_count, count, 0.05) +
    draw_effects(gene_count, 1, 0.15) %*% t(day) +
    draw_effects(gene_count, 1, 0.1) %*% t(rep_len(design$age %||% 0, count))
  expressed <- which(Matrix::rowMeans(data$counts) >= 0.3)
  planted <- if (is_planted) sample(expressed, length(expressed) / 20)
  effects[planted, design$condition == "b"] <- effects[planted, design$condition == "b"] - log(2)
  kept <- exp(effects - apply(effects, 1, max)) * rep(design$depth %||% 1, each = gene_count)
  counts <- thin_counts(data$counts, kept, sample)
  batch <- NULL
  if (!is.null(design$first_batch)) {
    batch <- 2 - (stats::runif(length(sample)) < design$first_batch[sample])
    effects <- draw_effects(gene_count, 2, 0.2)
    counts <- thin_counts(counts, exp(effects - apply(effects, 1, max)), batch)
  }
  labels <- design[sample, ]
  is_swapped <- stats::runif(length(sample)) < (design$mislabelled[1] %||% 0)
  labels$condition[is_swapped] <- sample(labels$condition, sum(is_swapped))
  list(counts = counts, labels = labels, batch = batch, planted = rownames(counts)[planted])
}

compare_study <- function(study, root, ...) {
  labels <- study$labels
  fit <- escort(
    counts = study$counts, root = root, batch = study$batch, time = labels$day, force = TRUE,
    grid = embeddingGrid("PCA", 0.2), progress = FALSE
  )
  has_counts <- is.null(labels$normalised)
  compareConditions(
    fit, labels$condition, labels$donor,
    x = if (!has_counts) log_normalise(study$counts), counts = if (has_counts) study$counts,
    covariates = if (!is.null(labels$age)) list(age = labels$age), candidate = "Graph",
    progress = FALSE
  )
}

log_normalise <- function(counts) {
  log1p(counts %*% Matrix::Diagonal(x = 1e4 / pmax(Matrix::colSums(counts), 1))) |>
    `colnames<-`(colnames(counts))
}

# Per run: the null tests, and the estimates of the planted effects on each gene's best lineage.
run_design <- function(data, pseudotime, design) {
  study <- simulate_study(data, pseudotime, design, is_planted = TRUE)
  result <- as.data.frame(suppressMessages(compare_study(study, real_scores()$root_cells(data))))
  is_planted <- result$gene %in% study$planted
  planted <- result[is_planted & result$contrast == "b - a" & !is.na(result$pvalue), ]
  planted <- planted[!duplicated(planted$gene), ]
  list(
    null = result[!is_planted & !is.na(result$pvalue), c("test", "pvalue", "fdr")],
    planted = planted
  )
}

set.seed(option("seed", 1))
sets <- option("sets", c("pancreas", "joost_epidermis", "tenx_cortex", "paul_myeloid"))
sets <- lapply(sets, function(id) {
  data <- readRDS(real_folder(paste0(id, ".rds")))
  fit <- fit_real(
    data, 1, root = real_scores()$root_cells(data), force = TRUE, grid = embeddingGrid("PCA", 0.2)
  )
  pseudotime <- rank(rowMeans(fit$trajectories$Graph$pse, na.rm = TRUE)[colnames(data$counts)])
  list(data = data, pseudotime = pseudotime / length(pseudotime))
})
table_row(
  "Design", "Progression and fate", "Abundance", "Genes", "Worst set",
  "Null genes at FDR 0.05, per run", "Planted effect", "Power"
)
for (name in option("designs", names(designs))) {
  by_set <- lapply(sets, function(set) {
    replicate(option("runs", 3), run_design(set$data, set$pseudotime, designs[[name]]), FALSE)
  })
  collect <- function(runs, part) do.call(rbind, lapply(runs, `[[`, part))
  measure_level <- function(null, tests) mean(null$pvalue[null$test %in% tests] < 0.05)
  runs <- unlist(by_set, recursive = FALSE)
  null <- collect(runs, "null")
  planted <- collect(runs, "planted")
  table_row(
    name, measure_level(null, c("progression", "fate")), measure_level(null, "abundance"),
    measure_level(null, "gene"),
    max(vapply(by_set, function(runs) mean(collect(runs, "null")$pvalue < 0.05), 1)),
    sum(null$fdr[null$test == "gene"] < 0.05) / length(runs), -mean(planted$effect),
    mean(planted$fdr < 0.05)
  )
}
