from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from reading_cases import (
    BASE,
    FRAME,
    MESSY,
    NAMES,
    assert_is_base,
    base_rows,
    read,
    upload,
    workbook,
)

from predimp_core.data.options import ColumnOptions, ReadOptions
from predimp_core.errors import PredimpError
from predimp_core.files.reading import Upload, read_table


def test_assumptions_are_reported_and_read_the_same_when_given_back():
    table = read_table(MESSY / "semicolon_decimal_comma.csv")
    assumed = table.assumed
    assert (assumed.separator, assumed.decimal, assumed.header_row) == (";", ",", 1)
    assert_is_base(read_table(MESSY / "semicolon_decimal_comma.csv", assumed))
    assert read_table(table) is table


def test_preview_shows_cells_as_typed_beside_their_row_numbers():
    preview = read_table(MESSY / "title_rows.csv").preview(4)
    assert preview.index.tolist() == [5, 6, 7, 8]
    assert preview.loc[8, "egfr"] == "46.0"


def test_rows_keep_their_numbers_past_blank_lines_and_line_breaks_in_cells():
    table = read(["a,note,b", '1,"two', 'lines, with, commas",2', "", ",,", "3,,4"])
    assert table.row_numbers.tolist() == [2, 5]


@pytest.mark.parametrize(
    "above",
    [
        ["Cohort A, B, C and D, exported by the registry, final, checked"],
        ["Exported,2024-01-05", "Patients,150", ""],
        ["Patient,Demographics,Demographics,Tumour,Blood,Blood,Outcome"],
        [",Demographics,,,Blood,,"],
        ["", "", "# comment; with; semicolons"],
    ],
)
def test_text_above_the_header_is_skipped(above):
    table = read([*above, *BASE])
    assert table.names == NAMES
    assert_is_base(table, first_row=len(above) + 2)


def test_export_details_above_a_narrow_table():
    table = read(["Exported by,registry", "Year,2024", "", "marker,died", *["1.5,0", "2.5,1"] * 6])
    assert table.names == ("marker", "died")


@pytest.mark.parametrize(
    "header",
    [
        ["patient_id,age,sex,stage,Blood,,died", ",years,,,egfr,troponin,"],
        ["patient_id,Baseline,,,Blood,,died", ",age,sex,stage,egfr,troponin,"],
    ],
)
def test_merged_header_cells(header):
    table = read([*header, *BASE[1:]])
    assert table.names == NAMES
    assert_is_base(table, first_row=3)


@pytest.mark.parametrize(
    "below", [["Source: registry, 2024"], ["", "* eGFR, in mL/min", "NA: not measured"], ["\x1a"]]
)
def test_footnotes_are_not_patients(below):
    assert_is_base(read([*BASE, *below]))


def test_the_last_patients_of_a_sorted_file_are_not_footnotes():
    table = read(["died,group,x,y", *["no,a,1,2"] * 120, *["yes,b,,"] * 10])
    assert len(table.row_numbers) == 130


def test_a_first_patient_below_the_detection_limit_is_not_a_units_row():
    table = read(["marker,died", "<0.1,yes", *["1.5,no", "2.5,yes"] * 6])
    assert len(table.row_numbers) == 13


def test_a_semicolon_in_every_row_of_a_comma_file():
    assert_is_base(read([BASE[0] + ",codes", *(line + ",I21;E11" for line in BASE[1:])]))


@pytest.mark.parametrize("separator", ["\t", " "])
def test_tables_written_by_r_with_row_names(separator):
    rows = [f"{number},{line}" for number, line in enumerate(BASE[1:], 1)]
    assert_is_base(read([line.replace(",", separator) for line in [BASE[0], *rows]]))


def test_quotes_after_a_space():
    table = read(['a, b, c', '1, "x, y", 2', '3, "z", 4'])  # fmt: skip
    assert table.column("b").levels == ("x, y", "z")


def test_empty_cells_left_off_the_end_of_rows():
    table = read([BASE[0] + ",notes", BASE[1] + ",seen twice", *BASE[2:]])
    assert_is_base(table)
    assert "left off" in table.notes[0]


@pytest.mark.parametrize(
    ("header_end", "row_end"), [("", ""), ("", ","), (",,", ",,"), (",notes", ",")]
)
def test_an_unquoted_decimal_comma_never_shifts_a_row(header_end, row_end):
    rows = [line + row_end for line in BASE[1:]]
    rows[129] = rows[129].replace(".", ",", 1)
    with pytest.raises(PredimpError, match="Row 131"):
        read([BASE[0] + header_end, *rows])


