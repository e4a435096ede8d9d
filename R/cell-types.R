#' Step 1: whether the cells are separate types
#'
#' At its defaults it gives the verdict of [escort()]: two parts of the cells' corrected neighbour
#' graph are separate if few edges join them and few ordinary cells lie between. Doublets, shallow
#' cells and damaged cells are no bridge. The rule of [BWClusters_Determination()] is applied to the
#' clusters in 10 corrected components and its figures are returned. It decides in place of the
#' graph if you change one of its settings, `K` or `metric`.
#'
#' Without `K`, clusters are chosen as in [myscLCA()], and none spans a gap. With `K` they are a
#' consensus of many k-means runs on three distances, as in SC3. Beyond 10,000 cells the verdict
#' comes from a summary of that size, and the other cells join the nearest of those.
#'
#' @param normcounts Log-normalised expression, genes x cells: a matrix, a sparse matrix or a data
#'   frame, with at least 10 cells. If `NULL`, `rawcounts` is normalised.
#' @param rawcounts The counts of the same cells, or `NULL` to cluster on `normcounts`. Cells are
#'   matched by name, or by position if they have none. The genes may differ.
#' @param K A whole number of clusters, or `NULL` to find it.
#' @param clust.max A whole number: the most clusters that [myscLCA()] tries.
#' @param metric The distance in which gaps are judged: `"default"` for the components, or one of
#'   [proximityMetrics()] over all genes. Escort uses `"manhattan"`, which follows sequencing depth
#'   and can join separate types. The clusters do not depend on it.
#' @inheritParams BWClusters_Determination
#' @inherit BWClusters_Determination return
#' @examples
#' data("exampleData_linear")
#' step1 <- HD_DCClusterscheck(norm_counts, rawcounts)
#' step1$DCcheck
#' table(step1$Clusters)
#' @inheritParams containers
#' @export
HD_DCClusterscheck <- function(normcounts = NULL, rawcounts = NULL, K = NULL, clust.max = 10,
                               cutoff = 0.3, checkcells = NULL, connectedCells = NULL,
                               checksize = NULL, metric = "default", assay = NULL) {
  call <- rlang::current_env()
  args <- c("normcounts", "rawcounts")
  input <- as_input(as_dataset(normcounts, rawcounts, args, call, assay, get_sketch_size()))
  given <- mget(names(get_cell_type_defaults()))
  settings <- check_cell_type_settings(given, sum(input$cells$detected > 0L), call)
  find_cell_types(input, "normcounts", settings)
}

get_cell_type_defaults <- function() {
  defaults <- as.list(formals(HD_DCClusterscheck))
  defaults[setdiff(names(defaults), c("normcounts", "rawcounts", "assay"))]
}

check_cell_type_settings <- function(given = get_cell_type_defaults(), cell_count = Inf,
                                     call = caller_env()) {
  rule <- connectivity_rule(
    given$cutoff, given$checkcells, given$connectedCells, given$checksize,
    call = call
  )
  metrics <- c("default", proximityMetrics())
  c(rule, list(
    K = check_count(given$K, 1L, min(max_clusters, cell_count), TRUE, "K", call),
    clust.max = check_count(given$clust.max, max = max_clusters, arg = "clust.max", call = call),
    metric = check_choice(given$metric, metrics, arg = "metric", call = call),
    max_hours = max_hours(call)
  ))
}

find_cell_types <- function(input, data_arg, settings = check_cell_type_settings(),
                            call = caller_env()) {
  nonempty <- remove_empty_cells(input, data_arg, list(), call)
  fitted <- fit_model(nonempty, list(cell_types = settings), call = call)
  nearest <- transform_cells(nonempty, fitted, call = call)$nearest
  cells <- input$cells$name
  read_cell_types(fitted, settings, cells, nearest[match(cells, nonempty$cells$name)])
}

# The result of HD_DCClusterscheck() for `cells`, each with its `nearest` cell of the sketch or NA.
# At the default `settings` the graph gives the groups. Any other asks for Escort's rule.
read_cell_types <- function(fitted, settings, cells, nearest) {
  model <- fitted$model
  checked <- fitted$connectivity
  compared <- setdiff(names(settings), "clust.max")
  is_default <- isTRUE(all.equal(settings[compared], check_cell_type_settings()[compared]))
  groups <- if (is_default) {
    restore_order(model, model$components$labels)
  } else {
    checked$groups[checked$clusters]
  }
  result <- connectivity_result(
    checked, model$cell_names, "Proceed to the homogeneity check next.",
    groups = groups
  )
  for (labels in c("Clusters", "Groups")) {
    result[[labels]] <- stats::setNames(unname(result[[labels]])[nearest], cells)
  }
  result$OutlyingCells <- cells[is.na(result$Groups)]
  result
}

#' Cluster cells by latent cellular analysis
#'
#' Finds clusters, and their number, after Cheng et al. (2019). It keeps the principal components
#' that pass a Tracy-Widom test, removes any direction that follows depth or batch, and takes the
#' k-means or spectral clustering with the best silhouette. With no component left there is one
#' cluster.
#'
#' @param datmatrix Counts, genes x cells: a matrix, a sparse matrix or a data frame.
#' @param normalzeddat Log-normalised values to use in place of the counts, or `NULL`.
#' @param cor.thresh A number from 0 to 1. A direction is removed if the components explain this
#'   share of the variance of depth, or of a batch.
#' @param clust.max A whole number: the most clusters to try.
#' @param trainingSetSize A whole number of cells to find the clusters in. The others join the
#'   nearest centre.
#' @param datBatch A vector with each cell's batch, or `NULL`.
#' @param outlier.filter `TRUE` keeps cells over four times the median distance from the centre
#'   from shaping the clusters. They still get a label.
#' @param zerocorrection A positive number, added to counts per 10,000 before the logarithm.
#' @inheritParams containers
#' @return A list whose one element is each cell's cluster, numbered from 1.
#' @examples
#' set.seed(1)
#' cells <- simulateCells(200, 500, "disconnected")
#' table(myscLCA(cells$counts)[[1]], cells$group)
#' @export
myscLCA <- function(datmatrix = NULL, normalzeddat = NULL, cor.thresh = 0.5, clust.max = 10,
                    trainingSetSize = 1000, datBatch = NULL, outlier.filter = FALSE,
                    zerocorrection = 0.25, assay = NULL) {
  from_counts <- is.null(normalzeddat)
  x <- if (from_counts) {
    scan_counts(assay_counts(datmatrix, assay), min_cells, "datmatrix")$values
  } else {
    as_normalised(assay_values(normalzeddat, assay), min_cells, "normalzeddat")
  }
  cells <- index_columns(x, "datmatrix", normalzeddat %||% datmatrix)
  batches <- if (!is.null(datBatch)) as_labels(datBatch, cells)
  settings <- list(
    pseudocount = if (from_counts) check_number(zerocorrection, 1e-6, 1e4),
    clust.max = check_count(clust.max, max = max_clusters),
    trainingSetSize = check_count(trainingSetSize, min_cells),
    cor.thresh = check_number(cor.thresh, 0, 1),
    batches = if (!is.null(batches)) as.integer(addNA(batches)),
    outlier.filter = check_flag(outlier.filter)
  )
  list(stats::setNames(call_rust(rs_latent_clusters, x, settings, draw_seed()), colnames(x)))
}
