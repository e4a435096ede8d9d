#' The candidates to compare
#'
#' Every combination of the given choices is one candidate for [escort()]. A setting multiplies only
#' the methods that have it. The result is a plain data frame: subset it, edit it, or join several
#' with [rbind()].
#'
#' @param methods Any of `"PCA"`, `"MDS"`, `"TSNE"`, `"UMAP"`, `"ICA"` and `"DM"`; see [getDR_2D()].
#' @param genes How many of the most variable genes to use: a share of them up to 1, or a count
#'   above 1. A count beyond the number of genes means all. Fewer leave out noise, and with it
#'   weak or rare programmes.
#' @param normalization Any of the following. The last three need counts. The order of the genes
#'   always comes from the normalised values.
#'   * `"given"`: the normalised values as they are.
#'   * `"scaled"`: those values, each gene divided by its standard deviation. That lets weakly
#'     expressed genes count, and their noise too.
#'   * `"log"`: `log1p` of counts per 10,000.
#'   * `"shifted_log"`: `log1p` of counts scaled to the mean depth of the cells.
#'   * `"sqrt"`: the square root of counts per 10,000.
#' @param dims,neighbors,min_dist,perplexity,metric One or more values of each setting of
#'   [getDR_2D()].
#' @param trajectory A named list with one or more values for any of the settings of
#'   [fitTrajectory()]: `df`, `maxClusters`, `maxit`, `thresh`, `stretch` and `shrink`.
#' @return A data frame with a row per candidate: its `name`, its `method`, and a column per other
#'   choice, `NA` where the method has no such setting. A name lists the method, the genes, and any
#'   choice that is not the default.
#' @examples
#' embeddingGrid()
#'
#' embeddingGrid(c("PCA", "UMAP"), genes = 500, dims = 2:3, neighbors = c(15, 50))
#'
#' embeddingGrid("PCA", genes = 0.2, trajectory = list(df = c(3, 5, 8)))
#' @export
embeddingGrid <- function(methods = c("PCA", "MDS", "TSNE", "UMAP"), genes = c(0.2, 0.4, 1),
                          normalization = "given", dims = 2, neighbors = 15, min_dist = 0.1,
                          perplexity = 30, metric = "default", trajectory = list()) {
  call <- rlang::current_env()
  methods <- check_choice(methods, names(embedding_columns), several = TRUE)
  choices <- c(mget(c("genes", setting_names())), check_trajectory_choices(trajectory, call))
  choices <- Map(check_grid_choice, choices, names(choices), list(call))
  choices <- lapply(c(list(method = methods), choices), unique)
  if (prod(lengths(choices)) > max_combinations) {
    abort_input(c(
      "These choices have {prod(lengths(choices))} combinations; at most {max_combinations} fit.",
      i = "Vary fewer at once, and join such grids with {.fn rbind}."
    ))
  }
  grid <- rev(expand.grid(rev(choices), stringsAsFactors = FALSE, KEEP.OUT.ATTRS = FALSE))
  as_grid(unique(blank_unused_settings(grid)), call = call)
}

max_combinations <- 100000L
max_tsne_dimensions <- 10L
normalizations <- c("given", "scaled", "log", "shifted_log", "sqrt")

# The settings that only some methods have.
methods_with <- list(
  neighbors = c("UMAP", "DM"), min_dist = "UMAP", perplexity = "TSNE",
  metric = c("MDS", "TSNE", "UMAP", "DM")
)

setting_names <- function() {
  setdiff(names(formals(embeddingGrid)), c("methods", "genes", "trajectory"))
}

default_choices <- function() {
  c(formals(embeddingGrid)[setting_names()], core_defaults$curves)
}

check_trajectory_choices <- function(trajectory, call) {
  known <- all(rlang::names2(trajectory) %in% trajectory_names())
  if (!is.list(trajectory) || !known || anyDuplicated(names(trajectory)) > 0L) {
    abort_input(
      "{.arg trajectory} must be a list with names among {first_few(trajectory_names(), 30)}.", call
    )
  }
  as.list(trajectory)
}

# One or more values of a choice.
check_grid_choice <- function(values, choice, call) {
  if (!is.atomic(values) || length(values) == 0L) {
    abort_input("{.arg {choice}} must hold one or more values, not {describe(values)}.", call)
  }
  distinct <- unique(values)
  unlist(lapply(distinct, check_choice_value, choice, call))[match(values, distinct)]
}

