# Lints the files given, or else all R code. Fails on any finding.
files <- commandArgs(TRUE)
if (length(files) == 0) {
  files <- setdiff(list.files(pattern = "[.](R|Rmd)$", recursive = TRUE), "R/extendr-wrappers.R")
}
# The usage linter must see what the tests and the benchmarks see.
suppressPackageStartupMessages(library(testthat))
invisible(source_test_helpers("tests/testthat", env = globalenv()))
source("bench/common.R")
source("bench/metrics/conditions.R")
source("bench/metrics/peers.R")
source("bench/validation/ranking.R")
source("bench/validation/real.R")
source("bench/scale/common.R")
source("bench/genes/common.R")

lint_file <- function(file) unclass(lintr::lint(file))
outcomes <- parallel::mclapply(files, lint_file, mc.cores = 2)
findings <- unlist(outcomes, recursive = FALSE)
for (found in findings) {
  cat(found$filename, ":", found$line_number, ": ", found$message, "\n", sep = "")
}
cat(length(files), "files linted,", length(findings), "findings\n")
quit(status = as.integer(length(findings) > 0))
