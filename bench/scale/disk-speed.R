# escort() on a matrix in memory, and on the same matrix left in a 10x file.
# Usage: Rscript bench/scale/disk-speed.R [--cells=100000] [--genes=20000] [--depth=3000]
#   or, for 10x or .h5ad files of your own, with --files=A,B

source("bench/scale/common.R")
simulated_file <- function() {
  set.seed(1)
  size <- list(option("cells", 1e5), option("genes", 20000), depth = option("depth", 3000))
  write_10x(do.call(sparse_cells, size)$counts, tempfile(fileext = ".h5"))
}

files <- option("files", character())
for (file in if (length(files) > 0) files else simulated_file()) {
  fits <- lapply(c(FALSE, TRUE), function(on_disk) {
    opened <- measured(function() readCounts(file, onDisk = on_disk))
    run <- measured(function() escort(counts = opened$value, seed = 1, progress = FALSE))
    cat(sprintf(
      "| %s | %s | readCounts() %.1f s | escort() %.1f s |\n",
      basename(file), if (on_disk) "on disk" else "in memory", opened$seconds, run$seconds
    ))
    run$value$trajectories
  })
  stopifnot(identical(fits[[1]], fits[[2]]))
}
