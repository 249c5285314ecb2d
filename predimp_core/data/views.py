"""What the prepared tables share: each stands on another, and works a column out when asked."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from predimp_core.data.cells import Cells
from predimp_core.data.table import Table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class View(Table):
    source: Table

    @classmethod
    def on(cls, source: Table, **changes: Any) -> Self:
        shared = {field.name: getattr(source, field.name) for field in fields(Table)}
        return cls(**shared | changes, source=source)

    @property
    def as_read(self) -> Table:
        return self.source.as_read


class LazyCells(Sequence[Cells]):
    """A table's columns, each made when it is first used."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._made: dict[int, Cells] = {}

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, position: Any) -> Any:
        position = range(self._count)[position]
        if position not in self._made:
            self._made[position] = self.make(position)
        return self._made[position]

    def make(self, position: int) -> Cells:
        raise NotImplementedError
