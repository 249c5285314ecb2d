"""From the table as read to the table as analysed: join rows, derive columns, then filter."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from predimp_core.data.cells import Cells, LazyCells
from predimp_core.data.column import Column
from predimp_core.data.deriving import compute, derive_columns
from predimp_core.data.exclusion import Exclusion
from predimp_core.data.formulas import all_of, columns_in, conditions, parse
from predimp_core.data.joining import join_rows
from predimp_core.data.options import ColumnOptions
from predimp_core.data.recoding import recode_columns
from predimp_core.data.table import NO_CHOICES, Table
from predimp_core.data.views import View
from predimp_core.data.visits import Timing
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import quoted

_NO_OUTCOME = Timing()


def prepare_table(
    table: Table, options: ColumnOptions, timing: Timing = _NO_OUTCOME, *, lenient: bool = False
) -> Table:
    """A table that is prepared already is prepared afresh.

    `lenient` is for validation data, which need not have every value that an expression names.
    """
    table = recode_columns(join_rows(table.as_read, options, timing), options)
    table = derive_columns(table, options, lenient)
    return _filter_rows(table, options, lenient) if options.where else table


def absent_columns(table: Table, options: ColumnOptions, names: Iterable[str]) -> list[str]:
    """What the file lacks to give these columns, and to be joined and filtered."""
    planned = table.as_read.with_derived(options.derive)
    wanted = [*names, *filter(None, (options.join_rows, options.join_order))]
    wanted += columns_in(options.where) if options.where else []
    recodings = (each for name in wanted for each in options.recode.get(name, ()))
    wanted += [name for each in recodings for name in columns_in(each)]
    needed = (each for name in wanted for each in (name, *planned.sources(name)))
    return [name for name in dict.fromkeys(needed) if not planned.matches(name)]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Filtered(View):
    kept: np.ndarray

    def column(
        self, name: str, options: ColumnOptions = NO_CHOICES, positions: np.ndarray | None = None
    ) -> Column:
        rows = self.kept if positions is None else self.kept[positions]
        return self.source.column(name, options, rows)


class _KeptCells(LazyCells):
    def __init__(self, source: Table, kept: np.ndarray) -> None:
        super().__init__(len(source.cells))
        self._source, self._kept = source, kept

    def make(self, position: int) -> Cells:
        return self._source.cells[position].take(self._kept)


def _filter_rows(table: Table, options: ColumnOptions, lenient: bool) -> Table:
    """Each filter sees only the rows that the earlier ones kept, so others' faults stop nothing.

    A row that fails a filter is counted there, even if a missing value left another one open.
    """
    kept = np.arange(len(table.row_numbers))
    exclusions, notes, cautions = [*table.exclusions], [*table.notes], [*table.cautions]
    undecided = []
    for condition in conditions(options.where):
        rows = None if len(kept) == len(table.row_numbers) else kept
        try:
            passes = compute(table, parse(condition), options, rows, lenient, as_condition=True)
        except PredimpError as error:
            message = f"The filter {quoted(condition)} cannot be applied. {error}"
            raise PredimpError(message, error.remedies) from None
        fails = passes.values == 0
        exclusions.append(Exclusion("", passes.row_numbers[fails], f"not meeting {condition}"))
        undecided.append((condition, kept[passes.missing]))
        kept = kept[~fails]
        if not (passes.values == 1).any():
            raise _nobody_left(condition, options)
        notes += passes.notes
        cautions += passes.cautions
    for condition, rows in undecided:
        if len(rows) and (lost := np.isin(kept, rows)).any():
            lacking = " or ".join(columns_in(condition))
            exclusions.append(Exclusion(lacking, table.row_numbers[kept[lost]]))
            kept = kept[~lost]
        if len(kept) == 0:
            raise _nobody_left(condition, options)
    return _Filtered.on(
        table,
        cells=_KeptCells(table, kept),
        row_numbers=table.row_numbers[kept],
        exclusions=tuple(exclusions),
        notes=tuple(notes),
        cautions=tuple(cautions),
        kept=kept,
    )


def _nobody_left(condition: str, options: ColumnOptions) -> PredimpError:
    others = [each for each in conditions(options.where) if each != condition]
    among = " among those that the other filters keep" if others else ""
    return PredimpError(
        f"No row meets {quoted(condition)}{among}. Change the filter.",
        [Remedy("Do without this filter", {"where": all_of(others)})],
    )
