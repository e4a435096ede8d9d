cells <- forked_cells()
fit <- fit_of_truth(cells)
along <- genes_of_truth(fit, counts = cells$counts)

test_that("genes that change are found, with their shape, size and time", {
  of_kind <- function(kind) rows_of_kind(along, cells, kind)
  expect_true(all(of_kind(c("rising", "falling", "pulse", "left", "right"))$fdr < 0.01))
  expect_level(of_kind("null")$pvalue)
  expect_equal(unique(of_kind("pulse")$shape), "transient")
  expect_equal(unique(of_kind("left")$lineage), "left")
  expect_equal(unique(of_kind("right")$lineage), "right")
  expect_equal(unique(of_kind("late")$shape), "rising")
  expect_equal(unique(of_kind("falling")$shape), "falling")
  expect_equal(median(of_kind("pulse")$peak), 0.4, tolerance = 0.1)
  expect_equal(median(of_kind("rising")$switch), 0.33, tolerance = 0.15)
  true_effect <- log2(min(cells$shares["falling", ]) / max(cells$shares["falling", ]))
  expect_equal(median(of_kind("falling")$effect), true_effect, tolerance = 0.15)
  expect_equal(along$fdr, p.adjust(along$pvalue, "BH"))
})

test_that("lineages differ in their own genes, and early only in the early ones", {
  between <- genes_of_truth(fit, counts = cells$counts, test = "between")
  expect_equal(attr(between, "settings")$branch$time, 0.5, tolerance = 0.02)
  expect_true(all(rows_of_kind(between, cells, c("left", "right"))$fdr < 0.05))
  # The late genes mark only 45 of 600 cells, too few to find every one.
  more <- forked_cells(1200)
  in_more <- genes_of_truth(fit_of_truth(more), counts = more$counts, test = "between")
  expect_true(all(rows_of_kind(in_more, more, "late")$fdr < 0.05))
  expect_equal(unique(rows_of_kind(between, cells, "right")$versus), "left")
  expect_level(rows_of_kind(between, cells, c("null", "rising", "falling", "pulse"))$pvalue)

  early <- genes_of_truth(fit, counts = cells$counts, test = "branch")
  expect_gt(mean(rows_of_kind(early, cells, c("left", "right"))$pvalue < 0.05), 0.8)
  expect_lt(mean(rows_of_kind(early, cells, "late")$pvalue < 0.05), 0.25)
})

test_that("each lineage can be tested by itself", {
  each <- genes_of_truth(fit, counts = cells$counts, perLineage = TRUE)
  right <- genes_of_truth(fit, counts = cells$counts, lineages = "right")
  expect_equal(nrow(each), 800)
  expect_equal(each$pvalue[each$lineage == "right"], right$pvalue)
  expect_lt(mean(rows_of_kind(right, cells, "late")$fdr < 0.05), 0.25)
})

test_that("p-values hold their level on a trajectory forced through pure noise", {
  noise <- forked_cells(500, 1500, effect = 0)$counts
  grid <- embeddingGrid("PCA", 1)
  forced <- escort(counts = noise, grid = grid, graph = FALSE, force = TRUE, seed = 1)
  expect_level(trajectoryGenes(forced, counts = noise)$pvalue)
  normalised <- log_normalise(noise)
  expect_message(found <- trajectoryGenes(forced, normalised), class = "escortr_no_counts_message")
  expect_level(found$pvalue)
  expect_true(all(is.na(found$agreement)))
})

test_that("so they do over the many short lineages that the graph finds in noise", {
  p_values <- vapply(1:4, function(seed) {
    noise <- forked_cells(500, 1500, seed, effect = 0)$counts
    forced <- escort(counts = noise, grid = embeddingGrid("PCA", 1), force = TRUE, seed = seed)
    suppressMessages(trajectoryGenes(forced, counts = noise, candidate = "Graph"))$pvalue
  }, numeric(1500))
  expect_gt(mean(p_values < 0.05), 0.03)
  expect_lt(mean(p_values < 0.05), 0.07)
})

