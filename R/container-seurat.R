# Seurat objects, with assays of version 3 (one slot per matrix) or 5 (layers, perhaps split).

seurat_adapter <- function() {
  list(
    assay = seurat_assay, raw_assay = seurat_raw_assay, write = write_seurat, taken = names,
    other_assays = function(x) setdiff(names(x@assays), SeuratObject::DefaultAssay(x)),
    embeddings = function(x) lapply(x@reductions, SeuratObject::Embeddings),
    annotations = function(x) {
      columns <- as.list(x[[]])
      columns$ident <- columns[["ident"]] %||% SeuratObject::Idents(x)
      columns
    }
  )
}

seurat_assay <- function(x, assay, call) {
  assay <- seurat_assay_name(x, assay, call)
  own <- seurat_contents(x, assay, call)
  # An integrated assay has corrected values only.
  if (is.null(own$layers[["counts"]]) && assay != "RNA" && "RNA" %in% names(x@assays)) {
    rna <- seurat_contents(x, "RNA", call)
    own$layers$counts <- if ("data" %in% names(own$layers)) rna$layers[["counts"]]
    own$symbols <- own$symbols %||% rna$symbols
  }
  c(own, list(
    normalised = if ("data" %in% names(own$layers)) "data",
    counts = if ("counts" %in% names(own$layers)) "counts", choices = names(x@assays)
  ))
}

seurat_assay_name <- function(x, assay, call) {
  assay <- assay %||% SeuratObject::DefaultAssay(x)
  check_stored_name(assay, names(x@assays), "assay", "assay", call)
}

# SCTransform's counts are corrected for depth, and a sketch has only some of the cells.
seurat_raw_assay <- function(x, assay, cells, call) {
  name <- seurat_assay_name(x, assay, call)
  assay <- x@assays[[name]]
  models <- if (methods::.hasSlot(assay, "SCTModel.list")) assay@SCTModel.list
  corrected <- name == "SCT" || !is.null(models)
  if (!corrected && all(cells %in% colnames(assay))) {
    return(seurat_assay(x, name, call))
  }
  origins <- c(unlist(lapply(models, methods::slot, "umi.assay")), assay@assay.orig, "RNA")
  origin <- setdiff(intersect(origins, names(x@assays)), name)
  if (length(origin) == 0L) {
    abort_input(c(
      "The assay {first_few(name)} does not hold the raw counts of all those cells.",
      i = "Name the one that does as {.arg assay}: there {?is/are} {names(x@assays)}."
    ), call)
  }
  seurat_assay(x, origin[1L], call)
}

# The `layers`, `features` and `symbols` of one assay.
seurat_contents <- function(x, name, call) {
  assay <- x@assays[[name]]
  has_layers <- methods::.hasSlot(assay, "layers")
  columns <- as.list(if (has_layers) assay@meta.data else assay@meta.features)
  features <- describe_features(rownames(assay), c(columns, list(type = rep(name, nrow(assay)))))
  if (has_layers) {
    types <- find_layer_types(assay)
    gene_layers <- names(which(is.na(types)))
    genes <- unlist(lapply(gene_layers, function(layer) assay@features[[layer]]))
    for (layer in setdiff(names(types), gene_layers)) {
      features$type[features$id %in% setdiff(assay@features[[layer]], genes)] <- types[[layer]]
    }
  }
  is_gene <- gene_rows(features)
  of_genes <- function(x) of_rows(x, !rownames(x) %in% features$id[!is_gene], call)
  layers <- if (has_layers) {
    split_layers(assay, gene_layers, of_genes, call)
  } else {
    slot_layers(assay, of_genes)
  }
  list(layers = layers, features = features, symbols = gene_symbols(features, is_gene))
}

# By layer, its feature type, or NA for genes. An object made from the list that Read10X() returns
# has layers such as "counts.Antibody Capture", whose cells are also in a layer of genes.
find_layer_types <- function(assay) {
  layers <- rlang::set_names(names(assay@layers))
  types <- sub("^(counts|data|scale[.]data)([.]([^.]*).*)?$", "\\3", layers)
  is_other <- is_other_type(types) & nzchar(types)
  gene_cells <- unlist(lapply(layers[!is_other], function(layer) assay@cells[[layer]]))
  is_other[is_other] <- vapply(layers[is_other], function(layer) {
    all(assay@cells[[layer]] %in% gene_cells)
  }, logical(1))
  replace(types, !is_other, NA)
}

# Slots are read directly: the accessors' arguments differ between versions, and LayerData() copies.
slot_layers <- function(assay, of_genes) {
  matrices <- list(counts = assay@counts, data = assay@data, scale.data = assay@scale.data)
  if (identical(matrices$data, matrices$counts)) {
    # Until NormalizeData(), `data` repeats the counts.
    matrices$data <- NULL
  }
  lapply(Filter(function(x) all(dim(x) > 1L), matrices), function(x) function() of_genes(x))
}

# "counts.1" and "counts.2" are parts of "counts", unless there is a layer of that very name.
split_layers <- function(assay, parts, of_genes, call) {
  whole <- sub("^(counts|data|scale[.]data)[.].*", "\\1", parts)
  whole[whole %in% parts] <- parts[whole %in% parts]
  lapply(split(parts, factor(whole, unique(whole))), function(names) {
    function() join_layers(assay, names, of_genes, call)
  })
}

join_layers <- function(assay, names, of_genes, call) {
  pieces <- lapply(names, function(name) {
    x <- assay@layers[[name]]
    dimnames(x) <- list(assay@features[[name]], assay@cells[[name]])
    of_genes(x)
  })
  cells <- unlist(lapply(pieces, colnames))
  if (length(cells) != ncol(assay) || anyDuplicated(cells) > 0L) {
    abort_input(c(
      "The layers {first_few(names)} do not hold each of the assay's {ncol(assay)} cells once.",
      i = "Run {.fn JoinLayers}, then {.fn NormalizeData}."
    ), call)
  }
  if (length(pieces) == 1L) {
    return(pieces[[1L]])
  }
  genes <- intersect(rownames(assay), unlist(lapply(pieces, rownames)))
  side_by_side(pieces, genes, cells, call)[, match(colnames(assay), cells)]
}

write_seurat <- function(x, name, embedding, columns) {
  key <- paste0(gsub("[^A-Za-z0-9]", "", name), "_")
  colnames(embedding) <- paste0(key, seq_len(ncol(embedding)))
  x[[name]] <- SeuratObject::CreateDimReducObject(
    embedding,
    key = key, assay = SeuratObject::DefaultAssay(x)
  )
  for (column in names(columns)) {
    x@meta.data[[column]] <- columns[[column]]
  }
  x
}
