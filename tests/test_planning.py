"""A plan's parts against hand calculations, and its whole against simulated studies."""

import json

import numpy as np
import pandas as pd
import pytest
from report_cases import case, cohort
from scipy.special import expit
from scipy.stats import mannwhitneyu

from predimp_core import PredimpError, compare, plan
from predimp_core.analysis.planning.guesses import Guesses
from predimp_core.cli import main

GUESSES = {"event_rate": 0.25, "auc": 0.7, "odds_ratio": 1.6}
AB = {"outcome": "y", "old": ["a"], "new": ["a", "b"]}


def draw(guesses, coefficients, n, seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n))
    risk = expit(coefficients[0] + coefficients[1] * a + guesses.added_slope * b)
    return pd.DataFrame({"a": a, "b": b, "y": rng.binomial(1, risk)})


def test_the_population_has_the_guessed_event_rate_and_auc():
    guesses = Guesses(**GUESSES | {"odds_ratio": 3, "correlation": 0.4})
    frame = draw(guesses, guesses.coefficients(), 200_000, 0)
    events, others = frame.a[frame.y == 1], frame.a[frame.y == 0]
    assert frame.y.mean() == pytest.approx(0.25, abs=0.003)
    auc = mannwhitneyu(events, others).statistic / len(events) / len(others)
    assert auc == pytest.approx(0.7, abs=0.004)


def test_a_weak_marker_s_signal_is_hsieh_s():
    guesses = Guesses(event_rate=0.2, auc=0.5, odds_ratio=1.05, correlation=0.6)
    expected = 0.2 * 0.8 * np.log(1.05) ** 2 * (1 - 0.6**2)
    assert guesses.signal().strength == pytest.approx(expected, rel=0.005)


@pytest.mark.slow
def test_studies_of_the_planned_size_reach_about_the_power():
    values = {"event_rate": 0.4, "auc": 0.7, "odds_ratio": 2.4, "terms": 1}
    guesses, patients = Guesses(**values), plan(**values, power=0.7).patients
    coefficients, quick = guesses.coefficients(), {"resamples": 100, "betas": [], "didi_grid": 0.5}
    studies = (draw(guesses, coefficients, patients, seed) for seed in range(80))
    verdicts = [compare(each, **AB, **quick).verdict for each in studies]
    assert verdicts.count("improved") / 80 == pytest.approx(0.7, abs=0.12)


def test_whatever_makes_a_gain_harder_to_show_takes_more_patients():
    usual = plan(**GUESSES)
    for change in ({"power": 0.9}, {"correlation": 0.5}, {"event_rate": 0.05}, {"odds_ratio": 1.3}):
        assert plan(**GUESSES | change).patients > usual.patients
    followed = GUESSES | {"odds_ratio": None, "hazard_ratio": 1.6}
    assert plan(**followed, lost=0.3).patients > plan(**followed).patients
    assert (usual.powers[usual.sizes >= usual.patients] >= 0.8).all()
    assert f"{usual.patients} patients" in usual.paragraph and "AUC of 0.7" in usual.paragraph


def test_a_large_pilot_agrees_with_the_truth_and_a_small_one_is_discounted():
    values = GUESSES | {"terms": 1}
    guesses = Guesses(**values)
    frames = [draw(guesses, guesses.coefficients(), 30_000, seed) for seed in (1, 2, 3)]
    quick = {"resamples": 20, "shape": "linear"}
    pilots = (compare(x, **AB, **quick) for x in (*frames, frames[0][:500]))
    *large, small = (plan(each, smallest_gain=0.001) for each in pilots)
    typical = np.mean([each.patients for each in large])
    assert typical == pytest.approx(plan(**values).patients, rel=0.1)
    assert small.patients > 1.3 * small.face_value


@pytest.mark.parametrize("name", ["follow_up", "classes", "validated"])
def test_any_kind_of_result_can_be_a_pilot(name):
    found = plan(case(name), power=0.6)
    assert np.interp(found.patients, found.sizes, found.powers) == pytest.approx(0.6, abs=0.03)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (GUESSES | {"power": 80}, "Write 80% as 0.8"),
        (GUESSES | {"event_rate": 25}, '"event_rate" cannot be'),
        (GUESSES | {"odds_ratio": 1}, "adds nothing"),
        (GUESSES | {"odds_ratio": 1.0001}, "Not even"),
        (GUESSES | {"hazard_ratio": 2}, "Give either"),
        (GUESSES | {"lost": 0.1}, "is for follow-up"),
        ({"auc": 0.7, "odds_ratio": 2}, '"event_rate" is missing'),
    ],
)
def test_bad_guesses_are_refused_by_name(arguments, words):
    with pytest.raises(PredimpError, match=words):
        plan(**arguments)


@pytest.mark.parametrize("rate", [0.0001, 0.99])
@pytest.mark.parametrize("kind", ["odds_ratio", "hazard_ratio"])
def test_the_most_extreme_guesses_have_a_plan(rate, kind):
    assert plan(event_rate=rate, auc=0.99, terms=100, **{kind: 20}).patients >= 20


def test_a_pilot_with_no_gain_points_to_guesses():
    with pytest.raises(PredimpError, match="Plan from guesses"):
        plan(case("nothing_kept"))


def test_the_command_plans_and_checks(tmp_path, capsys):
    def answer(*words):
        assert main([*words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    guessed = answer("plan", "--event-rate", "0.25", "--auc", "0.7", "--odds-ratio", "1.6")
    assert guessed["patients"] == plan(**GUESSES).patients
    cohort(200).to_csv(path := tmp_path / "pilot.csv", index=False)
    study = [str(path), "--outcome", "y", "--old", "a", "--new", "a", "b", "--resamples", "20"]
    assert answer("plan", *study)["patients"] == plan(compare(path, **AB, resamples=20)).patients
    checked = answer("compare", *study, "--robustness")
    assert checked["robustness"]["holds"] and checked["how_much"]["typical_move"] > 0
    assert main(["plan", *study]) == 0 and "At face value" in capsys.readouterr().out
