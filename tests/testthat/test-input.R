test_that("cells are matched by name, or else by position", {
  expect_equal(match_cells(c("b", "a"), 2, c("a", "b"), 2, "x", "y"), 2:1)
  expect_equal(match_cells(NULL, 2, c("a", "b"), 2, "x", "y"), 1:2)
  expect_error(match_cells(NULL, 3, NULL, 2, "x", "y"), "has 3 cells", class = "escortr_error")
})

test_that("respelled names give an error that shows both spellings", {
  expect_error(match_cells("AAAC.1", 1, "AAAC-1", 1, "x", "y"), "AAAC-1.*AAAC[.]1.*check.names")
})

test_that("values that are not finite are traced to their cells, whose names stay text", {
  x <- matrix(1, 3, 3, dimnames = list(NULL, c("a", "{b} 20%s", "c")))
  for (bad in c(NA, NaN, Inf, -Inf)) {
    x[2, 2] <- bad
    expect_error(scan_expression(x), "\"{b} 20%s\".", fixed = TRUE)
    expect_error(scan_expression(methods::as(x, "CsparseMatrix")), "\"{b} 20%s\".", fixed = TRUE)
    expect_error(as_embedding(t(x)), "\"{b} 20%s\".", fixed = TRUE)
  }
})

test_that("labels lose unused levels, and -1 and NA mean unclustered", {
  labels <- factor(c("2", "-1", NA, "7"), levels = c("-1", "2", "5", "7"))
  expect_equal(as_clusters(labels, index_cells(NULL, 4, "x")), factor(c("2", NA, NA, "7")))
})

test_that("values too large to square are refused", {
  expect_error(scan_expression(cbind(a = 1:2, b = c(1, -1e30))), "beyond 1e\\+12.*\"b\"")
})
