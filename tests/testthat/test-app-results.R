# Runs and what follows them. Screens, script and report must describe one result.

cells <- app_cells("bifurcating", 300)
names <- colnames(cells$counts)
labels <- data.frame(
  stage = as.character(cut(cells$time, 3, c("start", "middle", "end"))), run = c("a", "b"),
  mitochondrial = sin(1:300), tip = ifelse(cells$time > 0.9, as.character(cells$group), "other"),
  row.names = names
)
tips <- setdiff(sort(unique(labels$tip)), "other")

test_that("each choice reaches the run, the script and the report", {
  page <- page_with(cells$counts, labels)
  act(page, `choices-time` = "stage", run = "pressed")
  expect_match(notice_of(page), "List them in \u201cTimes, earliest first\u201d")
  act(
    page,
    `choices-time_order` = "start, middle, end", `choices-batch` = "run",
    `choices-correct` = "cell cycle", `choices-covariates` = "mitochondrial",
    `choices-ends` = "tip", run = "pressed"
  )
  expect_match(notice_of(page), "Choose some \u201cEnding values\u201d")
  act(page, `choices-end_labels` = tips, `choices-genes` = "1,500", run = "pressed")
  fit <- result_of(page)$fit
  expect_equal(fit$settings$grid$genes, 1500)
  expect_equal(fit$settings$correct, "cell cycle")
  expect_false(is.na(fit$evidence$removed[["covariates"]]))
  expect_gt(fit$candidates$timeAgreement[1], 0.5)
  expect_true(all(tips %in% fit$ends$label[is.na(fit$ends$confidence)]))
  expect_identical(script_variables(page)$fit, fit)
  expect_match(report_of(page), "Data: cells.csv.*support of.*Batch \"run\"")
  expect_match(shown(page, "data-plan"), "2 candidates.*Batch: \"run\"")

  table <- read.csv(shown(page, "download-candidates"))
  expect_false("decision" %in% names(table))
  expect_equal(table$recommended, fit$candidates$recommended)
  fates <- read.csv(shown(page, "download-cells"), check.names = FALSE)
  expect_equal(fates[paste("fate", colnames(fit$fates))], data.frame(fit$fates), ignore_attr = TRUE)
})

test_that("a listed start turns the result, and the next run keeps it", {
  page <- act(page_with(cells$counts), run = "pressed", `genes-find` = "pressed")
  first <- result_of(page)$fit
  act(page, `trajectory-start` = first$starts$name[2], `trajectory-turn` = "pressed")
  turned <- result_of(page)
  expect_identical(turned$fit, rerootTrajectory(first, first$starts$name[2]))
  expect_length(turned$findings, 0)
  expect_identical(script_variables(page)$fit, turned$fit)
  expect_false(shiny::isolate(is_outdated(page$app$record)))
  act(page, `choices-seed` = 2)
  expect_true(shiny::isolate(is_outdated(page$app$record)))
  act(page, run = "pressed")
  expect_setequal(result_of(page)$fit$settings$root, turned$fit$settings$root)
})

test_that("annotations from after the run serve as colours and as conditions", {
  page <- act(page_with(cells$counts), run = "pressed")
  later <- data.frame(
    cluster = rep(c("x", "y", "z"), 100), drug = c("none", "drug"), mouse = paste0("m", 1:6),
    row.names = names
  )
  send_table(page, "annotations", later[rev(names), ])
  expect_false(shiny::isolate(is_outdated(page$app$record)))
  colours <- function(chosen) {
    act(page, `trajectory-colour` = chosen)
    drawn <- shiny::isolate(coloured_fit(result_of(page)$fit, page$app))
    as.character(cell_colouring(drawn$fit, drawn$colour)$values)
  }
  expect_equal(colours("cluster"), as.character(result_of(page)$fit$cells$cluster))
  expect_equal(colours("by cluster"), later$cluster)

  act(page, `conditions-compare` = "pressed")
  expect_match(notice_of(page), "holds the \u201cCondition\u201d")
  act(
    page,
    `conditions-condition` = "drug", `conditions-sample` = "mouse",
    `conditions-condition_order` = "none, drug", `conditions-compare` = "pressed",
    `genes-find` = "pressed"
  )
  act(page, `genes-test` = "between", `genes-find` = "pressed")
  expect_match(shown(page, "conditions-shifts"), ">drug - none<")
  expect_match(shown(page, "genes-table"), "Genes that differ between lineages")
  found <- result_of(page)$findings
  script <- script_variables(page)
  expect_identical(mget(c("conditions", "genes"), script), found)
  expect_identical(script$fit, result_of(page)$fit)
  expect_equal(read.csv(shown(page, "genes-file"))$fdr, script$genes$fdr)
  expect_equal(read.csv(shown(page, "conditions-file"))$effect, script$conditions$effect)
  expect_match(report_of(page), "Genes that differ between lineages.*Conditions")
})

