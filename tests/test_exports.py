"""Exports that are easily misread. Expected values are R's, with straight lines."""

import io
from datetime import date, datetime
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from reading_cases import BASE, FRAME, NAMES, assert_is_base, base_rows, read, upload, workbook

from predimp_core import PredimpError, compare
from predimp_core.comparison.settings import with_remedy
from predimp_core.data.options import ColumnOptions, ReadOptions
from predimp_core.data.review import review
from predimp_core.files.reading import Upload, read_table

EXPORTS = Path(__file__).parent / "exports"
USUAL = {"outcome": "died", "old": ["age"], "new": ["age", "marker"], "resamples": 0}
USUAL |= {"shape": "linear", "incomplete": "exclude"}
TIMED = {"time": "days", "horizon": 730, "method": "ml", "fit_to": "all"}
COX_MARKER = pytest.approx(0.606512, abs=1e-6)
OTHERS = {"old": ["Age"], "new": ["Age", "Troponin"]}


def run(file, **settings):
    return compare(EXPORTS / file, **USUAL | settings)


def asked(file, words, **settings):
    """The remedies of the error, or of the caution that withholds the verdict."""
    try:
        finding = run(file, **settings).cautions[0]
        assert finding.withholds_verdict and words in finding.text
    except PredimpError as error:
        finding = error
        assert words in str(error)
    return [with_remedy(settings, each.changes) for each in finding.remedies]


def marker(result):
    return result.to_dict()["models"]["new"]["coefficients"]["marker"]["estimate"]


def test_a_registrys_placeholders_are_missing():
    result = run("bracket_missing.tsv", new=["age", "receptor"])
    assert (result.n, result.nested_test.p) == (79, pytest.approx(0.1048, abs=1e-4))
    cells = ["'--", "[Not Evaluated]", "[Unknown]", "not reported", "Blank(s)", "[A]", "Unknown"]
    assert read_table(pd.DataFrame({"x": cells})).column("x").levels == ("[A]", "Unknown")


def test_comment_rows_above_the_names_are_skipped():
    assert run("hash_header.tsv", outcome="OS_STATUS", event="1:DECEASED").n == 120
    assert read_table(EXPORTS / "hash_header.tsv").assumed.header_row == 5
    assert_is_base(read(["# a, b, c, d, e, f, g, h", "", "#version 2", *BASE]), first_row=5)


@pytest.mark.parametrize("first", ["#", "#id"])
def test_names_that_begin_with_a_hash_are_no_comment(first):
    table = read([BASE[0].replace(NAMES[0], first), *BASE[1:]])
    assert table.names[0] == first
    assert_is_base(table)


def test_values_on_several_rows_are_joined():
    (joined,) = asked("redcap_repeat.csv", "lie on several rows")
    first, last = asked("redcap_repeat.csv", 'In "marker", the rows of 65 patients', **joined)
    rows = pd.read_csv(EXPORTS / "redcap_repeat.csv").groupby("record_id")
    for settings, expected in ((first, rows.first()), (last, rows.last())):
        found = run("redcap_repeat.csv", **settings)
        assert (found.n, marker(found)) == (120, pytest.approx(marker(compare(expected, **USUAL))))


def test_start_stop_rows_give_first_values_with_the_last_time_and_status():
    keep = {"marker": "first", "tstop": "last", "died": "last"}
    settings = USUAL | TIMED | {"time": "tstop", "join_rows": "id", "join_order": "tstop"}
    backwards = pd.read_csv(EXPORTS / "startstop.csv")[::-1]
    result = compare(backwards, join_keep=keep, **settings)
    assert (result.n, result.events, marker(result)) == (120, 72, COX_MARKER)


@pytest.mark.parametrize(
    ("file", "days"),
    [
        ("time_split.csv", "first(days_to_death, days_to_last_followup)"),
        ("dates.csv", "days(enrolled, last_seen)"),
    ],
)
def test_a_derived_time(file, days):
    result = run(file, derive={"days": days}, **TIMED)
    assert (result.events, marker(result)) == (72, COX_MARKER)


def test_numbers_formatted_as_dates():
    (numbers,) = asked("duration_datefmt.xlsx", "formatted as dates", **TIMED)
    assert marker(run("duration_datefmt.xlsx", **numbers)) == COX_MARKER


