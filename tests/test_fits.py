"""The likelihoods, the solver and the refits, against calculus and general optimisers."""

import numpy as np
import pandas as pd
import pytest
from references import FOLDER, run_case
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import chi2

from predimp_core import SeparationError, compare
from predimp_core.arrays import precision
from predimp_core.comparison.estimates import index_measure
from predimp_core.models.basis import PART_PATIENTS
from predimp_core.models.family import Linearised, Penalised
from predimp_core.models.methods import METHODS, Request
from predimp_core.models.multistart import largest_variance
from predimp_core.models.regression import Regression
from predimp_core.outcomes.binary import Binary
from predimp_core.outcomes.follow_up import FollowUp
from predimp_core.outcomes.multicategory import Multicategory
from predimp_core.outcomes.survival_data import latest_first

STRAIGHT = {"shape": "linear", "resamples": 0}
KINDS = ["binary", "multicategory", "follow_up"]


def request_for(kind, x, y, time):
    matrix, added = np.column_stack([np.ones(len(x)), x]), np.zeros(x.shape[1] + 1, bool)
    if kind == "follow_up":
        order = latest_first(time, y > 0)
        outcome = FollowUp(("0", "1"), (y[order] > 0) * 1, time[order], 4, fit_to="all")
        return Request(outcome, matrix[order], added)
    several = kind == "multicategory"
    outcome = Multicategory(("a", "b", "c"), y) if several else Binary(("0", "1"), (y > 0) * 1)
    return Request(outcome, matrix, added)


def patients(kind, n=60):
    """Times are whole numbers, so that many are tied."""
    rng = np.random.default_rng(5)
    x, y, time = rng.normal(size=(n, 3)), rng.integers(3, size=n), rng.integers(1, 9, n) * 1.0
    order = latest_first(time, y > 0) if kind == "follow_up" else np.arange(n)
    return rng, x[order], y[order], time[order]


@pytest.mark.parametrize("kind", KINDS)
def test_gradient_and_information_equal_numerical_derivatives(kind):
    rng, *data = patients(kind)
    family = request_for(kind, *data).family().resampled(rng.poisson(1.2, (1, 60)) * 1.0)
    theta, steps = rng.normal(0, 0.4, (1, family.size)), 1e-5 * np.eye(family.size)
    firth = Penalised(family, 0.5)
    slope = (firth.evaluate(theta + steps).value - firth.evaluate(theta - steps).value) / 2e-5
    assert firth.evaluate(theta).gradient[0] == pytest.approx(slope, abs=1e-6)
    bend = (family.evaluate(theta - steps).score - family.evaluate(theta + steps).score) / 2e-5
    assert family.evaluate(theta).information()[0] == pytest.approx(bend, abs=1e-6)


@pytest.mark.parametrize(
    ("kind", "method"), [*((k, m) for k in KINDS for m in ("ml", "firth")), ("binary", "flic")]
)
def test_a_refit_to_counts_equals_a_fit_to_repeated_rows(kind, method):
    rng, *data = patients(kind)
    model = METHODS[method].fit(request_for(kind, *data))
    counts = rng.poisson(1.2, (4, 60))
    refits = model.basis.in_terms(model.refit(counts * 1.0).coefficients)
    for found, row in zip(refits, counts, strict=True):
        alone = METHODS[method].fit(request_for(kind, *(each.repeat(row, axis=0) for each in data)))
        assert found == pytest.approx(alone.basis.in_terms(alone.coefficients)[0], abs=1e-5)


@pytest.mark.parametrize("absent", [0, 2])
def test_a_category_that_a_resample_lacks_gets_a_coefficient_of_zero(absent):
    _, x, y, time = patients("binary")
    level = np.arange(60) % 3
    x = np.column_stack([x[:, 0], level == 1, level == 2])
    model = METHODS["firth"].fit(request_for("binary", x, y, time))
    kept = level != absent
    refit = model.refit(kept[None].astype(np.float32))
    alone = METHODS["firth"].fit(request_for("binary", x[kept, :2], y[kept], time[kept]))
    expected = [*alone.basis.in_terms(alone.coefficients)[0], 0]
    assert refit.dropped_term.tolist() == [True]
    assert model.basis.in_terms(refit.coefficients)[0] == pytest.approx(expected, abs=1e-5)


