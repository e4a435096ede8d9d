# The fields of a result that depend on the root: the ranking, the consensus and the fates.

# The columns of `candidates` that Rust's CandidateScore fills, and their values without a
# trajectory.
score_fields <- list(
  support = list(field = "support", missing = NA_real_),
  lower = list(field = "lower", missing = NA_real_),
  upper = list(field = "upper", missing = NA_real_),
  tier = list(field = "tier", missing = NA_integer_),
  recommended = list(field = "is_recommended", missing = FALSE),
  depthShare = list(field = "depth_fraction", missing = NA_real_),
  batchShare = list(field = "batch_fraction", missing = NA_real_),
  timeAgreement = list(field = "time_agreement", missing = NA_real_)
)

missed_end_note <- "No lineage ends at "

# `table` has a row for each of `outcomes`, and `drawn` comes from draw_model(). With
# `keeps_direction`, a finished fit is scored from its own earliest cell.
rank_candidates <- function(model, table, outcomes, refits, drawn, keeps_direction, call) {
  fitted <- Filter(is_trajectory, outcomes)
  is_finished <- names(fitted) %in% table$name[table$trajectory == "supplied"]
  candidates <- Map(fitted, names(fitted), is_finished, f = function(trajectory, name, finished) {
    list(
      pseudotime = pseudotime_matrix(trajectory), refits = as.list(refits[[name]]),
      keeps_direction = finished && keeps_direction, has_fates = !is.null(trajectory$fates)
    )
  })
  selection <- if (length(fitted) > 0L) {
    call_rust(rs_select_candidates, model, candidates, call = call)
  }
  for (index in which(!is_finished)) {
    reached <- drawn$ends$name[selection$scores[[index]]$terminal_states]
    fitted[[index]] <- name_lineages(fitted[[index]], reached)
  }
  table <- add_scores(table, fitted, selection$scores)
  missed <- drawn$ends$name[get_field(selection$scores, "missed_end", 1L)]
  table <- add_notes(table, missed[match(table$name, names(fitted))], model$components$verdict)
  fitted <- fitted[selection$ranking]
  table <- `rownames<-`(table[order(match(table$name, names(fitted))), ], NULL)
  if (!is.null(selection$fates)) {
    fitted[[1L]] <- add_fates(fitted[[1L]], selection$fates)
  }
  best <- if (length(fitted) > 0L) fitted[[1L]]
  list(
    recommended = table$name[match(TRUE, table$recommended)], candidates = table,
    trajectories = fitted,
    consensus = if (!is.null(best)) as_consensus(best, do.call(cbind, selection$consensus)),
    lineageCounts = count_lineages(fitted, refits), ends = drawn$ends, branches = drawn$branches,
    rivalStarts = drawn$rival_starts, fates = best$fates
  )
}

# Puts the number of lineages and the `scores` of the `fitted` candidates before Escort's measures.
add_scores <- function(table, fitted, scores) {
  rows <- match(table$name, names(fitted))
  columns <- lapply(score_fields, function(column) {
    replace(get_field(scores, column$field, column$missing)[rows], is.na(rows), column$missing)
  })
  lineages <- vapply(fitted, function(one) ncol(one$pse), 1L, USE.NAMES = FALSE)[rows]
  measures <- c(score_columns, "score", "paperDecision", "note")
  choices <- setdiff(names(table), c(measures, "lineages", names(columns)))
  list2DF(c(table[choices], list(lineages = lineages), columns, table[measures]))
}

# `missed` names, per candidate, a prior end that it does not reach, or is NA.
add_notes <- function(table, missed, verdict) {
  table$note[which(startsWith(table$note, missed_end_note))] <- NA
  table$note[!is.na(missed)] <- paste0(missed_end_note, missed[!is.na(missed)])
  if (verdict != "trajectory") {
    table$paperDecision[] <- not_recommended
    table$note[is.na(table$note)] <- paste("The cells are", verdict)
  }
  table
}

# Whether a note reports a failure or a missed end. The others are Escort's, and explain a missing
# score.
is_own_note <- function(candidates) {
  is.na(candidates$support) | startsWith(candidates$note, missed_end_note) %in% TRUE
}

# Candidates x numbers of lineages.
count_lineages <- function(fitted, refits) {
  counts <- lapply(rlang::set_names(names(fitted)), function(name) {
    c(
      ncol(fitted[[name]]$pse),
      unlist(lapply(refits[[name]], function(refit) ncol(refit$pseudotime)))
    )
  })
  candidate <- factor(rep(names(counts), lengths(counts)), names(counts))
  table(candidate, lineages = as.integer(unlist(counts)))
}

# The consensus has the embedding and the lineages of the `best` candidate. `values` holds each
# cell's pseudotime and spread.
as_consensus <- function(best, values) {
  best$pse[] <- lapply(best$pse, function(times) replace(values[, 1L], is.na(times), NA))
  best$spread <- stats::setNames(values[, 2L], rownames(best$pse))
  best
}

# `fit` with its best candidate and its consensus extended from the sketch to all cells.
extend_best <- function(fit) {
  if (is.null(fit$sample) || length(fit$trajectories) == 0L) {
    return(fit)
  }
  extended <- extend_trajectories(
    fit$trajectories[1L], match(fit$sample$cells, rownames(fit$states)), fit$states,
    fit$sample$supplied, list(cbind(mean_pseudotime(fit$consensus), fit$consensus$spread))
  )
  best <- fit$trajectories[[1L]] <- extended$trajectories[[1L]]
  fit$consensus <- as_consensus(best, extended$values[[1L]])
  fit["fates"] <- list(best$fates)
  fit
}
