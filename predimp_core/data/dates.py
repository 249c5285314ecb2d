"""Columns of dates, and the days between two."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.data.date_numbers import DAYS_IN as DAYS_IN
from predimp_core.data.date_numbers import counted_days, written_out
from predimp_core.data.date_text import Day, Written, read_day, split_date
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import in_rows, named, quoted

ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
Parts = tuple[str, ...]
_SURELY_SWAPPED, _SURELY_MIXED = 10, 2
_CENTURY, _TEN_YEARS = 36_525, 3652


@dataclass(frozen=True, eq=False)
class Dates:
    """For each row, its `days` from an origin, and the rest as in `Day`."""

    days: Array
    reach: Array | float = 0
    short_year: Array | bool = False


def days_between(start: Column, end: Column) -> Array:
    return elapsed(*read_dates([start, end]))


def day_numbers(columns: Sequence[Column]) -> list[Array]:
    """Each column in days from an origin that they share, with NaN for missing."""
    return [each.days for each in read_dates(columns)]


def elapsed(start: Dates, end: Dates) -> Array:
    days = end.days - start.days
    # With years of two digits, the century is the one that puts the start before the end.
    short = np.broadcast_to(start.short_year | end.short_year, days.shape) & ~np.isnan(days)
    if short.any():
        days[short] -= _CENTURY * ((np.median(days[short]) + _TEN_YEARS) // _CENTURY)
        if np.median(days[short]) > _TEN_YEARS:
            days[short & (days < -366)] += _CENTURY
    # Whoever died in the month of their surgery did so in what was left of that month.
    longest = days + start.reach + end.reach
    return np.where((days <= 0) & (longest > days) & (longest >= 0), longest / 2, days)


def read_dates(columns: Sequence[Column]) -> list[Dates]:
    """Times of day count only if every date has one, and offsets only if every time has one."""
    columns = [written_out(column) for column in columns]
    if any(not (each.levels or each.missing.all()) for each in columns):
        return [Dates(days) for days in counted_days(columns)]
    written = [[split_date(text) for text in each.levels] for each in columns]
    every = [each for levels in written for each in levels]
    timed = all(each.hour is not None for each in every)
    zoned = all(each.offset is not None for each in every)

    def time_of_day(each: Written) -> float:
        return timed * ((each.hour or 0) - zoned * (each.offset or 0)) / 24

    parts = [[each.parts for each in levels] for levels in written]
    found = []
    for column, levels, days in zip(columns, written, _in_one_order(columns, parts), strict=True):
        ordinals = _ordinals(days) + np.array([time_of_day(each) for each in levels])
        reach = column.by_level([day.reach for day in days])
        short = column.by_level([day.short_year for day in days]) == 1
        found.append(Dates(column.by_level(ordinals), reach, short))
    return found


def as_dates(name: str, days: Array) -> Column:
    """The reverse of `day_numbers`, for dates that were written out."""
    whole = Column(name, "number", np.floor(days)).as_categories()
    levels = tuple(date.fromordinal(int(level)).isoformat() for level in whole.levels)
    return Column(name, "date", whole.values, levels)


def _ordinals(days: Sequence[Day]) -> Array:
    """Years of two digits form one run, which starts after the longest stretch that has none."""
    ordinals = np.array([day.ordinal for day in days], float)
    short = np.array([day.short_year for day in days], bool)
    if short.any():
        years = np.array([day.year for day in days])[short]
        distinct = np.unique(years)
        last = distinct[np.diff(distinct, append=distinct[0] + 100).argmax()]
        earlier = years > last
        # A run in the future is a century too late. No time between two dates depends on this.
        future = np.quantile(years - 100 * earlier, 0.9) > date.today().year
        ordinals[short] -= _CENTURY * (earlier.astype(int) + future)
    return ordinals


def _in_one_order(columns: list[Column], parts: list[list[Parts]]) -> list[list[Day]]:
    stated = next((column.date_order for column in columns if column.date_order), None)
    readings = {
        order: [[read_day(each, order) for each in levels] for levels in parts] for order in ORDERS
    }
    faults = {order: sum(days.count(None) for days in readings[order]) for order in ORDERS}
    best = stated or min(faults, key=faults.__getitem__)
    if faults[best]:
        _refuse_mixed_orders(columns, readings)
        _require_dates(columns, readings[best], best)
    for column, levels in zip(columns, parts, strict=True):
        _check_half_converted(column, levels)
    possible = [best] if stated else [order for order in ORDERS if not faults[order]]
    whole = {x: [[day for day in days if day] for days in readings[x]] for x in possible}
    for at, column in enumerate(columns):
        ordinals = {order: _ordinals(whole[order][at]) for order in possible}
        if (differing := np.ptp([*ordinals.values()], axis=0) > 0).any():
            raise _which_order(column, int(differing.argmax()), ordinals)
        _require_whole_dates(column, whole[best][at])
    return whole[best]


def _refuse_mixed_orders(
    columns: list[Column], readings: dict[str, list[list[Day | None]]]
) -> None:
    """No remedy is safe: a date such as 03/05 does not show which kind it is."""
    texts = [(column.name, level) for column in columns for level in column.levels]
    valid = {x: np.array([bool(day) for days in readings[x] for day in days]) for x in ORDERS}
    day_first, month_first = valid["dmy"] & ~valid["mdy"], valid["mdy"] & ~valid["dmy"]
    fewer = min(day_first.sum(), month_first.sum())
    if fewer >= _SURELY_MIXED and not valid["ymd"][day_first | month_first].all():
        (one, day), (other, month) = texts[day_first.argmax()], texts[month_first.argmax()]
        raise PredimpError(
            f"The dates are written in both orders: {quoted(day)} in {quoted(one)} has the day "
            f"first, and {quoted(month)} in {quoted(other)} the month. A date such as 03/05 could "
            "then be either, so leaving out the odd ones would leave others swapped. Write them "
            "all in one order, from the source."
        )


def _require_dates(columns: list[Column], days: list[list[Day | None]], order: str) -> None:
    faulty = {
        column: [text for text, day in zip(column.levels, each, strict=True) if day is None]
        for column, each in zip(columns, days, strict=True)
        if None in each
    }
    if not faulty:
        return
    column, texts = next(iter(faulty.items()))
    rows = column.row_numbers[column.by_level(np.isin(column.levels, texts)) == 1]
    how = f" when read {ORDERS[order].lower()}" if column.date_order else ""
    few = {x.name: odd for x, odd in faulty.items() if len(odd) <= min(50, len(x.levels) - 1)}
    raise PredimpError(
        f"Column {quoted(column.name)} should hold dates, but {named(texts, 3)} ({in_rows(rows)}) "
        f"cannot be a whole date{how}. Correct it or treat it as missing.",
        [Remedy("Treat as missing", {"missing": few})] if column.name in few else [],
    )


def _require_whole_dates(column: Column, days: Sequence[Day]) -> None:
    partial = [level for level, day in enumerate(days) if day.reach]
    if not partial or column.partial_dates:
        return
    texts = [column.levels[level] for level in partial]
    rows = column.row_numbers[np.isin(column.values, partial)]
    span = "month or year" if any(day.reach > 31 for day in days) else "month"
    remedies = [Remedy(f"Use the middle of the {span}", {"partial_dates": [column.name]})]
    if len(texts) <= min(50, len(days) - 1):
        remedies.append(column.as_missing(texts, "Treat as missing"))
    raise PredimpError(
        f"Column {quoted(column.name)} has dates without a day, such as {named(texts, 2)} "
        f"({in_rows(rows)}). Say what to do with them.",
        remedies,
    )


def _check_half_converted(column: Column, dates: list[Parts]) -> None:
    """A spreadsheet that expects the other order converts, and swaps, only the days up to 12."""
    dates = [parts for parts in dates if len(parts) == 3]
    stored = [parts for parts in dates if len(parts[0]) == 4 and parts[2].isdigit()]
    typed = [parts for parts in dates if len(parts[0]) <= 2 and "".join(parts).isdigit()]
    if (
        typed
        and len(stored) >= _SURELY_SWAPPED
        and all(int(parts[2]) <= 12 for parts in stored)
        and all(max(int(parts[0]), int(parts[1])) > 12 for parts in typed)
    ):
        raise PredimpError(
            f"In {quoted(column.name)}, a spreadsheet has converted only the dates up to the 12th "
            "of a month, so it has probably swapped their day and month. Export the data again, "
            "and load them without opening them in the spreadsheet."
        )


def _which_order(column: Column, level: int, readings: dict[str, np.ndarray]) -> PredimpError:
    def spelt(order: str) -> str:
        day = date.fromordinal(int(readings[order][level]))
        return f"{day.day} {day:%B %Y}"

    # Days of the month, taken for years, spread over three decades.
    likeliest = sorted(readings, key=lambda order: np.ptp(readings[order]) // _TEN_YEARS)
    return PredimpError(
        f"In {quoted(column.name)}, a date such as {quoted(column.levels[level])} can be read in "
        "more than one way. Say in which order the file writes day, month and year.",
        [Remedy(f"{ORDERS[order]}: {spelt(order)}", {"date_order": order}) for order in likeliest],
    )
