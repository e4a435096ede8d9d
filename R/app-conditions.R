# The tab that compares conditions along the trajectory.

conditions_ui <- function(ns) {
  when_ready(
    ns, needs_trajectory,
    htmltools::h2("Do conditions differ?"),
    html_hint(
      "Choose the annotations that hold each cell's condition and its sample: the donor, animal or",
      "culture. Samples are the replicates, so without them there are no p-values. You can add",
      "annotations under Data, without running again."
    ),
    fields(
      select_control(ns, "condition"), select_control(ns, "sample"),
      search_control(ns, "condition_order", "Optional, with commas"),
      select_control(ns, "candidate"),
      htmltools::div(event_button(ns("compare"), "Compare", class = "btn-primary"))
    ),
    shown_if(
      ns, "found",
      shiny::uiOutput(ns("shifts")),
      plot_output(ns("density")),
      shown_if(ns, "branches", plot_output(ns("fates"))),
      plot_output(ns("abundance")),
      htmltools::h2("Genes that differ at the same pseudotime"),
      htmltools::div(class = "long-table", shiny::uiOutput(ns("table"))),
      download_button(ns("file"), "Download all tests"),
      htmltools::h2("Trends"),
      fields(search_control(ns, "drawn", "The first four")),
      plot_output(ns("trends"))
    )
  )
}

conditions_server <- function(id, app) {
  shiny::moduleServer(id, function(input, output, session) {
    record <- app$record
    fit <- shown_fit(app)$fit
    found <- shown_finding(app, "conditions")
    flag(output, "ready", length(fit()$trajectories) > 0L)
    flag(output, "found", !is.null(found()))
    flag(output, "branches", "fate" %in% found()$test)

    annotation <- function(id, none) {
      view_control(session, app, id, options = function() or_none(names(record$data$labels), none))
    }
    condition <- annotation("condition", "Choose one")
    sample <- annotation("sample", "One per condition")
    order <- view_control(session, app, "condition_order")
    suggest_names(session, "condition_order", function() labels_of(record$data, condition()))
    candidate <- candidate_control(session, app, fit)
    shiny::observeEvent(input$compare, reporting(app, {
      asked <- Filter(length, list(
        condition = condition_code(record$data, condition(), order()),
        sample = if (nzchar(sample())) sample(), candidate = candidate()
      ))
      add_finding(app, "Comparing conditions", key = asked, function(result, data) {
        call_step("conditions", "compareConditions", quote(fit), !!!asked, !!!data)
      })
    }))
    condition_outputs(session, app, function() shiny::req(found()))
  })
}

condition_code <- function(data, column, order) {
  if (!nzchar(column)) {
    abort_input("Choose the annotation that holds the {.arg condition}.")
  }
  levels <- known_names(order, labels_of(data, column), "condition_order")
  if (length(levels) > 0L) factor_code(data, column, levels) else column
}

# The controls may have moved on since.
condition_summary <- function(shifts) {
  samples <- attr(shifts, "samples")
  paste0(
    "The conditions ", first_few(levels(samples$condition)), " in the samples ",
    first_few(unique(samples$sample)), ", on the candidate ",
    first_few(attr(shifts, "settings")$candidate), ":"
  )
}

condition_outputs <- function(session, app, shifts) {
  output <- session$output
  genes <- function() shifts()[shifts()$test == "gene", ]
  output$shifts <- shiny::renderUI(
    list(
      lapply(
        c(describe_design(attr(shifts(), "design")), condition_summary(shifts())), htmltools::p
      ),
      html_conditions(select_cell_tests(shifts()))
    )
  )
  output$table <- shiny::renderUI(
    list(htmltools::p(significance_text(genes())), html_conditions(genes()))
  )
  output$file <- csv_download("conditions.csv", shifts)

  lineages <- function() unique(attr(shifts(), "samples")$lineage)
  layout <- function(width) panel_grid(length(lineages()), width)
  lapply(names(sample_plots), function(type) {
    draw <- function(width) plot(shifts(), type, columns = layout(width)$columns)
    render_plot(session, type, draw, function(width) layout(width)$height, sample_plots[[type]])
  })

  named <- drawn_genes(session, app)
  drawn <- function() named() %||% utils::head(unique(genes()$gene), 4L)
  render_plot(
    session, "trends", function(width) plot(shifts(), genes = drawn(), columns = 1L),
    function(width) 140 + 150 * length(drawn()), "Each gene's expression in each condition"
  )
}
