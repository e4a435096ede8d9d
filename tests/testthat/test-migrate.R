saved <- readRDS(test_path("fixtures", "version-1.rds"))

test_that("results of 0.1.0 open whole, print, plot and report", {
  for (old in saved[c("whole", "sampled", "disconnected", "homogeneous")]) {
    expect_identical(old$version, 1L)
    new <- check_escort(old)
    expect_true(all(names(quick(small_cells()$counts)) %in% c(names(new), "cellTotals")))
    kept <- c("verdict", "recommended", "trajectories", "consensus", "genes", "connectivity")
    expect_identical(new[kept], old[kept])
    renamed <- sub("^decision$", "paperDecision", names(old$candidates))
    expect_identical(as.data.frame(old)[renamed], stats::setNames(old$candidates, renamed))
    expect_false("decision" %in% names(new$candidates))
    expect_output(print(summary(old)), old$verdict)
    fitted <- c("tree", "candidates", "ranking", "pseudotime", "trend")
    for (type in c("step1", "signal", if (old$verdict == "trajectory") fitted)) {
      expect_s3_class(ggplot2::ggplot_build(plot(old, type)), "ggplot_built")
    }
    skip_if_not_installed("htmltools")
    skip_if_not_installed("base64enc")
    file <- withr::local_tempfile(fileext = ".html")
    escortReport(old, file)
    expect_match(paste(readLines(file), collapse = ""), verdict_headline(new), fixed = TRUE)
  }
})

test_that("a sampled result of 0.1.0 extends, and its sampled cells keep their values", {
  extended <- extendCandidates(saved$sampled)$trajectories[[2]]$pse
  sampled <- saved$sampled$sample$cells
  expect_equal(extended[sampled, ], saved$extended[sampled, ])
  expect_gt(cor(extended, saved$extended), 0.995)
  expect_error(rerootTrajectory(saved$whole, "Cell_1"), "0.1.0", class = "escortr_input_error")
})

test_that("a trajectory of 0.1.0 is read, and can be a candidate's input", {
  expect_equal(asTrajectory(saved$trajectory)$pse, saved$trajectory$pse)
  expect_true(is.finite(UshapeDetector(saved$trajectory)$Ambpct))
})

test_that("results of 0.2.0 open whole, print, reroot and extend", {
  saved <- readRDS(test_path("fixtures", "version-2.rds"))
  for (old in saved[c("whole", "sampled", "disconnected", "homogeneous")]) {
    expect_identical(old$version, 2L)
    new <- check_escort(old)
    kept <- setdiff(names(old), c("version", "settings", "tree"))
    expect_identical(new$settings[names(old$settings)], old$settings)
    expect_identical(new[kept], old[kept])
    expect_setequal(names(new), names(quick(small_cells()$counts)))
    expect_output(print(summary(old)), old$verdict)
    expect_s3_class(ggplot2::ggplot_build(plot(old)), "ggplot_built")
  }
  for (name in names(saved$rerooted)) {
    rerooted <- rerootTrajectory(saved[[name]], saved[[name]]$starts$name[2])
    expect_equal(rerooted$trajectories$Graph$pse, saved$rerooted[[name]])
  }
  expect_equal(extendCandidates(saved$sampled)$trajectories[[2]]$pse, saved$extended)
  for (old in saved[c("whole", "sampled")]) {
    nodes <- getTopology(old)$nodes
    expect_equal(nodes$name[nodes$kind == "terminal"], old$ends$name)
    expect_equal(rev(nodes$pseudotime[nodes$kind == "branch"]), old$branches$pseudotime)
    fates <- getFateProbabilities(old, names(old$trajectories)[2])
    expect_equal(range(rowSums(fates)[rownames(old$cells)]), c(1, 1))
    expect_error(predict(old, small_cells()$norm), "no loadings", class = "escortr_input_error")
  }
  for (result in saved[c("genes", "conditions")]) {
    expect_s3_class(ggplot2::ggplot_build(plot(result)), "ggplot_built")
    expect_setequal(geneTrends(result)$gene, saved$genes$gene)
  }
})