test_that("the groups of disconnected cells can be visited in turn", {
  skip_if_not_installed("edgeR")
  page <- act(page_with(app_cells("disconnected", 180)$counts), run = "pressed")
  whole <- result_of(page)
  expect_match(shown(page, "verdict-tables"), "higher in the first of the pair")
  expect_identical(script_variables(page)$markers, whole$findings$markers)

  act(page, `choices-force` = TRUE, `parts-show` = "Group2")
  second <- result_of(page)
  expect_equal(rownames(second$fit$cells), cellGroups(whole$fit)$Group2)
  expect_match(report_of(page), "only Group2 of 180 cells, which are disconnected")
  expect_identical(script_variables(page)$fit, second$fit)

  act(page, `parts-show` = "Group1")
  expect_equal(shown(page, "data-part"), "on Group1")
  act(page, `choices-seed` = 2, run = "pressed")
  expect_equal(rownames(result_of(page)$fit$cells), cellGroups(whole$fit)$Group1)
  expect_equal(result_of(page)$fit$settings$seed, 2)
  expect_identical(result_of(act(page, `parts-show` = "Group2")), second)
  expect_identical(result_of(act(page, `parts-show` = "All cells")), whole)
  expect_named(recorded(act(page, run = "pressed"), "results"), "All cells")
})

test_that("a run does not wait for the markers, which can be asked for later", {
  skip_if_not_installed("edgeR")
  page <- act(page_with(app_cells("disconnected", 180)$counts), run = "pressed", wait = FALSE)
  while (is.null(result_of(page))) page$session$elapse(100)
  act(page, `parts-show` = "Group1")
  act(page, `parts-show` = "All cells")
  expect_match(shown(page, "verdict-tables"), "Find the genes behind this")
  expect_match(shown(act(page, `verdict-explain` = "pressed"), "verdict-tables"), "Group1 vs")
})

test_that("a report that is asked for during a run is of that run, and Cancel changes nothing", {
  page <- act(page_with(cells$counts), run = "pressed", `trajectory-gene` = "gene_7")
  first <- result_of(page)
  act(page, `choices-seed` = 77, run = "pressed", `trajectory-gene` = "Gene_8", wait = FALSE)
  act(page, `status-cancel` = "pressed")
  expect_identical(result_of(page), first)
  expect_equal(recorded(page, "gene"), as.matrix(cells$norm["Gene_7", , drop = FALSE]))

  act(page, run = "pressed", wait = FALSE)
  expect_match(report_of(page), "The trend of Gene_7.*Seed 77")
})

test_that("advice adds its genes and metrics, and a method that takes them", {
  page <- act(page_with(cells$counts), `choices-advise` = "pressed")
  advice <- recorded(page, "advice")
  act(page, `choices-take` = "pressed")
  expect_match(notice_of(page), "Added UMAP to \u201cEmbedding methods\u201d")
  grid <- eval(grid_call(recorded(page, "choices")))
  expect_true(all(advice$metrics %in% grid$metric[grid$genes == advice$genes]))
  expect_match(notice_of(act(page, `choices-take` = "pressed")), "already follow")
})

test_that("when every candidate fails, the reason is given in the app's words", {
  page <- page_with(cells$counts)
  act(page, `choices-genes` = "3", `choices-dims` = "5", `choices-graph` = FALSE, run = "pressed")
  verdict <- shown(page, "verdict-summary")
  expect_match(verdict, "none could be fitted.*\u201cDimensions\u201d")
  expect_no_match(verdict, "root")
})
