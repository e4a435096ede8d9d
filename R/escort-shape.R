# Where a result's tree starts, branches and ends, in plain sentences.

# From here nearly all ends are real in the validation article's simulations.
sure_confidence <- 0.9

# Rounded down, so that a doubtful end never shows a sure figure, and none reads as certain.
confidence_text <- function(confidence) {
  word <- ifelse(confidence < sure_confidence, "doubtful", "sure")
  shown <- pmin(floor(100 * confidence + 1e-9), 99) / 100
  ifelse(is.na(confidence), "as given", sprintf("%s (%.2f)", word, shown))
}

# Confidence was calibrated on trajectories. It says nothing of the ends of a forced fit.
measured_ends <- function(fit) {
  if (fit$verdict == "trajectory") fit$ends
}

# What the cells at the start are called, or NA.
start_name <- function(fit) {
  chosen <- fit$origin$choices["root"]
  listed <- fit$starts$name[match(chosen, vapply(fit$starts$name, choice_text, ""))]
  if (fit$settings$root_guessed || isTRUE(!is.na(listed))) {
    return(c(if (fit$settings$root_guessed) fit$starts$name else listed, NA_character_)[1L])
  }
  labels <- if (!is.null(fit$origin$labels)) fit$annotations[[fit$origin$labels]]
  find_commonest(labels[match(fit$settings$root, rownames(fit$cells))])
}

# The root as the user chose it.
root_text <- function(fit) {
  chosen <- fit$origin$choices["root"]
  if (!is.na(chosen)) {
    unname(chosen)
  } else if (fit$settings$time) {
    "the cells of the earliest time"
  } else {
    first_few(fit$settings$root)
  }
}

start_sentence <- function(fit) {
  name <- start_name(fit)
  if (!fit$settings$root_guessed) {
    among <- if (!is.na(name)) paste0(" in ", name, ",")
    return(paste0("It starts", among, " at the root that was chosen: ", root_text(fit), "."))
  }
  if (is.na(name)) {
    return("No root was given, so the direction of pseudotime is a guess.")
  }
  clear <- isTRUE(-diff(fit$starts$score[1:2]) > get_param(fit, "clear_score_lead"))
  paste0(
    "It starts in ", name, ". That is a guess on ", if (clear) "clear" else "weak",
    " evidence: if you know better, choose the root."
  )
}

# NULL without candidates. Otherwise a `lead` of sentences, and an item for each of the `ends`.
shape_text <- function(fit) {
  if (length(fit$trajectories) == 0L) {
    return(NULL)
  }
  if (fit$verdict != "trajectory") {
    return(list(lead = "Trajectories were forced on them, whose ends and support mean little."))
  }
  ends <- fit$ends
  count <- NROW(ends)
  list(
    lead = paste(collapse = " ", c(
      start_sentence(fit),
      if (count == 1L) "It does not branch, and ends in one state:",
      if (count > 1L) paste("It branches, and ends in", count, "states:")
    )),
    ends = if (count > 0L) {
      paste0(ends$name, ": ", confidence_text(ends$confidence), ", marked by ", ends$markers, ".")
    }
  )
}

branch_sentences <- function(fit) {
  points <- fit$branches[order(fit$branches$pseudotime %||% double()), ]
  sprintf(
    "At pseudotime %.2f, it forks: one way leads to %s, and the other to %s.",
    points$pseudotime, points$one, points$other
  )
}

# Whether the fits agree with the first on the number of lineages.
lineage_sentence <- function(fit) {
  counts <- colSums(fit$lineageCounts)
  own <- as.character(fit$candidates$lineages[1L])
  text <- cli::pluralize("{own} lineage{cli::qty(as.integer(own))}{?s}")
  if (sum(counts) == 1L || fit$verdict != "trajectory") {
    return(NULL)
  }
  if (length(counts) == 1L) {
    return(paste0("All ", sum(counts), " fits find ", text, "."))
  }
  others <- sub(", ([0-9]+)$", " or \\1", toString(setdiff(names(counts), own)))
  paste0(
    "Of all ", sum(counts), " fits, ", counts[[own]], if (counts[[own]] == 1L) " has" else " have",
    " the best one's ", text, ", and the others ", others, ". A flat embedding can hide a branch ",
    "or add one, so judge each end by its confidence and its markers."
  )
}
