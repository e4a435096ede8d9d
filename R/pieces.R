# Matrices of the same genes, used as one without being joined.

# As blocks, whose cells run through the pieces in order. A piece on disk stays there.
side_by_side <- function(pieces, genes, cells, call) {
  prepare <- function(x) {
    if (is_on_disk(x)) as_blocks(x, "x", call) else with_genes(as_sparse(x, "x", call), genes)
  }
  source <- structure(lapply(unname(pieces), prepare), genes = genes, class = "escortr_pieces")
  new_blocks(source, genes, cells, "x")
}

#' @export
#' @method dim escortr_pieces
dim.escortr_pieces <- function(x) {
  c(length(attr(x, "genes")), sum(vapply(x, ncol, integer(1))))
}
