"""FLAC beside the rest of Firth's family, against R and published tables."""

import json

import numpy as np
import pandas as pd
import pytest
from references import BINARY, CASES, FOLDER, run_case
from scipy.special import expit

from predimp_core import compare

STORED = json.loads((FOLDER / "penalised.json").read_text())


def two_groups(events, sizes):
    y = np.concatenate([np.arange(size) < k for k, size in zip(events, sizes, strict=True)])
    return pd.DataFrame({"y": y.astype(int), "x": np.repeat([0, 1], sizes)})


def column(result, role, name):
    return result.models[role].to_frame()[name].to_numpy()


@pytest.mark.parametrize("name", BINARY)
def test_coefficients_and_nested_test_match_r(name):
    methods, found = CASES[name]["methods"], run_case(name, method="flac").to_dict()
    for role in ("old", "new"):
        estimates = {t: c["estimate"] for t, c in found["models"][role]["coefficients"].items()}
        assert estimates == pytest.approx(methods["flac"][role]["coef"], rel=1e-6, abs=1e-6)
    expected = methods["firth"]["nested_test"]["chisq"]
    assert found["nested_test"]["chisq"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", STORED["flac"])
def test_intervals_match_logistf(name):
    case = STORED["cases"][name]
    result = compare(
        FOLDER / case["data"], **case["settings"], shape="linear", method="flac", resamples=0
    )
    for part, expected in STORED["flac"][name].items():
        assert column(result, "new", part) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("method", "percent"), [("firth", [5.45, 25]), ("flic", [4.86, 22.82]), ("flac", [5.16, 16.83])]
)
def test_published_risks_in_two_groups(method, percent):
    result = compare(two_groups([5, 1], [100, 5]), "y", old=[], new=["x"], method=method)
    risks = expit(np.cumsum(column(result, "new", "estimate")))
    assert 100 * risks == pytest.approx(percent, abs=0.005)
    assert result.resampling.unconverged == 0


def test_firth_adds_a_half_to_each_cell():
    data = two_groups([3, 7], [20, 7])
    result = compare(data, "y", old=[], new=["x"], method="firth", resamples=0)
    odds = np.exp(np.cumsum(column(result, "new", "estimate")))
    assert odds == pytest.approx([3.5 / 17.5, 7.5 / 0.5])


def test_flac_gets_the_mean_risk_right_in_every_resample():
    case = STORED["cases"]["endometrial"]
    result = compare(
        FOLDER / case["data"], **case["settings"], shape="linear", method="flac", resamples=0
    )
    counts = np.random.default_rng(0).multinomial(79, np.full(79, 1 / 79), 50)
    for fitted in result.models.values():
        risk = expit(
            fitted.model.basis.predict(fitted.model.refit(counts.astype(np.float32)).coefficients)
        )
        assert np.vecdot(counts, risk) == pytest.approx(counts @ result.outcome.observed, abs=0.01)


@pytest.mark.parametrize("method", ["firth", "flac"])
def test_an_outlier_does_not_trap_the_fit_at_the_lower_maximum(method):
    old = ["age", "sex", "stage", "egfr"]
    path = FOLDER.parent / "messy" / "outlier_wrong_unit.csv"
    result = compare(
        path, "died", 1, old, [*old, "troponin"], method=method, resamples=0, shape="linear"
    )
    model, x = result.models["new"].model, result.models["new"].design.matrix
    firth = model.firth if method == "flac" else model
    log_odds = firth.basis.predict(firth.coefficients)[0]
    likelihood = (result.outcome.observed * log_odds - np.logaddexp(0, log_odds)).sum()
    information = (x.T * expit(log_odds) * expit(-log_odds)) @ x
    assert likelihood + np.linalg.slogdet(information)[1] / 2 == pytest.approx(-53.49, abs=0.005)