def test_a_separated_resample_is_fitted_by_firth_and_counted():
    y, group = np.array([0, 1, 0, 1]), np.array([[0], [0], [1], [1.0]])
    model = METHODS["ml"].fit(request_for("binary", group, y, None))
    refits = model.refit(np.array([[8, 2, 0, 5], [8, 2, 1, 5]], np.float32))
    assert refits.separated.tolist() == [True, False]
    odds_ratios = np.exp(model.basis.in_terms(refits.coefficients)[:, 1])
    assert odds_ratios == pytest.approx([8.5 * 5.5 / (2.5 * 0.5), 8 * 5 / 2], rel=1e-3)


@pytest.mark.parametrize("name", ["asah", "endometrial", "birthwt", "sex2", "pima"])
def test_stopping_early_in_single_precision_errs_far_less_than_monte_carlo(name):
    result = run_case(name, resamples=500)
    quick, plan = result.experiment, result.experiment.plan
    counts = plan.draw(0).astype(float)
    measure, exact = index_measure(result.settings.indices), []
    for model in (each.model for each in result.models.values()):
        exact.append(model.basis.predict(model.refit(counts).coefficients))
    cohort = plan.scorings(quick.original(counts.dtype), counts, counts)
    precise = measure(*(type(quick.apparent()[0])(cohort, each) for each in exact))
    found = quick.run(measure)[1]
    for key, value in result.indices.items():
        optimism = [values[key][0] - values[key][1] for values in (found, precise)]
        if value.index.unbounded:  # its estimate is a winsorised mean
            optimism = [each.clip(*np.quantile(each, [0.05, 0.95])) for each in optimism]
        monte_carlo_error_of_1000 = optimism[1].std() / 1000**0.5
        assert abs(np.mean(optimism[0] - optimism[1])) < 0.2 * monte_carlo_error_of_1000, key


MANY = 2 * PART_PATIENTS + 100


def large_cohort(kind):
    """With a category so rare that its log-odds are only just closely fixed."""
    rng, rare = np.random.default_rng(8), {"binary": 95, "multicategory": 175, "follow_up": 53}
    x = np.column_stack([rng.normal(size=(MANY, 2)), np.arange(MANY) < rare[kind]])
    y = np.digitize(x @ [0.4, 0.2, 0.3] + rng.logistic(size=MANY), [0.5, 1.5])
    return rng, request_for(kind, x, y, rng.integers(1, 9, MANY) * 1.0)


@pytest.mark.parametrize("kind", ["binary", "multicategory"])
def test_a_likelihood_in_parts_equals_the_whole(kind):
    rng, request = large_cohort(kind)
    family = request.family().resampled(rng.poisson(1, (4, MANY)) * 1.0)
    assert len(list(family.parts())) == 3
    theta = rng.normal(0, 0.2, (4, family.size))
    whole, found = family.evaluate(theta), Penalised(family, 0.5).evaluate(theta)
    inverse = np.linalg.inv(whole.information())
    assert found.value == pytest.approx(whole.value() - np.linalg.slogdet(inverse)[1] / 2)
    assert found.gradient == pytest.approx(whole.score + whole.log_det_gradient(inverse) / 2)
    assert found.inverse == pytest.approx(inverse)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["ml", "firth"])
def test_borrowed_curvature_errs_far_less_than_monte_carlo(kind, method, monkeypatch):
    rng, request = large_cohort(kind)
    model, counts = METHODS[method].fit(request), rng.poisson(1, (12, MANY))
    assert largest_variance(model.family, model.maximum) > 0.04
    exact = model.refit(counts * 1.0).coefficients
    monkeypatch.delattr(Penalised, "evaluate")
    error = (model.refit(counts.astype(np.float32)).coefficients - exact).reshape(12, -1)
    error = error[:, -model.family.size :]
    in_standard_errors = np.vecdot(error @ np.linalg.inv(model.maximum.inverse[0]), error) ** 0.5
    assert in_standard_errors.max() < 0.03
    assert in_standard_errors.mean() < 0.01