check_choice_value <- function(value, choice, call) {
  switch(choice,
    method = check_choice(value, names(embedding_columns), arg = choice, call = call),
    genes = check_genes_choice(value, call),
    normalization = check_choice(value, normalizations, arg = choice, call = call),
    dims = check_count(value, 2L, max_dimensions, arg = choice, call = call),
    neighbors = check_count(value, 3L, 1000L, arg = choice, call = call),
    metric = check_choice(value, c("default", proximityMetrics()), arg = choice, call = call),
    min_dist = check_number(value, 0, 1, arg = choice, call = call),
    perplexity = check_number(value, 1, 1000, arg = choice, call = call),
    trajectory_settings(stats::setNames(list(value), choice), call)[[choice]]
  )
}

check_genes_choice <- function(genes, call) {
  if (!is_number_in(genes, .Machine$double.eps, Inf) || (genes > 1 && genes != round(genes))) {
    abort_input(
      "{.arg genes} must be a share above 0 and up to 1, or a whole count, not {describe(genes)}.",
      call
    )
  }
  as.double(genes)
}

blank_unused_settings <- function(grid) {
  for (setting in names(methods_with)) {
    grid[[setting]][!grid$method %in% methods_with[[setting]]] <- NA
  }
  grid
}

# A grid that the user may have edited or written, checked. Only `method` and `genes` are required:
# other settings, and names, are filled in where they are absent or NA.
as_grid <- function(grid, arg = caller_arg(grid), call = caller_env()) {
  force(arg)
  if (!is.data.frame(grid) || nrow(grid) == 0L || !all(c("method", "genes") %in% names(grid))) {
    abort_input(c(
      "{.arg {arg}} must be a data frame of one or more candidates, with `method` and `genes`.",
      i = "Make one with {.fn embeddingGrid}."
    ), call)
  }
  defaults <- default_choices()
  unknown <- setdiff(names(grid), c("name", "method", "genes", names(defaults)))
  if (length(unknown) > 0L) {
    abort_input("{.arg {arg}} has columns that are not choices: {first_few(unknown)}.", call)
  }
  columns <- union(c("method", "genes", setting_names()), setdiff(names(grid), "name"))
  checked <- lapply(stats::setNames(nm = columns), function(choice) {
    values <- as.vector(grid[[choice]] %||% rep(NA, nrow(grid)))
    values[is.na(values)] <- defaults[[choice]] %||% NA
    check_grid_choice(values, choice, call)
  })
  checked <- blank_unused_settings(list2DF(checked))
  if (any(checked$method == "TSNE" & checked$dims > max_tsne_dimensions)) {
    abort_input("{.arg dims} can be at most {max_tsne_dimensions} for TSNE.", call)
  }
  list2DF(c(list(name = candidate_names(checked, grid[["name"]], arg, call)), checked))
}

candidate_names <- function(grid, given, arg, call) {
  names <- paste(grid$method, trimws(formatC(grid$genes, digits = 15L, format = "fg")))
  defaults <- default_choices()
  for (choice in intersect(names(grid), names(defaults))) {
    changed <- which(grid[[choice]] != defaults[[choice]])
    label <- if (is.character(grid[[choice]])) " " else paste0(" ", choice, "=")
    names[changed] <- paste0(names[changed], label, grid[[choice]][changed])
  }
  named <- which(!is.na(given) & given != "")
  names[named] <- as.character(given[named])
  if (anyDuplicated(names) > 0L) {
    abort_input(c(
      "{.arg {arg}} has duplicated candidates: {first_few(unique(names[duplicated(names)]))}.",
      i = "Remove the repeats, or give each row its own {.field name}."
    ), call)
  }
  names
}

grid_rows <- function(grid) {
  lapply(seq_len(nrow(grid)), function(row) lapply(grid, `[[`, row))
}

# Each candidate's trajectory_settings().
grid_trajectory_settings <- function(grid) {
  rows <- grid_rows(grid[intersect(names(grid), trajectory_names())])
  lapply(rows, trajectory_settings)
}

# The methods, and how their columns' names start.
embedding_columns <- c(PCA = "PC", MDS = "MDS", TSNE = "tSNE", UMAP = "UMAP", ICA = "IC", DM = "DC")
