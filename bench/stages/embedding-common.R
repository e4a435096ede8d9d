# Inputs and measures shared by the benchmarks of the embedding stages.

library(escortr)
source("bench/common.R")

sizes <- option("cells", c(500, 10000, 100000))

# Normalised values of a bifurcation, about a quarter of them non-zero, in each of `--forms`.
stage_inputs <- function(cells) {
  set.seed(2024)
  genes <- option("genes", 800)
  made <- simulateCells(cells, genes, "bifurcating", depth = option("depth", 400))
  forms <- list(dense = as.matrix, sparse = identity)
  lapply(forms[option("forms", names(forms))], function(form) form(made$norm))
}

input_label <- function(cells, form) {
  paste(format(cells, big.mark = ",", scientific = FALSE), form)
}

components <- function(x) {
  as.matrix(getDR_2D(x, "PCA", dims = min(50, dim(x) - 2)))
}

# The `k` nearest other rows of each of the rows `cells`, by brute force: k x cells.
true_neighbors <- function(points, cells, k) {
  points <- as.matrix(points)
  squares <- rowSums(points^2)
  vapply(cells, function(cell) {
    distances <- replace(squares - 2 * drop(points %*% points[cell, ]), cell, Inf)
    which(distances <= sort(distances, partial = k)[k])[seq_len(k)]
  }, integer(k))
}

spread_cells <- function(count, most = 1000) {
  round(seq(1, count, length.out = min(count, most)))
}

shared_share <- function(a, b) {
  mean(vapply(seq_len(ncol(a)), function(cell) mean(a[, cell] %in% b[, cell]), double(1)))
}

# A function that gives the share of a cell's 15 neighbours in `space` that an embedding keeps.
preservation_of <- function(space) {
  cells <- spread_cells(nrow(space))
  truth <- true_neighbors(space, cells, 15)
  function(embedding) shared_share(truth, true_neighbors(embedding, cells, 15))
}

run_uwot <- function(points, variant) {
  run_script(Sys.getenv("UWOT_RSCRIPT", "Rscript"), "uwot.R", points, defaultThreads(), variant)
}

# Each of `peers` is given 50 principal components, while our time includes computing them.
compare_layouts <- function(method, peers) {
  for (cells in sizes) {
    inputs <- stage_inputs(cells)
    space <- components(inputs[[1]])
    preservation <- preservation_of(space)
    theirs <- lapply(peers[option("peers", names(peers))], function(peer) peer(space))
    for (form in names(inputs)) {
      ours <- timed(function() getDR_2D(inputs[[form]], method))
      kept <- preservation(ours$value)
      for (peer in names(theirs)) {
        note <- sprintf("%.3f, %.3f", kept, preservation(theirs[[peer]]$value))
        report(method, input_label(cells, form), ours, peer, theirs[[peer]], note)
      }
    }
  }
}

# The smallest canonical correlation: 1 if two embeddings span the same plane.
plane_agreement <- function(a, b) {
  sprintf("%.4f", min(stats::cancor(as.matrix(a), as.matrix(b))$cor))
}
