# The tests of compareConditions() as tables. `study` holds the sample table and the hypotheses.

# The `table` of progression, fate and abundance, and the values of the `samples` behind it.
compare_cells <- function(paths, study, call) {
  result <- call_rust(rs_compare_cells, paths, study$pseudobulk, study, call = call)
  names <- colnames(paths$time)
  windows <- result$abundance
  windows <- data.frame(lineage = names[windows$lineage], from = windows$from, to = windows$to)
  for_each_sample <- function(features) {
    pairs <- expand.grid(sample = seq_len(nrow(study$samples)), feature = seq_len(nrow(features)))
    data.frame(
      study$samples[pairs$sample, ], features[pairs$feature, , drop = FALSE], row.names = NULL
    )
  }
  lineages <- data.frame(lineage = names)
  list(
    table = rbind(
      tabulate_tests("progression", lineages, result$progression$results, study),
      if (length(names) > 1L) tabulate_tests("fate", lineages, result$fate$results, study),
      if (nrow(windows) > 0L) tabulate_tests("abundance", windows, result$abundance$results, study)
    ),
    samples = cbind(
      for_each_sample(lineages),
      cells = as.vector(rowsum(1L * (paths$weight > 0), study$sample[study$pseudobulk])),
      progression = as.vector(result$progression$values), fate = as.vector(result$fate$values)
    ),
    abundance = cbind(for_each_sample(windows), fraction = result$abundance$fractions)
  )
}

# A row per hypothesis and row of `features`, in the order of `results`.
tabulate_tests <- function(test, features, results, study, stretch = NA_character_) {
  hypotheses <- study$hypotheses
  repeat_field <- function(values) rep(values, each = nrow(features))
  repeat_feature <- function(name, missing) {
    rep_len(features[[name]] %||% missing, length(results$pvalue))
  }
  table <- data.frame(
    test = test, lineage = repeat_feature("lineage"), gene = repeat_feature("gene", NA_character_),
    stretch = stretch, from = repeat_feature("from", NA_real_), to = repeat_feature("to", NA_real_),
    contrast = repeat_field(vapply(hypotheses, `[[`, "", "name")),
    condition = repeat_field(vapply(hypotheses, `[[`, "", "condition")), results,
    note = repeat_field(vapply(hypotheses, explain_missing_p_values, "", study))
  )
  if (ncol(hypotheses[[1L]]$tested) > 1L) {
    sizes <- matrix(abs(table$effect), nrow(features))
    largest <- max.col(replace(sizes, is.na(sizes), -1), "first")
    rows <- seq_len(nrow(features))
    described <- c("condition", "effect")
    table[rows, described] <- table[rows + (largest - 1L) * nrow(features), described]
  }
  lacks_counts <- is.na(table$note) & table$samples == 0L & test == "gene"
  table$note[lacks_counts] <- "Too few counts where the conditions have cells"
  table$note[is.na(table$note)] <- "Too few samples have cells here, or they do not vary"
  table$note[!is.na(table$pvalue)] <- NA
  table
}

explain_missing_p_values <- function(hypothesis, study) {
  if (hypothesis$df > 0L) {
    NA_character_
  } else if (nrow(study$samples) == nlevels(study$table$condition)) {
    "One sample per condition"
  } else if (hypothesis$unit == "batches") {
    "The conditions are the corrected batches"
  } else {
    "The design leaves no residual degrees of freedom"
  }
}

compare_genes <- function(data, paths, study, progress, call) {
  anchors <- choose_anchors(paths, study$pseudobulk, data$filled)
  tally <- tally_cells(
    "conditions", data, paths, list(batch = study$pseudobulk), anchors, progress, call
  )
  result <- call_rust(
    rs_compare_genes, tally, study,
    progress = progress("Comparing genes", length(data$genes)), call = call
  )
  names <- colnames(paths$time)
  features <- data.frame(lineage = rep(names, each = length(data$genes)), gene = data$genes)
  table <- tabulate_tests("gene", features, result$results, study, result$stretch)
  curve_shape <- list(NULL, names, levels(study$table$condition), data$genes)
  list(
    table = table[order(in_given_order(table$contrast), table$pvalue, -abs(table$effect)), ],
    scale = data$scale, symbols = data$symbols,
    curves = list(
      time = curve_array(result$time, curve_shape[1:2]),
      mean = curve_array(result$mean, curve_shape),
      margin = curve_array(result$margin, curve_shape)
    )
  )
}

density_points <- 100L

# Per sample and lineage, the density of its cells along pseudotime.
sample_densities <- function(paths, study) {
  sample <- study$sample[study$pseudobulk]
  do.call(rbind, lapply(colnames(paths$time), function(lineage) {
    time <- paths$time[, lineage]
    weight <- paths$weight[, lineage]
    on_it <- which(weight > 0)
    members <- Filter(
      function(cells) length(cells) >= min_sample_cells, split(on_it, sample[on_it])
    )
    span <- range(time[on_it], Inf, -Inf, finite = length(on_it) > 0L)
    do.call(rbind, lapply(if (diff(span) > 0) names(members), function(unit) {
      cells <- members[[unit]]
      # Mirrored at both ends, so that cells there do not seem to thin out.
      mirrored <- c(time[cells], 2 * span[1L] - time[cells], 2 * span[2L] - time[cells])
      smooth <- stats::density(
        mirrored,
        bw = diff(span) / 25, weights = rep(weight[cells] / (3 * sum(weight[cells])), 3L),
        n = density_points, from = span[1L], to = span[2L]
      )
      data.frame(
        study$samples[as.integer(unit), ],
        lineage = lineage, pseudotime = smooth$x, density = 3 * smooth$y, row.names = NULL
      )
    }))
  }))
}
