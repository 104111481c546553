# The JSON lines of docs/adapters.md, and the translations that both R adapters need.

say <- function(content) {
  cat(jsonlite::toJSON(content, auto_unbox = TRUE, json_verbatim = TRUE), "\n", sep = "")
  flush(stdout())
}

# Older versions of jsonlite write 15 digits at most, and a double has 17.
as_json <- function(x) {
  items <- if (is.matrix(x)) apply(x, 1, as_json) else sprintf("%.17g", as.double(x))
  items <- sub("^(NaN|-?Inf)$", '"\\1"', sub("^NA$", "NaN", items))
  structure(paste0("[", paste(items, collapse = ","), "]"), class = "json")
}

serve <- function(package, answer, smoothing, models) {
  say(list(
    protocol = 1, name = paste("R", package), version = format(packageVersion(package)),
    precision = "float64", models = lapply(models, as.list),
    conventions = list(variance = "N-1", epsilon = 0, smoothing = smoothing)
  ))
  input <- file("stdin", "r")
  while (length(line <- readLines(input, 1))) {
    request <- jsonlite::fromJSON(line)
    reply <- tryCatch(
      lapply(suppressWarnings(answer(request)), as_json),
      unsupported = function(lack) list(unsupported = conditionMessage(lack)),
      error = function(error) list(error = conditionMessage(error))
    )
    say(c(list(id = request$id), reply))
  }
}

unsupported <- function(what) stop(errorCondition(what, class = "unsupported"))

alpha <- function(request) {
  given <- request$parameters$alpha
  if (length(given) > 1) unsupported("one alpha per feature")
  if (is.null(given)) 1 else given
}

as_labels <- function(predicted) as.integer(as.character(predicted))

as_numbers <- function(rows) {
  matrix(as.double(rows), nrow(rows), dimnames = list(NULL, paste0("x", seq_len(ncol(rows)))))
}

distribution_of <- function(j, request) {
  named <- request$parameters$distributions
  if (is.list(named)) named <- named[[as.character(j - 1)]]
  if (is.null(named)) "gaussian" else named
}

# R picks a column's distribution by its type. Codes have every level up to the largest in training.
as_frame <- function(rows, request) {
  frame <- as.data.frame(as_numbers(rows))
  frame[] <- lapply(seq_along(frame), function(j) {
    trained <- as.double(request$X[, j])
    switch(if (request$estimator == "MixedNB") distribution_of(j, request) else request$estimator,
      BernoulliNB = factor(frame[[j]], 0:1),
      CategoricalNB = factor(frame[[j]], 0:max(trained)),
      categorical = factor(frame[[j]], sort(unique(trained))),
      poisson = as.integer(frame[[j]]),
      frame[[j]]
    )
  })
  frame
}
