"""Rows that repeat others in every column."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from predimp_core.data.table import Table
from predimp_core.errors import Caution
from predimp_core.text.phrases import counted, in_rows

# Columns are correlated, so equal rows are commoner than independence would suggest.
_TIMES_CHANCE = 100


def equal_rows(table: Table, positions: np.ndarray) -> Iterator[Caution]:
    """Among these rising rows of a table that has no identifier."""
    if len(copies := _identical_rows(table, positions)):
        yield Caution(
            f"{counted(len(copies), 'row is a duplicate', 'rows are duplicates')} of an earlier "
            f"row in every measurement ({in_rows(table.row_numbers[positions[copies]])}). Counting "
            "a patient twice makes the result look more certain than it is. Check whether they are "
            "the same patients."
        )


def _identical_rows(table: Table, positions: np.ndarray) -> np.ndarray:
    """The rows that repeat an earlier one, if they are far more than chance would give."""
    size = len(positions)
    headings = table.as_read.headings
    compared = [at for at, text in enumerate(headings) if text]
    suspects, groups = np.arange(size), np.zeros(size, np.int64)
    for at in compared:
        codes = table.cells[at].take(positions[suspects]).codes()
        groups = pd.factorize(groups * (int(codes.max()) + 1) + codes)[0]
        shared = np.bincount(groups)[groups] > 1
        suspects, groups = suspects[shared], groups[shared]
        if len(suspects) == 0:
            return suspects
    copies = suspects[pd.Index(groups).duplicated()]
    expected = size * (size - 1) / 2
    for at in compared:
        shares = np.bincount(table.cells[at].take(positions).codes()) / size
        expected *= float(shares @ shares)
        if len(copies) > _TIMES_CHANCE * expected:
            return copies
    return copies[:0]
