# PCA beside its peers. The note is the variance that we capture over the peer's.

source("bench/stages/embedding-common.R")

# Each gives its seconds, and the singular values.
peers <- list(
  libscran = function(x, count) {
    run <- run_libscran("pca", x, count)
    list(seconds = run$seconds, value = sqrt(colSums(run$value^2)))
  },
  irlba = function(x, count) {
    timed(function() irlba::irlba(x, count, center = Matrix::colMeans(x))$d)
  },
  RSpectra = function(x, count) {
    options <- function() list(center = Matrix::colMeans(x), tol = 1e-5)
    timed(function() RSpectra::svds(x, count, opts = options())$d)
  }
)

for (cells in sizes) {
  inputs <- stage_inputs(cells)
  for (form in names(inputs)) {
    by_cell <- Matrix::t(inputs[[form]])
    for (count in option("components", c(2, 50))) {
      ours <- timed(function() getDR_2D(inputs[[form]], "PCA", dims = count))
      for (peer in option("peers", names(peers))) {
        theirs <- peers[[peer]](by_cell, count)
        note <- sprintf("%.6f", sum(ours$value^2) / sum(theirs$value^2))
        report(paste("PCA", count), input_label(cells, form), ours, peer, theirs, note)
      }
    }
  }
}
