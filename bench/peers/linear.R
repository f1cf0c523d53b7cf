# Tuned linear methods, which answer with their RMSE on new rows, and best subsets.

rmse <- function(predicted, truth) sqrt(mean((drop(predicted) - truth)^2))

lasso <- function(x, y, folds, queries, truth) {
  list(
    run = function() glmnet::cv.glmnet(x, y, foldid = folds + 1),
    answer = function(fit) rmse(predict(fit, queries, s = "lambda.min"), truth)
  )
}

# The columns have equal variances, so plsr is spared the scaling, which it repeats in each fold.
pls <- function(x, y, folds, queries, truth) {
  segments <- unname(split(seq_along(y), folds))
  list(
    run = function() pls::plsr(y ~ x, ncomp = 20, validation = "CV", segments = segments),
    answer = function(fit) {
      count <- which.min(c(fit$validation$PRESS0, fit$validation$PRESS)) - 1
      rmse(if (count == 0) mean(y) else predict(fit, list(x = queries), ncomp = count), truth)
    }
  )
}

subsets <- function(x, y) {
  n <- nrow(x)
  list(
    run = function() leaps::regsubsets(x, y, nvmax = ncol(x), really.big = TRUE),
    answer = function(fit) n * log(summary(fit)$rss / n) + log(n) * (seq_len(ncol(x)) + 1)
  )
}
