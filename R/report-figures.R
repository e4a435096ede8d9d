# The figures of the report.

report_width <- 880L

rows_width <- 600L

phone_width <- 360L

fit_figure <- function(fit, type, view = list(), width = report_width, candidates = NULL) {
  report_figure(plot_descriptions[[type]], width = width, function(width) {
    list(
      plot = page_plot(fit, type, width, candidates, colour = view$colour, gene = view$gene),
      height = page_layout(fit, type, width, candidates, view$labels)$height
    )
  })
}

# `draw` gives the `plot` for a width in pixels, and its `height`. Shrunk to a phone, a wide figure
# could not be read, so phones get one of their own.
report_figure <- function(description, draw, width = report_width) {
  image <- function(width) {
    file <- withr::local_tempfile(fileext = ".png")
    drawn <- draw(width)
    ggplot2::ggsave(
      file, drawn$plot,
      width = width / 96, height = drawn$height / 96, dpi = 168, limitsize = FALSE
    )
    source <- base64enc::dataURI(file = file, mime = "image/png")
    list(source = source, width = width, height = round(drawn$height))
  }
  wide <- image(width)
  narrow <- if (width >= rows_width) image(phone_width)
  tags <- htmltools::tags
  tags$figure(tags$picture(
    if (!is.null(narrow)) {
      tags$source(
        media = "screen and (max-width: 520px)", srcset = narrow$source, width = narrow$width,
        height = narrow$height
      )
    },
    tags$img(src = wide$source, alt = description, width = wide$width, height = wide$height)
  ))
}
