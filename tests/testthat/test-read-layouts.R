# The layouts of BD Rhapsody, kallisto, alevin-fry, 10x probes, loom, anndata 0.14 and MuData.

x <- random_counts(12, 20)
bd_title <- c("####################", "## Rhapsody Analysis Pipeline", "####################")
by_index <- `colnames<-`(x, 100000L + 37L * 1:20)

test_that("BD Rhapsody's table has a row per cell, and its antibodies are left out", {
  header <- c("Cell_Index", "CD4|CD4|AHS0032|pAbO", rownames(x))
  rows <- cbind(colnames(by_index), 250 + 1:20, t(as.matrix(x)))
  for (columns in list(1:14, c(2:14, 1), c(2:5, 1, 6:14))) {
    lines <- apply(rbind(header, rows)[, columns], 1, paste, collapse = ",")
    expect_equal(quiet_counts(text_file(c(bd_title, lines))), by_index)
  }
})

test_that("a long table is read, and refused if its counts are not plain", {
  entries <- Matrix::summary(by_index)
  write_long <- function(header, ..., envir = parent.frame()) {
    rows <- paste(colnames(by_index)[entries$j], rownames(x)[entries$i], ..., sep = "\t")
    text_file(c(bd_title, paste(header, collapse = "\t"), rows), ending = ".st", envir = envir)
  }
  read_sorted <- function(...) readCounts(...)[rownames(x), ]
  for (gene in c("Gene", "Bioproduct")) {
    header <- c("Cell_Index", gene, "RSEC_Reads", "Raw_Molecules", "RSEC_Adjusted_Molecules")
    expect_equal(read_sorted(write_long(header, 9 * entries$x, entries$x + 1, entries$x)), by_index)
  }
  path <- write_long(c("cell", "gene", "reads", "umis"), 9 * entries$x, entries$x)
  expect_error(readCounts(path), "long table.*reads", class = "escortr_input_error")
  expect_equal(read_sorted(path, ignore = "reads"), by_index)
  entries <- entries[c(1, seq_len(nrow(entries))), ]
  expect_error(readCounts(write_long(c("cell", "gene", "count"), entries$x)), "several rows")
})

test_that("kallisto's sample barcodes tell its cells apart", {
  prefixes <- rep(c("AAAA", "AAAC"), each = 10)
  barcodes <- rep(colnames(x)[1:10], 2)
  directory <- write_folder(list(
    cells_x_genes.mtx = Matrix::t(x), cells_x_genes.genes.txt = rownames(x),
    cells_x_genes.barcodes.txt = barcodes, cells_x_genes.barcodes.prefix.txt = prefixes
  ))
  expect_equal(readCounts(directory), `colnames<-`(x, paste0(prefixes, barcodes)))
})

test_that("alevin-fry's matrix is read, and its USA mode gives a layer per splicing state", {
  write_quantification <- function(x, envir = parent.frame()) {
    files <- list(Matrix::t(x), colnames(x), rownames(x))
    names(files) <- paste0("alevin/quants_mat", c(".mtx", "_rows.txt", "_cols.txt"))
    write_folder(files, envir)
  }
  expect_equal(readCounts(write_quantification(x)), x)
  expect_equal(readCounts(write_quantification(x[, 1:12])), x[, 1:12])
  expect_error(readCounts(write_quantification(x), "spliced"), "one matrix")
  usa <- rbind(x, 2 * x, sign(x))
  rownames(usa) <- paste0(rownames(x), rep(c("", "-U", "-A"), each = 12))
  directory <- write_quantification(usa)
  expect_equal(bare(readCounts(directory)), 3 * x + sign(x))
  expect_equal(bare(readCounts(directory, "unspliced")), 2 * x)
})

write_hdf5 <- function(ending, write, envir = parent.frame()) {
  skip_if_not_installed("hdf5r")
  path <- withr::local_tempfile(fileext = ending, .local_envir = envir)
  file <- hdf5r::H5File$new(path, "w")
  on.exit(file$close_all())
  write(file)
  path
}

put_datasets <- function(root, name, datasets, attributes = list()) {
  group <- root$create_group(name)
  Map(put_dataset, list(group), names(datasets), datasets)
  for (key in names(attributes)) {
    hdf5r::h5attr(group, key) <- attributes[[key]]
  }
  group
}

test_that("10x's matrix of probes is refused by name", {
  path <- write_hdf5(".h5", function(file) {
    arrays <- list(data = x@x, indices = x@i, indptr = x@p, shape = dim(x), barcodes = colnames(x))
    put_datasets(put_datasets(file, "matrix", arrays), "features", list(
      id = rownames(x), name = rownames(x), gene_id = rep(c("A", "B"), 6),
      feature_type = rep("Gene Expression", 12)
    ))
  })
  expect_error(readCounts(path), "probe-barcode", class = "escortr_input_error")
})