def test_a_lost_separator_never_shifts_a_row():
    with pytest.raises(PredimpError, match=r"Row 10 .* 6 cells"):
        read([*BASE[:9], BASE[9].replace(",", "", 1), *BASE[10:]])


def test_unquoted_decimal_commas_in_every_row():
    with pytest.raises(PredimpError, match="Row 2"):
        read([BASE[0], *(line.replace(".", ",") for line in BASE[1:])])


@pytest.mark.parametrize("closed_in", [None, 21, 60])
def test_an_open_quotation_mark_never_swallows_patients(closed_in):
    lines = [BASE[0] + ",notes", *(line + ",fine" for line in BASE[1:])]
    lines[20] = BASE[20] + ',"unwell'
    if closed_in:
        lines[closed_in] += '"'
    with pytest.raises(PredimpError, match="quotation mark opens in row 21"):
        read(lines)


def test_overrides():
    lines = ["код|исход", "а|б", "1|да", "2|нет"]
    table = read_table(
        Upload("x", "\n".join(lines).encode("cp1251")),
        ReadOptions(encoding="cp1251", separator="|", header_row=2),
    )
    assert table.names == ("а", "б")
    assert table.column("б").levels == ("да", "нет")


@pytest.mark.parametrize(
    ("options", "words"),
    [({"separator": "ab"}, "separator"), ({"header_row": 900}, "Row 900")],
)
def test_impossible_overrides(options, words):
    with pytest.raises(PredimpError, match=words):
        read(BASE, **options)


@pytest.mark.parametrize("separator", [";", "\t"])
def test_japanese_text_with_other_separators(separator):
    text = (MESSY / "shift_jis.csv").read_text(encoding="cp932").replace(",", separator)
    assert read_table(Upload("a.txt", text.encode("cp932"))).column("死亡").levels == (
        "なし",
        "あり",
    )


