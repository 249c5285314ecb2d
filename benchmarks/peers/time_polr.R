# Time a polr loop: Rscript time_polr.R COHORT.csv RESAMPLES
# Each resample refits both models, and scores log loss and, at each cut, the odds loss, the Brier
# score and the AUC, on the resample and on the original rows.
# Prints processor seconds per 1,000 resamples: for the fits alone, and in all.
args <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(MASS))
cohort <- transform(read.csv(args[1]), y = factor(y))
resamples <- as.integer(args[2])
covariates <- setdiff(names(cohort), "y")
formulas <- lapply(list(head(covariates, -2), covariates), reformulate, "y")

score <- function(fit, data) {
  chances <- predict(fit, data, type = "probs")
  level <- as.integer(data$y)
  cuts <- sapply(2:ncol(chances), function(k) {
    risk <- rowSums(chances[, k:ncol(chances), drop = FALSE])
    event <- level >= k
    q <- ifelse(event, risk, 1 - risk)
    c(mean(sqrt((1 - q) / q)), mean((1 - q)^2), (mean(rank(risk)[event]) - (sum(event) + 1) / 2) / sum(!event))
  })
  c(-mean(log(chances[cbind(seq_along(level), level)])), rowMeans(cuts))
}
seconds <- function(work) sum(system.time(work, gcFirst = FALSE)[1:2])

set.seed(0)
invisible(score(polr(formulas[[1]], cohort), cohort))
spent <- replicate(resamples, {
  resample <- cohort[sample(nrow(cohort), replace = TRUE), ]
  c(seconds(fits <- lapply(formulas, polr, resample)),
    seconds(for (fit in fits) for (data in list(resample, cohort)) score(fit, data)))
})
cat(cumsum(1000 * rowMeans(spent)), "\n")
