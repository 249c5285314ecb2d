"""The shortcuts for many terms and many patients, each beside the calculation that it replaces."""

import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import poisson

from predimp_core import Cancelled, compare
from predimp_core.arrays import precision
from predimp_core.comparison.estimates import index_measure, index_values
from predimp_core.curves.decision import decision_curve
from predimp_core.curves.predictions import tally
from predimp_core.indices.net_benefit import net_benefit
from predimp_core.indices.power import DIDI_GRID, mean_power_score
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.models import large_profile, regression
from predimp_core.models.patterns import Patterns
from predimp_core.patients.sampling import Sampling
from predimp_core.resampling import adaptive
from predimp_core.resampling.intervals import optimism_corrected
from predimp_core.resampling.tasks import run_tasks
from predimp_core.stopping import checkpoint

KINDS = {
    "binary": {},
    "classes": {"multicategory": True},
    "follow_up": {"time": "time", "horizon": 1},
}


def cohort(patients, terms, kind="binary", marker=0.5, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(patients, terms))
    frame = pd.DataFrame(x).add_prefix("x")
    linear = x[:, :-1].sum(axis=1) / terms**0.5 + marker * x[:, -1] + rng.logistic(size=patients)
    y = np.digitize(linear, [0, 1.2] if kind == "classes" else [1])
    names = list(frame)
    frame = frame.assign(y=y, time=rng.exponential(np.exp(-y)))
    return frame, {"outcome": "y", "old": names[:-1], "new": names, "shape": "linear"} | KINDS[kind]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("method", "tolerance"), [("ml", 2e-4), ("firth", 0.01)])
def test_a_large_models_limits_agree_with_the_exact_profile(kind, method, tolerance, monkeypatch):
    frame, models = cohort(600, 8, kind)
    exact = compare(frame, **models, method=method, resamples=0).models["new"].to_frame()
    monkeypatch.setattr(large_profile, "_EXACT_WORK", 1e-9)
    monkeypatch.delattr(regression, "profile_inference")
    result = compare(frame, **models, method=method, resamples=0)
    found = result.models["new"].to_frame()
    for limit in ("lower", "upper"):
        arms = [each[limit] - each.estimate for each in (found, exact)]
        assert arms[0].tolist() == pytest.approx(arms[1].tolist(), rel=tolerance)
    assert np.log(found.p).tolist() == pytest.approx(np.log(exact.p).tolist(), rel=3 * tolerance)


@pytest.mark.parametrize(("work", "tolerance"), [(2e7, 1e-6), (1, 0.01)])
def test_with_rare_events_a_large_models_limits_are_not_too_narrow(work, tolerance, monkeypatch):
    """The penalty's tangent alone would make them 4% too narrow."""
    frame, models = cohort(3000, 20)
    frame["y"] *= frame.index % 10 == 0
    exact = compare(frame, **models, resamples=0).models["new"].to_frame()[1:]
    monkeypatch.setattr(large_profile, "_EXACT_WORK", work)
    result = compare(frame, **models, resamples=0)
    found = result.models["new"].to_frame()[1:]
    widths = [(each.upper - each.lower).tolist() for each in (found, exact)]
    assert widths[0] == pytest.approx(widths[1], rel=tolerance)
    assert any("parabola" in note for note in result.notes) == (work == 1)


def test_merging_equal_patients_changes_no_fit_even_where_ml_fails(monkeypatch):
    rows = np.arange(2000)
    frame = pd.DataFrame({"y": (rows % 5 == 0) | (rows < 7), "a": rows % 2, "m": rows < 8})
    run = partial(compare, frame, "y", old=["a"], new=["a", "m"], method="ml", resamples=100)
    merged = run()
    monkeypatch.setattr(Patterns, "of", lambda _: None)
    apart = run()
    assert merged.resampling == apart.resampling and merged.resampling.separated > 20
    pd.testing.assert_frame_equal(merged.to_frame(), apart.to_frame(), atol=1e-6)


def test_a_rare_marker_in_a_large_cohort_keeps_its_exact_limits(monkeypatch):
    frame, models = cohort(20_000, 2)
    frame["x1"] = frame.index < 8
    found = compare(frame, **models, resamples=0).models["new"].coefficients[-1]
    monkeypatch.setattr(regression, "is_costly", lambda *_: False)
    exact = compare(frame, **models, resamples=0).models["new"].coefficients[-1]
    assert [found.lower, found.upper, found.p] == pytest.approx([exact.lower, exact.upper, exact.p])


