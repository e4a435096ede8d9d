data <- input_cells("bifurcating")
embedding <- as.matrix(getDR_2D(data$norm, "PCA"))
from_matrices <- pca_escort(data$norm, data$counts)

test_containers("escort() gives what the matrices give", function(contain) {
  expect_equal(from_matrices$verdict, "trajectory")
  expect_same_fit(pca_escort(contain(data)), from_matrices)
  expect_same_fit(pca_escort(counts = contain(data)), from_matrices)
})

test_containers("every step function gives what the matrices give, by assay", function(contain) {
  x <- contain(data)
  other <- list(counts = data$counts[1:150, ], norm = data$norm[1:150, ])
  if (methods::is(x, "Seurat")) {
    # Seurat 5 warns that this assay has no counts.
    suppressWarnings(x[["other"]] <- SeuratObject::CreateAssayObject(data = other$norm))
    other$counts <- data$counts
  } else {
    SingleCellExperiment::altExp(x, "other") <- contain(other)
  }
  steps <- list(
    quick_model_gene_var, HVGs_quick, cellDistance, nearestCells, leidenClusters, profileStructure,
    recommendMetric, function(...) getDR_2D(..., method = "PCA"),
    function(...) testHomogeneous(..., num.sim = 2000),
    function(...) benchmarkMetrics(..., data$group, "pearson", k = 10, genes = Inf, seeds = 1)
  )
  for (step in steps) {
    expect_equal(seeded(step(x)), seeded(step(data$norm)))
  }
  for (step in steps[-c(9, 10)]) {
    expect_equal(seeded(step(x, assay = "other")), seeded(step(other$norm)))
  }
  expect_equal(seeded(myscLCA(x)), seeded(myscLCA(data$counts)))
  expect_equal(
    seeded(HD_DCClusterscheck(x, assay = "other")),
    seeded(HD_DCClusterscheck(other$norm, other$counts))
  )
  expect_same_fit(pca_escort(x, assay = "other"), pca_escort(other$norm, other$counts))
  expect_error(pca_escort(x, assay = "none"), "no assay: \"none\".*\"other\"")
})

test_containers("reductions and annotations can be named", function(contain) {
  x <- with_reduction(contain(data), "harmony", embedding)
  x$type <- data$group
  x$time <- data$time
  x$plate <- rep(c("p", "q"), 60)
  first <- colnames(x)[which.min(data$time)]
  x$first <- colnames(x) == first
  fit <- pca_escort(x, embeddings = "harmony", clusters = "type", batch = "plate", root = "time")
  expect_same_fit(fit, pca_escort(
    data$norm, data$counts,
    embeddings = list(harmony = stored_embeddings(x)$harmony),
    clusters = data$group, batch = x$plate, root = first
  ))
  expect_equal(stored_embeddings(x)$harmony, embedding, ignore_attr = TRUE)
  expect_equal(fit$annotations$time, data$time)
  expect_s3_class(plot(fit, colour = "type"), "ggplot")
  root_of <- function(root) read_escort_input(list(x = x, root = root))$priors$root
  expect_equal(root_of("first"), which.min(data$time))
  expect_equal(root_of(c(plate = "q")), seq(2, 120, 2))
  expect_error(root_of(c(plate = "z")), "No cell has \"z\".*\"p\", \"q\"")
  expect_error(root_of("plate"), "Name a value")
  expect_error(pca_escort(x, embeddings = "umap"), "no stored reduction.*\"harmony\"")
  expect_error(pca_escort(x, batch = "lane"), "`batch` names no annotation.*\"plate\"")
  expect_equal(GOFeval(x)$occupiedRate, GOFeval(embedding)$occupiedRate)
  expect_error(GOFeval(contain(data)), "holds 0 reductions")
})

