"""Competing events, dropout and late entry: properties that R's numbers do not show."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from references import FOLDER

from predimp_core import PredimpError, compare, equation
from predimp_core.analysis.concordance import concordance
from predimp_core.analysis.over_time import gain_over_time
from predimp_core.analysis.prediction import predict_patient
from predimp_core.indices.pairs import dense_ranks, pair_weights
from predimp_core.models.basis import Basis
from predimp_core.outcomes.follow_up import FollowUp
from predimp_core.outcomes.survival_data import latest_first
from predimp_core.report import exhibits
from predimp_core.report.prose import methods_paragraphs
from predimp_core.report.references import Citations

MELANOMA = pd.read_csv(FOLDER / "data/melanoma_competing.csv")
COMPETING = {"outcome": "status", "event": 1, "competing": 2, "time": "time", "horizon": 2000}
COMPETING |= {"old": ["age", "ulcer"], "new": ["age", "ulcer", "log_thick"], "shape": "linear"}


def melanoma(data=MELANOMA, **options):
    return compare(data, **COMPETING | {"resamples": 60} | options)


def two_periods(n, longest=6, seed=0):
    """Carriers of a protective marker are followed from 1 to `longest` years, the rest 4 to 10."""
    rng = np.random.default_rng(seed)
    age, marker = rng.normal(size=n), rng.random(n) < 0.3
    event = rng.exponential(10 * np.exp(0.8 * marker - 0.6 * age))
    leaves = np.where(marker, rng.uniform(1, longest, n), rng.uniform(4, 10, n))
    columns = {"years": np.minimum(event, leaves), "died": event <= leaves, "by_five": event <= 5}
    return pd.DataFrame({"age": age, "marker": marker} | columns)


def at_five(data, **options):
    timed = {"time": "years", "horizon": 5, "shape": "linear", "resamples": 0} | options
    return compare(data, "died", old=["age"], new=["age", "marker"], **timed)


def test_modelled_weights_recover_the_gain_that_full_follow_up_would_show():
    data = two_periods(20_000)
    result = at_five(data)
    case = data.by_five.to_numpy()[result.scored.patients.positions]
    old, new = (np.where(case, x.risk(), 1 - x.risk()) for x in result.predictions())
    truth = np.log(new / old).mean()
    assert result.indices["log_loss"].apparent == pytest.approx(truth, abs=0.003)
    assert at_five(data, censoring="independent").indices["log_loss"].apparent < 0 < truth - 0.01


def test_a_kind_of_patient_who_never_reaches_the_horizon_withholds_the_verdict():
    data = two_periods(600, longest=4)
    result = at_five(data, resamples=40)
    assert result.verdict is None
    assert 'whose "marker" is True, none could be followed' in result.cautions[0].text
    (remedy,) = result.cautions[0].remedies
    assert 3.5 < remedy.changes["horizon"] < 4
    assert at_five(data, resamples=40, **remedy.changes).verdict is not None


def test_few_censorings_among_many_terms_leave_the_weights_near_one():
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.lognormal(size=(400, 25))).add_prefix("x")
    names, time = list(data), rng.exponential(1, 400)
    data = data.assign(time=time.clip(max=2), died=(time < 2) & (np.arange(400) >= 6))
    timed = {"time": "time", "horizon": 1.5, "shape": "linear", "resamples": 0}
    outcome = compare(data, "died", old=names[1:], new=names, **timed).outcome
    frequencies = outcome.sampling.draw(rng, 50, 400)
    assert (outcome.weights(frequencies) / np.maximum(frequencies, 1)).max() < 1.5


@pytest.mark.parametrize("entry", [None, "entry"])
def test_quick_weights_are_close_to_each_resamples_own_and_survive_pickling(entry):
    outcome = melanoma(entry=entry, horizon=3000, resamples=0).outcome
    frequencies = outcome.sampling.draw(np.random.default_rng(0), 8, len(outcome))
    quick = outcome.weights(frequencies)
    precise = np.vstack([outcome.weights(row[None].astype(float)) for row in frequencies])
    assert np.abs(quick - precise).mean() < 0.01
    assert np.abs(quick - frequencies * outcome.weights(outcome.all_patients)).mean() > 0.03
    assert np.array_equal(pickle.loads(pickle.dumps(outcome)).weights(frequencies), quick)


@pytest.mark.parametrize("entry", [None, "entry"])
@pytest.mark.parametrize("competing", [[2], []])
def test_the_contrasts_that_show_separation_order_each_event_above_its_risk_set(entry, competing):
    data = MELANOMA[::3]
    options = {"entry": entry, "competing": competing, "censored": [0] if competing else [0, 2]}
    options["fit_to"] = "all"
    outcome = melanoma(data, resamples=0, **options).outcome
    survival, n = outcome.survival, len(outcome)
    rows = outcome.likelihood(Basis.of_columns(np.ones((1, n)))).contrasts(np.eye(n, n + 1, 1))
    found, expected = np.eye(n), np.eye(n)
    found[rows.argmax(axis=1), rows.argmin(axis=1)] += rows.any(axis=1)
    for i in np.flatnonzero(survival.event):
        expected[i] = survival.at_risk(survival.time[i]) | survival.competing & (
            survival.time < survival.time[i]
        )
    implied = [np.linalg.matrix_power(each > 0, n) for each in (found, expected)]
    assert np.array_equal(*implied)


def test_firth_fits_competing_risks_where_no_carrier_had_the_event():
    data = MELANOMA.assign(log_thick=(MELANOMA.status != 1) & (MELANOMA.index % 5 == 0))
    with pytest.raises(PredimpError, match="separation"):
        melanoma(data, method="ml")
    marker = melanoma(data).models["new"].coefficients[-1]
    assert -10 < marker.lower < marker.estimate < marker.upper < 0


@pytest.mark.parametrize("options", [{}, {"entry": "entry"}, {"validation": MELANOMA[::-1][:170]}])
def test_the_gain_at_another_horizon_is_what_a_run_at_that_horizon_gives(options):
    gains = dict(gain_over_time(melanoma(**options)))
    assert {2000, 3000} <= gains.keys()
    again = melanoma(horizon=3000, **options)
    assert not again.resampling.further
    for key, value in gains[3000].items():
        expected = again.indices[key]
        assert value.apparent == pytest.approx(expected.apparent, abs=1e-9)
        rounding = 1e-3 if key == "delta_auc" else 1e-6  # single precision can swap two ranks
        limits = (expected.estimate, expected.lower, expected.upper)
        assert (value.estimate, value.lower, value.upper) == pytest.approx(
            limits, abs=rounding, nan_ok=True
        )


def test_resampled_concordance_is_that_of_repeated_rows():
    risks = MELANOMA.assign(a=MELANOMA.age / 100, b=(MELANOMA.log_thick + 3).round() / 10)
    supplied = {
        "old": [],
        "new": [],
        "shape": None,
        "old_risk": "a",
        "new_risk": "b",
        "entry": "entry",
    }
    result = melanoma(risks, **supplied, resamples=20)
    rows = result.scored.patients.positions
    singly = [
        concordance(
            melanoma(risks.iloc[rows.repeat(frequencies.astype(int))], **supplied, resamples=0)
        )
        for frequencies in result.experiment.plan.draw(0)
    ]
    for key, value in concordance(result).items():
        limits = np.quantile([each[key].apparent for each in singly], [0.025, 0.975])
        assert [value.lower, value.upper] == pytest.approx(limits, abs=1e-5)


def test_the_equation_and_the_calculator_give_the_cumulative_incidence():
    result = melanoma(resamples=0)
    written, patient = equation(result), MELANOMA.iloc[result.scored.patients.positions[0]]
    known = dict(patient[COMPETING["new"]], exp=np.exp)
    exec(written.text.replace("\n    ", " ").replace("^", "**"), known)
    risk = result.predictions()[1].risk()[0, 0]
    assert known["risk"] == pytest.approx(risk, rel=1e-3)
    assert predict_patient(result, patient.to_dict()).new["1"] == pytest.approx(risk)


def test_every_exhibit_is_built_with_competing_events_and_late_entry():
    result = melanoma(entry="entry", resamples=20, thresholds=[0.2], subgroup="ulcer")
    titles = {each.build(result).title for each in exhibits(result)}
    assert {"Cumulative incidence", "The gain over time", "Concordance"} <= titles
    methods = " ".join(methods_paragraphs(result, Citations()))
    for words in (
        "Fine and Gray",
        "2 as a competing event",
        "entry in entry",
        "having entered and remaining uncensored",
    ):
        assert words in methods


@pytest.mark.parametrize(("yes", "words"), [(False, "no competing event"), (True, "not recorded")])
def test_the_methods_say_whether_something_could_prevent_the_event(yes, words):
    assert words in at_five(two_periods(200), unrecorded_competing=yes).outcome.definition


def test_an_event_among_the_first_few_to_enter_withholds_the_verdict():
    data = MELANOMA.assign(entry=np.where(MELANOMA.time < 190, 0, 190))
    result = melanoma(data, entry="entry")
    assert result.verdict is None and "under observation" in result.cautions[0].text


def test_a_covariate_that_fixes_the_time_of_entry_withholds_the_verdict():
    data = MELANOMA.assign(age=MELANOMA.entry)
    result = melanoma(data, entry="entry")
    assert result.verdict is None and 'patients whose "age" is' in result.cautions[0].text
    assert melanoma(entry="entry").verdict is not None


def test_imputation_gets_each_causes_flag_less_its_hazard_over_the_time_at_risk():
    """By hand: 2 are at risk at time 2, then 2 at time 3, and 1 at time 4."""
    time, event, entry = np.array([4.0, 3, 2]), np.array([1, 0, 1]), np.array([2.5, -np.inf, 1])
    assert list(latest_first(time, event)) == [0, 1, 2]
    outcome = replace(FollowUp(("0", "1"), event, time, 4), competing=event == 0, entry=entry)
    expected = [[1 - 1, 0 - 0.5], [0 - 0.5, 1 - 0.5], [1 - 0.5, 0 - 0]]
    assert outcome.imputation_terms() == pytest.approx(np.array(expected))


@pytest.mark.parametrize("rivals", [1, 2, 5, 40])
def test_pairs_are_counted_as_by_hand_however_few_the_rivals(rivals):
    rng = np.random.default_rng(rivals)
    ranks = dense_ranks(rng.integers(25, size=(3, 40)).astype(float), 0)
    own, others = rng.choice(40, 15, replace=False), rng.choice(40, rivals, replace=False)
    own_key, key, weight = (
        rng.integers(20, size=15),
        rng.integers(20, size=rivals),
        rng.random((2, 3, rivals)),
    )
    earlier = key < own_key[:, None]
    lower = (1 + np.sign(ranks[:, own, None] - ranks[:, None, others])) / 2
    outranked, total = pair_weights(ranks, own, own_key, others, key, weight)
    assert outranked == pytest.approx(np.matvec(earlier * lower, weight))
    assert total == pytest.approx(weight @ earlier.T)
