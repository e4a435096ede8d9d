# One data set in the containers that users hold, and a quick run of escort() on it.

# Seurat replaces underscores in gene names.
input_cells <- function(topology = "linear", cells = 120, genes = 200) {
  data <- small_cells(topology, cells, genes)
  names <- list(paste0("G", seq_len(genes)), paste0("AAAC", seq_len(cells), "-1"))
  dimnames(data$counts) <- names
  data$norm <- log_normalise(data$counts)
  data$time <- unname(data$time)
  data$group <- unname(data$group)
  data
}

pca_escort <- function(..., grid = embeddingGrid("PCA", 1)) {
  seeded(suppressMessages(escort(..., grid = grid, progress = FALSE)))
}

# It tells how the data were given, and so differs between calls that are otherwise alike.
without_origin <- function(fit) {
  fit$origin <- NULL
  fit
}

# Containers bring annotations of their own.
expect_same_fit <- function(fit, expected) {
  fit$annotations <- expected$annotations
  testthat::expect_equal(without_origin(fit), without_origin(expected))
}

local_block_size <- function(bytes, envir = parent.frame()) {
  previous <- DelayedArray::getAutoBlockSize()
  withr::defer(suppressMessages(DelayedArray::setAutoBlockSize(previous)), envir)
  suppressMessages(DelayedArray::setAutoBlockSize(bytes))
}

sce_of <- function(data) {
  testthat::skip_if_not_installed("SingleCellExperiment")
  SingleCellExperiment::SingleCellExperiment(list(counts = data$counts, logcounts = data$norm))
}

# An assay of the installed version, normalised or not.
seurat_of <- function(data, normalised = TRUE) {
  testthat::skip_if_not_installed("SeuratObject")
  seurat <- SeuratObject::CreateSeuratObject(data$counts)
  if (normalised) {
    seurat[["RNA"]] <- SeuratObject::SetAssayData(seurat[["RNA"]], "data", new.data = data$norm)
  }
  seurat
}

with_reduction <- function(x, name, embedding) {
  if (methods::is(x, "Seurat")) {
    colnames(embedding) <- paste0("X_", seq_len(ncol(embedding)))
    x[[name]] <- SeuratObject::CreateDimReducObject(embedding, key = "X_", assay = "RNA")
  } else {
    SingleCellExperiment::reducedDim(x, name) <- embedding
  }
  x
}

# Runs `test` once per kind of container, each skipped alone if its package is absent.
test_containers <- function(description, test) {
  makers <- list(SingleCellExperiment = sce_of, Seurat = seurat_of)
  for (kind in names(makers)) {
    testthat::test_that(paste0(kind, ": ", description), {
      test(makers[[kind]])
    })
  }
}
