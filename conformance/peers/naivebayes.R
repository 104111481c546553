# R's naivebayes: its three matrix models, and naive_bayes() on a frame for the other two.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), "serving.R"))
suppressMessages(library(naivebayes))

answer <- function(request) {
  convert <- function(rows) {
    if (request$estimator %in% c("CategoricalNB", "MixedNB")) return(as_frame(rows, request))
    rows <- as_numbers(rows)
    if (request$layout == "sparse") as(as(rows, "generalMatrix"), "CsparseMatrix") else rows
  }
  X <- convert(request$X)
  y <- factor(request$y)
  prior <- request$parameters$class_prior
  model <- switch(request$estimator,
    BernoulliNB = bernoulli_naive_bayes(X, y, prior, laplace = alpha(request)),
    CategoricalNB = naive_bayes(X, y, prior, laplace = alpha(request)),
    GaussianNB = gaussian_naive_bayes(X, y, request$parameters$priors),
    MixedNB = naive_bayes(X, y, prior, laplace = alpha(request), usepoisson = TRUE),
    MultinomialNB = multinomial_naive_bayes(X, y, prior, laplace = alpha(request))
  )
  queries <- convert(request$queries)
  reply <- list(
    predict_proba = predict(model, queries, type = "prob"),
    predict = as_labels(predict(model, queries, type = "class"))
  )
  if (request$estimator != "GaussianNB") return(reply)
  c(reply, list(theta_ = model$params$mu, class_prior_ = as.vector(model$prior)))
}

invisible(loadNamespace("Matrix"))
serve("naivebayes", answer, smoothing = "counts", models = list(
  BernoulliNB = c("alpha", "class_prior", "sparse"),
  CategoricalNB = c("alpha", "class_prior"),
  GaussianNB = c("priors", "sparse"),
  MixedNB = c("alpha", "class_prior", "distributions"),
  MultinomialNB = c("alpha", "class_prior", "sparse")
))
