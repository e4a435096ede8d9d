# The default escort() beside one PCA and one UMAP by each peer, on the same matrix and threads.
# Usage: Rscript bench/scale/peer.R [--cells=10000] [--size=2000]
# `--size` is `sampleSize`; with Inf, escort() embeds every cell, as the peers do. libscran needs
# scranpy in Python.

source("bench/scale/common.R")
set.seed(1)
cells <- sparse_cells(option("cells", 1e4))
threads <- defaultThreads()

with_uwot <- function() {
  found <- irlba::irlba(Matrix::t(cells$norm), 50, center = Matrix::rowMeans(cells$norm))
  uwot::umap(found$u %*% diag(found$d), n_threads = threads, n_sgd_threads = threads)
}

with_libscran <- function() {
  reduced <- run_libscran("pca", Matrix::t(cells$norm), 50)
  list(seconds = reduced$seconds + run_libscran("umap", reduced$value)$seconds)
}

peers <- list(`irlba and uwot` = timed(with_uwot, max_runs = 1), libscran = with_libscran())
for (size in option("size", c(2000, Inf))) {
  ours <- timed(budget = 4, function() {
    escort(cells$norm, cells$counts, root = first_cell(cells), sampleSize = size, progress = FALSE)
  })
  accuracy <- sprintf("tau %.3f", tau(ours$value$trajectories[[1]]$pse, cells$time))
  for (peer in names(peers)) {
    report(paste("sampleSize", size), ncol(cells$norm), ours, peer, peers[[peer]], accuracy)
  }
}
