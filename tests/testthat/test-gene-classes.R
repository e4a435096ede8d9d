# Identical cells, but for the fraction of their counts in 13 more genes.
add_mitochondrial_gradient <- function(genes) {
  withr::local_seed(1)
  counts <- as.matrix(simulateCells(500, 800, "homogeneous")$counts)
  fraction <- stats::rbeta(500, 1.5, 12)
  means <- rep(colSums(counts) * fraction / (1 - fraction) / 13, each = 13)
  rbind(counts, matrix(stats::rnbinom(13 * 500, 5, mu = means), 13, dimnames = list(genes, NULL)))
}

ncbi_symbols <- c(paste0("ND", 1:6), "ND4L", paste0("COX", 1:3), "ATP6", "ATP8", "CYTB")

test_that("mitochondrial genes are one class for every function, in any naming scheme", {
  schemes <- list(
    ncbi_symbols, paste0("GRCh38_MT-", ncbi_symbols), sprintf("ATMG%05d", 1:13 * 10),
    c(paste0("nduo-", 1:6), "ndfl-4", paste0("ctc-", 1:3), "atp-6", "ctb-1", "MTCE.33")
  )
  for (genes in schemes) {
    counts <- add_mitochondrial_gradient(genes)
    fit <- quick(counts)
    expect_equal(fit$verdict, "homogeneous")
    expect_match(printed(fit), "No cell-cycle genes were recognised")
    expect_equal(explainVariation(fit, OrgDb = FALSE)$classes$genes[1], 13)
    is_intact <- colSums(counts[genes, ]) <= 0.1 * colSums(counts)
    expect_equal(passes_cell_filters(scan_expression(counts), TRUE), is_intact, ignore_attr = TRUE)
  }
})

test_that("the result says when a default correction found no genes", {
  counts <- add_mitochondrial_gradient(paste0("unknown", 1:13))
  expect_match(printed(quick(counts)), "No cell-cycle or mitochondrial genes were recognised")
  expect_no_match(printed(quick(counts, correct = NULL)), "recognised")
})

test_that("symbols travel with ids through groups, markers, variable genes, GO and plots", {
  lapply(c("edgeR", "org.Hs.eg.db", "GO.db"), skip_if_not_installed)
  counts <- small_cells("disconnected", 240, 300)$counts
  symbols <- c("TOP2A", "MKI67", "PCNA", "MCM2", paste0("RPL", 3:32), paste0("KRT", 1:266))
  counts[5:34, 1:40] <- 9 * counts[5:34, 1:40] + 30
  rownames(counts) <- sprintf("ID%05d", 1:300)
  names(symbols) <- rownames(counts)
  plain <- `attr<-`(counts, "symbols", symbols)
  sce <- sce_of(list(counts = counts, norm = log_normalise(counts)))
  SummarizedExperiment::rowData(sce)$Symbol <- unname(symbols)
  expect_symbols <- function(table, ids = rownames(table)) {
    expect_equal(table$symbol, unname(symbols[ids]))
  }
  for (x in list(plain, sce)) {
    fit <- pca_escort(counts = x)
    group <- suppressMessages(
      escortGroups(fit, counts = x, groups = 1, force = TRUE, grid = linear_grid())
    )[[1]]
    expect_symbols(group$genes)
    expect_false(is.na(group$evidence$removed[["cell_cycle"]]))
    expect_true(all(unlist(strsplit(group$ends$markers, ", ")) %in% symbols))
    expect_equal(chosen_gene(group, NULL)$name, unname(symbols[rownames(group$expression)[1]]))
    for (markers in list(groupMarkers(fit, counts = x, n = 3), DE_edgeR(x, rep(1:2, 120), n = 3))) {
      expect_symbols(markers, markers$Gene)
    }
    suppressMessages({
      expect_symbols(quick_model_gene_var(x))
      expect_symbols(HVGs_quick(x))
      expect_match(HVGs_GO(x)$Genes[1], "RPL")
    })
  }
})
