"""A column that expressions correct in place, so that it keeps its name and its role."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from predimp_core.data.column import Column
from predimp_core.data.computing import Computation, cells_of
from predimp_core.data.formulas import columns_in, parse
from predimp_core.data.interpretation import interpret
from predimp_core.data.numerals import Notation
from predimp_core.data.options import ColumnOptions
from predimp_core.data.table import NO_CHOICES, Table
from predimp_core.data.views import View
from predimp_core.errors import PredimpError
from predimp_core.text.phrases import quoted


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Recoded(View):
    def column(
        self, name: str, options: ColumnOptions = NO_CHOICES, positions: np.ndarray | None = None
    ) -> Column:
        def read(each: str) -> Column:
            return self.source.column(each, options, positions)

        return recoded(read(name), read, options)


def recode_columns(table: Table, options: ColumnOptions) -> Table:
    return _Recoded.on(table) if options.recode else table


def recoded(column: Column, read: Callable[[str], Column], options: ColumnOptions) -> Column:
    """After each of its expressions in turn. `read` gives other columns at the same rows."""
    name = column.name
    for expression in options.recode.get(name, ()):
        try:
            inputs = {x: column if x == name else read(x) for x in columns_in(expression)}
            computation = Computation(inputs.__getitem__, column.row_numbers, lambda *_: None)
            found = computation.value(parse(expression))
        except PredimpError as error:
            message = f"{quoted(name)} cannot be recoded. {error}"
            raise PredimpError(message, error.remedies) from None
        # Levels are put in order afresh, so that a new "No" becomes the reference.
        declared = tuple(column.codes.values())
        cells = replace(cells_of(found), declared_levels=declared)
        once = options.model_copy(update={"replace": {}})
        note = f"{quoted(name)} was recoded as {expression}, as you chose."
        column = replace(
            interpret(name, cells, column.row_numbers, Notation(), once),
            notes=(*column.notes, note),
            cautions=column.cautions,
            codes=column.codes,
            unit=column.unit,
        )
    return column
