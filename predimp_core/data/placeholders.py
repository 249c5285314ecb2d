"""Dates such as 9999-12-31 and 1900-01-01, which stand for "not yet" or "not known"."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.data.dates import Dates
from predimp_core.errors import Caution
from predimp_core.text.phrases import in_rows, named, quoted

_YEAR = 365.25
_FEWEST_DISTINCT, _MOST_PLACEHOLDERS = 10, 3
# What programs show for a zero.
_ORIGINS = [
    date.fromisoformat(each).toordinal()
    for each in ("1899-12-30", "1899-12-31", "1900-01-01", "1904-01-01", "1960-01-01", "1970-01-01")
]
_NEVER = date(2900, 1, 1).toordinal()


def placeholder_cautions(columns: Sequence[Column], dates: Sequence[Dates]) -> Iterator[Caution]:
    """For the two columns that start and end a time."""
    odd = [
        placeholders(each.days, x.kind == "date") for x, each in zip(columns, dates, strict=True)
    ]
    for column, own, rows in zip(columns, dates, odd, strict=True):
        if not rows.any() or rows.all():
            continue
        texts = [column.text_of(value) for value in np.unique(column.values[rows])]
        remedies = [column.as_missing(texts), column.confirmation("The dates are real")]
        advice = "Treat it as missing, or confirm that it is real."
        if column is columns[1] and own.days[rows].min() > np.nanmax(own.days[~rows]):
            last = latest_date(columns, dates, odd)
            ended = column.reading(f"They were followed until {last}", dict.fromkeys(texts, last))
            remedies.insert(0, ended)
            advice = (
                f"Say when their follow-up ended: the last real date is {last}. If they were "
                "last seen on different days, put those dates in the file."
            )
        where = in_rows(column.row_numbers[rows])
        yield Caution(
            f"Column {quoted(column.name)} has {named(texts)} ({where}), far "
            f"from its other dates. This looks like a filler, but counts as a date. {advice}",
            tuple(remedies),
            withholds_verdict=True,
        )


def latest_date(columns: Sequence[Column], dates: Sequence[Dates], odd: Sequence[Array]) -> str:
    """As the file writes it, among the rows that are not `odd`."""
    real = [
        np.where(x | np.isnan(y.days), -np.inf, y.days) for x, y in zip(odd, dates, strict=True)
    ]
    at = int(np.argmax([each.max() for each in real]))
    return columns[at].text_of(columns[at].values[real[at].argmax()])


def placeholders(days: Array, calendar: bool) -> Array:
    """The rows of up to three dates at either end, beyond a gap that is wider than the rest."""
    distinct = np.unique(np.floor(days[~np.isnan(days)]))
    found = list(distinct[distinct >= _NEVER]) if calendar else []
    distinct = distinct[: len(distinct) - len(found)]
    if len(distinct) >= _FEWEST_DISTINCT:
        inner = distinct[_MOST_PLACEHOLDERS:-_MOST_PLACEHOLDERS]
        wide, gaps = max(10 * _YEAR, np.ptp(inner)), np.diff(distinct)
        for at in np.flatnonzero(gaps > wide):
            found += list(distinct[: at + 1] if distinct[at] < inner[0] else distinct[at + 1 :])
        if calendar and distinct[0] in _ORIGINS and gaps[0] > 3 * _YEAR:
            found.append(distinct[0])
    return np.isin(np.floor(days), found)
