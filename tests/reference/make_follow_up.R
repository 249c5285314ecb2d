# Competing risks, modelled censoring, late entry and concordance. Run it in this folder.
suppressMessages({library(survival); library(cmprsk); library(riskRegression); library(prodlim)})

# Each data set has `time`, `status` (0 censored, 1 the event, 2 competing) and its covariates.
# `entry` is invented: none of these studies had late entry and competing events at once.
set.seed(1)
written <- function(name, data) {
  data <- na.omit(data)
  data$entry <- floor(pmin(data$time - 1, quantile(data$time, 0.6)) * pmax(runif(nrow(data), -0.6, 1), 0))
  write.csv(data, path <- sprintf("data/%s_competing.csv", name), row.names = FALSE)
  read.csv(path)
}
data(Melanoma, package = "riskRegression")
cases <- list(
  mgus2 = list(old = c("age", "male"), marker = "mspike", horizon = 240.5, data = with(mgus2, data.frame(
    time = ifelse(pstat == 1, ptime, futime), status = ifelse(pstat == 1, 1, 2 * death),
    age, male = +(sex == "M"), mspike))),
  pbc = list(old = c("age", "albumin"), marker = "log_bili", horizon = 2500.5, data = with(pbc, data.frame(
    time, status = c(0, 2, 1)[status + 1], age = round(age, 2), albumin, log_bili = round(log(bili), 4)))),
  melanoma = list(old = c("age", "ulcer"), marker = "log_thick", horizon = 3000.5, data = with(Melanoma, data.frame(
    time, status, age, ulcer = +(ulcer == "present"), log_thick = round(logthick, 4)))),
  rotterdam = list(old = c("age", "grade"), marker = "log_nodes", horizon = 1826.5, data = with(rotterdam, data.frame(
    time = ifelse(recur == 1, rtime, dtime), status = ifelse(recur == 1, 1, 2 * death),
    age, grade, log_nodes = round(log1p(nodes), 3)))))
# The terms on which predimp finds that censoring or entry depends, and where it starts a new period.
cases$mgus2 <- c(cases$mgus2, list(censoring_on = "mspike", late_censoring_cut = c(98, 215)))
cases$pbc <- c(cases$pbc, list(censoring_on = "albumin", entry_on = "albumin"))
cases$melanoma <- c(cases$melanoma, list(censoring_on = "age"))
cases$rotterdam <- c(cases$rotterdam, list(entry_on = c("grade", "log_nodes"), entry_cut = c(68, 477)))

exact <- coxph.control(eps = 1e-12, iter.max = 100, toler.chol = 1e-13)
model <- function(left, terms) reformulate(terms, left, env = parent.frame())
at <- function(curve, time) summary(curve, times = time)

# Score's own Cox model of censoring takes all of follow-up, and keeps an event at risk of being
# censored at its own time. So follow-up is closed after the horizon, and events come just before.
scores <- function(data, risks, horizon, terms = "1") {
  late <- data$time > horizon
  data$status[late] <- 1
  data$time <- ifelse(late, horizon + 1, data$time - 0.01 * (data$status > 0))
  data$time[which(late)[1]] <- horizon + 2
  found <- Score(c(lapply(risks, matrix), half = list(matrix(rep(0.5, nrow(data))))),
                 model("Hist(time, status)", terms), data, times = horizon, cause = 1, null.model = FALSE,
                 se.fit = FALSE, contrasts = FALSE, cens.model = if (terms[1] == "1") "km" else "cox")
  brier <- found$Brier$score$Brier
  # Score divides by n. A constant risk of a half shows what the weights add up to.
  list(auc = found$AUC$score$AUC[1:2], brier = brier[1:2] / (4 * brier[3]))
}

# With late entry or periods no package scores risks, so these are the definitions over R's own estimates.
weighted <- function(data, risks, horizon, weight) {
  case <- data$status == 1 & data$time <= horizon
  list(auc = sapply(risks, function(r) concordance(case ~ r, weights = weight, subset = weight > 0)$concordance),
       brier = sapply(risks, function(r) weighted.mean((case - r)^2, weight)))
}
product_limit_weights <- function(data, horizon) {
  curve <- survfit(Surv(entry, time, status > 0) ~ 1, data)
  step <- -diff(c(1, curve$surv)) / curve$n.event
  followed <- data$entry < horizon & data$time > horizon
  ifelse(data$status > 0 & data$time <= horizon, step[match(data$time, curve$time)],
         followed * at(curve, horizon)$surv / sum(followed))
}
cox_weights <- function(data, horizon, case) {
  hazard <- function(leaves, response, times, terms) {
    if (!any(leaves)) return(0)
    fit <- coxph(model(response, c("1", terms)), data, control = exact, model = TRUE)
    base <- survfit(fit, ctype = 2, se.fit = FALSE)
    score <- if (is.null(terms)) 0 else fit$linear.predictors
    c(0, base$cumhaz)[findInterval(times, base$time) + 1] * exp(score)
  }
  censoring_cut <- case$late_censoring_cut
  entry_cut <- case$entry_cut
  lost <- data$status == 0 & data$time < horizon
  until <- pmin(data$time, horizon)
  late <- data$entry > 0 & data$entry < horizon
  data$exit <- data$time - 0.01 * (data$status > 0)
  leaving <- lapply(0:length(censoring_cut), function(period)
    hazard(lost & findInterval(data$time, censoring_cut) == period, "Surv(entry, exit, leaves)", until - 0.005, case$censoring_on))
  entering <- lapply(0:length(entry_cut), function(period)
    hazard(late & findInterval(data$entry, entry_cut, left.open = TRUE) == period, "Surv(-time, -entry, leaves)", -until, case$entry_on))
  (!lost & data$entry < horizon) * pmin(exp(Reduce(`+`, c(leaving, entering))), max(20, sqrt(nrow(data))))
}

