test_that("MDS on a metric is classical scaling of its distances", {
  x <- small_cells(cells = 80, genes = 100)$norm
  for (metric in c("euclidean", "bray_curtis", "kendall", "kulsinski")) {
    found <- getDR_2D(x, "MDS", metric = metric)
    wanted <- stats::cmdscale(cellDistance(x, metric))
    expect_gt(min(abs(diag(stats::cor(found, wanted)))), 0.9999)
  }
})

test_that("cells beyond the landmarks are placed too", {
  x <- small_cells(cells = 1300, genes = 60, effect = 2)$norm
  found <- seeded(getDR_2D(x, "MDS", metric = "euclidean"))
  expect_gt(abs(stats::cor(found$MDS1, getDR_2D(x, "PCA")$PC1)), 0.995)
})

test_that("the graph methods follow the metric", {
  # Direction gives one grouping, and size a far stronger one that crosses it.
  direction <- rep(1:2, 60)
  size <- rep(c(1, 30), each = 60)
  x <- seeded(matrix(stats::runif(20 * 120, 5, 5.5), 20))
  x[1:10, direction == 1] <- x[1:10, direction == 1] + 2
  x <- x * rep(size, each = 20)
  shared_size <- function(method, metric) {
    embedding <- seeded(getDR_2D(x, method, metric = metric, perplexity = 5))
    index <- nearestCells(t(embedding), 5)$index
    expect_gt(mean(direction[index] == direction), if (method == "DM") 0.4 else 0.95)
    mean(size[index] == size)
  }
  for (method in c("UMAP", "TSNE", "DM")) {
    expect_gt(shared_size(method, "manhattan"), 0.95)
    expect_lt(shared_size(method, "cosine"), 0.7)
  }
})

test_that("identical cells are one point", {
  for (method in methods_with$metric) {
    expect_true(all(getDR_2D(matrix(1:5 / 7, 5, 20), method, metric = "pearson") == 0))
  }
})

test_that("a metric multiplies only the methods that take one, and fails alone", {
  grid <- embeddingGrid(c("PCA", "MDS"), 1, metric = c("default", "Pearson", "phi"))
  expect_identical(grid$name, c("PCA 1", "MDS 1", "MDS 1 pearson", "MDS 1 phi"))
  x <- as.matrix(small_cells(cells = 30, genes = 40)$norm) - 1
  found <- embed_candidates(x, 1:40, grid)
  expect_equal(unname(vapply(found, is_failure, TRUE)), c(FALSE, FALSE, FALSE, TRUE))
  expect_match(conditionMessage(found[[4]]), "negative values")

  expect_error(getDR_2D(x, "PCA", metric = "cosine"), "takes no `metric`")
  withr::local_options(escortr.max_hours = 0)
  expect_error(getDR_2D(x, "UMAP", metric = "cosine"), class = "escortr_limit_error")
})

test_that("step 1 judges gaps in the chosen metric", {
  types <- small_cells("disconnected", effect = 2)
  for (metric in c("pearson", "manhattan")) {
    found <- seeded(HD_DCClusterscheck(types$norm, metric = metric))
    # Ties fall in the order that the cells are worked on.
    cells <- fit_model(read_escort_input(list(x = types$norm)), list())$model$order
    distances <- cellDistance(types$norm[, cells], metric)
    wanted <- BWClusters_Determination(distances, c_cl = found$Clusters[cells])
    expect_equal(found$ConnectedCells, wanted$ConnectedCells)
    expect_equal(found$ifConnected, wanted$ifConnected)
  }
  expect_false(seeded(HD_DCClusterscheck(types$norm, metric = "pearson"))$ifConnected)
  expect_true(seeded(HD_DCClusterscheck(small_cells()$norm, metric = "pearson"))$ifConnected)
})
