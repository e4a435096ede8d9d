# A visitor's background R process, which takes one job at a time. All that it holds is also on
# disk, so it can be killed at any moment.

poll_milliseconds <- 100L

new_worker <- function(start_process) {
  folder <- tempfile("escortr-visitor-")
  dir.create(folder, mode = "0700")
  rlang::env(
    folder = folder, progress_file = file.path(folder, "progress"), start_process = start_process,
    queue = list(), status = lasting_values(list(busy = FALSE))
  )
}

background_process <- function(folder) {
  # A killed process cannot remove its own temporary files.
  options <- callr::r_session_options(
    env = c(TMPDIR = folder), load_hook = "loadNamespace('escortr'); loadNamespace('Matrix')"
  )
  callr::r_session$new(options, wait = FALSE)
}

own_process <- function(worker) {
  worker$process <- worker$process %||% worker$start_process(worker$folder)
}

# `prepare` is called when the job's turn comes, so it sees what earlier jobs have recorded. It
# returns a task_plan(), or NULL if it has done all. `key` tells jobs of one label apart.
submit_job <- function(worker, label, prepare, key = NULL) {
  job <- list(label = label, key = key, prepare = prepare)
  if (length(worker$queue) == 0L) {
    worker$status$notice <- NULL
    worker$status$progress <- list(stage = label, total = 1L)
  }
  # A double click asks for the same job twice.
  if (!any(vapply(worker$queue, function(other) identical(other[1:2], job[1:2]), logical(1)))) {
    worker$queue <- c(worker$queue, list(job))
  }
  worker$status$busy <- TRUE
}

# `done` gets the value of the function `task` for `arguments`. It may run with the page closed.
task_plan <- function(task, arguments, done) {
  list(work = list(task = task, arguments = arguments), done = done)
}

end_process <- function(worker) {
  if (!is.null(worker$process)) {
    worker$process$kill()
  }
  worker$process <- NULL
  worker$plan <- NULL
}

stop_work <- function(worker) {
  end_process(worker)
  empty_queue(worker)
}

# For a caller that submits another job in their place.
drop_jobs <- function(worker, label) {
  dropped <- vapply(worker$queue, `[[`, "", "label") == label
  if (isTRUE(dropped[1L]) && !is.null(worker$plan)) {
    end_process(worker)
  }
  worker$queue <- worker$queue[!dropped]
}

empty_queue <- function(worker) {
  worker$queue <- list()
  worker$plan <- NULL
  worker$status$busy <- FALSE
}

# Notes add up, since a later job must not hide what an earlier one said.
notify <- function(worker, kind, text) {
  shown <- shiny::isolate(worker$status$notice)
  if (length(text) > 0L) {
    earlier <- if (kind == "note" && identical(shown$kind, kind)) shown$text
    worker$status$notice <- list(kind = kind, text = union(earlier, text))
  }
}

# A failure ends the jobs behind it too, since they may build on it.
advance_jobs <- function(worker) {
  tryCatch(if (length(worker$queue) > 0L) poll_worker(worker), error = function(error) {
    waiting <- unique(vapply(worker$queue[-1L], `[[`, "", "label"))
    empty_queue(worker)
    notify(worker, "problem", c(
      app_message(error),
      if (length(waiting) > 0L) paste0("What waited for it was not started: ", toString(waiting))
    ))
  })
}

poll_worker <- function(worker) {
  process <- own_process(worker)
  event <- if (process$get_state() != "idle" && process$poll_process(0L) == "ready") process$read()
  if (isTRUE(event$code >= 500L) || !process$is_alive()) {
    stop_work(worker)
    stop("The work stopped unexpectedly, perhaps for lack of memory. Your data are kept.")
  }
  if (isTRUE(event$code == 200L)) {
    finish_job(worker, event$result %||% list(problem = conditionMessage(event$error)))
  }
  while (length(worker$queue) > 0L && process$get_state() == "idle") {
    start_job(worker)
  }
  if (length(worker$queue) == 0L) {
    return(empty_queue(worker))
  }
  worker$status$progress <- job_progress(worker)
}

job_progress <- function(worker) {
  if (!is.null(worker$plan) && file.exists(worker$progress_file)) {
    readRDS(worker$progress_file)
  } else {
    list(stage = worker$queue[[1L]]$label, total = 1L)
  }
}

start_job <- function(worker) {
  worker$plan <- worker$queue[[1L]]$prepare()
  if (is.null(worker$plan)) {
    worker$queue <- worker$queue[-1L]
    return()
  }
  unlink(worker$progress_file)
  settings <- list(escortr.threads = defaultThreads(), escortr.progress = worker$progress_file)
  worker$process$call(run_job, list(worker$plan$work, settings), package = TRUE)
}

finish_job <- function(worker, outcome) {
  if (!is.null(outcome$problem)) {
    stop(errorCondition(outcome$problem))
  }
  notify(worker, "note", outcome$notes)
  worker$plan$done(outcome$value)
  worker$plan <- NULL
  worker$queue <- worker$queue[-1L]
}

# In the background: the task's `value` and `notes`, or its `problem`.
run_job <- function(work, settings) {
  withr::local_options(c(settings, cli.condition_width = Inf))
  notes <- character()
  note <- function(condition) {
    if (!inherits(condition, "packageStartupMessage")) {
      notes <<- union(notes, app_message(condition))
    }
    rlang::cnd_muffle(condition)
  }
  tryCatch(
    {
      value <- withCallingHandlers(
        do.call(work$task, work$arguments, quote = TRUE),
        message = note, warning = note
      )
      list(value = value, notes = Filter(nzchar, notes))
    },
    error = function(error) list(problem = conditionMessage(error))
  )
}

# In the background. Renaming keeps the app from reading half a file.
report_progress <- function(stage, done, total) {
  file <- getOption("escortr.progress")
  saveRDS(list(stage = stage, done = done, total = total), paste0(file, ".new"), compress = FALSE)
  suppressWarnings(file.rename(paste0(file, ".new"), file))
}

# An error in an observer would end the visitor's session.
reporting <- function(app, code) {
  tryCatch(code, error = function(error) notify(app, "problem", app_message(error)))
}

# Shiny may destroy reactive values with the session that made them.
lasting_values <- function(values = list()) {
  shiny::withReactiveDomain(NULL, do.call(shiny::reactiveValues, values))
}
