# Shared by the scripts in this folder. Peak memory is read from Linux's /proc.

source("bench/common.R")
library(escortr)

status_gb <- function(field) {
  line <- grep(paste0("^", field, ":"), readLines("/proc/self/status"), value = TRUE)
  as.double(gsub("[^0-9]", "", line)) * 1024 / 1e9
}

# The `seconds` and `value` of one run, and the `gb` by which it raised resident memory at its peak.
measured <- function(job) {
  gc()
  writeLines("5", "/proc/self/clear_refs")
  before <- status_gb("VmRSS")
  run <- timed(job, max_runs = 1)
  c(run, gb = status_gb("VmHWM") - before)
}

# About a tenth of the values are not zero at 2,000 genes and a depth of 300.
sparse_cells <- function(cells, genes = 2000, topology = "bifurcating", depth = 0.15 * genes, ...) {
  simulateCells(cells, genes, topology, depth = depth, ...)
}

first_cell <- function(cells) {
  if (!is.null(cells$time)) names(which.min(cells$time))
}

# Kendall's tau with the true time, on up to 5,000 evenly spaced cells that have one.
tau <- function(pseudotime, time) {
  shown <- unique(round(seq(1, length(time), length.out = 5000)))
  mean_time <- rowMeans(as.matrix(pseudotime), na.rm = TRUE)
  stats::cor(mean_time[shown], time[shown], method = "kendall", use = "complete.obs")
}

# Writes `counts` as Cell Ranger does.
write_10x <- function(counts, path) {
  file <- hdf5r::H5File$new(path, "w")
  on.exit(file$close_all())
  file$create_group("matrix")$create_group("features")
  parts <- list(
    data = as.integer(counts@x), indices = counts@i, indptr = counts@p, shape = dim(counts),
    barcodes = colnames(counts), `features/id` = rownames(counts),
    `features/name` = rownames(counts),
    `features/feature_type` = rep("Gene Expression", nrow(counts))
  )
  for (name in names(parts)) {
    chunk <- min(length(parts[[name]]), 80000)
    file$create_dataset(paste0("matrix/", name), parts[[name]], chunk_dims = chunk, gzip_level = 1)
  }
  path
}
