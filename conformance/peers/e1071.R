# R's e1071. It has one model, which treats numbers as Gaussian and factors as categorical.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
source(file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), "serving.R"))

answer <- function(request) {
  is_gaussian <- request$estimator == "GaussianNB"
  convert <- function(rows) if (is_gaussian) as_numbers(rows) else as_factors(rows, request)
  model <- e1071::naiveBayes(convert(request$X), factor(request$y), laplace = alpha(request))
  queries <- convert(request$queries)
  reply <- list(
    class_count_ = as.vector(model$apriori),
    predict_proba = predict(model, queries, type = "raw"),
    predict = as_labels(predict(model, queries, type = "class"))
  )
  if (!is_gaussian) return(reply)
  c(reply, list(theta_ = do.call(cbind, lapply(model$tables, function(table) table[, 1]))))
}

serve("e1071", list(BernoulliNB = "alpha", CategoricalNB = "alpha", GaussianNB = NULL), answer)
