# Proportional-odds fits by MASS::polr, and their indices worked out cut by cut.
# Run from this folder: Rscript make_ordered.R
suppressMessages({library(MASS); library(pROC); library(jsonlite)})
data(aSAH)
write.csv(transform(aSAH[c("gos6", "age", "s100b", "ndka")], gos6 = as.integer(as.character(gos6))),
          "data/gos.csv", row.names = FALSE, quote = FALSE)
write.csv(housing[rep(seq_len(nrow(housing)), housing$Freq), c("Sat", "Infl", "Cont")],
          "data/housing.csv", row.names = FALSE, quote = FALSE)

case <- function(file, outcome, old, marker, order = NULL) {
  d <- na.omit(read.csv(file)[c(outcome, old, marker)])
  d$y <- if (is.null(order)) factor(d[[outcome]]) else factor(d[[outcome]], order)
  level <- as.integer(d$y)
  fit <- function(terms) {
    arguments <- list(reformulate(terms, "y"), d, Hess = TRUE, control = list(reltol = 1e-16, maxit = 1e4))
    rough <- do.call(polr, arguments)
    # Its optimiser stops early on unscaled covariates unless it is told their scales.
    arguments$control$parscale <- c(sqrt(diag(vcov(rough))))
    arguments$control$ndeps <- rep(1e-4, length(arguments$control$parscale))
    do.call(polr, c(arguments, list(start = c(coef(rough), rough$zeta))))
  }
  fits <- list(old = fit(old), new = fit(c(old, marker)))
  scores <- sapply(fits, function(f) {
    cuts <- sapply(2:nlevels(d$y), function(k) {
      risk <- rowSums(fitted(f)[, k:nlevels(d$y), drop = FALSE])
      event <- level >= k
      q <- ifelse(event, risk, 1 - risk)
      c(odds_idi = -mean(sqrt((1 - q) / q)), brier = -mean((1 - q)^2), cut_log_loss = mean(log(q)),
        delta_auc = as.numeric(auc(event, round(risk, 10), direction = "<", quiet = TRUE)),
        idi = mean(risk[event]) - mean(risk[!event]))
    })
    c(log_loss = mean(log(fitted(f)[cbind(seq_along(level), level)])), rowMeans(cuts))
  })
  new <- fits$new
  limits <- suppressMessages(confint(profile(new, del = 0.05, maxsteps = 100)))
  list(data = file, settings = list(outcome = outcome, old = I(old), new = c(old, marker), order = I(order)),
       n = nrow(d), slopes = unname(coef(new)), intercepts = unname(-new$zeta),
       se = unname(sqrt(diag(vcov(new)))), lower = unname(limits[, 1]), upper = unname(limits[, 2]),
       chisq = fits$old$deviance - new$deviance, gains = as.list(scores[, "new"] - scores[, "old"]),
       first_patient = unname(fitted(new)[1, ]))
}

cases <- list(
  gos = case("data/gos.csv", "gos6", "age", c("s100b", "ndka"), c("5", "4", "3", "1")),
  stage = case("../../sample_data/cholangitis.csv", "Stage", c("Age", "Bilirubin", "Albumin"), "Platelets",
               as.character(1:4)),
  housing = case("data/housing.csv", "Sat", "Infl", "Cont", c("Low", "Medium", "High"))
)
writeLines(toJSON(cases, digits = 12, auto_unbox = TRUE, pretty = TRUE), "ordered.json")
