#' @section Start here:
#' | Call | Does |
#' |---|---|
#' | [readCounts()] | reads a file |
#' | [escort()] | finds out whether there is a trajectory, and fits it |
#' | [getPseudotime()] | gives each cell's pseudotime on each lineage |
#' | [predict()][predict.escort] | projects new cells onto it |
#' | [plot()][plot.escort] | draws its tree, its fates and any gene |
#' | [trajectoryGenes()] | finds the genes that change along it |
#' | [escortReport()] | writes it all as one page |
#' | [shinyEscort()] | does the same in a browser |
#'
#' `vignette("pancreas", package = "escortr")` uses them on real data, and [support] explains the
#' figures that they report.
#' @keywords internal
#' @useDynLib escortr, .registration = TRUE
#' @importFrom rlang %||% .data caller_arg caller_env
#' @importClassesFrom Matrix dgCMatrix
"_PACKAGE"

# The layout of every stored result. Raise it, with a migration, when a layout changes.
format_version <- 3L

# The defaults of the Rust core, and the number of cores that it can use.
core_defaults <- new.env()

.onLoad <- function(libname, pkgname) {
  list2env(c(rs_get_defaults(), list(threads = rs_available_threads())), core_defaults)
}
