"""CSV, TSV and their relatives. Rows are numbered as a spreadsheet would number them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from predimp_core.data.cells import Cells
from predimp_core.data.numerals import parse_numeral
from predimp_core.data.options import ReadOptions
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError
from predimp_core.files.layout import HEAD_ROWS, Row, build_table, find_header
from predimp_core.limits import (
    MAX_COLUMNS,
    MAX_LINE_CHARACTERS,
    MAX_ROWS,
    check_limit,
    check_shape,
)
from predimp_core.text.phrases import counted, in_rows, quoted

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp932"]
# In order of preference: a comma may well be a decimal mark, and a space part of a label.
SEPARATORS = ("\t", ";", ",", "|", " ")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_SNIFFED_CHARACTERS = 1_000_000


def read_delimited(name: str, content: bytes, options: ReadOptions) -> Table:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    try:
        return _read(name, content, options)
    except csv.Error:
        raise PredimpError(
            f"The file {name} has a cell longer than the limit of {MAX_LINE_CHARACTERS:,} "
            "characters. Look for a quotation mark that is never closed."
        ) from None


def _read(name: str, content: bytes, options: ReadOptions) -> Table:
    ends = max(content.count(b"\n"), content.count(b"\r") if b"\r" in content else 0)
    lines = ends + (not content[-2:].rstrip(b"\0").endswith((b"\n", b"\r")))
    if lines > MAX_ROWS + HEAD_ROWS:
        check_shape(f"The file {name}", lines - 1, 1)
    text, encoding = _decode(name, content, options.encoding)
    # Excel hides this line, so it takes no row number.
    hint = _SEPARATOR_HINT.match(text)
    if hint:
        text = text[hint.end() :]
    separator = _stated(options.separator or (hint and hint[1])) or _find_separator(text)
    for line in islice(_LINE.finditer(text, 0, 4 * MAX_LINE_CHARACTERS), HEAD_ROWS):
        if (columns := text.count(separator, *line.span()) + 1) > 2 * MAX_COLUMNS:
            check_shape(f"A row of {name}", 1, columns)
        length = line.end() - line.start()
        check_limit(f"A row of {name}", length, MAX_LINE_CHARACTERS, "characters", "Is it a table?")

    head = list(islice(_records(text, separator), max(HEAD_ROWS, options.header_row or 0)))
    header = find_header(name, head, options.header_row)
    body = [row for row in head[header + 1 :] if "".join(row).strip()]
    usual = Counter(map(len, body or [head[header]])).most_common(1)[0][0]
    if _has_row_names(head[header], body, quoted_or_tabbed=separator != "," or text[0] == '"'):
        head[header] = ["", *head[header]]
    width = max(usual, len(head[header]))
    check_shape(f"The file {name}", lines - header - 1, width)

    cells, lengths = _read_body(name, text, separator, head, header, width)
    if len(cells[0]) + header + 1 < lines and '"' in text:
        _check_quotes(name, cells, separator, header)
    used = options.model_copy(update={"encoding": encoding, "separator": separator, "sheet": None})
    table = build_table(name, head, header, cells, used)
    return _check_lengths(table, lengths[table.row_numbers - header - 2], len(head[header]), usual)


def _decode(name: str, content: bytes, stated: str | None) -> tuple[str, str]:
    encoding = stated or chardet.detect(
        content, include_encodings=ENCODINGS, max_bytes=len(content) + 1, compat_names=False
    ).get("encoding")
    try:
        return content.decode(encoding or "").removeprefix("\ufeff"), str(encoding)
    except (LookupError, ValueError):
        problem = (
            f"in the encoding {quoted(stated)}. Name another"
            if stated
            else 'as text or as an Excel, SPSS, Stata or SAS file. Save it as "CSV UTF-8", or name '
            "its encoding"
        )
        raise PredimpError(
            f"The file {name} cannot be read {problem}, such as utf-8, cp932, cp1251 or gbk."
        ) from None


def _stated(separator: str | None) -> str | None:
    if not separator:
        return None
    character = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(character) != 1 or not character.isascii() or character in '"\r\n\0':
        raise PredimpError(
            f"{quoted(separator)} cannot be the separator. Give one character, or the word tab."
        )
    return character


def _records(text: str, separator: str) -> Iterator[list[str]]:
    lines = (line[0] for line in _LINE.finditer(text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_separator(text: str) -> str:
    """Of the separators that split the rows evenly, the one that frees the most numbers."""
    start = text[:_SNIFFED_CHARACTERS]
    evenness: dict[str, float] = {}
    numbers = {}
    for separator in SEPARATORS:
        if separator not in start or (separator == " " and max(evenness.values(), default=0) > 0.3):
            continue
        rows = [row for row in islice(_records(start, separator), HEAD_ROWS) if any(row)]
        lengths = Counter(len(row) for row in rows if len(row) > 1)
        agreeing = max(lengths.values(), default=0) + lengths.total()
        evenness[separator] = agreeing / (2 * len(rows) or 1)
        cells = (cell for row in rows[len(rows) // 2 :][:5] for cell in row[:50])
        numbers[separator] = sum(len(cell) for cell in cells if parse_numeral(cell))
    enough = max(0.8 * max(evenness.values(), default=0), 0.1)
    even = [separator for separator in evenness if evenness[separator] >= enough]
    return max(even, key=lambda each: (numbers[each], evenness[each]), default=",")


def _has_row_names(names: Row, body: list[list[str]], quoted_or_tabbed: bool) -> bool:
    """R's write.table gives no heading to its first column."""
    return (
        quoted_or_tabbed
        and len(body) > 1
        and all(len(row) == len(names) + 1 for row in body)
        and 2 * sum(bool(row[-1].strip()) for row in body) > len(body)
        and len({row[0] for row in body}) == len(body)
    )


