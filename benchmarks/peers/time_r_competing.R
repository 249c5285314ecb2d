# Time riskRegression with competing risks: Rscript time_r_competing.R COHORT.csv RESAMPLES
# Each resample refits both Fine-Gray models, and Score scores them at time 1 with a Cox model of
# censoring, on the resample and on the original rows. Prints seconds per 1,000 resamples.
args <- commandArgs(trailingOnly = TRUE)
suppressMessages({library(survival); library(prodlim); library(riskRegression)})
cohort <- read.csv(args[1])
resamples <- as.integer(args[2])
covariates <- setdiff(names(cohort), c("y", "time"))
formulas <- lapply(list(old = head(covariates, -2), new = covariates), reformulate, "Hist(time, y)")

refit <- function(rows) {
  resample <- cohort[rows, ]
  fits <- lapply(formulas, function(f) FGR(f, resample, cause = 1, variance = FALSE))
  for (scored in list(resample, cohort))
    Score(fits, formulas$new, scored, times = 1, cause = 1, cens.model = "cox", se.fit = FALSE,
          null.model = FALSE, contrasts = FALSE)
}

set.seed(0)
invisible(refit(1:200))
seconds <- system.time(for (i in seq_len(resamples)) refit(sample(nrow(cohort), replace = TRUE)))
cat(sprintf("%.3f\n", seconds[["elapsed"]] * 1000 / resamples))
