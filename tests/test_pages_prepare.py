"""Preparing the data on the page, from lists alone."""

from datetime import date

import pandas as pd
import pytest
from paging import BASE, FEW, MESSY, ROOT, User

from predimp_core import compare
from predimp_core.analysis.settings_file import save_settings

EXPORTS = ROOT / "tests" / "exports"
USUAL = {"outcome": "died", "old": ["age"], "new": ["age", "marker"]}


def test_the_deaths_in_colon_with_a_derived_marker_and_its_settings_file():
    user = User().upload(EXPORTS / "colon.csv").unfold(prepare_open=True)
    user.set(filter_column="etype", filter_values=["2"])
    assert "etype == 2 keeps 929 of 1,858 rows" in user.text()
    user.click("Keep these rows").unfold(prepare_tab="New column")
    user.set(derive_first="nodes", derive_second="age", derive_name="burden")
    assert "burden Number 18" in user.text()
    user.click("Add this column").space.choices.set("resamples", FEW)
    user.set(kind="follow_up", outcome="status", time="time", horizon=1826)
    result = user.set(old=["age", "sex"], new=["age", "sex", "burden"]).compare().space.result
    assert (result.settings.where, result.settings.derive) == (
        "etype == 2",
        {"burden": "nodes / age"},
    )
    assert [e.count for e in result.scored.patients.exclusions if e.ineligible] == [929]

    again = User().upload(EXPORTS / "colon.csv")
    again.upload(("settings.json", save_settings(result).encode()), "settings")
    assert "929 of 1,858 rows remain" in again.text()
    assert again.compare().space.result.to_dict() == result.to_dict()


def test_each_recipe_writes_its_expression():
    data = pd.read_csv(EXPORTS / "dates.csv").rename(columns={"marker": "CRP (mg/L)"})
    data = data.assign(stage=["I", "II", "III"] * 40, mi=["Yes", "No"] * 60)
    user = User().upload(("study.csv", data.to_csv(index=False).encode()))
    user.unfold(prepare_open=True, prepare_tab="New column")
    pair = {"derive_first": "age", "derive_second": "CRP (mg/L)"}
    dates = {"derive_first": "enrolled", "derive_second": "last_seen", "derive_unit": "years"}
    comparison = "Yes or no, by a comparison"
    for kind, picks, expression in [
        ("Difference", pair, "age - `CRP (mg/L)`"),
        (comparison, {"derive_column": "age", "derive_number": "64,5"}, "age >= 64.5"),
        (
            comparison,
            {"derive_column": "enrolled", "derive_date": date(2019, 1, 1)},
            'enrolled >= "2019-01-01"',
        ),
        (
            comparison,
            {"derive_column": "stage", "derive_sign": "is not", "derive_values": ["I", "II"]},
            'stage not in ["I", "II"]',
        ),
        (
            "Cut into groups",
            {"derive_first": "age", "derive_cut_0": 50, "derive_cut_1": 70},
            "cut(age, 50, 70)",
        ),
        (
            "Group categories",
            {"derive_first": "stage", "derive_members_0": ["II", "III"]},
            'group(stage, {"II or III": ["II", "III"]})',
        ),
        ("Any of several columns", {"derive_columns": ["died", "mi"]}, "any(died, mi)"),
        ("First recorded of several", {"derive_columns": ["id", "age"]}, "first(id, age)"),
        ("Time between two dates", dates, "years(enrolled, last_seen)"),
    ]:
        user.set(kind_of_column=kind, **picks).click("Add this column")
        assert list(user.space.choices.get("derive").values())[-1] == expression
    user.set(kind_of_column="Type an expression", derive_typed="age.real")
    assert "no attributes" in user.text() and "add_column" not in user.controls()


def test_removing_a_step_takes_its_column_out_of_the_models():
    user = User().prepare().unfold(prepare_open=True, prepare_tab="New column")
    user.set(derive_first="egfr", derive_second="age", derive_name="x").click("Add this column")
    user.set(new=[*BASE["new"], "x"]).click("Remove")
    assert (user.widget("new").value, user.space.choices.get("derive")) == (BASE["new"], None)


def test_a_filter_that_fails_is_named_and_the_page_goes_on():
    user = User().prepare()
    user.space.choices.set("where", "age > 500")
    assert 'No row meets "age > 500"' in user.run().text() and "outcome" in user.controls()
    assert user.click("Do without this filter").space.choices.get("where") is None


def test_redcap_rows_are_joined_by_two_clicks():
    user = User().prepare(EXPORTS / "redcap_repeat.csv", **USUAL).compare()
    user.click("Join each patient's rows").click("Use each patient's first value")
    assert user.space.result.n == 120
    user.go().unfold(prepare_open=True, prepare_tab="Several rows a patient")
    assert user.widget("join_first").value == ["marker"]


def test_a_code_is_shown_and_settled_before_the_run():
    user = User().upload(EXPORTS / "class_999.csv").unfold(review_open=True)
    assert '"Diagnosis" has 999' in user.text()
    assert "Diagnosis Number 25" in user.click("Treat 999 as missing").text()


def test_a_ticked_confirmation_is_not_carried_to_other_values():
    user = User().upload(MESSY / "code_999.csv")
    user.unfold(review_open=True, review_tab="Correct a column")
    assert user.set(review_column="age", column_confirmed=True).widget("column_confirmed").value
    assert not user.upload(MESSY / "base.csv").widget("column_confirmed").value


@pytest.mark.parametrize("uploaded_again", [False, True])
def test_validation_on_another_sheet(uploaded_again):
    book = EXPORTS / "two_sheets.xlsx"
    user = User().prepare(book, **USUAL).unfold(advanced_open=True, advanced_tab="Validation")
    user.set(validation="file")
    if uploaded_again:
        user.upload(book, "second")
    found = user.set(validation_sheet="Validation").compare().space.result
    expected = compare(book, **USUAL, validation_sheet="Validation", resamples=FEW)
    assert found.to_dict()["indices"] == expected.to_dict()["indices"]
    assert (len(found.development.outcome), found.n) == (200, 100)


def test_a_saved_validation_sheet_is_shown_and_has_no_say_once_hidden():
    book = EXPORTS / "two_sheets.xlsx"
    saved = save_settings(compare(book, **USUAL, validation_sheet="Validation", resamples=0))
    user = User().upload(book).upload(("settings.json", saved.encode()), "settings")
    user.unfold(advanced_open=True, advanced_tab="Validation")
    assert user.widget("validation_sheet").value == "Validation"
    assert user.set(validation="internal").space.choices.settings().validation_sheet is None
