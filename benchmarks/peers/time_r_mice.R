# Seconds for 1,000 resamples that each impute five times with mice, and fit both models to each
# imputation, with glm or, given a column "time", coxph: Rscript time_r_mice.R COHORT.csv RESAMPLES
suppressMessages({library(mice); library(survival)})
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1])
resamples <- as.integer(arguments[2])
covariates <- setdiff(names(data), c("y", "time"))
timed <- "time" %in% names(data)
models <- lapply(list(head(covariates, -2), covariates), reformulate, if (timed) "Surv(time, y)" else "y")

one <- function() {
  drawn <- data[sample(nrow(data), replace = TRUE), ]
  for (filled in complete(mice(drawn, 5, printFlag = FALSE), "all")) {
    for (model in models) if (timed) coxph(model, filled) else glm(model, binomial, filled)
  }
}
invisible(one())
cat(system.time(replicate(resamples, one()))[["elapsed"]] * 1000 / resamples)
