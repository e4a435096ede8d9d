# A time course in which batches are `nested` in days, `crossed` with them, or nested but for one
# `pooled` batch. Each batch scales every gene by a factor of its own.
simulate_time_course <- function(design, seed, cell_count = 800) {
  withr::local_seed(seed)
  cells <- simulateCells(cell_count, 400)
  day <- cut(cells$time + stats::rnorm(cell_count, 0, 0.05), c(-1, 1:3 / 4, 2), labels = FALSE)
  replicate <- sample(2, cell_count, TRUE)
  batch <- switch(design,
    nested = paste(day, replicate), crossed = as.character(replicate),
    pooled = ifelse(replicate == 1, "pool", day)
  )
  effects <- matrix(stats::rlnorm(400 * 8, 0, 0.15), 400)[, as.integer(factor(batch))]
  counts <- as.matrix(cells$counts)
  counts[] <- stats::rbinom(length(counts), counts, pmin(0.7 * effects, 1))
  list(counts = counts, truth = cells$time, time = day, batch = batch)
}

# Up to 1% of `labels` become missing, another label, or one of `unknown`.
corrupt_labels <- function(labels, unknown) {
  cells <- sample(length(labels), sample(length(labels) %/% 100, 1))
  replace(labels, cells, sample(c(unique(labels), unknown, NA), length(cells), TRUE))
}

test_that("corrupting up to 1% of the time and batch labels moves tau by under 0.03", {
  for (seed in 1:9) {
    course <- simulate_time_course(c("nested", "crossed", "pooled")[1 + seed %% 3], seed)
    measure_tau <- function(time, batch) {
      fit <- quick(course$counts, time = time, batch = batch)
      expect_equal(fit$verdict, "trajectory")
      kendall(best_time(fit), course$truth)
    }
    expected <- measure_tau(course$time, course$batch)
    expect_gt(expected, 0.7)
    withr::local_seed(seed)
    time <- corrupt_labels(course$time, c(-1, 2.5, 99))
    expect_lt(abs(measure_tau(time, corrupt_labels(course$batch, c("", "?"))) - expected), 0.03)
  }
})

cells <- small_cells(cells = 400)
counts <- cells$counts
counts[, 3] <- 0
fit <- quick(counts, root = first_cell(cells))
condition <- seeded(unname(ifelse(stats::runif(400) < cells$time, "treated", "control")))
mouse <- paste(condition, seeded(sample(3, 400, TRUE)))
names_of <- function(values) stats::setNames(values, colnames(counts))
compare_quietly <- function(...) {
  suppressMessages(compareConditions(fit, ..., progress = FALSE))$effect[1]
}
expected <- compare_quietly(names_of(condition), names_of(mouse))

test_that("vectors that escort() took are accepted later, although a cell was set aside", {
  expect_equal(compare_quietly(condition, mouse), expected)
  expect_equal(compare_quietly(condition[-3], mouse[-3]), expected)
  expect_equal(compare_quietly(condition, mouse, counts = counts), expected)
  expect_equal(cell_colouring(fit, condition)$values, factor(condition[-3]))
})

test_that("an unnamed vector is refused if the data and the fit differ in their cell order", {
  order <- seeded(sample(400))
  expect_error(
    compare_quietly(condition[order], mouse[order], counts = counts[, order]), "another order",
    class = "escortr_input_error"
  )
  expect_equal(
    compare_quietly(names_of(condition)[order], names_of(mouse), counts = counts[, order]), expected
  )
  # Only the data have that many cells.
  extended <- cbind(counts[, order], extra = 1)
  expect_equal(
    compare_quietly(c(condition[order], "x"), c(mouse[order], "x"), counts = extended), expected
  )
})

test_that("blank labels are missing, and a few cells may be absent from a named vector", {
  index <- index_columns(counts, "counts")
  blank <- factor(replace(condition, 1:2, c("", " ")))
  expect_equal(as_labels(blank, index), factor(replace(condition, 1:2, NA)))
  expect_message(labels <- as_labels(rev(names_of(condition)[-1]), index), "1 cell.*Cell_1")
  expect_equal(labels, factor(replace(condition, 1, NA)))
  expect_error(as_labels(names_of(condition)[-1:-40], index), "differ")
  coded <- c(control = -1, treated = 1)[condition]
  expect_equal(as_labels(coded, index), factor(unname(coded)))
})

test_that("a character vector in `correct` is a covariate, and may lack a few values", {
  states <- function(correct) quick(counts, correct = correct)$states
  expect_equal(states(condition), states(list(factor(condition))))
  depth <- unname(Matrix::colSums(counts))
  expect_gt(abs(cor(states(replace(depth, 5, NA))[, 1], states(depth)[, 1])), 0.999)
})
