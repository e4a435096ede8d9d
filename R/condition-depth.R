# Conditions that were sequenced to different depths, which biases their cells' positions.

# From the first ratio of depths, cells are placed again at equal depth. From the second, the fit's
# own positions give false findings, so without counts there are no p-values.
depth_ratio_limits <- c(relocate = 1.5, refuse = 2)

# Detected genes grow about as this power of the library size.
detected_genes_exponent <- 2 / 3

# Returns the `paths` on which to compare the cells, whether they are `is_biased`, and a `caveat`
# if the conditions differ in depth. `data` is from trend_data(), or NULL.
equalise_depth <- function(fit, paths, study, data, progress, call) {
  log_depth <- if (fit$settings$counts) {
    log1p(fit$cellTotals)
  } else {
    log1p(fit$cells$detected) / detected_genes_exponent
  }
  sample <- study$sample[study$pseudobulk]
  depths <- call_rust(rs_sample_depths, paths, log_depth[study$cells], sample, call = call)
  by_condition <- tapply(depths, study$samples$condition, mean)
  ratio <- exp(diff(range(by_condition)))
  can_thin <- identical(data$scale, "counts") && !data$is_panel
  if (ratio < depth_ratio_limits[[if (can_thin) "relocate" else "refuse"]]) {
    return(list(paths = paths, is_biased = FALSE))
  }
  if (can_thin) {
    fractions <- pmin(exp(min(by_condition) - depths), 1)[sample]
    paths <- relocate_cells(paths, data, fractions, progress, call)
  }
  caveat <- paste0(
    "The conditions differ ", signif(ratio, 2L), "-fold in sequencing depth, which biases ",
    "pseudotime. ",
    if (can_thin) {
      "Progression, fates and abundance are compared after thinning the counts to equal depth."
    } else {
      "Without the counts of all genes that cannot be corrected, so there are no p-values."
    }
  )
  if (!can_thin) {
    cli::cli_warn("{caveat}", class = c("escortr_confounded_warning", "escortr_warning"))
  }
  list(paths = paths, is_biased = !can_thin, caveat = caveat)
}

# `paths` from the neighbours of each cell, once it keeps only that fraction of its counts.
relocate_cells <- function(paths, data, fractions, progress, call) {
  anchors <- sort(choose_anchors(paths, rep(1L, length(fractions)), data$filled))
  basis <- call_rust(
    rs_thinned_basis, in_memory(data$blocks[, anchors], call), fractions[anchors], anchors,
    call = call
  )
  # Columns of the source that are not compared keep no counts.
  cell <- match(
    seq_len(ncol(data$blocks$source)), data$blocks$cells, nomatch = length(fractions) + 1L
  )
  done <- 0L
  report <- progress("Thinning cells", length(cell))
  points <- map_cells(data$blocks, report, call, function(block) {
    own <- cell[done + seq_len(ncol(block))]
    done <<- done + ncol(block)
    call_rust(rs_project_thinned, block, c(fractions, 0)[own], own, basis, call = call)
  })
  relocated <- call_rust(rs_relocate_cells, paths, points, anchors, call = call)
  lapply(relocated, `colnames<-`, colnames(paths$time))
}
