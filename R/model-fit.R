# Fits Rust's TrajectoryModel, and reads it.
#
# `model$order` gives, for each of the model's cells, its index among the cells that it was fitted
# on. R adds what only names things: `cell_names`, `gene_names`, `gene_symbols`, `leaf_labels`,
# `clusters` and `cell_weights`. Those per cell are in the order of the input.

# Values of the model's cells, in the order of the input.
restore_order <- function(model, values) {
  subset_rows(values, order(model$order))
}

# The names of `cells`, which are indices in the model's order.
name_model_cells <- function(model, cells) {
  model$cell_names[model$order[cells]]
}

# `trajectory` for the cells that `model` holds, which are fewer if it was extended beyond a sketch.
subset_to_model <- function(trajectory, model) {
  subset_candidate(trajectory, match(model$cell_names, rownames(trajectory$pse)))
}

# `request` is that of rs_fit_model(), without seeds. Returns its reply, with the indices of the
# `sketch` and the input of those cells as `part`.
fit_model <- function(input, request, params = list(), sketch_size = get_sketch_size(),
                      progress = progress_reporter(FALSE), call = caller_env()) {
  sketch <- select_sketch(input, sketch_size, params, progress, call)
  part <- load_input(input, sketch, call)
  progress("Fitting the graph")
  cells <- part$cells
  labels <- encode_annotations(cells)
  annotations <- list(
    detected = if (!is.null(part$counts)) as.double(cells$detected),
    genes = list_gene_names(nrow(part$values), part$symbols, rownames(part$values)),
    batches = if (!is.null(cells$batch)) as.integer(addNA(cells$batch)),
    time_points = cells$time_rank, covariates = cells$covariate_matrix, space = cells$space,
    corrections = part$corrections, labels = labels,
    root = as.integer(part$priors$root), ends = part$priors$ends
  )
  defaults <- list(cell_types = NULL, fits_trajectory = FALSE, force = FALSE)
  request <- utils::modifyList(defaults, request)
  for (test in intersect(c("cell_types", "signal"), names(Filter(length, request)))) {
    request[[test]]$seed <- draw_seed()
  }
  fitted <- call_rust(rs_fit_model, part$values, annotations, request, params, call = call)
  names(fitted$annotation_scores) <- names(labels)
  fitted$model$cell_names <- cells$name
  fitted$model$gene_names <- gene_names(part$values)
  fitted$model$gene_symbols <- part$symbols
  c(fitted, list(sketch = sketch, part = part))
}

max_annotation_labels <- 200L

# As integer codes, the annotations that hold labels, apart from the batch and the clusters.
encode_annotations <- function(cells) {
  encode <- function(column) match(column, unique(column))
  known <- list(encode(cells$batch), encode(cells$clusters))
  is_new_labelling <- function(codes) {
    max(codes) > 1L && max(codes) <= min(max_annotation_labels, length(codes) / 5) &&
      !any(vapply(known, identical, TRUE, codes))
  }
  Filter(is_new_labelling, lapply(cells$annotations, encode))
}

# The latent `coordinates` of every cell of `input`, and its `nearest` cell of the sketch.
transform_cells <- function(input, fitted, progress = progress_reporter(FALSE),
                            call = caller_env()) {
  model <- fitted$model
  if (length(fitted$sketch) == ncol(input$values)) {
    return(
      list(coordinates = restore_order(model, model$graph$coordinates), nearest = fitted$sketch)
    )
  }
  report <- progress("Projecting cells", ncol(input$values))
  scores <- input$cells$space %||% {
    basis <- matrix(0, nrow(input$values), ncol(model$latent$loadings))
    basis[model$latent$genes, ] <- model$latent$loadings
    score_cells(input$values, list(basis = basis), model$params, report, call)
  }
  call_rust(rs_transform_cells, model, scores, fitted$sketch, call = call)
}