test_that("fitted means are mgcv's on the same basis and penalty, with weights and a batch", {
  skip_if_not_installed("mgcv")
  batch <- rep_len(1:2, 600)
  cells <- forked_cells(fold = outer(rep(c(2, 1), 200), batch, function(gene, own) gene^own))
  found <- genes_of_truth(without_fates(fit_of_truth(cells, batch = batch)), counts = cells$counts)
  knots <- attr(found, "curves")$knots
  basis <- function(time, lineage) {
    do.call(cbind, lapply(names(knots), function(own) {
      all <- c(rep(range(knots[[own]]), 3), knots[[own]])
      splines::splineDesign(all, time, outer.ok = TRUE) * (lineage == own)
    }))
  }
  on_lineage <- !is.na(cells$trajectory$pse)
  cell <- row(on_lineage)[on_lineage]
  depth <- Matrix::colSums(cells$counts)
  data <- list(
    splines = basis(cells$time[cell], colnames(on_lineage)[col(on_lineage)[on_lineage]]),
    second = batch[cell] - 1, exposure = log(depth[cell] / 1e4)
  )
  for (gene in c("rising", "falling", "pulse", "left", "late", "null")) {
    data$y <- cells$counts[gene, cell]
    weight <- 1 / rowSums(on_lineage)[cell]
    size <- 1 / attr(found, "curves")$dispersion[[gene]]
    expect_equal(size, 4, tolerance = 0.5)
    model <- mgcv::gam(
      y ~ 0 + splines + second + offset(exposure), mgcv::negbin(size), data, weight,
      paraPen = list(splines = list(diag(2) %x% crossprod(diff(diag(8))), sp = 0.25))
    )
    ours <- geneTrends(found, gene)
    mix <- weighted.mean(exp(coef(model)[17] * (batch - 1)), depth)
    theirs <- mix * exp(basis(ours$pseudotime, ours$lineage) %*% coef(model)[1:16])
    expect_lt(mean(abs(ours$mean / theirs - 1)), 0.01)
  }
})

test_that("a gene whose counts lie in a few cells gets a curve that has converged", {
  spiky <- seeded(matrix(rnbinom(200 * 600, 0.02, mu = 200), 200, dimnames = list(1:200, NULL)))
  found <- genes_of_truth(fit_of_truth(cells), counts = rbind(cells$counts * 2000, spiky))
  tested <- rowSums(spiky > 0) >= 5
  expect_false(anyNA(found$pvalue[match(which(tested), found$gene)]))
  expect_equal(median(attr(found, "curves")$dispersion[rownames(spiky)]), 50, tolerance = 0.7)
})

test_that("a rare gene that misses a rare fate by chance is no finding", {
  rare <- forked_cells(1000, right = 0.06)
  by_fate <- fit_of_truth(rare)
  right <- ifelse(rare$time > 0.5, rare$is_right, 0.03)
  by_fate$trajectories$truth$fates <- cbind(left = 1 - right, right = right)
  sparse <- seeded(matrix(rpois(1e6, 0.03), 1000, dimnames = list(1:1000, NULL)))
  found <- genes_of_truth(by_fate, counts = rbind(rare$counts, sparse), lineages = "right")
  expect_lt(mean(found$pvalue[found$gene %in% 1:1000] < 0.01), 0.02)
})

test_that("a corrected batch is no trend", {
  batch <- seeded(1 + (runif(600) < cells$time), 2)
  shifted <- forked_cells(fold = outer(rep(c(1, 2), 200), batch, function(gene, own) gene^own))
  null_p <- function(...) {
    found <- genes_of_truth(fit_of_truth(shifted, ...), counts = shifted$counts)
    rows_of_kind(found, shifted, "null")$pvalue
  }
  expect_level(null_p(batch = batch))
  expect_gt(mean(null_p() < 0.05), 0.3)
})

