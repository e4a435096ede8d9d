# The neighbour search beside libscran's and FNN's. The note is the recall: ours, then the peer's.

source("bench/stages/embedding-common.R")

run_peer <- function(peer, points, k) {
  if (peer %in% c("kd_tree", "brute")) {
    return(timed(function() FNN::get.knn(points, k, algorithm = peer)$nn.index))
  }
  run_libscran(peer, points, k)
}

for (cells in sizes) {
  space <- components(stage_inputs(cells)[[1]])
  for (dims in option("dims", c(2, 50))) {
    points <- space[, seq_len(dims)]
    by_dimension <- t(points)
    k <- if (dims == 2) 3 else 15
    ours <- timed(function() nearestCells(by_dimension, k)$index)
    checked <- spread_cells(cells)
    truth <- true_neighbors(points, checked, k)
    recall <- function(run) shared_share(truth, t(run$value[checked, ]))
    for (peer in option("peers", if (dims == 2) c("kd_tree", "vptree") else c("annoy", "hnsw"))) {
      theirs <- run_peer(peer, points, k)
      note <- sprintf("%.3f, %.3f", recall(ours), recall(theirs))
      report(paste(k, "nearest"), input_label(cells, paste("x", dims)), ours, peer, theirs, note)
    }
  }
}
