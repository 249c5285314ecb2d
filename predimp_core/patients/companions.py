"""The file's other columns, used or not, which can explain a group of odd values or of blanks."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data import formulas
from predimp_core.data.column import Column
from predimp_core.data.names import names_a_centre, names_a_unit
from predimp_core.data.options import ColumnOptions, Names
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError
from predimp_core.text.phrases import named, quoted

_MOST_ROWS, _MOST_COLUMNS, _MOST_LEVELS = 10_000, 200, 30
_FEWEST, _MOST_SOURCES = 5, 10
_NEARLY_ALL = 0.95


@dataclass(frozen=True, eq=False)
class Group:
    """The `rows` in which the column `name` has one of these `levels`."""

    name: str
    levels: tuple[str, ...]
    rows: Array

    @property
    def words(self) -> str:
        return f"{quoted(self.name)} is {named(self.levels, 4, 'or')}"

    def condition(self, inside: bool = True) -> str:
        name, values = formulas.name(self.name), ", ".join(map(formulas.constant, self.levels))
        if len(self.levels) == 1:
            return f"{name} {'==' if inside else '!='} {values}"
        return f"{name} {'in' if inside else 'not in'} [{values}]"


class Companions:
    """Read on demand, in the rows that have an outcome; a large file is thinned."""

    def __init__(self, table: Table, options: ColumnOptions, outcome: str) -> None:
        self.table, self.outcome = table, outcome
        unreferenced = {"categorical": dict.fromkeys(options.categorical)}
        self.options = options.model_copy(update=unreferenced)
        self._modelled = set(options.columns(Names.COVARIATES))

    @cached_property
    def positions(self) -> Array:
        every = np.arange(0, size := len(self.table.row_numbers), size // _MOST_ROWS + 1)
        return every[~self.table.column(self.outcome, self.options, every).missing]

    def read(self, name: str) -> Column | None:
        """None if it cannot be read. If it is used, its fault is raised elsewhere."""
        with suppress(PredimpError):
            return self.table.column(name, self.options, self.positions)
        return None

    def blank_in_file(self, name: str) -> Array:
        """Apart from the cells that the user chose to treat as missing."""
        try:
            return self.table.column(name, ColumnOptions(), self.positions).missing
        except PredimpError:
            return self.table.cells[self.table.position(name)].take(self.positions).blank()

    @cached_property
    def sources(self) -> list[Group]:
        """The groups that may have been measured apart: centres, or the values of a unit column."""
        names = [x for x in self.table.names if names_a_centre(x) or names_a_unit(x)]
        read = filter(None, map(self.read, names[:_MOST_SOURCES]))
        # Units in numbers are those of blood, or of alcohol.
        columns = (x.as_categories() for x in read if x.levels or names_a_centre(x.name))
        return [
            Group(column.name, (level,), column.values == at)
            for column in columns
            if len(column.levels) <= _MOST_LEVELS
            for at, level in enumerate(column.levels)
        ]

    def group_within(self, marked: Array, own: str) -> Group | None:
        """The levels of one other column that are nearly all `marked`, and hold half of those."""
        names, levels, members = self._levels
        sizes, inside = members.sum(axis=1), members @ marked.astype(np.float32)
        pure = (inside >= _NEARLY_ALL * sizes) & (names != self.table.position(own))
        held = np.bincount(names[pure], inside[pure])
        if not len(held) or held.max() < marked.sum() / 2:
            return None
        # Sex, say, explains more to the reader than another answer that only women give.
        enough = np.flatnonzero(held >= marked.sum() / 2)
        best = max(enough, key=lambda at: (self.table.names[at] in self._modelled, held[at]))
        chosen = np.flatnonzero(pure & (names == best))
        rows = members[chosen].sum(axis=0) > 0
        # Where most rows are marked, a small level is so by chance.
        if rows.all() or marked.mean() ** rows.sum() > 1e-4 or marked[~rows].mean() > 0.5:
            return None
        return Group(self.table.names[best], tuple(levels[at] for at in chosen), rows)

    @cached_property
    def _levels(self) -> tuple[Array, list[str], Array]:
        """Each level's column, label and rows. Of a measurement, only zero counts as a level."""
        found: list[tuple[int, str, Array]] = []
        for at, name in enumerate(self.table.names[:_MOST_COLUMNS]):
            if name in self.table.derived or at == self.table.position(self.outcome):
                continue
            if (column := self.read(name)) is None:
                continue
            values, counts = np.unique(column.values[~column.missing], return_counts=True)
            few = len(values) <= _MOST_LEVELS
            kept = (counts >= _FEWEST) & (few | ((values == 0) & (column.kind == "number")))
            found += [(at, column.text_of(x), column.values == x) for x in values[kept]]
        members = np.array([each[2] for each in found], np.float32)
        return (
            np.array([each[0] for each in found], np.intp),
            [each[1] for each in found],
            members.reshape(len(found), len(self.positions)),
        )