test_that("batches that are the collection times do not take the trend away", {
  day <- ceiling(4 * rank(cells$time) / 600)
  timed <- fit_of_truth(cells, time = day, batch = paste(day, 1:2))
  found <- genes_of_truth(without_fates(timed), counts = cells$counts)
  expect_equal(found, genes_of_truth(without_fates(fit), counts = cells$counts), ignore_attr = TRUE)
  crossed <- fit_of_truth(cells, time = day, batch = rep(1:2, 300))
  expect_equal(modelled_batch(crossed), rep(1:2, 300))
})

test_that("the default result is tested on its named lineages, by their fates", {
  side <- ifelse(cells$time < 0.5, "trunk", ifelse(cells$is_right, "right", "left"))
  full <- escort(
    counts = cells$counts, grid = embeddingGrid("PCA", 1), root = "Cell_1", clusters = side,
    seed = 1
  )
  found <- trajectoryGenes(full, counts = cells$counts, test = "between", candidate = "Graph")
  expect_true("Graph" %in% attr(found, "settings")$compared)
  for (kind in c("left", "right")) {
    own <- rows_of_kind(found, cells, kind)
    expect_true(all(own$lineage == kind & own$fdr < 0.01 & own$agreement == 1))
  }
  paths <- lineage_paths(full, names(full$trajectories)[1])
  on_it <- !is.na(paths$time)
  expect_equal(paths$weight[on_it], full$fates[on_it])
})

test_that("genes are found and shown by their symbols too", {
  counts <- cells$counts
  symbols <- replace(rownames(counts), 7, "rising")
  rownames(counts) <- paste0("id", 1:400)
  attr(counts, "symbols") <- setNames(symbols, rownames(counts))
  found <- genes_of_truth(fit, counts = counts)
  expect_equal(found$symbol, symbols[match(along$gene, rownames(cells$counts))])
  expect_equal(geneTrends(found, "pulse")$mean, geneTrends(along, "pulse")$mean)
  expect_equal(
    levels(plot(found, genes = c("id3", "rising"))$data$gene),
    c("pulse", "rising (id1)", "rising (id7)")
  )
  expect_equal(plot(found, "heatmap", genes = "id3")$scales$get_scales("y")$labels, "pulse")
  expect_output(print(geneModules(found)), "pulse")

  knowing <- fit_of_truth(modifyList(cells, list(counts = counts)))
  attr(counts, "symbols") <- NULL
  shifts <- compareConditions(knowing, rep(1:2, 300), rep(1:6, 100), counts = counts)
  expect_equal(unique(shifts$symbol[shifts$gene %in% "id3"]), "pulse")
})

test_that("agreement matches lineages by their cells, and counts the fits that differ", {
  renamed <- function(pse) prepTraj(cells$trajectory$Embedding, pse)
  pse <- as.matrix(cells$trajectory$pse)
  rivals <- list(
    swapped = renamed(cbind(left = pse[, 2], right = pse[, 1])), merged = renamed(cells$time),
    shuffled = renamed(seeded(sample(cells$time)))
  )
  several <- fit_of_truth(cells, rivals)
  several$candidates$recommended <- TRUE
  agreement <- function(kind, ...) {
    median(rows_of_kind(genes_of_truth(several, counts = cells$counts, ...), cells, kind)$agreement)
  }
  expect_equal(agreement("pulse"), 3 / 4)
  expect_equal(agreement("left", test = "between"), 2 / 4)
  expect_equal(agreement("null"), 0)
})

