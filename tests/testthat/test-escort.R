cells <- small_cells()
fit <- seeded(escort(cells$norm, cells$counts, root = first_cell(cells)))

test_that("the default call recommends an accurate trajectory out of thirteen", {
  table <- as.data.frame(fit)
  expect_equal(fit$verdict, "trajectory")
  twelve <- outer(c("PCA", "MDS", "TSNE", "UMAP"), c(0.2, 0.4, 1), paste)
  expect_setequal(table$name, c("Graph", twelve))
  expect_named(fit$trajectories, table$name)
  expect_equal(fit$recommended, table$name[1])
  expect_gt(accuracy(fit$trajectories[[fit$recommended]], cells$time), 0.8)
})

test_that("each row is what the step functions give", {
  table <- as.data.frame(fit)
  for (row in seq_len(nrow(table))) {
    trajectory <- fit$trajectories[[table$name[row]]]
    steps <- data.frame(
      DCcheck = LD_DCClusterscheck(trajectory$Embedding)$ifConnected,
      SimiRetain = Similaritycheck(fit$connectivity, trajectory$Embedding)$GoodRate,
      GOF = GOFeval(trajectory$Embedding)$occupiedRate,
      USHAPE = UshapeDetector(trajectory)$Ambpct
    )
    expect_equal(evaluateEmbedding(trajectory$Embedding, fit$connectivity, trajectory), steps)
    scored <- transform(calcScore(steps), paperDecision = decision)
    scored <- scored[c(names(steps), "score", "paperDecision")]
    expect_equal(table[row, names(scored)], scored, ignore_attr = TRUE)
  }
})

test_that("public data get their true verdicts", {
  for (id in setdiff(reference_ids(), c("yan", "rnamix-branch"))) {
    data <- reference_data(id)
    truth <- sub("linear|.*furcating", "trajectory", data$topology)
    found <- seeded(escort(data$norm, data$counts, embeddingGrid("PCA", 1)))
    expect_equal(found$verdict, truth, label = id)
  }
})

test_that("after a failed step 1 candidates are fitted only by force, and none is recommended", {
  for (topology in c("disconnected", "homogeneous")) {
    counts <- small_cells(topology)$counts
    stopped <- seeded(escort(counts = counts))
    expect_equal(stopped$verdict, topology)
    expect_named(as.data.frame(stopped), names(as.data.frame(fit)))
    expect_length(stopped$trajectories, 0)
    expect_output(print(stopped), paste("are", topology))
    expect_s3_class(ggplot2::ggplot_build(plot(stopped)), "ggplot_built")

    forced <- seeded(escort(counts = counts, grid = linear_grid(), force = TRUE))
    expect_length(forced$trajectories, 5)
    expect_identical(forced$recommended, NA_character_)
    expect_equal(unique(as.data.frame(forced)$paperDecision), "Non-recommended Embedding")
  }
})

test_that("threads change nothing, and a forked call returns", {
  again <- function(threads) {
    seeded(escort(cells$norm, cells$counts, root = first_cell(cells), threads = threads))
  }
  expect_identical(again(1), again(2))
  skip_on_os("windows")
  expect_identical(parallel::mclapply(1:2, again, mc.cores = 2), list(fit, fit))
})

test_that("the result is plain data that survives saving", {
  file <- withr::local_tempfile()
  saveRDS(fit, file)
  expect_identical(readRDS(file), fit)
  expect_true(all(rapply(unclass(fit), is.atomic)))
  fit$version <- fit$version + 1L
  expect_error(print(fit), "newer escortr")
})

test_that("supplied embeddings, finished fits and fitting functions are candidates", {
  own <- fit$trajectories[["PCA 1"]]
  by_first_axis <- function(embedding) embedding[, 1] - min(embedding[, 1])
  found <- seeded(escort(
    cells$norm, grid = NULL, root = first_cell(cells),
    embeddings = list(mine = own$Embedding[200:1, ], done = own),
    trajectory = list("escortr", axis = by_first_axis)
  ))
  expect_setequal(names(found$trajectories), c("mine escortr", "mine axis", "done"))
  expect_equal(found$trajectories[["mine escortr"]]$pse, own$pse)
  expect_equal(found$trajectories$done$pse, own$pse)
  expect_error(escort(cells$norm, embeddings = list("PCA 1" = own)), "Several.*PCA 1")
  expect_error(escort(cells$norm, embeddings = list(a = own$Embedding[-1, ])), "Cell_1")
  expect_error(escort(cells$norm, grid = NULL, graph = FALSE), "no candidate")
})

test_that("a failing candidate says why, and the others are scored", {
  broken <- function(embedding) stop("100% {broken}")
  found <- seeded(escort(cells$norm, grid = linear_grid(), trajectory = list("escortr", broken)))
  table <- split(as.data.frame(found), ~trajectory)
  expect_equal(table$custom$note, rep("Failed: 100% {broken}", 4))
  expect_false(anyNA(table$escortr$score))
  expect_length(found$trajectories, 5)
})

test_that("cells without counts are named and set aside", {
  counts <- cbind(cells$counts, empty = 0)
  expect_message(found <- escort(counts = counts, grid = linear_grid()), "\"empty\"")
  expect_equal(found$empty, "empty")
  expect_equal(rownames(found$trajectories[[1]]$pse), colnames(cells$counts))
})

test_that("progress names each stage", {
  stages <- character()
  escort(cells$norm, grid = linear_grid(), progress = function(stage, done, total) {
    stages <<- union(stages, stage)
  })
  expect_true(all(c("Fitting the graph", "Embedding", "Fitting trajectories") %in% stages))
})

test_that("printing and plotting show the verdict and keep names as text", {
  name <- "{a} 20%s <b>"
  found <- escort(cells$norm, grid = NULL, embeddings = rlang::set_names(fit$trajectories[1], name))
  expect_output(print(found), "200 cells hold a trajectory")
  expect_output(print(summary(found)), name, fixed = TRUE)
  built <- ggplot2::ggplot_build(plot(found, colour = cells$group))
  expect_match(as.character(built$layout$layout$panel), name, fixed = TRUE)
  expect_equal(sort(built$data[[1]]$x), sort(found$trajectories[[1]]$Embedding[[1]]))
  expect_equal(nlevels(ggplot2::ggplot_build(plot(fit))$data[[1]]$PANEL), 13)
  expect_error(plot(fit, candidates = "ICA 1"), "ICA 1")
})