@pytest.mark.parametrize(
    ("cells", "tau"), [((130, 70, 85, 115), 0.5), ((13_000, 3000, 10_000, 6000), 10)]
)
def test_no_curvature_is_borrowed_where_the_penalty_matters(cells, tau, monkeypatch):
    monkeypatch.delattr(Linearised, "evaluate")
    monkeypatch.setattr(Regression, "parabolic", lambda _: None)  # only resamples are at issue
    rows = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], cells, axis=0)
    table = pd.DataFrame(rows, columns=["x", "y"])
    result = compare(table, "y", old=[], new=["x"], method="firth", tau=tau, resamples=20)
    assert result.resampling.used == 20


def efron_firth(beta, x, time, event):
    value, information = 0, 0
    hazard = np.exp(x @ beta)
    for moment in np.unique(time[event]):
        dying = event & (time == moment)
        value += (x[dying] @ beta).sum()
        for k in range(dying.sum()):
            weight = hazard * ((time >= moment) - dying * k / dying.sum())
            value -= np.log(weight.sum())
            information += np.cov(x.T, aweights=weight, bias=True)
    return value + np.linalg.slogdet(information)[1] / 2


def test_firths_cox_fit_is_finite_under_monotone_likelihood_and_matches_an_optimiser():
    _, x, y, time = patients("follow_up")
    x[:, 2] = (y == 0) & (np.arange(60) % 2 == 0)
    frame = pd.DataFrame(x, columns=["a", "b", "spared"]).assign(died=y > 0, time=time)
    arguments = {"old": ["a"], "new": ["a", "b", "spared"], "time": "time", "horizon": 5}
    arguments["fit_to"] = "all"
    with pytest.raises(SeparationError, match='by "spared"'):
        compare(frame, "died", method="ml", **arguments)
    result = compare(frame, "died", resamples=0, **arguments)
    best = minimize(lambda beta: -efron_firth(beta, x, time, y > 0), np.zeros(3), tol=1e-9)
    assert [c.estimate for c in result.models["new"].coefficients] == pytest.approx(
        best.x, abs=1e-4
    )


def test_the_higher_of_firths_two_maxima_is_kept():
    old = ["age", "sex", "stage", "egfr"]
    file = FOLDER.parent / "messy/outlier_wrong_unit.csv"
    result = compare(file, "died", 1, old, [*old, "troponin"], method="firth", **STRAIGHT)
    assert result.models["new"].coefficients[-1].estimate == pytest.approx(1.3148, abs=1e-4)


@pytest.mark.parametrize("quick", [False, True])
def test_with_two_maxima_a_resample_gets_the_fit_that_its_own_rows_would(quick):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"x": np.r_[5000, rng.normal(5, 1, 99)]})
    data["y"] = rng.random(100) < expit(0.8 * (data.x - 5))
    options = {"new": ["x"], "method": "firth"} | STRAIGHT
    model = compare(data, "y", **options).models["new"]
    x, y = model.design.matrix[:, 1], model.model.family.event
    frequencies = rng.multinomial(100, [0.01] * 100, 20)
    slopes = model.model.basis.in_terms(
        model.model.refit(frequencies.astype(precision(quick))).coefficients
    )[:, 1]
    for slope, counts in zip(slopes, frequencies, strict=True):
        rows = pd.DataFrame({"x": x.repeat(counts), "y": y.repeat(counts)})
        alone = compare(rows, "y", **options).models["new"].coefficients[1]
        assert slope == pytest.approx(alone.estimate, abs=1e-4)


def test_ml_profile_limits_lower_the_log_likelihood_by_half_the_chi_square():
    data = pd.read_csv(FOLDER / "data/endometrial.csv")
    found = compare(data, "HG", 1, [], ["EH"], method="ml", **STRAIGHT).models["new"].coefficients

    def deviance(intercept, slope):
        risk = expit(intercept + slope * data.EH)
        return -2 * np.log(np.where(data.HG, risk, 1 - risk)).sum()

    lowest = deviance(found[0].estimate, found[1].estimate)
    for limit in (found[1].lower, found[1].upper):
        profile = minimize(lambda a, slope=limit: deviance(a[0], slope), [5.0]).fun
        assert profile - lowest == pytest.approx(3.841459, abs=1e-5)