test_that("containers without normalised values, or on disk, give the same", {
  sce <- sce_of(data)
  SingleCellExperiment::logcounts(sce) <- NULL
  expect_same_fit(pca_escort(sce), from_matrices)
  expect_equal(quick_model_gene_var(sce), from_matrices$genes)
  SingleCellExperiment::counts(sce) <- DelayedArray::DelayedArray(data$counts)
  expect_same_fit(pca_escort(sce), from_matrices)
  expect_same_fit(pca_escort(seurat_of(data, normalised = FALSE)), from_matrices)
  expect_error(pca_escort(data$norm, assay = "RNA"), "`assay` is for a SingleCellExperiment")
})

test_that("sparse pieces side by side give the result of their join, through a sample too", {
  counts <- small_cells(cells = 600)$counts
  pieces <- lapply(split(1:600, rep(1:3, 200)), function(cells) counts[, cells])
  names <- unlist(lapply(pieces, colnames), use.names = FALSE)
  blocks <- side_by_side(pieces, rownames(counts), names, NULL)[, match(colnames(counts), names)]
  expect_identical(in_memory(blocks), counts)
  run <- function(x) escort(counts = x, grid = linear_grid(), sampleSize = 100, seed = 1)
  expect_identical(run(blocks), run(counts))
})

test_that("Seurat 5's split layers are joined, also when their genes differ", {
  skip_if_not_installed("SeuratObject", "5.0.0")
  x <- seurat_of(data)
  x[["RNA"]] <- split(x[["RNA"]], rep(1:3, 40))
  expect_length(SeuratObject::Layers(x), 6)
  expect_same_fit(pca_escort(x), from_matrices)
  SeuratObject::LayerData(x, "data.2") <- NULL
  expect_error(pca_escort(x), "do not hold each of the assay's 120 cells")

  parts <- list(data$counts[1:150, 1:50], data$counts[200:20, 51:120])
  merged <- do.call(merge, lapply(parts, SeuratObject::CreateSeuratObject))
  joined <- SeuratObject::LayerData(SeuratObject::JoinLayers(merged), "counts")
  expect_equal(assay_counts(merged), joined)
})

test_that("BPCells layers stay on disk, whole or split, and give the result of memory", {
  skip_if_not_installed("SeuratObject", "5.0.0")
  skip_if_not_installed("BPCells")
  folder <- withr::local_tempdir()
  on_disk <- function(x, order = identity) {
    x <- order(methods::as(x, "IterableMatrix"))
    suppressMessages(BPCells::write_matrix_dir(x, tempfile(tmpdir = folder)))
  }
  counts <- small_cells(cells = 600)$counts
  rownames(counts) <- gsub("_", "-", rownames(counts))
  run <- function(x) escort(x, grid = linear_grid(), sampleSize = 100, seed = 1)
  expect_as_in_memory <- function(make) {
    left <- make(on_disk)
    blocks <- as_dataset(left, NULL, c("x", "counts"), max_whole = 0)$values
    for (piece in if (is_pieces(blocks$source)) blocks$source else list(blocks)) {
      expect_true(is_on_disk(piece$source))
    }
    fit <- run(left)
    expect_identical(fit$trajectories, run(make(function(x, ...) x))$trajectories)
    expect_equal(
      trajectoryGenes(fit, left)$pvalue, trajectoryGenes(fit, make(function(x, ...) x))$pvalue,
      tolerance = 1e-5
    )
    expect_true("escort" %in% names(addTrajectory(left, fit)))
  }
  expect_as_in_memory(function(keep) SeuratObject::CreateSeuratObject(keep(counts)))
  expect_as_in_memory(function(keep) {
    SeuratObject::CreateSeuratObject(keep(counts, BPCells::transpose_storage_order))
  })
  parts <- list(counts[-(1:5), 1:250], counts[nrow(counts):3, 251:600])
  expect_as_in_memory(function(keep) {
    do.call(merge, lapply(parts, function(part) SeuratObject::CreateSeuratObject(keep(part))))
  })
})

