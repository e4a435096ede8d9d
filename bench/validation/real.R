# escort() and its peers on real data with a known truth. The folder's own score.R judges them all.

real_folder <- function(...) file.path(Sys.getenv("ESCORTR_REFERENCE_DIR"), "real", ...)

real_scores <- function() {
  scores <- new.env()
  sys.source(real_folder("score.R"), scores)
  scores
}

each_real_set <- function(measure) {
  index <- utils::read.csv(real_folder("index.csv"))
  do.call(rbind, lapply(seq_len(nrow(index)), function(row) {
    rows <- measure(readRDS(real_folder(paste0(index$id[row], ".rds"))))
    if (!is.null(rows)) cbind(index[row, c("id", "topology", "certainty")], rows, row.names = NULL)
  }))
}

# Each seed shuffles the cells too.
fit_real <- function(data, seed, share = 1, root = NULL, ...) {
  set.seed(seed)
  cells <- sample(ncol(data$counts), share * ncol(data$counts))
  suppressMessages(escort(counts = data$counts[, cells], root = root, progress = FALSE, ...))
}

# Nothing but the counts is given.
real_verdicts <- function(seeds) {
  each_real_set(function(data) {
    cases <- expand.grid(seed = seeds, share = c(1, 0.5))
    fits <- Map(fit_real, list(data), cases$seed, cases$share, MoreArgs = list(
      grid = embeddingGrid("PCA", 0.4)
    ))
    cbind(
      cases,
      truth = real_scores()$true_verdict(data), verdict = vapply(fits, `[[`, "", "verdict"),
      recommended = !is.na(vapply(fits, `[[`, "", "recommended"))
    )
  })
}

# A method that fails scores 0.
score_real <- function(method, seed, pse, data) {
  scores <- real_scores()
  if (is.null(pse)) {
    order <- if (is.null(data$time)) NA else 0
    return(data.frame(method, seed, lineages = 0, order, ends = 0))
  }
  data.frame(
    method, seed,
    lineages = ncol(pse), order = scores$order_score(pse, data), ends = scores$end_score(pse, data)
  )
}

holds_trajectory <- function(data) {
  real_scores()$true_verdict(data) == "trajectory" && !is.null(data$root)
}

# Every method gets the true root, and is asked for a fit whatever the verdict.
real_trajectories <- function(seeds) {
  each_real_set(function(data) {
    one_seed <- function(seed) {
      fit <- fit_real(data, seed, root = real_scores()$root_cells(data), force = TRUE)
      score_real("escortr", seed, as.matrix(fit$trajectories[[1]]$pse), data)
    }
    if (holds_trajectory(data)) do.call(rbind, lapply(seeds, one_seed))
  })
}

# Scanpy gives all three peers their genes, components and clusters.
peer_pseudotimes <- function(data) {
  folder <- withr::local_tempdir()
  Matrix::writeMM(Matrix::t(data$counts), file.path(folder, "counts.mtx"))
  is_root <- colnames(data$counts) %in% real_scores()$root_cells(data)
  writeLines(as.character(which(is_root) - 1), file.path(folder, "root.txt"))
  run_interpreter("python", "bench/peers/pseudotime.py", folder)
  read <- function(name) {
    path <- file.path(folder, paste0(name, ".csv"))
    if (file.exists(path)) {
      `rownames<-`(as.matrix(utils::read.csv(path, header = FALSE)), colnames(data$counts))
    }
  }
  clusters <- as.character(read("clusters"))
  start <- names(which.max(table(clusters[is_root])))
  curves <- try(slingshot::slingshot(read("components"), clusters, start.clus = start))
  list(
    Slingshot = if (!inherits(curves, "try-error")) slingshot::slingPseudotime(curves),
    Palantir = read("palantir"), "diffusion pseudotime" = read("diffusion")
  )
}

real_peers <- function() {
  each_real_set(function(data) {
    if (holds_trajectory(data)) {
      found <- peer_pseudotimes(data)
      do.call(rbind, Map(score_real, names(found), 1, found, list(data)))
    }
  })
}

# Per method, the means over sets.
summarise_real <- function(rows) {
  do.call(rbind, lapply(split(rows, rows$method), function(own) {
    linear <- own$topology == "linear"
    data.frame(
      method = own$method[1], ends_linear = mean(own$ends[linear]),
      ends_branching = mean(own$ends[!linear], na.rm = TRUE),
      order = mean(own$order, na.rm = TRUE), failed = length(unique(own$id[own$lineages == 0]))
    )
  }))
}
