bar <- function(cells, from, to, y = 0) {
  cbind(runif(cells, from, to), rnorm(cells, y, 0.3))
}

test_that("the overlap matches a smoothed histogram computed by hand", {
  withr::local_seed(1)
  within <- rnorm(80, 10)
  between <- rnorm(60, 11.5)
  limits <- grDevices::extendrange(c(within, between), f = 0.05)
  kernel <- pmax(1 - (outer(1:50, 1:50, "-") / 5)^2, 0)^2
  density <- function(x) {
    kernel %*% tabulate(findInterval(x, seq(limits[1], limits[2], length.out = 51)), 50) / length(x)
  }
  area <- function(y) sum(y[-1] + y[-50]) / 2
  both <- cbind(density(within), density(between))
  expected <- area(apply(both, 1, min)) / area(apply(both, 1, max))
  expect_equal(
    JaccardIndex_fun(within, between), list(JaccardIndex = expected, signJaccardIndex = expected)
  )
  expect_equal(JaccardIndex_fun(between, within)$signJaccardIndex, -expected)
  expect_equal(JaccardIndex_fun(within / 1000, between / 1000)$JaccardIndex, expected)
  expect_equal(JaccardIndex_fun(c(2, 2), c(2, 2))$JaccardIndex, 1)
  expect_equal(JaccardIndex_fun(1, between)$JaccardIndex, 0)
})

test_that("BWClusters() gives each cell's distances and their overlap", {
  points <- seeded(bar(30, 0, 10))
  rownames(points) <- paste0("c", 1:30)
  labels <- rep(1:3, 10)
  found <- BWClusters(dist(points), labels)
  distances <- as.matrix(dist(points))["c2", ]
  within <- distances[labels == 2][-1]
  expect_equal(found$WithinDist$Group_2$c2, within)
  expect_equal(found$BetweenDist$Group_2$Group_3$c2, distances[labels == 3])
  expect_equal(
    found$signJaccardIndex$Group_2$Group_3[["c2"]],
    JaccardIndex_fun(within, distances[labels == 3])$signJaccardIndex
  )
})

test_that("links must form one component, however many there are", {
  withr::local_seed(1)
  # Each triple of clusters is fully linked, which gives enough links in all to fool a count.
  points <- rbind(bar(150, 0, 3), bar(150, 1000, 1003))
  found <- BWClusters_Determination(dist(points), 6, c(rep(1:3, 50), rep(4:6, 50)))
  expect_equal(nrow(found$clusterLocation), 6)
  expect_false(found$ifConnected)
  expect_equal(unname(found$Groups), rep(1:2, each = 150))
  expect_no_match(found$DCcheck, "proceed", ignore.case = TRUE)
})

test_that("a cut through one band is linked, by cells between the centres", {
  points <- seeded(bar(200, 0, 10))
  labels <- ifelse(points[, 1] < 5, "left", "right")
  found <- BWClusters_Determination(as.matrix(dist(points)), c_cl = labels)
  expect_true(found$ifConnected)
  expect_equal(found$Jaccardsummary, data.frame(V1 = "left", V2 = "right", Connected = TRUE))
  expect_lt(max(abs(points[as.integer(found$No_ConnectedCells[[1]]), 1] - 5)), 3)
  expect_false(BWClusters_Determination(dist(points), 2, labels, connectedCells = 150)$ifConnected)
})

test_that("small clusters and unclustered cells are outlying, and the verdict is never NA", {
  points <- seeded(rbind(bar(200, 0, 10), bar(6, 50, 51)))
  labels <- factor(c(1 + (points[1:200, 1] > 5), 3, 3, 3, 4, -1, NA), levels = -1:9)
  found <- BWClusters_Determination(dist(points), 4, labels)
  expect_true(found$ifConnected)
  expect_equal(found$OutlyingCells, as.character(201:206))
  expect_true(BWClusters_Determination(dist(points), 1, rep(1, 206))$ifConnected)
})

test_that("an embedding's verdict ignores its units, an outlier and two strays", {
  withr::local_seed(1)
  for (repeat_number in 1:5) {
    band <- bar(200, 0, 10)
    apart <- rbind(bar(100, 0, 4), bar(100, 12, 16))
    for (scale in c(0.001, 1, 1000)) {
      expect_true(LD_DCClusterscheck(band * scale)$ifConnected)
      expect_false(LD_DCClusterscheck(apart * scale)$ifConnected)
    }
    expect_true(LD_DCClusterscheck(rbind(band, c(500, 500)))$ifConnected)
    expect_false(LD_DCClusterscheck(rbind(apart, c(500, 500)))$ifConnected)
    expect_false(LD_DCClusterscheck(rbind(apart, c(7.9, 0), c(8.1, 0)))$ifConnected)
  }
})

test_that("an embedding is judged in all its dimensions, at any size", {
  withr::local_seed(1)
  for (cells in c(300, 1001, 5001, 20000)) {
    band <- bar(cells, 0, 10)
    expect_true(LD_DCClusterscheck(band)$ifConnected)
    found <- LD_DCClusterscheck(cbind(band, rep_len(c(0, 20), cells)))
    expect_false(found$ifConnected)
    expect_equal(unname(found$Groups), rep_len(1:2, cells))
  }
})

test_that("identical cells are connected, and missing coordinates are an error", {
  expect_true(LD_DCClusterscheck(matrix(1, 40, 2))$ifConnected)
  expect_true(LD_DCClusterscheck(matrix(1, 40, 2), K = 3)$ifConnected)
  expect_error(LD_DCClusterscheck(rbind(a = 1:2, b = NA, c = 3:4)), "\"b\"")
})

test_that("verdicts on embeddings agree with the original's", {
  candidates <- unlist(lapply(reference_ids(), function(id) reference_result(id)$candidates), FALSE)
  judged <- Filter(function(one) isTRUE(!is.na(one$connectivity$ifConnected)), candidates)
  embeddings <- lapply(judged, function(one) as.matrix(one$embedding))
  ours <- vapply(embeddings, function(one) LD_DCClusterscheck(one)$ifConnected, logical(1))
  expect_gte(mean(ours == vapply(judged, function(one) one$connectivity$ifConnected, TRUE)), 0.85)
  measure <- function(points) {
    evaluateEmbedding(points, rep(1, nrow(points)), prepTraj(points, points[, 1]))$DCcheck
  }
  expect_equal(vapply(embeddings, measure, TRUE), ours)
})
