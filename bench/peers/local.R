# Local smoothing in np and KernSmooth.

options(np.messages = FALSE)

# kinds has 0 for a number, 1 for a category and 2 for an ordered one.
frame <- function(x, kinds) {
  columns <- lapply(seq_len(ncol(x)), function(j) {
    if (kinds[j] == 0) x[, j] else factor(x[, j], ordered = kinds[j] == 2)
  })
  as.data.frame(columns, col.names = paste0("x", seq_len(ncol(x))))
}

# bandwidths answers with the leave-one-out MSE, and then the bandwidths.
bandwidths <- function(x, y, kinds = rep(0, ncol(x)), regtype = "lc", kernel = "gaussian") {
  suppressMessages(library(np))
  x <- frame(x, kinds)
  list(
    run = function() {
      npregbw(xdat = x, ydat = y, regtype = regtype, ckertype = kernel, ukertype = "liracine", okertype = "liracine")
    },
    answer = function(bw) c(bw$fval, bw$bw)
  )
}

# curve answers with its RMSE against the true curve, on locpoly's grid.
curve <- function(x, y, truth) {
  loadNamespace("KernSmooth")
  list(
    run = function() {
      h <- KernSmooth::dpill(x, y)
      KernSmooth::locpoly(x, y, degree = 1, bandwidth = h, gridsize = length(truth), range.x = c(0, 1))
    },
    answer = function(fit) sqrt(mean((fit$y - truth)^2))
  )
}
