cells <- small_cells("bifurcating", 1200, 300)
root <- first_cell(cells)
grid <- embeddingGrid(c("PCA", "MDS"), genes = 1)
sampled <- function(..., grid = embeddingGrid("PCA", genes = 1), sampleSize = 100) {
  escort(..., grid = grid, sampleSize = sampleSize, seed = 1, name = "cells")
}
fit <- sampled(cells$norm, cells$counts, grid = grid, root = root)
best <- fit$candidates$name[1]
other <- fit$candidates$name[2]

test_that("every cell is placed on the best candidate, as accurately as the sampled ones", {
  whole <- sampled(cells$norm, cells$counts, root = root, sampleSize = Inf)
  expect_null(whole$sample)
  expect_identical(fit$verdict, whole$verdict)
  for (trajectory in list(fit$trajectories[[best]], fit$consensus)) {
    expect_identical(rownames(trajectory$pse), colnames(cells$norm))
    expect_true(all(is.finite(as.matrix(trajectory$Embedding))))
    expect_true(all(rowSums(!is.na(trajectory$pse)) > 0))
    expect_identical(unname(is.na(trajectory$pse)), unname(trajectory$weights == 0))
    fitted <- list(pse = trajectory$pse[fit$sample$cells, ])
    expect_gt(accuracy(trajectory, cells$time), accuracy(fitted, cells$time) - 0.02)
  }
  expect_length(fit$consensus$spread, 1200)
  expect_identical(names(fit$connectivity$Clusters), rownames(fit$cells))
})

test_that("the result says what comes from a sample", {
  expect_length(fit$sample$cells, 500)
  expect_length(intersect(fit$embedded, fit$sample$cells), 100)
  expect_identical(rownames(fit$trajectories[[other]]$pse), fit$sample$cells)
  expect_match(printed(fit), "summary of 500.*sample of 100")
  expect_length(sampled(cells$norm[, 1:501])$sample$cells, 500)
  few <- sampled(cells$norm[, 1:500])
  expect_null(few$sample)
  expect_equal(unname(sapply(few$trajectories, function(one) nrow(one$pse))), c(500, 500))
  expect_null(sampled(cells$norm[, 1:100])$embedded)
  expect_error(sampled(cells$norm, sampleSize = 5), "sampleSize", class = "escortr_input_error")
})

test_that("any candidate can be extended, and sampled cells keep their values", {
  extended <- extendCandidates(fit)
  expect_identical(extended$trajectories[[best]], fit$trajectories[[best]])
  for (part in c("Embedding", "pse")) {
    expect_equal(
      extended$trajectories[[other]][[part]][fit$sample$cells, , drop = FALSE],
      fit$trajectories[[other]][[part]]
    )
  }
  expect_error(extendCandidates(fit, "none"), "none", class = "escortr_input_error")
})

test_that("placed cells agree with the embedding of all cells as well as the sampled ones do", {
  embedding <- function(fit) as.matrix(fit$trajectories[["PCA 1"]]$Embedding)
  whole <- embedding(sampled(cells$norm, sampleSize = Inf))
  on_six_seeds({
    part <- quick(cells$counts, grid = embeddingGrid("PCA", genes = 1), sampleSize = 300)
    agreement <- function(rows) min(cancor(embedding(part)[rows, ], whole[rows, ])$cor)
    is_placed <- !rownames(whole) %in% part$embedded
    expect_gt(agreement(is_placed), max(agreement(!is_placed) - 0.005, 0.97))
  })
})

test_that("supplied embeddings and finished fits keep their own values for all cells", {
  embedding <- as.matrix(getDR_2D(cells$norm, "PCA", dims = 3))
  finished <- prepTraj(embedding, cells$time)
  own <- sampled(cells$norm, grid = NULL, embeddings = list(a = embedding, b = finished))
  own <- extendCandidates(own)$trajectories
  expect_identical(as.matrix(own$a$Embedding), embedding)
  expect_identical(own$b$pse, finished$pse)
})

test_that("the sample keeps a rare state, small clusters and the root", {
  mixed <- small_cells(cells = 3000, genes = 200, rare = 0.005, effect = 2)
  labels <- replace(as.character(mixed$group), 1:2, "pair")
  kept <- sampled(
    mixed$norm,
    root = "Cell_7", clusters = replace(labels, labels == "Rare", NA), force = TRUE,
    sampleSize = 100
  )$embedded
  expect_true(all(c("Cell_1", "Cell_2", "Cell_7") %in% kept))
  expect_true("Rare" %in% mixed$group[kept])
})

