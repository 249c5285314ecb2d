from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from predimp_core import compare
from predimp_core.comparison.cautions import study_cautions
from predimp_core.data.options import ColumnOptions
from predimp_core.design.matrix import build_design
from predimp_core.design.options import TermOptions
from predimp_core.errors import PredimpError
from predimp_core.files.reading import read_table
from predimp_core.outcomes.binary import Binary
from predimp_core.outcomes.column import class_outcome
from predimp_core.outcomes.multicategory import Multicategory
from predimp_core.patients.selection import select_patients

TESTS = Path(__file__).parent
BASE = pd.read_csv(TESTS / "messy" / "base.csv")


def cautions(source, covariates, outcome="died", **choices):
    table, options = read_table(source), ColumnOptions(**choices)
    patients = select_patients(table, options, outcome, covariates)
    classes, labels = class_outcome(patients, outcome)
    read = (Binary if len(labels) == 2 else Multicategory)(labels, classes, name=outcome)
    designs = [build_design(patients, covariates, TermOptions(), allow_wide=True)]
    return study_cautions(table, patients, read, covariates, designs, options)


def with_values(values, *first):
    return BASE.assign(x=np.r_[first, np.asarray(values, float)[len(first) :]])


@pytest.mark.parametrize(
    ("name", "outcome", "unused", "expected"),
    [
        ("pima", "type", [], []),
        ("rotterdam", "death_5y", ["dtime", "death"], []),
        ("enzymes3", "diagnosis", [], []),
        ("endometrial", "HG", [], []),
        ("sex2", "case", [], []),
        ("asah", "outcome", [], ["per term"]),
        ("birthwt", "low", [], ["per term"]),
        ("pbc", "death_5y", ["chol"], ["left out"]),
        ("table_complete", "y", [], ["gives away"]),
    ],
)
def test_real_data_raise_only_what_a_statistician_would(name, outcome, unused, expected):
    path = TESTS / "reference" / "data" / f"{name}.csv"
    covariates = [each for each in read_table(path).names if each not in (outcome, *unused)]
    found = [caution.text for caution in cautions(path, covariates, outcome)]
    assert len(found) == len(expected), found
    assert all(words in text for words, text in zip(expected, found, strict=True))


def test_clean_simulated_markers_seldom_raise_an_alarm():
    rng = np.random.default_rng(0)
    found = []
    for _ in range(60):
        markers = {
            "age": rng.normal(70, 11, 150).round().clip(max=99),
            "change": rng.normal(2, 4, 150).round(),
            "crp": rng.lognormal(2, 1, 150).round(),
            "troponin": rng.lognormal(-2, 1.5, 150).round(3),
            "visits": rng.poisson(1.5, 150),
            "nodes": rng.negative_binomial(0.6, 0.2, 150),
            "saturation": (100 - rng.gamma(2, 2, 150)).round(),
        }
        frame = pd.DataFrame(markers | {"died": np.arange(150) % 2})
        found += cautions(frame, list(markers))
    assert not any(caution.withholds_verdict for caution in found)
    assert len(found) <= 6


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (BASE.age, [999]),
        (BASE.age, [888, 999]),
        (BASE.age, [-1, -1]),
        (BASE.age, [-99, 999]),
        (BASE.age.clip(upper=90) - np.arange(150) % 7, [99] * 12),
        (BASE.troponin, [99.9]),
        (BASE.troponin, [-9]),
        (BASE.troponin, [-1]),
        (BASE.troponin * 1000, [999] * 8),
        (BASE.egfr - 70, [-999]),
        (np.arange(150) % 2, [9, 9]),
        (np.arange(150) % 5 + 1, [9, 9, 9]),
    ],
)
def test_missing_codes_withhold_the_verdict_until_settled(values, codes):
    frame = with_values(values, *codes)
    (caution,) = cautions(frame, ["x"])
    assert caution.withholds_verdict
    assert set(caution.remedies[0].changes["missing"]["x"]) == {str(code) for code in codes}
    for remedy in caution.remedies:
        assert cautions(frame, ["x"], **remedy.changes) == []


@pytest.mark.parametrize(
    "copy",
    [
        1 - BASE.died,
        np.r_[1, 1, BASE.died[2:]],
        np.where(BASE.died, np.where(BASE.age > 70, "heart", "cancer"), "none"),
        BASE.died * BASE.egfr,
    ],
)
def test_copies_of_the_outcome_withhold_the_verdict_until_confirmed(copy):
    frame = BASE.assign(x=copy)
    caution = cautions(frame, ["x"])[0]
    assert caution.withholds_verdict and "gives away" in caution.text
    assert cautions(frame, ["x"], **caution.remedies[0].changes) == []


