data <- input_cells(cells = 600)
run_escort <- function(...) pca_escort(..., sampleSize = 100)$trajectories

test_that("dense, delayed and in-memory DelayedArrays give the result of a matrix", {
  skip_if_not_installed("HDF5Array")
  local_block_size(2e5)
  dense <- HDF5Array::writeHDF5Array(
    as.matrix(data$counts), withr::local_tempfile(fileext = ".h5"), "x", with.dimnames = TRUE
  )
  in_memory <- lapply(list(data$counts, as.matrix(data$counts)), DelayedArray::DelayedArray)
  for (x in c(list(dense), in_memory)) {
    expect_equal(run_escort(counts = x), run_escort(counts = data$counts), tolerance = 1e-4)
    expect_equal(as.matrix(scan_expression(log1p(x))$values), as.matrix(log1p(data$counts)))
  }
})

test_that("SparseArray's matrices give the result of a dgCMatrix", {
  skip_if_not_installed("SparseArray")
  expected <- run_escort(counts = data$counts)
  integers <- SparseArray::SparseArray(data$counts, type = "integer")
  forms <- list(
    integers, methods::as(integers, "COO_SparseMatrix"), DelayedArray::DelayedArray(integers),
    SingleCellExperiment::SingleCellExperiment(list(counts = integers))
  )
  for (x in forms) {
    expect_equal(run_escort(counts = x), expected)
  }
  expect_equal(
    cellDistance(log1p(1 * integers[, 1:20])), cellDistance(log1p(data$counts[, 1:20])),
    ignore_attr = "call"
  )
})

test_that("Seurat 5 layers of antibodies are left out, also after merging", {
  skip_if_not_installed("SeuratObject", "5.0.0")
  cite <- cite_cells()
  create_object <- function(cells) {
    parts <- lapply(split(seq_along(cite$types), cite$types), function(rows) cite$all[rows, cells])
    SeuratObject::CreateSeuratObject(rev(parts))
  }
  for (x in list(create_object(1:150), merge(create_object(1:70), create_object(71:150)))) {
    expect_message(counts <- assay_counts(x), "20 features.*Antibody Capture")
    expect_equal(counts, cite$genes)
  }
})
