# What users pass in, taken through escort() as a whole.

data <- input_cells()
cells <- colnames(data$norm)
own <- as.matrix(getDR_2D(data$norm, "PCA"))
every_method <- embeddingGrid(c("PCA", "MDS", "TSNE", "UMAP", "ICA", "DM"), 1)
plain <- pca_escort(data$norm, data$counts, embeddings = list(own = own), clusters = data$group)

expect_all_fitted <- function(fit, cells) {
  table <- as.data.frame(fit)
  expect_setequal(names(fit$trajectories), table$name)
  expect_true(all(is.finite(as.matrix(table[c("DCcheck", "SimiRetain", "GOF", "USHAPE")]))))
  expect_equal(nrow(fit$cells), cells)
  for (trajectory in fit$trajectories) {
    expect_equal(sum(is.finite(mean_pseudotime(trajectory))), cells)
  }
}

test_that("every form of matrix gives the same result", {
  counts <- matrix_forms(data$counts)
  storage.mode(counts$dense) <- "integer"
  for (form in Map(list, matrix_forms(data$norm), counts)) {
    fit <- pca_escort(form[[1]], form[[2]], embeddings = list(own = own), clusters = data$group)
    expect_equal(without_origin(fit), without_origin(plain), tolerance = 1e-5)
  }
})

test_that("sparse data are never made dense", {
  # Dense, this would take 2 GB.
  wide <- data$counts
  wide@Dim[1] <- 2000000L
  wide@Dimnames <- list(NULL, cells)
  for (form in c("CsparseMatrix", "TsparseMatrix")) {
    input <- read_escort_input(list(counts = methods::as(wide, form)))
    expect_equal(input$values@x, data$norm@x)
  }
})

test_that("cells are matched by name in any order, and by position without names", {
  shuffled <- seeded(sample(120))
  expect_same_fit(plain, pca_escort(
    data$norm, data$counts[, shuffled],
    embeddings = list(own = own[shuffled, ]),
    clusters = stats::setNames(data$group, cells)[shuffled]
  ))
  bare <- pca_escort(
    unname(as.matrix(data$norm)), unname(as.matrix(data$counts)),
    embeddings = list(own = unname(own)), clusters = data$group
  )
  expect_equal(bare$candidates, plain$candidates, tolerance = 1e-5)
})

test_that("respelled and repeated cell names are errors, and repeated genes are not", {
  respelled <- `colnames<-`(data$counts, make.names(cells))
  expect_error(pca_escort(data$norm, respelled), "AAAC1-1.*AAAC1[.]1")
  expect_error(
    pca_escort(data$norm, embeddings = `rownames<-`(own, make.names(cells))), "AAAC1-1.*AAAC1[.]1"
  )
  repeated <- `colnames<-`(data$norm, replace(cells, 2, cells[1]))
  expect_error(pca_escort(repeated), "`x` has duplicated cell names: \"AAAC1-1\"")
  symbols <- `rownames<-`(data$counts, rep(c("A", "B"), 100))
  expect_equal(pca_escort(counts = symbols)$candidates, pca_escort(counts = data$counts)$candidates)
})

test_that("values that are not finite name their argument and cells", {
  for (bad in c(NA, NaN, Inf)) {
    x <- data$norm
    x[3, 5] <- own[5, 2] <- bad
    expect_error(pca_escort(x), "`x` has NA, NaN or Inf.*AAAC5-1")
    expect_error(pca_escort(data$norm, x), "`counts` has NA, NaN or Inf.*AAAC5-1")
    expect_error(pca_escort(data$norm, embeddings = list(own = own)), "own.*Inf.*AAAC5-1")
  }
})

test_that("unnamed pseudotime goes by position, and Inf or NA is on no lineage", {
  time <- replace(data$time, 1:3, c(Inf, Inf, NA))
  expect_warning(finished <- asTrajectory(time, own), "2 cells")
  fit <- pca_escort(data$norm, embeddings = list(own = finished), grid = NULL)
  expect_equal(fit$trajectories$own$pse[[1]], c(NA, NA, NA, time[-1:-3] / max(time[-1:-3])))
  expect_true(is.finite(fit$candidates$USHAPE))
})

test_that("identical cells and repeated coordinates work in every method", {
  twins <- rep(1:40, 3)
  counts <- `colnames<-`(data$counts[, twins], cells)
  fit <- pca_escort(
    counts = counts, embeddings = list(own = unname(own[twins, ])),
    grid = every_method, force = TRUE
  )
  expect_all_fitted(fit, 120)
  all_alike <- pca_escort(counts = unname(as.matrix(data$counts[, rep(1, 30)])))
  expect_equal(all_alike$verdict, "homogeneous")
})