test_that("a type that a random sample would miss is found", {
  on_six_seeds({
    mixed <- simulateCells(12000, 400, rare = 0.002, effect = 1.5)
    found <- quick(mixed$counts, sampleSize = 200)
    expect_identical(found$verdict, "disconnected")
    expect_gt(compareClusters(found$cells$group %in% 1, mixed$group == "Rare")[["ari"]], 0.9)
  })
})

test_that("many cells make no branch at a path's elbow", {
  path <- small_cells("linear", 10000, 500, proportions = c(1, 1), depth = 500)
  expect_equal(nrow(quick(path$counts, root = first_cell(path), sampleSize = 2000)$ends), 1)
})

test_that("beyond the summary, every cell joins its own type", {
  types <- small_cells("disconnected", 2000, 150)
  apart <- sampled(counts = types$counts)
  expect_identical(apart$verdict, "disconnected")
  expect_length(apart$sample$step1, 500)
  expect_gt(compareClusters(apart$cells$group, types$group)[["ari"]], 0.99)
})

test_that("each form of the input gives the same result", {
  expected <- sampled(counts = cells$counts, root = root)
  whole_numbers <- as.matrix(cells$counts)
  storage.mode(whole_numbers) <- "integer"
  expect_equal(sampled(counts = whole_numbers, root = root), expected, tolerance = 1e-4)
  both <- sampled(cells$norm, cells$counts[, 1200:1], root = root)
  expect_identical(without_origin(both), without_origin(expected))
  expect_identical(sampled(counts = cells$counts, root = root, threads = 1), expected)

  with_empty <- cbind(empty = 0, cells$counts)
  expect_message(found <- sampled(counts = with_empty, root = root), "empty")
  expect_identical(found$trajectories, expected$trajectories)
  unnamed <- sampled(counts = `dimnames<-`(cells$counts, list(NULL, NULL)))
  expect_identical(rownames(unnamed$consensus$pse), as.character(1:1200))
})

test_that("a matrix on disk gives the result that it gives in memory", {
  skip_if_not_installed("DropletUtils")
  skip_if_not_installed("hdf5r")
  local_block_size(2e5)
  expected <- sampled(counts = cells$counts, root = root)
  path <- withr::local_tempfile(fileext = ".h5")
  suppressMessages(DropletUtils::write10xCounts(path, cells$counts, version = "3"))
  sparse <- readCounts(path, onDisk = TRUE)
  dense <- HDF5Array::writeHDF5Array(as.matrix(cells$counts), path, "dense", with.dimnames = TRUE)
  expect_gt(length(cell_blocks(sparse, 1:1200)), 2)
  expect_identical(sampled(counts = sparse, root = root), expected)
  expect_identical(sampled(counts = dense, root = root), expected)
  expect_identical(quick_model_gene_var(log1p(sparse)), quick_model_gene_var(log1p(cells$counts)))

  broken <- as.matrix(cells$norm)
  broken[5, 1100] <- NA
  expect_error(
    sampled(DelayedArray::DelayedArray(broken)), "Cell_1100",
    class = "escortr_input_error"
  )
})

test_that("an .h5ad left on disk holds what it holds in memory", {
  skip_if_not_installed("HDF5Array")
  skip_if_not_installed("hdf5r")
  path <- test_path("fixtures", "cells.h5ad")
  for (layer in c("X", "raw", "original")) {
    left <- readCounts(path, layer, onDisk = TRUE)
    loaded <- readCounts(path, layer)
    expect_s4_class(left, "DelayedMatrix")
    expect_equal(as.matrix(scan_expression(left)$values), as.matrix(loaded))
    expect_identical(stored_annotations(left), stored_annotations(loaded))
  }
})

test_that("what cannot fit is refused before any work", {
  withr::local_options(escortr.max_gb = 1e-4)
  expect_error(sampled(cells$norm), "sampleSize", class = "escortr_limit_error")
  expect_error(extendCandidates(fit), "candidates", class = "escortr_limit_error")
  withr::local_options(escortr.max_gb = Inf)
  expect_error(check_memory(1e18, "This", "Don't.", NULL), class = "escortr_limit_error")
})
