cells <- small_cells(cells = 120, genes = 200)

run <- function(method, ..., x = cells$norm, seed = 1) {
  grid <- embeddingGrid("PCA", 1)
  escort(x, grid = grid, trajectory = method, seed = seed, progress = FALSE, ...)$trajectories
}

# As if typed at the prompt.
in_session <- function(code) {
  eval(rlang::enexpr(code), globalenv())
}

test_that("methods that differ only in what they capture never share a fit", {
  wrap <- in_session(function(method) {
    force(method)
    function(embedding) method(embedding)
  })
  along <- in_session(function(axis) function(points) escortr::prepTraj(points, points[, axis]))
  methods <- list(first = wrap(along(1)), second = wrap(along(2)))
  expected <- run(methods)
  expect_false(identical(expected[[1]]$pse, expected[[2]]$pse))
  expect_identical(run(methods, checkpoint = withr::local_tempdir()), expected)
  skip_if_not_installed("BiocParallel")
  expect_identical(run(methods, BPPARAM = BiocParallel::SerialParam()), expected)
})

test_that("a helper of the session reaches the workers, and an edit to it is noticed", {
  folder <- withr::local_tempdir()
  rlang::local_bindings(
    pick_axis = in_session(function() 1), pick_time = in_session(function(x) x[, pick_axis()]),
    .env = globalenv()
  )
  method <- in_session(function(points) escortr::prepTraj(points, pick_time(points)))
  first <- run(method, checkpoint = folder)
  saved <- list.files(folder)
  expect_identical(suppressMessages(run(method, checkpoint = folder)), first)
  expect_identical(list.files(folder), saved)

  rlang::local_bindings(pick_axis = in_session(function() 2), .env = globalenv())
  second <- run(method)
  expect_false(identical(second, first))
  expect_identical(suppressMessages(run(method, checkpoint = folder)), second)
  skip_if_not_installed("BiocParallel")
  expect_identical(run(method, BPPARAM = BiocParallel::SnowParam(2)), second)
})

test_that("a method's identity follows every way to a value", {
  identity_of <- function(method) {
    examined <- examine_method(method)
    expect_null(examined$obstacle)
    fingerprint(examined$contents)
  }
  makers <- in_session(list(
    environment = function(k) {
      settings <- list2env(list(k = k))
      rm(k)
      function(x) settings$k
    },
    dots = function(...) function(x) sum(...),
    formula = function(k) function(x) stats::lm(x ~ poly(x, k)),
    default = function(k) function(x, df = k) df,
    shadowed = function(k) {
      function(x) {
        k <- k + 1
        k
      }
    },
    conditional = function(k) {
      function(x) {
        if (x > 0) k <- 0
        k
      }
    },
    by_string = function(k) {
      helper <- function() k
      function(x) do.call("helper", list())
    },
    in_list = function(k) {
      steps <- list(function() k)
      function(x) steps[[1]]()
    },
    inlined = function(k) as.function(list(k), baseenv()),
    recursive = function(k) {
      count <- function(n) if (n > 0) count(n - 1) else k
      function(x) count(2)
    }
  ))
  for (name in names(makers)) {
    of <- function(k) identity_of(makers[[name]](k))
    expect_identical(of(1), of(1), label = name)
    expect_false(of(1) == of(1 + 1e-15), label = name)
  }
})

test_that("what cannot be identified is not reused", {
  folder <- withr::local_tempdir()
  method <- in_session(function(points) escortr::prepTraj(points, points[, getOption("my.axis")]))
  for (axis in 1:2) {
    withr::local_options(my.axis = axis)
    messages <- capture_messages(found <- run(method, checkpoint = folder))
    expect_match(messages, "not kept.*getOption", all = FALSE)
    expect_identical(found, run(method))
  }
  expect_equal(list.files(folder), "escort-checkpoint.rds")
  pointer <- methods::new("externalptr")
  expect_match(examine_method(function(x) pointer)$obstacle, "outside R")
})

test_that("two runs that start together in one folder never swap fits", {
  other <- small_cells(cells = 120, genes = 200, seed = 2)$norm
  at_stage <- function(name, action) {
    function(stage, done, total) if (stage == name && done == 0) action()
  }
  start <- function(folder, progress) {
    grid <- embeddingGrid("PCA", 1)
    escort(cells$norm, grid = grid, seed = 1, checkpoint = folder, progress = progress)$trajectories
  }
  folder <- withr::local_tempdir()
  overtake <- at_stage(
    "Fitting the graph", function() run("escortr", x = other, checkpoint = folder)
  )
  expect_error(start(folder, overtake), "other inputs", class = "escortr_input_error")

  # The other run looked for a manifest just before this one wrote its own.
  folder <- withr::local_tempdir()
  tie <- at_stage("Fitting candidates", function() {
    unlink(manifest_file(folder))
    expect_identical(run("escortr", x = other, checkpoint = folder), run("escortr", x = other))
  })
  expect_identical(start(folder, tie), run("escortr"))
})

test_that("every part of the input identifies a run", {
  folder <- withr::local_tempdir()
  run("escortr", checkpoint = folder)
  expect_error(run("escortr", checkpoint = folder, batch = rep(1:2, 60)), "`batch`")
})

test_that("a seed gives the same numbers under any generator, and leaves it as it was", {
  draw <- function() {
    local_seed(1)
    c(stats::rnorm(1), sample(100, 1))
  }
  expected <- draw()
  local_seed(2)
  kinds <- c("L'Ecuyer-CMRG", "Box-Muller", "Rounding")
  suppressWarnings(set.seed(3, kinds[1], kinds[2], kinds[3]))
  state <- globalenv()$.Random.seed
  expect_identical(draw(), expected)
  expect_identical(globalenv()$.Random.seed, state)
  rm(".Random.seed", envir = globalenv())
  expect_identical(draw(), expected)
  expect_identical(RNGkind(), kinds)
})

test_that("escort() gives one result for a seed under any generator", {
  fit <- function() escort(cells$norm, grid = embeddingGrid("UMAP", 1), seed = 1, progress = FALSE)
  expected <- fit()
  local_seed(2)
  RNGkind("L'Ecuyer-CMRG")
  expect_identical(fit(), expected)
})
