# Variable genes beside its peers. The note is the share of the top fifth that both choose.

source("bench/stages/embedding-common.R")
invisible(loadNamespace("scran"))

for (cells in sizes) {
  inputs <- stage_inputs(cells)
  for (form in names(inputs)) {
    ours <- timed(function() quick_model_gene_var(inputs[[form]]))
    top <- seq_len(nrow(ours$value) / 5)
    peers <- list(
      libscran = run_libscran("genes", Matrix::t(inputs[[form]]), rows = nrow(ours$value)),
      scran = timed(function() scran::modelGeneVar(inputs[[form]])$bio)
    )
    for (peer in names(peers)) {
      chosen <- rownames(inputs[[form]])[order(-peers[[peer]]$value)[top]]
      note <- mean(rownames(ours$value)[top] %in% chosen)
      report("variable genes", input_label(cells, form), ours, peer, peers[[peer]], note)
    }
  }
}
