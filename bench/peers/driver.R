# Serves bench's requests for the R scripts in this folder.
#
# A script's function takes its arguments by name, does the set-up, and returns
# list(run = , answer = ), with reset = if it needs one. Only run() is timed.
# reset() is called before each run, and answer(what run returned) gives the
# numbers to check.

jobs <- new.env()

versions <- function() {
  names <- c("np", "KernSmooth", "glmnet", "pls", "leaps")
  numbers <- vapply(names, function(name) format(packageVersion(name)), "")
  paste(c(paste("R", getRversion()), paste(names, numbers), basename(extSoftVersion()[["BLAS"]])), collapse = ", ")
}

read_array <- function(array) {
  values <- readBin(array$path, "double", prod(array$shape))
  if (length(array$shape) == 2) matrix(values, array$shape[1], byrow = TRUE) else values
}

prepare <- function(request) {
  script <- new.env()
  sys.source(paste0(request$script, ".R"), script)
  args <- c(request$args, lapply(request$arrays, read_array))
  list2env(do.call(script[[request$func]], args))
}

once <- function(job) {
  if (!is.null(job$reset)) job$reset()
  start <- Sys.time() # proc.time counts only milliseconds
  job$result <- job$run()
  as.numeric(Sys.time() - start, units = "secs")
}

serve <- function(request) {
  job <- if (!is.null(request$job)) jobs[[request$job]]
  switch(request$op,
    versions = return(list(versions = versions())),
    prepare = jobs[[request$job]] <- prepare(request),
    time = return(list(seconds = I(replicate(request$reps, once(job))))),
    answer = writeBin(as.double(t(job$answer(job$result))), request$path),
    drop = rm(list = request$job, envir = jobs)
  )
  list(error = "")
}

requests <- file("stdin", "r")
replies <- file("/dev/fd/3", "w", raw = TRUE)
while (length(line <- readLines(requests, 1))) {
  reply <- tryCatch(serve(jsonlite::fromJSON(line)), error = function(e) list(error = conditionMessage(e)))
  writeLines(jsonlite::toJSON(reply, auto_unbox = TRUE, digits = NA), replies)
  flush(replies)
}