def test_a_limit_that_the_quick_search_misses_is_found_exactly(monkeypatch):
    frame, models = cohort(300, 3)
    exact = compare(frame, **models, resamples=0).models["new"].to_frame()
    monkeypatch.setattr(large_profile, "_EXACT_WORK", 1e-9)
    monkeypatch.setattr(large_profile, "_STEPS", 0)
    found = compare(frame, **models, resamples=0).models["new"].to_frame()
    pd.testing.assert_frame_equal(found, exact, rtol=1e-7)


@pytest.fixture
def soon_adaptive(monkeypatch):
    monkeypatch.setattr(adaptive, "VERY_MANY", 3000)
    monkeypatch.setattr(adaptive, "_IN_EACH_CLASS", 500)


def test_a_clear_gain_in_plenty_of_patients_takes_fewer_resamples(soon_adaptive):
    frame, models = cohort(4000, 2, marker=1.3)
    fewer, usual = compare(frame, **models), compare(frame, **models, resamples=1000, seed=1)
    assert (fewer.resampling.used, usual.resampling.used) == (320, 1000)
    assert "standard deviation" in fewer.resampling.description
    for key, value in usual.indices.items():
        # Two runs of 1,000 differ by about 4% of the width.
        allowed = 0.15 * (value.upper - value.lower)
        found = fewer.indices[key]
        assert [found.lower, found.upper] == pytest.approx([value.lower, value.upper], abs=allowed)
    again = fewer.rescored(thresholds=[0.3]).indices["net_benefit_0.3"]
    assert again.lower == compare(frame, **models, thresholds=[0.3]).indices[again.index.key].lower


@pytest.mark.parametrize("marker", ["weak", "rare"])
def test_a_weak_or_a_rare_marker_keeps_all_its_resamples(soon_adaptive, marker):
    frame, models = cohort(4000, 2, marker=0.4)
    if marker == "rare":
        frame["x1"] = (frame.y == 1) & (frame.index % 25 == 0)
    assert compare(frame, **models, betas=[], didi_grid=[0.5]).resampling.used == 1000


@pytest.mark.parametrize("standard_errors", [12, 60])
def test_fewer_resamples_give_limits_about_as_precise(standard_errors):
    """A refitted gain in a large cohort is the square of a normal slope."""
    rng, slope = np.random.default_rng(0), 2 * standard_errors

    def limits(resamples, runs, normal):
        error = rng.normal(size=(resamples, runs))
        own, original = (slope + error) ** 2, slope**2 - error**2
        return np.array(optimism_corrected(np.full(runs, slope**2), own, original, False, normal))[
            2:
        ]

    truth = limits(10**6, 1, False)
    usual, fewer = (
        np.sqrt(np.mean((limits(resamples, 2000, normal) - truth) ** 2))
        for resamples, normal in (
            (adaptive.USUAL_RESAMPLES, False),
            (adaptive.FEWER_RESAMPLES, True),
        )
    )
    assert fewer < 1.1 * usual


def test_among_very_many_patients_the_copies_are_poisson():
    frequencies = Sampling().draw(np.random.default_rng(0), 8, 50_001)
    shares = np.bincount(frequencies.astype(int).ravel())[:6] / frequencies.size
    assert shares == pytest.approx(poisson.pmf(np.arange(6), 1), abs=0.003)
    assert np.abs(np.corrcoef(frequencies) - np.eye(8)).max() < 0.02


@pytest.mark.parametrize("grid", [(0.2,), (0.95,), DIDI_GRID])
@pytest.mark.parametrize("farthest", [3, 20, 60, np.inf])
def test_power_scores_from_the_table_equal_those_from_the_formula(grid, farthest):
    rng = np.random.default_rng(0)
    log_odds = rng.normal(size=(3, 200)).astype(np.float32)
    log_odds[:, :4] = [farthest, -farthest, farthest, -farthest]
    event, frequencies = np.arange(200) % 3 == 0, rng.poisson(1, (3, 200))
    quick, exact = (
        mean_power_score(
            RiskPrediction(
                WeightedSample.of_events(event, frequencies.astype(kind)), log_odds.astype(kind)
            ),
            grid,
        )
        for kind in (np.float32, float)
    )
    # No log-odds is rounded by more than this. The score's slope can reach 1 / (1 - beta).
    assert quick == pytest.approx(exact, abs=2**-13 * (5 if grid == (0.95,) else 1))


