# The app beside the same call in R: from the click on Run until the trajectory and its plots show.
#   Rscript bench/app.R --cells=10000
library(escortr)
source("bench/common.R")
source("tests/browser/helper-browser.R")

local({
  cells <- option("cells", 10000)
  counts <- simulated("bifurcating", cells, 2000)$counts
  file <- tempfile(fileext = ".rds")
  saveRDS(counts, file, compress = FALSE)
  page <- local_browser()
  visit(page, local_app())
  upload(page, "data-expression", file)
  wait_for(page, "#data-summary", "2,000 genes")

  app <- timed(max_runs = 1, function() {
    press_run(page)
    wait_for(page, "#trajectory-ends td")
    wait_for(page, "#trajectory-best img")
    wait_for(page, "#trajectory-tree img")
  })$seconds
  set.seed(1)
  direct <- timed(max_runs = 1, function() escort(counts = counts, progress = FALSE))$seconds
  cat(sprintf(
    "%d cells: R %.1f s, app %.1f s, allowed %.1f s\n", cells, direct, app, 1.2 * direct + 2
  ))
})
