# The tables of a result, for the report and the app, each with what its columns mean.

html_terms <- function(terms) {
  htmltools::tags$dl(class = "hint", unname(Map(function(term, meaning) {
    htmltools::div(htmltools::tags$dt(term), htmltools::tags$dd(meaning))
  }, names(terms), terms)))
}

# Columns that are NULL or all NA are left out, with their entries in `terms`.
explained_table <- function(columns, terms, ...) {
  columns <- Filter(function(column) !all(is.na(column)), columns)
  htmltools::tagList(
    html_table(list2DF(columns), ...), html_terms(terms[names(terms) %in% names(columns)])
  )
}

percent <- function(share) {
  ifelse(is.na(share), NA, sprintf("%.0f%%", 100 * share))
}

html_ends <- function(fit) {
  ends <- fit$ends
  explained_table(
    list(
      End = ends$name, Confidence = confidence_text(ends$confidence), Markers = ends$markers,
      Share = percent(ends$share)
    ),
    c(
      Confidence = paste(
        "How clearly the end is more than a bulge in a path. In simulations nearly all sure ends",
        "are real, while a doubtful one may well be false: judge it by its markers."
      ),
      Markers = "Genes that are much higher at this end than elsewhere.",
      Share = "The mean of the cells' fates: how much of the graph leads here."
    )
  )
}

html_starts <- function(fit) {
  starts <- fit$starts
  explained_table(
    list(
      Start = starts$name, Score = starts$score, Markers = starts$markers,
      Specialised = starts$specialisation, Depth = starts$depth, Cycling = starts$cycling
    ),
    c(
      Score = "Higher is more like a start. It orders the guesses, and is not a probability.",
      Specialised = "How far a few genes are raised, as in mature cells. A start's is low.",
      Depth = "Genes detected, in standard deviations above all cells. Progenitors' is often high.",
      Cycling = "The same for the genes of the cell cycle."
    )
  )
}

html_groups <- function(fit) {
  groups <- fit$groups
  explained_table(
    list(
      Group = groups$group, Cells = groups$cells, Verdict = groups$verdict, Labels = groups$labels
    ),
    c(
      Verdict = "A first look at the group alone. Analyse it on its own to be sure.",
      Labels = "Its commonest labels."
    )
  )
}

html_corrections <- function(fit) {
  removed <- fit$evidence$removed[!is.na(fit$evidence$removed)]
  if (length(removed) > 0L) {
    explained_table(
      list(Corrected = unname(correction_words[names(removed)]), Removed = percent(removed)),
      c(Removed = "Its share of the differences between cells, before anything was fitted.")
    )
  }
}

html_ranking <- function(fit) {
  rows <- fit$candidates
  chosen <- ifelse(rows$name %in% fit$recommended, "chosen", "other")
  htmltools::tagList(
    explained_table(
      list(
        Candidate = rows$name, Support = rows$support,
        Interval = ifelse(is.na(rows$lower), NA, sprintf("%.2f to %.2f", rows$lower, rows$upper)),
        Tier = rows$tier, Lineages = rows$lineages, Recommended = rows$recommended,
        `Agrees with time` = rows$timeAgreement
      ),
      ranking_terms, chosen,
      notes = ifelse(is_own_note(rows), rows$note, NA)
    ),
    htmltools::tags$details(
      htmltools::tags$summary("The measures of the Escort paper"),
      html_hint("They describe how each embedding looks, and decide nothing here."),
      explained_table(
        list(
          Candidate = rows$name, Score = rows$score, Connected = rows$DCcheck,
          Similarity = rows$SimiRetain, Coverage = rows$GOF, Ambiguous = rows$USHAPE
        ),
        ranking_terms, chosen,
        notes = ifelse(is_own_note(rows), NA, rows$note)
      )
    )
  )
}

ranking_terms <- c(
  Support = support_meaning,
  Interval = "Where the true agreement lies nine times in ten, on simulated data.",
  Recommended = "Its support is high enough, on all cells or on cells spread evenly along it.",
  Tier = "Candidates in one tier are tied with its first.",
  `Agrees with time` = "The same measure as support, against the times that were given.",
  Score = score_meaning,
  Connected = "Step 2 (DCcheck): the embedding has no gap.",
  Similarity = "Step 2 (SimiRetain): the share of cells that stay beside their own cluster.",
  Coverage = "Step 2 (GOF): how much of a circle the cells fill. Lower is more like a path.",
  Ambiguous = "Step 3 (USHAPE): the share of cells whose neighbours differ much in pseudotime."
)

