ring <- function(cells) prepTraj(arc_shape(cells, turn = 1), shape_time(cells))

test_that("cells where a trajectory meets itself are ambiguous", {
  expect_draws(result <- UshapeDetector(ring(400), "asymmetric", fig = TRUE))
  flagged <- paste0("cell", 1:400) %in% result$AmbiguousCells
  expect_gt(mean(flagged[c(1:6, 395:400)]), 0.5)
  expect_lt(mean(flagged[20:380]), 0.02)
  expect_identical(result$NoACells, length(result$AmbiguousCells))
  expect_identical(result$Ambpct, result$NoACells / 400)
})

test_that("each fence flags the cells of a direct calculation", {
  skip_if_not_installed("robustbase")
  points <- unname(arc_shape(300, turn = 1))
  distances <- unname(as.matrix(stats::dist(points)))
  nearest <- apply(distances, 1, order)[2:11, ]
  gaps <- apply(distances, 1, sort)[2:11, ]
  adjusted <- function(x) robustbase::adjboxStats(x, doScale = FALSE)$fence[2]
  nearest[gaps > adjusted(c(gaps))] <- NA
  spread <- apply(nearest, 2, stats::sd, na.rm = TRUE)
  q <- stats::quantile(spread, 1:3 / 4, na.rm = TRUE, names = FALSE)
  limits <- c(
    resistant = q[3] + 1.5 * (q[3] - q[1]), asymmetric = q[3] + 3 * (q[3] - q[2]),
    adjbox = adjusted(spread)
  )
  between <- which(spread >= min(limits[2:3]) & spread <= max(limits[2:3]))
  limits["neutral"] <- stats::median(spread[between])
  for (fence in names(limits)) {
    expected <- which(spread > limits[fence] & !is.na(colSums(nearest)))
    found <- UshapeDetector(prepTraj(points, 1:300), fence)$AmbiguousCells
    expect_identical(found, as.character(expected))
  }
})

test_that("a fold that a third dimension opens is not ambiguous", {
  spiral <- prepTraj(cbind(ring(400)$Embedding, z = shape_time(400)), shape_time(400))
  found <- UshapeDetector(spiral, "asymmetric")$AmbiguousCells
  expect_false(any(paste0("cell", c(1:3, 398:400)) %in% found))
})

test_that("the share does not drift with size, and covers unsampled cells", {
  results <- lapply(c(5000, 5001, 60000), function(n) UshapeDetector(ring(n), "asymmetric"))
  shares <- vapply(results, `[[`, 1, "Ambpct")
  expect_lt(diff(range(shares)), 0.015)
  expect_gt(mean(paste0("cell", 1:200) %in% results[[3]]$AmbiguousCells), 0.8)
})

test_that("few cells, identical cells and cells on no lineage work", {
  expect_identical(UshapeDetector(prepTraj(arc_shape(3), c(1, NA, NA)))$NoACells, 0L)
  expect_identical(UshapeDetector(prepTraj(matrix(1, 31, 2), rep(0.3, 31)))$NoACells, 0L)
  fit <- ring(400)
  fit$pse[100:130, ] <- NA
  expect_true("cell1" %in% UshapeDetector(fit, "resistant")$AmbiguousCells)
  expect_error(UshapeDetector(arc_shape()), "`obj` must be a trajectory")
})

test_that("a batch equals the step functions, and a failure stays its own", {
  fit <- ring(300)
  points <- as.matrix(fit$Embedding)
  labels <- factor(rep(1:3, 100))
  broken <- replace(fit, "Embedding", list(fit$Embedding * NaN))
  measured <- measure_candidates(list(a = fit, b = broken, c = simpleError("no fit")), labels)
  ambiguity <- UshapeDetector(fit)
  expect_identical(as.list(measured$scores[1, score_columns]), list(
    DCcheck = LD_DCClusterscheck(points)$ifConnected,
    SimiRetain = Similaritycheck(labels, points)$GoodRate, GOF = GOFeval(points)$occupiedRate,
    USHAPE = ambiguity$Ambpct
  ))
  expect_identical(measured$ambiguous$a, match(ambiguity$AmbiguousCells, rownames(points)))
  expect_identical(is.na(measured$scores$failure), c(TRUE, FALSE, FALSE))
})

test_that("the reference cells are flagged", {
  for (candidate in reference_candidates()) {
    fit <- prepTraj(candidate$embedding, candidate$pseudotime, candidate$curves)
    expect_identical(UshapeDetector(fit), candidate$ambiguity)
  }
})
