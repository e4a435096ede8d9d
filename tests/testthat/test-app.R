# The app's plain functions, and its visitors. What needs a browser is in tests/browser.

test_that("the app listens on loopback unless it is served to others", {
  for (package in c("shiny", "callr", "htmltools", "base64enc")) skip_if_not_installed(package)
  expect_equal(shinyEscort()$options, list(port = 19901, host = "127.0.0.1", launch.browser = TRUE))
  expect_equal(
    shinyEscort(8080, FALSE)$options, list(port = 8080, host = "0.0.0.0", launch.browser = FALSE)
  )
  expect_error(shinyEscort(port = "a"), "`port`")
  expect_error(shinyEscort(maxVisitors = 0), "`maxVisitors`")
  expect_error(shinyEscort(x = "cells.csv"), "`x`", class = "escortr_input_error")
})

test_that("only the app's own page, on the same computer, counts as local", {
  from <- function(ip, origin) is_own_browser(list(REMOTE_ADDR = ip, HTTP_ORIGIN = origin))
  expect_true(from("127.0.0.1", "http://localhost:19901"))
  expect_false(from("192.0.2.1", "http://localhost:19901"))
  expect_false(from("127.0.0.1", "http://localhost.example"))
  expect_false(from("127.0.0.1", NULL))
})

test_that("downloaded text is no formula, and numbers stay numbers", {
  file <- withr::local_tempfile()
  text <- c("=1+1", "+1", "-1", "@a", " =1", "a-b", NA)
  write_safe_csv(list2DF(list(`=name` = factor(text), number = -(1:7))), file)
  table <- read.csv(file, check.names = FALSE)
  expect_named(table, c("'=name", "number"))
  expect_equal(table[[1]], c(paste0("'", text[1:5]), "a-b", NA))
  expect_equal(table$number, -(1:7))
})

test_that("names stay text in the script", {
  name <- "a\"); b('`\\ \n# %s {x}.csv"
  upload <- list(box = "expression", slot = "expression", folder = "f", main = name, files = name)
  sources <- list(expression = upload_source(c(upload, digests = "1")))
  step <- call_step(
    "fit", "escort", quote(expression_data),
    root = rlang::set_names(name), embeddings = rlang::call2("list", !!name := 1)
  )
  script <- parse(text = script_lines(with_step(NULL, sources, step)))
  expect_length(script, 6)
  expect_identical(script[[3]][[3]][[2]][[3]], name)
  expect_identical(eval(script[[4]][[3]]$root), rlang::set_names(name))
  expect_named(eval(script[[4]][[3]]$embeddings), name)
})

test_that("estimated counts are counts, and logarithms are not", {
  cells <- small_cells()
  expect_true(holds_counts(scan_expression(cells$counts)))
  expect_true(holds_counts(scan_expression(cells$counts * 1.1)))
  expect_false(holds_counts(scan_expression(cells$norm)))
})

test_that("a typed number is that number, or a question", {
  read <- list(
    "2,000" = 2000, "1,500" = 1500, "10,000, 0.2" = c(1e4, 0.2), "500,1000" = c(500, 1000),
    "100, 200" = c(100, 200), "0.2,0.4;1" = c(0.2, 0.4, 1), "0.125 0, 5" = c(0.125, 0, 5)
  )
  expect_equal(lapply(names(read), parse_numbers, "genes"), unname(read))
  for (text in c("100,200", "0,2", "2 000", "2.000", "0,2, 0,4")) {
    expect_error(parse_numbers(text, "genes"), "one number or several")
  }
  expect_error(parse_numbers("lots", "genes"), "must hold numbers")
})

test_that("a name that is typed in full beats those that hold it", {
  genes <- c("PCP4L1", "ACP1", "CPE", "CP", "PC", "Pc", "a,b")
  expect_equal(matching_names("cp", genes), c("CP", "CPE", "ACP1", "PCP4L1"))
  expect_equal(known_names("cp, Pc,PC", genes, "drawn"), c("CP", "Pc", "PC"))
  expect_equal(known_names("a,b", genes, "drawn"), "a,b")
  expect_error(known_names("PCP", genes, "drawn"), "They have \"PCP4L1\"")
})

test_that("messages name controls, and leave users' text alone", {
  expect_equal(
    in_app_words("`path` has \"`batch`. the\". Pass it as `batch`."),
    "The file has \"`batch`. the\". Choose it as \u201cBatch\u201d."
  )
})

test_that("a visitor beyond the limit is refused, until another leaves", {
  site <- local_site(visitors = 1L)
  first <- open_page(site)
  refused <- open_page(site, strrep("b", 32))
  expect_null(refused$app)
  expect_true(refused$session$isClosed())
  expect_false(first$session$isClosed())

  # A job that goes on for a closed page still holds the place.
  act(first, `data-example` = "bifurcating", `choices-methods` = "PCA")
  act(first, run = "pressed", `choices-advise` = "pressed", `verdict-gene` = "Gene_1", wait = FALSE)
  first$session$close()
  expect_null(open_page(site, strrep("b", 32))$app)
  tidy_site(site)
  expect_false(is.null(open_page(site, strrep("b", 32))$app))
  expect_null(first$app$process)
  expect_equal(result_of(first)$fit$verdict, "trajectory")
})

test_that("a visitor who returns finds the record, until its time is up", {
  site <- local_site()
  page <- act(open_page(site), `data-example` = "homogeneous", `choices-genes` = "100")
  page$session$close()
  again <- open_page(site)
  expect_match(shown(again, "data-summary"), "500 cells")
  expect_equal(recorded(again, "choices")$genes, "100")
  expect_null(recorded(open_page(site, strrep("b", 32)), "data"))

  twin <- open_page(site)
  expect_true(again$session$isClosed())
  twin$session$close()
  expect_true(dir.exists(page$app$folder))
  page$app$left <- Sys.time() - 31 * 60
  tidy_site(site)
  expect_false(dir.exists(page$app$folder))
  expect_null(recorded(open_page(site), "data"))
})

test_that("no more records are kept than there are places", {
  site <- local_site(visitors = 1L)
  for (letter in c("a", "b")) {
    act(open_page(site, strrep(letter, 32)), `data-example` = "homogeneous")$session$close()
  }
  expect_named(site$visitors, strrep("b", 32))
})

test_that("every phrase that the app rewrites is still in some message", {
  bare <- function(text) gsub("[{][.][a-z]+|[^A-Za-z0-9]", "", gsub("\\\\n", " ", text))
  others <- mget(setdiff(ls(asNamespace("escortr")), "app_phrases"), asNamespace("escortr"))
  code <- bare(paste(unlist(lapply(others, deparse)), collapse = ""))
  library <- getLoadedDLLs()[["escortr"]][["path"]]
  rust <- readBin(library, "raw", file.size(library))
  is_used <- function(phrase) {
    grepl(bare(phrase), code, fixed = TRUE) || length(grepRaw(phrase, rust, fixed = TRUE)) > 0L
  }
  expect_false(is_used("Advice that no message gives"))
  expect_identical(Filter(Negate(is_used), names(app_phrases)), character())
})
