#' Compare metrics by how well clustering on them recovers known populations
#'
#' Runs the benchmark of Watson et al. (2022). For each set of genes and each metric it builds the
#' graph of the `k` nearest cells, searches Leiden's resolution until there are as many clusters as
#' labels, and scores the clusters with [compareClusters()]. A run that never reaches that number
#' is missing, not zero. Use [set.seed()] to repeat a result.
#'
#' @param x Counts or log-normalised expression, genes x cells: a matrix, a sparse matrix or a data
#'   frame. Whole numbers are taken as counts, and become `log1p(counts per 10,000)` after the
#'   filters.
#' @param labels A vector with each cell's population, matched by name if both have names. Cells
#'   labelled `NA` or -1 are left out.
#' @param metrics Names from [proximityMetrics()]. `NULL` takes all 17, except, with a message,
#'   those that the data rule out: by negative values, or by needing over two minutes on one core
#'   and 50 times as long as `"pearson"`.
#' @param k Whole numbers: the neighbourhood sizes. They shrink to the number of other cells.
#' @param genes Whole numbers: how many of the most variable genes to use. `Inf` is all of them.
#' @param seeds A whole number: how many times Leiden is repeated on each graph.
#' @param method `"leiden"`, or `"average"` for average linkage, which holds all distances and has
#'   no `k` or `seeds`.
#' @param filter Whether to drop cells with under 200 detected genes (or half the median, if that is
#'   less), cells with over 10% of their counts in genes named `MT-...`, and then genes detected in
#'   under 10% of the cells.
#' @param silhouette Whether to add the mean silhouette width, which takes two more passes over all
#'   pairs of cells.
#' @param tries A whole number: the most resolutions to try in a run.
#' @inheritParams containers
#' @param BPPARAM A BiocParallel back end that takes each metric and set of genes as a task, or
#'   `NULL` to work in this process. It changes no result. A task that fails there is `skipped`.
#' @param components A whole number: cells are compared in that many components of each metric, as
#'   in [nearestCells()], which is far quicker on many cells. `NULL` compares them on the genes, as
#'   the study did.
#' @return A list of class `escortr_benchmark`, with [as.data.frame()][plot.escortr_benchmark] and
#'   [plot()][plot.escortr_benchmark] methods.
#'   * `runs`: a row per `metric`, `genes`, `k` and `seed`, with the scores and the `resolution`.
#'   * `kruskal`: per `metric` and `genes`, the Kruskal-Wallis test of whether PSI depends on `k`.
#'   * `dunn`: Dunn's test for each pair `k1`, `k2`, with Holm's adjustment in `p.adjusted`.
#'   * `skipped`: the `metric`, `genes` and `reason` of what was left out.
#'   * `cells`: the positions in `x` of the cells used.
#'   * `populations`, `method`, `components`, `version`.
#' @inherit cellDistance references
#' @examples
#' set.seed(1)
#' cells <- simulateCells(150, 500, "bifurcating")
#' result <- benchmarkMetrics(
#'   cells$counts, cells$group, c("euclidean", "pearson", "jaccard"),
#'   k = c(3, 10), genes = Inf, seeds = 3
#' )
#' result
#' head(as.data.frame(result))
#' plot(result)
#' @export
benchmarkMetrics <- function(x, labels, metrics = NULL, k = c(3, 10, 30, 50),
                             genes = c(Inf, 2000, 500), seeds = 10, method = "leiden",
                             filter = TRUE, silhouette = FALSE, tries = 1000, assay = NULL,
                             BPPARAM = NULL, components = NULL) {
  source <- x
  x <- assay_values(x, assay)
  if (!is.null(metrics)) {
    metrics <- unique(check_choice(metrics, proximityMetrics(), several = TRUE))
  }
  method <- check_choice(method, c("leiden", "average"))
  design <- list(
    leiden = method == "leiden", k = check_sizes(k), seeds = check_count(seeds, max = 1000),
    tries = check_count(tries), silhouette = check_flag(silhouette),
    components = check_components(components), seed = draw_seed()
  )
  check_sizes(genes)
  workers <- check_workers(BPPARAM)
  scanned <- scan_expression(x)
  scanned$symbols <- get_gene_symbols(source, scanned$values, assay)
  labels <- as_clusters(labels, index_columns(scanned$values, "x", source))
  data <- filter_expression(scanned, check_flag(filter), usable = !is.na(labels))
  labels <- check_populations(droplevels(labels[data$cells]))
  design <- fit_design(design, data$values)

  sets <- top_gene_sets(data$values, genes)
  jobs <- plan_benchmark(data, sets, metrics, design)
  planned <- which(is.na(jobs$reason))
  outcomes <- run_benchmark(jobs[planned, ], sets, labels, design, workers)
  failed <- vapply(outcomes, is_failure, logical(1))
  if (all(failed)) {
    unwrap(outcomes[[1L]])
  }
  jobs$reason[planned[failed]] <- vapply(outcomes[failed], plain_message, "")
  runs <- do.call(rbind, outcomes[!failed])
  skipped <- jobs[!is.na(jobs$reason), c("metric", "genes", "reason")]
  rownames(skipped) <- NULL
  structure(
    c(list(runs = runs), test_across_k(runs), list(
      skipped = skipped, cells = data$cells, populations = nlevels(labels), method = method,
      components = design$components, version = format_version
    )),
    class = "escortr_benchmark"
  )
}

