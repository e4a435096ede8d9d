# Where other packages keep the parts of a fit. Each reader returns those that it finds of:
# `embedding`; `pseudotime` or `orders`; `lines` or `graph` and `nodes`; `clusters`, `lineages`,
# `weights` and `fates`.

read_fit <- function(x, call, arg = "x") {
  if (isS4(x)) {
    return(read_bioconductor_fit(x, arg, call))
  }
  if (is_prepared(x)) {
    read_prepared(x, call)
  } else if (inherits(x, "SCORPIUS::trajectory")) {
    list(pseudotime = x$time, lines = x$path)
  } else if (is_tscan_order(x)) {
    read_tscan_orders(list(Lineage1 = x), call)
  } else if (is.numeric(x) || is.data.frame(x)) {
    list(pseudotime = x)
  } else if (is_list_of(x, is_tscan_order)) {
    read_tscan_orders(x, call)
  } else {
    abort_unknown_fit(x, arg, call)
  }
}

abort_unknown_fit <- function(x, arg, call) {
  abort_input(c(
    "{.arg {arg}} gives no trajectory: it is {describe(x)}.",
    i = "See {.code ?asTrajectory} for the fits that can be read."
  ), call)
}

is_prepared <- function(x) {
  is.list(x) && all(c("Embedding", "pse") %in% names(x))
}

read_prepared <- function(x, call) {
  if (isTRUE(x[["version"]] > format_version)) {
    abort_input("This trajectory was saved by a newer escortr. Update the package.", call)
  }
  list(
    embedding = x$Embedding, pseudotime = x$pse, lines = x[["curves"]] %||% x[["fitLine"]],
    clusters = x[["clusters"]], lineages = x[["lineages"]], weights = x[["weights"]],
    fates = x[["fates"]]
  )
}

is_tscan_order <- function(x) {
  is_table <- is.data.frame(x) && all(c("sample_name", "Pseudotime") %in% names(x))
  is_table || (is.vector(x, "character") && length(x) > 1L)
}

read_tscan_orders <- function(orders, call) {
  in_order <- function(x) if (is.data.frame(x)) x$sample_name[order(x$Pseudotime)] else x
  orders <- lapply(orders, function(x) as.character(in_order(x)))
  are_paths <- grepl("^(backbone|branch:) [0-9]+(,[0-9]+)+$", rlang::names2(orders))
  list(orders = if (all(are_paths)) from_one_root(orders, call) else orders)
}

# TSCAN names each path by its clusters. Without `startcluster`, it joins every two leaves.
from_one_root <- function(orders, call) {
  paths <- strsplit(sub(".* ", "", names(orders)), ",", fixed = TRUE)
  ends <- lapply(paths, function(path) path[c(1L, length(path))])
  root <- c(Reduce(intersect, ends), ends[[1L]])[1L]
  side <- vapply(ends, match, integer(1), x = root)
  backwards <- which(side == 2L)
  orders[backwards] <- lapply(orders[backwards], rev)
  paths[backwards] <- lapply(paths[backwards], rev)
  rooted <- !is.na(side)
  if (!all(unlist(paths) %in% unlist(paths[rooted]))) {
    abort_input(c(
      "The paths {first_few(names(orders))} do not all start from one root.",
      i = "Give all the paths, or run {.fn TSCANorder} with {.arg startcluster}."
    ), call)
  }
  stats::setNames(orders[rooted], paste0("Lineage", seq_len(sum(rooted))))
}

read_bioconductor_fit <- function(x, arg, call) {
  # An object read from a file may come without the package that defines it.
  package <- attr(class(x), "package")
  if (package != ".GlobalEnv") {
    rlang::check_installed(package, "to read this fit.", call = call)
  }
  if (methods::is(x, "cell_data_set")) {
    read_monocle(x, arg, call)
  } else if (methods::is(x, "SlingshotDataSet") || holds_slingshot(x)) {
    read_slingshot(x, arg, call)
  } else if (methods::is(x, "PseudotimeOrdering")) {
    list(pseudotime = TrajectoryUtils::pathStat(x))
  } else if (methods::is(x, "List") && all(c("ordering", "mst") %in% names(x))) {
    list(pseudotime = TrajectoryUtils::pathStat(x$ordering), graph = x$mst)
  } else {
    abort_unknown_fit(x, arg, call)
  }
}

# TSCAN returns a PseudotimeOrdering too.
holds_slingshot <- function(x) {
  if (methods::is(x, "SingleCellExperiment")) {
    return(!is.null(x[["slingshot"]]))
  }
  methods::is(x, "PseudotimeOrdering") && "slingParams" %in% names(S4Vectors::metadata(x))
}

read_slingshot <- function(x, arg, call) {
  rlang::check_installed("slingshot", "to read this fit.", call = call)
  curves <- slingshot::slingCurves(x)
  if (length(curves) == 0L) {
    abort_input("{.arg {arg}} has lineages but no curves. Run {.fn slingshot::getCurves}.", call)
  }
  membership <- slingshot::slingClusterLabels(x)
  labels <- colnames(membership)[max.col(membership, "first")]
  parts <- list(
    embedding = slingshot::slingReducedDim(x),
    pseudotime = slingshot::slingPseudotime(x),
    weights = slingshot::slingCurveWeights(x)
  )
  if (identical(rownames(parts$embedding), paste0("Cell-", seq_along(labels)))) {
    # Slingshot made these names up, so they would match no other input.
    parts <- lapply(parts, `rownames<-`, NULL)
  }
  c(parts, list(
    lines = curves,
    clusters = factor(replace(labels, rowSums(membership) == 0, NA), exclude = c(NA, "-1")),
    lineages = slingshot::slingLineages(x)
  ))
}

# Monocle 3 files everything under "UMAP", whatever the embedding really is.
read_monocle <- function(x, arg, call) {
  learnt <- monocle3::principal_graph_aux(x)[["UMAP"]]
  if (is.null(learnt[["pseudotime"]])) {
    abort_input(
      "{.arg {arg}} has no pseudotime. Run {.fn learn_graph} and {.fn order_cells}.", call
    )
  }
  list(
    embedding = SingleCellExperiment::reducedDim(x, "UMAP"),
    pseudotime = monocle3::pseudotime(x),
    graph = monocle3::principal_graph(x)[["UMAP"]],
    nodes = t(learnt$dp_mst)
  )
}
