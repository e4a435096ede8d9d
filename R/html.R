# A result as pieces of HTML, for the report and the app. htmltools escapes all text.

www_file <- function(name) {
  system.file("www", name, package = "escortr", mustWork = TRUE)
}

html_list <- function(items) {
  if (length(items) > 0L) htmltools::tags$ul(lapply(unname(items), htmltools::tags$li))
}

html_hint <- function(...) {
  htmltools::p(class = "hint", paste(...))
}

# The first `most` rows. Numbers are aligned, and NA is left blank. A row's entry in `notes` stands
# under its first cell, where it is in view at any width.
html_table <- function(table, row_classes = NULL, most = 300L, notes = NULL) {
  tags <- htmltools::tags
  shown <- utils::head(table, most)
  align <- ifelse(vapply(shown, is.numeric, logical(1)), "number", "text")
  notes <- utils::head(as.character(notes %||% NA), most)
  below <- ifelse(is.na(notes), "", paste0("<small>", htmltools::htmlEscape(notes), "</small>"))
  # One string per row, as a tag per cell is slow.
  cells <- Map(function(column, class, name, first) {
    text <- htmltools::htmlEscape(ifelse(is.na(column), "", table_text(column, name)))
    long <- ifelse(nchar(text) > 20L, " long", "")
    text <- paste0(text, if (first) below else "", recycle0 = TRUE)
    paste0("<td class=\"", class, long, "\">", text, "</td>", recycle0 = TRUE)
  }, shown, align, names(shown), seq_along(shown) == 1L)
  rows <- do.call(paste0, unname(cells))
  htmltools::tagList(
    tags$div(class = "scrolls", tabindex = 0L, tags$table(
      class = "figures",
      tags$thead(tags$tr(unname(Map(tags$th, names(shown), class = align)))),
      tags$tbody(lapply(seq_along(rows), function(i) {
        tags$tr(class = row_classes[i], htmltools::HTML(rows[i]))
      }))
    )),
    if (nrow(table) > most) html_hint("The first", most, "of", count_text(nrow(table)), "rows.")
  )
}

p_value_headings <- c("p", "adj.p", "pvalue", "p.value", "p.adjust", "fdr")

table_text <- function(column, heading = "") {
  if (is.logical(column)) {
    return(ifelse(column, "yes", "no"))
  }
  if (!is.double(column)) {
    return(as.character(column))
  }
  tiny <- column != 0 & abs(column) < 0.001 & !is.na(column)
  text <- sprintf(ifelse(tiny, "%.1e", "%.3f"), column)
  # No p-value is 0: it has fallen below what a number can hold.
  replace(text, which(column < 1e-300 & tolower(heading) %in% p_value_headings), "<1e-300")
}

# All that a reader must know before using the result.
html_verdict <- function(fit, details = key_details(fit)) {
  shape <- shape_text(fit)
  htmltools::div(
    class = paste("verdict", if (is.na(fit$recommended)) "stop" else "go"),
    htmltools::p(class = "headline", verdict_headline(fit)),
    lapply(c(origin_sentences(fit), shape$lead), htmltools::p),
    html_list(shape$ends),
    htmltools::p(class = "conclusion", conclusion(fit)),
    html_list(details)
  )
}

key_details <- function(fit) {
  if (length(fit$trajectories) > 0L) cautions(fit) else verdict_evidence(fit)
}

# How far the other candidates, and those tied with it, depart from the best one's order.
sensitivity_text <- function(fit) {
  names <- names(fit$trajectories)
  agreement <- order_agreement(shared_pseudotime(fit, names, shared_cells(fit, names)))[-1L]
  tied <- fit$candidates$tier[match(names[-1L], fit$candidates$name)] == 1L
  if (all(is.na(agreement))) {
    return("There is no other candidate to compare the best one with.")
  }
  lowest <- function(values) sprintf("%.2f", min(values, na.rm = TRUE))
  paste0(
    "The other candidates order the cells with a rank correlation of at least ", lowest(agreement),
    " with the best one",
    if (!all(is.na(agreement[tied]))) {
      paste0(", and those tied with it of at least ", lowest(agreement[tied]))
    },
    ". Trust a finding that holds across the well-supported candidates."
  )
}

# A plot for a page `width` pixels wide, whose text holds its title.
page_plot <- function(fit, type, width, candidates = NULL, ...) {
  layout <- page_layout(fit, type, width, candidates)
  plot(fit, type, candidates = candidates, columns = layout$columns, ...) +
    ggplot2::labs(title = NULL, subtitle = NULL)
}

# `labels` are the values that the cells are coloured by, whose legend needs room.
page_layout <- function(fit, type, width, candidates = NULL, labels = NULL) {
  count <- length(candidates %||% utils::head(fit$trajectories, max_panels))
  if (type %in% c("tree", "fates")) {
    name <- intersect(candidates, names(fit$trajectories))
    count <- ncol(fit$trajectories[[drawn_candidates(fit, type, if (length(name) > 0L) name)]]$pse)
  }
  labels <- labels %||% switch(type,
    tree = cell_colouring(fit, fit$origin$labels)$values,
    step1 = step1_labels(fit),
    trend = factor(unlist(lapply(fit$trajectories, function(one) names(one$pse))))
  )
  layout <- panel_grid(count, width)
  height <- switch(type,
    tree = 170 + 60 * max(count, 3L),
    ranking = 142 + 24 * count,
    pseudotime = 140 + 34 * count,
    candidates = , trend = , fates = layout$height,
    420
  )
  list(columns = layout$columns, height = round(height + key_height(labels)))
}

# The `columns` and the `height` of so many panels, none narrower than `least` pixels.
panel_grid <- function(count, width, least = 140L) {
  columns <- max(1L, min(if (count == 4L) 4L else panel_columns(count), width %/% least))
  rows <- ceiling(count / columns)
  list(columns = columns, height = 120 + rows * min(0.85 * width / columns + 35, 380))
}
