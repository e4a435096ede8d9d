# Sets R's random numbers until `envir` ends. A seed alone does not fix them: BiocParallel's
# workers, for one, use another generator.
local_seed <- function(seed, envir = caller_env()) {
  kinds <- RNGkind()
  withr::local_preserve_seed(envir)
  # A session that has drawn nothing yet has no saved state to restore its kinds from.
  withr::defer(suppressWarnings(RNGkind(kinds[1L], kinds[2L], kinds[3L])), envir)
  set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
}

# Even over 0 to 1 and without a period, and leaves R's random numbers alone.
golden_sequence <- function(count) {
  (seq_len(count) * 0.6180339887) %% 1
}
