"""Filters, derived columns and joined rows, against hand calculations, pandas and R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reading_cases import FRAME

from predimp_core import PredimpError, Settings, compare, report, screen
from predimp_core.analysis.influence import without_patients
from predimp_core.analysis.settings_file import load_settings, save_settings
from predimp_core.analysis.subgroups import subgroups
from predimp_core.cli import main
from predimp_core.data import formulas
from predimp_core.data.options import ColumnOptions
from predimp_core.data.preparation import absent_columns, prepare_table
from predimp_core.files.reading import read_table

COLON = Path(__file__).parent / "exports" / "colon.csv"
DEATHS = {
    "where": "etype == 2",
    "derive": {"nodes per year": "nodes / age"},
    "incomplete": "exclude",
    **{"outcome": "status", "time": "time", "horizon": 1826, "method": "ml", "shape": "linear"},
    **{"old": ["age", "sex"], "new": ["age", "sex", "nodes per year"], "resamples": 0},
}
MODELS = {"outcome": "died", "old": ["age"], "new": ["age", "x"], "resamples": 0}
SMALL = pd.DataFrame(
    {
        "a": [1.2, 4, None, 0],
        "b": [0.9, 2, 3, 0],
        "Stage (TNM)": ["I", "iii", "IV", None],
        "mi": ["Yes", "No", "No", None],
        "stroke": [None, 0, None, 1],
        "start": ["2020-02-01", "2019-01-01", None, "2021-01-01"],
        "end": ["13/03/2020", "01/01/2020", "02/01/2020", None],
    }
)


def prepared(data, **options):
    options = ColumnOptions(**options)
    return prepare_table(read_table(data), options), options


def derived(expression, data=SMALL, **options):
    table, options = prepared(data, derive={"x": expression}, **options)
    return table.column("x", options)


def values(column):
    return [
        None if np.isnan(each) else column.levels[int(each)] if column.levels else round(each, 9)
        for each in column.values
    ]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a * b - -1", [2.08, 9, None, 1]),
        ("2 ** a ** 0 + log2(b * 0 + 8)", [5, 5, None, 5]),
        ("a - b >= 0.3", [1, 1, None, 0]),
        ("1 <= a < 4", [1, 0, None, 0]),
        ("a > 1 or b > 2", [1, 1, 1, 0]),
        ("a > 1 and b < 2", [1, 0, 0, 0]),
        ("not a > 1", [0, 0, None, 1]),
        ("missing(a)", [0, 0, 1, 0]),
        ("`Stage (TNM)` in ['III', 'IV']", [0, 1, 1, None]),
        ('`Stage (TNM)` != "I"', [0, 1, 1, None]),
        ("any(mi, stroke)", [1, 0, None, 1]),
        ("first(a, b)", [1.2, 4, 3, 0]),
        ("first(`Stage (TNM)`, 'Unstaged')", ["I", "iii", "IV", "Unstaged"]),
        ("max(a, b, 1)", [1.2, 4, None, 1]),
        ("a if mi else b", [1.2, 2, 3, None]),
        ("cut(b, 2, 0.5)", ["0.5 to under 2", "2 or more", "2 or more", "under 0.5"]),
        ("group(`Stage (TNM)`, {'Late': ['III', 'IV']})", ["I", "Late", "Late", None]),
        ("days(start, end)", [41, 365, None, None]),
        ("years(start, min(end, '2020-02-01'))", [0, round(365 / 365.25, 9), None, None]),
        ("start >= '2020-02-01'", [1, 0, None, 1]),
    ],
)
def test_an_expression_by_hand(expression, expected):
    assert values(derived(expression)) == expected


def test_a_division_by_zero_is_missing_and_said_so():
    column = derived("a / b")
    assert values(column)[2:] == [None, None]
    assert ["row 4," in caution.text for caution in column.cautions] == [True]
    assert derived("a / b if b > 0 else 0").cautions == ()


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("a.__class__", "no attributes"),
        ("a.sum()", "no attributes"),
        ("__import__('os')", "no function __import__"),
        ("import os", "wrongly written"),
        ("(lambda: a)()", "only compute on columns"),
        ("[a for a in b]", "only compute on columns"),
        ("a[0]", "only compute on columns"),
        ("(a := 1)", "only compute on columns"),
        ("f'{a}'", "neither a name nor a text"),
        ("log(*a)", "only compute on columns"),
        ("a * 9 ** 9 ** 9 ** 9", "power is too large"),
        ("a ** 1000000", "power is too large"),
        ("a + " + "9" * 400, "too large"),
        ("a + " + "9" * 9000, "wrongly written"),
        ("(" * 4000 + "a" + ")" * 4000, "nested too deeply"),
        ("-" * 9000 + "a", "nested too deeply"),
        ("a" + "+a" * 4000, "nested too deeply"),
        ("not " * 2000 + "a", "nested too deeply"),
        ("0 < (" * 19 + "a" + ") < 1" * 19, "nested too deeply"),
        ("a" * 1_000_000, "longer than"),
        ("a = 1", "Write == for equality"),
        ("a ^ 2", "Write a power as"),
        ("a > 1 # and b", "sign #"),
        ("'a' > 1", "names no column"),
        ("first(a)", "takes 2 to"),
    ],
    ids=lambda text: text[:20],
)
def test_an_expression_is_refused_before_any_data_are_read(expression, words):
    for setting in ({"where": expression}, {"derive": {"x": expression}}):
        saved = {"format": "predimp settings", "format_version": 1, "validation_file": False}
        with pytest.raises(PredimpError, match=words):
            load_settings(json.dumps(saved | {"settings": {"outcome": "y"} | setting}))


def test_the_whole_preparation_is_bounded():
    for derive in (
        {f"x{i}": "a" for i in range(201)},
        {f"x{i}": "a" + "+a" * 50 for i in range(40)},
    ):
        with pytest.raises(PredimpError, match="the limit is"):
            Settings.of({"outcome": "y", "derive": derive})


def test_a_long_chain_that_doubles_at_each_link_is_computed_link_by_link():
    chain = {f"x{i + 1}": f"x{i} + x{i}" for i in reversed(range(199))} | {"x0": "b"}
    table, options = prepared(SMALL, derive=chain)
    assert table.column("x199", options).values[1] == 2.0**200


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("mi == 'Yse'", 'no value "Yse"'),
        ("mi + 1", "not numbers"),
        ("a and b", "not yes or no"),
        ("end - start", "not numbers"),
        ("x + 1", "from itself"),
        ("c + 1", 'no column "c"'),
        ("days(start, b)", "Format both as dates"),
        ("group(mi, {'A': ['Yes'], 'B': ['Yes']})", "two groups"),
    ],
)
def test_a_senseless_expression_is_named(expression, words):
    with pytest.raises(PredimpError, match=words):
        derived(expression)


def test_any_name_and_text_can_be_written_into_an_expression():
    for text in ("class", "µg", "a.b", "2nd", 'it\'s `so` "x"\\', "年齢", "x²"):
        condition = f"{formulas.name(text)} == {formulas.constant(text)}"
        assert values(derived(condition, pd.DataFrame({text: [text, "other"]}))) == [1, 0]
        both = formulas.all_of([condition, "a or b"])
        assert formulas.conditions(both) == [condition, "a or b"]


@pytest.mark.parametrize(
    "written",
    ["2020-03-25", "25.03.2020", "3/25/2020", "25-Mar-20", "25MAR2020", "March 25, 2020", 20200325],
)
def test_ways_of_writing_a_date(written):
    assert values(derived("days('2020-01-01', d)", pd.DataFrame({"d": [written]}))) == [84]


def test_day_and_month_are_asked_for_unless_a_date_tells():
    data = pd.DataFrame({"a": ["01/02/2020", "03/04/2020"], "b": ["01/03/2020", "03/05/2020"]})
    with pytest.raises(PredimpError, match="more than one way") as caught:
        derived("days(a, b)", data)
    answers = {
        r.label: values(derived("days(a, b)", data, **r.changes)) for r in caught.value.remedies
    }
    assert answers == {
        "Day first: 1 February 2020": [29, 30],
        "Month first: 2 January 2020": [1, 1],
    }
    assert values(derived("days(a, b)", data.assign(b=["01/03/2020", "13/04/2020"]))) == [29, 10]


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    dates = [*(f"2020-{month:02}-05" for month in range(1, 13)), "25/03/2020"]
    with pytest.raises(PredimpError, match="swapped"):
        derived("days('2020-01-01', d)", pd.DataFrame({"d": dates}))


def test_the_deaths_in_colon_match_r_and_repeat_from_the_settings_file(tmp_path, capsys):
    result = compare(COLON, **DEATHS, fit_to="all")
    found = result.to_dict()
    assert (found["n"], found["events"]) == (911, 441)
    estimates = [each["estimate"] for each in found["models"]["new"]["coefficients"].values()]
    assert estimates == pytest.approx([0.01314844336, -0.01800055317, 4.27475311769], abs=1e-7)
    assert [row[:2] for row in report.table(result, "flow").rows][:3] == [
        ["Rows in the data", "1,858"],
        [report.flow.INDENT + "Excluded: not meeting etype == 2", "929"],
        [report.flow.INDENT + "Excluded: nodes per year is missing", "18"],
    ]
    methods = report.build_report(result).html()
    assert "Rows were eligible if etype == 2." in methods and "as nodes / age." in methods
    (tmp_path / "s.json").write_text(save_settings(result))
    load_settings(save_settings(result), read_table(COLON))
    assert main(["compare", str(COLON), "--settings", str(tmp_path / "s.json"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == found


def test_each_filter_is_counted_apart_from_missing_values():
    table, _ = prepared(SMALL, where="a < 4 and b != 0 and mi == 'Yes' or b == 3")
    assert table.row_numbers.tolist() == [1, 3]
    table, _ = prepared(SMALL.assign(b=[1, 1, 0, None]), where="a < 4 and b != 0")
    assert [(each.reason, each.row_numbers.tolist()) for each in table.exclusions] == [
        ("not meeting a < 4", [2]),
        ("not meeting b != 0", [3]),
        ("b is missing", [4]),
    ]


def test_a_prepared_study_equals_one_prepared_by_hand_in_every_tool():
    how = {"where": "age >= 55", "derive": {"x": "troponin / egfr", "old": "age >= 70"}}
    by_hand = FRAME[FRAME.age >= 55].assign(
        x=lambda d: d.troponin / d.egfr, old=lambda d: (d.age >= 70) * 1
    )
    faulty = FRAME.astype({"egfr": object})
    faulty.loc[FRAME.age < 55, "egfr"] = "6O"
    ours, theirs = compare(faulty, **MODELS, **how), compare(by_hand, **MODELS)
    assert ours.to_dict()["indices"] == theirs.to_dict()["indices"]
    assert not any("left out" in caution.text for caution in ours.cautions)
    assert [g.counts for g in subgroups(ours, "old")] == [
        g.counts for g in subgroups(theirs, "old")
    ]
    ranked = screen(faulty, "died", old=["age"], candidates=["x"], resamples=0, **how)
    assert ranked.candidates[0].p == theirs.nested_test.p


def test_validation_data_are_prepared_alike_but_may_lack_a_value():
    how = {"derive": {"x": "stage in ['II', 'III']"}, "where": "age >= 50"}
    second = FRAME[75:].query("stage != 'III'")
    result = compare(FRAME[:75], validation=second, **MODELS, **how)
    assert result.n == (second.age >= 50).sum()


@pytest.mark.parametrize(
    ("derive", "outcome"),
    [
        ({"y": "died * 2", "x": "troponin + y / 100"}, "died"),
        ({"y": "troponin >= 0.5", "x": "troponin + egfr"}, "y"),
    ],
)
def test_what_shares_its_source_with_the_outcome_is_a_copy_of_it(derive, outcome):
    caution = compare(FRAME, derive=derive, **MODELS | {"outcome": outcome}).cautions[0]
    assert caution.withholds_verdict and "copy" in caution.text


def test_age_may_share_its_date_with_the_start_of_follow_up_but_not_with_the_end():
    how = MODELS | {"time": "days", "horizon": 730}
    for date, copied in (("enrolled", False), ("last_seen", True)):
        derive = {"days": "days(enrolled, last_seen)", "x": f"years('1950-01-01', {date})"}
        cautions = compare(COLON.with_name("dates.csv"), derive=derive, **how).cautions
        assert any("copy" in caution.text for caution in cautions) == copied


@pytest.mark.parametrize(
    "how",
    [{"derive": {"x": "egfr >= 60"}}, {"derive": {"x": "troponin"}, "where": "egfr >= 30"}],
)
def test_a_code_cannot_hide_behind_an_expression(how):
    data = FRAME.assign(egfr=FRAME.egfr.mask(FRAME.index < 6, 999))
    caution = compare(data, **MODELS, **how).cautions[0]
    assert caution.withholds_verdict and '"egfr" has 999' in caution.text
    settled = compare(data, **MODELS, **how, **caution.remedies[0].changes)
    assert not any(each.withholds_verdict for each in settled.cautions)


def test_what_a_file_lacks_is_traced_through_the_expressions():
    options = ColumnOptions(derive={"x": "y / c", "y": "a + d", "z": "e"}, where="f > 1")
    assert set(absent_columns(read_table(SMALL), options, ["x", "b"])) == {"c", "d", "f"}


def test_rows_without_an_identifier_are_not_joined_to_one_another():
    with pytest.raises(PredimpError, match="missing in rows 2 and 3"):
        prepared(pd.DataFrame({"id": ["A", None, "NA"], "x": 1}), join_rows="id")


def test_a_filter_applies_to_the_joined_patients():
    rows = pd.DataFrame({"id": [7, 8, 7, 8], "age": [70, 50, None, None], "x": ["NA", 999, 1, 2]})
    table, options = prepared(rows, join_rows="id", where="age > 60", missing={"x": ["999"]})
    assert values(table.column("x", options)) == [1]


def test_a_joined_patient_is_left_out_by_their_identifier_as_written():
    table = read_table(pd.DataFrame({"id": ["007", "7", "007", "7", "8"], "x": range(5)}))
    joined = prepare_table(table, ColumnOptions(join_rows="id"))
    assert without_patients(joined, [1]).row_numbers.tolist() == [2, 4, 5]
