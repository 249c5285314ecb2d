# Ridge and lasso for Cox's and Fine and Gray's models. Run from this folder.
# Needs glmnet (5.0 or later, for Efron's ties), survival and jsonlite.
source("design.R")
suppressMessages({library(glmnet); library(survival)})

# Forty patients with sixty markers. The times are invented, and some are tied.
set.seed(2)
wide <- read.csv("data/wide.csv")
wide$time <- ceiling(20 * rexp(40, exp(wide$m1 - wide$m2 / 2)))
wide$status <- rbinom(40, 1, 0.8)
pbc <- read.csv("data/pbc_competing.csv")
pbc$died <- as.integer(pbc$status == 1)
# finegray() and crr() differ where censoring is tied with an event, so those times are set apart.
pbc$untied <- pbc$time + seq_len(nrow(pbc)) / 1000

cox <- function(d, y, old, add, ties = "efron", rows = seq_len(nrow(d)), weights = rep(1, nrow(d))) {
  x <- as.matrix(d[c(old, add)])
  spread <- apply(x, 2, sd) * sqrt(1 - 1 / nrow(x))
  fits <- list()
  for (method in c("ridge", "lasso")) for (all in c(FALSE, TRUE)) for (lambda in c(0.2, 0.04)) {
    # glmnet divides the likelihood by the sum of the weights, which must count each patient once.
    f <- glmnet(scale(x, TRUE, spread)[rows, ], y, "cox", weights = weights, standardize = FALSE,
                alpha = as.numeric(method == "lasso"), lambda = lambda * nrow(d) / sum(weights),
                penalty.factor = as.numeric(all | colnames(x) %in% add), cox.ties = ties,
                control = list(thresh = 1e-22, maxit = 1e8, epsnr = 1e-14, mxitnr = 1000))
    stopifnot(f$jerr == 0)
    fits[[length(fits) + 1]] <- list(
      method = method, penalty = lambda, penalise_old = all, coef = as.numeric(coef(f)) / unname(spread))
  }
  list(old = I(old), new = I(c(old, add)), fits = fits)
}

markers <- c("albumin", "log_bili")
entered <- pbc$entry < pbc$time
stopifnot(entered)
long <- finegray(Surv(untied, factor(status)) ~ row, cbind(pbc, row = seq_len(nrow(pbc))), etype = 1)
write_json(list(
  tools = lapply(c("glmnet", "survival"), tool, "see make_penalised_cox.R"),
  wide_outcome = wide[c("time", "status")],
  cases = list(
    cox = cox(pbc, with(pbc, Surv(time, died)), "age", markers),
    late_entry = cox(pbc, with(pbc, Surv(entry, time, died)), "age", markers),
    fine_gray = cox(pbc, with(long, Surv(fgstart, fgstop, fgstatus)), "age", markers, "breslow", long$row, long$fgwt),
    wide = cox(wide, with(wide, Surv(time, status)), "age", paste0("m", 1:60)))),
  "penalised_cox.json", auto_unbox = TRUE, dataframe = "columns", digits = I(10))