check_populations <- function(labels, call = caller_env()) {
  if (nlevels(labels) < 2L || nlevels(labels) == length(labels)) {
    abort_input(
      "{.arg labels} must group the cells into two or more populations, but gives
       {length(labels)} usable cells {nlevels(labels)} label{?s}.", call
    )
  }
  labels
}

fit_design <- function(design, x, call = caller_env()) {
  if (design$leiden) {
    design$k <- as.integer(sort(unique(pmin(design$k, ncol(x) - 1L))))
    check_neighbors_fit(x, max(design$k), call)
  } else {
    design[c("k", "seeds")] <- list(NA_integer_, 1L)
    check_all_pairs_fit(x, "Use {.code method = \"leiden\"}, or fewer cells.", call)
  }
  design
}

# A row per metric and gene set, with the `reason` to leave it out, if any.
plan_benchmark <- function(data, sets, metrics, design, call = caller_env()) {
  check_metric_signs(data, metrics, "x", call)
  route <- metric_route(!design$leiden || design$silhouette, design$components)
  plan_set <- function(set) {
    x <- sets[[set]]
    jobs <- data.frame(
      set,
      metric = metrics %||% proximityMetrics(), genes = nrow(x), reason = NA_character_
    )
    if (is.null(metrics)) {
      seconds <- vapply(jobs$metric, metric_seconds, 0, x = x, route = route)
      jobs$reason[seconds > max(120, 50 * seconds[["pearson"]])] <- "too slow"
      refusing <- jobs$metric %in% non_negative_metrics & any(data$has_negatives)
      jobs$reason[refusing] <- "negative values"
    }
    for (metric in jobs$metric[is.na(jobs$reason)]) {
      check_metric_time(x, metric, route, call)
    }
    jobs
  }
  jobs <- do.call(rbind, lapply(seq_along(sets), plan_set))
  if (!all(is.na(jobs$reason))) {
    cli::cli_inform(c(
      "Left out: {describe_skipped(jobs[!is.na(jobs$reason), ])}.",
      i = if ("too slow" %in% jobs$reason) "Name a slow metric in {.arg metrics} to wait for it."
    ))
  }
  jobs
}

describe_skipped <- function(skipped) {
  toString(sprintf("%s on %d genes (%s)", skipped$metric, skipped$genes, skipped$reason))
}

agreement_scores <- c(
  "psi", "ari", "ami", "nmi", "fowlkes_mallows", "homogeneity", "completeness", "jaccard"
)

# Per job, its rows of `runs`, or from a worker the condition that says why there are none.
run_benchmark <- function(jobs, sets, labels, design, workers, call = caller_env()) {
  jobs <- stats::setNames(grid_rows(jobs), seq_len(nrow(jobs)))
  shared <- list(sets = sets, labels = as.integer(labels), design = design)
  if (!is.null(workers)) {
    return(run_tasks(jobs, benchmark_job, shared, workers, call = call))
  }
  lapply(cli::cli_progress_along(jobs, "Comparing metrics"), function(i) {
    benchmark_job(jobs[[i]], shared, call)
  })
}

benchmark_job <- function(job, shared, call = NULL) {
  design <- shared$design
  columns <- c(agreement_scores, if (design$silhouette) "silhouette", "resolution")
  as_row <- function(run) {
    stats::setNames(c(unlist(run), numeric())[columns], columns)
  }
  scores <- call_rust(
    rs_benchmark_metric, shared$sets[[job$set]], shared$labels, job$metric, design,
    call = call
  )
  data.frame(
    metric = job$metric, genes = job$genes,
    k = rep(design$k, each = design$seeds), seed = seq_len(design$seeds),
    do.call(rbind, lapply(scores, as_row))
  )
}

# Splits rows by `columns`, in order of first appearance.
split_rows <- function(rows, columns) {
  key <- do.call(paste, rows[columns])
  unname(split(rows, factor(key, unique(key))))
}

test_across_k <- function(runs) {
  test <- function(rows) {
    groups <- split(rows$psi, rows$k)
    if (length(groups) < 2L) {
      return(NULL)
    }
    result <- call_rust(rs_rank_tests, groups)
    job <- list(metric = rows$metric[1], genes = rows$genes[1])
    pairs <- utils::combn(as.integer(names(groups)), 2)
    list(
      kruskal = data.frame(
        job,
        statistic = result$statistic, df = length(groups) - 1L, p.value = result$p
      ),
      dunn = data.frame(
        job,
        k1 = pairs[1, ], k2 = pairs[2, ], z = result$dunn_z, p.value = result$dunn_p,
        p.adjusted = stats::p.adjust(result$dunn_p, "holm")
      )
    )
  }
  tests <- lapply(split_rows(runs[!is.na(runs$psi), ], c("metric", "genes")), test)
  lapply(c(kruskal = "kruskal", dunn = "dunn"), function(name) {
    do.call(rbind, lapply(tests, `[[`, name))
  })
}
