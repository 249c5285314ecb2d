"""What is downloaded is exact, leads back to the file, and is harmless in a spreadsheet."""

import csv
from io import BytesIO, StringIO
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from report_cases import AWKWARD, PIMA, case, read

from predimp_core import PredimpError, compare, fitted_shape
from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.figures.models import shape_chart
from predimp_core.files.reading import Upload
from predimp_core.report import archive, csv_bytes, exhibits, table
from predimp_core.report.downloads import exhibit_file, write_file


def rows_of(content):
    return list(csv.reader(StringIO(content.decode("utf-8-sig"))))


@pytest.mark.parametrize("name", ["binary", "follow_up", "validated", "certain"])
def test_exported_risks_give_the_same_indices(name):
    result = case(name)
    if name == "follow_up":  # a model of the censoring would need the covariates
        data = result.development.table
        result = compare(data, settings=result.settings, censoring="independent", resamples=0)
    settings = result.settings
    again = compare(
        Upload("risks.csv", csv_bytes(patient_risks(result))),
        *("outcome", result.outcome.labels[1]),
        **{"old_risk": "old_risk", "new_risk": "new_risk", "resamples": 0},
        censoring=settings.censoring,
        **{"time": settings.time and "time", "horizon": settings.horizon},
        **{"thresholds": settings.thresholds, "cutoffs": settings.cutoffs},
    )
    expected = result.to_frame()["apparent"].to_dict()
    assert again.to_frame()["apparent"].to_dict() == pytest.approx(expected, abs=1e-10, nan_ok=True)


def test_risks_lead_back_to_spreadsheet_rows():
    data = read("pima")
    data.loc[0, "glu"] = np.nan
    upload = Upload("pima.csv", data.to_csv(index=False).encode())
    result = compare(upload, **PIMA, resamples=0, incomplete="exclude")
    risks = patient_risks(result)
    assert risks["row"].tolist() == list(range(3, 534))
    assert risks["outcome"].tolist() == data["type"][1:].tolist()
    follow_up = patient_risks(case("follow_up"))
    assert follow_up["time"].tolist() == read("rotterdam")["dtime"].tolist()


def test_each_class_has_a_risk():
    risks = patient_risks(case("classes")).filter(like="new_risk_")
    assert list(risks) == [f"new_risk_{label}" for label in case("classes").outcome.labels]
    assert risks.sum(axis=1).to_numpy() == pytest.approx(1)


def test_formulas_stay_text_and_numbers_stay_numbers():
    texts = ["=1+1", "+x", "-", "@a", " =b", "-2+3", "−0.5", "-1e-3", "+0.2", "歳", None]
    frame = pd.DataFrame({"=name": texts, "number": [-1.5] * 10 + [np.nan]})
    header, *rows = rows_of(csv_bytes(frame))
    assert header == ["'=name", "number"]
    assert [row[0] for row in rows] == [
        *("'=1+1", "'+x", "'-", "'@a", "' =b", "'-2+3"),
        *("-0.5", "-1e-3", "+0.2", "歳", ""),
    ]
    assert [row[1] for row in rows] == ["-1.5"] * 10 + [""]
    assert frame["=name"][0] == "=1+1"


def test_the_archive_holds_everything_and_no_formula():
    result = case("awkward")
    with ZipFile(BytesIO(archive(result))) as zipped:
        files = {name: zipped.read(name) for name in zipped.namelist()}
    assert {"report.html", "report.docx", "settings.json", "patient_risks.csv"} <= set(files)
    for exhibit in exhibits(result):
        for suffix in ("svg", "png", "csv") if exhibit.kind == "figure" else ("csv",):
            assert any(name.endswith(f"_{exhibit.key}.{suffix}") for name in files)
    sheets = [rows_of(content) for name, content in files.items() if name.endswith(".csv")]
    cells = {cell for sheet in sheets for row in sheet for cell in row}
    assert f"'{AWKWARD[1]}" in cells
    assert np.isfinite([float(cell) for cell in cells if cell.startswith(tuple("=+-@"))]).all()


def test_a_table_is_not_a_picture():
    with pytest.raises(PredimpError, match="cannot be saved as png"):
        exhibit_file(table(case("binary"), "flow"), "png")


def test_a_failed_write_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "report.html"
    write_file(path, b"first")
    write_file(path, b"second")
    monkeypatch.setattr("predimp_core.report.downloads.fsync", full)
    with pytest.raises(PredimpError, match="No space left"):
        write_file(path, b"third")
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [
        (path.name, b"second")
    ]


def test_a_control_character_in_a_name_leaves_the_svg_well_formed():
    name = "glu\x01\uffffcose"
    data = pd.read_csv(Path(__file__).parent / "reference/data/pima.csv").rename(
        columns={"glu": name}
    )
    result = compare(data, "type", old=["age"], new=["age", name], resamples=0)
    drawn = shape_chart(fitted_shape(result, name)).svg()
    assert b"glu cose" in drawn
    ElementTree.fromstring(drawn)