def test_the_numbers_behind_a_date_format_are_exact_or_asked_for():
    days = [0, 0.5, 1, 58, 60, 61, 400.25, 3000]
    book = workbook(data=[["days", "row"], *([each, 1] for each in days)])
    for (cell,) in book["data"]["A2:A9"]:
        cell.number_format = "yyyy-mm-dd"
    table = read_table(upload(book))
    with pytest.raises(PredimpError, match="59 or 60") as caught:
        table.column("days", ColumnOptions(numeric=["days"]))
    options = ColumnOptions(numeric=["days"], **caught.value.remedies[1].changes)
    assert table.column("days", options).values.tolist() == days


def test_a_placeholder_of_1900_leaves_dates_dates():
    dates = [date(1900, 1, 1), *(date(year, 5, 6) for year in range(1925, 1950))]
    assert read_table(pd.DataFrame({"born": dates})).column("born").kind == "date"


def test_a_label_on_a_number_is_asked_about():
    file = "labelled_non_answers.sav"
    missing, real = asked(file, '7 as "Refused" (20 rows)', new=["age", "children"])
    for settings, n in ((missing, 270), (real, 300)):
        result = run(file, **settings)
        assert (result.n, result.cautions) == (n, ())


def test_a_non_answer_among_categories_raises_a_caution():
    data = FRAME.assign(smoker=["Yes", "No", "Refused"] * 50)
    (caution,) = compare(data, **USUAL | {"new": ["age", "smoker"]}).cautions
    assert caution.remedies[0].changes == {"missing": {"smoker": ["Refused"]}}


def test_hidden_rows_are_asked_about():
    everyone, shown = asked("filtered_rows.xlsx", "shows 154 of the 300 rows")
    assert run("filtered_rows.xlsx", **everyone).n == 300
    found = run("filtered_rows.xlsx", **shown).to_dict()
    assert (found["rows_in_file"], found["n"], found["exclusions"][0]["count"]) == (300, 154, 146)


def test_hidden_titles_and_empty_rows_raise_no_question():
    book = workbook(data=[["Export"], *base_rows()])
    for row in (1, 400):
        book["data"].row_dimensions[row].hidden = True
    assert_is_base(read_table(upload(book)), first_row=3)


def test_a_merged_value_fills_its_rows():
    assert run("merged_cells.xlsx", new=["age", "site"]).n == 300
    rows = [[None, "site", "age"], [None, "A", 1], [None, None, 2], [None, None, 3], [None, "B", 4]]
    book = workbook(data=[[], *rows])
    book["data"].merge_cells("B3:B4")
    assert read_table(upload(book)).cells[0].shown() == ["A", "A", "", "B"]


def test_unit_symbols_in_a_windows_file():
    assert run("unit_symbol_cp1252.csv", new=["age", "Troponin (µg/L)"]).n == 300


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1252", "5 µg/L"), ("cp1252", "37 °C"), ("utf-8", "5 µg/L")],
)
def test_the_first_unusual_letter_may_lie_far_down(encoding, word):
    lines = ["age,note", *["63,none"] * 60_000, f"64,{word}", ""]
    table = read_table(Upload("long.csv", "\n".join(lines).encode(encoding)))
    assert word in table.column("note").levels


def test_japanese_that_first_appears_far_down_needs_its_encoding_named():
    file = Upload(
        "long.csv", ("age,note\n" + "63,none\n" * 60_000 + "64,トロポニン").encode("cp932")
    )
    with pytest.raises(PredimpError, match=r"name its encoding.*cp932"):
        read_table(file)
    assert "トロポニン" in read_table(file, ReadOptions(encoding="cp932")).column("note").levels


def test_one_impossible_date_spoils_only_its_own_column():
    assert run("one_bad_date.sav").n == 300
    with pytest.raises(PredimpError, match=r'"seen" should hold dates, but "21546'):
        run("one_bad_date.sav", derive={"marker2": "days('2019-01-01', seen)"}, new=["marker2"])


@pytest.mark.parametrize(
    "write", [pyreadstat.write_sav, pyreadstat.write_dta, pyreadstat.write_xport]
)
def test_each_makers_dates(tmp_path, write):
    frame = pd.DataFrame({"day": [date(1931, 5, 6), None], "moment": datetime(2020, 2, 29, 8, 30)})
    write(frame, tmp_path / "dates")
    shown = [cells.shown() for cells in read_table(tmp_path / "dates").cells]
    assert shown == [["1931-05-06", ""], ["2020-02-29 08:30:00"] * 2]


