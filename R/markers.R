#' The genes that separate clusters
#'
#' Compares each pair of clusters with edgeR's likelihood ratio test. Clusters were found in these
#' same data, so the p-values rank genes but overstate the evidence.
#'
#' @param rawcounts Counts, genes x cells: a matrix, a sparse matrix, a data frame or a
#'   [container][containers].
#' @param cls A vector with each cell's cluster, the result of [HD_DCClusterscheck()], or the name
#'   of a container's annotation. Cells labelled `NA` or -1, and cells without counts, are left out.
#' @param n A whole number of genes to return per pair.
#' @param maxCells A whole number. A larger cluster is represented by a random sample of this size.
#' @inheritParams containers
#' @return A data frame with the best genes of each pair: `Gene`, the numbers `logCPM`, `logFC`
#'   (positive if higher in the first cluster), `p` and `adj.p`, and `Comp`, such as
#'   `"Cluster1 vs Cluster2"`. If the data hold symbols beside the gene names, so does `symbol`.
#' @seealso [groupMarkers()] for the groups in a result of [escort()].
#' @examplesIf requireNamespace("edgeR", quietly = TRUE)
#' set.seed(1)
#' cells <- simulateCells(90, 200, "disconnected")
#' DE_edgeR(cells$counts, cells$group, n = 3)
#' @export
DE_edgeR <- function(rawcounts, cls, n = 30, maxCells = 200, assay = NULL) {
  counts <- scan_counts(assay_counts(rawcounts, assay), arg = "rawcounts")
  cls <- as_clusters(cls, index_columns(counts$values, "rawcounts", rawcounts))
  cls[counts$detected == 0L] <- NA
  levels(cls) <- paste0("Cluster", levels(cls))
  pairwise_markers(
    counts$values, get_gene_symbols(rawcounts, counts$values, assay), cls, edger_test,
    check_count(n), check_count(maxCells, 2L), "cls"
  )
}

max_compared_groups <- 50L

# `make_test` takes the values and a design, and returns a function of a contrast.
pairwise_markers <- function(x, symbols, groups, make_test, top, max_cells, arg,
                             call = caller_env()) {
  cells <- split(seq_along(groups), groups, drop = TRUE)
  if (length(cells) < 2L || length(cells) > max_compared_groups || all(lengths(cells) == 1L)) {
    abort_input(
      "{.arg {arg}} has {length(cells)} group{?s} of cells. From 2 to {max_compared_groups} can be
       compared, and one must have several cells.",
      call
    )
  }
  cells <- lapply(cells, function(own) {
    if (length(own) > max_cells) sort(own[sample.int(length(own), max_cells)]) else own
  })
  ids <- rownames(x) <- gene_names(x)
  x <- x[, unlist(cells), drop = FALSE]
  x <- as.matrix(x[Matrix::rowSums(x != 0) > 0, , drop = FALSE])
  unit <- diag(length(cells))
  test <- make_test(x, unit[rep(seq_along(cells), lengths(cells)), ], call)
  tables <- utils::combn(length(cells), 2L, simplify = FALSE, FUN = function(pair) {
    table <- data.frame(Gene = rownames(x), test(unit[pair[1L], ] - unit[pair[2L], ]))
    table$adj.p <- stats::p.adjust(table$p, "BH")
    table$Comp <- paste(names(cells)[pair], collapse = " vs ")
    table$symbol <- symbols[match(table$Gene, ids)]
    utils::head(table[order(table$p, -abs(table$logFC)), ], top)
  })
  `rownames<-`(do.call(rbind, tables), NULL)
}

edger_test <- function(counts, design, call) {
  rlang::check_installed("edgeR", "to test counts for differences.", call = call)
  data <- edgeR::estimateDisp(edgeR::calcNormFactors(edgeR::DGEList(counts)), design)
  fit <- edgeR::glmFit(data, design)
  function(contrast) {
    table <- edgeR::glmLRT(fit, contrast = contrast)$table
    list(logCPM = table$logCPM, logFC = table$logFC, p = table$PValue)
  }
}

limma_test <- function(values, design, call) {
  rlang::check_installed("limma", "to test normalised values for differences.", call = call)
  fit <- limma::lmFit(values, design)
  function(contrast) {
    tested <- limma::eBayes(limma::contrasts.fit(fit, contrast), trend = TRUE)
    list(logCPM = NA_real_, logFC = tested$coefficients[, 1L], p = tested$p.value[, 1L])
  }
}