test_that("every form of the data, and any number of threads, gives the same result", {
  same <- function(...) expect_equal(genes_of_truth(fit, ...), along)
  for (form in matrix_forms(cells$counts)) same(counts = form)
  same(counts = cells$counts, threads = 1)
  extra <- cells$counts[, 1:5]
  colnames(extra) <- letters[1:5]
  reordered <- genes_of_truth(fit, counts = cbind(extra, cells$counts[, 600:1]))
  expect_equal(reordered, along, tolerance = 1e-4)
  expect_identical(unserialize(serialize(along, NULL)), along)

  skip_if_not_installed("SingleCellExperiment")
  same(SingleCellExperiment::SingleCellExperiment(list(counts = cells$counts)))
  skip_if_not_installed("SeuratObject")
  same(SeuratObject::CreateSeuratObject(cells$counts))
  skip_if_not_installed("HDF5Array")
  size <- DelayedArray::getAutoBlockSize()
  withr::defer(suppressMessages(DelayedArray::setAutoBlockSize(size)))
  suppressMessages(DelayedArray::setAutoBlockSize(1e5))
  path <- withr::local_tempfile()
  same(counts = HDF5Array::writeHDF5Array(cells$counts, path, "counts", with.dimnames = TRUE))
})

test_that("cells beyond the anchors are pooled, and a sampled fit is extended", {
  many <- forked_cells(4000, 300)
  sampled <- fit_of_truth(many, list(rival = many$trajectory), sampleSize = 300)
  found <- trajectoryGenes(sampled, counts = many$counts, candidate = "rival")
  expect_true(all(found$fdr[many$kind[found$gene] != "null"] < 1e-6))
  expect_level(rows_of_kind(found, many, "null")$pvalue)
})

test_that("results of 0.1.0 serve, whole or sampled", {
  saved <- readRDS(test_path("fixtures", "version-1.rds"))
  old <- small_cells("bifurcating", 230, 300, batches = 2, batchEffect = 0.05, effect = 2)
  found <- trajectoryGenes(saved$sampled, counts = old$counts, candidate = "MDS 1")
  rising <- found$gene[which(found$fdr < 1e-3 & found$shape == "rising")]
  expect_gt(length(rising), 10)
  expect_gt(mean(cor(t(as.matrix(old$norm[rising, ])), old$time) > 0), 0.9)
  expect_equal(modelled_batch(check_escort(saved$whole)), as.integer(factor(old$batch[1:100])))
  expect_false(all(is.na(trajectoryGenes(saved$whole, counts = old$counts)$pvalue)))
  late <- old$time > median(old$time)
  shifts <- compareConditions(saved$sampled, late, paste(late, 1:3)[1:230])
  expect_true(all(shifts$pvalue[shifts$test == "progression"] < 0.01))
})

test_that("unnamed cells are matched by position, past the empty ones", {
  counts <- cbind(0, unname(cells$counts))
  unnamed <- suppressMessages(
    escort(counts = counts, grid = embeddingGrid("PCA", 1), force = TRUE, seed = 1)
  )
  found <- trajectoryGenes(unnamed, counts = counts)
  expect_true(all(found$fdr[found$gene %in% which(cells$kind == "pulse")] < 0.01))
})

test_that("what cannot be tested is NA with a reason", {
  counts <- rbind(cells$counts, zero = 0, rare = rep(1:0, c(2, 598)))
  found <- genes_of_truth(fit, counts = counts)
  expect_equal(found$gene[is.na(found$pvalue)], c("zero", "rare"))
  expect_equal(na.omit(found$note)[1:2], c("Zero in every cell", "Expressed in fewer than 5 cells"))

  cells$trajectory$pse$right[-(581:600)] <- NA
  short <- fit_of_truth(cells)
  expect_message(
    found <- genes_of_truth(short, counts = counts, perLineage = TRUE), "no test of \"right\""
  )
  expect_match(found$note[found$lineage == "right"], "Fewer than 25 cells")
  expect_equal(sum(!is.na(found$pvalue)), 400)
  expect_message(found <- genes_of_truth(short, counts = counts, test = "between"), "on a branch")
  expect_true(all(is.na(found$pvalue)))
})

