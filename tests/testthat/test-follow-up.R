types <- input_cells("disconnected")
disconnected <- pca_escort(types$norm, types$counts)

test_that("DE_edgeR() gives edgeR's test as numbers, negative ones too", {
  skip_if_not_installed("edgeR")
  cls <- factor(as.integer(factor(types$group)))
  design <- stats::model.matrix(~cls)
  counts <- as.matrix(types$counts[Matrix::rowSums(types$counts) > 0, ])
  data <- edgeR::estimateDisp(edgeR::calcNormFactors(edgeR::DGEList(counts)), design)
  top <- edgeR::topTags(edgeR::glmLRT(edgeR::glmFit(data, design), 2), 30)$table

  found <- DE_edgeR(types$counts, rev(stats::setNames(cls, colnames(counts))))
  expect_named(found, c("Gene", "logCPM", "logFC", "p", "adj.p", "Comp"))
  expect_equal(nrow(found), 30 * choose(nlevels(cls), 2))
  pair <- found[found$Comp == "Cluster1 vs Cluster2", ]
  expect_equal(pair$Gene, rownames(top))
  expect_equal(pair$logFC, -top$logFC, tolerance = 1e-4)
  expect_equal(log(pair$adj.p), log(top$FDR), tolerance = 1e-4)
  expect_true(any(pair$logFC < 0))
})

test_that("DE_edgeR() takes any labels, leaves out empty cells, and samples large clusters", {
  skip_if_not_installed("edgeR")
  counts <- seeded(matrix(stats::rpois(40 * 60, 5), 40))
  cls <- c(rep(c("CD4+ T-{x}", "B cell"), each = 28), NA, -1, -1, "alone")
  counts[7, 1:28] <- counts[7, 1:28] + 50
  counts[, 2] <- 0
  found <- seeded(DE_edgeR(counts, cls, n = 1, maxCells = 10))
  expect_equal(found$Gene[found$Comp == "ClusterB cell vs ClusterCD4+ T-{x}"], "7")
  expect_equal(nrow(found), 3)
  expect_error(DE_edgeR(counts, rep(1, 60)), "has 1 group", class = "escortr_input_error")
})

test_that("the groups are the true types, and their markers are found with or without counts", {
  groups <- cellGroups(disconnected)
  true_type <- stats::setNames(as.character(types$group), colnames(types$norm))
  held <- lapply(groups, function(cells) unique(true_type[cells]))
  expect_equal(sort(unname(unlist(held))), sort(unique(true_type)))
  expect_setequal(c(unlist(groups), disconnected$connectivity$OutlyingCells), names(true_type))
  skip_if_not_installed("edgeR")
  means <- sapply(groups, function(cells) Matrix::rowMeans(types$norm[, cells]))
  for (counts in list(types$counts[, 120:1], NULL)) {
    found <- groupMarkers(disconnected, types$norm, counts, n = 5)
    found <- found[found$Comp == "Group1 vs Group2", ]
    difference <- unname(means[found$Gene, 1] - means[found$Gene, 2])
    expect_equal(sign(found$logFC), sign(difference))
    expect_gt(min(abs(difference)), stats::median(abs(means[, 1] - means[, 2])))
  }
  expect_equal(found$logFC, difference)
  expect_error(groupMarkers(disconnected, types$norm[, -1]), "Only in `fit`: \"AAAC1-1\"")
})

test_that("a group's rerun is escort() on its cells, with its part of the other inputs", {
  cells <- cellGroups(disconnected)$Group2
  own <- as.matrix(getDR_2D(types$norm, "PCA"))
  each <- seeded(escortGroups(
    disconnected, types$norm, types$counts, 2:1,
    embeddings = list(own = unname(own)), root = cells[1], grid = NULL, force = TRUE
  ))
  expect_named(each, c("Group2", "Group1"))
  expect_same_fit(each$Group2, pca_escort(
    types$norm[, cells], types$counts[, cells],
    embeddings = list(own = unname(own[cells, ])), root = cells[1], grid = NULL, force = TRUE
  ))
  expect_equal(rownames(each$Group1$cells), cellGroups(disconnected)$Group1)
})

