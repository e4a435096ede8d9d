# Step 1 of escort(): the model, and what the result shows of its verdict.

# Returns the `model`; the `part` of the input that it holds, with each cell's `latent` coordinates
# and `nuisance`; the `gene_order`; the name of the annotation with the `labels`; and the `fields`
# of the result.
run_step1 <- function(input, plan, progress, call = caller_env()) {
  request <- list(
    cell_types = check_cell_type_settings(call = call), signal = new_signal_test(),
    fits_trajectory = TRUE, force = plan$force
  )
  fitted <- fit_model(
    input, request, plan$params, get_sketch_size(plan$sample_size), progress, call
  )
  model <- fitted$model
  transformed <- transform_cells(input, fitted, progress, call)
  nearest <- transformed$nearest
  part <- fitted$part
  part$cells$latent <- restore_order(model, model$graph$coordinates)
  part$cells$nuisance <- fitted$nuisance
  part$cells$time_rank <- restore_order(model, model$priors$time_points)

  scores <- fitted$annotation_scores
  label_column <- input$columns$clusters %||% input$columns$priors %||% select_labels(scores)
  labels <- input$cells$clusters %||%
    if (!is.null(label_column)) input$cells$annotations[[label_column]]
  model <- label_model(
    model, labels[fitted$sketch], part$cells$clusters, tabulate(nearest, length(fitted$sketch))
  )
  connectivity <- read_cell_types(fitted, request$cell_types, input$cells$name, nearest)
  states <- `rownames<-`(transformed$coordinates, input$cells$name)
  list(
    model = model, part = part, gene_order = fitted$gene_order, labels = label_column,
    fields = list(
      groups = tabulate_groups(connectivity$Groups, labels, fitted$component_verdicts),
      evidence = list(
        removed = unlist(fitted$removed), bridged = model$components$temporal_cut_count,
        droplets = input$empty$droplets,
        follows = as.character(names(scores))[get_field(scores, "explains_cuts", NA)]
      ),
      connectivity = connectivity, homogeneity = read_homogeneity(fitted),
      genes = gene_table(fitted$genes, part),
      cells = new_cell_table(input$cells$name, list(
        cluster = connectivity$Clusters, group = connectivity$Groups,
        detected = input$cells$detected, PC1 = states[, 1L], PC2 = states[, 2L],
        suspect = restore_order(model, model$components$qc_flags)[nearest]
      )),
      states = states
    )
  )
}

# data.frame() would check the names again.
new_cell_table <- function(cells, columns) {
  columns <- lapply(columns, unname)
  structure(columns, names = rlang::names2(columns), row.names = cells, class = "data.frame")
}

# Whether the names of annotations say that they hold cell types.
names_cell_types <- function(names) {
  grepl("type|class|label|annot|cluster|ident$|group|state", names, ignore.case = TRUE) &
    names != "orig.ident"
}

# The name of the annotation that best describes the cells, or NULL.
select_labels <- function(scores) {
  agreement <- stats::setNames(get_field(scores, "agreement"), names(scores))
  names <- names(agreement)[!is.na(agreement)]
  # Numbered clusters agree best with the communities, but have no meaning.
  meaning <- names_cell_types(names) + grepl("type|annot|label", names, TRUE)
  if (length(names) > 0L) names[order(-meaning, -agreement[names])[1L]]
}

tabulate_groups <- function(groups, labels, verdicts) {
  members <- split(seq_along(groups), groups)
  describe_labels <- function(cells) {
    fractions <- sort(table(as.character(labels[cells])), decreasing = TRUE) / length(cells)
    shown <- utils::head(fractions[fractions >= 0.1 | seq_along(fractions) == 1L], 3L)
    text <- toString(sprintf("%s (%.0f%%)", names(shown), 100 * shown))
    if (length(shown) > 0L) text else NA_character_
  }
  data.frame(
    group = paste0("Group", names(members)), cells = lengths(members, use.names = FALSE),
    labels = vapply(members, describe_labels, "", USE.NAMES = FALSE),
    verdict = verdicts[seq_along(members)]
  )
}

label_groups <- function(groups) {
  groups <- factor(groups)
  `levels<-`(groups, sprintf("Group%s", levels(groups)))
}