@pytest.mark.parametrize("kind", [np.float32, float])
def test_a_decision_curve_equals_each_thresholds_own_net_benefit(kind):
    rng, thresholds = np.random.default_rng(0), np.arange(1, 81) / 100
    risk = np.concatenate([rng.random(500), thresholds, thresholds - 1e-4, [0, 1]])
    with np.errstate(divide="ignore"):
        log_odds = np.log(risk / (1 - risk)).astype(kind)
    prediction = RiskPrediction(WeightedSample.of_events(rng.random(len(risk)) < risk), log_odds)
    alone = [net_benefit(prediction, each) for each in thresholds]
    assert decision_curve(prediction, thresholds) == pytest.approx(alone, abs=1e-12)


def test_bins_in_single_precision_equal_exact_counts():
    rng, size = np.random.default_rng(0), 300_000
    event, category = rng.random(size) < 0.3, rng.integers(3, size=size)
    weight, value = rng.uniform(1, 2, (2, size)).astype(np.float32)
    found = tally(WeightedSample.of_events(event, weight), category, 3, value)
    for sums, summed in zip(found, (weight, weight * value), strict=True):
        assert sums.ravel() == pytest.approx(np.bincount(3 * event + category, summed), rel=1e-6)


@pytest.mark.parametrize(("patients", "events"), [(1000, 20), (6000, 50), (25_000, 2500)])
def test_quick_refits_predict_as_careful_ones_do(patients, events):
    frame, models = cohort(patients, 4)
    frame["y"] *= frame.y.cumsum() <= events
    model = compare(frame, **models, resamples=0).models["new"].model
    frequencies = np.random.default_rng(0).poisson(1, (40, patients)).astype(np.float32)
    quick, careful = (
        model.refit(frequencies.astype(precision(each))).coefficients for each in (True, False)
    )
    assert (np.abs(quick - careful) / careful.std(axis=0)).max() < 0.05
    assert (np.abs(quick - careful) / careful.std(axis=0)).mean() < 0.005


def test_with_discrete_covariates_no_limit_hangs_on_rounding():
    rng, size = np.random.default_rng(30_000), 30_000
    frame = pd.DataFrame({"a": rng.integers(2, size=size), "b": rng.choice(list("xyz"), size)})
    frame["m"] = rng.random(size) < 0.01
    frame["y"] = rng.random(size) < expit(-1.5 + 0.5 * frame.a + 0.3 * (frame.b == "y"))
    few = {"resamples": 60, "thresholds": [0.2], "cutoffs": [0.2, 0.25]}
    result = compare(frame, "y", old=["a", "b"], new=["a", "b", "m"], **few)
    experiment = result.experiment
    indices = [x for x in result.settings.indices if x.key.startswith(("nri", "net"))]
    scored = []
    for batch in range(experiment.plan.batches):
        frequencies = experiment.plan.draw(batch).astype(float)
        log_odds = []
        for model in (each.model for each in result.models.values()):
            family = replace(model.family, weight=frequencies)  # every patient, in double precision
            theta = model.fit_carefully(family).coefficients
            log_odds.append(model.basis.predict(model._finish(family, theta)))
        weight = np.stack([frequencies, np.ones_like(frequencies)])
        scored.append(index_measure(indices)(*experiment.outcome.predictions(weight, *log_odds)))
    values = {key: np.hstack([each[key] for each in scored]) for key in scored[0]}
    for key, exact in index_values(experiment, indices, values).items():
        found = result.indices[key]
        assert [found.lower, found.upper] == pytest.approx([exact.lower, exact.upper], abs=1e-6)


def test_a_task_that_is_given_up_ends_at_its_next_checkpoint():
    ended = threading.Event()

    def endless(*_):
        try:
            while not ended.wait(0.01):
                checkpoint()
        finally:
            ended.set()

    def cancel(_):
        raise Cancelled("Stopped.")

    with pytest.raises(Cancelled):
        run_tasks(endless, None, [0], progress=cancel)
    stopped = ended.wait(30)
    ended.set()
    assert stopped
