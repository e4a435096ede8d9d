rank_labels <- function(time) {
  suppressMessages(rank_time_points(time, NULL))
}

test_that("labels with units, signs or dates are ordered, whatever their levels", {
  series <- list(
    c("6h", "24h", "2d"), c("30 min", "1 hr", "1.5 Hours", "1 wk", "2 months"), c("0", "6h", "1d"),
    c("day -7", "day -3", "day -1"), c("D-7", "D0", "D3"), c("day-0", "day-2", "day-10"),
    c("-2h", "0h", "+4h"), c("day_2", "Day 10", "DAY11"), c("\u22123 d", "1 d"), c("2d", "d3"),
    c("E9.5", "E10.5", "E18", "P0", "P14"), c("E9,5", "E10,5"), c("18hpf", "24 hpf", "2dpf"),
    c("T1", "T2", "T10"), c("2-cell", "4-cell", "16-cell"), c("LPS_2h", "LPS_12h"), c("5m", "10m"),
    c("-1", "0.5", "2", "10"), c("28.01.2020", "04.02.2020", "11.02.2020"), c(".5h", "1h"),
    c("12/30/2019", "1/2/2020"), c("2020-01-28 9:00", "2020-01-28 10:00", "2020-02-04 08:00"),
    c("Dec 30, 2019", "Jan 2, 2020"), c("28 January 2020", "4 Feb 2020")
  )
  for (labels in series) {
    expected <- seeded(sample(rep(seq_along(labels), 3)))
    for (time in list(labels[expected], factor(labels[expected], rev(labels)))) {
      expect_equal(rank_labels(time), expected, label = toString(labels))
    }
  }
  expect_equal(rank_labels(c("24h", "1d", "2d")), c(1, 1, 2))
})

test_that("numbers, dates and ordered factors keep their own order", {
  expect_equal(rank_labels(c(10, NA, -2, Inf, 2)), c(3, NA, 1, NA, 2))
  expect_equal(rank_labels(as.Date(c("2020-02-04", "2020-01-28"))), 2:1)
  expect_equal(rank_labels(ordered(c("late", "early"), c("early", "mid", "late"))), 2:1)
})

test_that("labels whose order is in doubt are an error that asks for an ordered factor", {
  series <- list(
    c("mid", "early", "late"), c("day-7", "day-3"), c("01/02/2020", "02/01/2020"), c("5m", "2d"),
    c("3 days before", "1 day before"), c("pre2", "pre1"), c("2dpf", "5dpi"), c("T1", "day 3"),
    c("E18", "P0", "adult"), c("donor1", "donor2"), c("1d 12h", "2d 0h"), c("3", "2d"),
    c("day..7", "day..3"), c("Dm7", "Dm3"), c("ctrl_2h", "LPS_4h"), c(TRUE, FALSE)
  )
  for (labels in series) {
    expect_error(
      rank_labels(factor(labels, labels)), "ordered\\(time", class = "escortr_input_error",
      label = toString(labels)
    )
  }
})

test_that("a few labels that are no time are missing, and rare time points are kept", {
  time <- c(rep(c("6h", "2d"), 200), "1h", "doublet", "nan")
  expect_message(ranks <- rank_time_points(time, NULL), "2 cells.*doublet")
  expect_equal(ranks, c(rep(2:3, 200), 1, NA, NA))
})

test_that("escort() follows the true order of labels as anndata stores them", {
  cells <- small_cells(cells = 400, genes = 300)
  time <- factor(c("6h", "24h", "2d")[cut(cells$time, 3)], c("2d", "6h", "24h"))
  expect_gt(kendall(best_time(quick(cells$counts, time = time)), cells$time), 0.7)
})