# `model` with what names its leaves and describes its lineages. `labels` has a value per cell, or
# is NULL.
label_model <- function(model, labels, clusters, cell_weights) {
  genes <- model$gene_symbols %||% model$gene_names
  markers <- lapply(model$topology$markers, function(rows) genes[rows])
  model$leaf_labels <- data.frame(
    label = vapply(model$topology$leaves$leaves, FUN.VALUE = "", function(leaf) {
      find_commonest(labels[model$order[leaf$neighborhood]])
    }),
    markers = vapply(markers, toString, ""), marker = sprintf("%s+", vapply(markers, `[`, "", 1L))
  )
  model$clusters <- clusters %||% factor(restore_order(model, model$components$communities))
  model$cell_weights <- as.double(cell_weights)
  model
}

find_commonest <- function(labels) {
  c(names(which.max(table(as.character(labels)))), NA_character_)[1L]
}

# Names that are unique among `leaves`. A label that two of them share gets each one's marker.
name_leaves <- function(model, leaves) {
  label <- model$leaf_labels$label[leaves]
  marker <- model$leaf_labels$marker[leaves]
  names <- ifelse(label %in% label[duplicated(label)], paste(label, marker), label)
  make.unique(ifelse(is.na(label), marker, names), sep = " ")
}

name_leaf_cells <- function(model, leaves) {
  name_model_cells(model, get_field(model$topology$leaves$leaves[leaves], "cell", 1L))
}

tabulate_initial_states <- function(model) {
  states <- model$topology$initial_states
  leaves <- get_field(states, "leaf", 1L)
  evidence <- rlang::set_names(c("specialisation", "depth", "cycling", "remoteness", "score"))
  data.frame(
    name = name_leaves(model, leaves), markers = model$leaf_labels$markers[leaves],
    lapply(evidence, get_field, records = states), cell = name_leaf_cells(model, leaves)
  )
}

# The model's `trajectory`, drawn on the best of the named `embeddings`; its `ends` and `branches`
# as tables; and the names of any `rival_starts`.
draw_model <- function(model, embeddings, call) {
  planes <- lapply(embeddings, function(points) points[, 1:2])
  clusters <- model$clusters
  drawn <- call_rust(
    rs_draw_model, model, planes, as.integer(clusters), model$cell_weights,
    call = call
  )
  states <- model$inference$terminal_states
  names <- name_leaves(model, states$leaves)
  trajectory <- as_fitted_trajectory(
    planes[[drawn$embedding]], drawn$trajectory, clusters, levels(clusters)
  )
  trajectory <- name_lineages(add_fates(trajectory, drawn$fates), names)
  trajectory$drawnOn <- names(planes)[drawn$embedding]
  branches <- list_branch_points(model$inference$principal_graph)
  name_side <- function(side) {
    vapply(branches, function(node) toString(names[node$sides[[side]]]), "")
  }
  initial <- get_field(model$topology$initial_states, "leaf", 1L)
  list(
    trajectory = trajectory,
    rival_starts = name_leaves(model, initial)[match(states$ambiguous_leaves, initial, 0L)],
    ends = data.frame(
      name = names, model$leaf_labels[states$leaves, c("label", "markers")],
      confidence = get_field(model$topology$leaves$leaves[states$leaves], "confidence"),
      share = drawn$fractions, cell = name_leaf_cells(model, states$leaves), row.names = NULL
    ),
    branches = data.frame(
      pseudotime = get_field(branches, "pseudotime"), one = name_side(1L), other = name_side(2L),
      confidence = get_field(branches, "confidence")
    )
  )
}

# The branch nodes of a principal graph from the root down, each with the lineages of its `sides`.
list_branch_points <- function(graph) {
  from <- get_field(graph$edges, "from", 1L)
  to <- get_field(graph$edges, "to", 1L)
  lapply(rev(which(get_field(graph$nodes, "kind", "") == "branch")), function(node) {
    c(graph$nodes[[node]], list(sides = lapply(graph$nodes[to[from == node]], `[[`, "lineages")))
  })
}
