# The tab for the genes that change along the trajectory.

gene_tests <- c(
  "change along a lineage" = "along", "differ between lineages" = "between",
  "differ just after a branch" = "branch", "drive one fate" = "drivers"
)

genes_ui <- function(ns) {
  when_ready(
    ns, needs_trajectory,
    htmltools::h2("Which genes change?"),
    fields(
      select_control(ns, "test", gene_tests), select_control(ns, "candidate"),
      several_control(ns, "lineages"),
      htmltools::div(event_button(ns("find"), "Find genes", class = "btn-primary"))
    ),
    html_hint("With no lineage chosen, all are tested."),
    shown_if(
      ns, "found",
      htmltools::div(class = "long-table", shiny::uiOutput(ns("table"))),
      download_button(ns("file"), "Download all genes"),
      htmltools::h2("Trends"),
      fields(search_control(ns, "drawn", "The first six")),
      shiny::uiOutput(ns("rows")),
      plot_output(ns("trends")),
      htmltools::h2("The 50 clearest, by where they peak"),
      plot_output(ns("heatmap"))
    )
  )
}

genes_server <- function(id, app) {
  shiny::moduleServer(id, function(input, output, session) {
    fit <- shown_fit(app)$fit
    found <- shown_finding(app, "genes")
    genes <- function() shiny::req(found())
    flag(output, "ready", length(fit()$trajectories) > 0L)
    flag(output, "found", !is.null(found()))

    test <- view_control(session, app, "test", gene_tests[[1L]])
    candidate <- candidate_control(session, app, fit)
    lineages <- view_control(session, app, "lineages", character(), function() {
      fitted <- fit()$trajectories
      name <- c(intersect(candidate(), names(fitted)), names(fitted))[1L]
      as.character(if (!is.null(name)) names(fitted[[name]]$pse))
    })
    shiny::observeEvent(input$find, {
      asked <- Filter(length, list(test = test(), lineages = lineages(), candidate = candidate()))
      add_finding(app, "Finding the genes", key = asked, function(result, data) {
        call_step("genes", "trajectoryGenes", quote(fit), !!!data, !!!asked)
      })
    })

    output$table <- shiny::renderUI(list(htmltools::p(gene_summary(genes())), html_genes(genes())))
    output$file <- csv_download("trajectory-genes.csv", genes)
    named <- drawn_genes(session, app)
    output$rows <- shiny::renderUI(if (length(named()) > 0L) {
      html_genes(genes()[genes()$gene %in% named(), ])
    })
    drawn <- function() named() %||% utils::head(genes()$gene, 6L)
    layout <- function(width) panel_grid(length(drawn()), width, 160L)
    render_plot(
      session, "trends",
      function(width) plot(genes(), genes = drawn(), columns = layout(width)$columns),
      function(width) 40 + layout(width)$height, "Each gene's expression along each lineage"
    )
    render_plot(
      session, "heatmap", function(width) plot(genes(), "heatmap") + legend_below(),
      function(width) 680, "The genes' expression along each lineage, from lowest to highest"
    )
  })
}

gene_summary <- function(genes) {
  settings <- attr(genes, "settings")
  paste0(
    "Genes that ", names(gene_tests)[gene_tests == settings$test], ", on the candidate ",
    first_few(settings$candidate), ": ", significance_text(genes)
  )
}

max_drawn_genes <- 12L

# Returns a function for outputs, which gives the ids of the genes that the visitor names, or NULL.
drawn_genes <- function(session, app) {
  text <- view_control(session, app, "drawn", key = "drawn")
  suggest_names(session, "drawn", function() names(app$record$data$genes))
  function() {
    ids <- tryCatch(
      gene_ids(text(), app$record$data, "drawn", max_drawn_genes),
      escortr_error = function(error) shiny::validate(app_message(error))
    )
    if (length(ids) > 0L) unname(ids)
  }
}
