# The sections of the report. `view` holds the user's `colour` and `gene` as plot() takes them,
# and the `labels` that cells are then coloured by.

report_section <- function(title, ...) {
  htmltools::tags$section(htmltools::h2(title), ...)
}

report_part <- function(title, ...) {
  if (length(Filter(length, list(...))) > 0L) list(htmltools::h3(title), ...)
}

report_trajectory <- function(fit, view) {
  best <- names(fit$trajectories)[1L]
  report_section(
    "The trajectory",
    htmltools::p(
      "Pseudotime orders the cells from 0, at the start, to 1. It measures change in expression,",
      "not hours or days."
    ),
    fit_figure(fit, "tree", view),
    if (!is.null(measured_ends(fit))) list(html_ends(fit), html_list(branch_sentences(fit))),
    report_part(
      paste("On the embedding", fit$trajectories[[best]]$drawnOn %||% best),
      fit_figure(fit, "candidates", view, rows_width, candidates = best)
    ),
    report_part("Fates", if (NCOL(fit$fates) > 1L) fit_figure(fit, "fates")),
    report_part("Where else could it start?", if (!is.null(fit$starts)) html_starts(fit))
  )
}

listed_genes <- 25L

report_genes <- function(genes) {
  result <- genes_under(genes, significance)
  titles <- c(
    along = "Genes that change along the trajectory",
    between = "Genes that differ between lineages",
    branch = "Genes that differ just after a branch point"
  )
  report_section(
    titles[[attr(genes, "settings")$test]],
    htmltools::p(significance_text(genes)),
    html_genes(genes, listed_genes),
    if (length(result) > 0L) {
      list(
        trends_figure(genes, utils::head(result, 6L)),
        report_figure("The genes' scaled curves, ordered by where they peak", function(width) {
          rows <- min(length(result), 50L)
          list(plot = plot(genes, "heatmap") + legend_below(), height = 130 + 12 * rows)
        })
      )
    }
  )
}

trends_figure <- function(result, genes, rows = NULL) {
  report_figure("The first genes' expression along pseudotime", function(width) {
    layout <- panel_grid(length(genes), width, 170L)
    list(
      plot = plot(result, "trends", genes = genes, columns = layout$columns),
      height = 40 + if (is.null(rows)) layout$height else 120 + 130 * rows
    )
  })
}

report_conditions <- function(shifts) {
  of_genes <- shifts$test == "gene"
  lineages <- length(unique(attr(shifts, "samples")$lineage))
  figure <- function(type) {
    report_figure(sample_plots[[type]], function(width) {
      layout <- panel_grid(lineages, width)
      list(plot = plot(shifts, type, columns = layout$columns), height = layout$height)
    })
  }
  result <- utils::head(genes_under(shifts[of_genes, ], significance), 4L)
  report_section(
    "Conditions",
    lapply(describe_design(attr(shifts, "design")), htmltools::p),
    if (nrow(select_cell_tests(shifts)) > 0L) html_conditions(select_cell_tests(shifts)),
    if (NROW(attr(shifts, "densities")) > 0L) figure("density"),
    if (lineages > 1L) figure("fates"),
    if (NROW(attr(shifts, "abundance")) > 0L) figure("abundance"),
    report_part("Their genes", if (any(of_genes)) {
      list(
        htmltools::p(significance_text(shifts[of_genes, ])),
        if (length(result) > 0L) {
          list(
            html_conditions(shifts[of_genes, ], listed_genes),
            trends_figure(shifts, result, if (lineages > 1L) length(result))
          )
        }
      )
    })
  )
}

report_step1 <- function(fit, view, markers) {
  half <- report_width %/% 2L - 10L
  stopped <- length(fit$trajectories) == 0L
  report_section(
    "Step 1: is there a trajectory?",
    htmltools::p(
      "A trajectory needs cells that are joined without a gap, and that vary by more than",
      "sequencing depth and noise."
    ),
    if (!stopped) html_list(verdict_evidence(fit)),
    htmltools::div(
      class = "pair",
      fit_figure(fit, "step1", list(), half), fit_figure(fit, "signal", list(), half)
    ),
    if (stopped && !is.null(view$colour)) fit_figure(fit, "step1", view, rows_width),
    report_part("The groups", if (fit$verdict == "disconnected") html_groups(fit)),
    report_part("The genes that separate them", if (!is.null(markers)) html_markers(markers)),
    report_part("What was corrected", html_corrections(fit)),
    report_part("The most variable genes", if (fit$verdict == "homogeneous") {
      html_table(variable_gene_table(utils::head(fit$genes, 20L)))
    })
  )
}

variable_gene_table <- function(genes) {
  list2DF(list(
    Gene = genes[["symbol"]] %||% rownames(genes),
    Mean = genes$mean, Variance = genes$total, `Beyond noise` = genes$bio,
    FDR = genes$FDR
  ))
}

report_ranking <- function(fit, view) {
  fitted <- length(fit$trajectories)
  report_section(
    "Steps 2 and 3: which candidate?",
    htmltools::p("A candidate is one way to fit the trajectory: its genes, embedding and method."),
    if (fitted > 0L) fit_figure(fit, "ranking", list(), rows_width),
    html_ranking(fit),
    if (fitted > max_panels) html_hint("The plots show the best", max_panels, "candidates."),
    if (fitted > 1L) fit_figure(fit, "candidates", view)
  )
}

report_sensitivity <- function(fit, view) {
  report_section(
    "How much does the choice matter?",
    htmltools::p(sensitivity_text(fit)),
    fit_figure(fit, "pseudotime", list(), rows_width),
    htmltools::h3(paste("The trend of", chosen_gene(fit, view$gene)$name)),
    fit_figure(fit, "trend", view["gene"])
  )
}
