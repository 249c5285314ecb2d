import numpy as np
import pandas as pd
import pytest

from predimp_core.data.options import ColumnOptions, ReadOptions
from predimp_core.data.review import looks_like_time, review
from predimp_core.errors import PredimpError
from predimp_core.files.reading import Upload, read_table
from predimp_core.outcomes.column import binary_outcome, class_outcome, plain_event
from predimp_core.patients.selection import select_patients

NUMBERS = [str(value / 4) for value in range(1, 21)]


def column(cells, **options):
    return read_table(pd.DataFrame({"x": cells})).column("x", ColumnOptions(**options))


def labels(found):
    return [None if np.isnan(code) else found.levels[int(code)] for code in found.values]


def refusal(cells, **options):
    with pytest.raises(PredimpError) as caught:
        column(cells, **options)
    return caught.value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1 234,5", 1234.5),
        ("1\u202f234", 1234),
        ("1'234.5", 1234.5),
        ("1,234,567", 1234567),
        ("12,34,567", 1234567),
        ("1.234", 1.234),
        ("0,435", 0.435),
        ("−1.5", -1.5),
        ("＋６１．５", 61.5),
        (" .5 ", 0.5),
        ("1,5E-3", 0.0015),
        ("'12", 12),
        ('="12"', 12),
    ],
)
def test_ways_to_write_a_number(text, value):
    assert column([text, *NUMBERS]).values[0] == value


@pytest.mark.parametrize("text", ["10³", "1/2", "3-5", "1.2.3", "12 34", "5%", "1_000", "ND", "½"])
def test_text_that_is_not_one_number_stops(text):
    assert f'"{text}" (row 21)' in str(refusal([*NUMBERS, text]))


def test_many_distinct_numbers_read_as_few_do():
    values = np.arange(1, 3001) * 37 / 100
    cells = [f"{value:,.2f}".translate(str.maketrans(",.", ".,")) for value in values]
    cells[5], values[5] = "n/a", np.nan
    content = "x;y\n" + "".join(f"{cell};1\n" for cell in cells)
    found = read_table(Upload("a.csv", content.encode())).column("x")
    np.testing.assert_array_equal(found.values, values)


@pytest.mark.parametrize("content", [b"x;y\n1.286;0\n622;1\n", b'x,y\n"1,286",0\n622,1\n'])
def test_an_ambiguous_mark_is_asked_about(content):
    file = Upload("a.csv", content)
    with pytest.raises(PredimpError, match=r'"1.286" \(row 2\)') as caught:
        read_table(file).column("x")
    tables = [read_table(file, ReadOptions(**each.changes)) for each in caught.value.remedies]
    assert {table.column("x").values[0] for table in tables} == {1.286, 1286}


def test_a_second_mark_separates_thousands_only_among_large_numbers():
    assert column(["1,467", "856.5", *NUMBERS]).values[0] == 1467
    assert '"1,467" (row 1), where the mark could be' in str(refusal(["1,467", *NUMBERS]))
    table = read_table(pd.DataFrame({"x": ["1,467", *NUMBERS]}), ReadOptions(decimal=","))
    assert table.column("x").values[:2].tolist() == [1.467, 0.25]


@pytest.mark.parametrize("text", ["NK", "n/k", "Missing data"])
def test_not_known_is_missing_among_numbers(text):
    assert column([text, *NUMBERS]).missing.tolist() == [True] + [False] * 20


def test_two_typists_may_use_a_decimal_mark_each():
    found = column(["0.62", "1.467", "0,39", "1,783", *NUMBERS])
    assert found.values[:4].tolist() == [0.62, 1.467, 0.39, 1.783]
    assert "both the point and the comma" in found.notes[0]


@pytest.mark.parametrize("grades", [["+1", "+2", "+3"], ["weak", "strong"]])
def test_a_dash_below_grades_is_the_lowest_grade(grades):
    found = column(["-", *grades] * 10 + ["NA"])
    assert found.levels[0] == "-" and len(found.levels) == len(grades) + 1
    assert found.missing.sum() == 1


def test_alleles_of_several_letters_are_asked_about():
    assert "genotypes" in str(refusal(["Fy/Fy", "Fy/fy", "fy/fy", "Fy/del"]))


def test_garbled_letters_point_to_the_encoding():
    assert "encoding" in str(refusal(["−3".encode().decode("cp1252"), *NUMBERS]))


