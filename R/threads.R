#' The number of threads that escortr uses
#'
#' Every function runs on `options(escortr.threads = )` threads. Without that option it uses the
#' cores available to the R process, and at most two under `R CMD check`. The number of threads
#' never changes a result.
#'
#' @return A whole number.
#' @examples
#' defaultThreads()
#'
#' old <- options(escortr.threads = 1)
#' defaultThreads()
#' options(old)
#' @export
defaultThreads <- function() {
  chosen <- getOption("escortr.threads")
  if (!is.null(chosen)) {
    return(check_count(chosen, max = max_threads, arg = "options(escortr.threads)"))
  }
  checking <- any(nzchar(Sys.getenv(c("_R_CHECK_PACKAGE_NAME_", "_R_CHECK_LIMIT_CORES_"))))
  min(core_defaults$threads, if (checking) 2L else max_threads)
}

max_threads <- 1024L
