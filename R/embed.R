#' Embed cells in two or more dimensions
#'
#' @details
#' | Method | What it is | Columns |
#' |---|---|---|
#' | `"PCA"` | Principal components of the centred, unscaled genes | `PC1`, ... |
#' | `"MDS"` | Landmark MDS (1,000 cells) on `(1 - Spearman) / 2`; longest side 1 | `MDS1`, ... |
#' | `"TSNE"` | Barnes-Hut t-SNE, exaggerated by 12 at first and by 1 to 1.1 after | `tSNE1`, ... |
#' | `"UMAP"` | UMAP, with repulsion that grows over the first 200 of 300 epochs | `UMAP1`, ... |
#' | `"ICA"` | FastICA on the first `dims` principal components | `IC1`, ... |
#' | `"DM"` | Diffusion map with local kernel widths and density correction | `DC1`, ... |
#'
#' TSNE, UMAP and DM find each cell's neighbours in the first 50 principal components: exactly up
#' to 5,000 cells, and at least 95% of them beyond. TSNE and UMAP also start from those components.
#' `neighbors` and `perplexity` shrink to fit a small number of cells. Groups of cells that share no
#' neighbours stay apart; DM shows each such group as one point.
#'
#' [set.seed()] fixes the result, and the number of threads does not change it.
#'
#' @param normcounts Normalised expression, genes x cells: a matrix, sparse matrix or data frame of
#'   at least 4 cells. All its genes are used, so select the variable ones first. Whole numbers
#'   are taken as counts and normalised, with a message.
#' @param method One of the methods below.
#' @param dims The number of dimensions: 2 to 50, and for TSNE at most 10 (3 beyond 50,000 cells).
#'   More keep branches apart that would overlap in two, and let in more noise.
#' @param neighbors For UMAP and DM: the size of a cell's neighbourhood, itself included; 3 to
#'   1,000. More keep a path in one piece, and blur short branches.
#' @param min_dist For UMAP: how closely cells may pack; 0 to 1. Less sharpens clusters, and can
#'   tear a path into pieces.
#' @param perplexity For TSNE: the effective number of neighbours; 1 to 1,000. More keeps the
#'   overall shape, at the cost of detail and time.
#' @param metric For MDS, TSNE, UMAP and DM: `"default"` for the distances above, or one of
#'   [proximityMetrics()], measured on the genes themselves. MDS is then classical scaling, through
#'   1,000 landmarks if there are more cells.
#' @inheritParams containers
#' @return A data frame with a row per cell and a column per dimension.
#' @seealso [embeddingGrid()] to compare many embeddings.
#' @examples
#' set.seed(1)
#' time <- seq(0, 1, length.out = 200)
#' peaks <- runif(100)
#' counts <- matrix(rpois(100 * 200, 20 * exp(-outer(peaks, time, "-")^2 / 0.05)), nrow = 100)
#'
#' plot(getDR_2D(log1p(counts), "UMAP"), col = hcl.colors(200))
#' head(getDR_2D(log1p(counts), "PCA", dims = 4))
#' @export
getDR_2D <- function(normcounts, method, dims = 2, neighbors = 15, min_dist = 0.1,
                     perplexity = 30, metric = "default", assay = NULL) {
  normcounts <- assay_values(normcounts, assay)
  call <- rlang::current_env()
  rlang::check_required(method)
  choices <- mget(c("method", "dims", "neighbors", "min_dist", "perplexity", "metric"))
  choices <- Map(check_choice_value, choices, names(choices), list(call))
  grid <- as_grid(list2DF(c(choices, genes = 1)))
  if (choices$metric != "default" && is.na(grid$metric)) {
    abort_input("{choices$method} takes no {.arg metric}; {first_few(methods_with$metric)} do.")
  }
  x <- as_normalised(normcounts, min_cells = 4L)
  as.data.frame(unwrap(embed_candidates(x, seq_len(nrow(x)), grid)[[1L]]))
}

# For each row of `grid`, by name: a cells x dims matrix, or the condition that says why there is
# none. `gene_order` lists the rows of `x`, most variable first. `counts` has the cells of `x`.
# `correction` lists their `states` and `nuisance`.
embed_candidates <- function(x, gene_order, grid, counts = NULL, seed = draw_seed(),
                             progress = NULL, correction = NULL, call = caller_env()) {
  recipes <- grid[c("method", "genes", setting_names())]
  recipes$genes <- gene_counts(recipes$genes, recipes$dims, length(gene_order))
  recipes$max_hours <- max_hours(call)
  # Candidates that differ only in their trajectory's settings share an embedding.
  keys <- do.call(paste, recipes)
  distinct <- !duplicated(keys)
  count_order <- rows_in_counts(x, counts)[gene_order]
  has_counts <- !anyNA(count_order)
  embeddings <- as_outcomes(call_rust(
    rs_embed, x, as.integer(gene_order),
    list(values = if (has_counts) counts, order = count_order[has_counts]),
    grid_rows(recipes[distinct, ]), correction, seed,
    progress = progress, call = call
  ))
  embeddings <- Map(name_embedding, embeddings, recipes$method[distinct], list(colnames(x)))
  stats::setNames(embeddings[match(keys, keys[distinct])], grid$name)
}

# Shares and counts of genes as counts. A share is never too few for the dimensions.
gene_counts <- function(genes, dims, available) {
  as.integer(pmin(ifelse(genes <= 1, pmax(round(genes * available), dims), genes), available))
}

# For each gene of `x`, its row in `counts`, or NA.
rows_in_counts <- function(x, counts) {
  if (is.null(rownames(x)) || is.null(rownames(counts))) {
    return(if (NROW(counts) == nrow(x)) seq_len(nrow(x)) else NA_integer_)
  }
  match(make.unique(rownames(x)), make.unique(rownames(counts)))
}

name_embedding <- function(embedding, method, cells) {
  if (!is_failure(embedding)) {
    columns <- paste0(embedding_columns[[method]], seq_len(ncol(embedding)))
    dimnames(embedding) <- list(cells, columns)
  }
  embedding
}
