# A result of escort() in plain sentences, for the console, the report and the app.

verdict_headline <- function(fit) {
  finding <- switch(fit$verdict,
    trajectory = "hold a trajectory",
    disconnected = "are disconnected: they fall into separate groups",
    homogeneous = "are homogeneous: they show no trajectory signal"
  )
  paste0("These ", count_text(nrow(fit$cells)), " cells ", finding, ".")
}

# The data's name, and the whole of which the cells are a part.
origin_sentences <- function(fit) {
  c(
    if (!is.na(fit$origin$name)) paste0("Data: ", fit$origin$name, "."),
    if (!is.null(fit$origin$partOf)) paste0("They are only ", part_text(fit$origin$partOf), ".")
  )
}

part_text <- function(part) {
  if (!is.null(part)) {
    paste0(
      part$group, " of ", count_text(part$cells), " cells, ", switch(part$verdict,
        disconnected = paste("which are disconnected into", part$groups, "groups"),
        homogeneous = "which are homogeneous",
        trajectory = "which hold a trajectory"
      ),
      if (!is.null(part$partOf)) paste(" and are themselves", part_text(part$partOf))
    )
  }
}

verdict_evidence <- function(fit) {
  sizes <- tabulate(fit$cells$group)
  clusters <- length(unique(fit$cells$cluster[!is.na(fit$cells$group)]))
  outlying <- rownames(fit$cells)[is.na(fit$cells$group) & is.na(fit$cells$suspect)]
  c(
    if (!fit$connectivity$ifConnected) {
      paste0("Gaps part ", length(sizes), " groups, of ", toString(count_text(sizes)), " cells.")
    } else if (clusters > 1L) {
      paste("Connected: no gap separates the", clusters, "clusters.")
    } else {
      "Connected: there is no more than one cluster."
    },
    signal_sentence(fit),
    correction_sentence(fit),
    describe_missing_genes(fit),
    gap_sentences(fit),
    if (length(outlying) > 0L) paste0("Outlying, and left out of this: ", first_few(outlying), "."),
    if (length(fit$empty) > 0L) describe_empty_cells(fit$empty, fit$evidence$droplets),
    sampling_sentence(fit)
  )
}

signal_sentence <- function(fit) {
  result <- fit$homogeneity
  has_shape <- !is.na(result$elongation) && fit$verdict != "disconnected"
  shape <- if (!has_shape || result$structure <= result$needed) {
    ""
  } else if (result$detected) {
    sprintf(" The cells are drawn out %.1f times as far as a path needs.", result$elongation)
  } else {
    " But the cells form a ball, not a path: their programmes vary independently."
  }
  sprintf(
    "Beyond %s, the strongest pattern is %.1f times that of shuffled data.%s",
    if (fit$settings$batch) "depth and batch" else "depth", result$structure, shape
  )
}

correction_words <- c(
  batch = "the batch", covariates = "your covariates",
  mitochondria = "the share of mitochondrial genes, a sign of damage", cell_cycle = "the cell cycle"
)

correction_sentence <- function(fit) {
  if (fit$settings$space) {
    return("The cells' states are the components that you gave.")
  }
  removed <- sort(fit$evidence$removed, decreasing = TRUE)
  notable <- removed[removed >= get_param(fit, "min_reported_fraction")]
  if (length(notable) > 0L) {
    shares <- sprintf("%s (%.0f%% of the signal)", correction_words[names(notable)], 100 * notable)
    paste0("They ", if (fit$verdict != "homogeneous") "also ", "differ by ",
           paste(shares, collapse = " and by "), ", which was removed.")
  }
}

# A requested correction has no value in `removed` if the data lack its genes.
describe_missing_genes <- function(fit) {
  genes <- c(cell_cycle = "cell-cycle", mitochondria = "mitochondrial")
  is_missing <- gene_set_names %in% fit$settings$correct &
    is.na(fit$evidence$removed[names(gene_set_names)])
  if (!fit$settings$space && any(is_missing)) {
    paste0(
      "No ", paste(genes[names(gene_set_names)[is_missing]], collapse = " or "),
      " genes were recognised by name, so their effect was not corrected."
    )
  }
}

# The annotations that follow the gaps, and do not seem to be kinds of cells.
technical_gaps <- function(fit) {
  fit$evidence$follows[!names_cell_types(fit$evidence$follows)]
}

gap_sentences <- function(fit) {
  kinds <- c(doublet = "deep like a doublet", shallow = "shallow", damaged = "damaged")
  suspects <- table(fit$cells$suspect)
  follows <- fit$evidence$follows
  technical <- technical_gaps(fit)
  c(
    if (fit$evidence$bridged > 0L) "Gaps between consecutive times do not count.",
    if (length(suspects) > 0L) {
      paste0(
        "Cells in the gaps that do not count as a bridge: ",
        toString(paste(suspects, kinds[names(suspects)])), "."
      )
    },
    if (length(technical) > 0L) {
      paste0(
        "The gaps follow ", first_few(technical), ". If that is a batch or a donor, run again ",
        "with it as the batch; if it is when the cells were collected, as the time."
      )
    } else if (length(follows) > 0L) {
      paste0("The gaps follow ", first_few(follows), ".")
    }
  )
}

