test_that("10x folders and HDF5 files of versions 2 and 3 give what was written", {
  lapply(c("DropletUtils", "hdf5r"), skip_if_not_installed)
  counts <- input_cells(cells = 20, genes = 30)$counts
  folder <- withr::local_tempdir()
  write <- function(name, ...) {
    path <- file.path(folder, name)
    suppressMessages(DropletUtils::write10xCounts(
      path, counts,
      gene.id = paste0("ENSG", 1:30), gene.symbol = rownames(counts), ...
    ))
    path
  }
  expect_equal(readCounts(write("two", version = "2")), counts)
  expect_equal(readCounts(write("filtered_feature_bc_matrix", version = "3")), counts)
  expect_equal(readCounts(folder), counts)
  expect_equal(readCounts(write("two.h5", version = "2")), counts)
  expect_equal(readCounts(write("three.h5", version = "3")), counts)
  types <- rep(c("Gene Expression", "Antibody Capture"), c(25, 5))
  expect_equal(quiet_counts(write("both", version = "3", gene.type = types)), counts[1:25, ])
  expect_equal(quiet_counts(write("both.h5", version = "3", gene.type = types)), counts[1:25, ])

  files <- list.files(file.path(folder, "two"), full.names = TRUE)
  renamed <- file.path(dirname(files), paste0("GSM1_", basename(files)))
  file.rename(files, renamed)
  expect_equal(readCounts(renamed[3]), counts)
  lines <- readLines(renamed[3])
  writeLines(lines[1:50], renamed[3])
  expect_error(readCounts(renamed[3]), "Line 51 .* cut short")
  writeLines(replace(lines, 9, "1 x 2"), renamed[3])
  expect_error(readCounts(renamed[3]), "Line 9 ")
  writeLines(lines, renamed[3])
  writeLines(colnames(counts)[-1], renamed[1])
  expect_error(readCounts(renamed[3]), "20 cells, but .* 19")
})

test_that("an .h5ad gives its counts, other layers, embeddings and annotations", {
  skip_if_not_installed("hdf5r")
  path <- test_path("fixtures", "cells.h5ad")
  cells <- c("AAAA-1", "AAAC-1", "AAAG-1", "AAAT-1")
  counts <- outer(0:4, 0:3, function(g, c) ifelse((c + g) %% 3 == 0, 0, (3 * c + 5 * g) %% 7))
  dimnames(counts) <- list(LETTERS[1:5], cells)
  x <- readCounts(path)
  expect_s4_class(x, "dgCMatrix")
  expect_equal(as.matrix(x), counts[1:3, ])
  expect_equal(attr(x, "layer"), "original")
  expect_equal(as.matrix(readCounts(path, "X")), counts[1:3, ] - 2.5)
  expect_equal(as.matrix(readCounts(path, "raw")), log1p(counts))
  umap <- matrix(0:7, 4, byrow = TRUE, dimnames = list(cells, NULL))
  expect_equal(attr(x, "embeddings"), list(X_umap = umap))
  expect_equal(attr(x, "annotations"), data.frame(
    type = factor(c("b", "a", NA, "b"), c("b", "a")), day = 0:3, kept = c(TRUE, FALSE, TRUE, TRUE),
    note = c("w", "x", "y", "\u00e9"), n = c(1, NA, 3, 4), row.names = cells
  ))
  expect_error(readCounts(path, "spliced"), "\"X\", \"raw\", \"original\"")

  cut <- withr::local_tempfile(fileext = ".h5ad")
  writeBin(readBin(path, "raw", 20000), cut)
  expect_error(readCounts(cut), "cut short", class = "escortr_input_error")
})

