"""Input past a stated limit is refused by name."""

import io
import zipfile

import pandas as pd
import pytest
from reading_cases import (
    assert_is_base,
    base_rows,
    read,
    upload,
    workbook,
)

from predimp_core import compare, limits
from predimp_core.data.options import ReadOptions
from predimp_core.errors import PredimpError
from predimp_core.files.reading import Upload, read_table


def test_too_many_bytes(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(PredimpError, match="limit is 400 MB"):
        read_table(tmp_path / "big.csv")


def test_too_many_rows():
    with pytest.raises(PredimpError, match="rows; the limit is 2,000,000"):
        read_table(Upload("long.csv", b"a,b\n" + b"1,2\n" * 2_100_000))


@pytest.mark.parametrize("columns", [limits.MAX_COLUMNS + 1, 1_000_000])
def test_too_many_columns(columns):
    with pytest.raises(PredimpError, match="columns; the limit is 20,000"):
        read([",".join(f"x{i}" for i in range(columns)), ",".join("1" * columns)])


def test_one_far_away_cell_is_refused_before_the_sheet_is_loaded():
    book = workbook(data=base_rows(), scratch=[["x"]])
    book["scratch"]["XFD1048576"] = 1
    with pytest.raises(PredimpError, match=r"row 1,048,576 .* limit") as refusal:
        read_table(upload(book))
    assert_is_base(read_table(upload(book), ReadOptions(**refusal.value.remedies[0].changes)))


def test_a_far_away_cell_that_is_only_formatted_costs_nothing():
    book = workbook(data=base_rows())
    book["data"]["XFD9000"].number_format = "0.0"
    assert_is_base(read_table(upload(book)))


def test_a_workbook_that_unpacks_too_large(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2 * limits.MEGABYTE)
    file = io.BytesIO(upload(workbook(data=base_rows())).content)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(3 * limits.MEGABYTE))
    with pytest.raises(PredimpError, match=r"Unpacked.* limit is 2 MB"):
        read_table(Upload("big.xlsx", file.getvalue()))


def test_an_analysis_too_large_for_the_memory_is_refused_unless_more_is_allowed(monkeypatch):
    limits.check_memory(1_000_000, 41, 2, 41)
    with pytest.raises(PredimpError, match=r"about 7.5 GB.*PREDIMP_MEMORY_GB=8"):
        limits.check_memory(1_000_000, 101, 2, 101)
    monkeypatch.setenv("PREDIMP_MEMORY_GB", "8")
    limits.check_memory(1_000_000, 101, 2, 101)
    small = pd.DataFrame({"y": [0, 1] * 20, "x": range(40)})
    for setting, words in (("1", "the limit is 1 GB"), ("plenty", "must be a whole number")):
        monkeypatch.setenv("PREDIMP_MEMORY_GB", setting)
        with pytest.raises(PredimpError, match=words):
            compare(small, "y", new=["x"])
