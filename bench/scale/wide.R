# Time and peak memory of the exported functions, through each kind of input.
# Usage: Rscript bench/scale/wide.R [--cells=1000,10000,100000] [--genes=500] [--forms=sparse,...]
#   [--only=escort,...] [--depth=500]

source("bench/scale/common.R")
options(cli.progress_show_after = Inf)

depth <- option("depth", 500)

forms <- list(
  sparse = identity,
  dense = as.matrix,
  data.frame = function(counts) as.data.frame(as.matrix(counts)),
  SingleCellExperiment = function(counts) {
    SingleCellExperiment::SingleCellExperiment(list(counts = counts))
  },
  Seurat = function(counts) suppressWarnings(SeuratObject::CreateSeuratObject(counts)),
  disk = function(counts) readCounts(write_10x(counts, tempfile(fileext = ".h5")), onDisk = TRUE)
)

on_matrix <- alist(
  escort = escort(counts = x),
  quick_model_gene_var = quick_model_gene_var(x),
  HVGs_quick = HVGs_quick(x),
  HD_DCClusterscheck = HD_DCClusterscheck(rawcounts = x),
  step1_testHomogeneous = step1_testHomogeneous(x),
  myscLCA = myscLCA(x),
  getDR_2D = getDR_2D(x, "PCA"),
  cellDistance = cellDistance(x),
  nearestCells = nearestCells(x),
  leidenClusters = leidenClusters(x),
  benchmarkMetrics = benchmarkMetrics(x, group, "pearson", k = 10, genes = 50, seeds = 1),
  profileStructure = profileStructure(x),
  recommendMetric = recommendMetric(x),
  DE_edgeR = DE_edgeR(x, group),
  trajectoryGenes = trajectoryGenes(fit, counts = x),
  compareConditions = compareConditions(fit, sample %% 2, sample, counts = x)
)

on_results <- alist(
  simulateCells = sparse_cells(count, genes),
  readCounts = readCounts(file),
  extendCandidates = extendCandidates(fit, "PCA 1"),
  addTrajectory = addTrajectory(container, fit),
  tradeSeqInput = tradeSeqInput(written),
  rerootTrajectory = rerootTrajectory(fit, fit$ends$cell[1]),
  geneTrends = geneTrends(found),
  geneModules = geneModules(found),
  escortReport = escortReport(fit, tempfile(fileext = ".html")),
  cellGroups = cellGroups(apart),
  escortGroups = escortGroups(apart, counts = types),
  groupMarkers = groupMarkers(apart, counts = types),
  calcScore = calcScore(fit$candidates),
  segFormat = segFormat(trajectory$curves),
  JaccardIndex_fun = JaccardIndex_fun(abs(embedding[[1]]), abs(embedding[[2]])),
  BWClusters = BWClusters(distances, group[few]),
  BWClusters_Determination = BWClusters_Determination(distances, c_cl = group[few]),
  explainVariation = explainVariation(fit),
  plot = ggplot2::ggplotGrob(plot(fit)),
  fitTrajectory = fitTrajectory(embedding),
  prepTraj = prepTraj(embedding, trajectory$pse, trajectory$fitLine),
  asTrajectory = asTrajectory(trajectory),
  LD_DCClusterscheck = LD_DCClusterscheck(embedding),
  Similaritycheck = Similaritycheck(group, embedding),
  GOFeval = GOFeval(embedding),
  UshapeDetector = UshapeDetector(trajectory),
  evaluateEmbedding = evaluateEmbedding(embedding, group, trajectory),
  boxB = boxB(embedding[[1]]),
  compareClusters = compareClusters(group, trajectory$clusters)
)

show <- function(calls, form, data) {
  force(data)
  for (name in intersect(option("only", names(calls)), names(calls))) {
    outcome <- tryCatch(
      {
        run <- measured(function() suppressMessages(eval(calls[[name]], data)))
        sprintf("%.2f s | %.2f GB", run$seconds, run$gb)
      },
      escortr_limit_error = function(error) "refused | "
    )
    cat(sprintf("| %s | %s | %d | %s |\n", name, form, data$count, outcome))
  }
}

results_of <- function(counts, fit) {
  trajectory <- fit$trajectories[[1]]
  container <- forms$SingleCellExperiment(counts)
  types <- sparse_cells(ncol(counts), nrow(counts), "disconnected", depth = depth)$counts
  few <- seq_len(min(ncol(counts), 3000))
  list(
    types = types, apart = escort(counts = types), found = trajectoryGenes(fit, counts = counts),
    few = few, distances = stats::dist(trajectory$Embedding[few, ]),
    trajectory = trajectory, embedding = trajectory$Embedding, container = container,
    written = addTrajectory(container, fit),
    file = write_10x(counts, tempfile(fileext = ".h5"))
  )
}

chosen <- option("forms", c(names(forms), "results"))
for (count in option("cells", c(1e3, 1e4, 1e5))) {
  set.seed(1)
  data <- list(count = count, genes = option("genes", 500))
  cells <- sparse_cells(count, data$genes, depth = depth)
  data$fit <- escort(counts = cells$counts, root = first_cell(cells))
  data$sample <- sample(6, count, replace = TRUE)
  data$group <- unname(cells$group)
  for (form in intersect(chosen, names(forms))) {
    show(on_matrix, form, c(data, list(x = forms[[form]](cells$counts))))
  }
  if ("results" %in% chosen) {
    show(on_results, "results", c(data, results_of(cells$counts, data$fit)))
  }
}
