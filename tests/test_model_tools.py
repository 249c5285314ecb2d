"""Equations, shapes, predictions, sample size, method comparison and screening."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from references import FOLDER

from predimp_core import Cancelled, PredimpError, compare
from predimp_core.analysis.adequacy import new_information, sample_size
from predimp_core.analysis.equation import equation
from predimp_core.analysis.method_comparison import compare_methods
from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.analysis.prediction import covariates, predict_patient
from predimp_core.analysis.screening import holm, screen
from predimp_core.analysis.shape import fitted_shape
from predimp_core.models.sample_size import max_r_squared, riley_criteria

STORED = json.loads((FOLDER / "penalised.json").read_text())
DATA = FOLDER / "data"
ML = {"method": "ml", "resamples": 0, "shape": "linear"}


@pytest.fixture(scope="module")
def results():
    return {
        "spline": compare(
            *(DATA / "pima.csv", "type", "Yes", ["age", "bmi"], ["age", "bmi", "glu"]),
            **ML | {"splines": {"age": 4}, "interactions": [("bmi", "glu")]},
        ),
        "cox": compare(
            *(DATA / "rotterdam.csv", "death", 1, ["age"], ["age", "log1p_nodes"]),
            **ML | {"time": "dtime", "horizon": 1826, "fit_to": "all"},
        ),
        "classes": compare(
            *(DATA / "enzymes3.csv", "diagnosis", None, ["log_AST"], ["log_AST", "log_ALT"]),
            **ML | {"multicategory": True},
        ),
    }


def birthwt(**options):
    options = {"old": ["age", "race"], "new": ["age", "race", "lwt"], "resamples": 0} | options
    options["shape"] = "linear"
    return compare(DATA / "birthwt.csv", "low", **options)


def calculated(text, patient):
    """Work through a printed equation as a reader would."""
    text = re.sub(r"\[(\w+) = (\w+)\]", r'(\1 == "\2")', text.replace("\n    ", " "))
    text = re.sub(r"(score|risk)\((\w+)\)", r"\1_\2", text).replace("^", "**")
    names = {"exp": np.exp, "log": np.log} | patient
    exec(text, names)
    return [value for name, value in names.items() if name.startswith("risk")]


@pytest.mark.parametrize("kind", ["spline", "cox", "classes"])
def test_risks_equations_and_new_information_match_r(results, kind):
    result, stored = results[kind], STORED[kind]
    found = predict_patient(result, stored["patient"])
    for role, risks in zip(("old", "new"), stored["risks"], strict=True):
        expected = list(risks.values()) if kind == "classes" else [risks]
        assert list(getattr(found, role).values()) == pytest.approx(expected, abs=1e-6)
        printed = calculated(equation(result, role).text, stored["patient"])
        assert printed == pytest.approx(expected, abs=1e-4)
    information, (old, new) = new_information(result), stored["chisq"]
    assert [information.old_chisq, information.new_chisq] == pytest.approx([old, new])
    assert information.fraction == pytest.approx(1 - old / new)
    for record in (found, information, equation(result)):
        json.dumps(record.to_dict(), allow_nan=False)


@pytest.mark.parametrize("method", ["flic", "flac", "firth_ridge", "ridge", "lasso"])
def test_the_equation_and_the_calculator_give_the_fitted_risks(method):
    result = birthwt(method=method, log=["lwt"], splines={"lwt": 3}, interactions=[("lwt", "race")])
    fitted = patient_risks(result).new_risk
    for row, patient in list(pd.read_csv(DATA / "birthwt.csv").iterrows())[::40]:
        assert predict_patient(result, dict(patient)).new["1"] == pytest.approx(fitted[row])
        assert calculated(equation(result).text, dict(patient)) == pytest.approx(
            [fitted[row]], abs=1e-4
        )
    shape = fitted_shape(result, "lwt")
    assert [curve.label[:7] for curve in shape.curves] == ["race = "] * 3
    assert shape.knots[1] == pytest.approx(121)
    assert np.isfinite(shape.curves[0].lower).all() == (method in ("flic", "flac"))
    assert len(shape.to_frame()) == 303
    json.dumps(shape.to_dict(), allow_nan=False)


def test_the_calculator_checks_its_input():
    result = birthwt()
    assert covariates(result)["race"].typical == "white"
    found = predict_patient(result, {"age": "80", "race": "WHITE", "lwt": 120})
    assert found.outside == ("age",)
    assert "14 to 45" in found.cautions[0]
    for change, message in [
        ({"lwt": None}, 'needs a value of "lwt"'),
        ({"age": "old"}, '"age" must be a number'),
        ({"age": np.inf}, '"age" must be a number'),
        ({"race": "green"}, '"race" cannot be "green"'),
    ]:
        with pytest.raises(PredimpError, match=message):
            predict_patient(result, {"age": 20, "race": "white", "lwt": 120} | change)


def test_a_spline_and_its_band_match_rms(results):
    stored = STORED["spline"]
    (curve,) = fitted_shape(results["spline"], "age", values=stored["ages"]).curves
    for part in ("log_ratio", "lower", "upper"):
        assert getattr(curve, part) == pytest.approx(stored[part], abs=1e-6)


def test_shapes_for_follow_up_and_classes(results):
    shape = fitted_shape(results["cox"], "age", values=[70])
    step, stored = 70 - shape.reference, STORED["cox"]
    assert shape.curves[0].upper == pytest.approx(
        step * (stored["slope"] + 1.959964 * stored["se"])
    )
    shape = fitted_shape(results["classes"], "log_ALT", values=[6])
    slopes = results["classes"].models["new"].coefficients[2::3]
    for curve, slope in zip(shape.curves, slopes, strict=True):
        upper = slope.estimate + 1.959964 * slope.standard_error
        assert curve.upper == pytest.approx((6 - shape.reference) * upper)
    with pytest.raises(PredimpError, match='old model has no covariate "log_ALT"'):
        fitted_shape(results["classes"], "log_ALT", "old")


@pytest.mark.parametrize("stored", STORED["sample_size"])
def test_sample_size_matches_pmsampsize(stored):
    follow_up = stored["type"] == "s"
    share = stored["rate"] * stored["meanfup"] if follow_up else stored["prevalence"]
    criteria = riley_criteria(stored["parameters"], stored["csrsquared"], share, follow_up)
    assert list(criteria) == [*stored["needed"][:2], None if follow_up else stored["needed"][2]]
    assert criteria.needed == max(stored["needed"])
    assert max_r_squared(share, follow_up) == pytest.approx(stored["max_r2"])


def test_the_sample_size_check_says_where_its_r_squared_comes_from(results):
    found, chisq = sample_size(results["spline"]), STORED["spline"]["chisq"][1]
    assert found.r_squared == pytest.approx((1 - np.exp(-chisq / 532)) * (1 - 6 / chisq))
    assert (found.r_squared_source, found.needed, found.enough) == ("estimated", 342, True)
    assert sample_size(results["cox"]).events == 1272
    found = sample_size(birthwt(method="ridge"))
    assert found.r_squared == pytest.approx(0.15 * found.max_r_squared)
    assert "expect some overfitting" in found.to_dict()["sentence"]
    with pytest.raises(PredimpError, match="lies between 0 and"):
        sample_size(results["spline"], 0.9)


def test_tools_refuse_by_name(results):
    data = pd.DataFrame({"y": [0, 1] * 10, "a": 0.4, "b": np.linspace(0.1, 0.9, 20)})
    ready_made = compare(data, "y", old_risk="a", new_risk="b", resamples=0)
    for tool in (equation, covariates, new_information, sample_size, compare_methods):
        with pytest.raises(PredimpError, match="ready-made"):
            tool(ready_made)
    with pytest.raises(PredimpError, match="several classes"):
        sample_size(results["classes"])
    with pytest.raises(PredimpError, match="ridge or lasso"):
        new_information(birthwt(method="lasso"))
    with pytest.raises(PredimpError, match="contains all of the old"):
        new_information(birthwt(new=["lwt"]))


def test_methods_side_by_side(results):
    given = (DATA / "endometrial.csv", "HG", 1, ["PI", "EH"], ["PI", "EH", "NV"])
    shares = []
    found = compare_methods(
        compare(*given, method="ridge", penalty=0.1, resamples=50), progress=shares.append
    )
    table = found.to_frame()
    assert list(table.index) == ["ridge", "ml", "firth", "flic", "flac"]
    assert "separation" in table.problem["ml"]
    assert "no fit by maximum likelihood" in found.to_dict()["sentence"]
    alone = compare(*given, method="flac", resamples=50)
    assert table.log_loss["flac"] == alone.indices["log_loss"].estimate
    assert shares == sorted(shares) and shares[-1] == 1
    assert list(compare_methods(results["cox"]).to_frame().index) == ["ml", "firth"]


def test_methods_are_compared_on_the_validation_patients():
    held_out = pd.read_csv(DATA / "birthwt.csv")[::2]
    assert {each.n for each in compare_methods(birthwt(validation=held_out)).variants} == {95}


def test_holm_by_hand():
    adjusted = holm(np.array([0.04, 0.01, np.nan, 0.011, 0.6]))
    assert adjusted == pytest.approx([0.12, 0.05, np.nan, 0.05, 1], nan_ok=True)


def test_screening_uses_the_same_patients_and_survives_a_bad_candidate():
    data = pd.read_csv(DATA / "pima.csv")
    data.loc[:19, "bp"] = np.nan
    data["flat"] = np.where(data.index < 300, np.nan, 1)
    options = {"resamples": 50, "new_interactions": [("age", "ped")], "incomplete": "exclude"}
    candidates = ["bp", "flat", "glu", "absent", "ped", "age"]
    found = screen(data, "type", "Yes", ["age"], candidates, **options)
    table = found.to_frame()
    assert list(table.index) == ["glu", "ped", "bp", "flat", "absent", "age"]
    assert (found.n, found.n_without_candidates, found.tried) == (512, 532, 3)
    assert table.problem.notna().tolist() == [False] * 3 + [True] * 3
    assert table.adjusted_p[:3].tolist() == pytest.approx(table.p[:3] * [3, 2, 1], abs=0)
    assert table.df[:3].tolist() == [1, 2, 1]
    alone = compare(data[20:], "type", "Yes", ["age"], ["age", "bp"], resamples=50)
    assert table.log_loss["bp"] == alone.indices["log_loss"].estimate
    json.dumps(found.to_dict(), allow_nan=False)


def test_screening_imputes_for_every_candidate_or_for_none():
    data = pd.read_csv(DATA / "pima.csv")
    # So many levels leave too few recorded ages to impute from.
    data = data.assign(age=data.age.where(data.index < 120), ward=data.index % 45)
    options = {"categorical": {"ward": None}, "resamples": 0}
    found = screen(data, "type", "Yes", ["age"], ["glu", "ward"], **options)
    assert [each.n for each in found.candidates] == [120, 120]
    assert (found.n, found.n_without_candidates) == (120, 120)


def test_screening_stops_for_a_shared_fault_and_can_be_cancelled():
    def cancel(share):
        if share > 0.3:
            raise Cancelled("Stopped.")

    with pytest.raises(PredimpError, match="weight"):
        screen(DATA / "pima.csv", "type", "Yes", ["weight"], ["glu", "bp"])
    with pytest.raises(Cancelled):
        screen(DATA / "pima.csv", "type", "Yes", ["age"], ["glu", "bp"], progress=cancel)
