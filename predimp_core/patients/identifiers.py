"""Columns that identify patients, known by their names or by their values."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from predimp_core.arrays import Array
from predimp_core.data.cells import Cells
from predimp_core.data.labels import looks_like_date
from predimp_core.data.names import (
    names_a_centre,
    names_a_date,
    names_a_patient,
    names_an_identifier,
)
from predimp_core.data.table import Table

_FEWEST = 10
_MOST_ROWS_EACH = 20  # with more, a column usually names a centre or a group
_FIRST_COLUMNS, _FIRST_ROWS = 30, 2000
_SERIAL = re.compile(r"([^\W\d][\w .#/-]*?)\d{2,}")


class Identifier(NamedTuple):
    """`repeated` marks the rows whose value an earlier row has."""

    name: str
    cells: Cells
    repeated: Array


def identifiers(table: Table, positions: Array, analysed: Collection[int]) -> Iterator[Identifier]:
    """Among these rising rows, the surest first. `analysed` columns have roles of their own."""
    free = [at for at in range(len(table.names)) if at not in analysed]
    named = [at for at in free if names_a_patient(table.names[at])]
    head = _Head(table, positions[:_FIRST_ROWS])
    others = (at for at in free[:_FIRST_COLUMNS] if at not in named and head.identifies(at))
    for group in (named, others):
        for at in group:
            name, cells = table.names[at], table.cells[at].take(positions)
            known = ~cells.blank()
            repeated = pd.Index(cells.codes()).duplicated() & known
            distinct = known.sum() - repeated.sum()
            grouping = names_a_centre(name) or "study" in name.casefold()
            if distinct >= max(_FEWEST, len(positions) / _MOST_ROWS_EACH if grouping else 0):
                yield Identifier(name, cells, repeated)


class _Head:
    """The first rows, which are enough to tell what a column is."""

    def __init__(self, table: Table, rows: Array) -> None:
        self._table, self._rows = table, rows
        self._codes: dict[int, Array] = {}

    def identifies(self, at: int) -> bool:
        name, codes = self._table.names[at], self.codes(at)
        count = codes.max() + 1
        if count < _FEWEST or names_a_centre(name) or names_a_date(name):
            return False
        first = np.unique(codes, return_index=True)[1]
        values = [text for text in self._cells(at).gather(first).shown() if text]
        if looks_like_date(values[0]) or not all(x.isdigit() or _is_label(x) for x in values):
            return False
        if count * _MOST_ROWS_EACH >= len(codes):
            if names_an_identifier(name) or _are_serial(values):
                return True
            if at == 0 and count > 0.8 * len(codes) and all(map(_is_label, values)):
                return True
        repeats = (~self._cells(at).blank()).sum() - len(values)
        return repeats >= _FEWEST and self._carries_other_columns(at, first)

    def codes(self, at: int) -> Array:
        """In the order of first appearance."""
        if at not in self._codes:
            self._codes[at] = pd.factorize(self._cells(at).codes())[0]
        return self._codes[at]

    def _cells(self, at: int) -> Cells:
        return self._table.cells[at].take(self._rows)

    def _carries_other_columns(self, at: int, first: Array) -> bool:
        """Whether a measurement stays the same in each group, or a visit number counts its rows."""
        codes = self.codes(at)
        visit = pd.Series(codes).groupby(codes).cumcount().to_numpy()
        for other in range(min(len(self._table.names), _FIRST_COLUMNS)):
            theirs = self.codes(other)
            if other != at and np.array_equal(theirs, visit):
                return True
            constant = other != at and np.array_equal(theirs, theirs[first][codes])
            if constant and theirs.max() >= _FEWEST - 1 and self._unrelated(at, other, first):
                return True
        return False

    def _unrelated(self, at: int, other: int, first: Array) -> bool:
        """Not so for a score and its risk, or a code and its label."""
        own, theirs = (
            pd.to_numeric(pd.Series(self._cells(each).gather(first).shown()), errors="coerce")
            for each in (at, other)
        )
        if theirs.nunique() < _FEWEST:
            return False
        return own.nunique() < _FEWEST or abs(own.rank().corr(theirs.rank())) < 0.7


def _is_label(text: str) -> bool:
    return any(map(str.isalpha, text))


def _are_serial(values: list[str]) -> bool:
    """Such as CASE-001, CASE-002: one stem, and then a number."""
    stems = {found and found[1] for found in map(_SERIAL.fullmatch, values)}
    return len(values) >= 2 * _FEWEST and len(stems) == 1 and None not in stems
