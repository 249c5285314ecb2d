"""Follow-up and several classes, beyond the values from R."""

import numpy as np
import pandas as pd
import pytest
from references import FOLDER
from scipy.special import logit, softmax

from predimp_core import PredimpError, compare
from predimp_core.indices.catalogue import catalogue
from predimp_core.indices.index import evaluate
from predimp_core.outcomes.follow_up import FollowUp
from predimp_core.outcomes.survival_data import latest_first


def cohort(seed, n, slope, censoring=0.5):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, 2)), columns=["x", "marker"])
    linear = 0.6 * data.x + slope * data.marker
    data["true_time"] = rng.exponential(np.exp(0.7 - linear))
    leaves = rng.exponential(1 / censoring, n) if censoring else np.inf
    chances = softmax([0 * linear, linear, -linear / 2], axis=0)
    return data.assign(
        time=np.minimum(data.true_time, leaves),
        died=data.true_time <= leaves,
        old=-np.expm1(-np.exp(0.5 * data.x - 0.7)),
        new=-np.expm1(-np.exp(linear - 0.7)),
        group=(rng.random(n) > chances.cumsum(axis=0)[:2]).sum(axis=0),
    )


def follow_up(data, **options):
    arguments = {"old": ["x"], "new": ["x", "marker"], "time": "time", "horizon": 1} | options
    return compare(data, "died", **arguments)


def several(data, **options):
    return compare(data, "group", old=["x"], new=["x", "marker"], multicategory=True, **options)


def supplied(data, outcome, **options):
    result = compare(data, outcome, old_risk="old", new_risk="new", resamples=0, **options)
    return {key: value.apparent for key, value in result.indices.items()}


def test_without_censoring_the_weighted_indices_equal_the_binary_ones():
    data = cohort(0, 300, 0.7, censoring=0).assign(by_one=lambda d: d.time <= 1)
    options = {"thresholds": [0.3], "cutoffs": [0.2, 0.5]}
    weighted = supplied(data, "died", time="time", horizon=1, **options)
    assert weighted == pytest.approx(supplied(data, "by_one", **options), abs=1e-12)


def test_weighted_odds_idi_recovers_the_uncensored_value_and_peaks_at_the_true_model():
    data = cohort(1, 200_000, 0.7, censoring=0.7).assign(by_one=lambda d: d.true_time <= 1)
    data = data.iloc[latest_first(data.time, data.died)]
    outcome = FollowUp(("0", "1"), data.died.to_numpy(int), data.time.to_numpy(), 1)
    assert outcome.censored_early.mean() == pytest.approx(0.4, abs=0.02)
    weight, old = outcome.weights(outcome.all_patients), logit(data.old.to_numpy())

    def odds_idi(new):
        return evaluate(catalogue()[:1], *outcome.predictions(weight, old, new))["odds_idi"].item()

    truth = outcome.log_odds((0.6 * data.x + 0.7 * data.marker - 0.7).to_numpy())
    sign = np.where(data.by_one, 1, -1)
    uncensored = np.mean(np.exp(-sign * old / 2) - np.exp(-sign * truth / 2))
    assert odds_idi(truth) == pytest.approx(uncensored, rel=0.04)
    for shift, slope in [(0.2, 1), (-0.2, 1), (0, 0.8), (0, 1.2)]:
        assert odds_idi(shift + slope * truth) < odds_idi(truth)


def test_censoring_weights_are_estimated_again_from_each_resamples_counts():
    """By hand: the death at 2 precedes the censoring at 2, which takes 1 of 4, or 2 of 3."""
    time, died = np.array([9.0, 5, 3, 2, 2]), np.array([1, 0, 1, 0, 1])
    weights = FollowUp(("0", "1"), died, time, 5).weights(np.array([[1.0] * 5, [1, 0, 0, 2, 2]]))
    assert weights == pytest.approx(np.array([[4 / 3, 4 / 3, 4 / 3, 0, 1], [3, 0, 0, 0, 2]]))


