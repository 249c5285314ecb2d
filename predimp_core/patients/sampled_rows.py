"""A table's rows as its sampling makes them, and what each weighs or belongs to."""

from dataclasses import dataclass

import numpy as np

from predimp_core import limits
from predimp_core.arrays import Array
from predimp_core.data.cells import Cells, LazyCells
from predimp_core.data.column import Column
from predimp_core.data.exclusion import Exclusion
from predimp_core.data.options import ColumnOptions
from predimp_core.data.table import NO_CHOICES, Table
from predimp_core.data.views import View
from predimp_core.errors import PredimpError
from predimp_core.patients.options import SamplingOptions
from predimp_core.text.phrases import in_rows, named, number_text, quoted


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Repeated(View):
    """`rows` are rising positions in the source, which may repeat."""

    rows: Array

    def column(
        self, name: str, options: ColumnOptions = NO_CHOICES, positions: Array | None = None
    ) -> Column:
        rows = self.rows if positions is None else self.rows[positions]
        distinct, each = np.unique(rows, return_inverse=True)
        return self.source.column(name, options, distinct).take(each)


class _RepeatedCells(LazyCells):
    def __init__(self, source: Table, rows: Array) -> None:
        super().__init__(len(source.cells))
        self._source, self._rows = source, rows

    def make(self, position: int) -> Cells:
        return self._source.cells[position].gather(self._rows)


def as_sampled(table: Table, design: SamplingOptions, options: ColumnOptions) -> Table:
    """Each row as often as its count, without those that lack an identifier, weight or count."""
    if not any([design.patient, design.matched, design.weights, design.count]):
        return table
    copies, exclusions = np.ones(len(table.row_numbers)), [*table.exclusions]

    def leave_out(name: str, rows: Array, reason: str = "") -> None:
        if (lost := rows & (copies > 0)).any():
            exclusions.append(Exclusion(name, table.row_numbers[lost], reason))
            copies[lost] = 0
        if not copies.any():
            raise PredimpError(f"No row has a usable value of {quoted(name)}. Choose another.")

    for name in filter(None, [design.patient, design.matched]):
        leave_out(name, table.cells[table.position(name)].identities()[1])
    for name in filter(None, [design.weights, design.count]):
        values = _amounts(table.column(name, options), whole=name == design.count)
        leave_out(name, np.isnan(values))
        leave_out(name, values == 0, f"{name} is 0")
        if name == design.count:
            copies = copies * np.nan_to_num(values)
    total, advice = int(min(copies.sum(), 1e18)), "Check that it counts patients."
    limits.check_limit(
        f"Column {quoted(str(design.count))}", total, limits.MAX_ROWS, "patients", advice
    )
    rows = np.repeat(np.arange(len(copies)), copies.astype(int))
    return _Repeated.on(
        table,
        cells=_RepeatedCells(table, rows),
        row_numbers=table.row_numbers[rows],
        exclusions=tuple(exclusions),
        rows=rows,
    )


def identities(table: Table, name: str, positions: Array) -> Array:
    """Codes from 0 for an identifier's values at these positions, whatever the file's order."""
    return table.cells[table.position(name)].gather(positions).identities()[0]


def _amounts(column: Column, whole: bool) -> Array:
    wanted = "whole numbers of patients" if whole else "weights"
    if column.kind != "number":
        raise PredimpError(
            f"Column {quoted(column.name)} must hold {wanted}, but holds {named(column.levels, 3)}."
        )
    values = column.values
    wrong = (values < 0) | (values > 1e100) | (whole & (values % 1 > 0))
    if wrong.any():
        advice = ' For sampling weights, use "weights".' if whole else ""
        raise PredimpError(
            f"Column {quoted(column.name)} must hold {wanted}, from 0 up, but holds "
            f"{number_text(values[wrong][0])} ({in_rows(column.row_numbers[wrong])}).{advice}"
        )
    return values
