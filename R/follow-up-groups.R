#' After "disconnected": the groups, their genes, and a trajectory in each
#'
#' A group is a set of clusters that no gap separates. Outlying cells belong to none.
#'
#' * `cellGroups()` says which cells belong together.
#' * `groupMarkers()` finds the genes that separate each pair of groups: with counts as
#'   [DE_edgeR()] does, and without them by limma on the normalised values.
#' * `escortGroups()` runs [escort()] on each group alone.
#'
#' @param fit A result of [escort()].
#' @param x,counts,assay The data that `fit` came from, as for [escort()]. A result does not hold
#'   them.
#' @param groups The names or numbers of the groups to run, or `NULL` for all.
#' @param embeddings,root,clusters,batch,correct,space,time,ends As for [escort()], for all cells.
#'   Each group gets its part, and a group without any cell of `root` gets no root.
#' @param ... Further arguments of [escort()].
#' @inheritParams DE_edgeR
#' @return `cellGroups()` returns a list of cell names per group, named `"Group1"`, `"Group2"` and
#'   so on, and `escortGroups()` such a list of results of [escort()]. `groupMarkers()` returns a
#'   table like that of [DE_edgeR()]. Without counts, `logCPM` is `NA` and `logFC` is the difference
#'   of the means.
#' @examples
#' set.seed(1)
#' cells <- simulateCells(150, 300, "disconnected")
#' fit <- escort(counts = cells$counts)
#' lengths(cellGroups(fit))
#' each <- escortGroups(fit, counts = cells$counts, grid = embeddingGrid("PCA"))
#' sapply(each, `[[`, "verdict")
#'
#' if (requireNamespace("edgeR", quietly = TRUE)) {
#'   groupMarkers(fit, counts = cells$counts, n = 3)
#' }
#' @export
cellGroups <- function(fit) {
  cells <- check_escort(fit)$cells
  split(rownames(cells), label_groups(cells$group))
}

#' @rdname cellGroups
#' @export
groupMarkers <- function(fit, x = NULL, counts = NULL, n = 30, maxCells = 200, assay = NULL) {
  fit <- check_escort(fit)
  data <- as_dataset(x, counts, c("x", "counts"), assay = assay)
  values <- data$counts %||% data$values
  cells <- colnames(data$values) %||% colnames(data$counts) %||% seq_len(ncol(values))
  pairwise_markers(
    values, symbols_of_rows(name_symbols(data), values), groups_of(fit, as.character(cells)),
    if (is.null(data$counts)) limma_test else edger_test,
    check_count(n), check_count(maxCells, 2L), "fit"
  )
}

# The group of each of `cells`, among which all those of `fit` must be.
groups_of <- function(fit, cells, call = caller_env()) {
  fitted <- rownames(fit$cells)
  if (!all(fitted %in% cells)) {
    abort_unmatched_cells(cells, fitted, "x", "fit", call)
  }
  label_groups(fit$cells$group)[match(cells, fitted)]
}

#' @rdname cellGroups
#' @export
escortGroups <- function(fit, x = NULL, counts = NULL, groups = NULL, embeddings = NULL,
                         root = NULL, clusters = NULL, batch = NULL, ..., assay = NULL,
                         correct = c("cell cycle", "mitochondria"), space = NULL, time = NULL,
                         ends = NULL) {
  call <- rlang::current_env()
  code <- given_code(call)
  fit <- check_escort(fit)
  chosen <- names(cellGroups(fit))
  if (!is.null(groups)) {
    groups <- if (is.numeric(groups)) paste0("Group", groups) else groups
    chosen <- check_choice(groups, chosen, several = TRUE)
  }
  input <- read_escort_input(mget(input_arguments))
  membership <- groups_of(fit, input$cells$name)
  lapply(stats::setNames(nm = chosen), function(group) {
    part <- subset_input(input, which(membership == group))
    cells <- part$cells
    colnames(part$values) <- cells$name
    attr(part$values, "annotations") <- `rownames<-`(cells$annotations, cells$name)
    attr(part$values, "symbols") <- name_symbols(part)
    root <- cells$name[part$priors$root]
    ends <- lapply(Filter(length, part$priors$ends), function(end) cells$name[end])
    # Each group starts at its own first time, and may have only one.
    timed <- length(unique(stats::na.omit(cells$time_rank))) > 1L
    result <- escort(
      part$values, part$counts,
      embeddings = part$supplied, root = if (length(root) > 0L) root,
      clusters = part$columns$clusters, batch = part$columns$batch,
      correct = c(as.list(gene_set_names[unlist(part$corrections)]), cells$covariates),
      space = cells$space, time = if (timed) cells$time_value,
      ends = if (length(ends) > 0L) ends, ..., partOf = fit
    )
    # escort() saw those choices only as this function had prepared them.
    own <- new_origin(input, code, call)
    unused <- c(root = length(root) == 0L, ends = length(ends) == 0L, time = !timed)
    result$origin$choices <- own$choices[!names(own$choices) %in% names(which(unused))]
    result$origin$normalisation <- own$normalisation
    result
  })
}
