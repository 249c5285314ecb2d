"""One row for each patient, from several."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from predimp_core.data.cells import Cells, LazyCells
from predimp_core.data.column import Column
from predimp_core.data.dates import day_numbers
from predimp_core.data.options import ColumnOptions
from predimp_core.data.table import NO_CHOICES, Table
from predimp_core.data.views import View
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import counted, in_rows, named, quoted


@dataclass(frozen=True, eq=False)
class _Grouping:
    """`patient` numbers each row's patient from 0. `rank` orders the rows, patient by patient."""

    patient: np.ndarray
    rank: np.ndarray

    def ends(self, rows: np.ndarray, recorded: np.ndarray, last: bool) -> np.ndarray:
        """Which of `rows` is each patient's first, or last, with a value; any, if none has one."""
        rank = -self.rank[rows] if last else self.rank[rows]
        order = np.lexsort((rank, ~recorded, self.patient[rows]))
        return order[np.diff(self.patient[rows][order], prepend=-1) > 0]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Joined(View):
    grouping: _Grouping
    keep: Mapping[int, str]

    def column(
        self, name: str, options: ColumnOptions = NO_CHOICES, positions: np.ndarray | None = None
    ) -> Column:
        patient = self.grouping.patient
        rows = np.arange(len(patient))
        if positions is not None:
            rows = rows[np.isin(patient, positions)]
        spread = self.source.column(name, options, rows)
        keep = self.keep.get(self.position(name))
        chosen = self.grouping.ends(rows, ~spread.missing, keep == "last")
        own = np.searchsorted(patient[rows][chosen], patient[rows])
        differing = ~spread.missing & (spread.values != spread.values[chosen][own])
        column = spread.take(chosen)
        if not differing.any():
            return column
        if keep is None:
            count = counted(len(np.unique(own[differing])), "patient")
            raise _disagreement(spread.take(own == own[differing][0]), count)
        note = f"In {quoted(name)}, the {keep} value was used where a patient's rows differ."
        return replace(column, notes=(*column.notes, note))


class _JoinedCells(LazyCells):
    def __init__(self, source: Table, grouping: _Grouping, kept: Mapping[int, str]) -> None:
        super().__init__(len(source.cells))
        self._source, self._grouping, self._kept = source, grouping, kept

    def make(self, position: int) -> Cells:
        cells, last = self._source.cells[position], self._kept.get(position) == "last"
        return cells.gather(self._grouping.ends(np.arange(len(cells)), ~cells.blank(), last))


def join_rows(table: Table, options: ColumnOptions) -> Table:
    identifier = options.join_rows
    if identifier is None:
        return table
    patient = _patients(table, identifier)
    when = np.zeros(len(patient))
    if options.join_order is not None:
        when = _moments(table.column(options.join_order, options))
    rank = np.empty(len(patient), np.intp)
    rank[np.lexsort((when, patient))] = np.arange(len(patient))
    grouping, firsts = _Grouping(patient, rank), np.unique(patient, return_index=True)[1]
    order = f", in the order of {quoted(options.join_order)}" if options.join_order else ""
    note = (
        f"{counted(len(patient), 'row')} were joined into {counted(len(firsts), 'patient')} by "
        f"{quoted(identifier)}{order}."
    )
    keep = {at: end for name, end in options.join_keep.items() for at in table.matches(name)}
    return _Joined.on(
        table,
        cells=_JoinedCells(table, grouping, keep),
        row_numbers=table.row_numbers[firsts],
        notes=(*table.notes, note),
        joined_by=identifier,
        grouping=grouping,
        keep=keep,
    )


def _patients(table: Table, identifier: str) -> np.ndarray:
    """Numbered in the order of the file."""
    patient, nobody = table.cells[table.position(identifier)].identities()
    if nobody.any():
        rows = table.row_numbers[nobody]
        raise PredimpError(
            f"The rows cannot be joined by {quoted(identifier)}, which is missing in "
            f"{in_rows(rows)}. Give every row its patient's identifier."
        )
    return pd.factorize(patient)[0]


def _moments(column: Column) -> np.ndarray:
    """A row without one comes first, as a form that is filled in once does."""
    values = day_numbers([column])[0] if column.levels else column.values
    return np.nan_to_num(values, nan=-np.inf)


def _disagreement(one_patient: Column, count: str) -> PredimpError:
    name, example = one_patient.name, one_patient.take(~one_patient.missing).as_categories()
    return PredimpError(
        f"In {quoted(name)}, the rows of {count} differ, such as {named(example.levels, 3)} in "
        f"{in_rows(example.row_numbers)}. Say which value to use: a covariate must be known when "
        "the prediction is made, and an outcome is that at the end.",
        [
            Remedy(f"Use each patient's {keep} value", {"join_keep": {name: keep}})
            for keep in ("first", "last")
        ],
    )
