"""A file that has been read. A column is interpreted only when it is asked for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import pandas as pd

from predimp_core.data.cells import Cells
from predimp_core.data.column import Column
from predimp_core.data.draft import with_clean_numbers
from predimp_core.data.exclusion import Exclusion
from predimp_core.data.formulas import columns_in
from predimp_core.data.interpretation import interpret
from predimp_core.data.labels import label_key, tidy
from predimp_core.data.numerals import Notation
from predimp_core.data.options import ColumnOptions, ReadOptions
from predimp_core.data.visits import Visits
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.text.phrases import named, quoted

NO_CHOICES = ColumnOptions()


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """`headings` are as in the file; `names` are the same, made unique and never empty.

    `descriptions` are the variable labels of an SPSS, Stata or SAS file. `workbook` is the
    file itself, if it has other sheets to read. The last four say how the table was prepared:
    the rows that are not eligible, each derived column's expression, the patients' identifier, and
    the visits that their rows stood for.
    """

    name: str
    headings: tuple[str, ...]
    cells: Sequence[Cells]
    row_numbers: np.ndarray
    assumed: ReadOptions
    notation: Notation
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    cautions: tuple[Caution, ...] = ()
    descriptions: Mapping[str, str] = field(default_factory=dict)
    workbook: bytes | None = None
    exclusions: tuple[Exclusion, ...] = ()
    derived: Mapping[str, str] = field(default_factory=dict)
    joined_by: str | None = None
    visits: Visits | None = None

    def __repr__(self) -> str:
        return f"<Table {self.name}: {len(self.row_numbers)} rows, {len(self.names)} columns>"

    @property
    def as_read(self) -> "Table":
        """Before rows were joined or filtered, and columns derived."""
        return self

    @property
    def rows_in_file(self) -> int:
        return len(self.as_read.row_numbers) + sum(each.count for each in self.as_read.exclusions)

    @property
    def joined_patients(self) -> int:
        """How many rows there were after joining, before any was filtered out."""
        since = self.exclusions[len(self.as_read.exclusions) :]
        return len(self.row_numbers) + sum(each.count for each in since)

    def with_derived(self, expressions: Mapping[str, str]) -> "Table":
        """With the names of these derived columns, though not their values."""
        return replace(self, headings=(*self.headings, *expressions), derived=dict(expressions))

    @cached_property
    def _inputs(self) -> dict[int, list[str]]:
        first = len(self.headings) - len(self.derived)
        return dict(enumerate(map(columns_in, self.derived.values()), first))

    def sources(self, name: str) -> list[str]:
        """Every column that this one is derived from, directly or through others."""
        found: dict[str, None] = {}
        pending = [name]
        while pending:
            for at in self.matches(pending.pop())[:1]:
                fresh = [each for each in self._inputs.get(at, ()) if each not in found]
                found |= dict.fromkeys(fresh)
                pending += fresh
        return list(found)

    @cached_property
    def names(self) -> tuple[str, ...]:
        uses = Counter(self.headings)
        return tuple(
            heading if heading and uses[heading] == 1 else f"{heading} (column {number})".strip()
            for number, heading in enumerate(self.headings, 1)
        )

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _positions_by_key(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, heading in enumerate(self.headings):
            positions.setdefault(_name_key(heading), []).append(position)
        return positions

    def matches(self, name: str) -> list[int]:
        """Where a name may be. Case, spaces and underscores count only if they tell two apart."""
        if (position := self._positions.get(name)) is not None:
            return [position]
        if (position := self._positions.get(tidy(name))) is not None:
            return [position]
        return self._positions_by_key.get(_name_key(name), [])

    def position(self, name: str) -> int:
        matches = self.matches(name)
        if len(matches) == 1:
            return matches[0]
        if matches:
            choices = named([self.names[position] for position in matches], last="or")
            raise PredimpError(
                f"{len(matches)} columns of {self.name} are called {quoted(name)}. "
                f"Choose {choices}, or give them different names in the file."
            )
        raise self._unknown(name)

    def column(
        self, name: str, options: ColumnOptions = NO_CHOICES, positions: np.ndarray | None = None
    ) -> Column:
        """The column, or its cells at these increasing positions, with the user's choices."""
        cells, row_numbers = self.cells[self.position(name)], self.row_numbers
        if positions is not None and len(positions) < len(row_numbers):
            if 2 * len(positions) > len(row_numbers):
                # Numbers are picked out several times faster than text.
                cells = with_clean_numbers(cells, self.notation)
            cells, row_numbers = cells.take(positions), row_numbers[positions]
        return interpret(name, cells, row_numbers, self.notation, options)

    def preview(self, rows: int = 20) -> pd.DataFrame:
        """The first rows as text, indexed by row number."""
        first = np.arange(min(rows, len(self.row_numbers)))
        columns = (cells.take(first).shown() for cells in self.cells)
        return pd.DataFrame(
            dict(zip(self.names, columns, strict=True)),
            index=pd.Index(self.row_numbers[first], name="Row"),
        )

    def _unknown(self, name: str) -> PredimpError:
        by_key = {label_key(each): each for each in self.names}
        near = [by_key[key] for key in get_close_matches(label_key(name), by_key)]
        message = f"There is no column {quoted(name)} in {self.name}. " + (
            f"Did you mean {named(near, last='or')}?"
            if near
            else f"Its columns are {named(self.names, 12)}."
        )
        others = [sheet for sheet in self.sheets if sheet != self.assumed.sheet]
        if len(self.names) == 1 and set(",;\t") & set(self.names[0]):
            message += " Each row seems to be in one cell: split it with Excel's Text to Columns."
        elif others:
            message += f" Sheet {quoted(self.assumed.sheet or '')} was read, not {named(others)}."
        elif self.assumed.header_row and not near:
            message += f" The names were taken from row {self.assumed.header_row}."
        if self.assumed.encoding and not name.isascii():
            message += f" If letters look wrong, the encoding is not {self.assumed.encoding}."
        return PredimpError(message, sheet_remedies(others))


def sheet_remedies(sheets: Sequence[str]) -> tuple[Remedy, ...]:
    return tuple(Remedy(f"Read sheet {sheet}", {"sheet": sheet}) for sheet in sheets[:6])


def _name_key(name: str) -> str:
    return label_key(name).replace("_", "")
