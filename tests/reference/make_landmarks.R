# survival::pbcseq, prepared by hand at two landmarks. Run it in this folder.
# It also writes the sample with visits, which the tests read.
library(survival)
library(cmprsk)
visits <- transform(pbcseq, age = round(age, 1))
yes <- function(x) c("No", "Yes")[x + 1]
write.csv(with(visits, data.frame(
  Patient = id, `Day of visit` = day, `Age at enrolment` = age, Sex = ifelse(sex == "f", "Female", "Male"),
  Ascites = yes(ascites), Bilirubin = bili, Albumin = albumin, `Prothrombin time` = protime, Cholesterol = chol,
  `Days of follow-up` = futime, Status = c("Alive", "Transplant", "Died")[status + 1], check.names = FALSE
)), "../../sample_data/pbc_visits.csv", row.names = FALSE, quote = FALSE, na = "")

horizon <- 1826
at_landmark <- function(landmark) {
  known <- visits[visits$day <= landmark & visits$futime > landmark, ]
  data <- do.call(rbind, lapply(split(known, known$id), function(own) {
    own <- own[order(own$day), ]
    again <- nrow(own) > 1
    recent <- own$albumin[own$day >= landmark - 200]
    data.frame(time = own$futime[1] - landmark, status = own$status[1], age = own$age[1],
               first = log(own$bili[1]), latest = log(tail(own$bili, 1)),
               ascites = tail(na.omit(own$ascites), 1),
               change = if (again) tail(own$protime, 1) - own$protime[1] else NA,
               slope = if (again) 365.25 * coef(lm(log(bili) ~ day, own))[[2]] else NA,
               albumin = if (length(recent)) tail(recent, 1) else NA)
  }))
  data <- transform(data, status = status * (time <= horizon), time = pmin(time, horizon + 1))
  fits <- function(new) {
    old <- c("age", "first")
    used <- na.omit(data[c("time", "status", old, new)])
    terms <- list(old, c(old, new))
    cox <- lapply(terms, function(x) coxph(reformulate(x, "Surv(time, status > 0)"), used,
                                           control = coxph.control(eps = 1e-11), model = TRUE))
    gray <- lapply(terms, function(x) crr(used$time, used$status, as.matrix(used[x]), failcode = 2, gtol = 1e-12, maxiter = 50))
    curves <- predict(gray[[2]], as.matrix(used[terms[[2]]]))
    list(single = list(n = nrow(used), coef = unname(coef(cox[[2]])), chisq = 2 * (cox[[2]]$loglik[2] - cox[[1]]$loglik[2]),
                       risks = head(1 - c(summary(survfit(cox[[2]], used), times = horizon)$surv))),
         competing = list(n = nrow(used), coef = unname(gray[[2]]$coef), chisq = 2 * (gray[[2]]$loglik - gray[[1]]$loglik),
                          risks = head(curves[findInterval(horizon, curves[, 1]), -1])))
  }
  list(latest = fits(c("latest", "ascites")), course = fits(c("change", "slope", "albumin")))
}
jsonlite::write_json(lapply(c(`365` = 365, `1096` = 1096), at_landmark), "landmarks.json", digits = 10, auto_unbox = TRUE)
