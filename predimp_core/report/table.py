"""A table that is ready to show: every cell is plain text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

INDENT = "\u2003"
"""Leads the first cell of a row that belongs to the one above it."""


@dataclass(frozen=True)
class TextTable:
    """A row of one cell is a heading. `prose` lists the columns that hold words, not numbers."""

    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    prose: Sequence[int] = (0,)

    @property
    def is_long(self) -> bool:
        """Whether it may break across printed pages."""
        return len(self.rows) > 26

    def to_frame(self) -> pd.DataFrame:
        rows = [[*row, *[""] * (len(self.header) - len(row))] for row in self.rows]
        return pd.DataFrame(rows, columns=list(self.header), dtype=str)

    def reworded(self, reword: Callable[[str], str]) -> "TextTable":
        header, *rows = ([reword(cell) for cell in row] for row in (self.header, *self.rows))
        return TextTable(reword(self.title), reword(self.caption), header, rows, self.prose)

    def without(self, *headings: str) -> "TextTable":
        kept = [at for at, heading in enumerate(self.header) if heading not in headings]
        rows = [[row[at] for at in kept if at < len(row)] for row in self.rows]
        prose = [kept.index(at) for at in self.prose if at in kept]
        return TextTable(self.title, self.caption, [self.header[at] for at in kept], rows, prose)
