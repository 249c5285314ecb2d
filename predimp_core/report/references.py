"""The works that a report may cite. It lists only those that its text does."""

WORKS = {
    "firth": "Firth D. Bias reduction of maximum likelihood estimates. Biometrika 1993;80:27–38.",
    "separation": "Heinze G, Schemper M. A solution to the problem of separation in logistic "
    "regression. Stat Med 2002;21:2409–19.",
    "monotone": "Heinze G, Schemper M. A solution to the problem of monotone likelihood in Cox "
    "regression. Biometrics 2001;57:114–9.",
    "multinomial": "Kosmidis I, Firth D. Multinomial logit bias reduction via the Poisson "
    "log-linear model. Biometrika 2011;98:755–9.",
    "proportional_odds": "McCullagh P. Regression models for ordinal data. J R Stat Soc B "
    "1980;42:109–42.",
    "brant": "Brant R. Assessing proportionality in the proportional odds model for ordinal "
    "logistic regression. Biometrics 1990;46:1171–8.",
    "rare_events": "Puhr R, Heinze G, Nold M, Lusa L, Geroldinger A. Firth's logistic regression "
    "with rare events: accurate effect estimates and predictions? Stat Med 2017;36:2302–17.",
    "firth_ridge": "Shen J, Gao S. A solution to separation and multicollinearity in multiple "
    "logistic regression. J Data Sci 2008;6:515–31.",
    "ridge": "le Cessie S, van Houwelingen JC. Ridge estimators in logistic regression. Appl Stat "
    "1992;41:191–201.",
    "lasso": "Tibshirani R. Regression shrinkage and selection via the lasso. J R Stat Soc B "
    "1996;58:267–88.",
    "splines": "Harrell FE. Regression Modeling Strategies. 2nd ed. Springer; 2015.",
    "bootstrap": "Harrell FE, Lee KL, Mark DB. Multivariable prognostic models: issues in "
    "developing models, evaluating assumptions and adequacy, and measuring and reducing errors. "
    "Stat Med 1996;15:361–87.",
    "landmark": "van Houwelingen HC. Dynamic prediction by landmarking in event history analysis. "
    "Scand J Stat 2007;34:70–85.",
    "shifted": "Noma H, Shinozaki T, Iba K, Teramukai S, Furukawa TA. Confidence intervals of "
    "prediction accuracy measures for multivariable prediction models based on the bootstrap-based "
    "optimism correction methods. Stat Med 2021;40:5691–701.",
    "cross_validation": "Nadeau C, Bengio Y. Inference for the generalization error. Mach Learn "
    "2003;52:239–81.",
    "odds_idi": "Hayashi K. Odds-based predictive improvement index for binary regression models. "
    "Boston–Keio–Tsinghua Workshop, 29 June 2023. Joint work with S Eguchi.",
    "power_idi": "Hayashi K, Eguchi S. The power-integrated discriminant improvement: an accurate "
    "measure of the incremental predictive value of additional biomarkers. Stat Med "
    "2019;38:2589–604.",
    "idi": "Pencina MJ, D'Agostino RB Sr, D'Agostino RB Jr, Vasan RS. Evaluating the added "
    "predictive ability of a new marker: from area under the ROC curve to reclassification and "
    "beyond. Stat Med 2008;27:157–72.",
    "gaming": "Hilden J, Gerds TA. A note on the evaluation of novel biomarkers: do not rely on "
    "integrated discrimination improvement and net reclassification index. Stat Med "
    "2014;33:3405–14.",
    "hand_till": "Hand DJ, Till RJ. A simple generalisation of the area under the ROC curve for "
    "multiple class classification problems. Mach Learn 2001;45:171–86.",
    "delong": "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more "
    "correlated receiver operating characteristic curves: a nonparametric approach. Biometrics "
    "1988;44:837–45.",
    "westfall_young": "Westfall PH, Young SS. Resampling-Based Multiple Testing: Examples and "
    "Methods for p-Value Adjustment. Wiley; 1993.",
    "censoring": "Gerds TA, Schumacher M. Consistent estimation of the expected Brier score in "
    "general survival models with right-censored event times. Biom J 2006;48:1029–40.",
    "fine_gray": "Fine JP, Gray RJ. A proportional hazards model for the subdistribution of a "
    "competing risk. J Am Stat Assoc 1999;94:496–509.",
    "competing_scores": "Blanche P, Dartigues JF, Jacqmin-Gadda H. Estimating and comparing "
    "time-dependent areas under receiver operating characteristic curves for censored event times "
    "with competing risks. Stat Med 2013;32:5381–97.",
    "late_entry": "Geskus RB. Cause-specific cumulative incidence estimation and the Fine and Gray "
    "model under both left truncation and right censoring. Biometrics 2011;67:39–49.",
    "uno": "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ. On the C-statistics for evaluating "
    "overall adequacy of risk prediction procedures with censored survival data. Stat Med "
    "2011;30:1105–17.",
    "imputation": "van Buuren S. Flexible Imputation of Missing Data. 2nd ed. Chapman & Hall/CRC; "
    "2018.",
    "imputed_follow_up": "White IR, Royston P. Imputing missing covariate values for the Cox "
    "model. Stat Med 2009;28:1982–98.",
    "local_residuals": "Morris TP, White IR, Royston P. Tuning multiple imputation by predictive "
    "mean matching and local residual draws. BMC Med Res Methodol 2014;14:75.",
    "pooled_ratio": "Chan KW, Meng XL. Multiple improvements of multiple imputation likelihood "
    "ratio tests. Stat Sin 2022;32:1489–514.",
    "calibration": "Van Calster B, McLernon DJ, van Smeden M, Wynants L, Steyerberg EW. "
    "Calibration: the Achilles heel of predictive analytics. BMC Med 2019;17:230.",
    "net_benefit": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating "
    "prediction models. Med Decis Making 2006;26:565–74.",
    "sample_size": "Riley RD, Ensor J, Snell KIE, et al. Calculating the sample size required for "
    "developing a clinical prediction model. BMJ 2020;368:m441.",
    "tripod": "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated guidance for "
    "reporting clinical prediction models that use regression or machine learning methods. BMJ "
    "2024;385:e078378.",
    "remark": "McShane LM, Altman DG, Sauerbrei W, et al. Reporting recommendations for tumor "
    "marker prognostic studies (REMARK). J Natl Cancer Inst 2005;97:1180–4.",
}
DOIS = {
    "firth": "10.1093/biomet/80.1.27",
    "separation": "10.1002/sim.1047",
    "monotone": "10.1111/j.0006-341X.2001.00114.x",
    "rare_events": "10.1002/sim.7273",
    "splines": "10.1007/978-3-319-19425-7",
    "bootstrap": "10.1002/(SICI)1097-0258(19960229)15:4<361::AID-SIM168>3.0.CO;2-4",
    "shifted": "10.1002/sim.9148",
    "idi": "10.1002/sim.2929",
    "gaming": "10.1002/sim.5804",
    "delong": "10.2307/2531595",
    "censoring": "10.1002/bimj.200610301",
    "fine_gray": "10.1080/01621459.1999.10474144",
    "competing_scores": "10.1002/sim.5958",
    "uno": "10.1002/sim.4154",
    "imputed_follow_up": "10.1002/sim.3618",
    "calibration": "10.1186/s12916-019-1466-7",
    "net_benefit": "10.1177/0272989X06295361",
    "sample_size": "10.1136/bmj.m441",
    "tripod": "10.1136/bmj-2023-078378",
    "remark": "10.1093/jnci/dji237",
}


class Citations:
    """Numbers works in the order that they are first cited."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __call__(self, *keys: str) -> str:
        """Such as " [3, 4]"; empty for no keys."""
        numbers = sorted(self._numbers.setdefault(key, len(self._numbers) + 1) for key in keys)
        return f" [{', '.join(map(str, numbers))}]" if keys else ""

    @property
    def works(self) -> list[str]:
        return [WORKS[key] + (f" doi:{DOIS[key]}" if key in DOIS else "") for key in self._numbers]