@pytest.mark.slow
def test_separation_is_found_in_a_cohort_too_large_for_one_linear_programme():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(6000, 3)), columns=["a", "b", "c"])
    frame["y"] = frame.a - frame.c > 0.5
    result = compare(frame, "y", old=["a", "b"], new=["a", "b", "c"], resamples=0)
    assert result.to_dict()["models"]["new"]["separation"] == [["a", "c"]]


@pytest.mark.parametrize("seed", range(6))
def test_rounding_in_a_large_sum_does_not_stall_the_fit(seed):
    y = np.random.default_rng(seed).random(30_000) < 0.2
    model = METHODS["firth"].fit(request_for("binary", np.empty((len(y), 0)), y, None))
    assert model.maximum.decrement[0] < 1e-17
    assert expit(model.coefficients.item()) == pytest.approx((y.sum() + 0.5) / 30_001, rel=1e-12)


def test_a_cox_model_whose_only_term_separates_is_named():
    _, _, y, time = patients("follow_up")
    frame = pd.DataFrame({"died": y > 0, "time": time, "spared": (y == 0) & (time > 3)})
    result = compare(frame, "died", new=["spared"], time="time", horizon=5, resamples=0)
    assert result.to_dict()["models"]["new"]["separation"] == [["spared=True"]]


def test_with_two_maxima_the_interval_and_p_follow_the_whole_profile():
    """The profile is computed on a grid, with the intercept maximised by scipy."""
    rng = np.random.default_rng(1)
    x = rng.normal(5, 1, 100)
    y = rng.random(100) < expit(0.8 * (x - 5))
    x[0], y[0] = 5000, True
    matrix = np.column_stack([np.ones(100), x])

    def profile(slope):
        def loss(intercept):
            eta = intercept[0] + slope * (x - 5)
            information = matrix.T * (expit(eta) * expit(-eta)) @ matrix
            return (
                np.logaddexp(0, np.where(y, -eta, eta)).sum()
                - np.linalg.slogdet(information)[1] / 2
            )

        return -minimize(loss, [0.0]).fun

    data = pd.DataFrame({"x": x, "y": y})
    found = compare(data, "y", new=["x"], method="firth", **STRAIGHT).models["new"].coefficients[1]
    top, grid = profile(found.estimate), np.r_[-0.003:0.003:13j, 0.01:1.5:30j]
    fall = 2 * (top - np.array([profile(slope) for slope in grid]))
    inside = fall < 3.841459
    assert fall.min() > -1e-6
    assert np.abs(np.diff(inside * 1)).sum() == 4, "the region should be in two pieces"
    assert found.lower <= grid[inside].min() and grid[inside].max() <= found.upper
    for limit in (found.lower, found.upper):
        assert 2 * (top - profile(limit)) == pytest.approx(3.841459, abs=1e-4)
    assert found.p == pytest.approx(chi2.sf(2 * (top - profile(0)), 1), abs=1e-5)


def test_flac_survives_resamples_that_lack_two_terms():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(120, 2)), columns=["a", "z"])
    data["g"], data["y"] = ["r", "r", "s", "s", *"ab" * 58], rng.random(120) < expit(data.a)
    models = {"old": ["a", "g"], "new": ["a", "g", "z"]}
    flac, flic = (compare(data, "y", method=method, **models) for method in ("flac", "flic"))
    assert flac.resampling.unconverged == 0
    assert flac.indices["brier"].estimate == pytest.approx(flic.indices["brier"].estimate, abs=3e-4)


def test_resamples_that_separate_a_few_heavy_patients_are_still_found():
    rng, row = np.random.default_rng(1), np.arange(8000)
    data = pd.DataFrame({"y": rng.random(8000) < 0.5, "m": row < 8, "w": np.where(row < 8, 30, 1)})
    data.loc[:7, "y"] = [False, True, True, True] * 2
    models = {"old": ["x"], "new": ["x", "m"], "method": "ml", "shape": "linear"}
    result = compare(
        data.assign(x=rng.normal(size=8000)), "y", **models, weights="w", resamples=200
    )
    # Both carriers without the event are missed with a chance of exp(-2).
    assert result.resampling.separated == pytest.approx(200 * np.exp(-2), abs=14)
    assert np.isfinite(result.indices["log_loss"].lower)
