# Shared by the benchmark scripts, which run from the repository root with escortr installed.

# Runs `job` until `budget` seconds are spent, and returns the median time and the last value.
timed <- function(job, budget = 1, max_runs = 9) {
  seconds <- numeric()
  while (sum(seconds) < budget && length(seconds) < max_runs) {
    started <- Sys.time()
    value <- job()
    seconds <- c(seconds, as.double(Sys.time() - started, units = "secs"))
  }
  list(seconds = stats::median(seconds), value = value)
}

# Prints a Markdown table row that sets our time beside a peer's.
report <- function(stage, input, ours, peer_name, peer, note = "") {
  cat(sprintf(
    "| %s | %s | %.3g s | %s | %.3g s | %.1fx | %s |\n",
    stage, input, ours$seconds, peer_name, peer$seconds, peer$seconds / ours$seconds, note
  ))
}

# The comma-separated values of `--name=` on the command line.
option <- function(name, default) {
  prefix <- paste0("--", name, "=")
  given <- commandArgs(TRUE)[startsWith(commandArgs(TRUE), prefix)]
  if (length(given) == 0) {
    return(default)
  }
  methods::as(strsplit(substring(given, nchar(prefix) + 1), ",")[[1]], class(default))
}

# What another `interpreter` prints. R's own library path can point it at other packages.
run_interpreter <- function(interpreter, ...) {
  withr::local_envvar(LD_LIBRARY_PATH = NA)
  printed <- system2(interpreter, shQuote(c(...)), stdout = TRUE)
  stopifnot(is.null(attr(printed, "status")))
  printed
}

# Runs a peer in another `interpreter`. Its script reads `points` from a file, and writes its own
# seconds and then a matrix of so many `rows` over them.
run_script <- function(interpreter, script, points, ..., rows = nrow(points)) {
  file <- withr::local_tempfile()
  writeBin(as.vector(as.matrix(points)), file)
  run_interpreter(interpreter, file.path("bench/peers", script), file, nrow(points), ...)
  reply <- readBin(file, "double", file.size(file) / 8)
  list(seconds = reply[1], value = matrix(reply[-1], rows))
}

# `points` is cells x columns, which libscran gets as dense or as sparse as they are here.
run_libscran <- function(stage, points, count = 0, rows = nrow(points)) {
  form <- if (is.matrix(points)) "dense" else "sparse"
  run_script("python", "libscran.py", points, defaultThreads(), stage, form, count, rows = rows)
}