test_that("bad input names its cause", {
  counts <- cells$counts
  refused <- function(pattern, ...) {
    expect_error(trajectoryGenes(fit, ...), pattern, class = "escortr_input_error")
  }
  refused("Only in `fit`: \"Cell_3\"", counts = counts[, -3])
  refused("Give the expression matrix")
  refused("Pass all genes", counts = counts[1:3, ])
  refused("all zeros in 600", counts = 0 * counts)
  refused("negative", counts = -counts)
  refused("are \"left\", \"right\"", counts = counts, lineages = "up")
  refused("needs two lineages", counts = counts, lineages = 1, test = "between")
  refused("must name candidates", counts = counts, candidate = "other")
  expect_error(trajectoryGenes(counts), "must be a result of")
})

test_that("progress is reported", {
  stages <- NULL
  trajectoryGenes(fit, counts = cells$counts, progress = function(stage, ...) {
    stages <<- union(stages, stage)
  })
  expect_true(all(c("Reading cells", "Fitting genes") %in% stages))
})

test_that("modules follow shapes, in the order of their peaks", {
  modules <- geneModules(along[cells$kind[along$gene] != "null", ], 6)
  kinds <- table(cells$kind[modules$genes$gene], modules$genes$module)
  expect_gt(sum(apply(kinds, 2, max)) / sum(kinds), 0.95)
  expect_false(is.unsorted(modules$modules$peak))
  expect_output(print(modules), "pulse")
  expect_error(geneModules(along, fdr = 0), "No gene")
})

test_that("a module's GO terms are those of its genes", {
  skip_if_not_installed("org.Hs.eg.db")
  skip_if_not_installed("GO.db")
  symbols <- AnnotationDbi::keys(org.Hs.eg.db::org.Hs.eg.db, "SYMBOL")
  counts <- cells$counts
  rownames(counts) <- grep("^RP", symbols, invert = TRUE, value = TRUE)[1:400]
  rownames(counts)[cells$kind == "pulse"] <- paste0("RPS", 2:21)
  modules <- geneModules(genes_of_truth(fit, counts = counts), OrgDb = "org.Hs.eg.db")
  ribosomal <- modules$GO$module[modules$GO$Description == "ribosome"]
  expect_equal(ribosomal, modules$genes$module[modules$genes$gene == "RPS6"])
})

test_that("plots draw the chosen genes, also from a subset", {
  trends <- plot(subset(along, fdr < 0.05), genes = c("pulse", "left"))
  expect_equal(levels(trends$data$gene), c("pulse", "left"))
  expect_equal(trends$data$mean, geneTrends(along, c("pulse", "left"))$mean)
  heatmap <- plot(along, "heatmap", genes = c("right", "rising", "pulse", "left"))
  expect_equal(heatmap$scales$get_scales("y")$labels, c("pulse", "rising", "left", "right"))
  shown <- along$gene %in% plot(along, "heatmap")$scales$get_scales("y")$labels
  expect_true(sum(along$peak[shown] < 0.4) >= 10 && sum(along$peak[shown] > 0.8) >= 10)
  withr::local_pdf(NULL)
  for (picture in list(trends, heatmap, plot(geneModules(along)))) expect_silent(print(picture))
  expect_error(plot(along, genes = "absent"), "no gene called \"absent\"")
})

test_that("known genes come out of real data", {
  real_fit <- function(data) {
    root <- colnames(data$counts)[data$group %in% data$root]
    escort(counts = data$counts, root = root, force = TRUE, seed = 1)
  }
  marrow <- readRDS(reference_path("real", "paul_myeloid.rds"))
  found <- trajectoryGenes(real_fit(marrow), counts = marrow$counts, test = "between")
  known <- found[match(c("Mpo", "Elane", "Car1", "Car2"), found$gene), ]
  expect_true(all(known$fdr < 1e-10))
  expect_length(intersect(known$lineage[1:2], known$lineage[3:4]), 0)

  pancreas <- readRDS(reference_path("real", "pancreas_allgenes.rds"))
  found <- trajectoryGenes(real_fit(pancreas), counts = pancreas$counts)
  expect_equal(found$shape[found$gene == "Neurog3"], "transient")
  expect_lt(found$fdr[found$gene == "Neurog3"], 1e-10)
})