test_that("a cell is set aside without counts, and kept if only the chosen genes miss it", {
  counts <- data$counts
  counts[, 1] <- 0
  counts[rownames(plain$genes)[1:150], 2] <- 0
  grid <- embeddingGrid(unique(every_method$method), 0.2)
  fit <- pca_escort(counts = counts, grid = grid, force = TRUE)
  expect_equal(fit$empty, cells[1])
  expect_all_fitted(fit, 119)
})

test_that("constant and all-zero genes, and fewer than 100 genes, work", {
  x <- rbind(as.matrix(data$norm[rownames(plain$genes)[1:30], ]), zero = 0, constant = 2)
  fit <- pca_escort(x, grid = every_method)
  expect_equal(fit$verdict, "trajectory")
  expect_all_fitted(fit, 120)
})

test_that("12, 31 and 90 cells work in every method, and 9 are refused", {
  for (count in c(12, 31, 90)) {
    expect_all_fitted(pca_escort(data$norm[, 1:count], grid = every_method, force = TRUE), count)
  }
  expect_error(pca_escort(data$norm[, 1:9]), "`x` has 9 cells; at least 10")
})

test_that("odd labels work, and so does a cluster on a straight line", {
  labels <- factor(c("-1", NA, "one", ceiling(rank(data$time[-1:-3]) / 40)), c(-1:5, "one"))
  straight <- own
  straight[labels %in% 1, 2] <- 0
  fit <- pca_escort(
    data$norm,
    embeddings = list(own = straight), clusters = labels, batch = labels, force = TRUE
  )
  expect_all_fitted(fit, 120)
})

test_that("corrected values may be negative and have fewer genes than the counts", {
  corrected <- as.matrix(data$norm[1:100, ]) - Matrix::rowMeans(data$norm[1:100, ])
  for (counts in list(data$counts, NULL)) {
    fit <- pca_escort(corrected, counts)
    expect_gt(abs(stats::cor(mean_pseudotime(fit$trajectories[[1]]), data$time)), 0.8)
  }
})

test_that("counts alone are normalised, and noticed in place of normalised values", {
  both <- pca_escort(data$norm, data$counts)
  expect_same_fit(pca_escort(counts = data$counts), both)
  expect_message(
    fit <- seeded(escort(data$counts, grid = embeddingGrid("PCA", 1), progress = FALSE)),
    class = "escortr_counts_message"
  )
  expect_same_fit(fit, both)
  expect_equal(pca_escort(data$norm)$verdict, "trajectory")
})

test_that("an embedding is used in all its 3 to 50 columns", {
  # Only the last column holds the order.
  wide <- lapply(c(three = 3, fifty = 50), function(columns) {
    cbind(seeded(matrix(stats::rnorm(120 * (columns - 1), sd = 0.01), 120)), data$time)
  })
  fit <- pca_escort(data$norm, embeddings = wide, grid = NULL)
  for (name in names(wide)) {
    expect_equal(ncol(fit$trajectories[[name]]$Embedding), ncol(wide[[name]]))
    expect_gt(abs(stats::cor(mean_pseudotime(fit$trajectories[[name]]), data$time)), 0.95)
  }
  expect_error(pca_escort(data$norm, embeddings = cbind(wide$fifty, 1)), "51 columns")
})

test_that("names stay text in messages", {
  odd <- "{x} 5%s \"<script>\""
  shown <- encodeString(odd, quote = "\"")
  expect_error(pca_escort(data$norm, root = odd), shown, fixed = TRUE)
  expect_error(pca_escort(data$norm, batch = odd), shown, fixed = TRUE)
  expect_error(pca_escort(data$norm, embeddings = odd), shown, fixed = TRUE)
  fit <- pca_escort(data$norm, embeddings = stats::setNames(list(own), odd), grid = NULL)
  expect_equal(as.data.frame(fit)$name, odd)
})

test_that("every cell has a result one past each sampling threshold", {
  for (count in c(1001, 5001)) {
    counts <- small_cells(cells = count, genes = 100)$counts
    fit <- pca_escort(counts = counts, grid = embeddingGrid(c("PCA", "MDS"), 1), force = TRUE)
    expect_all_fitted(fit, count)
    expect_false(anyNA(fit$cells$cluster))
  }
})
