"""Fits, tests and apparent indices against R."""

import numpy as np
import pytest
from references import BINARY, CASES, run_case

from predimp_core import SeparationError
from predimp_core.indices.auc import delong_test

METHODS = {
    "ml": {"method": "ml"},
    "firth": {"method": "firth"},
    "flic": {},
    "firth_tau_0.1": {"method": "firth", "tau": 0.1},
}
FITS = [
    (name, method)
    for name in BINARY
    for method in METHODS
    if not CASES[name]["methods"][method].get("limit_only")
]


def close(expected, tolerance=1e-6):
    return pytest.approx(expected, rel=tolerance, abs=tolerance)


def column(coefficients, field):
    return {term: values[field] for term, values in coefficients.items()}


@pytest.mark.parametrize(("name", "method"), FITS)
def test_fits_match_r(name, method):
    case = CASES[name]
    expected, found = case["methods"][method], run_case(name, **METHODS[method]).to_dict()
    assert (found["n"], found["events"]) == (case["n"], case["events"])
    assert found["rows_in_file"] == case["rows_in_file"]
    fields = {"coef": "estimate", "ci_lower": "lower", "ci_upper": "upper", "p": "p"}
    fields["se" if method == "ml" else "se_fisher"] = "se"
    for role in ("old", "new"):
        model = found["models"][role]
        assert bool(model["separation"]) == case["separation"][role]["separated"]
        for theirs in fields.keys() & expected[role].keys():
            assert column(model["coefficients"], fields[theirs]) == close(expected[role][theirs])
    test = case["methods"]["firth" if method == "flic" else method]["nested_test"]
    assert found["nested_test"] == close(test)


@pytest.mark.parametrize("name", BINARY)
def test_flic_slopes_share_firths_intervals_and_its_intercept_has_none(name):
    found = run_case(name).to_dict()["models"]["new"]["coefficients"]
    expected = CASES[name]["methods"]["firth"]["new"]
    for ours, theirs in (("lower", "ci_lower"), ("upper", "ci_upper"), ("p", "p")):
        slopes = column(found, ours)
        assert slopes.pop("(Intercept)") is None
        assert slopes == close({term: expected[theirs][term] for term in slopes})


@pytest.mark.parametrize(("name", "method"), FITS)
def test_apparent_indices_match_r(name, method):
    r = CASES[name]["methods"][method]["indices"]
    result = run_case(
        name,
        **METHODS[method],
        betas=[0.2, 0.3, 0.4, 0.5],
        thresholds=[0.05, 0.1, 0.2, 0.3],
        cutoffs=r["nri_categorical"]["cutoffs"],
        didi_grid=(np.arange(2000) + 0.5) / 2000,
    )
    expected = {
        "odds_idi": r["odds_idi"],
        "delta_auc": r["auc"]["delta"],
        "brier": r["brier"]["improvement"],
        "log_loss": r["log_loss"]["improvement"],
        "didi": r["didi"],
    }
    expected |= {f"power_idi_{beta}": value for beta, value in r["power_idi"].items()}
    for threshold, value in r["net_benefit"]["new"].items():
        expected[f"net_benefit_{threshold}"] = value - r["net_benefit"]["old"][threshold]
    for key, block, total in (
        ("idi", r["idi"], "idi"),
        ("nri_continuous", r["nri_category_free"], "nri"),
        ("nri_categorical", r["nri_categorical"], "nri"),
    ):
        expected[key] = block[total]
        expected |= {f"{key}_{part}": block[part] for part in ("events", "nonevents")}
    assert {key: result.indices[key].apparent for key in expected} == close(expected)
    for key, block in (("delta_auc", "auc"), ("odds_idi", "odds_loss"), ("brier", "brier")):
        value = result.indices[key]
        assert [value.old.apparent, value.new.apparent] == close([r[block]["old"], r[block]["new"]])
    delong = vars(delong_test(*result.experiment.apparent()))
    for key, value in delong.items():
        assert np.isnan(value) if r["auc"][key] is None else value == close(r["auc"][key])


