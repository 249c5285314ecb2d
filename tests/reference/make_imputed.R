# Pooled coefficients from mice, with 200 imputations, on three public data sets.
# Run it in this folder. It also writes two of the data sets.
suppressMessages({library(mice); library(survival)})
write.csv(MASS::Pima.tr2, "data/pima_incomplete.csv", row.names = FALSE, na = "")
lung <- transform(survival::lung, died = status - 1)[
  c("time", "died", "age", "sex", "ph.karno", "meal.cal", "wt.loss")]
write.csv(lung, "data/lung.csv", row.names = FALSE, na = "")

pooled <- function(data, fit, unused = NULL) {
  predictors <- make.predictorMatrix(data)
  predictors[, unused] <- 0
  imputed <- mice(data, 200, predictorMatrix = predictors, seed = 1, printFlag = FALSE)
  found <- pool(lapply(complete(imputed, "all"), fit))$pooled
  list(term = as.character(found$term), estimate = found$estimate, se = sqrt(found$t),
       between = found$b)
}
read <- function(name) read.csv(sprintf("data/%s.csv", name), na.strings = c("", "NA"),
                                stringsAsFactors = TRUE)
pbc <- subset(read("pbc"), !is.na(death_5y), -edema)
lung$hazard <- nelsonaalen(lung, time, died)
jsonlite::write_json(list(
  pima_incomplete = pooled(read("pima_incomplete"), function(d) glm(type ~ ., binomial, d)),
  pbc = pooled(pbc, function(d) glm(death_5y ~ ., binomial, d)),
  lung = pooled(lung, function(d) coxph(Surv(time, died) ~ . - hazard, d), "time")
), "imputed.json", digits = NA, pretty = TRUE)
