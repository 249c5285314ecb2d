"""A look at each column before anything is run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from predimp_core.data.codes import code_caution, missing_codes
from predimp_core.data.column import Column
from predimp_core.data.confirmations import confirmed_in, unconfirmed
from predimp_core.data.histogram import BARS, histogram
from predimp_core.data.names import names_a_duration, names_follow_up
from predimp_core.data.options import ColumnOptions
from predimp_core.data.table import Table
from predimp_core.errors import Caution, PredimpError

_FILLER = (
    'If it stands for "no event" in a follow-up time, put the real times in the file instead: '
    "leaving those patients out would bias the result."
)


@dataclass(frozen=True)
class ColumnReview:
    """`counts` and `bars` (their labels) draw the column: a histogram, or its first levels.

    `levels` lists a category's labels, and a number column's values if they are few.
    `kind` is "unreadable" when `error` would stop an analysis that uses the column. `cautions`
    are what such an analysis would ask about its cells.
    """

    name: str
    kind: str
    missing: int = 0
    distinct: int = 0
    reference: str | None = None
    levels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    error: PredimpError | None = None
    counts: tuple[int, ...] = ()
    bars: tuple[str, ...] = ()
    minimum: float | None = None
    median: float | None = None
    maximum: float | None = None
    cautions: tuple[Caution, ...] = ()


def review(
    table: Table, options: ColumnOptions, names: Sequence[str] | None = None
) -> list[ColumnReview]:
    """One record for each column. A faulty column is reported in its record, never raised."""
    records = []
    for name in table.names if names is None else names:
        try:
            column = table.column(name, options)
            records.append(replace(summary(column), cautions=_doubts(table, column, options)))
        except PredimpError as error:
            blank = sum(table.cells[at].blank().sum() for at in table.matches(name)[:1])
            error = error.with_traceback(None)
            records.append(ColumnReview(name, "unreadable", int(blank), error=error))
    return records


def _doubts(table: Table, column: Column, options: ColumnOptions) -> tuple[Caution, ...]:
    cautions = [*column.cautions]
    if codes := missing_codes(column):
        caution = code_caution(column, codes)
        if names_a_duration(column.name):
            caution = replace(caution, text=f"{caution.text} {_FILLER}")
        cautions.append(caution)
    return tuple(unconfirmed(table, cautions, confirmed_in(table, options))) if cautions else ()


def summary(column: Column) -> ColumnReview:
    present = column.values[~column.missing]
    distinct, levels = np.unique(present), column.levels
    _, counts, bars = histogram(column)
    spread: tuple[float | None, float | None, float | None] = (None, None, None)
    if column.kind == "number" and len(present):
        spread = (float(distinct[0]), float(np.median(present)), float(distinct[-1]))
        levels = bars if len(distinct) <= BARS else ()
    return ColumnReview(
        column.name,
        column.kind,
        len(column.values) - len(present),
        len(distinct),
        column.levels[0] if column.kind == "category" and column.levels else None,
        levels,
        column.notes,
        None,
        counts,
        bars,
        *spread,
    )


def looks_like_time(table: Table) -> list[str]:
    """The columns that may hold follow-up time, the likeliest first."""
    names = [name for name in table.names if names_a_duration(name)]
    found = [
        each.name
        for each in review(table, ColumnOptions(), names)
        if each.kind == "number" and each.distinct > 5 and not _calendar_years_or_negative(each)
    ]
    return sorted(found, key=lambda name: not names_follow_up(name))


def _calendar_years_or_negative(column: ColumnReview) -> bool:
    low, high = column.minimum or 0, column.maximum or 0
    return low < 0 or 1900 <= low <= high <= 2100
