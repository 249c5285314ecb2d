# Time an R peer: Rscript time_r_glmnet.R {ridge,lasso} COHORT.csv RESAMPLES
# Each resample tunes and refits both models with cv.glmnet's defaults, and scores their log loss on
# the resample and on the original rows. Prints seconds per 1,000 resamples.
args <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(glmnet))
alpha <- c(ridge = 0, lasso = 1)[[args[1]]]
cohort <- read.csv(args[2])
resamples <- as.integer(args[3])
x <- as.matrix(cohort[names(cohort) != "y"])
sets <- list(old = head(colnames(x), -2), new = colnames(x))

refit <- function() {
  drawn <- sample(nrow(x), replace = TRUE)
  sapply(sets, function(v) {
    fit <- cv.glmnet(x[drawn, v], cohort$y[drawn], family = "binomial", alpha = alpha)
    risk <- predict(fit, x[, v], s = "lambda.min", type = "response")
    loss <- -dbinom(cohort$y, 1, risk, log = TRUE)
    c(mean(loss[drawn]), mean(loss))
  })
}

set.seed(0)
invisible(refit())
seconds <- system.time(for (i in seq_len(resamples)) refit())[["elapsed"]]
cat(sprintf("%.3f\n", seconds * 1000 / resamples))
