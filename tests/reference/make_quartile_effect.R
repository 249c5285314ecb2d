# A spline's effect between the quartiles, and the Wald test of the whole curve. Run it in this folder.
suppressMessages(library(rms))
pima <- read.csv("data/pima.csv")
fit <- lrm(type ~ bp + rcs(glu, 3), pima, eps = 1e-12)
step <- contrast(fit, list(glu = 141, bp = 70), list(glu = 99, bp = 70))
jsonlite::write_json(
  lapply(list(estimate = step$Contrast, lower = step$Lower, upper = step$Upper, se = step$SE,
              p = pchisq(anova(fit)["glu", "Chi-Square"], 2, lower.tail = FALSE)), as.numeric),
  "quartile_effect.json", digits = NA, auto_unbox = TRUE)
