# UMAP beside its peers. The note is the share of neighbours kept: ours, then the peer's.

source("bench/stages/embedding-common.R")

compare_layouts("UMAP", list(
  libscran = function(points) run_libscran("umap", points),
  uwot = function(points) run_uwot(points, "default"),
  uwot_hnsw = function(points) run_uwot(points, "hnsw")
))