test_that("an .rds gives its matrix, and without counts the unscaled one", {
  data <- input_cells(cells = 20, genes = 30)
  path <- withr::local_tempfile(fileext = ".rds")
  read_saved <- function(object, ...) {
    saveRDS(object, path)
    readCounts(path, ...)[, , drop = FALSE]
  }
  for (form in matrix_forms(data$counts)) {
    expect_equal(read_saved(form), data$counts)
  }
  expect_equal(as.matrix(read_saved(data)), as.matrix(data$counts))
  expect_message(x <- read_saved(list(a = data$norm - 1, b = data$norm)), "normalised layer \"b\"")
  expect_equal(as.matrix(x), as.matrix(data$norm))
  expect_error(read_saved(letters), "numeric matrix", class = "escortr_input_error")
  writeLines("text", path)
  expect_error(readCounts(path), "not what its name says", class = "escortr_input_error")
})

test_containers("saved as .rds, it brings its reductions and annotations", function(contain) {
  data <- input_cells()
  x <- with_reduction(contain(data), "mine", as.matrix(getDR_2D(data$norm, "PCA")))
  x$time <- data$time
  path <- withr::local_tempfile(fileext = ".rds")
  saveRDS(x, path)
  expect_same_fit(
    pca_escort(readCounts(path), embeddings = "mine", root = "time"),
    pca_escort(x, embeddings = "mine", root = "time")
  )
})

test_that("a 10x features file saved by a spreadsheet reads the same", {
  folder <- withr::local_tempdir()
  x <- Matrix::sparseMatrix(1:3, c(1, 2, 2), x = c(4, 5, 6))
  Matrix::writeMM(x, file.path(folder, "matrix.mtx"))
  writeLines(c("A-1", "C-1"), file.path(folder, "barcodes.tsv"))
  dimnames(x) <- list(c("CD3E", "LYZ", "CD19"), c("A-1", "C-1"))
  types <- c("GENE EXPRESSION", "Gene Expression", "Antibody Capture")
  for (sep in c("\t", ";", ",")) {
    writeLines(paste(1:3, rownames(x), types, sep = sep), file.path(folder, "features.tsv"))
    expect_equal(as.matrix(quiet_counts(folder)), as.matrix(x[1:2, ]))
  }
})

test_that("what cannot be read is called what it is", {
  kinds <- c(xlsx = "workbook", loom = "not an HDF5 file", h5seurat = "h5Seurat", zip = "archive")
  for (ending in names(kinds)) {
    expect_error(readCounts(text_file("x", ending = paste0(".", ending))), kinds[[ending]])
  }
  expect_error(readCounts(write_folder(list(.zgroup = "{}"))), "Zarr")
  expect_error(readCounts(text_file("PK\003\004")), "workbook")
  for (ending in c(".csv", ".h5ad", ".mtx", ".rds")) {
    expect_error(readCounts(text_file(character(), NULL, ending = ending)), "is empty")
  }
})

test_that("one rule finds the counts, and asks where they are not plain", {
  x <- random_counts()
  read <- function(...) {
    path <- withr::local_tempfile(fileext = ".rds")
    saveRDS(list(...), path)
    attr(quiet_counts(path), "layer")
  }
  logs <- log1p(x)
  expect_equal(read(X = logs, new = x, total = x), "total")
  expect_equal(read(X = x, raw_counts = x, counts = x), "counts")
  expect_equal(read(total = x, raw = x, X = x), "X")
  expect_equal(read(X = logs, raw = logs, UMIs = x), "UMIs")
  expect_equal(read(X = logs, counts = x * 1.01), "counts")
  expect_equal(read(spliced = x, ambiguous = x, X = logs), "X")
  expect_equal(read(mine = x), "mine")
  for (layers in list(
    list(ambiguous = x, spliced = x), list(X = logs, binned = x), list(umi = x, reads = x)
  )) {
    expect_error(do.call(read, layers), "Choose one as `layer`", class = "escortr_input_error")
  }

  skip_if_not_installed("SingleCellExperiment")
  sce <- SingleCellExperiment::SingleCellExperiment(list(X = logs, new = x * 0, total = x))
  expect_equal(assay_counts(sce), x)
})
