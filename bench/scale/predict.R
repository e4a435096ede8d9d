# predict() on many cells, resampled from a real data set with new sampling noise.
# Usage: Rscript bench/scale/predict.R [--cells=1000,100000,1000000] [--set=pancreas] [--depth=1]

source("bench/genes/common.R")
source("bench/validation/real.R")

data <- readRDS(real_folder(paste0(option("set", "pancreas"), ".rds")))
fit <- fit_real(data, 1, root = real_scores()$root_cells(data), grid = NULL)
table_row("Cells", "Values per cell", "Seconds")
for (count in option("cells", c(1e3, 1e5, 1e6))) {
  counts <- data$counts[, sample(ncol(data$counts), min(count, 5e4), replace = TRUE)]
  counts@x <- as.double(stats::rpois(length(counts@x), option("depth", 1) * counts@x))
  counts <- Matrix::drop0(counts)
  # Beyond 50,000 the cells repeat, so that the set-up takes less than the run.
  copies <- count / ncol(counts)
  counts@p <- c(0L, cumsum(rep(diff(counts@p), copies)))
  counts@i <- rep(counts@i, copies)
  counts@x <- rep(counts@x, copies)
  counts@Dim[2] <- as.integer(count)
  counts@Dimnames[[2]] <- paste0("Cell", seq_len(count))
  seconds <- system.time(predict(fit, counts = counts, progress = FALSE))[["elapsed"]]
  table_row(ncol(counts), length(counts@x) / count, seconds)
}
