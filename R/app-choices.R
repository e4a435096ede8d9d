# The tab that chooses escort()'s arguments.

choices_ui <- function(ns) {
  when_ready(
    ns, "Load some data first.",
    run_ui(ns),
    htmltools::div(
      class = "pair",
      htmltools::div(guidance_ui(ns), correction_ui(ns)), htmltools::div(grid_ui(ns), advice_ui(ns))
    )
  )
}

guidance_ui <- function(ns) {
  list(
    htmltools::h2("What you know of the cells"),
    html_hint(
      "Without a start or times, the direction is a guess, which you can turn after the run. Most",
      "of these choices need annotations, which you can add under Data."
    ),
    fields(
      select_control(ns, "root"),
      shown_if(ns, "by_label", several_control(ns, "root_labels")),
      shown_if(ns, "by_name", search_control(ns, "root_cells", "Names, with commas"))
    ),
    fields(select_control(ns, "ends"), shown_if(ns, "has_ends", several_control(ns, "end_labels"))),
    fields(
      select_control(ns, "time"),
      shown_if(ns, "has_stages", search_control(ns, "time_order", "Optional, with commas"))
    ),
    fields(select_control(ns, "clusters"))
  )
}

correction_ui <- function(ns) {
  programmes <- stats::setNames(gene_set_names, c("The cell cycle", "The mitochondrial share"))
  list(
    htmltools::h2("Corrections"),
    html_hint(
      "A batch is a run or a donor, and never a time point. An integrated space, such as Harmony's",
      "or scVI's, takes the place of all other corrections."
    ),
    fields(select_control(ns, "batch"), select_control(ns, "space")),
    ticks_control(ns, "correct", programmes),
    fields(several_control(ns, "covariates"))
  )
}

grid_ui <- function(ns) {
  typed <- function(id) shiny::textInput(ns(id), control_labels[[id]])
  number <- function(id, ...) shiny::numericInput(ns(id), control_labels[[id]], NA, ...)
  tick <- function(id) shiny::checkboxInput(ns(id), control_labels[[id]], width = "100%")
  fitters <- c(builtin_method, if (nzchar(system.file(package = "slingshot"))) "slingshot")
  list(
    htmltools::h2("Candidates"),
    html_hint("Every combination is fitted and ranked. Separate several values with commas."),
    ticks_control(ns, "methods", names(embedding_columns)),
    fields(typed("genes"), several_control(ns, "metric", c("default", proximityMetrics()))),
    shown_if(ns, "has_embeddings", ticks_control(ns, "embeddings", inline = FALSE)),
    folded(
      "More choices",
      id = ns("more"),
      fields(
        several_control(ns, "normalization", normalizations), lapply(typed_choices[-1L], typed),
        several_control(ns, "trajectory", fitters), number("resamples", min = 0, max = 100),
        number("sampleSize", min = min_sample_size), number("seed", min = 0)
      ),
      tick("graph")
    ),
    tick("force")
  )
}

advice_ui <- function(ns) {
  list(
    htmltools::h2("Metric advice"),
    html_hint("Which distances best recovered the populations in real, labelled data."),
    event_button(ns("advise"), "Suggest metrics"),
    shiny::uiOutput(ns("advice"))
  )
}

choices_server <- function(id, app) {
  shiny::moduleServer(id, function(input, output, session) {
    record <- app$record
    options <- settled(choice_options(record$data, record$choices))
    stages <- function() {
      if (!record$choices$time %in% record$data$numbers) labels_of(record$data, record$choices$time)
    }
    flag(output, "ready", !is.null(record$data))
    flag(output, "by_label", length(options()$root_labels) > 0L)
    flag(output, "by_name", record$choices$root == "cells")
    flag(output, "has_ends", nzchar(record$choices$ends))
    flag(output, "has_stages", length(stages()) > 0L)
    flag(output, "has_embeddings", length(options()$embeddings) > 0L)
    run_server(output, app)

    listed <- names(shiny::isolate(options()))
    lapply(setdiff(names(first_choices()), "values"), function(id) {
      update <- switch(id, embeddings = shiny::updateCheckboxGroupInput, shiny::updateSelectInput)
      choice_control(session, app, id, if (id %in% listed) function() options()[[id]], update)
    })
    suggest_names(session, "root_cells", function() record$data$cells)
    suggest_names(session, "time_order", stages)

    shiny::observeEvent(input$advise, seek_advice(app))
    shiny::observeEvent(input$take, reporting(app, if (!is.null(record$advice)) take_advice(app)))
    output$advice <- shiny::renderUI({
      advice <- shiny::req(record$advice)
      list(
        html_list(utils::capture.output(print(advice$profile))),
        htmltools::p(sprintf(
          "Best first: %s, on the %s most variable genes.",
          toString(advice$metrics), count_text(advice$genes)
        )),
        event_button(session$ns("take"), "Add them to the candidates")
      )
    })
  })
}

choice_control <- function(session, app, id, ...) {
  get <- function() {
    value <- app$record$choices[[id]]
    if (id == "root_cells") toString(value) else value
  }
  # What only repeats the record must not pass for a change of it.
  set <- function(value) {
    if (!identical(as.character(value), as.character(get()))) set_choice(app, id, value)
  }
  bind_control(session, id, get, set, ...)
}
