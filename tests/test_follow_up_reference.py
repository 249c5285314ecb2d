"""Competing risks, modelled censoring, late entry and concordance, against R.

The answers come from reference/make_follow_up.R.
"""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from references import FOLDER

from predimp_core import compare
from predimp_core.analysis.concordance import concordance
from predimp_core.figures.follow_up import observed_risk
from predimp_core.report import build_report

ANSWERS = json.loads((FOLDER / "follow_up.json").read_text())
DESIGNS = {
    "single": {"outcome": "any"},
    "late": {"outcome": "any", "entry": "entry"},
    "competing": {"outcome": "status", "event": 1, "competing": [2]},
    "competing_late": {"outcome": "status", "event": 1, "competing": [2], "entry": "entry"},
}
each_data_set = pytest.mark.parametrize("name", ANSWERS)


@cache
def run(name, design, censoring="independent", fit_to="all"):
    case, data = ANSWERS[name], pd.read_csv(FOLDER / f"data/{name}_competing.csv")
    return compare(
        data.assign(any=data.status > 0),
        old=case["old"],
        new=[*case["old"], case["marker"]],
        **DESIGNS[design],
        time="time",
        horizon=case["horizon"],
        censoring=censoring,
        method="ml",
        fit_to=fit_to,
        shape="linear",
        resamples=0,
    )


@each_data_set
@pytest.mark.parametrize("design", DESIGNS)
def test_ml_fits_and_risks_are_rs(name, design):
    result, expected = run(name, design), ANSWERS[name][design]
    found = [each.estimate for each in result.models["new"].coefficients]
    assert found == pytest.approx(expected["coef"], abs=1e-7)
    assert result.nested_test.chisq == pytest.approx(expected["chisq"], abs=1e-6)
    in_file_order = result.predictions()[1].risk()[0, np.argsort(result.scored.patients.positions)]
    assert in_file_order[:6] == pytest.approx(expected["risks"], abs=1e-7)


@each_data_set
@pytest.mark.parametrize("design", ["single", "late", "competing"])
def test_fits_to_the_horizon_are_rs_with_follow_up_cut_by_hand(name, design):
    found = [each.estimate for each in run(name, design, fit_to=None).models["new"].coefficients]
    assert found == pytest.approx(ANSWERS[name]["to_horizon"][design], abs=1e-7)


@each_data_set
@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("censoring", ["independent", "modelled"])
def test_auc_and_brier_score_are_rs(name, design, censoring):
    indices, expected = run(name, design, censoring).indices, ANSWERS[name][design][censoring]
    for ours, theirs in (("delta_auc", "auc"), ("brier", "brier")):
        found = [indices[ours].old.apparent, indices[ours].new.apparent]
        assert found == pytest.approx(expected[theirs], abs=1e-5)


@each_data_set
@pytest.mark.parametrize("design", ["single", "late", "competing"])
def test_harrells_and_unos_c_are_rs(name, design):
    found = [value.new.apparent for value in concordance(run(name, design)).values()]
    expected = ANSWERS[name][design]["concordance"]
    assert found[: len(expected)] == pytest.approx(expected, abs=1e-7)


@each_data_set
@pytest.mark.parametrize("design", ["competing", "competing_late"])
def test_cumulative_incidence_is_survfits_and_is_what_the_weights_give(name, design):
    result, expected = run(name, design), ANSWERS[name][design]["observed"]
    risk, _, upper = observed_risk(result.outcome, np.ones(result.n, bool)).at(
        result.outcome.horizon
    )
    assert risk == pytest.approx(expected["risk"], abs=1e-8)
    assert result.predictions()[0].sample.event_rate == pytest.approx(expected["risk"], abs=1e-8)
    if "se" in expected:
        spread = expected["se"] / (1 - risk) / -np.log(1 - risk)
        assert upper == pytest.approx(1 - (1 - risk) ** np.exp(1.959964 * spread), abs=1e-6)


def test_where_follow_up_depends_on_the_marker_the_fit_is_crrs_with_censoring_groups():
    expected = json.loads((FOLDER / "censoring_groups.json").read_text())
    models = {"old": ["age"], "new": ["age", "marker"], "method": "ml", "shape": "linear"}
    timed = {"competing": 2, "time": "time", "horizon": 4, "fit_to": "all", "resamples": 0}
    result = compare(pd.DataFrame(expected["data"]), "status", 1, **models, **timed)
    found = [each.estimate for each in result.models["new"].coefficients]
    assert found == pytest.approx(expected["coef"], abs=1e-7)
    assert "groups of similar hazard of censoring" in build_report(result).html()
