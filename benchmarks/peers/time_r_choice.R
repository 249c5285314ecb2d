# Seconds for 1,000 resamples that each pick the best candidate by its score test, fit both models
# with glm, and score their log loss on the resample and on the patients:
#   Rscript time_r_choice.R COHORT.csv RESAMPLES
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1])
resamples <- as.integer(arguments[2])
candidates <- grep("^m", names(data), value = TRUE)
covariates <- setdiff(names(data), c("y", candidates))
loss <- function(fit, d) -mean(dbinom(d$y, 1, predict(fit, d, type = "response"), log = TRUE))

one <- function() {
  drawn <- data[sample(nrow(data), replace = TRUE), ]
  old <- do.call(glm, list(reformulate(covariates, "y"), binomial, drawn))
  tests <- add1(old, reformulate(c(covariates, candidates)), test = "Rao")
  best <- rownames(tests)[which.max(tests$Rao)]
  new <- glm(reformulate(c(covariates, best), "y"), binomial, drawn)
  c(loss(old, drawn) - loss(new, drawn), loss(old, data) - loss(new, data))
}
cat(system.time(replicate(resamples, one()))[["elapsed"]] * 1000 / resamples)
