# predict() on real cells: 30% are held out of a fit, and projected onto it.
# Usage: Rscript bench/validation/projection.R [--seed=1]

source("bench/genes/common.R")
source("bench/validation/real.R")

# Multiplies each gene by a log-normal factor, by binomial thinning.
add_batch_effect <- function(counts, log_sd = 0.5) {
  kept <- pmin(exp(stats::rnorm(nrow(counts), -log_sd, log_sd)), 1)
  counts@x <- as.double(stats::rbinom(length(counts@x), round(counts@x), kept[counts@i + 1]))
  Matrix::drop0(counts)
}

fit_graph <- function(counts, root = NULL, force = FALSE) {
  root <- if (!is.null(root)) intersect(root, colnames(counts))
  suppressMessages(
    escort(counts = counts, root = root, grid = NULL, force = force, progress = FALSE)
  )
}

project <- function(fit, counts) {
  suppressMessages(predict(fit, counts = counts, progress = FALSE))
}

average_lineages <- function(pseudotime) rowMeans(pseudotime, na.rm = TRUE)

# The correlation of the projected pseudotime with that of a fit on all cells, and the fraction
# flagged.
measure_held_out <- function(id) {
  data <- readRDS(real_folder(paste0(id, ".rds")))
  root <- real_scores()$root_cells(data)
  whole <- if (!is.null(data$counts) && length(root) > 0) fit_graph(data$counts, root)
  if (!identical(whole$verdict, "trajectory")) {
    return(NULL)
  }
  is_held_out <- sample(ncol(data$counts)) <= 0.3 * ncol(data$counts)
  fit <- fit_graph(data$counts[, !is_held_out], root, force = TRUE)
  expected <- average_lineages(getPseudotime(whole))
  correlate <- function(pseudotime) {
    stats::cor(average_lineages(pseudotime), expected[rownames(pseudotime)], use = "complete.obs")
  }
  query <- data$counts[, is_held_out]
  queries <- list(
    plain = query, batch = add_batch_effect(query),
    genes = query[stats::runif(nrow(query)) < 0.7, ]
  )
  results <- lapply(queries, project, fit = fit)
  data.frame(
    id = id, fitted = correlate(getPseudotime(fit)),
    correlation = t(vapply(results, function(result) correlate(result$pseudotime), 1)),
    flagged = t(vapply(results, function(result) mean(result$isOutlier), 1))
  )
}

# The fraction flagged of a foreign type: alone, and as a fifth of a batch. `foreign` is another
# data set, or labels that are left out of the fit.
measure_foreign <- function(id, foreign) {
  data <- readRDS(real_folder(paste0(id, ".rds")))
  is_foreign <- data$group %in% foreign
  other <- if (any(is_foreign)) {
    data$counts[, is_foreign]
  } else {
    readRDS(real_folder(paste0(foreign, ".rds")))$counts
  }
  genes <- intersect(rownames(data$counts), rownames(other))
  own <- data$counts[genes, !is_foreign]
  other <- other[genes, utils::head(sample(ncol(other)), 0.075 * ncol(own))]
  colnames(other) <- paste0("foreign", seq_len(ncol(other)))
  is_held_out <- sample(ncol(own)) <= 0.3 * ncol(own)
  fit <- fit_graph(own[, !is_held_out], force = TRUE)
  data.frame(
    id = id, foreign = toString(foreign), alone = mean(project(fit, other)$isOutlier),
    mixed = mean(project(fit, cbind(own[, is_held_out], other))$isOutlier[colnames(other)])
  )
}

save_table <- function(table, name) {
  table <- rapply(table, round, "numeric", how = "replace", digits = 3)
  print(table)
  utils::write.csv(table, sprintf("bench/validation/results/%s.csv", name), row.names = FALSE)
}

set.seed(option("seed", 1))
ids <- utils::read.csv(real_folder("index.csv"))$id
held_out <- do.call(rbind, lapply(ids, function(id) {
  tryCatch(measure_held_out(id), escortr_input_error = function(error) {
    message(id, " was refused: ", conditionMessage(error))
  })
}))
save_table(held_out, "projection")

# Other tissues, other types of the same experiment, and a fate that the fit lacks.
foreign_types <- list(
  pancreas_allgenes = "paul_myeloid", paul_myeloid = "pancreas_allgenes", pancreas = "tenx_cortex",
  joost_epidermis = "pancreas_allgenes", hochgerner_dentate = "paul_myeloid",
  nault_zonation = "joost_epidermis", haber_intestine = "hochgerner_dentate",
  habermann_alveolar = "pbmc3k", tyser_gastrula = "kang_ifnb",
  tian_5lines = "H838", stoeckius_4lines = "K562", pijuansala_chimera = "Endothelium",
  pbmc3k = "B", pbmc3k = c("CD14+ Mono", "FCGR3A+ Mono", "DC"), plass_planaria = "muscle",
  pancreas = "Beta", paul_myeloid = "Erythrocyte", haber_intestine = "Goblet"
)
foreign <- Map(measure_foreign, names(foreign_types), foreign_types)
save_table(do.call(rbind, unname(foreign)), "projection-foreign")
