# Independent tasks, handed to BiocParallel, with each result saved as soon as it exists.

check_workers <- function(param, arg = caller_arg(param), call = caller_env()) {
  if (is.null(param)) {
    return(NULL)
  }
  if (!isS4(param) || !methods::is(param, "BiocParallelParam")) {
    abort_input(
      "{.arg {arg}} must be NULL or a BiocParallel back end such as
       {.code BiocParallel::SnowParam(4)}, not {describe(param)}.",
      call
    )
  }
  param
}

# Per task, `work(task, shared)` or the condition that says why there is none. A task's name is that
# of its file in `folder`, and one that has a file is not run again. `work` is a function of this
# package, since a closure would take its whole frame to the workers. `globals` are the variables of
# the user's session that it needs there.
run_tasks <- function(tasks, work, shared, workers, folder = NULL, progress = NULL,
                      call = caller_env(), globals = NULL) {
  if (is.null(folder)) {
    # Workers that can reach this folder lose no finished task when one of them dies.
    folder <- withr::local_tempdir()
  }
  files <- task_files(folder, names(tasks))
  tasks <- Map(function(task, file) list(task = task, file = file), unname(tasks), files)
  job <- list(work = work, shared = shared, options = worker_options(workers))
  if (!is.null(workers)) {
    job$globals <- globals[!duplicated(names(globals))]
    job$in_place <- methods::is(workers, "SerialParam")
    return(withr::with_preserve_seed(run_on_workers(tasks, job, workers, call)))
  }
  lapply(seq_along(tasks), function(i) {
    progress(i - 1L)
    run_task(tasks[[i]], job)
  })
}

task_files <- function(folder, names) {
  file.path(folder, sprintf("%s.rds", names))
}

# The workers share the threads.
worker_options <- function(workers) {
  count <- if (is.null(workers)) 1L else max(BiocParallel::bpnworkers(workers), 1L)
  list(
    escortr.threads = max(defaultThreads() %/% count, 1L),
    escortr.max_gb = getOption("escortr.max_gb"), escortr.max_hours = getOption("escortr.max_hours")
  )
}

# A failure may not last, so it is not saved.
run_task <- function(task, job) {
  read_saved(task$file) %||% {
    rlang::local_options(!!!job$options)
    # A worker lacks them, or has those of an earlier run.
    if (length(job$globals) > 0L && !job$in_place) {
      rlang::local_bindings(!!!job$globals, .env = globalenv())
    }
    outcome <- tryCatch(job$work(task$task, job$shared), error = identity)
    if (is_failure(outcome)) simpleError(plain_message(outcome)) else save_whole(outcome, task$file)
  }
}

run_on_workers <- function(tasks, job, workers, call) {
  outcomes <- lapply(tasks, function(task) read_saved(task$file))
  left <- which(vapply(outcomes, is.null, logical(1)))
  if (length(left) == 0L) {
    return(outcomes)
  }
  # Each worker takes a stretch of the tasks, and neighbouring tasks cost about the same.
  left <- left[order(seq_along(left) %% BiocParallel::bpnworkers(workers))]
  result <- try_workers(tasks[left], run_task, job, workers)
  if (is_failure(result)) {
    check_workers_start(workers, call)
    result <- retry_halves(tasks[left], job, workers, result, call)
  }
  outcomes[left] <- result
  for (i in left) {
    # For workers that cannot reach the folder.
    if (!is_failure(outcomes[[i]]) && !file.exists(tasks[[i]]$file)) {
      save_whole(outcomes[[i]], tasks[[i]]$file)
    }
  }
  outcomes
}

# A worker that dies takes the whole call with it, and BiocParallel does not say on which task.
retry_halves <- function(tasks, job, workers, failure, call) {
  if (length(tasks) == 1L) {
    return(list(simpleError(paste("Its worker stopped:", plain_message(failure)))))
  }
  halves <- split(tasks, seq_along(tasks) > length(tasks) / 2)
  unlist(unname(lapply(halves, run_on_workers, job, workers, call)), recursive = FALSE)
}

# A result per task, or one condition for all. Workers are left running only if they were.
try_workers <- function(tasks, run, job, workers) {
  was_up <- BiocParallel::bpisup(workers)
  on.exit(if (was_up) start_workers(workers) else stop_workers(workers))
  # Left to itself, bplapply() takes short cuts that do not survive a worker's death.
  result <- tryCatch(
    BiocParallel::bplapply(tasks, run, job, BPPARAM = start_workers(workers)),
    error = identity
  )
  if (!is_failure(result) && any(vapply(result, is.null, logical(1)))) {
    result <- simpleError("It returned no result.")
  }
  if (is_failure(result)) {
    stop_workers(workers)
  }
  result
}

start_workers <- function(workers) {
  if (BiocParallel::bpisup(workers)) workers else BiocParallel::bpstart(workers)
}

stop_workers <- function(workers) {
  if (BiocParallel::bpisup(workers)) {
    tryCatch(BiocParallel::bpstop(workers), error = function(error) stop_broken(workers))
  }
}

# bpstop() gives up at the first dead node, so it is shown one node at a time, or none.
stop_broken <- function(workers) {
  if (methods::is(workers, "BatchtoolsParam")) {
    workers$registry$cluster.functions <- batchtools::makeClusterFunctionsInteractive()
    return(BiocParallel::bpstop(workers))
  }
  nodes <- BiocParallel::bpbackend(workers)
  for (i in seq_along(nodes)) {
    BiocParallel::bpbackend(workers) <- nodes[i]
    try(BiocParallel::bpstop(workers), silent = TRUE)
    try(close(nodes[[i]]$con), silent = TRUE)
  }
  BiocParallel::bpbackend(workers) <- nodes[0L]
}

check_workers_start <- function(workers, call) {
  result <- try_workers(list(1L), report_for_work, NULL, workers)
  if (is_failure(result)) {
    cli::cli_abort(
      c("The workers of {.arg BPPARAM} cannot run escortr.", i = "Is it installed where they run?"),
      class = "escortr_error", parent = result, call = call
    )
  }
}

report_for_work <- function(task, job) {
  rs_available_threads()
}