def _read_body(
    name: str, text: str, separator: str, head: list[list[str]], header: int, width: int
) -> tuple[list[Cells], np.ndarray]:
    """The columns below the header, and the number of cells that each row was written with."""
    spaced_quotes = '"' in text and f'{separator} "' in text
    if not spaced_quotes and separator != " ":
        lines = _LINE.finditer(text)
        next(islice(csv.reader((line[0] for line in lines), delimiter=separator), header, None))
        first = next(lines, None)
        start = len(text[: first.start() if first else None].encode())
        try:
            cells = _parse(memoryview(text.encode())[start:], separator, width)
            return cells, np.full(len(cells[0]), width)
        except pa.ArrowInvalid:
            pass
    # Rows of unequal length are squared off first, which is several times slower.
    squared = io.StringIO()
    writer = csv.writer(squared, delimiter=separator)
    lengths = []
    for number, row in enumerate(islice(_records(text, separator), header + 1, None), header + 2):
        if len(row) > width and "".join(row[width:]).strip():
            raise _misaligned(name, [number], len(row), len(head[header]))
        lengths.append(len(row))
        writer.writerow(row[:width] + [""] * (width - len(row)))
    return _parse(squared.getvalue().encode(), separator, width, whole=True), np.array(lengths, int)


def _parse(
    content: bytes | memoryview, separator: str, width: int, whole: bool = False
) -> list[Cells]:
    if not content:
        return [Cells(text=pa.array([], pa.string()))] * width
    names = [str(position) for position in range(width)]
    block_size = len(content) + 1 if whole else max(1 << 22, 2000 * width)
    table = arrow_csv.read_csv(
        pa.BufferReader(content),
        arrow_csv.ReadOptions(column_names=names, block_size=block_size),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    return [Cells(text=column) for column in table.columns]


def _check_quotes(name: str, columns: list[Cells], separator: str, header: int) -> None:
    """A quotation mark that is never closed would swallow the patients below it."""
    for cells in columns:
        broken = pc.match_substring_regex(cells.text, r"[\r\n]").fill_null(False)
        positions = np.flatnonzero(broken.to_numpy(zero_copy_only=False))
        for position, cell in zip(positions, cells.take(positions).shown(), strict=True):
            pieces = cell[:_SNIFFED_CHARACTERS].split(separator)
            # Prose has a space after its commas, and seldom a bare number between two.
            bare = any(piece[:1] != " " and parse_numeral(piece) for piece in pieces[1:-1])
            lines = cell.count("\n") or cell.count("\r")
            many_rows = lines > 10 and cell.count(separator) >= (lines - 1) * (len(columns) - 1)
            if len(pieces) >= len(columns) and (bare or many_rows):
                raise PredimpError(
                    f"A quotation mark opens in row {position + header + 2} of {name} and takes "
                    "in the rows below it. Close it or remove it."
                )


def _check_lengths(table: Table, lengths: np.ndarray, headings: int, usual: int) -> Table:
    """A cell too many or too few may have shifted a row's values into the wrong columns."""
    if (lengths == headings).all():
        return table
    last = max((position for position, text in enumerate(table.headings) if text), default=0)
    last_blank = table.cells[last].blank()
    often_blank = last_blank.mean() > 0.25
    shifted = np.zeros(len(lengths), bool)
    for position in range(last + 1, len(table.cells)):
        shifted |= ~table.cells[position].blank() & ((lengths > usual) | (position >= headings))
    if often_blank:
        shifted |= (lengths > max(usual, headings)) & ~last_blank
    short = (lengths <= last) & (lengths > 1)
    if not often_blank:
        shifted |= short
    if shifted.any():
        raise _misaligned(table.name, table.row_numbers[shifted], lengths[shifted][0], headings)
    if not short.any():
        return table
    note = f"Cells left off the end of {in_rows(table.row_numbers[short])} were taken as blank."
    return replace(table, notes=(*table.notes, note))


def _misaligned(name: str, rows: list[int] | np.ndarray, cells: int, headings: int) -> PredimpError:
    cause = (
        "A decimal comma or a comma in a text, without quotation marks round it, does this."
        if cells > headings
        else "A separator may be missing, a quotation mark left open, or the file cut short."
    )
    others = f" The same goes for {in_rows(rows[1:])}." if len(rows) > 1 else ""
    return PredimpError(
        f"Row {rows[0]} of {name} has {counted(cells, 'cell')}, but there are {headings} column "
        f"names, so its values may be in the wrong columns.{others} {cause} Correct the file."
    )
