# Fails if the files of R/ depend on each other in a cycle, or if one uses a higher layer.

# From the lowest up. A file belongs to the first pattern that matches its name.
layers <- c(
  checks = paste0(
    "^(checks|data|distance-limits|escortr-package|extendr-wrappers|own-process|progress|rust|",
    "seed|text|threads)$"
  ),
  input = paste0(
    "^(blocks.*|cell-values|container(-match|-sce|-seurat)?|covariates|features|input-.*|layers|",
    "pieces|read.*|sparse|time-points)$"
  ),
  results = paste0(
    "^(accessors|compare-conditions|condition-.*|container-write|escort|escort-(migrate|origin|",
    "result|shape|wording)|extend|follow-up-.*|gene-(adjustment|modules|trends)|predict|reroot|",
    "sample-table|trajectory-genes|trend-input)$"
  ),
  views = "^(ambiguity|app.*|html.*|plot.*|report.*)$",
  steps = "."
)
layer_order <- c("checks", "input", "steps", "results", "views")

# A row per top-level definition: its `file`, its `name` and the names that it `uses`.
read_definitions <- function(path) {
  is_assignment <- function(code) is.call(code) && identical(code[[1L]], quote(`<-`))
  assignments <- Filter(is_assignment, parse(path, keep.source = FALSE))
  find_uses <- function(code) codetools::findGlobals(as.function(list(code[[3L]])))
  data.frame(
    file = rep(tools::file_path_sans_ext(basename(path)), length(assignments)),
    name = vapply(assignments, function(code) as.character(code[[2L]]), ""),
    uses = I(lapply(assignments, find_uses))
  )
}

definitions <- do.call(rbind, lapply(list.files("R", full.names = TRUE), read_definitions))
repeated <- definitions$name[duplicated(definitions$name)]
if (length(repeated) > 0L) {
  stop("Defined twice in R/: ", toString(repeated), call. = FALSE)
}
edges <- with(definitions, data.frame(
  from = rep(file, lengths(uses)), caller = rep(name, lengths(uses)), callee = unlist(uses),
  to = file[match(unlist(uses), name)]
))
edges <- edges[which(edges$from != edges$to), ]

get_level <- function(files) {
  vapply(
    files, function(file) match(names(which(vapply(layers, grepl, TRUE, file)))[1L], layer_order),
    1L
  )
}
graph <- igraph::graph_from_data_frame(edges[c("from", "to")])
components <- igraph::components(graph, "strong")$membership
edges$problem <- ifelse(
  get_level(edges$from) < get_level(edges$to), "uses a higher layer",
  ifelse(components[edges$from] == components[edges$to], "is in a cycle", NA)
)
findings <- edges[!is.na(edges$problem), ]
with(
  findings,
  writeLines(sprintf("R/%s.R %s: %s() uses %s of R/%s.R", from, problem, caller, callee, to))
)
cat(
  length(unique(definitions$file)), "files in", length(layers), "layers,", nrow(findings),
  "findings\n"
)
quit(status = as.integer(nrow(findings) > 0L))
