"""What a sheet has beside its values: its extent, hidden rows and merged cells."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import IO

import numpy as np

from predimp_core import limits
from predimp_core.data.exclusion import Exclusion
from predimp_core.data.table import Table, sheet_remedies
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import counted, in_rows, named

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]*? )?r="([A-Z]+)(\d+)"[^>/]*>(?!</)')
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row(?=[^>]* hidden="(?:1|true)")[^>]*? r="(\d+)"')
Corner = tuple[int, int]


@dataclass(frozen=True)
class Survey:
    """`shape` is the rows and columns up to the farthest filled cell, or zeros if not known."""

    shape: tuple[int, int] = (0, 0)
    hidden: Collection[int] = ()
    may_merge: bool = True


def survey(part: IO[bytes], subject: str, sheet: str, sheets: Sequence[str]) -> Survey:
    """One pass over a sheet's XML.

    The reader reserves memory for the whole rectangle, so one stray cell far from the table must
    be found before the sheet is loaded.
    """
    rows = columns = 0
    hidden: set[int] = set()
    unfinished, merges = b"", False
    while chunk := part.read(1 << 20):
        chunk = unfinished + chunk
        unfinished = chunk[-400:]
        merges |= b"mergeCell " in chunk
        if b' hidden="' in chunk:
            hidden.update(map(int, _HIDDEN_ROW.findall(chunk)))
        if not (cells := _FILLED_CELL.findall(chunk)):
            continue
        letters, numbers = zip(*cells, strict=True)
        rows = max(rows, *map(int, set(numbers)))
        columns = max(columns, *map(_column_number, set(letters)))
        if rows * columns > limits.MAX_SHEET_CELLS:
            raise PredimpError(
                f"{subject} reaches row {rows:,} and column {columns:,}; the limit for a sheet is "
                f"{limits.MAX_SHEET_CELLS:,} cells. Delete any stray cell far from the table, or "
                "save the table as CSV.",
                sheet_remedies([each for each in sheets if each != sheet]),
            )
    return Survey((rows, columns), hidden, merges)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def fill_merged(table: Table, ranges: Sequence[tuple[Corner, Corner]], first_column: int) -> Table:
    """A value that is merged over several rows holds for each. Corners count from 0."""
    rows = table.row_numbers - 1
    sources: dict[int, np.ndarray] = {}
    for (top, left), (bottom, _) in ranges:
        start, stop = np.searchsorted(rows, [top, bottom + 1])
        column = left - first_column
        if stop - start > 1 and rows[start] == top and 0 <= column < len(table.cells):
            if column not in sources:
                sources[column] = np.arange(len(rows))
            sources[column][start:stop] = start
    if not sources:
        return table
    cells = [
        each.gather(sources[at]) if at in sources else each for at, each in enumerate(table.cells)
    ]
    names = named([table.names[at] for at in sorted(sources)])
    note = f"In {names}, the value of a merged cell was given to each of its rows."
    return replace(table, cells=cells, notes=(*table.notes, note))


def settle_hidden(table: Table, hidden_rows: Collection[int], choice: str | None) -> Table:
    """A filter may be the study's rule, or left over from a glance at the data."""
    hidden = np.isin(table.row_numbers, list(hidden_rows))
    if not hidden.any():
        return table
    rows, shown = table.row_numbers[hidden], np.flatnonzero(~hidden)
    if choice == "include":
        note = f"{counted(len(rows), 'row')} that the sheet hides counted too, as you chose."
        return replace(table, notes=(*table.notes, note))
    if choice is None or len(shown) == 0:
        remedies = [Remedy(f"Use all {len(hidden):,} rows", {"hidden_rows": "include"})]
        if len(shown):
            remedies.append(
                Remedy(f"Use only the {len(shown):,} shown", {"hidden_rows": "exclude"})
            )
        raise PredimpError(
            f"Excel shows {len(shown):,} of the {counted(len(hidden), 'row')} in {table.name}: "
            f"a filter, or the command Hide, hides {in_rows(rows)}. Say which rows to use.",
            remedies,
        )
    return replace(
        table,
        cells=[each.take(shown) for each in table.cells],
        row_numbers=table.row_numbers[shown],
        exclusions=(Exclusion("", rows, "hidden in the sheet"),),
    )
