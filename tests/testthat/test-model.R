cells <- small_cells("bifurcating", cells = 500)
fit_graph <- function(..., counts = cells$counts) {
  escort(counts = counts, grid = NULL, root = first_cell(cells), seed = 1, progress = FALSE, ...)
}
fit <- fit_graph()

test_that("without a grid the graph is fitted alone, and as it is with one", {
  expect_equal(fit$candidates$name, "Graph")
  with_grid <- quick(cells$counts, root = first_cell(cells))
  expect_identical(getPseudotime(fit), getPseudotime(with_grid, "Graph"))
  expect_identical(fit$ends, with_grid$ends)
  expect_null(fit_graph(sampleSize = 100)$embedded)
  expect_equal(sum(fit_graph(resamples = 2)$lineageCounts), 3)
  for (type in c("candidates", "tree", "fates", "ranking")) {
    expect_s3_class(ggplot2::ggplot_build(plot(fit, type)), "ggplot_built")
  }
})

test_that("the model is plain data, which Rust reads back unchanged", {
  types <- rapply(unclass(fit$model), typeof)
  expect_setequal(types, c("character", "double", "integer", "logical"))
  reopened <- unserialize(serialize(fit, NULL))
  expect_identical(rerootTrajectory(reopened, first_cell(cells))$model, fit$model)
})

test_that("the default call makes at most 15 calls into Rust, and none twice", {
  namespace <- asNamespace("escortr")
  calls <- new.env()
  wrappers <- mget(ls(namespace, pattern = "^rs_"), namespace)
  log_calls <- function(wrapper, name) {
    function(...) {
      calls$names <- c(calls$names, name)
      wrapper(...)
    }
  }
  rlang::env_binding_unlock(namespace, names(wrappers))
  rlang::local_bindings(!!!Map(log_calls, wrappers, names(wrappers)), .env = namespace)
  escort(counts = cells$counts, sampleSize = 200, progress = FALSE)
  expect_true("rs_fit_model" %in% calls$names)
  expect_lte(length(calls$names), 15)
  expect_equal(anyDuplicated(calls$names), 0)
})

test_that("each parameter reaches the model", {
  params <- escortParams(geneCount = 100, dimensionCount = 6, neighborCount = 25, resolution = 2)
  changed <- fit_graph(params = params)
  expect_length(changed$model$latent$genes, 100)
  expect_equal(ncol(changed$states), 6)
  expect_equal(changed$model$graph$neighbor_count, 25)
  expect_gt(max(changed$model$components$communities), max(fit$model$components$communities))
  expect_match(describe_params(changed$settings$params), "geneCount = 100, dim.*resolution = 2")
  expect_null(describe_params(fit$settings$params))

  count_ends <- function(value) {
    nrow(fit_graph(params = escortParams(branchSensitivity = value))$ends)
  }
  expect_equal(count_ends(0.1), 1)
  expect_gt(count_ends(10), 2)
})

test_that("the graph's neighbours are those of its metric", {
  model <- fit_graph(params = escortParams(metric = "manhattan"))$model
  distances <- as.matrix(stats::dist(model$graph$coordinates, "manhattan"))
  expected <- apply(distances, 1, function(row) order(row)[2])
  expect_gt(mean(model$graph$neighbor_pool[, 1] == expected), 0.995)
})

test_that("an invalid parameter is an error that names it", {
  expect_input_error <- function(code, text) expect_error(code, text, class = "escortr_input_error")
  expect_input_error(escortParams(neighborCount = 2), "`neighborCount` must be from 3 to 200")
  expect_input_error(escortParams(geneCount = 10.5), "`geneCount` must be a whole number")
  expect_input_error(escortParams(geneCount = "many"), "`geneCount` must be a number")
  expect_input_error(escortParams(metric = "jaccard"), "`metric`.*euclidean")
  expect_input_error(escortParams(neighbours = 9), "`neighbours` is not a parameter")
  expect_input_error(escortParams(neighborCount = 9, neighbor_count = 9), "name of its own")
  expect_input_error(fit_graph(params = list(neighborCount = 9)), "escortParams")
})
