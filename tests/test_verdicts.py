"""A verdict owes nothing to luck, and no number is impossible."""

import numpy as np
import pandas as pd
import pytest
from references import FOLDER
from scipy.special import expit

from predimp_core import compare
from predimp_core.analysis.clinical import classification
from predimp_core.comparison.verdict import conclude
from predimp_core.models.methods import METHODS
from predimp_core.models.model import RatioTest
from predimp_core.report import figure
from predimp_core.resampling.intervals import Estimate, allowing_for

CASES = FOLDER.parent / "cases"
RARE = {"outcome": "died", "old": ["age", "sex"], "new": ["age", "sex", "variant"]}
MODELS = {"outcome": "y", "old": ["a"], "new": ["a", "m"]}


def cohort(n, slope, seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, 2)), columns=["a", "m"])
    data["y"] = rng.random(n) < expit(0.7 * data.a + slope * data.m - 1)
    return data.assign(time=rng.integers(1, 20, n), group=rng.integers(3, size=n))


@pytest.mark.parametrize("method", [key for key in METHODS if key != "ml"])
def test_a_rare_noise_marker_that_no_event_carries_is_no_evidence(method):
    result = compare(CASES / "rare_marker.csv", **RARE, method=method, resamples=200)
    assert result.verdict == "no_evidence"
    assert result.indices["log_loss"].lower <= 0


def test_nor_is_it_with_follow_up_or_validation_data():
    data = pd.read_csv(CASES / "rare_marker.csv")
    timed = data.assign(time=np.where(data.died, 1 + data.index % 9, 10))
    for result in (
        compare(timed, **RARE, time="time", horizon=10, resamples=200),
        compare(data, **RARE, validation=data.assign(age=data.age + 0.5), resamples=200),
    ):
        assert result.indices["log_loss"].lower < 0


def test_three_unseen_events_among_carriers_set_the_lower_limit():
    """Carriers get 1% for 2%, and none had the event. Each event would cost log(2 x 99 / 98)."""
    carrier = np.arange(1000) < 50
    data = pd.DataFrame(
        {"y": np.arange(1000) >= 980, "old": 0.02, "new": np.where(carrier, 0.01, 0.02)}
    )
    gain = compare(data, "y", old_risk="old", new_risk="new").indices["log_loss"]
    resampled_arm = 1.96 * (50 * 0.95) ** 0.5 * np.log(99 / 98)
    arm = np.hypot(resampled_arm, 3 * np.log(2 * 99 / 98))
    assert 1000 * (gain.estimate - gain.lower) == pytest.approx(arm, rel=0.002)


def test_a_move_lengthens_only_the_arm_on_its_side():
    found = allowing_for(
        Estimate(*np.array([[1.0] * 3, [1] * 3, [-2] * 3, [6] * 3])), np.array([-4, 12, np.nan])
    )
    assert (found.lower.tolist(), found.upper.tolist()) == ([-4, -2, -2], [6, 14, 6])


def test_an_improvement_needs_the_nested_test_unless_other_patients_show_it():
    indices = compare(cohort(400, 1, 0), **MODELS, resamples=100).indices

    def verdict(p, validated):
        how = {"alike": False, "validated": validated, "close": False}
        return conclude(indices, RatioTest(1, 1, p), [], "adding m", **how).verdict

    assert [verdict(0.04, False), verdict(0.06, True)] == ["improved"] * 2
    assert verdict(0.06, False) == "no_evidence"


@pytest.mark.parametrize("shape", ["auto", "linear"])
def test_the_lasso_keeps_a_nearly_perfect_skewed_marker(shape):
    models = {"old": ["age"], "new": ["age", "m"], "method": "lasso", "shape": shape}
    result = compare(CASES / "lasso_skewed.csv", "y", **models, resamples=200)
    assert result.verdict == "improved"
    if shape == "linear":  # leave-one-out cv.glmnet picks 0.00009
        assert 0.00009 / 2 < result.models["new"].model.penalty < 0.00009 * 2


@pytest.mark.parametrize("seed", range(4))
def test_the_lassos_tuning_is_as_good_as_exact_leave_one_out(seed):
    data = cohort(60, 6, seed).assign(m=lambda d: np.exp(2 * d.m))

    def exact(penalty):
        options = {"method": "lasso", "penalty": penalty, "shape": "linear", "resamples": 0}
        result = compare(data, **MODELS, **options)
        model = result.models["new"].model
        left_out = model.basis.predict(model.refit(1 - np.eye(60)).coefficients).diagonal()
        return np.mean(
            np.logaddexp(0, left_out) - result.outcome.observed * left_out
        ), model.penalty

    best = min(exact(penalty)[0] for penalty in np.geomspace(0.3, 1e-5, 9))
    assert exact(exact(None)[1])[0] < best + 0.02


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"time": "time", "horizon": 10},
        {"outcome": "group", "multicategory": True},
        {"old": [], "new": ["group"], "categorical": ["group"]},
        {"validation_rows": ("group", "0")},
    ],
)
def test_the_order_of_the_rows_changes_nothing(options):
    data = cohort(200, 0.5, 1)
    first, second = (
        compare(rows, **MODELS | options, resamples=50).to_dict()
        for rows in (data, data.sample(frac=1, random_state=0))
    )
    assert first["indices"] == second["indices"]


def borderline():
    """With 20,000 resamples its lower limit is within 0.0001 of zero."""
    return cohort(300, 0.55, 45)


def test_a_limit_near_zero_gets_further_resamples_and_is_called_close_if_it_stays():
    result = compare(borderline(), **MODELS, shape="linear")
    assert (result.resampling.used, result.resampling.further) == (1000, 9000)
    assert result.to_dict()["close_call"]
    assert "close call" in result.conclusion.explanation
    assert "9,000 further resamples" in result.resampling.description
    assert result.rescored(thresholds=[0.3]).indices["log_loss"] == result.indices["log_loss"]


def test_a_clear_result_and_a_quick_look_get_none():
    clear = compare(cohort(300, 1.2, 0), **MODELS)
    assert (clear.resampling.further, clear.conclusion.close) == (0, False)
    quick = compare(borderline(), **MODELS, shape="linear", resamples=200)
    assert (quick.resampling.further, quick.conclusion.close) == (0, True)


@pytest.mark.parametrize("seed", range(6))
def test_no_estimate_or_limit_is_impossible(seed):
    data = cohort(24, 5, seed)
    result = compare(data, "y", old=[], new=["m"], thresholds=[0.3], cutoffs=[0.3], resamples=200)
    for key, value in result.indices.items():
        most = 2 if key.startswith("nri") and not value.index.part_of else 1
        if key.startswith(("nri", "brier", "idi")):
            assert -most <= value.lower <= value.estimate <= value.upper <= most, key
    assert result.indices["delta_auc"].upper <= 0.5  # the old model's AUC is one half


def test_a_threshold_that_nobody_crosses_changes_nothing():
    data = cohort(300, 0, 2)
    highest = max(each.risk().max() for each in compare(data, **MODELS, resamples=0).predictions())
    result = compare(data, **MODELS, thresholds=[round(highest + 0.005, 3)], resamples=300)
    (found,) = classification(result)
    for key in ("true_positives", "false_positives", "net_benefit"):
        value = found.measures[key]
        assert (value.estimate, value.lower, value.upper) == (0, 0, 0)
    (panel,) = figure(result, "index_plot").panels
    row = next(at for at, label in enumerate(panel.y.rows) if label.startswith("Net benefit"))
    assert [(each.x / each.scale)[row] for each in panel.series] == [0, 0]