@pytest.mark.parametrize("word", ["Age ≥65", "TNF-α", "Décès", "µg/L", "β2", "Größe", "男", "věk"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_one_unusual_word_in_a_unicode_file_is_read_as_typed(word, encoding):
    text = "".join([f"id,died,{word}\r\n", *(f"{i},{i % 2},0.{i}\r\n" for i in range(200))])
    assert read_table(Upload("a.csv", text.encode(encoding))).names == ("id", "died", word)


def test_an_unknown_encoding_is_named():
    with pytest.raises(PredimpError, match="klingon"):
        read_table(MESSY / "base.csv", ReadOptions(encoding="klingon"))


def test_column_names():
    table = read(["Patient ID,egfr,,x,x", "1,2,3,4,5", "2,3,4,5,6"])
    assert table.names == ("Patient ID", "egfr", "(column 3)", "x (column 4)", "x (column 5)")
    assert table.column("patient_id").values.tolist() == [1, 2]
    assert table.column("x (column 5)").values.tolist() == [5, 6]
    with pytest.raises(PredimpError, match='Did you mean "egfr"'):
        table.column("gfr")


@pytest.mark.parametrize(
    "source",
    [
        "no such file.csv",
        MESSY,
        [1, 2],
        Upload("a.pdf", b"%PDF-1.7 ..."),
        Upload("a.xls", b"<html><table>"),
        Upload("a.xls", b"\xd0\xcf\x11\xe0" + bytes(600)),
        Upload("a.sav", (MESSY / "base.sav").read_bytes()[:400]),
        Upload("a.dta", (MESSY / "base.dta").read_bytes()[:400]),
    ],
)
def test_unreadable_sources(source):
    with pytest.raises(PredimpError, match=r"cannot be read|must be"):
        read_table(source)


def test_a_damaged_spss_file_never_ends_the_program():
    content = bytearray((MESSY / "base.sav").read_bytes())
    content[180] = 255
    with pytest.raises(PredimpError, match="cannot be read as SPSS"):
        read_table(Upload("a.sav", bytes(content)))


def test_workbook_cells_of_every_type():
    rows = [[None, "n", "when", "flag"]]
    rows += [[None, i + 0.5, date(2020, 1, i + 1), i % 2 == 0] for i in range(20)]
    rows[3][1], rows[4][1] = "#DIV/0!", "7,25"
    table = read_table(upload(workbook(data=[[], [], *rows])))
    numbers = table.column("n")
    assert table.assumed.header_row == 3
    np.testing.assert_array_equal(numbers.values[:4], [0.5, 1.5, np.nan, 7.25])
    assert '"#DIV/0!" (row 6)' in numbers.cautions[0].text
    assert table.column("when").kind == "date"
    assert table.column("flag").levels == ("False", "True")


def test_choice_of_sheet():
    rows = base_rows()
    file = upload(workbook(notes=[["Read me"]], first=rows[:61], second=rows))
    table = read_table(file)
    assert (table.assumed.sheet, table.sheets) == ("first", ("notes", "first", "second"))
    assert {"sheet": "second"} in [remedy.changes for remedy in table.cautions[0].remedies]
    chosen = read_table(file, ReadOptions(sheet="Second"))
    assert_is_base(chosen)
    assert not chosen.cautions
    with pytest.raises(PredimpError, match='no sheet "third"'):
        read_table(file, ReadOptions(sheet="third"))


def test_spss_labels_keep_their_order_and_codes(tmp_path):
    frame = pd.DataFrame({"smoker": [1.0, 2, 3] * 4, "pain": np.arange(12.0) % 11})
    pyreadstat.write_sav(
        frame,
        tmp_path / "a.sav",
        column_labels={"smoker": "Smoking status"},
        variable_value_labels={
            "smoker": {1: "Yes", 2: "Quit", 3: "No"},
            "pain": {0: "None", 10: "Worst"},
        },
    )
    table = read_table(tmp_path / "a.sav")
    smoker = table.column("smoker")
    assert smoker.levels == ("Yes", "Quit", "No")
    assert smoker.find_level(3) == 2
    assert table.descriptions == {"smoker": "Smoking status"}
    assert table.column("pain").values.tolist() == frame["pain"].tolist()
    as_codes = table.column("smoker", ColumnOptions(numeric=["smoker"]))
    assert as_codes.values.tolist() == frame["smoker"].tolist()


@pytest.mark.parametrize("kind", ["xpt", "zsav", "old dta"])
def test_other_statistical_formats(tmp_path, kind):
    path = tmp_path / "data"
    if kind == "xpt":
        pyreadstat.write_xport(FRAME, path)
    elif kind == "zsav":
        pyreadstat.write_sav(FRAME, path, compress=True)
    else:
        FRAME.to_stata(path, version=114)
    assert_is_base(read_table(path), first_row=1)


def test_long_files_are_read_in_batches(monkeypatch):
    monkeypatch.setattr("predimp_core.files.statistical._BATCH_CELLS", 350)
    monkeypatch.setattr("predimp_core.files.workbooks._BATCH_CELLS", 70)
    assert read_table(MESSY / "base.sav").column("egfr").values.tolist() == FRAME["egfr"].tolist()
    assert_is_base(read_table(MESSY / "cover_sheet.xlsx"), first_row=4)


def test_data_frame_types():
    frame = pd.DataFrame(
        {
            2019: pd.array([1, None, 3], "Int64"),
            "grade": pd.Categorical(["low", None, "high"], ["low", "unused", "high"]),
            "flag": pd.array([True, None, False], "boolean"),
            "mixed": [1, "2.5", None],
            "when": pd.to_datetime(["2020-01-01", None, "2020-01-01"]),
            "stay": pd.to_timedelta(["36h", None, "24h"]),
        },
        index=[7, 7, 2],
    )
    table = read_table(frame)
    expected = {"2019": [1, np.nan, 3], "grade": [0, np.nan, 1], "flag": [1, np.nan, 0]}
    expected |= {"mixed": [1, 2.5, np.nan], "stay": [1.5, np.nan, 1], "when": [0, np.nan, 0]}
    for name, values in expected.items():
        np.testing.assert_array_equal(table.column(name).values, values)
    assert table.column("when").kind == "date"
    assert table.row_numbers.tolist() == [1, 2, 3]


def test_corrections_never_change_the_data_frame():
    frame = pd.DataFrame({"x": [1.0, 999.0]})
    read_table(frame).column("x", ColumnOptions(missing={"x": [999]}))
    assert frame["x"].tolist() == [1, 999]


def test_rows_left_in_one_cell_are_named_as_the_cause():
    with pytest.raises(PredimpError, match="Text to Columns"):
        read_table(upload(workbook(data=[[line] for line in BASE]))).column("died")


def test_a_footnote_may_hold_many_commas():
    assert_is_base(read([*BASE, "Note: age in years, eGFR in mL/min, stage by TNM, 1 = died"]))
