"""ROC, calibration, decision and Kaplan-Meier curves against R and against plain calculations."""

import numpy as np
import pytest
from references import BINARY, CASES, plain_prediction, run_case
from report_cases import case, cohort, read
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from predimp_core import compare
from predimp_core.analysis.calibration import calibration
from predimp_core.analysis.instability import prediction_instability
from predimp_core.curves.calibration import (
    Smoother,
    binned,
    calibration_curve,
    calibration_groups,
    calibration_intercept,
    calibration_slope,
    of_bins,
    risk_groups,
)
from predimp_core.curves.decision import decision_curve, treat_all
from predimp_core.curves.roc import roc_curve
from predimp_core.curves.survival import kaplan_meier
from predimp_core.curves.thinning import cloud_points

FITS = [
    (name, method)
    for name in BINARY
    for method in ("ml", "firth", "flic")
    if not CASES[name]["methods"][method].get("limit_only")
]


@pytest.mark.parametrize(("name", "method"), FITS)
def test_curves_match_r(name, method):
    r, result = CASES[name]["methods"][method]["indices"], run_case(name, method=method)
    thresholds = np.array([0.05, 0.1, 0.2, 0.3])
    for found, prediction in zip(calibration(result), result.experiment.apparent(), strict=True):
        expected = r["calibration"][found.model]
        assert found.intercept.apparent == pytest.approx(expected["intercept"], abs=1e-6)
        if expected["slope"] is None:
            assert np.isnan(found.slope.apparent)
        else:
            assert found.slope.apparent == pytest.approx(expected["slope"], abs=1e-6)
        ratio = result.events / result.n / r["mean_risk"][found.model]
        assert found.observed_expected.apparent == pytest.approx(ratio)
        benefit = list(r["net_benefit"][found.model].values())
        assert decision_curve(prediction, thresholds)[0] == pytest.approx(benefit, abs=1e-9)
        everybody = list(r["net_benefit"]["treat_all"].values())
        assert treat_all(prediction.sample, thresholds)[0] == pytest.approx(everybody)
        _, x, y = roc_curve(prediction)
        assert np.trapezoid(y, x) == pytest.approx(r["auc"][found.model])


def test_corrected_slope_matches_rms():
    result = run_case("birthwt_validate", method="ml", resamples=2000)
    for found in calibration(result):
        expected = CASES["birthwt_validate"]["validate"][found.model]["calibration_slope"]
        # The reference's formula; a slope's optimism has a standard deviation below 0.22 here.
        tolerance = 4 * 0.22 * np.sqrt(2 / 2000)
        assert found.slope.estimate == pytest.approx(expected["corrected"], abs=tolerance)
        assert found.slope.lower < 0.65 and found.slope.upper > 1


def test_weighted_roc_has_the_area_of_risk_regression():
    expected = CASES["rotterdam_cox"]["horizons"][1]
    result = run_case("rotterdam_cox", method="ml", time="dtime", horizon=expected["horizon"])
    _, x, y = roc_curve(result.experiment.apparent()[1])
    assert np.trapezoid(y, x) == pytest.approx(expected["auc"]["new"])


def test_roc_by_hand():
    curve = roc_curve(plain_prediction([1, 0, 1, 0], np.array([0.9, 0.5, 0.5, 0.0])))
    assert curve.threshold[1:] == pytest.approx([0.9, 0.5, 0])
    assert curve.false_positive_rate.tolist() == [0, 0, 0.5, 1]
    assert curve.sensitivity.tolist() == [0, 0.5, 1, 1]


def test_a_risk_equal_to_the_threshold_is_treated():
    prediction = plain_prediction([1, 0, 0, 0], np.array([0.2, 0.2, 0.1, 0.1]))
    assert decision_curve(prediction, np.array([0.2, 0.21])) == pytest.approx([0.25 - 0.25 / 4, 0])


def test_smooth_curve_is_a_weighted_logistic_spline():
    data = cohort(600)
    weight = np.random.default_rng(1).uniform(0.5, 2, 600)
    prediction = plain_prediction(data["y"], data["rough"].to_numpy(), weight)
    knots = np.array(Smoother.of(prediction).knots)

    def natural_spline(x):
        cubes = np.maximum(x[:, None] - knots, 0) ** 3
        d = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
        return np.column_stack([x, d[:, :-1] - d[:, -1:]])

    model = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-10)
    model.fit(natural_spline(prediction.log_odds), data["y"], weight)
    predicted, observed = calibration_curve(prediction)
    expected = model.predict_proba(natural_spline(logit(predicted)))[:, 1]
    assert len(knots) == 4 and observed == pytest.approx(expected, abs=5e-4)