def test_a_study_that_ends_at_the_horizon_can_be_scored_there():
    data = cohort(2, 200, 0.7, censoring=0)
    data = data.assign(died=data.time <= 1, time=data.time.clip(upper=1))
    assert supplied(data, "died", time="time", horizon=1) == pytest.approx(supplied(data, "died"))


def test_an_old_model_without_covariates_gives_everybody_the_nelson_aalen_risk():
    data = cohort(3, 100, 0.7)
    result = follow_up(data, old=[], new=["marker"], shape="linear", resamples=50)
    events = data.time[data.died & (data.time <= 1)]
    hazard = sum(1 / (data.time >= moment).sum() for moment in events)
    assert result.experiment.apparent()[0].risk() == pytest.approx(1 - np.exp(-hazard))
    assert result.nested_test.df == 1


def test_two_classes_give_the_binary_result():
    data = pd.read_csv(FOLDER / "data/pima.csv")
    arguments = {"old": ["age"], "new": ["age", "glu"], "method": "firth", "resamples": 100}
    binary = compare(data, "type", **arguments)
    found = compare(data, "type", multicategory=True, **arguments)
    assert found.nested_test == pytest.approx(binary.nested_test)
    for key, value in found.indices.items():
        assert value.lower == pytest.approx(binary.indices[key].lower, abs=1e-4)
        assert found.attack(0.1)[key] == pytest.approx(binary.attack(0.1)[key])


@pytest.mark.parametrize("run", [follow_up, several])
@pytest.mark.slow
def test_noise_is_rarely_an_improvement_and_a_strong_marker_mostly_is(run):
    noise = [run(cohort(seed, 200, 0), resamples=100).verdict for seed in range(40)]
    strong = [run(cohort(seed, 200, 1.0), resamples=100).verdict for seed in range(10)]
    assert noise.count("improved") <= 2
    assert strong.count("improved") >= 8


def test_only_clearly_changing_hazards_get_a_caution():
    data = cohort(4, 600, 0)
    assert not any("proportional" in c.text for c in follow_up(data, resamples=0).cautions)
    # A Weibull shape that depends on the marker makes the hazards cross.
    data["time"] = data.true_time ** np.where(data.marker > 0, 2.0, 0.5)
    cautions = follow_up(data.assign(died=np.arange(600) % 9 > 0), resamples=0).cautions
    assert any('not proportional for "marker"' in caution.text for caution in cautions)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda d: d.assign(time=d.time.mask(d.index == 6, -2)), {}, r"negative in row 7 \(-2\)"),
        (lambda d: d, {"horizon": 365}, "horizon 365 lies past the last follow-up"),
        (lambda d: d.assign(time=d.time + 5), {}, "no events by the horizon 1"),
        (lambda d: d, {"new": ["x", "time"]}, '"time" is the follow-up time'),
        (lambda d: d, {"method": "flic"}, '"flic" for follow-up data'),
    ],
)
def test_faulty_follow_up_gets_a_clear_message(change, options, words):
    with pytest.raises(PredimpError, match=words):
        follow_up(change(cohort(5, 100, 0.5)), **options)


def test_a_class_with_one_patient_is_named():
    data = cohort(6, 100, 0.5)
    data.loc[9, "group"] = 7
    with pytest.raises(PredimpError, match=r'"7" \(1 patient: row 10\)'):
        several(data)


@pytest.mark.slow
def test_one_wild_value_cannot_turn_noise_into_a_verdict():
    results, bounded, few = [], [], {"betas": [], "didi_grid": [0.5]}
    for seed in range(12):
        data = cohort(seed, 200, 0)
        data.loc[0, "x"] = 45
        results.append(follow_up(data, resamples=200, shape="linear"))
        results.append(follow_up(data, resamples=200, **few))
        bounded.append(follow_up(data, resamples=1001, fit_to="all", **few))
    assert not any(result.indices["log_loss"].unstable for result in bounded)
    assert {result.verdict for result in results + bounded} <= {"no_evidence", "informative"}
    ruled = next(result for result in results if result.indices["log_loss"].unstable)
    assert "Brier score decides" in ruled.conclusion.explanation
    assert any("Log-loss gain" in c.text and '"x" (row 1;' in c.text for c in ruled.cautions)