def test_y_is_merged_with_yes_in_an_outcome():
    for event in (None, "Yes", "Y"):
        (merged,) = asked("yes_y.csv", "two spellings", outcome="Death30", event=event, **OTHERS)
        assert run("yes_y.csv", **merged).events == 152


def test_a_code_among_the_classes():
    settings = {"outcome": "Diagnosis", "multicategory": True} | OTHERS
    missing, _ = asked("class_999.csv", '"Diagnosis" has 999', **settings)
    assert run("class_999.csv", **missing).outcome.labels == ("1", "2", "3")


def test_a_filler_in_the_time_is_not_offered_as_missing():
    (confirmed,) = asked("time_filler.csv", '"days" has 9999', **TIMED)
    assert "missing" not in confirmed
    assert not any("9999" in each.text for each in run("time_filler.csv", **confirmed).cautions)


@pytest.mark.parametrize(
    ("file", "name"), [("time_filler.csv", "days"), ("class_999.csv", "Diagnosis")]
)
def test_the_review_shows_codes_before_the_run(file, name):
    table = read_table(EXPORTS / file)
    doubted = {each.name: each.cautions for each in review(table, ColumnOptions()) if each.cautions}
    assert list(doubted) == [name]
    confirmed = ColumnOptions(**doubted[name][0].remedies[-1].changes)
    assert review(table, confirmed, [name])[0].cautions == ()


def test_another_sheet_as_the_validation_data():
    result = run("two_sheets.xlsx", validation_sheet="Validation")
    assert (len(result.development.outcome), result.n, result.cautions) == (200, 100, ())
    (other,) = asked("two_sheets.xlsx", "both to fit and", validation_sheet="Derivation")
    assert run("two_sheets.xlsx", **other).n == 200


def transport(tmp_path, version):
    frame = FRAME.rename(columns=lambda name: name[:8])
    pyreadstat.write_xport(frame, tmp_path / "a.xpt", file_format_version=version)
    return (tmp_path / "a.xpt").read_bytes()


# A row takes 40 bytes, so only version 8, which counts its rows, can tell that 800 are lost.
@pytest.mark.parametrize(("version", "lost"), [(5, 400 + 17), (5, 440), (8, 800)])
def test_a_transport_file_that_is_cut_short_is_refused(tmp_path, version, lost):
    with pytest.raises(PredimpError, match="cut short"):
        read_table(Upload("a.xpt", transport(tmp_path, version)[:-lost]))


def test_a_transport_file_with_two_data_sets_is_refused(tmp_path):
    one = transport(tmp_path, 5)
    assert len(read_table(Upload("a.xpt", one)).row_numbers) == 150
    with pytest.raises(PredimpError, match="holds 2 SAS data sets"):
        read_table(Upload("a.xpt", one + one[240:]))


def test_a_portable_file_is_refused_by_name(tmp_path):
    pyreadstat.write_por(FRAME[["age", "died"]].rename(columns=str.upper), tmp_path / "a.por")
    with pytest.raises(PredimpError, match="SPSS portable"):
        read_table(tmp_path / "a.por")


def test_a_password_is_named():
    with pytest.raises(PredimpError, match="protected by a password"):
        read_table(EXPORTS / "password.xlsx")


@pytest.mark.parametrize("file", ["base.sav", "base.dta"])
def test_an_encoding_may_be_spelt_as_python_does(file):
    table = read_table(EXPORTS.with_name("messy") / file, ReadOptions(encoding="utf_8"))
    assert_is_base(table, first_row=1)


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        ("x" * 5000, {}),
        ("a\0b", {}),
        (EXPORTS / "dates.csv", {"header_row": 10**30}),
        (EXPORTS / "two_sheets.xlsx", {"header_row": 1_000_000}),
        (EXPORTS / "dates.csv", {"categorical": [["a", "b"]]}),
        (io.BytesIO(), {}),
    ],
    ids=range(6),
)
def test_senseless_arguments_get_a_message(source, settings):
    with pytest.raises(PredimpError):
        compare(source, **USUAL | settings)
