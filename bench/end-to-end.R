# escort() beside the same work in the original Escort, on the public data sets.
#
#   ESCORTR_REFERENCE_DIR=... Rscript bench/end-to-end.R --sets=sim-1,sim-4
#
# Escort and slingshot must be installed. They take minutes per set.
library(escortr)
source("bench/common.R")

folder <- Sys.getenv("ESCORTR_REFERENCE_DIR")
if (!nzchar(folder)) {
  cat("Skipped: ESCORTR_REFERENCE_DIR is not set.\n")
  quit()
}
methods <- c("PCA", "MDS", "TSNE", "UMAP")

# Seconds for step 1, and for the three candidates of each method.
time_original <- function(data) {
  suppressPackageStartupMessages(library(mclust))
  norm <- as.matrix(data$norm)
  seconds <- function(work) system.time(suppressMessages(work))[["elapsed"]]
  step1 <- seconds({
    genes <- rownames(Escort::quick_model_gene_var(norm))
    clusters <- Escort::HD_DCClusterscheck(norm, as.matrix(data$counts))
    Escort::step1_testHomogeneous(norm, genes[1:100])
  })
  candidate <- function(share, method) {
    embedding <- Escort::getDR_2D(norm[genes[seq_len(round(share * length(genes)))], ], method)
    utils::capture.output(Escort::LD_DCClusterscheck(embedding))
    Escort::Similaritycheck(clusters, embedding)
    Escort::GOFeval(embedding)
    mixture <- mclust::Mclust(embedding, verbose = FALSE)
    fit <- slingshot::slingshot(embedding, mixture$classification)
    curves <- lapply(slingshot::slingCurves(fit), function(curve) curve$s[curve$ord, ])
    pseudotime <- slingshot::slingPseudotime(fit)
    Escort::UshapeDetector(Escort::prepTraj(embedding, pseudotime, Escort::segFormat(curves)))
  }
  of_method <- function(method) seconds(lapply(c(0.2, 0.4, 1), candidate, method))
  c(step1 = step1, vapply(methods, of_method, numeric(1)))
}

# The original's number of permutations, where escort() needs only a tenth of them.
utils::assignInNamespace("min_permutations", 20000L, "escortr")

for (id in option("sets", c("sim-1", "sim-2", "sim-4", "sc-2"))) {
  data <- readRDS(file.path(folder, "data", paste0(id, ".rds")))
  set.seed(1)
  original <- time_original(data)
  for (used in list(methods[1:2], methods)) {
    ours <- timed(budget = 3, function() escort(data$norm, data$counts, embeddingGrid(used)))
    theirs <- list(seconds = sum(original[c("step1", used)]))
    report(paste(3 * length(used), "candidates"), id, ours, "Escort", theirs)
  }
}
