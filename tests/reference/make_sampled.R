# Fits and tests for repeated patients, centres, weights, matched sets and a published score.
# Run from this folder: Rscript make_sampled.R
suppressMessages({library(survival); library(sandwich); library(jsonlite)})
save <- function(d, name) {
  write.csv(d, file <- paste0("data/", name, ".csv"), row.names = FALSE, quote = FALSE, na = "")
  read.csv(file)
}
eyes <- save(transform(diabetic[c("id", "age", "trt", "risk", "time", "status")]), "diabetic")
sets <- save(infert[c("stratum", "case", "induced", "spontaneous", "age")], "infert")
wilms <- save(with(nwtco, data.frame(rel, edrel, age, stage, histol, subcohort = +in.subcohort)), "nwtco")
lungs <- save(na.omit(with(lung, data.frame(inst, time, died = status - 1, age, sex, ph.ecog))), "lung_centres")
lungs$entry <- lungs$time %/% 4 * (seq_len(nrow(lungs)) %% 2)

tight <- glm.control(1e-14, 100)
exact <- coxph.control(eps = 1e-12, toler.chol = 1e-13, iter.max = 100)
# Each patient's part of the Newton step for the last term, from the old model's fit.
score_test <- function(steps) sum(steps)^2 / sum(steps^2)

robust_glm <- function(d, y, old, marker, id = seq_len(nrow(d)), w = rep(1, nrow(d))) {
  fit <- function(terms) glm(reformulate(terms, y), quasibinomial, cbind(d, w), weights = w, control = tight)
  new <- fit(c(old, marker)); p <- fitted(fit(old)); x <- model.matrix(new)
  steps <- rowsum(x * w * (d[[y]] - p), id) %*% solve(crossprod(x * sqrt(w * p * (1 - p))))
  list(coef = unname(coef(new)), chisq = score_test(steps[, ncol(x)]),
       se = unname(sqrt(diag(vcovCL(new, cluster = id, type = "HC0", cadjust = FALSE)))))
}
robust_cox <- function(d, left, old, marker, id = seq_len(nrow(d)), w = rep(1, nrow(d)), more = NULL) {
  d <- cbind(d, unit = id, w)
  model <- function(terms) as.formula(paste(left, "~", paste(c(terms, more), collapse = "+")))
  before <- coxph(model(old), d, weights = w, control = exact)
  new <- coxph(model(c(old, marker)), d, weights = w, cluster = unit, control = exact)
  null <- coxph(model(c(old, marker)), d, weights = w, init = c(coef(before), 0), iter.max = 0, x = TRUE, robust = FALSE)
  steps <- residuals(null, "dfbeta", collapse = id, weighted = TRUE)
  list(coef = unname(coef(new)), se = unname(sqrt(diag(vcov(new)))), chisq = score_test(steps[, ncol(steps)]))
}
plain <- function(old, new, kept = seq_along(coef(new))) list(
  coef = unname(coef(new)[kept]), se = unname(sqrt(diag(vcov(new)))[kept]),
  chisq = 2 * as.numeric(logLik(new) - logLik(old))
)

sampled <- subset(wilms, rel == 1 | subcohort == 1)
cohort_weight <- ifelse(sampled$rel == 1, 1, 6)
rate_weight <- ifelse(sampled$rel == 1, 0.14 / mean(sampled$rel), 0.86 / mean(1 - sampled$rel))
wilms$risk <- plogis(-3 + 0.4 * wilms$stage + 0.005 * wilms$age)
by_centre <- glm(died ~ age + sex + ph.ecog + factor(inst %% 4), binomial, lungs, control = tight)
answers <- list(
  patient = robust_glm(eyes, "status", c("age", "risk"), "trt", eyes$id),
  patient_cox = robust_cox(eyes, "Surv(time, status)", c("age", "risk"), "trt", eyes$id),
  weights = robust_glm(sampled, "rel", c("age", "stage"), "histol", w = cohort_weight),
  weights_cox = robust_cox(sampled, "Surv(edrel, rel)", c("age", "stage"), "histol", w = cohort_weight),
  prevalence = robust_glm(sampled, "rel", c("age", "stage"), "histol", w = rate_weight),
  centre = plain(update(by_centre, . ~ . - ph.ecog), by_centre, 2:4),
  centre_cox = plain(coxph(Surv(time, died) ~ age + sex + strata(inst), lungs, control = exact),
                     coxph(Surv(time, died) ~ age + sex + ph.ecog + strata(inst), lungs, control = exact)),
  centre_entry = plain(coxph(Surv(entry, time, died) ~ age + sex + strata(inst), lungs, control = exact),
                       coxph(Surv(entry, time, died) ~ age + sex + ph.ecog + strata(inst), lungs, control = exact)),
  centre_patient_cox = robust_cox(eyes, "Surv(time, status)", c("age", "risk"), "trt", eyes$id, more = "strata(unit %% 5)"),
  matched = plain(clogit(case ~ induced + strata(stratum), sets), clogit(case ~ induced + spontaneous + strata(stratum), sets)),
  score = plain(glm(rel ~ qlogis(risk), binomial, wilms, control = tight),
                glm(rel ~ qlogis(risk) + histol, binomial, wilms, control = tight)),
  score_cox = plain(coxph(Surv(edrel, rel) ~ log(-log(1 - risk)), wilms, control = exact),
                    coxph(Surv(edrel, rel) ~ log(-log(1 - risk)) + histol, wilms, control = exact))
)
write_json(answers, "sampled.json", auto_unbox = TRUE, digits = 12, pretty = TRUE)
