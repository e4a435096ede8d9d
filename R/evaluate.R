#' Steps 2 and 3 for one embedding
#'
#' Runs [LD_DCClusterscheck()], [Similaritycheck()], [GOFeval()] and [UshapeDetector()] with their
#' defaults.
#'
#' @inheritParams LD_DCClusterscheck
#' @param clusters The result of [HD_DCClusterscheck()], or a vector with each cell's cluster in the
#'   full data.
#' @param trajectory A trajectory on this embedding, as [prepTraj()] or [asTrajectory()] reads it.
#'   `NULL` fits one with [fitTrajectory()].
#' @return A data frame of one row, with the columns `DCcheck`, `SimiRetain`, `GOF` and `USHAPE`.
#'   Join several with [rbind()] and pass them to [calcScore()].
#' @examples
#' data("exampleData_linear")
#' step1 <- HD_DCClusterscheck(norm_counts, rawcounts)
#' rows <- rbind(
#'   PCA = evaluateEmbedding(getDR_2D(norm_counts, "PCA"), step1),
#'   MDS = evaluateEmbedding(getDR_2D(norm_counts, "MDS"), step1)
#' )
#' calcScore(rows)
#' @export
evaluateEmbedding <- function(embedding, clusters, trajectory = NULL) {
  embedding <- as_embedding(embedding)
  clusters <- as_clusters(clusters, index_rows(embedding, "embedding"))
  trajectory <- if (is.null(trajectory)) {
    fitTrajectory(embedding)
  } else {
    asTrajectory(trajectory, embedding)
  }
  scores <- measure_candidates(list(trajectory), clusters)$scores
  if (!is.na(scores$failure)) {
    abort_input("{.arg embedding} cannot be evaluated. {scores$failure}")
  }
  scores[score_columns]
}

# Escort's measures. Returns `scores`, a row per outcome with calcScore()'s input and any `failure`,
# and per outcome the indices of its `ambiguous` cells.
measure_candidates <- function(outcomes, clusters, progress = NULL, call = caller_env()) {
  fitted <- Filter(is_trajectory, outcomes)
  if (length(fitted) > 0L) {
    check_cluster_count(clusters, Inf, call)
    settings <- do.call(gap_settings, formals(LD_DCClusterscheck)[-1L])
    outcomes[!vapply(outcomes, is_failure, logical(1))] <- as_outcomes(call_rust(
      rs_evaluate_trajectories, lapply(fitted, get_points), lapply(fitted, pseudotime_matrix),
      as.integer(clusters), replace(settings, "exhaustive", FALSE),
      progress = progress, call = call
    ))
  }
  get_measure <- function(measure, missing = NA_real_) {
    vapply(
      outcomes, function(one) if (is_failure(one)) missing else measure(one), missing,
      USE.NAMES = FALSE
    )
  }
  failure <- function(one) if (is_failure(one)) plain_message(one) else NA_character_
  scores <- list(
    DCcheck = get_measure(function(one) one$is_connected, NA),
    SimiRetain = get_measure(function(one) one$similarity),
    GOF = get_measure(function(one) round(one$coverage, 3L)),
    USHAPE = get_measure(function(one) length(one$ambiguous_cells) / length(clusters)),
    failure = vapply(outcomes, failure, "", USE.NAMES = FALSE)
  )
  list(scores = list2DF(scores), ambiguous = lapply(outcomes, `[[`, "ambiguous_cells"))
}

# Adds the paper's `score`, `paperDecision` and `note` to the measures.
score_candidates <- function(names, scores) {
  scored <- calcScore(cbind(scores, Row.names = names))
  scored <- scored[match(names, scored$Row.names), ]
  failed <- !is.na(scores$failure)
  scored$decision[failed] <- not_recommended
  scored$note[failed] <- paste("Failed:", scores$failure[failed])
  scored$paperDecision <- scored$decision
  scored[c(score_columns, "score", "paperDecision", "note")]
}

not_recommended <- "Non-recommended Embedding"
