# The tab that compares candidates.

ranking_ui <- function(ns) {
  when_ready(
    ns, needs_trajectory,
    htmltools::h2("Which candidate?"),
    shiny::uiOutput(ns("table")),
    shown_if(
      ns, "fitted",
      htmltools::div(class = "narrow", plot_output(ns("ranking"))),
      fields(select_control(ns, "candidate"), colour_ui(ns)),
      plot_output(ns("candidates")),
      sensitivity_ui(shiny::NS(ns("sensitivity")))
    )
  )
}

ranking_server <- function(id, app) {
  shiny::moduleServer(id, function(input, output, session) {
    shown <- shown_fit(app)
    fit <- shown$fitted
    flag(output, "ready", NROW(shown$fit()$candidates) > 0L)
    flag(output, "fitted", length(shown$fit()$trajectories) > 0L)
    output$table <- shiny::renderUI(html_ranking(with_app_notes(shiny::req(shown$fit()))))
    candidate <- candidate_control(session, app, shown$fit, paste("All, up to", max_panels))
    coloured <- colour_control(session, app, fit, "Pseudotime")
    render_fit_plot(session, "candidates", "candidates", function() {
      c(coloured(), list(candidates = candidate()))
    })
    render_fit_plot(session, "ranking", "ranking", function() list(fit = fit()))
    sensitivity_server("sensitivity", app, fit)
  })
}

sensitivity_ui <- function(ns) {
  list(
    htmltools::h2("How much does the choice change pseudotime?"),
    htmltools::p(shiny::textOutput(ns("summary"), inline = TRUE)),
    htmltools::div(class = "narrow", plot_output(ns("pseudotime"))),
    htmltools::h2("And a gene's trend?"),
    fields(search_control(ns, "gene", "The most variable")),
    plot_output(ns("trend"))
  )
}

sensitivity_server <- function(id, app, fit) {
  shiny::moduleServer(id, function(input, output, session) {
    output$summary <- shiny::renderText(sensitivity_text(fit()))
    gene_control(session, app)
    render_fit_plot(session, "pseudotime", "pseudotime", function() list(fit = fit()))
    render_fit_plot(session, "trend", "trend", function() list(fit = fit(), gene = app$record$gene))
  })
}
