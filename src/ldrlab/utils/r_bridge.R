# The R side of r_bridge.py: evaluate one request after another, until Python goes away.
# A request is some matrices and an expression. A reply is a matrix, a text, and the files opened.

bridge <- new.env(parent = baseenv())
evalq({
  pipes <- commandArgs(trailingOnly = TRUE)
  requests <- file(pipes[1], "rb", raw = TRUE)
  replies <- file(pipes[2], "wb", raw = TRUE)
  opened <- packages <- character()

  note <- function(path, mode) {
    is_own <- any(startsWith(path, c(R.home(), .libPaths(), tempdir())))
    if (nzchar(path) && !is_own) opened <<- c(opened, paste0(substr(paste0(mode, "r"), 1, 1), path.expand(path)))
  }
  # Nearly every reader of R's opens its file through one of these.
  for (name in c("file", "gzfile")) {
    tracer <- bquote(.(note)(description, open))
    suppressMessages(trace(name, tracer, print = FALSE, where = baseenv()))
  }

  read_counts <- function(n) {
    counts <- readBin(requests, "integer", n)
    if (length(counts) < n) quit(save = "no")
    counts
  }
  read_matrix <- function(...) {
    shape <- read_counts(2)
    matrix(readBin(requests, "double", prod(shape)), shape[1], shape[2])
  }
  as_labels <- function(numbers) factor(as.integer(numbers) + 1L)
  class_numbers <- function(labels) suppressWarnings(as.numeric(as.character(labels))) - 1

  # A line for each argument: its name, and its default if it has one.
  arguments_of <- function(name) {
    if (!is.function(found <- get0(name, globalenv(), inherits = FALSE))) return("")
    paste(names(formals(found)), vapply(formals(found), function(x) deparse(x)[1], ""), collapse = "\n")
  }

  repeat {
    counts <- read_counts(3)
    given <- lapply(seq_len(counts[1]), read_matrix)
    code <- rawToChar(readBin(requests, "raw", counts[2]))
    set.seed(counts[3])
    has_failed <- FALSE
    result <- tryCatch({
      value <- eval(str2lang(code))
      if (is.character(value) && length(value) == 1) value else as.matrix(value) + 0
    }, error = function(error) {
      has_failed <<- TRUE
      conditionMessage(error)
    })
    for (name in setdiff(loadedNamespaces(), packages)) {
      packages <- c(packages, name)
      opened <- c(opened, paste0("r", system.file("DESCRIPTION", package = name)))
    }
    values <- if (is.character(result)) matrix(0, 0, 0) else result
    texts <- c(if (is.character(result)) result else "", paste(unique(opened), collapse = "\n"))
    texts <- lapply(enc2utf8(texts), charToRaw)
    opened <- character()
    writeBin(c(as.integer(has_failed), dim(values), lengths(texts)), replies)
    writeBin(as.double(values), replies)
    writeBin(unlist(texts), replies)
    flush(replies)
  }
}, bridge)
