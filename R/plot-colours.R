# What cells are coloured by, and in which colours.

# NULL, or the legend's `title` and a value per cell of `fit`.
cell_colouring <- function(fit, colour, counts = NULL, call = caller_env()) {
  if (is.null(colour)) {
    return(NULL)
  }
  known <- known_colourings(fit)
  if (rlang::is_string(colour) && colour %in% names(known)) {
    return(list(title = colour, values = labels_or_numbers(replace_blanks(known[[colour]]))))
  }
  if (rlang::is_string(colour) || (length(dim(colour)) == 2L && NCOL(colour) > 1L)) {
    gene <- chosen_gene(fit, colour, counts, "colour", names(known), call)
    return(list(title = gene$name, values = unname(gene$values[rownames(fit$cells)])))
  }
  given_colouring(colour, index_fit_cells(fit, counts, "counts", call), call)
}

# A vector, or a table of one column, whose heading is then the title.
given_colouring <- function(colour, cells, call = caller_env()) {
  values <- align_cell_values(colour, cells, "colour", call)
  list(title = if (length(dim(colour)) == 2L) colnames(colour), values = labels_or_numbers(values))
}

# The longer names reach step 1's labels when an annotation has taken the short ones.
known_colourings <- function(fit) {
  cells <- as.list(fit$cells)
  cells[c("cluster", "group")] <- lapply(cells[c("cluster", "group")], factor)
  c(fit$annotations, cells, list(`Step 1 cluster` = cells$cluster, `Step 1 group` = cells$group))
}

max_keys <- 40L

# A few whole numbers that many cells share are clusters or days, not a scale.
labels_or_numbers <- function(values) {
  distinct <- unique(values[!is.na(values)])
  few <- length(distinct) <= min(max_keys, length(values) / 5)
  if (is.numeric(values) && !(few && all(distinct == round(distinct)))) values else factor(values)
}

# The colouring's values for the named cells, as numbers or a factor.
colour_values <- function(fit, colouring, cells) {
  colouring$values[match(cells, rownames(fit$cells))]
}

# The gene's `name`, and its `values` named by cell. `others` are the other names that `arg` takes.
chosen_gene <- function(fit, gene, counts = NULL, arg = "gene", others = NULL,
                        call = caller_env()) {
  ids <- rownames(fit$expression)
  symbols <- fit$genes[["symbol"]][match(ids, rownames(fit$genes))]
  kept <- c(symbols, ids)
  gene <- gene %||% kept[1L]
  if (rlang::is_string(gene)) {
    if (is.null(counts) && gene %in% kept) {
      return(list(name = gene, values = fit$expression[rep(ids, 2L)[match(gene, kept)], ]))
    }
    gene <- (if (!is.null(counts)) gene_row(counts, gene, call)) %||% abort_input(c(
      "{.arg {arg}} names nothing that is known: {first_few(gene)}.",
      i = if (length(others) > 0L) "Cells can be coloured by {first_few(others, 20L)}.",
      i = if (is.null(counts)) "For a gene, also pass the data as {.arg counts}.",
      i = if (!is.null(counts)) "{.arg counts} has no such gene. Letter case matters."
    ), call)
  }
  if (length(dim(gene)) != 2L || nrow(gene) != 1L) {
    abort_input(
      "{.arg {arg}} must be one row, as in {.code x[name, , drop = FALSE]}, or a name, not
       {describe(gene)}.",
      call
    )
  }
  gene <- numeric_matrix(gene, "one gene x cells", arg, call)
  positions <- find_cell_indices(colnames(gene), ncol(gene), index_fit_cells(fit), arg, call)
  list(
    name = rownames(gene) %||% "Expression",
    values = stats::setNames(gene[positions], rownames(fit$cells))
  )
}

# The normalised row of the gene with that name or symbol, or NULL. The data are never held whole.
gene_row <- function(data, gene, call = caller_env()) {
  data <- suppressMessages(
    as_dataset(data, NULL, c("counts", "counts"), call, max_whole = 0), "escortr_counts_message"
  )
  blocks <- data$values
  row <- c(which(gene_names(blocks) == gene), which(data$symbols == gene))[1L]
  if (is.na(row)) {
    return(NULL)
  }
  values <- unlist(over_blocks(blocks, function(block) as.vector(block[row, ]), call = call))
  values <- values[blocks$cells]
  if (blocks$to_normalise) {
    values <- log_normalise(rbind(values, pmax(data$totals - values, 0)), call)[1L, ]
  }
  matrix(values, 1L, dimnames = list(gene, colnames(blocks)))
}

# Okabe and Ito's palette, without its black, which the lines have.
safe_colours <- c(
  blue = "#0072B2", orange = "#E69F00", green = "#009E73", purple = "#CC79A7", sky = "#56B4E9",
  red = "#D55E00", yellow = "#F0E442"
)

missing_colour <- "grey75"

# Each further colour is the farthest from all before it (Glasbey et al. 2007).
label_colours <- function(count) {
  colours <- unname(safe_colours)
  if (count <= length(colours)) {
    return(colours)
  }
  shades <- expand.grid(h = seq(0, 350, 10), c = seq(25, 115, 15), l = seq(25, 85, 10))
  pool <- stats::na.omit(grDevices::hcl(shades$h, shades$c, shades$l, fixup = FALSE))
  places <- t(lab_coordinates(pool))
  distance_to <- function(colour) colSums((places - c(lab_coordinates(colour)))^2)
  nearest <- do.call(pmin, lapply(c(colours, "black", "white", missing_colour), distance_to))
  while (length(colours) < min(count, 4L * max_keys)) {
    colours <- c(colours, pool[which.max(nearest)])
    nearest <- pmin(nearest, distance_to(colours[length(colours)]))
  }
  rep_len(colours, count)
}

lab_coordinates <- function(colours) {
  grDevices::convertColor(t(grDevices::col2rgb(colours)) / 255, "sRGB", "Lab")
}

colour_scale <- function(values, title, missing = "None") {
  title <- if (!is.null(title)) wrap_label(title, if (is.numeric(values)) 20L else 40L)
  if (is.numeric(values)) {
    return(ggplot2::scale_colour_viridis_c(title, na.value = missing_colour, n.breaks = 4L))
  }
  labels <- levels(values)
  short <- key_labels(labels)
  ggplot2::scale_colour_manual(
    title,
    values = stats::setNames(label_colours(length(labels))[seq_along(labels)], labels),
    labels = function(shown) ifelse(is.na(shown), missing, short[match(shown, labels)]),
    limits = identity, na.value = missing_colour,
    guide = if (length(labels) > max_keys) "none" else large_keys(ncol = key_columns(short))
  )
}

large_keys <- function(...) {
  ggplot2::guide_legend(
    override.aes = list(size = 2.5, alpha = 1), title.position = "top", byrow = TRUE, ...
  )
}

# Many labels need two columns, and so must be shorter.
key_labels <- function(labels) {
  shorten(labels, if (length(labels) > 8L) 18L else 32L)
}

# As many as fit below a narrow plot.
key_columns <- function(labels) {
  max(1L, 48L %/% (max(nchar(labels), 1L) + 6L))
}

# The pixels that the legend of these values takes beyond those of a colour bar.
key_height <- function(values) {
  count <- nlevels(values)
  if (count == 0L || count > max_keys) {
    return(0)
  }
  19 * ceiling(count / key_columns(key_labels(levels(values)))) - 10
}