def test_known_miscalibration_is_recovered_and_binning_hardly_moves_it():
    data = cohort(100_000)
    risk = expit(2 * logit(data["truth"].to_numpy()) + 0.5)[None]
    exact = plain_prediction(data["y"], risk, np.ones(risk.shape))
    coarse, smoother = of_bins(*binned(exact)), Smoother.of(exact)
    assert calibration_slope(exact) == pytest.approx(0.5, abs=0.015)
    truth = expit((logit(smoother.predicted) - 0.5) / 2)
    assert smoother.observed(exact)[0] == pytest.approx(truth, abs=0.02)
    for measure in (calibration_slope, calibration_intercept, smoother.observed):
        assert measure(coarse) == pytest.approx(measure(exact), abs=2e-3)


def test_intervals_of_fixed_risks_are_as_wide_as_theory_says():
    data = cohort(2000)
    found = calibration(compare(data, "y", old_risk="rough", new_risk="truth", resamples=600))[1]
    x = np.column_stack([np.ones(2000), logit(data["truth"])])
    variance = (data["truth"] * (1 - data["truth"])).to_numpy()
    expected = 3.92 * np.sqrt(np.linalg.inv(x.T @ (x * variance[:, None]))[1, 1])
    assert found.slope.estimate == found.slope.apparent
    assert found.slope.upper - found.slope.lower == pytest.approx(expected, rel=0.15)


def test_what_is_undefined_stays_undefined():
    ordinary, certain = calibration(case("certain"))
    assert np.isfinite([ordinary.slope.lower, certain.observed_expected.lower]).all()
    assert np.isnan([certain.slope.apparent, certain.intercept.estimate]).all()
    assert not len(certain.predicted)
    assert all(np.isnan(each.slope.estimate) for each in calibration(case("separated")))


def test_cross_validation_shows_the_overfitting():
    new = calibration(case("ridge"))[1]
    assert np.isnan(new.slope.apparent), "these risks separate their own patients"
    assert 0 < new.slope.estimate < 1


def test_groups_keep_ties_together():
    prediction = plain_prediction([0, 0, 0, 1, 1, 1, 0], np.array([0.1] * 4 + [0.7] * 3))
    predicted, observed = calibration_groups(prediction)
    assert predicted == pytest.approx([0.1, 0.7]) and observed == pytest.approx([1 / 4, 2 / 3])


def test_kaplan_meier_matches_survfit():
    data = read("rotterdam")
    curve = kaplan_meier(data["dtime"].to_numpy(), data["death"].to_numpy())
    for expected in CASES["rotterdam_cox"]["horizons"]:
        assert curve.at(expected["horizon"])[0] == pytest.approx(expected["km_risk"])
    # 1 - summary(survfit(Surv(dtime, death) ~ 1, rotterdam, conf.type = "log-log"), times = 1826)
    assert curve.at(1826)[1:] == pytest.approx((0.24104800, 0.27268007), abs=1e-7)
    assert np.isnan(curve.at(1e6)).all()


def test_instability_of_an_intercept_is_that_of_a_proportion():
    result = compare(cohort(400), "y", old=[], new=["a"], resamples=200)
    rate = result.events / 400
    expected = np.sqrt(rate * (1 - rate) / 400 * 2 / np.pi)
    assert prediction_instability(result)["old"].mean_error == pytest.approx(expected, rel=0.15)


def test_thinning_is_invisible():
    data = cohort(100_000)
    whole = roc_curve(plain_prediction(data["y"], data["truth"].to_numpy()))
    thin = whole.thinned()
    along = [curve.false_positive_rate + curve.sensitivity for curve in (whole, thin)]
    assert len(thin.sensitivity) < 2100
    assert np.abs(np.interp(*along, thin.sensitivity) - whole.sensitivity).max() < 1e-3
    x, y = np.r_[data["rough"], 0.99], np.r_[data["truth"], 0.01]
    kept, counts = cloud_points(x, y, 1)
    assert len(kept) < 10_000 and counts.sum() == len(x) and len(x) - 1 in kept


def test_calibration_groups_share_out_weight_and_not_rows():
    """An imputed patient is many light rows, which must not fill a group as many patients would."""
    risk = np.concatenate([np.linspace(0.05, 0.5, 100), np.linspace(0.55, 0.95, 100).repeat(20)])
    weight = np.concatenate([np.ones(100), np.full(2000, 1 / 20)])
    group = risk_groups(risk, 5, weight)
    assert np.bincount(group, weight) == pytest.approx([40] * 5, abs=1.01)