@pytest.mark.parametrize(
    ("name", "term"),
    [
        ("sex2", "dia"),
        ("endometrial", "NV"),
        ("table_complete", "group=B"),
        ("table_quasi", "group=B"),
    ],
)
def test_ml_names_the_separating_term_and_offers_firth(name, term):
    assert CASES[name]["methods"]["ml"]["limit_only"]
    with pytest.raises(SeparationError, match=f'by "{term}"\\..*Firth'):
        run_case(name, method="ml")


def test_optimism_correction_matches_rms_validate():
    case = CASES["birthwt_validate"]
    indices = run_case("birthwt_validate", method="ml", resamples=4000).indices
    for role in ("old", "new"):
        for key, block in (("delta_auc", "auc"), ("brier", "brier")):
            tolerance = 4 * case["monte_carlo"]["optimism_sd"][role][block] * (3 / 4000) ** 0.5
            found, expected = getattr(indices[key], role), case["validate"][role][block]
            assert found.apparent == close(expected["apparent"])
            assert found.estimate == pytest.approx(expected["corrected"], abs=tolerance)
    auc = indices["delta_auc"]
    tolerance = 4 * case["monte_carlo"]["optimism_sd"]["new_minus_old"]["auc"] * (3 / 4000) ** 0.5
    optimism = case["monte_carlo"]["optimism_mean"]["new_minus_old"]["auc"]
    assert auc.apparent - auc.estimate == pytest.approx(optimism, abs=tolerance)


@pytest.mark.parametrize(("method", "tolerance"), [("ml", 1e-5), ("firth", 1e-6)])
def test_three_classes_match_nnet_and_brglm2(method, tolerance):
    case = CASES["enzymes3"]
    expected = case["methods"][method]
    reference = {case["outcome"]: case["reference"]}
    result = run_case("enzymes3", multicategory=True, method=method, categorical=reference)
    found = result.to_dict()
    assert found["classes"] == case["class_counts"]
    for role in ("old", "new"):
        for label, values in expected[role]["coef"].items():
            coefficients = found["models"][role]["coefficients"][label]
            assert column(coefficients, "estimate") == close(values, tolerance)
        loss = found["indices"]["log_loss"][role]["apparent"]
        assert -loss * case["n"] == close(expected[role]["loglik"], tolerance)
    assert found["indices"]["odds_idi"]["apparent"] == close(expected["odds_idi"], tolerance)
    if method == "ml":
        assert found["nested_test"] == close(expected["nested_test"], tolerance)


@pytest.mark.parametrize("r", CASES["rotterdam_cox"]["horizons"], ids=lambda r: r["horizon"])
def test_follow_up_matches_coxph_and_riskregression(r):
    case = CASES["rotterdam_cox"]
    result = run_case("rotterdam_cox", method="ml", time=case["time"], horizon=r["horizon"])
    found = result.to_dict()
    assert (found["n"], found["events"]) == (case["n"], case["events"])
    assert found["events_by_horizon"] == r["cases"]
    assert found["censored_before_horizon"] == r["censored_before"]
    assert found["nested_test"] == close(case["cox"]["nested_test"])
    file_order = np.argsort(result.study.scored.patients.row_numbers)
    for role, prediction in zip(("old", "new"), result.experiment.apparent(), strict=True):
        coefficients = found["models"][role]["coefficients"]
        assert column(coefficients, "estimate") == close(case["cox"][role]["coef"])
        assert column(coefficients, "se") == close(case["cox"][role]["se"])
        assert prediction.risk()[0, file_order[:5]] == close(r["first_risks"][role])
        assert prediction.sample.event_rate == close(r["km_risk"])
        assert found["indices"]["delta_auc"][role]["apparent"] == close(r["auc"][role])
        assert found["indices"]["brier"][role]["apparent"] == close(r["brier"][role])