html_choices <- function(fit) {
  origin <- fit$origin
  chosen <- function(name, otherwise = "none") {
    if (name %in% names(origin$choices)) origin$choices[[name]] else otherwise
  }
  fitted <- length(fit$trajectories) > 0L
  text <- c(
    Data = origin$name, `Part of` = part_text(origin$partOf), Assay = chosen("assay", NULL),
    Size = paste(count_text(nrow(fit$cells)), "cells and", count_text(nrow(fit$genes)), "genes"),
    Normalisation = normalisation_text(fit),
    Root = if (fitted && fit$settings$root_guessed) "guessed" else if (fitted) root_text(fit),
    Ends = chosen("ends", NULL), Time = chosen("time", NULL), Clusters = chosen("clusters", NULL),
    Batch = chosen("batch", if (fit$settings$batch) "given" else "none"),
    `To correct` = chosen("correct"), `Integrated space` = chosen("space", NULL),
    Seed = fit$settings$seed
  )
  text <- text[!is.na(text)]
  html_table(data.frame(Choice = names(text), Value = text))
}

significance_text <- function(result) {
  tested <- !is.na(result$fdr)
  paste0(
    count_text(length(genes_under(result, significance))), " of the ",
    count_text(length(unique(result$gene[tested]))), " genes tested have an FDR under ",
    significance, "."
  )
}

# Rows of trajectoryGenes().
html_genes <- function(genes, most = 300L) {
  unit <- if (attr(genes, "settings")$scale == "counts") "log2 fold change" else "difference"
  explained_table(
    list(
      Gene = genes$gene, Symbol = genes$symbol, Lineage = genes$lineage, Versus = genes$versus,
      Effect = genes$effect, FDR = genes$fdr, Shape = genes$shape, Switch = genes$switch,
      Agreement = genes$agreement
    ),
    c(
      Effect = paste("The", unit, if (attr(genes, "settings")$test == "drivers") {
        "by which the gene is higher on Lineage than on all others."
      } else if (is.null(genes$versus)) {
        "between the curve's extremes: negative if it falls or dips."
      } else {
        "by which the gene is higher on Lineage than on Versus."
      }),
      Switch = "The pseudotime at which half of the change is done.",
      FDR = "The share of false findings to expect among the genes down to this one.",
      Agreement = "The share of the recommended candidates that give the same finding."
    ),
    most = most
  )
}

# The rows of compareConditions() that are not genes. Of abundance, only the significant windows.
select_cell_tests <- function(shifts) {
  is_significant <- (shifts$fdr < significance) %in% TRUE
  shifts[shifts$test != "gene" & (shifts$test != "abundance" | is_significant), ]
}

# Rows of compareConditions().
html_conditions <- function(shifts, most = 300L) {
  explained_table(
    list(
      Test = if (!all(shifts$test == "gene")) shifts$test, Gene = shifts$gene,
      Symbol = shifts$symbol, Lineage = shifts$lineage, Effect = shifts$effect, FDR = shifts$fdr,
      Contrast = shifts$contrast, From = shifts$from, To = shifts$to, Stretch = shifts$stretch,
      Samples = shifts$samples
    ),
    c(
      Test = paste(
        "Progression is the mean pseudotime of a sample's cells, fate a lineage's share, and",
        "abundance the fraction of cells between the pseudotimes From and To."
      ),
      Stretch = "The part of the lineage in which the conditions differ most clearly.",
      Effect = paste(
        "The value of the Contrast; for \"all\", the largest of the contrasts.",
        "For abundance and for counts of a gene it is a log2 fold change."
      ),
      Samples = "The replicates. The test counts samples, not cells."
    ),
    most = most, notes = shifts$note
  )
}

# Rows of groupMarkers().
html_markers <- function(markers, most = 300L) {
  explained_table(
    list(Pair = markers$Comp, Gene = markers$Gene, logFC = markers$logFC, FDR = markers$adj.p),
    c(
      logFC = "Positive if the gene is higher in the first of the pair, and negative if lower.",
      FDR = "The groups come from these same data, so it ranks genes but overstates the evidence."
    ),
    most = most
  )
}

normalisation_text <- function(fit) {
  method <- fit$origin$normalisation
  if (is.na(method)) {
    NA_character_
  } else if (method == "given") {
    "used as supplied, already normalised"
  } else {
    paste("normalised to", method)
  }
}
