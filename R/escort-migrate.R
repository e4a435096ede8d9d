# Results that an earlier release saved, in today's format.

check_escort <- function(fit, arg = caller_arg(fit), call = caller_env()) {
  if (!inherits(fit, "escort")) {
    abort_input("{.arg {arg}} must be a result of {.fn escort}, not {describe(fit)}.", call)
  }
  if (fit$version > format_version) {
    abort_input("{.arg {arg}} was saved by a newer escortr. Update the package.", call)
  }
  migrations <- list(from_version_1, from_version_2)
  while (fit$version < format_version) {
    fit <- migrations[[fit$version]](fit)
    fit$version <- fit$version + 1L
  }
  fit
}

# What version 1 did not compute is NA or NULL. It corrected nothing.
from_version_1 <- function(fit) {
  count <- length(unique(fit$cells$group[!is.na(fit$cells$group)]))
  verdicts <- if (count == 1L) fit$verdict else rep(NA_character_, count)
  fit$groups <- tabulate_groups(fit$cells$group, fit$annotations[["clusters"]], verdicts)
  fit$evidence <- list(
    removed = c(batch = NA, covariates = NA, mitochondria = NA, cell_cycle = NA),
    bridged = 0L, follows = character(), droplets = 0L
  )
  fit$states <- fit$sample$components %||% as.matrix(fit$cells[c("PC1", "PC2")])
  fit["embedded"] <- list(fit$sample$cells)
  fit["sample"] <- list(fit$sample[names(fit$sample) != "components"])
  fit[c("ends", "branches", "starts", "rivalStarts", "fates", "tree")] <- list(NULL)
  fit$cells$suspect <- NA_character_
  fit$homogeneity$elongation <- NA_real_
  fit$candidates$timeAgreement <- rep(NA_real_, nrow(fit$candidates))
  fit$settings[c("correct", "space", "time", "graph")] <- list(character(), FALSE, FALSE, FALSE)
  names(fit$candidates)[names(fit$candidates) == "decision"] <- "paperDecision"
  fit$origin <- list(
    name = NA_character_, partOf = NULL, normalisation = NA_character_,
    choices = rlang::set_names(character()),
    labels = if (!is.null(fit$annotations[["clusters"]])) "clusters"
  )
  fit
}

# Version 2 kept neither the covariates nor the indices of named cells that were set aside. It kept
# the ranks of the times, for the cells in the graph.
from_version_2 <- function(fit) {
  is_known <- length(fit$empty) == 0L || are_numbered(c(rownames(fit$cells), fit$empty))
  fit["emptyIndices"] <- list(if (is_known) as.integer(fit$empty))
  fit$covariates <- list2DF(nrow = nrow(fit$cells))
  stages <- fit$tree$guidance$stages
  fit["time"] <- list(if (length(stages) == nrow(fit$cells)) encode_time(stages, stages))
  fit["model"] <- list(if (!is.null(fit$tree)) convert_tree(fit))
  fit$tree <- NULL
  totals <- fit[["cellTotals"]]
  fit$settings$counts <- !is.null(totals) &&
    (!fit$origin$normalisation %in% c("given", NA) || all(totals == round(totals)))
  fit
}

# The `tree` of version 2 as a model, which has neither a latent model nor an inference.
convert_tree <- function(fit) {
  tree <- fit$tree
  known <- tree$guidance
  names <- fit$sample$cells %||% rownames(fit$cells)
  order <- tree$graph$order
  rows <- match(names, rownames(fit$cells))[order]
  renumber <- function(cells) match(cells, order)
  pool <- matrix(tree$graph$near + 1L, length(order), byrow = TRUE)
  convert_leaf <- function(cell, neighborhood, confidence) {
    confidence <- if (is.nan(confidence)) NA_real_ else confidence
    list(cell = renumber(cell), neighborhood = renumber(neighborhood), confidence = confidence)
  }
  convert_start <- function(start) c(start[-1L], list(leaf = start$tip, cells = integer()))
  root <- renumber(match(fit$settings$root, names))
  list(
    params = list(), order = order,
    covariates = list(
      log_depth = log1p(fit$cells$detected[rows]),
      batches = if (!is.null(known$batch)) combine_codes(known$batch[order]),
      time_points = (known$given_stages %||% known$stages)[order]
    ),
    graph = list(
      coordinates = unname(fit$states[rows, ]), neighbor_pool = pool,
      neighbor_count = min(max(length(order) %/% 8L, 3L), 15L, ncol(pool))
    ),
    components = list(
      labels = fit$cells$group[rows], qc_flags = fit$cells$suspect[rows],
      communities = known$communities[order], patterns = as.list(fit$homogeneity$patterns),
      elongation = fit$homogeneity$elongation, has_signal = fit$homogeneity$detected,
      verdict = fit$verdict, temporal_cut_count = fit$evidence$bridged
    ),
    priors = list(
      root = root[!is.na(root)], ends = lapply(known$ends, renumber),
      time_points = known$stages[order]
    ),
    topology = list(
      leaves = list(
        leaves = Map(convert_leaf, tree$tips, tree$around, tree$confidence),
        distances = t(tree$distances[order, , drop = FALSE]), offsets = tree$offsets[order]
      ),
      markers = list(), initial_states = lapply(grid_rows(list2DF(tree$starts)), convert_start)
    ),
    cell_names = names, leaf_labels = list2DF(tree[c("label", "markers", "marker")]),
    clusters = known$clusters %||% factor(known$communities), cell_weights = as.double(
      known$stands_for
    )
  )
}