test_that("a velocyto loom file is read with its layers, in memory and on disk", {
  skip_if_not_installed("HDF5Array")
  points <- cbind(1:20 / 2, 20:1)
  path <- write_hdf5(".loom", function(file) {
    transpose <- function(x) t(unname(as.matrix(x)))
    put_dataset(file, "matrix", transpose(3 * x), 4)
    put_datasets(file, "layers", list(spliced = transpose(2 * x), unspliced = transpose(x)))
    put_datasets(
      file, "row_attrs", list(Accession = ensembl_ids(x), Gene = rownames(x), End = 1:12)
    )
    put_datasets(file, "col_attrs", list(
      CellID = colnames(x), type = rep(c("&#945; cell", "duct"), 10), umap = t(points)
    ))
  })
  result <- readCounts(path)
  expect_equal(bare(result), 3 * x)
  expect_equal(attr(result, "layers"), c("matrix", "spliced", "unspliced"))
  expect_equal(as.list(attr(result, "annotations")), list(type = rep(c("\u03b1 cell", "duct"), 10)))
  expect_equal(attr(result, "embeddings"), list(umap = `rownames<-`(points, colnames(x))))
  expect_equal(bare(readCounts(path, "unspliced")), x)
  on_disk <- readCounts(path, "spliced", onDisk = TRUE)
  expect_equal(as.matrix(scan_expression(on_disk)$values), as.matrix(2 * x))
})

test_that("anndata's indexed layout is read, and a later version is named", {
  write_indexed <- function(version, envir = parent.frame()) {
    write_hdf5(".h5ad", envir = envir, function(file) {
      frame <- list(`encoding-type` = "dataframe", `encoding-version` = version, `df:index` = 0L)
      mapping <- list(`encoding-type` = "dict", `encoding-version` = "0.2.0")
      obs <- list(columns = c("", "a/b"), column_0 = colnames(x), column_1 = 1:20)
      put_datasets(file, "obs", obs, frame)
      put_datasets(file, "var", list(column_0 = rownames(x)), c(frame, `df:columns` = "genes"))
      put_matrix(file, "X", log1p(x), "csr")
      put_matrix(put_datasets(file, "layers", list(keys = "counts"), mapping), "item_0", x, "csr")
      put_datasets(file, "obsm", list(keys = "X_umap", item_0 = matrix(1:40, 2)), mapping)
    })
  }
  result <- readCounts(write_indexed("0.3.0"))
  expect_equal(bare(result), x)
  expect_equal(as.list(attr(result, "annotations")), list(`a/b` = 1:20))
  expect_named(attr(result, "embeddings"), "X_umap")
  expect_error(readCounts(write_indexed("0.4.0")), "0.4.0", class = "escortr_input_error")
})

test_that("a MuData file keeps its joint annotations, and can stay on disk in either form", {
  skip_if_not_installed("HDF5Array")
  joint_cells <- c("protein only", rev(colnames(x)))
  add_joint <- function(root) {
    put_frame(root, "/obs", joint_cells, list(leiden = 0:20, `rna:leiden` = 21:1, donor = 21:1))
    put_datasets(root, "/obsm", list(X_wnn = rbind(0:20, 0)))
  }
  for (form in c("csr", "csc")) {
    path <- h5ad_file(
      list(X = x), list(leiden = 1:20), form = form, within = c("mod", "rna"), more = add_joint
    )
    # MuData writes its signature in a user block of 512 bytes, before the HDF5 data.
    bytes <- readBin(path, "raw", file.size(path))
    writeBin(c(charToRaw("MuData"), raw(506), bytes), path)
    result <- readCounts(path, onDisk = TRUE)
    expect_equal(scan_expression(result)$values, x)
    annotations <- attr(result, "annotations")
    expect_equal(as.list(annotations), list(leiden = 1:20, `joint:leiden` = 20:1, donor = 1:20))
    expect_equal(attr(result, "embeddings")$X_wnn[, 1], stats::setNames(20:1, colnames(x)))
  }
})

test_that("an HDF5 object of an unknown version is an error that names the library's version", {
  path <- h5ad_file(list(X = x))
  bytes <- readBin(path, "raw", file.size(path))
  # Layout messages of version 3 for chunked datasets. HDF5 2.0 writes version 5.
  starts <- grepRaw(as.raw(c(8, 0, 24, 0, 0, 0, 0, 0, 3, 2)), bytes, fixed = TRUE, all = TRUE)
  writeBin(replace(bytes, starts + 8L, as.raw(9)), path)
  expect_error(readCounts(path), hdf5r::h5version(FALSE), class = "escortr_input_error")
})
