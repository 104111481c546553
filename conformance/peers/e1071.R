# R's e1071. It has one model, which treats numbers as Gaussian and factors as categorical.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), "serving.R"))

answer <- function(request) {
  if ("poisson" %in% unlist(request$parameters$distributions)) unsupported("Poisson columns")
  if (length(request$queries) > 1e5) unsupported("huge queries, which it scores a cell at a time")
  X <- as_frame(request$X, request)
  model <- e1071::naiveBayes(X, factor(request$y), laplace = alpha(request))
  queries <- as_frame(request$queries, request)
  reply <- list(
    class_count_ = as.vector(model$apriori),
    predict_proba = predict(model, queries, type = "raw"),
    predict = as_labels(predict(model, queries, type = "class"))
  )
  if (request$estimator != "GaussianNB") return(reply)
  c(reply, list(theta_ = do.call(cbind, lapply(model$tables, function(table) table[, 1]))))
}

serve("e1071", answer, smoothing = "categories", models = list(
  BernoulliNB = "alpha",
  CategoricalNB = "alpha",
  GaussianNB = NULL,
  MixedNB = c("alpha", "distributions")
))