# Wolbers' concordance, pair by pair.
pairs <- function(data, risk, horizon) {
  G <- predictSurvIndividual(prodlim(Hist(time, status > 0) ~ 1, data[order(data$time, -data$status), ], reverse = TRUE))
  G <- G[order(order(data$time, -data$status))]
  sums <- sapply(which(data$status == 1), function(i) {
    later <- data$time > data$time[i] | (data$time == data$time[i] & data$status != 1)
    gone <- !later & data$status == 2
    agrees <- (risk < risk[i]) + (risk == risk[i]) / 2
    uno <- (later / G[i] + gone / G) / G[i] * (data$time[i] <= horizon)
    c(sum((later | gone) * agrees), sum(later | gone), sum(uno * agrees), sum(uno))
  })
  total <- rowSums(sums)
  c(total[1] / total[2], total[3] / total[4])
}

answers <- Map(function(name, case) {
  data <- written(name, case$data)
  horizon <- case$horizon
  terms <- list(case$old, c(case$old, case$marker))
  any_event <- transform(data, status = +(status > 0))
  cox_risk <- function(fit) 1 - drop(at(survfit(fit, data), horizon)$surv)
  modelled <- function(data, risks) scores(data, risks, horizon, c(case$censoring_on, "1"))
  observed <- function(curve) with(at(curve, horizon), list(risk = pstate[, 2], se = std.err[, 2]))

  fits <- lapply(terms, function(x) crr(data$time, data$status, as.matrix(data[x]), gtol = 1e-12, maxiter = 50))
  risks <- Map(function(fit, x) {
    curves <- predict(fit, as.matrix(data[x]))
    curves[findInterval(horizon, curves[, 1]), -1]
  }, fits, terms)
  competing <- list(coef = fits[[2]]$coef, chisq = 2 * (fits[[2]]$loglik - fits[[1]]$loglik), risks = head(risks[[2]]),
                    independent = scores(data, risks, horizon), modelled = modelled(data, risks),
                    observed = observed(survfit(Surv(time, factor(status)) ~ 1, data)),
                    concordance = pairs(data, risks[[2]], horizon))

  fits <- lapply(terms, function(x) coxph(model("Surv(time, status)", x), any_event, control = exact, model = TRUE))
  risks <- lapply(fits, cox_risk)
  single <- list(coef = coef(fits[[2]]), chisq = 2 * (fits[[2]]$loglik[2] - fits[[1]]$loglik[2]), risks = head(risks[[2]]),
                 independent = scores(any_event, risks, horizon), modelled = modelled(any_event, risks),
                 concordance = c(concordance(fits[[2]])$concordance,
                                 concordance(fits[[2]], timewt = "n/G2", ymax = horizon)$concordance))

  entered <- function(data, fits) {
    risks <- lapply(fits, cox_risk)
    list(coef = coef(fits[[2]]), chisq = 2 * (fits[[2]]$loglik[2] - fits[[1]]$loglik[2]), risks = head(risks[[2]]),
         independent = weighted(data, risks, horizon, product_limit_weights(data, horizon)),
         modelled = weighted(data, risks, horizon, cox_weights(data, horizon, case)))
  }
  fits <- lapply(terms, function(x) coxph(model("Surv(entry, time, status)", x), any_event, control = exact, model = TRUE))
  late <- c(entered(any_event, fits), list(concordance = list(concordance(fits[[2]])$concordance)))

  data$id <- seq_len(nrow(data))
  long <- finegray(Surv(entry, time, factor(status)) ~ ., data, etype = "1", id = id)
  fits <- lapply(terms, function(x) coxph(model("Surv(fgstart, fgstop, fgstatus)", x), long, weights = fgwt,
                                          ties = "breslow", control = exact, model = TRUE, robust = FALSE))
  curve <- survfit(Surv(entry, time, factor(status)) ~ 1, data, id = id)
  both <- c(entered(data, fits), list(observed = observed(curve)["risk"]))
  # Follow-up cut at the horizon by hand.
  cut <- transform(data, status = status * (time <= horizon), time = pmin(time, horizon))
  to_horizon <- list(
    single = coef(coxph(model("Surv(time, status > 0)", terms[[2]]), cut, control = exact)),
    late = coef(coxph(model("Surv(entry, time, status > 0)", terms[[2]]), cut[cut$entry < horizon, ], control = exact)),
    competing = crr(cut$time, cut$status, as.matrix(cut[terms[[2]]]), gtol = 1e-12, maxiter = 50)$coef)
  c(case[c("old", "marker", "horizon")], list(to_horizon = to_horizon, competing = competing, single = single, late = late, competing_late = both))
}, names(cases), cases)
jsonlite::write_json(answers, "follow_up.json", digits = 10, auto_unbox = TRUE)

# Simulated: carriers are followed for 1 to 6 years, and the rest for 4 to 10.
set.seed(2)
data <- data.frame(age = round(rnorm(400), 2), marker = rbinom(400, 1, 0.3))
ends <- cbind(ifelse(data$marker, runif(400, 1, 6), runif(400, 4, 10)), rexp(400, exp(data$age / 2) / 10), rexp(400, 1 / 8))
data <- cbind(data, time = round(apply(ends, 1, min), 2), status = apply(ends, 1, which.min) - 1)
fit <- with(data, crr(time, status, cbind(age, marker), cengroup = marker, gtol = 1e-12, maxiter = 50))
jsonlite::write_json(list(data = data, coef = unname(fit$coef)), "censoring_groups.json", digits = 10, dataframe = "columns")
