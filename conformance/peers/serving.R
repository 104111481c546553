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

serve <- function(package, models, answer) {
  say(list(
    protocol = 1, name = paste("R", package), version = format(packageVersion(package)),
    precision = "float64", models = lapply(models, as.list),
    conventions = list(variance = "N-1", epsilon = 0)
  ))
  input <- file("stdin", "r")
  while (length(line <- readLines(input, 1))) {
    request <- jsonlite::fromJSON(line)
    reply <- if (length(alpha(request)) > 1) {
      list(unsupported = "one alpha per feature")
    } else {
      tryCatch(
        lapply(suppressWarnings(answer(request)), as_json),
        error = function(error) list(error = conditionMessage(error))
      )
    }
    say(c(list(id = request$id), reply))
  }
}

alpha <- function(request) if (is.null(request$parameters$alpha)) 1 else request$parameters$alpha

as_labels <- function(predicted) as.integer(as.character(predicted))

as_numbers <- function(rows) {
  matrix(as.double(rows), nrow(rows), dimnames = list(NULL, paste0("x", seq_len(ncol(rows)))))
}

# A column's levels are its codes, from 0 to the largest in training.
as_factors <- function(rows, request) {
  frame <- as.data.frame(as_numbers(rows))
  largest <- if (request$estimator == "BernoulliNB") 1 else apply(request$X, 2, max)
  frame[] <- Map(function(column, top) factor(column, 0:top), frame, largest)
  frame
}
