lapply(c("hdf5r", "rhdf5", "HDF5Array"), skip_if_not_installed)

x <- random_counts(60, 90)
x[7, ] <- x[, 11] <- 0
x <- Matrix::drop0(x)
x@x <- pmin(x@x, 200)

# `x` in a file whose arrays have this `type`. Without a `chunk` they are stored in one piece.
stored <- function(form = "csr", type = "H5T_STD_I32LE", chunk = NULL, filters = "deflate",
                   envir = parent.frame()) {
  arrays <- if (form == "csc") Matrix::t(x) else x
  h5ad_file(list(X = x), form = form, envir = envir, more = function(root) {
    for (part in list(list("X/data", arrays@x), list("X/indices", arrays@i))) {
      root$link_delete(part[[1]])
      options <- hdf5r::H5P_DATASET_CREATE$new()
      if (!is.null(chunk)) options$set_chunk(chunk)
      for (filter in if (!is.null(chunk)) filters) {
        do.call(options[[paste0("set_", filter)]], if (filter == "deflate") list(1) else list())
      }
      root$create_dataset(
        part[[1]], part[[2]], if (is.character(type)) hdf5r::h5types[[type]] else type,
        hdf5r::H5S$new(dims = length(x@x), maxdims = length(x@x)),
        chunk_dims = NULL, dataset_create_pl = options
      )
    }
  })
}

nameless <- function(x) {
  `dimnames<-`(x, list(NULL, NULL))
}

directly <- function(matrix, cells = seq_len(ncol(matrix))) {
  view <- file_view(matrix)
  read_directly(view, cells, if (is_by_gene(view)) copy_by_cell(view, NULL), NULL)
}

test_that("every type and storage of numbers is read as it was written", {
  types <- c("STD_U8", "STD_I16", "STD_U16", "STD_U32", "STD_I64", "IEEE_F32", "IEEE_F64")
  # Chunks of 7 values need a tree of several levels.
  storages <- list(
    list(chunk = 7), list(chunk = 1000, filters = c("shuffle", "deflate")), list(),
    list(chunk = 64, filters = character())
  )
  for (i in 1:8) {
    arguments <- list(c("csr", "csc")[1 + (i > 4)], paste0("H5T_", rep(types, 2)[i], "LE"))
    path <- do.call(stored, c(arguments, rep(storages, 2)[[i]], envir = environment()))
    matrix <- readCounts(path, onDisk = TRUE)
    expect_equal(directly(matrix), nameless(x))
    expect_equal(directly(matrix, c(90, 3, 11, 3)), nameless(x[, c(90, 3, 11, 3)]))
  }
})

test_that("subsets are followed, and any other change is left to DelayedArray", {
  matrix <- readCounts(stored(chunk = 100), onDisk = TRUE)
  expect_equal(directly(matrix[50:5, 80:2][-3, ], 4:9), nameless(x[50:5, 80:2][-3, 4:9]))
  expect_null(file_view(log1p(matrix)))
  expect_null(file_view(DelayedArray::t(matrix)))
  expect_equal(as.matrix(scan_expression(log1p(matrix)[, 9:1])$values), as.matrix(log1p(x)[, 9:1]))
})

test_that("what Rust cannot read goes to the library, or is refused if that would load it", {
  shifted_integer <- hdf5r::h5types$H5T_STD_I32LE$copy()
  shifted_integer$set_precision(16)
  shifted_integer$set_offset(8)
  biased_float <- hdf5r::h5types$H5T_IEEE_F32LE$copy()
  biased_float$set_ebias(120)
  for (type in list(shifted_integer, biased_float)) {
    path <- stored(type = type, chunk = 100)
    expect_equal(bare(readCounts(path)), x)
    matrix <- readCounts(path, onDisk = TRUE)
    expect_null(directly(matrix))
    expect_equal(as.matrix(scan_expression(matrix)$values), as.matrix(x))
  }
  by_gene <- stored("csc", shifted_integer, chunk = 100)
  expect_error(readCounts(by_gene, onDisk = TRUE), "tocsr", class = "escortr_input_error")
})

test_that("filters in any order, and big-endian numbers, are decoded", {
  pipelines <- list(c("deflate", "shuffle"), c("deflate", "deflate"), c("deflate", "fletcher32"))
  for (filters in pipelines) {
    path <- stored(type = "H5T_IEEE_F32BE", chunk = 100, filters = filters)
    expect_equal(bare(readCounts(path)), x)
    expect_equal(directly(readCounts(path, onDisk = TRUE)), nameless(x))
  }
})

test_that("a file stored gene by gene gives escort() the same result, in several blocks", {
  local_block_size(1e5)
  counts <- small_cells(cells = 500, genes = 150)$counts
  left <- readCounts(h5ad_file(list(X = counts), form = "csc"), onDisk = TRUE)
  expect_gt(length(cell_blocks(left, 1:500)), 1)
  fit <- function(counts) {
    escort(counts = counts, grid = embeddingGrid("PCA", 1), sampleSize = 100, seed = 1)$trajectories
  }
  expect_identical(fit(left), fit(counts))
})

test_that("the copy of a file stored gene by gene serves its cells until the next is made", {
  matrix <- readCounts(stored("csc", chunk = 100), onDisk = TRUE)
  blocks <- as_blocks(matrix[50:5, c(80:60, 2)], "x", NULL)
  expect_equal(blocks$copy$cells, c(2, 60:80))
  expect_equal(in_memory(blocks[, c(22, 3)]), x[50:5, c(2, 78)])
  folder <- blocks$copy$folder
  rm(blocks)
  gc()
  expect_equal(as_blocks(matrix[, 70:65], "x", NULL)$copy$folder, folder)
  expect_equal(in_memory(as_blocks(matrix[, 70:65], "x", NULL)), x[, 70:65])
  expect_equal(in_memory(as_blocks(matrix[, 1:3], "x", NULL)), x[, 1:3])
  gc()
  expect_false(dir.exists(folder))
})

test_that("a file that is damaged after it was opened never gives other values in silence", {
  path <- stored(chunk = 200)
  matrix <- readCounts(path, onDisk = TRUE)
  bytes <- readBin(path, "raw", file.size(path))
  outcome <- function(bytes) {
    writeBin(bytes, path)
    found <- tryCatch(directly(matrix), escortr_input_error = function(error) NULL)
    if (is.null(found)) "refused" else if (identical(found, nameless(x))) "unharmed" else "wrong"
  }
  places <- round(seq(1, length(bytes), length.out = 60))
  outcomes <- vapply(places, function(place) outcome(replace(bytes, place + 0:7, as.raw(255))), "")
  expect_setequal(outcomes, c("refused", "unharmed"))
  expect_equal(outcome(bytes[seq_len(length(bytes) - 500)]), "refused")
})
