"""Dates as people and programs write them, and the days between two."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

from predimp_core.data.column import Column
from predimp_core.data.numerals import plain_form
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import in_rows, named, quoted

DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}
ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
_MONTHS = {
    spelling: number
    for number, spellings in enumerate(
        ("jan", "feb", "mar mär mrz", "apr", "may mai", "jun", "jul", "aug", "sep", "oct okt",
         "nov", "dec dez"), 1,
    )
    for spelling in spellings.split()
}  # fmt: skip
_TIME_OF_DAY = re.compile(
    r"[ t:]+(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([ap]m)?(?:z|[+-][\d:]+)?$"
)
_PART = re.compile(r"\d+|[a-zä]{3,}")
_SURELY_SWAPPED = 10


def days_between(start: Column, end: Column) -> np.ndarray:
    first, last = day_numbers([start, end])
    return last - first


def day_numbers(columns: Sequence[Column]) -> list[np.ndarray]:
    """Each column in days from an origin that they share, with NaN for missing.

    Times of day count only if every date has one.
    """
    written = [_written(column) for column in columns]
    filled = [each for each in written if not each.missing.all()]
    if serial := [each for each in filled if not each.levels]:
        _check_serial(serial, filled)
        return [each.values for each in written]
    split = [[_split(text) for text in each.levels] for each in written]
    dates = [[parts for parts, _ in each] for each in split]
    days = _in_the_one_order(written, dates)
    if all(hour is not None for each in split for _, hour in each):
        days = [
            whole + np.array([hour for _, hour in each], float) / 24
            for whole, each in zip(days, split, strict=True)
        ]
    return [column.by_level(each) for column, each in zip(written, days, strict=True)]


def as_dates(name: str, days: np.ndarray) -> Column:
    """The reverse of `day_numbers`, for dates that were written out."""
    whole = Column(name, "number", np.floor(days)).as_categories()
    levels = tuple(date.fromordinal(int(level)).isoformat() for level in whole.levels)
    return Column(name, "date", whole.values, levels)


def _written(column: Column) -> Column:
    """Numbers such as 20240131 are dates written out."""
    present = column.values[~column.missing]
    if column.kind == "number" and ((present > 18000000) & (present < 22000000)).all():
        return column.as_categories()
    return column


def _check_serial(serial: list[Column], columns: list[Column]) -> None:
    column = serial[0]
    if len(serial) < len(columns):
        dated = next(each for each in columns if each.levels)
        raise PredimpError(
            f"{quoted(column.name)} holds plain numbers and {quoted(dated.name)} does not, so "
            "they cannot be set against each other. Format both as dates."
        )
    if all(np.nanmin(each.values) >= 1880 and np.nanmax(each.values) <= 2100 for each in serial):
        raise PredimpError(
            f"{quoted(column.name)} holds years, not dates. Take the difference of the columns."
        )


def _split(text: str) -> tuple[list[str], float | None]:
    """The day, month and year in the order written, and the hour if there is one."""
    text = plain_form(text).lower()
    hour: float | None = None
    if found := _TIME_OF_DAY.search(text):
        hour = int(found[1]) % 12 + (12 if found[4] == "pm" else 0) if found[4] else int(found[1])
        text, hour = text[: found.start()], hour + int(found[2]) / 60 + int(found[3] or 0) / 3600
    parts = _PART.findall(text)
    if len(parts) == 1 and len(text) == 8 and text.isdigit():
        parts = [text[:4], text[4:6], text[6:]]
    return parts, hour


def _day(parts: list[str], order: str) -> float:
    """NaN if these make no date. A long year in front, or a month's name, overrules `order`."""
    if len(parts) != 3:
        return np.nan
    if len(parts[0]) == 4 and parts[0].isdigit():
        order = "ymd"
    elif not parts[0].isdigit():
        order = "mdy"
    elif not parts[1].isdigit():
        order = "dmy"
    day, month, year = (parts[order.index(letter)] for letter in "dmy")
    try:
        number = int(month) if month.isdigit() else _MONTHS[month[:3]]
        if len(year) == 4:
            return date(int(year), number, int(day)).toordinal()
        if len(year) != 2:
            return np.nan
        # Nothing that has been recorded lies in the future.
        recent = date(2000 + int(year), number, int(day))
        future = recent > date.today() + timedelta(days=1)
        return (recent.replace(year=recent.year - 100) if future else recent).toordinal()
    except (KeyError, ValueError, OverflowError):
        return np.nan


def _in_the_one_order(columns: list[Column], dates: list[list[list[str]]]) -> list[np.ndarray]:
    stated = next((column.date_order for column in columns if column.date_order), None)
    readings = {
        order: [np.array([_day(parts, order) for parts in each], float) for each in dates]
        for order in ([stated] if stated else ORDERS)
    }
    faults = {order: np.isnan(np.concatenate(days)).sum() for order, days in readings.items()}
    best = min(faults, key=faults.__getitem__)
    for column, days, parts in zip(columns, readings[best], dates, strict=True):
        _require_dates(column, days, best)
        _check_half_converted(column, parts)
    possible = [order for order in readings if not faults[order]]
    for at, column in enumerate(columns):
        differing = np.ptp([readings[order][at] for order in possible], axis=0) > 0
        if differing.any():
            raise _which_order(
                column, int(differing.argmax()), {o: readings[o][at] for o in possible}
            )
    return readings[best]


def _require_dates(column: Column, days: np.ndarray, order: str) -> None:
    if not len(faulty := np.flatnonzero(np.isnan(days))):
        return
    texts = [column.levels[level] for level in faulty]
    rows = column.row_numbers[np.isin(column.values, faulty)]
    partly = len(faulty) < len(days)
    how = f" when read {ORDERS[order].lower()}" if partly or column.date_order else ""
    raise PredimpError(
        f"Column {quoted(column.name)} should hold dates, but {named(texts, 3)} ({in_rows(rows)}) "
        f"cannot be a whole date{how}. Correct it or treat it as missing.",
        [Remedy("Treat as missing", {"missing": {column.name: texts}})]
        if partly and len(texts) <= 50
        else [],
    )


def _check_half_converted(column: Column, dates: list[list[str]]) -> None:
    """A spreadsheet that expects the other order converts, and swaps, only the days up to 12."""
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

    return PredimpError(
        f"In {quoted(column.name)}, a date such as {quoted(column.levels[level])} can be read in "
        "more than one way. Say in which order the file writes day, month and year.",
        [Remedy(f"{ORDERS[order]}: {spelt(order)}", {"date_order": order}) for order in readings],
    )
