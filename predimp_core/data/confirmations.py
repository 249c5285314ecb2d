"""A confirmation belongs to the values that were seen, and to no others."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import sha256

import numpy as np

from predimp_core.data.options import ColumnOptions
from predimp_core.data.table import Table
from predimp_core.errors import Caution, Remedy
from predimp_core.text.phrases import named


def digest(table: Table, name: str) -> str:
    """Stands for a column's cells, without giving any away."""
    cells, summed = table.cells[table.position(name)], sha256()
    if cells.numbers is not None:
        summed.update(np.nan_to_num(cells.numbers, nan=np.inf).astype("<f8").tobytes())
    if cells.text is not None:
        summed.update("\0".join(cells.text.fill_null("").to_pylist()).encode())
    return summed.hexdigest()[:12]


def confirmed_in(table: Table, options: ColumnOptions) -> tuple[str, ...]:
    """The columns of this table that are confirmed."""
    seen = [
        name
        for name, digests in options.confirmed_values.items()
        if table.matches(name) and digest(table, name) in digests
    ]
    return tuple(dict.fromkeys([*options.confirmed, *seen]))


def tied_to(tables: Iterable[Table], options: ColumnOptions) -> dict[str, tuple[str, ...]]:
    """`confirmed_values` for just the confirmations that hold in these tables."""
    tied: dict[str, tuple[str, ...]] = {}
    for table in tables:
        for name in confirmed_in(table, options):
            if table.matches(name):
                tied[name] = tuple(dict.fromkeys([*tied.get(name, ()), digest(table, name)]))
    return tied


def tied_remedies(table: Table, remedies: Sequence[Remedy]) -> tuple[Remedy, ...]:
    """Those that confirm a column now confirm only its values in this table."""

    def tied(remedy: Remedy) -> Remedy:
        changes = dict(remedy.changes)
        if names := changes.pop("confirmed", None):
            changes["confirmed_values"] = {name: [digest(table, name)] for name in names}
        return replace(remedy, changes=changes)

    return tuple(map(tied, remedies))


def unconfirmed(
    table: Table, cautions: Iterable[Caution], confirmed: Sequence[str]
) -> list[Caution]:
    """The cautions that no confirmation has answered, with their remedies tied to this table."""

    def answered(caution: Caution) -> bool:
        asked = (name for each in caution.remedies for name in each.changes.get("confirmed", ()))
        return any(name in confirmed for name in asked)

    return [
        replace(each, remedies=tied_remedies(table, each.remedies))
        for each in cautions
        if not answered(each)
    ]


def confirmation_notes(confirmed: Sequence[str]) -> list[str]:
    if not confirmed:
        return []
    return [f"You confirmed {named(confirmed, 50)} as checked, so unusual values were not queried."]
