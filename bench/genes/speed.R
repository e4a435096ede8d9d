# trajectoryGenes() beside tradeSeq and glmGamPoi, on one fit with two lineages. Ours is the whole
# call, with every recommended candidate. The peers fit each gene by itself, so they are timed on
# some of the genes and scaled to all. Times are CPU seconds, on one thread, unless stated.
# Usage: OPENBLAS_NUM_THREADS=1 Rscript bench/genes/speed.R [--cells=3000,30000] [--genes=2000]

source("bench/genes/common.R")
invisible(lapply(c("tradeSeq", "glmGamPoi"), loadNamespace))
genes <- option("genes", 2000)

evenly <- function(count) round(seq(1, genes, length.out = min(count, genes)))

# The cost of a call that no gene causes is taken out before scaling, and counted once.
scaled_time <- function(job, some) {
  seconds <- vapply(c(2, some), function(n) cpu_seconds(job(evenly(n))), 1)
  list(seconds = seconds[1] + diff(seconds) * (genes - 2) / (some - 2))
}

# Our splines, each cell on its likeliest lineage, since glmGamPoi takes no weights.
spline_design <- function(trajectory, knots) {
  weights <- trajectory$fates %||% trajectory$weights
  weights <- replace(weights + stats::runif(length(weights), 0, 1e-3), is.na(trajectory$pse), -1)
  lineage <- max.col(weights)
  design <- do.call(cbind, lapply(seq_along(knots), function(own) {
    ends <- range(knots[[own]])
    time <- pmin(pmax(trajectory$pse[[own]], ends[1], na.rm = TRUE), ends[2])
    splines::splineDesign(c(rep(ends, 3), knots[[own]]), time) * (lineage == own)
  }))
  solved <- qr(design)
  design[, solved$pivot[seq_len(solved$rank)]]
}

for (count in option("cells", c(3000, 30000))) {
  set.seed(1)
  cells <- simulateCells(count, genes, "bifurcating")
  cells$root <- names(which.min(cells$time))
  fit <- fit_planted(cells)
  run <- function() trajectoryGenes(fit, counts = cells$counts, threads = 1, progress = FALSE)
  found <- run()
  ours <- list(seconds = stats::median(replicate(3, cpu_seconds(run()))))
  settings <- attr(found, "settings")
  trajectory <- fit$trajectories[[settings$candidate]]
  depth <- Matrix::colSums(cells$counts)

  tradeseq <- scaled_time(some = if (count > 10000) 12 else 60, function(some) {
    tradeSeq::associationTest(fit_tradeseq(cells$counts[some, ], trajectory, offset = log(depth)))
  })
  design <- spline_design(trajectory, attr(found, "curves")$knots)
  glmgampoi <- scaled_time(some = if (count > 10000) 100 else 500, function(some) {
    counts <- as.matrix(cells$counts[some, ])
    models <- glmGamPoi::glm_gp(counts, design, size_factors = depth / mean(depth), on_disk = FALSE)
    glmGamPoi::test_de(models, reduced_design = matrix(1, count))
  })
  input <- sprintf("%d x %d, %d lineages", genes, count, ncol(trajectory$pse))
  note <- paste(length(settings$compared), "candidates")
  report("trajectoryGenes()", input, ours, "tradeSeq", tradeseq, note)
  report("trajectoryGenes()", input, ours, "glmGamPoi", glmgampoi, note)
  # The peers test one candidate, and the default call all that are recommended.
  single <- fit
  single$candidates$recommended <- single$candidates$name == settings$candidate
  run_single <- function() {
    trajectoryGenes(single, counts = cells$counts, threads = 1, progress = FALSE)
  }
  ours <- list(seconds = stats::median(replicate(3, cpu_seconds(run_single()))))
  report("trajectoryGenes()", input, ours, "tradeSeq", tradeseq, "1 candidate")
  by_default <- timed(function() trajectoryGenes(fit, counts = cells$counts, progress = FALSE))
  note <- paste("by the clock, on", defaultThreads(), "threads")
  report("trajectoryGenes()", input, by_default, "tradeSeq", tradeseq, note)
}
