import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from predimp_core.data.options import ColumnOptions
from predimp_core.design.matrix import build_design, plain_columns
from predimp_core.design.options import TermOptions
from predimp_core.design.splines import default_knots, nonlinear_terms
from predimp_core.errors import PredimpError
from predimp_core.files.reading import read_table
from predimp_core.patients.selection import select_patients

TESTS = Path(__file__).parent
BASE = pd.read_csv(TESTS / "messy" / "base.csv")
HMISC = json.loads((TESTS / "reference" / "splines.json").read_text())["cases"]


def design(covariates, frame=BASE, pairs=(), wide=False, **options):
    patients = select_patients(read_table(frame), ColumnOptions(), "died", covariates)
    return build_design(patients, covariates, TermOptions(**options), pairs, allow_wide=wide)


@pytest.mark.parametrize("case", HMISC)
def test_splines_match_hmisc(case):
    x, at = np.array(HMISC[case]["x"], float), np.array(HMISC[case]["at"])
    for fit in HMISC[case]["fits"]:
        knots = default_knots(x, fit["count"])
        if fit["knots"] is None:
            assert len(knots) < 3
            continue
        np.testing.assert_allclose(knots, fit["knots"], rtol=1e-12)
        terms = np.column_stack(nonlinear_terms(at, tuple(knots)))
        np.testing.assert_allclose(terms, fit["terms"], rtol=1e-9, atol=1e-12)


def test_terms_and_matrix():
    built = design(
        ["age", "stage", "troponin"], BASE, [("age", "stage")], log=["troponin"], units={"age": 10}
    )
    assert [(term.name, term.label, term.step) for term in built.terms[:6]] == [
        ("(Intercept)", "Intercept", 1),
        ("age", "age, per 10", 10),
        ("stage=II", "stage: II vs I", 1),
        ("stage=III", "stage: III vs I", 1),
        ("log(troponin)", "troponin, per doubling", np.log(2)),
        ("age:stage=II", "(age, per 10) × (stage: II vs I)", 10),
    ]
    assert built.matrix[0].tolist() == [1, 67, 1, 0, np.log(0.622), 67, 0]


def test_the_intercept_alone():
    built = design([])
    assert built.matrix.tolist() == [[1]] * 150
    assert built.encode({}).tolist() == [[1]]


def test_printed_formulas_give_the_matrix():
    built = design(["age", "troponin"], splines={"age": 5, "troponin": 3}, log=["troponin"])
    assert [term.name for term in built.terms[3:]] == [
        "age''",
        "age'''",
        "log(troponin)",
        "log(troponin)'",
    ]
    for row in range(0, 150, 15):
        names = {"log": np.log, **BASE.loc[row, ["age", "troponin"]]}
        values = [eval(term.formula.replace("^", "**"), names) for term in built.terms]
        np.testing.assert_allclose(values, built.matrix[row], rtol=1e-7, atol=1e-9)


def test_other_patients_get_the_same_levels_and_knots():
    built = design(["age", "sex", "stage"], pairs=[("age", "sex")], splines={"age": 4})
    one = built.encode(plain_columns({"age": 61, "sex": "f", "stage": "III"}))
    np.testing.assert_array_equal(one, built.matrix[3:4])
    grid = built.encode(plain_columns({"age": [67, 70], "sex": "F", "stage": "II"}))
    np.testing.assert_array_equal(grid[0], built.matrix[0])
    with pytest.raises(PredimpError, match=r'"stage" has the category "IV" \(row 2\)'):
        built.encode(plain_columns({"age": 61, "sex": "F", "stage": ["I", "IV"]}))
    with pytest.raises(PredimpError, match='value of "stage"'):
        built.encode(plain_columns({"age": 61, "sex": "F"}))


def test_logarithm_with_zeros_is_free_of_units():
    counts = np.arange(150) % 9
    plain, scaled = (design(["n"], BASE.assign(n=counts * k), log=["n"]) for k in (1, 0.001))
    np.testing.assert_allclose(plain.matrix[:, 1], np.log1p(counts))
    np.testing.assert_allclose(plain.matrix[:, 1] - scaled.matrix[:, 1], np.log(1000))
    assert "0.001" in scaled.notes[0]
    assert plain.terms[1].label == "n + 1, per doubling"


def test_a_standard_deviation_as_the_unit():
    assert design(["age"], units={"age": "sd"}).terms[1].step == pytest.approx(BASE.age.std())


def test_names_stay_unique():
    frame = BASE.assign(**{"(Intercept)": BASE.age, "sex=M": BASE.egfr})
    names = [term.name for term in design(["(Intercept)", "sex", "sex=M"], frame).terms]
    assert names == ["(Intercept)", "(Intercept) (2)", "sex=M", "sex=M (2)"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"log": ["change"]}, r"no logarithm, such as -1 \(row 3\)"),
        ({"log": ["sex"]}, "holds categories"),
        ({"units": {"age": "doubling"}}, "needs its logarithm"),
        ({"units": {"age": 0}}, "above zero"),
        ({"splines": {"age": 9}}, "3 to 7 knots"),
        ({"splines": {"change": 3}}, "too few different values"),
        ({"pairs": [("age", "age")]}, "itself"),
        ({"pairs": [("age", "egfr")]}, 'needs "egfr"'),
    ],
)
def test_impossible_terms(options, words):
    frame = BASE.assign(change=[1, 2, -1] + [1] * 147)
    with pytest.raises(PredimpError, match=words):
        design(["age", "sex", "change"], frame, **options)


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_collinearity_does_not_depend_on_units(scale, offset):
    frame = BASE.assign(age=BASE.age * scale + offset, egfr=BASE.egfr * scale + offset)
    covariates = ["age", "sex", "egfr", "troponin"]
    built = design(covariates, frame, [("age", "sex"), ("age", "egfr")], splines={"age": 5})
    assert len(built.terms) == 16
    frame["total"] = BASE.age + 0.3 * BASE.egfr
    with pytest.raises(PredimpError, match=r'"total" .* from "age" and "egfr" \('):
        design([*covariates, "total"], frame)


def test_an_empty_cell_of_an_interaction_is_named():
    frame = BASE[(BASE.sex == "F") | (BASE.stage != "III")]
    with pytest.raises(PredimpError, match="sex=M:stage=III"):
        design(["sex", "stage"], frame, [("sex", "stage")])


def test_ridge_and_lasso_may_be_wide():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 200))).add_prefix("g")
    frame, names = pd.concat([BASE, noise], axis=1), list(noise)
    with pytest.raises(PredimpError, match="201 coefficients") as caught:
        design(names, frame)
    assert [each.changes["method"] for each in caught.value.remedies] == ["ridge", "lasso"]
    assert design(names, frame, wide=True).matrix.shape == (150, 201)


def test_categories_that_would_explode_into_terms_are_refused():
    rows = np.arange(30_000)
    frame = pd.DataFrame({"died": rows % 2, "site": [f"s{row % 5000}" for row in rows]})
    with pytest.raises(PredimpError, match=r'limit is .* 5,000 categories of "site"'):
        design(["site"], frame, wide=True)
