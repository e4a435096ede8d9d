#' Whether given clusters touch
#'
#' Applies Escort's connectivity rule to distances and clusters of your own. For each pair of
#' clusters it takes the cells whose distances to the two overlap most (see [JaccardIndex_fun()]),
#' looks at their surroundings, and counts the bridge cells there. Enough of them link the pair,
#' and the data are connected when the links join all clusters into one group.
#'
#' An unbroken path of cells between two clusters links them too, however thin it is, since that
#' rule misses a path with little noise or few cells. Changing `cutoff` or `connectedCells` asks for
#' Escort's rule alone.
#'
#' Clusters of up to 10 cells are reported as outlying and left out of the decision. Up to two
#' isolated cells in a gap do not count as bridge cells. Beyond 800 cells the search runs on a
#' sample of that size, which keeps at least 50 cells of each cluster; the numbers of cells below
#' then refer to the sample.
#'
#' @param dist_mat A `dist` or a square matrix of distances between cells.
#' @param K A whole number, which may be left out: the clusters are counted in `c_cl`.
#' @param c_cl A vector or factor with each cell's cluster. `NA` and -1 mark unclustered cells.
#' @param cutoff A number from 0 to 1. Cells with more overlap than this are bridge cells.
#' @param checkcells A whole number: how many cells of each cluster to look around. `NULL` takes a
#'   fifth of the smallest cluster, and at least 10.
#' @param connectedCells A whole number: a link needs more bridge cells than this. `NULL` takes a
#'   fifth of the smallest cluster.
#' @param checksize A whole number: how many cells of each cluster make up a cell's surroundings.
#'   `NULL` takes `checkcells`.
#' @return A list.
#'   * `DCcheck`: the verdict as a sentence.
#'   * `ifConnected`: `TRUE` or `FALSE`, never `NA`.
#'   * `K`, `Clusters`: the number of clusters, and each cell's.
#'   * `Jaccardsummary`: each pair of clusters (`V1`, `V2`) and whether it is `Connected`.
#'   * `clusterLocation`: the linked pairs.
#'   * `ConnectedCells`: per pair, the cells looked around and the bridge cells found there.
#'   * `No_ConnectedCells`: per pair, its distinct bridge cells.
#'   * `Groups`: each cell's group of linked clusters, `NA` for outlying cells.
#'   * `OutlyingCells`: the cells left out of the decision.
#' @examples
#' found <- BWClusters_Determination(dist(iris[1:4]), 3, as.integer(iris$Species))
#' found$DCcheck
#' found$Jaccardsummary
#' @export
BWClusters_Determination <- function(dist_mat, K = NULL, c_cl, cutoff = 0.3, checkcells = NULL,
                                     connectedCells = NULL, checksize = NULL) {
  rule <- connectivity_rule(cutoff, checkcells, connectedCells, checksize)
  given <- labelled_distances(dist_mat, c_cl)
  labels <- given$labels
  check_count(K, null_ok = TRUE)
  # Each unclustered cell is a cluster of one, and so outlying.
  codes <- as.integer(labels)
  codes[is.na(codes)] <- nlevels(labels) + seq_len(sum(is.na(codes)))
  result <- call_rust(rs_link_clusters, given$distances, codes, rule)
  connectivity_result(
    result, given$names, "Proceed to the next step.",
    cluster_names = utils::type.convert(levels(labels), as.is = TRUE)
  )
}

# `defaults` holds the caller's own default `cutoff` and `connectedCells`.
connectivity_rule <- function(cutoff, checkcells, connectedCells, checksize,
                              defaults = formals(BWClusters_Determination), outlying_size = 10L,
                              call = caller_env()) {
  list(
    cutoff = check_number(cutoff, 0, 1, call = call),
    checkcells = check_count(checkcells, null_ok = TRUE, call = call),
    connectedCells = check_count(connectedCells, min = 0L, null_ok = TRUE, call = call),
    checksize = check_count(checksize, min = 3L, null_ok = TRUE, call = call),
    outlying_size = outlying_size,
    follow_paths = cutoff == defaults$cutoff && setequal(connectedCells, defaults$connectedCells),
    exhaustive = TRUE
  )
}

# Rust's finding in the form that Escort returns.
connectivity_result <- function(result, names, next_step, cluster_names = seq_along(result$groups),
                                groups = result$groups[result$clusters]) {
  names <- as.character(names %||% seq_along(result$clusters))
  clusters <- stats::setNames(cluster_names[result$clusters], names)
  groups <- stats::setNames(groups, names)
  connected <- !any(groups > 1L, na.rm = TRUE)
  ends <- vapply(result$links, `[[`, integer(2), "clusters")
  pairs <- list2DF(list(
    V1 = cluster_names[ends[1, ]], V2 = cluster_names[ends[2, ]],
    Connected = vapply(result$links, `[[`, logical(1), "linked")
  ))
  labels <- group_name(cluster_names)
  listed <- function(cells) paste(names[cells], collapse = ",")
  probe_table <- function(link) {
    own <- result$clusters[link$probes]
    list2DF(list(
      value = names[link$probes], ToGroup = labels[sum(link$clusters) - own], InGroup = labels[own],
      ConnectedCellID = vapply(link$found_by_probe, listed, "")
    ))
  }
  list(
    DCcheck = connectivity_sentence(connected, groups, next_step),
    ifConnected = connected,
    Jaccardsummary = pairs,
    clusterLocation = pairs[pairs$Connected, c("V1", "V2")],
    K = length(cluster_names),
    Clusters = clusters,
    ConnectedCells = lapply(result$links, probe_table),
    No_ConnectedCells = lapply(result$links, function(link) names[link$bridge_cells]),
    Groups = groups,
    OutlyingCells = names[is.na(groups)]
  )
}

connectivity_sentence <- function(connected, groups, next_step) {
  verdict <- if (connected) {
    paste("The cells are connected: no gap separates their clusters.", next_step)
  } else {
    paste(
      "The cells are disconnected: they form", max(groups, na.rm = TRUE),
      "groups with gaps between them. One trajectory should not be fitted across them."
    )
  }
  outlying <- sum(is.na(groups))
  if (outlying == 0L) {
    return(verdict)
  }
  paste(verdict, cli::pluralize("{outlying} outlying cell{?s} {?was/were} left out of this."))
}
