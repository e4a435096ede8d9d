#' Find out whether cells hold a trajectory, and how best to fit it
#'
#' Give it counts, and it says whether the cells lie on a trajectory; where that starts, branches
#' and ends; and which of several ways to fit it is best supported. Only the data are needed.
#' `vignette("pancreas", package = "escortr")` goes through a real case, and [support] explains the
#' figures.
#'
#' It runs Escort's three steps on one corrected neighbour graph of the cells. Step 1 asks whether
#' they are separate types ([HD_DCClusterscheck()]) or all alike ([step1_testHomogeneous()]). If
#' they are neither, the graph gives the end states, each cell's fates, and the candidate `"Graph"`.
#' Steps 2 and 3 fit a trajectory on each candidate embedding and score it ([evaluateEmbedding()],
#' [calcScore()]). All candidates are ranked and recommended by their [support].
#'
#' Cells are matched between inputs by name, or by position if they have none. Cells without any
#' counts, and empty droplets, are set aside. Transposed or scaled values are an error.
#' [set.seed()] fixes the result, and `threads` does not change it.
#'
#' @section Correction:
#' Gene ranking, the verdict, the ranking and every embedding of `grid` rest on the same *states*:
#' principal components of the variable genes, cleared of depth, `batch` and what `correct` lists.
#'
#' Batches are aligned through mutual nearest neighbours, so they may differ in their mix of cells.
#' Batches that share no kind of cell cannot be told from one kind under a batch effect. With
#' `time`, two batches are matched only at the time points that they share.
#'
#' A few missing or wrong labels in `batch` or `time` do no harm. A cell whose 15 nearest neighbours
#' hardly share its label takes theirs if two thirds of them agree, and so do the cells of labels
#' that are scattered and hold under 2% of the cells in all. Blank text counts as missing.
#'
#' A covariate is removed only as far as it varies among cells that are otherwise alike, so
#' progenitors may cycle without losing their trajectory. The cell cycle and the mitochondrial share
#' are left alone if their genes only follow the other differences. The printed result says if the
#' data have none of those genes.
#'
#' @inheritSection explainVariation Gene classes
#'
#' @section Time points:
#' `time` may hold numbers, dates or an ordered factor. Text, and a factor that is not ordered, is
#' read by its labels, and only if they leave no doubt:
#'
#' | Labels | Examples |
#' |---|---|
#' | A number with a unit, from seconds to years | `"6h"`, `"2d"`, `"day -7"`, `"24hpf"` |
#' | A number with one ordinal word | `"T3"`, `"stage 10"`, `"8-cell"`, `"HH12"` |
#' | Embryonic and postnatal days | `"E9.5"`, `"P0"` |
#' | Dates, if each possible order of day and month agrees | `"28.01.2020"`, `"4 Feb 2020"` |
#'
#' Other labels, such as `"early"`, or `"day-7"` beside `"day-3"`, are an error that asks for an
#' ordered factor. If they hold under 2% of the cells, those cells have no time.
#'
#' @section Large data:
#' The embeddings are computed, fitted and scored on up to `sampleSize` cells, and the other cells
#' are placed among those. The graph, which gives the verdict and the ends, holds five times as
#' many. Beyond that it holds a summary: all cells are searched for rare states, and a random draw
#' is topped up with those and with each batch, time and cluster. Then all cells are placed on the
#' best candidate and on the consensus, as [extendCandidates()] does for any other. A matrix on disk
#' (a DelayedMatrix, or `readCounts(onDisk = TRUE)`) is read in blocks and never held whole. See
#' `vignette("large-data", package = "escortr")`.
#'
#' @param x Log-normalised expression, genes x cells: a matrix, a sparse matrix, a data frame or a
#'   [container][containers], of at least 10 cells. If `NULL`, `counts` is normalised to
#'   `log1p(counts per 10,000)`. Give it only to keep a normalisation of your own.
#' @param counts The counts of the same cells, or `NULL`. Give all genes, since they measure each
#'   cell's depth and hold the markers of the ends.
#' @param grid The candidates, from [embeddingGrid()]. More show better which findings depend on
#'   the choice, and take longer. They change neither the verdict nor the ends. `NULL` fits only
#'   `"Graph"`, which is the fastest call, or only the `embeddings` if there are any.
#' @param embeddings Further candidates, as a named list: cells x dimensions matrices, or finished
#'   fits that [asTrajectory()] reads. They are judged as they are, without any correction.
#' @param trajectory How to fit: `"escortr"` for [fitTrajectory()], `"slingshot"` for that package,
#'   which is slower, or a function of an embedding that returns what [asTrajectory()] reads. A list
#'   of several, named if you like, makes the method one more choice, and multiplies the candidates.
#' @param root The names of one or more cells at the start of the trajectory, labels of `clusters`,
#'   or an annotation's value as in `c(celltype = "HSC")`. It may lie in mid-path, but not in two
#'   distant places. It is taken on trust: a wrong root gives a wrong direction with good support.
#'   Without it the earliest cells of `time` are the root, or else a guess: see `starts` and
#'   [rerootTrajectory()].
#' @param ends Cells or labels, given as `root` is, each of which must end a lineage; or a list with
#'   the cells of each end. It keeps a state that is too rare to be found, but such an end is not
#'   tested and has no confidence. Ends that the graph shows are kept beside them. A candidate that
#'   misses one is not recommended.
#' @param clusters A label per cell. The labels name the ends, and the embeddings' trajectories are
#'   fitted through them in place of Gaussian-mixture clusters. Coarse labels can hide a branch from
#'   those fits, and fine ones can add false branches.
#' @param batch A label per cell: its batch, which is corrected. That joins cells that only the
#'   batch kept apart, and also removes any real difference between the batches. So time points
#'   belong in `time`.
#' @param correct What else to remove: a character vector or a list of `"cell cycle"`,
#'   `"mitochondria"`, names of annotations and vectors with a value per cell; a data frame of such
#'   values; or `NULL` for nothing. What is removed can no longer pass for a trajectory, nor be
#'   studied as one.
#' @param space Your own integrated components (a matrix of cells x at least 3 dimensions, or the
#'   name of a stored reduction). They give the states, in place of `batch` and `correct`, so a gap
#'   that your integration has closed cannot be found again. Each direction counts by how much of
#'   the genes' variance it explains.
#' @param time When each cell was collected: a value per cell (see "Time points"), or the name of an
#'   annotation. It gives the direction, only late tips are ends, and each
#'   candidate's `timeAgreement` is reported. Gaps between consecutive times no longer disconnect,
#'   so the path across them is assumed rather than seen.
#' @param graph `FALSE` leaves out the candidate `"Graph"`, which is usually the most accurate, to
#'   compare embeddings only. It is fitted in all dimensions of the states and drawn on the
#'   embedding that shows it best. It needs `"escortr"` among `trajectory`.
#' @param resamples A whole number of times to embed and fit every candidate again on 80% of the
#'   cells, which widens the intervals to cover their instability. Each costs about as much as the
#'   first fit.
#' @param force `TRUE` fits the candidates even if step 1 finds no trajectory. You get a pseudotime
#'   to look at, which may follow noise or jump gaps. None is recommended.
#' @param sampleSize A whole number of cells to embed, at least 100, or `Inf` for all: see below.
#'   More give finer embeddings, and cost time and memory.
#' @param threads A whole number of threads. More are faster, and change no result. The workers of
#'   `BPPARAM` share them, with at least one each.
#' @param BPPARAM A BiocParallel back end, such as `SnowParam()` or `BatchtoolsParam()`, that takes
#'   each candidate of each resample as a task; or `NULL` to work in this process. It changes no
#'   result, and a task that kills its worker costs only its own candidate. Starting workers takes
#'   seconds, so it pays only for long grids and slow fitting methods.
#' @param checkpoint The name of a folder in which to save each finished fit, or `NULL`. A later
#'   call with that folder goes on with the random numbers of the first, whatever the seed, and
#'   does only the missing fits. It stops if the data have changed; the candidates may change.
#' @param seed A whole number that fixes the result. `NULL` draws one from R's random numbers. The
#'   result keeps it in `$settings`.
#' @param progress `TRUE` shows progress once a call has taken two seconds. A function is instead
#'   called with the stage's name, and the numbers of its items that are done and in all.
#' @param name What printing and the report call the data. `NULL` takes the code that gave them,
#'   or the file's name if that code is `readCounts("file")`.
#' @param partOf The result of which these cells are one group, so that this result says so; or
#'   `NULL`. [escortGroups()] passes it for you.
#' @param params The parameters of the graph, from [escortParams()].
#' @inheritParams containers
#' @inheritSection containers Stored reductions and annotations
#' @return A list of class `escort`, with [print()], [summary()], [as.data.frame()] and
#'   [plot()][plot.escort] methods. [getPseudotime()] and its relatives give the main results.
#'   It is plain data, so [saveRDS()] keeps it whole.
#'   * `verdict`: `"trajectory"`, `"disconnected"` or `"homogeneous"`.
#'   * `recommended`: the name of the candidate to use, or `NA`.
#'   * `candidates`: a row per candidate, best first, as [as.data.frame()][as.data.frame.escort]
#'     returns it.
#'   * `trajectories`: by name, each fitted candidate as [prepTraj()] returns it. A lineage that
#'     reaches one of the `ends` has its name.
#'   * `ends`: a row per end state of the graph, with its `name`, commonest `label`, `markers`,
#'     `confidence` (`NA` if you gave it), `share` of the cells and last `cell`.
#'   * `branches`: a row per branch point, with its `pseudotime`, the ends on `one` side and on the
#'     `other`, and the `confidence` of the less sure side.
#'   * `fates`: a matrix of cells x lineages of the first candidate. Each row holds the chances that
#'     a walk forwards on the graph stops at each end. They describe the graph, and have not been
#'     calibrated against lineage tracing.
#'   * `starts`: a row per possible start, likeliest first, with the evidence for it.
#'     `rivalStarts` names those that a `root` of a few cells lies between, if it favours none.
#'   * `consensus`: a trajectory whose pseudotime combines the best candidates, with each cell's
#'     `spread`. It lies on the best candidate.
#'   * `groups`: a row per separate group, with its size, its commonest labels and its own verdict.
#'   * `evidence`: the share of the signal that each correction `removed`, the gaps `bridged` by
#'     time, the annotations that the gaps follow (`follows`), and the number of `droplets`.
#'   * `states`: the corrected components, or latent space.
#'   * `model`: the fitted model, which [rerootTrajectory()] and [predict()][predict.escort] read.
#'     Its layout may change between releases.
#'   * `lineageCounts`: how many fits of each candidate had each number of lineages.
#'   * `ambiguous`: by name, each candidate's ambiguous cells.
#'   * `connectivity`, `homogeneity`, `genes`: the results of [HD_DCClusterscheck()],
#'     [step1_testHomogeneous()] and [quick_model_gene_var()].
#'   * `cells`: per cell, its step 1 `cluster` and `group`, its `detected` genes, `PC1` and `PC2`,
#'     and whether it lies in a gap as a `suspect` (doublet, shallow or damaged).
#'   * `cellTotals`: each cell's library size, or without counts the sum of its values.
#'   * `time`, `covariates`: each cell's time, or `NULL`, and a data frame of the covariates in
#'     `correct`. The tests of genes and conditions adjust for them.
#'   * `expression`: the normalised values of the ten most variable genes, in the cells on which
#'     candidates were compared.
#'   * `annotations`: per cell, `batch`, `clusters` and a container's own annotations.
#'   * `empty`, `emptyIndices`: the cells that were set aside, and their indices in the input.
#'   * `embedded`: the cells on which the embeddings were computed and scored, or `NULL` for all.
#'   * `sample`: `NULL` if the graph holds all cells. Otherwise the names of the summary's cells in
#'     `step1` and, if there are fits, in `cells`. `ambiguous` and all but the best of
#'     `trajectories` cover only those. Its `supplied` serves [extendCandidates()].
#'   * `origin`: the data's `name`; `partOf`, which is `NULL` or the `group` with the whole set's
#'     numbers of `groups` and `cells`, its `verdict` and its own `partOf`; the `normalisation`;
#'     your `choices` as text; and the annotation whose `labels` name the ends and the groups.
#'   * `settings`, `version`: what was asked for, and the format of this list.
#' @examples
#' data("exampleData_linear")
#' set.seed(1)
#' fit <- escort(norm_counts, rawcounts, root = "Cell_1")
#' fit
#' head(as.data.frame(fit))
#' head(getPseudotime(fit))
#' @export
escort <- function(x = NULL, counts = NULL, grid = embeddingGrid(), embeddings = NULL,
                   trajectory = "escortr", root = NULL, clusters = NULL, batch = NULL,
                   resamples = 0, force = FALSE, threads = defaultThreads(), progress = TRUE,
                   assay = NULL, sampleSize = 2000, BPPARAM = NULL, checkpoint = NULL,
                   seed = NULL, correct = c("cell cycle", "mitochondria"), space = NULL,
                   time = NULL, ends = NULL, graph = TRUE, name = NULL, partOf = NULL,
                   params = escortParams()) {
  call <- rlang::current_env()
  code <- given_code(call)
  name <- check_string(name, null_ok = TRUE)
  rlang::local_options(escortr.threads = check_count(threads, max = max_threads))
  plan <- list(
    resamples = check_count(resamples, 0L, 1000L), grid = if (!is.null(grid)) as_grid(grid),
    methods = as_fit_methods(trajectory), sample_size = check_sample_size(sampleSize),
    workers = check_workers(BPPARAM), force = check_flag(force), params = check_params(params)
  )
  progress <- progress_reporter(progress)
  progress("Checking the input")
  input <- read_escort_input(mget(input_arguments), plan$params, get_sketch_size(plan$sample_size))
  plan$graph <- check_flag(graph) && builtin_method %in% plan$methods &&
    (!is.null(grid) || length(input$supplied) == 0L)
  origin <- new_origin(input, code, call, name, partOf)
  plan$candidates <- list_candidates(plan$grid, input$supplied, plan$methods, plan$graph)
  check_escort_fits(input, plan)
  seed <- check_count(seed, 0L, null_ok = TRUE) %||% sample.int(1e9L, 1L)
  plan$checkpoint <- open_checkpoint(checkpoint, seed)
  plan$seed <- plan$checkpoint$seed %||% seed
  local_seed(plan$seed)

  step1 <- run_step1(input, plan, progress)
  is_fitted <- !is.null(step1$model$inference)
  compared <- if (is_fitted) compare_candidates(step1, plan, progress) else skip_candidates(plan)
  if (is_fitted && is_blocks(input$values)) {
    progress("Extending the best candidate")
  }
  extend_best(new_escort(input, plan, step1, compared, origin))
}
