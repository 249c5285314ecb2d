# Seconds for 1,000 resamples that each impute with mice and fit both models with glm:
#   Rscript time_r_mice.R COHORT.csv RESAMPLES IMPUTATIONS
suppressMessages(library(mice))
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1])
resamples <- as.integer(arguments[2])
covariates <- setdiff(names(data), "y")
models <- lapply(list(head(covariates, -2), covariates), reformulate, response = "y")

one <- function() {
  drawn <- data[sample(nrow(data), replace = TRUE), ]
  for (filled in complete(mice(drawn, as.integer(arguments[3]), printFlag = FALSE), "all")) {
    for (model in models) glm(model, binomial, filled)
  }
}
cat(system.time(replicate(resamples, one()))[["elapsed"]] * 1000 / resamples)
