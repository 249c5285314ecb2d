"""One clean study, and ways of saving and reading it."""

import io
from pathlib import Path

import openpyxl
import pandas as pd

from predimp_core.data.options import ReadOptions
from predimp_core.files.reading import Upload, read_table

MESSY = Path(__file__).parent / "messy"
BASE = (MESSY / "base.csv").read_text().splitlines()
NAMES = tuple(BASE[0].split(","))
FRAME = pd.read_csv(MESSY / "base.csv")


def read(lines, **options):
    content = "".join(line + "\n" for line in lines).encode()
    return read_table(Upload("study.csv", content), ReadOptions(**options))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def upload(book):
    file = io.BytesIO()
    book.save(file)
    return Upload("study.xlsx", file.getvalue())


def base_rows():
    return [list(NAMES), *FRAME.to_numpy().tolist()]


def assert_is_base(table, first_row=2):
    assert table.row_numbers[0] == first_row
    for name in ("age", "egfr", "troponin", "died"):
        assert table.column(name).values.tolist() == FRAME[name].tolist()