test_that("pieces on disk and in memory, with other genes, give the result of their join", {
  skip_if_not_installed("HDF5Array")
  counts <- small_cells(cells = 600)$counts
  counts[1:5, 1:250] <- 0
  counts <- Matrix::drop0(counts)
  left <- readCounts(h5ad_file(list(X = counts[nrow(counts):6, 1:250])), onDisk = TRUE)
  blocks <- side_by_side(list(left, counts[, 251:600]), rownames(counts), colnames(counts), NULL)
  expect_true(is_on_disk(blocks$source[[1]]$source))
  expect_identical(in_memory(blocks[, c(300, 2)]), counts[, c(300, 2)])
  run <- function(x) escort(counts = x, grid = linear_grid(), sampleSize = 100, seed = 1)
  expect_identical(run(blocks), run(counts))
})

test_containers("a candidate is written back by name, with NA for other cells", function(contain) {
  trajectory <- fitTrajectory(embedding[120:21, ], root = colnames(data$norm)[21])
  x <- addTrajectory(contain(data), trajectory)
  stored <- stored_annotations(x)
  lineages <- seq_len(ncol(trajectory$pse))
  part <- function(name) as.matrix(stored[120:21, paste0("escort_", name, "_", lineages)])
  expect_equal(part("pseudotime"), as.matrix(trajectory$pse), ignore_attr = TRUE)
  expect_equal(part("weight"), trajectory$weights, ignore_attr = TRUE)
  expect_equal(stored$escort_cluster[120:21], unname(trajectory$clusters))
  expect_equal(stored_embeddings(x)$escort[21:120, ], embedding[21:120, ], ignore_attr = TRUE)
  expect_true(all(is.na(stored[1:20, startsWith(names(stored), "escort_")])))
  expect_true(all(is.na(stored_embeddings(x)$escort[1:20, ])))

  input <- tradeSeqInput(x)
  expect_equal(input$counts, data$counts[, 21:120])
  expect_equal(dim(input$pseudotime), c(100, length(lineages)))
  expect_false(anyNA(input$pseudotime))
  expect_equal(input$cellWeights, trajectory$weights[100:1, , drop = FALSE], ignore_attr = TRUE)
})

test_containers("nothing is overwritten unasked, and nothing stale is left", function(contain) {
  two <- prepTraj(embedding, cbind(data$time, data$time), list(embedding[1:2, ]))
  x <- addTrajectory(contain(data), two)
  x$escort_notes <- "mine"
  expect_error(addTrajectory(x, from_matrices, "PCA 1"), "already has \"escort\".*overwrite")
  x <- addTrajectory(x, from_matrices, "PCA 1", name = "second")
  expected <- mean_pseudotime(from_matrices$trajectories[["PCA 1"]])
  expect_equal(unname(x$second_pseudotime), unname(expected))
  x <- addTrajectory(x, from_matrices, "consensus", name = "second", overwrite = TRUE)
  expect_equal(unname(x$second_pseudotime), unname(mean_pseudotime(from_matrices$consensus)))
  x <- addTrajectory(x, asTrajectory(data$time, embedding), overwrite = TRUE)
  expect_setequal(
    grep("^escort", names(stored_annotations(x)), value = TRUE),
    paste0("escort_", c("notes", "pseudotime", "pseudotime_1", "weight_1"))
  )
  expect_error(addTrajectory(x, from_matrices, "UMAP 1", "third"), "no fitted candidate.*PCA 1")
  rownames(embedding) <- make.names(rownames(embedding))
  expect_error(addTrajectory(x, fitTrajectory(embedding), name = "third"), "AAAC1-1.*AAAC1[.]1")
})

test_that("cells without names are written back by position, around an empty one", {
  counts <- data$counts
  colnames(counts) <- NULL
  counts[, 7] <- 0
  sce <- sce_of(list(counts = counts, norm = log_normalise(counts)))
  sce$time <- data$time
  fit <- pca_escort(sce, root = "time")
  expect_equal(fit$annotations$time, data$time[-7])
  written <- addTrajectory(sce, fit, "PCA 1")$escort_pseudotime
  expect_equal(written, append(unname(mean_pseudotime(fit$trajectories[["PCA 1"]])), NA, 6))
})