sampling_sentence <- function(fit) {
  summarised <- !is.null(fit$sample)
  embedded <- fit$embedded
  if (summarised || !is.null(embedded)) {
    paste(collapse = " ", c(
      if (summarised) {
        paste("The verdict comes from a summary of", count_text(length(fit$sample$step1)), "cells.")
      },
      if (!is.null(embedded)) {
        paste("The embeddings were fitted on a sample of", count_text(length(embedded)), "cells.")
      },
      if (summarised && !is.null(embedded)) {
        "The best candidate and the consensus cover all cells."
      }
    ))
  }
}

# What to bear in mind about the best candidate.
cautions <- function(fit) {
  if (length(fit$trajectories) == 0L) {
    return(character())
  }
  best <- fit$candidates[1L, ]
  tied <- setdiff(fit$candidates$name[fit$candidates$tier %in% 1L], best$name)
  follows <- function(share, text) if (isTRUE(share > 0.5)) sprintf(text, 100 * share)
  c(
    if (length(fit$rivalStarts) > 1L) {
      paste0(
        "The direction is in doubt: the root lies about as near to each of ",
        first_few(fit$rivalStarts), ". If it is meant to mark one, give more cells as the root."
      )
    },
    if (length(tied) > 0L) {
      paste0("The best candidate is tied with ", first_few(tied), ": the data fit each as well.")
    },
    follows(best$depthShare, paste(
      "Its pseudotime follows sequencing depth (%.0f%% of its variance). That is common as cells",
      "mature, and no fault in itself. Check that known markers change along it as they should."
    )),
    follows(best$batchShare, paste(
      "Its pseudotime follows the batch (%.0f%% of its variance). That is expected if the batches",
      "are stages. If they are replicates, check that the trajectory holds within one."
    )),
    lineage_sentence(fit),
    if (!is.na(best$timeAgreement)) {
      sprintf(
        "Its order agrees with the times at a tau of %.2f (1 is the same order, 0 is chance).",
        best$timeAgreement
      )
    }
  )
}

# What to make of the result, in words that hold in R, in the report and in the app.
conclusion <- function(fit) {
  best <- fit$candidates[match(fit$recommended, fit$candidates$name), ]
  if (fit$verdict == "disconnected") {
    "One trajectory through all of them would mislead. Analyse each group on its own."
  } else if (fit$verdict == "homogeneous") {
    "A trajectory fitted to them would follow noise. See which genes vary instead."
  } else if (is.na(fit$recommended)) {
    paste("No candidate is recommended:", refusal_reason(fit))
  } else {
    sprintf(
      "Recommended: %s, with a support of %.2f (90%% interval %.2f to %.2f).",
      first_few(best$name), best$support, best$lower, best$upper
    )
  }
}

refusal_reason <- function(fit) {
  notes <- fit$candidates$note
  if (length(fit$trajectories) == 0L) {
    commonest <- names(which.max(table(notes)))
    return(paste("none could be fitted.", sub("^Failed: ", "", commonest)))
  }
  misses_ends <- any(startsWith(notes, missed_end_note), na.rm = TRUE)
  paste0(
    "none ", if (misses_ends) "that reaches the given ends ", "has a support of ",
    get_param(fit, "min_support"), ". Check the root", if (misses_ends) " and the ends",
    ", and try more candidates."
  )
}

# The calls to go on with at R's prompt.
next_steps <- function(fit) {
  promising <- fit$groups$group[fit$groups$verdict %in% "trajectory"]
  technical <- first_few(utils::head(technical_gaps(fit), 1L))
  switch(fit$verdict,
    disconnected = c(
      if (nzchar(technical)) {
        paste0(
          "For a batch, pass batch = ", technical, "; for a time, pass time = ", technical, "."
        )
      },
      "plot(fit) shows the groups, and groupMarkers(fit, x) the genes that part them.",
      if (length(promising) > 0L) {
        paste0(
          "escortGroups(fit, x, groups = ", deparse1(promising),
          ") analyses those that seem to hold a trajectory."
        )
      } else {
        "escortGroups(fit, x) analyses each alone."
      }
    ),
    homogeneous = "explainVariation(fit) shows what varies.",
    trajectory = if (length(fit$trajectories) > 0L) fitted_steps(fit)
  )
}

fitted_steps <- function(fit) {
  c(
    "plot(fit, \"tree\") draws the lineages, and plot(fit) every candidate.",
    if (fit$settings$root_guessed && !is.null(fit$starts)) {
      "fit$starts lists the possible starts, and rerootTrajectory() turns to one."
    },
    if (is.na(fit$recommended)) {
      "embeddingGrid() makes further candidates."
    } else {
      c(
        "getPseudotime(fit) and getFateProbabilities(fit) give each cell's values.",
        "trajectoryGenes(fit, x) finds the genes that change along it."
      )
    },
    if (!is.null(fit$sample)) "extendCandidates() places all cells on the other candidates."
  )
}

support_meaning <- paste(
  "How well a candidate is expected to order the cells: 1 is the true order, and 0 is chance.",
  "It decides the ranking."
)

score_meaning <- "The Escort paper's summary of how an embedding looks. Above 0 passes its rule."
