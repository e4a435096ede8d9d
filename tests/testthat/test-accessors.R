cells <- small_cells("bifurcating", cells = 500)
counts <- cells$counts
counts[, 7] <- 0
fit <- suppressMessages(quick(counts, root = first_cell(cells), clusters = cells$group))

test_that("the matrices have a row for every cell, and a column per terminal state", {
  pseudotime <- getPseudotime(fit)
  fates <- getFateProbabilities(fit)
  expect_identical(dimnames(pseudotime), list(colnames(counts), getTerminalStates(fit)$name))
  expect_identical(dimnames(fates), dimnames(pseudotime))
  expect_true(all(is.na(pseudotime[7, ]) & is.na(fates[7, ])))
  expect_equal(pseudotime[-7, ], as.matrix(fit$trajectories[[fit$recommended]]$pse))
  expect_equal(unname(rowSums(fates[-7, ])), rep(1, 499))
})

test_that("any candidate has fate probabilities, also beyond the sketch", {
  sampled <- quick(cells$counts[, rep(1:500, 2)] |> `colnames<-`(NULL), sampleSize = 100)
  expect_false(is.null(sampled$sample))
  for (result in list(fit, sampled)) {
    for (name in c(names(result$trajectories), "consensus")) {
      fates <- getFateProbabilities(result, name)
      expect_identical(dimnames(fates), dimnames(getPseudotime(result, name)))
      expect_equal(range(rowSums(fates), na.rm = TRUE), c(1, 1))
    }
  }
  late <- cells$time > 0.9
  likeliest <- max.col(getFateProbabilities(fit, names(fit$trajectories)[2]))
  expect_gt(compareClusters(cells$group[late], likeliest[late])[["ari"]], 0.95)
  expect_error(getPseudotime(fit, "other"), "\"Graph\"", class = "escortr_input_error")
})

test_that("the topology is the tree of the terminal states and the branch points", {
  topology <- getTopology(fit)
  nodes <- topology$nodes
  expect_equal(topology$type, "tree")
  expect_equal(nodes$kind, c("terminal", "terminal", "branch", "initial"))
  expect_equal(nodes$cell[1:2], getTerminalStates(fit)$cell)
  expect_equal(nodes$pseudotime[3], fit$branches$pseudotime)
  expect_true(all(with(topology$edges, nodes$pseudotime[from] < nodes$pseudotime[to])))
  expect_setequal(topology$edges$to, 1:3)
  expect_equal(getTopology(quick(small_cells()$counts))$type, "linear")
})

test_that("without a trajectory the tables are empty, and the matrices an error", {
  types <- quick(small_cells("disconnected")$counts)
  expect_equal(getTerminalStates(types), getTerminalStates(fit)[0, ])
  expect_equal(lapply(getTopology(types), utils::head, 0), lapply(getTopology(fit), utils::head, 0))
  expect_equal(nrow(getTopology(types)$nodes), 0)
  expect_error(getPseudotime(types), "No candidate was fitted", class = "escortr_input_error")
})
