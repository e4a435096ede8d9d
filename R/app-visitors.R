# Who may use the app, and what is kept for them. A visitor outlives the connection, so that a
# reloaded page finds its record again by the token that the browser's tab holds.

# `limits` are `upload` in megabytes, `visitors`, and the `minutes` that a record is kept for.
new_site <- function(given, local_use, limits, start_process = background_process) {
  rlang::env(
    given = given, local_use = local_use, limits = limits, start_process = start_process,
    visitors = list()
  )
}

# Beside its worker, a visitor has the `record`, and the `view`: how each tab is set to show it.
new_visitor <- function(site) {
  visitor <- new_worker(site$start_process)
  visitor$record <- lasting_values(new_record())
  visitor$view <- lasting_values()
  if (length(site$given) > 0L) {
    shiny::isolate(load_given(visitor, site$given))
  }
  visitor
}

# The visitor that `token` stands for, or NULL if there is no room.
admit_visitor <- function(site, token, session) {
  tidy_site(site)
  if (!rlang::is_string(token) || !grepl("^[0-9a-f]{32}$", token)) {
    token <- paste("session", session$token)
  }
  others <- site$visitors[names(site$visitors) != token]
  if (sum(vapply(others, holds_place, logical(1))) >= site$limits$visitors) {
    turn_away(session, paste0(
      "Sorry, the app is full: it takes ", visitor_limit_text(site$limits),
      ". Please try again in a few minutes."
    ))
    return(NULL)
  }
  visitor <- site$visitors[[token]] %||% new_visitor(site)
  site$visitors[[token]] <- visitor
  previous <- visitor$session
  visitor$session <- session
  visitor$reads_rds <- site$local_use && is_own_browser(session$request)
  if (!is.null(previous)) {
    turn_away(previous, "Your work has moved to another tab of this browser.")
  }
  session$onSessionEnded(function() {
    if (identical(visitor$session, session)) {
      visitor$session <- NULL
      visitor$left <- Sys.time()
      tidy_site(site)
    }
  })
  visitor
}

visitor_limit_text <- function(limits) {
  paste(limits$visitors, ngettext(limits$visitors, "visitor", "visitors"), "at a time")
}

holds_place <- function(visitor) {
  !is.null(visitor$session) || length(visitor$queue) > 0L
}

turn_away <- function(session, text) {
  session$sendCustomMessage("escortr-closed", text)
  session$close()
}

# Absent visitors' jobs go on. Then only their records stay, and no more of those than places.
tidy_site <- function(site) {
  absent <- Filter(function(visitor) is.null(visitor$session), site$visitors)
  minutes <- vapply(absent, function(one) as.double(Sys.time() - one$left, units = "mins"), 1)
  room <- site$limits$visitors
  shiny::isolate(for (token in names(sort(minutes))) {
    visitor <- absent[[token]]
    advance_jobs(visitor)
    if (!holds_place(visitor)) {
      stop_work(visitor)
    }
    has_work <- holds_place(visitor) || !is.null(visitor$record$data)
    if (has_work && room > 0L && minutes[[token]] < site$limits$minutes) {
      room <- room - 1L
    } else {
      forget_visitor(site, token)
    }
  })
}

forget_visitor <- function(site, token) {
  stop_work(site$visitors[[token]])
  unlink(site$visitors[[token]]$folder, recursive = TRUE)
  site$visitors[[token]] <- NULL
}

# For as long as the app runs.
keep_site <- function(site) {
  before <- options(shiny.maxRequestSize = site$limits$upload * 1e6)
  timer <- shiny::observe(domain = NULL, {
    shiny::invalidateLater(5000, session = NULL)
    tidy_site(site)
  })
  shiny::onStop(function() {
    timer$destroy()
    lapply(names(site$visitors), forget_visitor, site = site)
    options(before)
  })
}

# runApp(host =) and proxies can expose an app meant for local use, and any web page can connect
# to a local port.
is_own_browser <- function(request) {
  isTRUE(request$REMOTE_ADDR %in% c("127.0.0.1", "::1")) &&
    isTRUE(grepl("^http://(127[.]0[.]0[.]1|localhost|\\[::1\\])(:[0-9]+)?$", request$HTTP_ORIGIN))
}