@pytest.mark.parametrize(
    ("values", "strays"),
    [(BASE.troponin, [2450, 310]), (150 + BASE.egfr / 3, [1.72]), (BASE.troponin * 1e4, [0.4])],
)
def test_values_in_the_wrong_unit(values, strays):
    (caution,) = cautions(with_values(values, *strays), ["x"])
    assert not caution.withholds_verdict
    assert all(f"{value} (row {row})" in caution.text for row, value in enumerate(strays, 1))


@pytest.mark.parametrize(
    ("name", "values", "words"),
    [
        ("x", np.random.default_rng(0).permutation(150), "identifier"),
        ("MRN", np.arange(150) ** 2 + 70_000, "identifier"),
        ("x", 20200101 + np.arange(150) % 28 + np.arange(150) % 11 * 100, "date"),
        ("admission_date", 43_831 + np.arange(150) * 3, "date"),
        ("follow_up_days", BASE.egfr, "follow-up"),
    ],
)
def test_numbers_that_are_not_measurements(name, values, words):
    (caution,) = cautions(BASE.assign(**{name: values}), [name])
    assert words in caution.text


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.drop(columns="patient_id"),
        lambda frame: frame.assign(egfr=np.linspace(30, 90, 153)),
        lambda frame: frame.assign(egfr=range(153)).rename(columns={"patient_id": "Kennung"}),
    ],
)
def test_duplicate_patients(change):
    twice = change(pd.concat([BASE, BASE[:3]]))
    (caution,) = compare(twice, "died", new=["age"], resamples=0).cautions
    assert "duplicate" in caution.text and "rows 151, 152 and 153" in caution.text


def test_repeating_forms_are_neither_duplicates_nor_lost_patients():
    path = TESTS / "messy" / "redcap_repeat_rows.csv"
    assert compare(path, "died", new=["age"], resamples=0).cautions == ()


def test_a_misspelt_category_is_offered_its_likely_meaning():
    frame = BASE.assign(sex=["Femal", *BASE.sex[1:].map({"F": "Female", "M": "Male"})])
    (caution,) = cautions(frame, ["sex"])
    assert cautions(frame, ["sex"], **caution.remedies[0].changes) == []


def test_many_markers_give_a_short_list():
    rare = pd.DataFrame(np.eye(150)[:, :40]).add_prefix("variant")
    found = cautions(pd.concat([BASE, rare], axis=1), list(rare))
    assert len(found) == 12
    assert "30 more" in found[10].text


def test_a_misspelt_setting_is_not_ignored():
    with pytest.raises(PredimpError, match='no column "stge"'):
        compare(BASE, "died", new=["stage"], categorical={"stge": "II"})


@pytest.mark.parametrize(
    ("levels", "code"),
    [
        (["I", "II", "9"], "9"),
        (["F", "M", "-99"], "-99"),
        (["T1", "T2", "999"], "999"),
        ([1, 2, 3, 99], "99"),
        ([6, 7, 8, 9], None),
        ([-1, 0, 1], None),
        (["<7", "7-8", "9"], None),
        (["0", "1", "2+"], None),
    ],
)
def test_missing_codes_among_categories(levels, code):
    frame = BASE.assign(x=pd.Categorical(np.resize(levels, 150)))
    found = cautions(frame, ["x"])
    assert [each.remedies[0].changes for each in found if each.withholds_verdict] == (
        [{"missing": {"x": [code]}}] if code else []
    )


def test_initials_beside_their_words_are_offered_a_merge():
    frame = BASE.assign(x=np.resize(["M", "Male", "f", "Female"], 150))
    (caution,) = cautions(frame, ["x"])
    assert caution.remedies[0].changes == {"replace": {"x": {"M": "Male", "f": "Female"}}}
    assert cautions(BASE.assign(x=np.resize(["A", "AB", "B", "O"], 150)), ["x"]) == []


def test_a_zero_is_doubted_only_far_from_the_rest():
    (caution,) = cautions(with_values(BASE.age, 0, 0), ["x"])
    assert "0 (rows 1 and 2)" in caution.text and not caution.withholds_verdict
    assert cautions(with_values(BASE.troponin, 0, 0), ["x"]) == []


def test_one_negative_change_is_not_a_code():
    assert cautions(with_values(np.arange(150) % 17 + 1, -4), ["x"]) == []
