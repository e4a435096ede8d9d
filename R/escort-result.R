# The result of escort(), and how it reads.

# `compared` comes from compare_candidates() or skip_candidates().
new_escort <- function(input, plan, step1, compared, origin) {
  model <- step1$model
  cells <- input$cells
  is_fitted <- !is.null(model$inference)
  root <- cells$name[input$priors$root]
  if (length(root) == 0L || !is_fitted) {
    root <- name_model_cells(model, model$priors$root)
  }
  fit <- c(list(verdict = model$components$verdict), compared, step1$fields, list(
    model = model, annotations = new_cell_table(cells$name, cells$annotations),
    time = cells$time_value, covariates = `rownames<-`(cells$covariates, NULL),
    cellTotals = cells$total, empty = input$empty$names, emptyIndices = input$empty$indices,
    sample = if (is_blocks(input$values)) {
      c(list(step1 = model$cell_names), if (is_fitted) {
        list(cells = model$cell_names, supplied = name_supplied(input, plan))
      })
    },
    origin = c(origin, list(labels = step1$labels)),
    settings = list(
      grid = plan$grid, trajectory = names(plan$methods), graph = plan$graph, root = root,
      root_guessed = is.null(input$priors$root) && is.null(cells$time_rank),
      resamples = plan$resamples, force = plan$force, batch = !is.null(cells$batch),
      batch_column = input$columns$batch, clusters_column = input$columns$clusters,
      correct = unname(gene_set_names[unlist(input$corrections)]), space = !is.null(cells$space),
      time = !is.null(cells$time_rank), named = input$has_names, counts = !is.null(input$counts),
      sample_size = plan$sample_size, params = plan$params, seed = plan$seed,
      package_version = unname(getNamespaceVersion("escortr"))
    ),
    version = format_version
  ))
  fit[setdiff(candidate_fields, names(fit))] <- list(NULL)
  structure(fit, class = "escort")
}

# The fields that only a result with fitted candidates fills.
candidate_fields <- c(
  "consensus", "lineageCounts", "ends", "branches", "rivalStarts", "fates", "starts", "expression",
  "embedded"
)

#' Read the result of escort()
#'
#' `print()` gives the verdict and its evidence, where the trajectory starts and ends, how sure
#' each end is, and the calls to go on with. `summary()` adds the branch points and every
#' candidate. `as.data.frame()` gives the candidates as a table.
#'
#' @param x,object A result of [escort()].
#' @param row.names,optional,... Not used.
#' @return `as.data.frame()` returns a row per candidate, best first, and no rows if none was
#'   fitted.
#'   * `name`, and the candidate's choices: see [embeddingGrid()]. `trajectory` is the fitting
#'     method.
#'   * `lineages`: how many its trajectory has.
#'   * `support`, `lower`, `upper`, `tier`, `recommended`, `depthShare`, `batchShare`,
#'     `timeAgreement`: see [support].
#'   * `DCcheck`, `SimiRetain`, `GOF`, `USHAPE`: the measures of [evaluateEmbedding()].
#'   * `score`, `paperDecision`, `note`: the Escort paper's rule, as `score`, `decision` and `note`
#'     of [calcScore()]. They are for comparison with the paper, and decide nothing here: go by
#'     `recommended`. `note` also says why a candidate failed.
#' @examples
#' data("exampleData_linear")
#' fit <- escort(norm_counts, grid = embeddingGrid(c("PCA", "MDS")))
#' summary(fit)
#' as.data.frame(fit)
#' @export
#' @method as.data.frame escort
as.data.frame.escort <- function(x, row.names = NULL, optional = FALSE, ...) {
  check_escort(x)$candidates
}

#' @rdname as.data.frame.escort
#' @export
#' @method print escort
print.escort <- function(x, ...) {
  print(summarise_escort(check_escort(x), brief = TRUE))
  invisible(x)
}

#' @rdname as.data.frame.escort
#' @export
#' @method summary escort
summary.escort <- function(object, ...) {
  summarise_escort(check_escort(object))
}

summarise_escort <- function(fit, brief = FALSE) {
  shown <- c("name", "lineages", "support", "lower", "upper", "tier", "recommended")
  candidates <- fit$candidates[c(shown, if (!brief) "score", "note")]
  if (brief) {
    candidates$note <- replace(candidates$note, !is_own_note(fit$candidates), NA)
  }
  structure(
    list(
      verdict = fit$verdict, headline = verdict_headline(fit), origin = origin_sentences(fit),
      shape = shape_text(fit),
      branches = if (!brief && fit$verdict == "trajectory") branch_sentences(fit),
      evidence = verdict_evidence(fit), groups = if (fit$verdict == "disconnected") fit$groups,
      candidates = utils::head(candidates, if (brief) 3L else Inf), count = nrow(candidates),
      cautions = cautions(fit), conclusion = conclusion(fit), advice = next_steps(fit)
    ),
    class = "summary.escort"
  )
}

#' @export
#' @method print summary.escort
print.summary.escort <- function(x, ...) {
  write_paragraph(c(x$headline, x$origin))
  write_paragraph(x$shape$lead, x$shape$ends)
  write_paragraph(x$branches)
  write_paragraph("The evidence:", x$evidence)
  if (!is.null(x$groups)) {
    groups <- Filter(function(column) !all(is.na(column)), x$groups)
    print(groups, row.names = FALSE, right = FALSE, na.print = "")
    writeLines("")
  }
  if (x$count > 0L) {
    print_candidates(x$candidates, x$count)
  }
  write_paragraph(x$conclusion, x$cautions)
  write_paragraph(if (length(x$advice) > 0L) "Next:", x$advice, end = NULL)
  invisible(x)
}

write_paragraph <- function(text, items = NULL, end = "") {
  lines <- c(strwrap(text), strwrap(paste("-", items, recycle0 = TRUE), exdent = 2L))
  writeLines(c(lines, if (length(lines) > 0L) end))
}

print_candidates <- function(table, count) {
  writeLines(paste0("Candidates, best first (", nrow(table), " of ", count, "):"))
  notes <- replace(table$note, is.na(table$note), "")
  table$note <- if (any(nzchar(notes))) strtrim(notes, 40L)
  rounded <- vapply(table, is.double, logical(1))
  table[rounded] <- round(table[rounded], 2L)
  print(table, row.names = FALSE, right = FALSE)
  write_paragraph(c(
    paste("support:", support_meaning), if (!is.null(table$score)) paste("score:", score_meaning)
  ))
}
