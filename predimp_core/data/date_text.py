"""One cell as a date. Every part of it is read, or else it is no date."""

import re
from calendar import monthrange
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from predimp_core.data.numerals import plain_form

_MONTHS = {
    spelling: number
    for number, spellings in enumerate(
        ("jan jän ene gen", "feb fév fev", "mar mär mrz mrt maa", "apr avr abr", "may mai mei mag",
         "jun juin giu", "jul juil lug", "aug aoû aou ago", "sep set", "oct okt ott out", "nov",
         "dec dez déc dic"), 1,
    )
    for spelling in spellings.split()
}  # fmt: skip
_BEFORE_ERA = {
    spelling: year
    for spellings, year in (
        ("m 明治 明", 1867), ("t 大正 大", 1911), ("s 昭和 昭", 1925), ("h 平成 平", 1988),
        ("r 令和 令", 2018),
    )
    for spelling in spellings.split()
}  # fmt: skip
_ERA = re.compile(rf"({'|'.join(_BEFORE_ERA)})[ .]?(\d\d?(?=\D|\d{{4}}$)|元)")
_WEEKDAY = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |\([月火水木金土日]\)")
_HALF = r"[ap]\.? ?m\.?|午前|午後"
_TIME_OF_DAY = re.compile(
    rf"(?:,? +(?:at )?|[t:])(?P<before>{_HALF})? ?(?P<hour>\d\d?)"
    rf"(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?|(?= ?(?:{_HALF})))"
    rf" ?(?P<after>{_HALF})? ?(?P<utc>z|utc|gmt)?(?:(?P<east>[+-]\d\d?):?(?P<and>[0-5]\d)?)?$"
)
_UNKNOWN_PART = re.compile(r"(?<![a-z])(?:unk?|uk|nk|xx|dd|mm)(?![a-z])|\?\?|^--|--$")
_PART = re.compile(r"\d+|[a-zäéû]{3,}")
_FILLING = re.compile(
    r"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de)\b|(?<=^\d{4})m(?=\d\d?$)|[-/.,' 年月日년월일]"
)
_NOT_KNOWN = ("00", "99")


class Written(NamedTuple):
    """`parts` are the day, month and year in the order written; none if it is no date.

    `hour` is the time of day, and `offset` the hours by which its clock is ahead of UTC.
    """

    parts: tuple[str, ...] = ()
    hour: float | None = None
    offset: float | None = None


class Day(NamedTuple):
    """`reach` is the number of days to either side, if only a month or a year is known."""

    ordinal: int
    year: int
    reach: int
    short_year: bool


def split_date(text: str) -> Written:
    text = _WEEKDAY.sub("", plain_form(text).lower()).strip()
    hour = offset = None
    if clock := _TIME_OF_DAY.search(text):
        hour, text = _hour(clock), text[: clock.start()]
        if hour > 24:
            return Written()
        if east := clock["east"]:
            offset = int(east) + int(east[0] + (clock["and"] or "0")) / 60
        elif clock["utc"]:
            offset = 0
    if era := _ERA.match(text):
        text = f"{_BEFORE_ERA[era[1]] + int(era[2].replace('元', '1'))}{text[era.end() :]}"
    text = _FILLING.sub(" ", _UNKNOWN_PART.sub(" 00 ", text))
    if _PART.sub("", text).strip():
        return Written()
    parts = _PART.findall(text)
    return Written(_digits(parts[0]) if len(parts) == 1 else tuple(parts), hour, offset)


def _hour(clock: re.Match[str]) -> float:
    hour = int(clock["hour"])
    if (half := clock["before"] or clock["after"]) and hour <= 12:
        hour = hour % 12 + (12 if half.startswith(("p", "午後")) else 0)
    seconds = float((clock["second"] or "0").replace(",", "."))
    return hour + int(clock["minute"] or 0) / 60 + seconds / 3600


def _digits(text: str) -> tuple[str, ...]:
    """20200325, 25032020 and 200325. A number has lost any zero in front."""
    if not text.isdigit() or len(text) not in (6, 7, 8):
        return (text,)
    if len(text) == 6:
        return text[:2], text[2:4], text[4:]
    text = text.zfill(8)
    if text[4:6] in ("18", "19", "20", "21"):
        return text[:2], text[2:4], text[4:]
    return text[:4], text[4:6], text[6:]


@lru_cache(maxsize=1 << 16)
def read_day(parts: tuple[str, ...], order: str) -> Day | None:
    """A long year in front, or a month's name, overrules `order`. A short year is put in 20xx."""
    if 0 < len(parts) < 3 and 4 in (len(parts[0]), len(parts[-1])):
        year_first = parts if parts[0].isdigit() and len(parts[0]) == 4 else parts[::-1]
        parts = (*year_first, "00", "00")[:3]
    if len(parts) != 3:
        return None
    if len(parts[0]) == 4 and parts[0].isdigit():
        order = "ymd"
    elif not parts[0].isdigit():
        order = "mdy"
    elif not parts[1].isdigit():
        order = "dmy"
    day, month, year = (parts[order.index(letter)] for letter in "dmy")
    short = len(year) == 2
    try:
        full = int(year) + 2000 * short
        if len(year) not in (2, 4):
            return None
        if not short and day in _NOT_KNOWN and full < date.max.year:
            if month in _NOT_KNOWN:
                return Day(date(full, 7, 2).toordinal(), full, 182, False)
            middle = date(full, _month(month), 15)
            return Day(middle.toordinal(), full, monthrange(full, middle.month)[1] - 15, False)
        return Day(date(full, _month(month), int(day)).toordinal(), full, 0, short)
    except (KeyError, ValueError, OverflowError):
        return None


def _month(text: str) -> int:
    return int(text) if text.isdigit() else _MONTHS.get(text[:4]) or _MONTHS[text[:3]]