def test_other_columns_settle_an_ambiguous_mark():
    table = read_table(Upload("a.csv", b"x;y\n1.286;0,5\n622;1,5\n"))
    assert table.column("x").values.tolist() == [1286, 622]


def test_spellings_of_one_label_are_merged_and_shown():
    found = column(
        [
            "Stage II",
            "stage  ii",
            "ＳＴＡＧＥ　Ⅱ",
            "Stage II\u200b",
            "Stage II.",
            "Béta",
            "Be\u0301ta",
        ]
    )
    assert labels(found) == ["Stage II"] * 5 + ["Béta"] * 2
    assert '"stage ii"' in found.notes[0]


def test_genotypes_are_asked_about():
    cells = ["AA", "Aa", "aa", "Aa"]
    apart, together = refusal(cells).remedies
    kept = column(cells, **apart.changes)
    assert labels(kept) == cells
    assert kept.levels[kept.find_level("aa")] == "aa"
    assert len(column(cells, **together.changes).levels) == 1
    assert column(["I", "II", "ii", "II"]).levels == ("I", "II")


@pytest.mark.parametrize(
    "levels",
    [
        ("None", "Mild", "Moderate", "Severe"),
        ("-", "+", "++"),
        ("-", "±", "+"),
        ("-", "1+", "2+"),
        ("No", "Unknown", "Yes"),
        ("null", "present"),
        ("<=20", "20-50", ">50"),
        ("1", "2", "3a", "3b"),
        ("I", "II", "III", "IV", "V"),
        ("site 2", "site 10"),
        ("=1+1", "@home"),
    ],
)
def test_real_categories_are_kept_in_a_natural_order(levels):
    found = column(list(levels[::-1]) * 6)
    assert (found.kind, found.levels) == ("category", levels)
    assert not found.missing.any()


def test_dashes_and_unknown_are_missing_where_they_cannot_be_values():
    assert column(["-", "–", "unknown", *NUMBERS]).missing.sum() == 3
    assert labels(column(["F", "-", "M", "n.a."])) == ["F", None, "M", None]


def test_a_label_that_looks_missing_can_be_rescued():
    assert column(["NA", "EU"], replace={"x": {"NA": "America"}}).levels == ("America", "EU")


def test_reference_level():
    cells = ["a", *["b", "c"] * 6]
    assert column(cells).levels[0] == "b"
    chosen = column(cells, categorical={"x": "C"})
    assert (chosen.levels[0], labels(chosen)) == ("c", cells)
    assert column([1, 2, 3], categorical={"x": 2.0}).levels == ("2", "1", "3")
    assert 'no value "d"' in str(refusal(cells, categorical={"x": "d"}))


def test_detection_limits():
    cells = ["<0.1", "< 0,1", "≥50", *NUMBERS]
    settled = [column(cells, **remedy.changes) for remedy in refusal(cells).remedies]
    np.testing.assert_array_equal(
        [each.values[:3] for each in settled], [[0.05, 0.05, 50], [0.1, 0.1, 50], [np.nan] * 3]
    )
    assert '"<0.1" (row 1) was read as 0.05' in settled[0].notes[0]


def test_a_marker_that_is_mostly_below_its_limit_is_not_a_category():
    assert "limit" in str(refusal(["<0.01"] * 80 + ["0.02", "0.05", "0.3"] * 3))


@pytest.mark.parametrize(
    "cells",
    [
        ["6O", *NUMBERS],
        ["85 ng/L", *NUMBERS],
        ["None", *NUMBERS],
        [np.inf, -np.inf, 1.0, 2.0],
        [f"{number} kg" for number in NUMBERS],
        ["3+", *["0", "1", "2"] * 9],
    ],
)
def test_every_remedy_settles_its_error(cells):
    remedies = refusal(cells).remedies
    assert remedies
    for remedy in remedies:
        assert len(column(cells, **remedy.changes).values) == len(cells)


def test_corrections_are_recorded():
    found = column(["6O", "-99,0", *NUMBERS], replace={"x": {"6O": 60}}, missing={"x": [-99]})
    np.testing.assert_array_equal(found.values[:2], [60, np.nan])
    assert '"6O" (row 1) was read as "60"' in " ".join(found.notes)
    assert labels(column(["a", "b"], replace={"x": {"a": "b", "b": "a"}})) == ["b", "a"]


def test_percentages():
    found = column(["12.5%", "40 %", ""])
    assert (found.unit, found.values[:2].tolist()) == ("%", [12.5, 40])


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d.%m.%Y", "%d-%b-%y", "%b %d, %Y", "%m/%d/%y %H:%M"]
)
def test_dates(form):
    assert column(pd.date_range("2020-01-01", periods=30).strftime(form)).kind == "date"


