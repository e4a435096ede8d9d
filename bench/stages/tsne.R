# t-SNE beside its peers. The note is the share of neighbours kept: ours, then the peer's.

source("bench/stages/embedding-common.R")

compare_layouts("TSNE", list(
  libscran = function(points) run_libscran("tsne", points),
  openTSNE = function(points) run_script("python", "opentsne.py", points, defaultThreads()),
  Rtsne = function(points) {
    timed(function() Rtsne::Rtsne(points, pca = FALSE, num_threads = defaultThreads())$Y)
  }
))
