"""Excel workbooks."""

import io
import zipfile
import zlib
from dataclasses import replace
from itertools import islice
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from predimp_core import limits
from predimp_core.data.cells import Cells, cells_from_objects
from predimp_core.data.labels import label_key
from predimp_core.data.options import ReadOptions
from predimp_core.data.table import Table, sheet_remedies
from predimp_core.errors import Caution, PredimpError
from predimp_core.files.layout import HEAD_ROWS, build_table, find_header
from predimp_core.files.sheet_features import Survey, fill_merged, settle_hidden, survey
from predimp_core.text.phrases import named, quoted

_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_BATCH_CELLS = 500_000
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, OSError, EOFError)


def read_workbook(name: str, content: bytes, options: ReadOptions) -> Table:
    protected = PredimpError(
        f"The workbook {name} is protected by a password. Save a copy without one."
    )
    try:
        return _read(name, content, options)
    except PasswordError:
        raise protected from None
    except (*_DAMAGE, KeyError, RuntimeError):
        if _ENCRYPTED in content:
            raise protected from None
        raise PredimpError(
            f"The file {name} cannot be read as an Excel workbook. It may be damaged or only "
            "partly copied. Open it in Excel and save it again as .xlsx or CSV."
        ) from None


def _read(name: str, content: bytes, options: ReadOptions) -> Table:
    archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
    parts = _sheet_parts(name, archive) if archive else {}
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    worksheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    sheets = tuple(each.name for each in worksheets)
    candidates = [each.name for each in worksheets if each.visible == SheetVisibleEnum.Visible]
    if options.sheet is not None:
        candidates = [_named_sheet(name, sheets, options.sheet)]

    surveys = {}
    for sheet in candidates or sheets:
        surveys[sheet] = Survey()
        if archive:
            with archive.open(parts[sheet]) as part:
                surveys[sheet] = survey(part, f"Sheet {quoted(sheet)} of {name}", sheet, sheets)

    def load(sheet: str) -> CalamineSheet:
        return workbook.get_sheet_by_name(sheet, load_merged_cells=surveys[sheet].may_merge)

    shapes = {sheet: each.shape for sheet, each in surveys.items()}
    for sheet in (sheet for sheet, each in surveys.items() if each.shape == (0, 0)):
        loaded = load(sheet)
        shapes[sheet] = (loaded.height, loaded.width)
    chosen, rivals = _choose_sheet(name, shapes)

    used = options.model_copy(update={"sheet": chosen, "encoding": None, "separator": None})
    loaded = load(chosen)
    try:
        table = replace(_read_sheet(name, loaded, used), sheets=sheets)
    except PredimpError as error:
        if others := [sheet for sheet in sheets if sheet != chosen]:
            message = f"{error} Sheet {quoted(chosen)} was read, not {named(others, last='or')}."
            raise PredimpError(message, sheet_remedies(others)) from None
        raise
    if surveys[chosen].may_merge and loaded.start:
        table = fill_merged(table, loaded.merged_cell_ranges, loaded.start[1])
    table = settle_hidden(table, surveys[chosen].hidden, options.hidden_rows)
    if len(sheets) > 1:
        notes = (f"Sheet {quoted(chosen)} was read.", *table.notes)
        table = replace(table, notes=notes, workbook=content)
    if rivals:
        caution = Caution(
            f"Only sheet {quoted(chosen)} was analysed, but the workbook also has a table on "
            f"{named(rivals)}. Choose the sheet that holds your patients.",
            sheet_remedies([chosen, *rivals]),
        )
        table = replace(table, cautions=(caution,))
    return table


def _choose_sheet(name: str, shapes: dict[str, tuple[int, int]]) -> tuple[str, list[str]]:
    """The largest table, or an earlier one like it; and the others that might hold patients."""
    sizes = {sheet: rows * columns for sheet, (rows, columns) in shapes.items()}
    if not any(sizes.values()):
        subject = f"Sheet {named(list(sizes))} of" if len(sizes) == 1 else "The workbook"
        raise PredimpError(f"{subject} {name} is empty. Save or export the data again.")
    largest = max(sizes, key=lambda sheet: sizes[sheet])
    large = [sheet for sheet, size in sizes.items() if size >= sizes[largest] / 5]
    chosen = next(sheet for sheet in large if shapes[sheet][1] == shapes[largest][1])
    return chosen, [sheet for sheet in large if sheet != chosen]


def _named_sheet(name: str, sheets: tuple[str, ...], wanted: str) -> str:
    for sheet in sorted(sheets, key=lambda sheet: sheet != wanted):
        if label_key(sheet) == label_key(wanted):
            return sheet
    raise PredimpError(
        f"There is no sheet {quoted(wanted)} in {name}. Choose {named(sheets, 12, 'or')}.",
        sheet_remedies(sheets),
    )


def _sheet_parts(name: str, archive: zipfile.ZipFile) -> dict[str, str]:
    """The file in the archive that holds each sheet."""
    unpacked = sum(entry.file_size for entry in archive.infolist())
    limits.check_bytes(f"Unpacked, the workbook {name}", unpacked, limits.MAX_UNPACKED_BYTES)
    if "xl/workbook.xml" not in archive.namelist():
        raise PredimpError(
            f"The file {name} cannot be read: it is a zip archive, or a kind of document other "
            "than an .xlsx workbook. Unpack it, or save it as .xlsx or CSV."
        )
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {each.get("Id"): each.get("Target", "") for each in relations}
    return {
        sheet.attrib["name"]: str(PurePosixPath("/xl") / targets[value]).lstrip("/")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for attribute, value in sheet.attrib.items()
        if attribute.endswith("}id") and value in targets
    }


def _read_sheet(name: str, sheet: CalamineSheet, options: ReadOptions) -> Table:
    if sheet.start is None:
        raise PredimpError(f"The file {name} is empty. Save or export the data again.")
    rows = sheet.iter_rows(preserve_errors=True)
    first = list(islice(rows, max(sheet.start[0] + HEAD_ROWS, options.header_row or 0)))
    head = [_cells(row).shown() for row in first]
    header = find_header(name, head, options.header_row)
    batches = [_columns(first[header + 1 :], sheet.width)]
    while batch := list(islice(rows, _BATCH_CELLS // sheet.width + 1)):
        batches.append(_columns(batch, sheet.width))
    columns = [_joined(pieces) for pieces in zip(*batches, strict=True)]
    return build_table(name, head, header, columns, options)


def _cells(values: Any) -> Cells:
    return cells_from_objects([each.value if type(each) is CellError else each for each in values])


def _columns(rows: list[Any], width: int) -> list[Cells]:
    return [_cells(values) for values in (zip(*rows, strict=True) if rows else [()] * width)]


def _joined(pieces: tuple[Cells, ...]) -> Cells:
    numbers = text = None
    if any(piece.numbers is not None for piece in pieces):
        numbers = np.concatenate(
            [np.full(len(p), np.nan) if p.numbers is None else p.numbers for p in pieces]
        )
    if any(piece.text is not None for piece in pieces):
        text = pa.chunked_array(
            [pa.nulls(len(p), pa.string()) if p.text is None else p.text for p in pieces]
        )
    return Cells(numbers, text)