# Identical cells, but for a share in which the named genes are raised.
with_programme <- function(genes, others) {
  counts <- input_cells("homogeneous", genes = length(c(genes, others)))$counts
  rownames(counts) <- c(genes, others)
  counts[genes, 1:40] <- 8 * counts[genes, 1:40] + 30
  counts
}

test_that("variation is traced to mitochondrial and ribosomal genes by their symbols", {
  counts <- with_programme(c("mt-Nd1", "MT-CO1", "Rpl13a", "RPLP0"), paste0("G", 1:196))
  found <- explainVariation(pca_escort(counts = counts), OrgDb = FALSE, n = 50)
  expect_equal(nrow(found$genes), 50)
  expect_equal(found$classes$genes, c(2, 2, 0, 46))
  bio <- found$genes$bio
  expect_equal(found$classes$share[1], sum(found$genes[c("mt-Nd1", "MT-CO1"), "bio"]) / sum(bio))
  expect_gt(found$classes$share[1], 3 * found$classes$background[1])
})

test_that("GO terms are tested against the measured genes, and find a cell cycle", {
  for (package in c("org.Hs.eg.db", "GO.db")) skip_if_not_installed(package)
  cycling <- c(
    "CDK1", "CCNB1", "CCNB2", "CDC20", "PLK1", "AURKA", "AURKB", "BUB1", "TOP2A", "UBE2C", "NDC80",
    "CENPE", "KIF11", "TPX2", "MAD2L1"
  )
  others <- c(paste0("KRT", 1:40), paste0("IL", 2:37), paste0("CD", 2:90), paste0("SLC25A", 1:48))
  counts <- with_programme(cycling, others)
  fit <- pca_escort(counts = counts)
  fit$genes$FDR <- ifelse(rownames(fit$genes) %in% cycling, 0, 1)
  found <- explainVariation(fit, n = 15)
  # CCNB1, PLK1 and MAD2L1 are not in the list of Tirosh et al.
  expect_equal(found$classes$genes, c(0, 0, 12, 3))

  terms <- HVGs_GO(geneVar = fit$genes)
  expect_equal(terms, found$GO)
  expect_equal(terms["GO:0007049", "Description"], "cell cycle")
  measured <- rownames(fit$genes)[fit$genes$mean > 0]
  listed <- suppressMessages(
    AnnotationDbi::select(org.Hs.eg.db::org.Hs.eg.db, measured, "GOALL", "SYMBOL")
  )
  background <- unique(listed$SYMBOL[listed$ONTOLOGYALL %in% "BP"])
  in_term <- background %in% listed$SYMBOL[listed$GOALL %in% "GO:0007049"]
  fisher <- stats::fisher.test(in_term, background %in% cycling, alternative = "greater")
  expect_equal(log(terms["GO:0007049", "Pval"]), log(fisher$p.value))

  fit$genes$FDR <- 1
  expect_equal(nrow(HVGs_GO(geneVar = fit$genes)), 0)
  expect_message(expect_null(HVGs_GO(types$norm)), class = "escortr_unknown_genes_message")
})

test_that("the quick way to a gene's GO terms finds those of the general one", {
  skip_if_not_installed("org.Hs.eg.db")
  database <- org.Hs.eg.db::org.Hs.eg.db
  # HBD and TEC each stand for two genes.
  keys <- c("INS", "HBD", "TEC", "RPL3", "A2MP1")
  rows <- function(terms) {
    sort(unique(paste(terms$SYMBOL, terms$GOALL, terms$ONTOLOGYALL)[!is.na(terms$GOALL)]))
  }
  general <- rows(look_up(database, keys, "GOALL", "SYMBOL"))
  expect_gt(length(general), 300)
  expect_equal(rows(all_terms(database, keys, "SYMBOL")), general)
})
