# The report's methods paragraph, settings and references.

report_methods <- function(fit, genes, conditions) {
  sentences <- c(methods_sentences(fit), finding_methods(genes, conditions))
  report_section(
    "Methods",
    htmltools::p(class = "methods", paste(sentences, collapse = " ")),
    report_part("The data and the choices", html_choices(fit)),
    if (nrow(fit$candidates) > 0L) {
      list(htmltools::h3("Settings of each candidate"), html_table(candidate_settings(fit)))
    },
    htmltools::h3("References"),
    html_list(references[cited_works(fit)]),
    html_hint(
      "Written on", format(Sys.Date()), "by escortr", utils::packageVersion("escortr"), "in",
      paste0(R.version.string, ".")
    )
  )
}

methods_sentences <- function(fit) {
  settings <- fit$settings
  c(
    sprintf(
      paste(
        "We analysed %s cells and %s genes with escortr %s (seed %d), which implements the Escort",
        "framework (Dong et al. 2024)."
      ),
      count_text(nrow(fit$cells)), count_text(nrow(fit$genes)), settings$package_version,
      settings$seed
    ),
    origin_sentences(fit),
    if (length(fit$empty) > 0L) {
      paste("We set aside", count_text(length(fit$empty)), "empty cells or droplets.")
    },
    if (!is.na(fit$origin$normalisation)) paste0("Expression was ", normalisation_text(fit), "."),
    "Genes were ranked by their variance beyond the trend with the mean.",
    correction_methods(fit),
    describe_params(settings$params),
    "The cells were tested for gaps between clusters and for structure beyond sequencing depth.",
    verdict_headline(fit),
    if (nrow(fit$candidates) > 0L) c(candidate_sentences(fit), ranking_sentences(fit)),
    sampling_sentence(fit)
  )
}

finding_methods <- function(genes, conditions) {
  on_candidate <- function(result) paste0(first_few(attr(result, "settings")$candidate), ".")
  c(
    if (!is.null(genes)) {
      paste(
        "Genes were tested with",
        if (attr(genes, "settings")$scale == "counts") "negative-binomial",
        "splines, against a pseudotime found without the tested gene, on the candidate",
        on_candidate(genes)
      )
    },
    if (!is.null(conditions)) {
      c(
        paste("Conditions were compared with samples as replicates, on", on_candidate(conditions)),
        describe_design(attr(conditions, "design"))
      )
    }
  )
}

correction_methods <- function(fit) {
  words <- c(
    batch = "batch (by mutual nearest neighbours)", covariates = "our covariates",
    mitochondria = "mitochondrial share", cell_cycle = "the cell cycle"
  )
  corrected <- unname(words[names(which(!is.na(fit$evidence$removed)))])
  if (fit$settings$space) {
    "We supplied integrated components as the cells' states."
  } else if (length(corrected) > 0L) {
    cli::pluralize("The principal components were corrected for {corrected}.")
  }
}

candidate_sentences <- function(fit) {
  rows <- fit$candidates[fit$candidates$method != "graph", ]
  own <- rows$method == "supplied"
  genes <- sort(unique(rows$genes[!own]))
  genes <- ifelse(genes <= 1, paste0(100 * genes, "%"), vapply(genes, count_text, ""))
  metrics <- setdiff(rows$metric, c(NA, "default"))
  fits <- setdiff(rows$trajectory, "supplied")
  described <- c(
    escortr = "a spanning tree and principal curves, after Slingshot (Street et al. 2018)",
    slingshot = "Slingshot (Street et al. 2018)"
  )
  fits <- ifelse(fits %in% names(described), described[fits], paste("the method", fits))
  c(
    if (fit$verdict != "trajectory") "Trajectories were fitted in spite of that.",
    cli::pluralize("We compared {nrow(fit$candidates)} candidate{?s}."),
    if (!all(own)) {
      cli::pluralize(
        "The cells were embedded by {unique(rows$method[!own])}, on the top {genes} of the genes."
      )
    },
    if (length(metrics) > 0L) cli::pluralize("Distances included {metrics} (Watson et al. 2022)."),
    if (any(own)) paste0("We supplied ", first_few(rows$name[own], 10L), " ourselves."),
    if (length(fits) > 0L) cli::pluralize("Trajectories were fitted by {fits}."),
    if (fit$settings$graph) "One was fitted on the cells' neighbour graph, in all its dimensions.",
    if (fit$settings$root_guessed) {
      "The root was guessed from the data."
    } else if (length(fit$trajectories) > 0L) {
      paste0("The root was ", root_text(fit), ".")
    }
  )
}

ranking_sentences <- function(fit) {
  best <- fit$candidates[1L, ]
  resamples <- fit$settings$resamples
  c(
    paste0(
      "Candidates were ranked by support, their expected agreement with the true order of the ",
      "cells", if (!is.na(best$lower)) ", with 90% intervals",
      if (!is.na(best$lower) && resamples > 0L) {
        paste(" that also cover", resamples, "refits on resampled cells")
      },
      "."
    ),
    if (is.na(fit$recommended)) {
      "No candidate was recommended."
    } else {
      sprintf(
        "The best was %s, with a support of %.2f (%.2f to %.2f).",
        first_few(best$name), best$support, best$lower, best$upper
      )
    }
  )
}

candidate_settings <- function(fit) {
  choices <- c("name", "method", "genes", setting_names(), "trajectory", trajectory_names())
  table <- fit$candidates[intersect(choices, names(fit$candidates))]
  list2DF(lapply(Filter(function(column) !all(is.na(column)), table), as.character))
}

cited_works <- function(fit) {
  rows <- fit$candidates
  c(
    "dong",
    if (any(rows$trajectory %in% c(builtin_method, "slingshot"))) "street",
    if (!all(rows$metric %in% c(NA, "default"))) "watson"
  )
}

references <- c(
  dong = paste(
    "Dong X, Leary JR, Yang C, Brusko MA, Brusko TM, Bacher R (2024). Data-driven selection of",
    "analysis decisions in single-cell RNA-seq trajectory inference. Briefings in Bioinformatics.",
    "doi:10.1093/bib/bbae216"
  ),
  street = paste(
    "Street K et al. (2018). Slingshot: cell lineage and pseudotime inference for single-cell",
    "transcriptomics. BMC Genomics 19, 477."
  ),
  watson = paste(
    "Watson ER, Mora A, Taherian Fard A, Mar JC (2022). How does the structure of data impact",
    "cell-cell similarity? Briefings in Bioinformatics. doi:10.1093/bib/bbac387"
  )
)
