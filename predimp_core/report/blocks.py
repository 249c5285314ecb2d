"""A report as plain blocks, which either writer can set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from predimp_core.figures.chart import Chart
from predimp_core.report.table import TextTable


@dataclass(frozen=True)
class Text:
    style: Literal["part", "heading", "subheading", "verdict", "paragraph", "note", "code"]
    text: str


@dataclass(frozen=True)
class Items:
    items: Sequence[str]
    numbered: bool = False


@dataclass(frozen=True)
class Numbered:
    """A figure or table under its `label`, such as "Table 2"."""

    key: str
    label: str
    content: Chart | TextTable
    note: str


@dataclass(frozen=True)
class Archived(Numbered):
    """One that the archive holds as a file of its own, and the printed report leaves out."""


Block = Text | Items | Numbered


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    blocks: Sequence[Block]

    @property
    def printed(self) -> list[Block]:
        return [block for block in self.blocks if not isinstance(block, Archived)]
