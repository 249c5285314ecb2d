# Write real cohorts from R's survival package for timing: Rscript untuned_cohorts.R FOLDER
# Nothing in predimp was tuned on them. Outcomes ignore censoring, which does not matter to a clock.
library(survival)

write_cohort <- function(name, formula, data) {
  frame <- model.frame(formula, data)
  x <- model.matrix(formula, frame)[, -1]
  colnames(x) <- paste0("x", seq_len(ncol(x)))
  y <- as.integer(model.response(frame))
  file <- sprintf("%s, %s events.csv", name, format(sum(y), big.mark = ","))
  write.csv(data.frame(y, x), file.path(commandArgs(TRUE)[1], file), row.names = FALSE)
}

write_cohort("colon", status ~ rx + sex + age + obstruct + perfor + adhere + extent + differ + nodes,
             subset(colon, etype == 2))
write_cohort("flchain", death ~ age + sex + creatinine + mgus + kappa + lambda, flchain)
write_cohort("flchain at 30 days", death & futime <= 30 ~ age + sex + creatinine + kappa + lambda,
             flchain)
write_cohort("mgus2", pstat ~ age + sex + creat + hgb + mspike, mgus2)
write_cohort("nafld1", status ~ age + male + height + bmi, nafld1)
write_cohort("nwtco", rel ~ age + factor(stage) + instit + histol, nwtco)
write_cohort("pbc", status == 1 ~ age + sex + albumin + bili + protime, pbc)
