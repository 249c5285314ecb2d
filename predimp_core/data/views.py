"""What the prepared tables share: each stands on another, and works a column out when asked."""

from dataclasses import dataclass, fields
from typing import Any, Self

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
