# The panel that reads an upload again in another way, or removes it. Settings belong to one
# upload, so the next file's layout is found anew.

reading_settings <- c("cells", "dec", "encoding", "ignore", "layer", "columns")

reading_ui <- function(ns) {
  encodings <- c("UTF-8" = "", "windows-1252", "macintosh", "UTF-16")
  result <- c("Found out" = "")
  folded(
    "How to read a file",
    id = ns("reading"),
    fields(
      select_control(ns, "file"),
      shown_if(
        ns, "gene_table", select_control(ns, "cells", c(result, Columns = "columns", Rows = "rows"))
      ),
      shown_if(ns, "table", select_control(ns, "dec", c(result, Point = ".", Comma = ","))),
      shown_if(ns, "table", select_control(ns, "encoding", encodings)),
      shown_if(ns, "gene_table", shiny::textInput(
        ns("ignore"), control_labels[["ignore"]],
        placeholder = "Headings, or \"none\""
      )),
      shown_if(ns, "layered", search_control(ns, "layer", "The counts"))
    ),
    shown_if(ns, "coordinates", ticks_control(ns, "columns")),
    htmltools::div(
      class = "buttons", event_button(ns("again"), "Read it again"),
      shown_if(ns, "removable", event_button(ns("remove"), "Remove it"))
    )
  )
}

# The uploads by their folders' names, the latest first.
record_uploads <- function(record) {
  uploads <- Filter(length, c(list(record$refused), rev(lapply(record$sources, `[[`, "upload"))))
  names(uploads) <- basename(vapply(uploads, `[[`, "", "folder"))
  uploads[!duplicated(names(uploads))]
}

reading_server <- function(session, app) {
  record <- app$record
  input <- session$input
  output <- session$output
  uploads <- settled(record_uploads(record))
  # A new upload is the one that the panel is about.
  shiny::observeEvent(names(uploads())[1L], app$view$file <- NULL, ignoreInit = TRUE, priority = 9)
  picked <- function() c(intersect(app$view$file, names(uploads())), names(uploads()), "")[1L]
  upload <- settled(uploads()[[picked()]])
  source <- function() {
    Find(function(one) identical(one$upload$folder, upload()$folder), record$sources)
  }
  bind_control(session, "file", picked, function(value) app$view$file <- value, function() {
    labels <- vapply(uploads(), `[[`, "", "main", USE.NAMES = FALSE)
    stats::setNames(as.character(names(uploads())), rev(make.unique(rev(labels), sep = " ")))
  })

  format <- function() file_format(upload()$main %||% "")
  is_matrix <- function() isTRUE(upload()$box %in% c("expression", "normalised"))
  flag(output, "uploaded", !is.null(upload()))
  flag(output, "table", format() == "table")
  flag(output, "gene_table", is_matrix() && format() == "table")
  flag(output, "layered", is_matrix() && format() %in% c("hdf5", "rds"))
  flag(output, "coordinates", length(source()$embedding$numbers) > 0L)
  flag(output, "removable", !is.null(source()) && upload()$slot != "expression")

  # The message names this panel's controls.
  shiny::observe(if (!is.null(record$refused) && !app$status$busy) {
    session$sendCustomMessage("escortr-unfold", session$ns("reading"))
  })

  # What the panel holds until the file is read again.
  draft <- shiny::reactiveVal()
  shiny::observeEvent(list(upload(), source()$embedding), priority = 8, {
    draft(reading_draft(upload()$reading, source()$embedding$columns))
  })
  lapply(reading_settings, function(id) {
    bind_control(
      session, id, function() draft()[[id]],
      function(value) draft(replace(draft(), id, list(value %||% character()))),
      if (id == "columns") function() as.character(source()$embedding$numbers),
      update_ticks
    )
  })
  suggest_names(session, "layer", function() record$data$layers[[upload()$slot]])

  shiny::observeEvent(input$again, if (!is.null(upload())) {
    load_upload(app, replace(upload(), "reading", list(reader_arguments(draft()))))
  })
  shiny::observeEvent(input$remove, if (isTRUE(source()$upload$slot != "expression")) {
    change_source(app, upload()$slot, NULL)
  })
}

update_ticks <- function(...) {
  shiny::updateCheckboxGroupInput(..., inline = TRUE)
}

reading_draft <- function(reading, columns) {
  draft <- lapply(rlang::set_names(reading_settings), function(id) toString(reading[[id]]))
  if (identical(reading$ignore, character())) {
    draft$ignore <- "none"
  }
  replace(draft, "columns", list(as.character(columns)))
}

reader_arguments <- function(draft) {
  arguments <- Filter(function(value) any(nzchar(trimws(value))), draft)
  if (!is.null(arguments$ignore)) {
    arguments$ignore <- setdiff(listed_names(arguments$ignore, character()), "none")
  }
  arguments
}