def test_finding_a_level():
    assert [column([0, 1]).find_level(each) for each in (1, "1.0", True, "１", 2)] == [1] * 4 + [
        None
    ]
    assert [column([False, True]).find_level(each) for each in ("TRUE", 1, 0)] == [1, 1, 0]


def patients(others=(), options=None, **columns):
    table = read_table(pd.DataFrame(columns))
    return select_patients(table, ColumnOptions(**options or {}), "y", others)


def test_exclusions_add_up():
    found = patients(
        ["a", "b"],
        y=[None, None, 0, 1, 0, 1, 0],
        a=[None, "total", None, "1", "2", "3", "4"],
        b=[None, "u", None, None, "v", "w", "w"],
    )
    assert [(each.column, each.row_numbers.tolist(), each.blank) for each in found.exclusions] == [
        ("y", [1], True),
        ("y", [2], False),
        ("a", [3], False),
        ("b", [4], False),
    ]
    assert (found.positions.tolist(), found.rows_in_file) == ([4, 5, 6], 7)
    assert found.take(np.array([False, True, True])).columns["b"].levels == ("w",)


def test_no_complete_rows_names_the_columns():
    with pytest.raises(PredimpError, match='"b" is missing in 2 of 3'):
        patients(["a", "b"], y=[0, 1, 1], a=[None, 1, 2], b=[1, None, None])


def test_a_setting_spelt_differently_is_not_ignored():
    with pytest.raises(PredimpError, match="same column"):
        patients(["a"], {"categorical": {"A": None}}, y=[0, 1], a=[1, 2])


def test_the_event_is_assumed_only_where_it_is_plain():
    assert [plain_event(each) for each in (["0", "1"], ["YES", "no"], ["1", "2"])] == [
        "1",
        "YES",
        None,
    ]
    found = patients(y=["Dead", "Alive"] * 3)
    for event in (None, "Died"):
        with pytest.raises(PredimpError) as caught:
            binary_outcome(found, "y", event)
        assert [each.changes["event"] for each in caught.value.remedies] == ["Alive", "Dead"]
    event, *names = binary_outcome(found, "y", "dead")
    assert (event.tolist(), names) == ([True, False] * 3, ["Dead", "Alive"])


def test_a_third_outcome_value_can_be_left_out_or_merged():
    y = ["Alive"] * 5 + ["Lost"] + ["Dead"] * 4
    with pytest.raises(PredimpError, match="row 6") as caught:
        binary_outcome(patients(y=y), "y", "Dead")
    settled = [patients((), each.changes, y=y) for each in caught.value.remedies[:3]]
    events = [binary_outcome(each, "y", "Dead")[0] for each in settled]
    assert [(len(each), each.sum()) for each in events] == [(9, 4), (10, 5), (10, 4)]


def test_classes():
    codes, names = class_outcome(patients((), {"categorical": {"y": "3"}}, y=[1, 2, 3] * 3), "y")
    assert (codes[:3].tolist(), names) == ([1, 2, 0], ("3", "1", "2"))
    with pytest.raises(PredimpError, match=r'"c" \(1 patient: row 7\)'):
        class_outcome(patients(y=[*"ababab", "c"]), "y")
    with pytest.raises(PredimpError, match="measurement"):
        class_outcome(patients(y=NUMBERS), "y")


def test_review_reports_faults_without_raising():
    frame = pd.DataFrame(
        {"good": NUMBERS, "bad": ["6O", *NUMBERS[1:]], "sex": ["M", "F", "F", None] * 5, "no": None}
    )
    good, bad, sex, empty = review(read_table(frame), ColumnOptions())
    assert (good.kind, sum(good.counts), good.median) == ("number", 20, 2.625)
    assert (bad.kind, "6O" in str(bad.error)) == ("unreadable", True)
    assert (sex.reference, sex.missing, sex.bars, sex.counts) == ("F", 5, ("F", "M"), (10, 5))
    assert empty.missing == 20


def test_follow_up_time_is_told_from_age():
    names = ["age_years", "Age (years)", "years", "pack_years", "FollowUpDays", "dtime", "weight"]
    frame = pd.DataFrame(dict.fromkeys(names, np.arange(20.0)) | {"year": np.arange(2000, 2020)})
    assert looks_like_time(read_table(frame)) == ["FollowUpDays", "dtime", "years"]
