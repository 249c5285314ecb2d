# A Cox fit with fractional case weights and many tied events. Run it in this folder.
library(survival)
set.seed(4)
data <- data.frame(a = round(rnorm(40), 2), b = round(rnorm(40), 2), time = sample(8, 40, TRUE),
                   died = rbinom(40, 1, 0.6), weight = round(runif(40, 0.2, 3), 2))
fit <- coxph(Surv(time, died) ~ a + b, data, weights = weight, ties = "efron", eps = 1e-11)
hazard <- summary(survfit(fit, data.frame(a = 0, b = 0)), times = 5)$cumhaz
jsonlite::write_json(list(data = data, slopes = unname(coef(fit)), hazard_at_zero = hazard),
                     "weighted_cox.json", digits = NA, dataframe = "columns", auto_unbox = TRUE)
