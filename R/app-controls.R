# Controls, and how they are tied to the record. A control holds nothing of its own: it writes what
# the visitor sets, and shows what the record then says.

# `get` gives the value that the control `id` must show, and `set` takes the visitor's. `options`
# gives those of a list, which `update` puts in place.
bind_control <- function(session, id, get, set, options = NULL, update = shiny::updateSelectInput) {
  input <- session$input
  # The page's first values are not the visitor's.
  shiny::observeEvent(
    input[[id]], set(input[[id]]),
    ignoreNULL = FALSE, ignoreInit = TRUE, priority = 20
  )
  if (!is.null(options)) {
    offered <- settled(options())
    shiny::observeEvent(offered(), priority = 5, {
      update(session, id, choices = offered(), selected = get())
    })
  }
  shiny::observe({
    value <- get()
    if (!identical(as.character(value), as.character(shiny::isolate(input[[id]])))) {
      session$sendInputMessage(id, list(value = value))
    }
  })
}

# A control of the visitor's view. Returns a function that gives its value: `default`, while the
# visitor's is not among the `options`.
view_control <- function(session, app, id, default = "", options = NULL, key = session$ns(id),
                         ...) {
  get <- settled({
    value <- app$view[[key]] %||% default
    value <- if (is.null(options)) value else intersect(value, options())
    if (length(value) > 0L) value else default
  })
  bind_control(session, id, get, function(value) app$view[[key]] <- value, options, ...)
  get
}

# A function that gives the value of `code`, and tells its readers only of real changes.
settled <- function(code) {
  code <- rlang::enquo(code)
  value <- shiny::reactiveVal(shiny::isolate(rlang::eval_tidy(code)))
  shiny::observe(value(rlang::eval_tidy(code)), priority = 10)
  function() value()
}

# Offers the `known` names that are like the last one being typed in the search_control() `id`.
suggest_names <- function(session, id, known) {
  typing <- paste0(id, "_typing")
  shiny::observeEvent(session$input[[typing]], {
    text <- session$input[[typing]]
    last <- trimws(sub(".*,", "", text))
    before <- if (grepl(",", text, fixed = TRUE)) sub(",[^,]*$", ", ", text)
    result <- paste0(before, matching_names(last, as.character(known())), recycle0 = FALSE)
    session$sendInputMessage(id, list(options = I(result)))
  })
}

select_control <- function(ns, id, options = character()) {
  shiny::selectInput(ns(id), control_labels[[id]], options, selectize = FALSE)
}

several_control <- function(ns, id, options = character()) {
  shiny::selectInput(ns(id), control_labels[[id]], options, multiple = TRUE)
}

ticks_control <- function(ns, id, options = character(), inline = TRUE) {
  shiny::checkboxGroupInput(ns(id), control_labels[[id]], options, inline = inline, width = "100%")
}

# Text with suggestions, which takes effect as typed on Enter or on leaving it. See app.js.
search_control <- function(ns, id, placeholder = "Type to search") {
  tags <- htmltools::tags
  list_id <- ns(paste0(id, "_list"))
  htmltools::div(
    id = ns(id), class = "form-group shiny-input-container search",
    tags$label(control_labels[[id]], tags$input(
      type = "text", class = "form-control", list = list_id, placeholder = placeholder,
      autocomplete = "off", spellcheck = "false"
    )),
    tags$datalist(id = list_id)
  )
}

# Shiny puts the real input far above the page, to where the keyboard's focus would scroll.
file_control <- function(ns, id, multiple = TRUE) {
  control <- shiny::fileInput(ns(id), control_labels[[id]], multiple, width = "100%")
  inputs <- htmltools::tagQuery(control)$find("input")
  inputs$filter(".form-control")$addAttrs(tabindex = "-1", `aria-hidden` = "true")
  inputs$removeAttrs("style")$allTags()
}

# app.js turns a click into an event of the input `id`, with `value`. Such a button can be drawn
# anew without that counting as a click.
event_button <- function(id, label, value = "", class = "btn-default", ...) {
  htmltools::tags$button(
    label,
    type = "button", class = paste("btn", class), `data-sends` = id, `data-value` = value, ...
  )
}

# Nothing above it may move as the server answers: a click would land where it no longer is.
run_ui <- function(ns) {
  label <- list("Run", shiny::textOutput(ns("part"), inline = TRUE))
  htmltools::div(
    class = "run-row",
    event_button("run", label, class = "btn-primary btn-lg run"), shiny::textOutput(ns("plan"))
  )
}

run_server <- function(output, app) {
  record <- app$record
  output$part <- shiny::renderText(if (record$shown != all_cells) paste("on", record$shown))
  output$plan <- shiny::renderText(if (!is.null(record$data)) {
    tryCatch(plan_text(record), error = app_message)
  })
}

plan_text <- function(record) {
  run_request(record)
  choices <- record$choices
  root <- switch(choices$root, cells = choices$root_cells, choices$root_labels)
  named <- list(
    root = if (length(root) > 0L) root else root_column(choices), ends = choices$end_labels
  )
  named <- c(named, choices[c("time", "batch", "covariates", "space", "clusters")])
  named <- Filter(function(value) any(nzchar(value)), named)
  parts <- paste0(control_labels[names(named)], ": ", vapply(named, first_few, "", 3L))
  count <- counted(chosen_grid(choices)$count, "candidate")
  paste0(c(paste(count, "for", record$sources$expression$label), parts[lengths(named) > 0L]), ".")
}
