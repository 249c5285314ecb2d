"""Find the table on a sheet: its header, and the titles, units and footnotes round it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from predimp_core.data.cells import Cells
from predimp_core.data.labels import MISSING, label_key, tidy
from predimp_core.data.numerals import Mark, Notation, marks_shown, parse_numeral
from predimp_core.data.options import ReadOptions
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError
from predimp_core.limits import check_shape
from predimp_core.text.phrases import in_rows, named, quoted

Row = Sequence[str]
HEAD_ROWS = 100
# The layout of a very wide table shows well enough in its first columns.
_COLUMNS_INSPECTED = 100
_MOST_TITLES = 12
_MOST_FOOTNOTES = 50


def find_header(name: str, head: Sequence[Row], stated_row: int | None) -> int:
    """The position of the row of column names among a sheet's first rows."""
    rows = [[cell.strip() for cell in row[:_COLUMNS_INSPECTED]] for row in head]
    filled = [sum(map(bool, row)) for row in rows]
    if stated_row is not None:
        if stated_row > len(rows) or not filled[stated_row - 1]:
            raise PredimpError(
                f"Row {stated_row} of {name} is empty, so it cannot hold the column names."
            )
        return stated_row - 1
    if not any(filled):
        raise PredimpError(f"The file {name} is empty. Save or export the data again.")
    if (below := _below_comments(rows)) is not None:
        return below
    header = next(position for position, count in enumerate(filled) if 2 * count > max(filled))
    # Export details or group names may come first; the names of the columns are more numerous.
    numeric = _numeric_columns(rows[header + 1 :])
    for position in range(header + 1, min(header + _MOST_TITLES, (len(rows) + 1) // 2)):
        names, so_far = set(rows[position]) - {""}, set(rows[header]) - {""}
        after_gap = not filled[position - 1] and any(filled[header + 1 : position])
        if len(names) + (after_gap and not names & so_far) > len(so_far):
            above_numbers = [cell for i, cell in enumerate(rows[position]) if cell and i in numeric]
            words = sum(map(_is_word, above_numbers))
            if 2 * words > len(above_numbers) and not _recurs(rows[position], rows[position + 1 :]):
                header = position
    return header


def _below_comments(rows: Sequence[Row]) -> int | None:
    """The first row without a leading #, if it holds names. They may be the ones with the #."""
    marks = [
        (at, row[0][:1] in ("#", "!") and row[0] != "#") for at, row in enumerate(rows) if any(row)
    ]
    first = next((at for at, comment in marks if not comment), None)
    if first is None or not marks[0][1]:
        return None
    row, body = rows[first], rows[first + 1 :]
    full = sum(map(bool, row)) >= max((sum(map(bool, each)) for each in body), default=0)
    return first if full and _numeric_columns(body) and _is_annotation(row, body) else None


def _is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not (_is_missing(cell) or parse_numeral(cell))


def _is_missing(cell: str) -> bool:
    return label_key(cell) in MISSING


def _numeric_columns(rows: Sequence[Row]) -> set[int]:
    balance: Counter[int] = Counter()
    for row in rows[-30:]:
        for position, cell in enumerate(row):
            if cell:
                balance[position] += 1 if parse_numeral(cell) else -1
    return {position for position, lead in balance.items() if lead > 0}


def _recurs(row: Row, others: Sequence[Row]) -> bool:
    """Does some cell appear twice more in its column, as a patient's sex or outcome would?"""
    for position, cell in enumerate(row):
        if key := label_key(cell).strip("-"):
            column = (other[position] for other in others if position < len(other))
            if sum(label_key(each) == key for each in column) > 1:
                return True
    return False


def _is_annotation(row: Row, others: Sequence[Row]) -> bool:
    return not any(map(parse_numeral, row)) and not _recurs(row, others)


def build_table(
    name: str, head: Sequence[Row], header: int, columns: list[Cells], options: ReadOptions
) -> Table:
    """`columns` hold every row below the header; `options` hold what is known so far."""
    headings = [tidy(cell) for cell in head[header]]
    headings += [""] * (len(columns) - len(headings))
    while len(headings) > 1 and not headings[-1] and columns[len(headings) - 1].blank().all():
        headings.pop()
    columns = columns[: len(headings)]
    first_row = header + 2

    kept = _filled_rows(columns)
    notes = []
    if titles := [number for number, row in enumerate(head[:header], 1) if "".join(row).strip()]:
        notes.append(f"Text above the column names was skipped ({in_rows(titles)}).")
    sample = _rows_at(columns[:_COLUMNS_INSPECTED], kept[:HEAD_ROWS])
    units = _count_unit_rows(sample)
    for position, row in zip(kept[:units], sample, strict=False):
        notes.append(
            f"Row {position + first_row} holds units or descriptions "
            f"({named([tidy(cell) for cell in row if cell.strip()], 3)}) and was skipped."
        )
    if not all(headings):
        below = _rows_at(columns, kept[:1])[0] if units else ()
        headings = _complete_headings(headings, head[header - 1] if header else (), below)
    kept, sample = kept[units:], sample[units:]
    if footnotes := _count_footnotes(columns, kept, sample):
        text = tidy(" ".join(_rows_at(columns, kept[-footnotes:][:1])[0]))
        where = in_rows(kept[-footnotes:] + first_row)
        notes.append(f"Text below the table was skipped ({where}: {quoted(text)}).")
        kept = kept[:-footnotes]
    if len(kept) == 0:
        raise PredimpError(f"The file {name} has column names but no rows of data below them.")
    check_shape(f"The file {name}", len(kept), len(columns))

    columns = [cells.take(kept) for cells in columns]
    notation = _notation(columns, options)
    assumed = options.model_copy(update={"header_row": header + 1, "decimal": notation.likely})
    return Table(
        name, tuple(headings), columns, kept + first_row, assumed, notation, notes=tuple(notes)
    )


def _complete_headings(headings: list[str], above: Row, below: Row) -> list[str]:
    """Merged cells leave some of the names in the row above or below the others."""
    above, below = ([*map(tidy, row), *[""] * len(headings)] for row in (above, below))
    if sum(map(bool, above)) < 2:
        above = [""] * len(headings)
    completed = []
    for position, heading in enumerate(headings):
        heads_a_group = headings[position + 1 : position + 2] == [""] and below[position + 1]
        if below[position] and (heads_a_group or not heading):
            heading = below[position]
        completed.append(heading or above[position])
    return completed


def _filled_rows(columns: list[Cells]) -> np.ndarray:
    everything = blank = np.arange(len(columns[0]))
    for cells in columns:
        blank = blank[cells.take(blank).blank()]
        if len(blank) == 0:
            break
    return np.delete(everything, blank)


def _rows_at(columns: list[Cells], positions: np.ndarray) -> list[Row]:
    return list(zip(*(cells.take(positions).shown() for cells in columns), strict=True))


def _count_unit_rows(sample: list[Row]) -> int:
    numeric = _numeric_columns(sample[1:])
    for count, row in enumerate(sample[:3]):
        above_numbers = any(not _is_missing(row[position]) for position in numeric)
        if not (above_numbers and _is_annotation(row, sample[count + 1 :])):
            return count
    return 0


def _count_footnotes(columns: list[Cells], kept: np.ndarray, sample: list[Row]) -> int:
    if len(columns) == 1 or len(kept) < 2:
        return 0
    if not _is_footnote(_rows_at(columns, kept[-1:])[0], sample[: len(kept) - 1]):
        return 0
    last = _rows_at(columns, kept[-_MOST_FOOTNOTES:])
    for count, row in enumerate(reversed(last)):
        # In a sorted file, the last patients may resemble only one another.
        if not _is_footnote(row, [*sample[: max(len(kept) - len(last), 0)], *last]):
            return count
    return 0


def _is_footnote(row: Row, others: Sequence[Row]) -> bool:
    filled = sum(bool(cell.strip()) for cell in row)
    # A sentence such as "Source: registry, 2024" splits at its commas.
    phrases = sum(" " in other[0].strip() for other in others)
    sentence = " " in row[0].strip() and 4 * phrases < len(others)
    if sentence and filled == 2 and len(row) > 4:
        return True
    return (sentence or filled <= max(1, len(row) // 2)) and _is_annotation(row, others)


def _notation(columns: list[Cells], options: ReadOptions) -> Notation:
    if options.decimal:
        return Notation(options.decimal, stated=True)
    # One vote a column, from cells spread down its length.
    size = len(columns[0])
    spread = np.arange(0, size, size // HEAD_ROWS + 1)
    marks: set[Mark] = set()
    for cells in columns[:_COLUMNS_INSPECTED]:
        if cells.text is not None:
            texts = set(Cells(text=cells.text).take(spread).shown()) - {""}
            numerals = [each for text in texts if (each := parse_numeral(text))]
            if 2 * len(numerals) > len(texts):
                marks.update(mark for mark, _ in Counter(marks_shown(numerals)).most_common(1))
    doubt_points = "," in marks or options.separator not in (",", None)
    return Notation(marks.pop() if len(marks) == 1 else None, doubt_points=doubt_points)
