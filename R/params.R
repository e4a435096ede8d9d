#' Parameters of the kNN graph and its branches
#'
#' The choices behind the verdict and the candidate `"Graph"` of [escort()]. The defaults are those
#' that the validation article measures, and `escortParams()` prints them. Vary one to see whether a
#' finding depends on it.
#'
#' @param geneCount A whole number of highly variable genes, at least 10. More keep the markers of
#'   rare states, and add noise.
#' @param dimensionCount A whole number of latent dimensions, up to 50. `0` takes those above the
#'   noise, and at least 10. More separate similar fates, and blur the neighbours.
#' @param metric The distance in the latent space by which neighbours are found: `"euclidean"`,
#'   `"manhattan"`, `"chebyshev"`, `"cosine"`, `"pearson"` or `"spearman"`. Lengths along the graph
#'   are always Euclidean.
#' @param neighborCount A whole number of neighbours per cell, from 3 to 200. More close holes in
#'   sparse data, and can merge short branches or join separate cell types. Small data sets use at
#'   most an eighth of their cells.
#' @param branchSensitivity A number from 0.1 to 10 that divides the minimum length of a branch. A
#'   higher one finds shorter branches, and more false ones. The confidence of a terminal state is
#'   calibrated only at 1.
#' @param ... Any other parameter, as a named number, for a sensitivity analysis. `fit$model$params`
#'   lists all, and `src/rust/core/src/params.rs` describes them. They may change between releases.
#' @return A list of class `escortr_params`. An argument that is `NULL` has its default.
#' @examples
#' escortParams()
#'
#' data("exampleData_linear")
#' fit <- escort(counts = rawcounts, grid = NULL, params = escortParams(neighborCount = 30))
#' getTerminalStates(fit)
#' @export
escortParams <- function(geneCount = NULL, dimensionCount = NULL, metric = NULL,
                         neighborCount = NULL, branchSensitivity = NULL, ...) {
  main <- setdiff(names(formals()), "...")
  given <- Filter(Negate(is.null), c(mget(main), list(...)))
  if (!rlang::is_named2(given) || anyDuplicated(to_snake_case(names(given))) > 0L) {
    abort_input("Each parameter in {.arg ...} needs a name of its own.")
  }
  params <- stats::setNames(core_defaults$params[to_snake_case(main)], main)
  params[names(given)] <- given
  params <- check_params(structure(params, class = "escortr_params"))
  if (length(given) > 0L) {
    call_rust(rs_check_params, params)
  }
  params
}

#' @export
#' @method print escortr_params
print.escortr_params <- function(x, ...) {
  writeLines(paste(format(names(x)), vapply(x, format, "")))
  invisible(x)
}

to_snake_case <- function(names) {
  tolower(gsub("([a-z])([A-Z])", "\\1_\\2", names))
}

# Checks the types. Rust checks the names and the ranges.
check_params <- function(params, call = caller_env()) {
  if (!inherits(params, "escortr_params")) {
    abort_input("{.arg params} must come from {.fn escortParams}, not be {describe(params)}.", call)
  }
  for (name in setdiff(names(params), "metric")) {
    params[[name]] <- check_number(params[[name]], arg = name, call = call)
  }
  metrics <- core_defaults$graph_metrics
  params$metric <- check_choice(params$metric, metrics, arg = "metric", call = call)
  params
}

# A parameter of a result of escort(), by its name in Rust.
get_param <- function(fit, name) {
  fit$model$params[[name]] %||% core_defaults$params[[name]]
}

# A sentence with the parameters that differ from their defaults, or NULL.
describe_params <- function(params) {
  is_default <- mapply(`==`, params, core_defaults$params[to_snake_case(names(params))])
  changed <- unlist(params[!as.logical(is_default)])
  if (length(changed) > 0L) {
    paste0("The graph was built with ", toString(paste(names(changed), "=", changed)), ".")
  }
}
