"""Dates stored as plain numbers: written out, as 20240131, or counted from an origin."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from predimp_core.data.column import Column
from predimp_core.data.date_text import read_day, split_date
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import named, number_text, quoted

DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}
_UNITS = {**DAYS_IN, "seconds": 1 / 86_400, "milliseconds": 1 / 86_400_000}
_MEANINGS = {
    "digits": "They are dates written without marks",
    "days": "They count days, as in Excel, SAS, Stata and R",
    "seconds": "They count seconds, as in SPSS and Unix",
    "milliseconds": "They count milliseconds",
    "months": "They count months",
    "years": "They are years",
}
_MOST = 0.8


def written_out(column: Column) -> Column:
    """Numbers such as 20240131 become text, and a filler among them is then found to be no date."""
    if column.levels or column.date_numbers in _UNITS:
        return column
    text = column.as_categories()
    if column.date_numbers == "digits":
        # A zero in front has been lost, but 0 itself is a filler.
        levels = tuple(each.zfill(6) if len(each) > 2 else each for each in text.levels)
        return replace(text, levels=levels)
    present = np.unique(column.values[~column.missing])
    if len(present) > 12 and _are_months(present).mean() > _MOST:
        return replace(text, levels=tuple(f"{x[:4]}-{x[4:]}" if x[5:] else x for x in text.levels))
    long = [level for level in text.levels if len(level) in (7, 8)]
    return text if len(long) >= len(present) / 2 and _are_dates(long) else column


def _are_months(values: np.ndarray) -> np.ndarray:
    """Such as 202403."""
    return (values > 190_000) & (values < 210_000) & np.isin(values % 100, np.arange(1, 13))


def _are_dates(texts: Sequence[str]) -> bool:
    sample = [split_date(text).parts for text in texts[:: len(texts) // 200 + 1]]
    return any(
        sum(bool(read_day(parts, order)) for parts in sample) > _MOST * len(sample)
        for order in ("ymd", "dmy", "mdy")
    )


def counted_days(columns: Sequence[Column]) -> list[np.ndarray]:
    """From the origin that they share. What the numbers count is never guessed."""
    filled = [each for each in columns if not each.missing.all()]
    numbers = [each for each in filled if not each.levels]
    unsaid = [each for each in numbers if each.date_numbers is None]
    if dated := [each for each in filled if each.levels]:
        raise PredimpError(
            f"{quoted(numbers[0].name)} holds plain numbers and {quoted(dated[0].name)} does not, "
            "so they cannot be set against each other. Format both as dates.",
            [_meaning(unsaid, "digits")] if unsaid and _likeliest(unsaid) == "digits" else [],
        )
    if unsaid:
        likeliest, example = (
            _likeliest(unsaid),
            np.nanquantile(unsaid[0].values, 0.5, method="lower"),
        )
        others = [key for key in ("days", "months", "seconds") if key != likeliest]
        raise PredimpError(
            f"The dates in {named([each.name for each in unsaid])} are plain numbers, such as "
            f"{number_text(example)}. Say what they count.",
            [_meaning(unsaid, key) for key in (likeliest, *others)],
        )
    return [each.values * _UNITS[each.date_numbers or "days"] for each in columns]


def _meaning(columns: Sequence[Column], key: str) -> Remedy:
    return Remedy(_MEANINGS[key], {"date_numbers": {each.name: key for each in columns}})


def _likeliest(columns: Sequence[Column]) -> str:
    values = np.unique(np.concatenate([each.values[~each.missing] for each in columns]))
    low, middle, high = np.quantile(np.abs(values), [0.05, 0.5, 0.95])
    if high < 1e6 and _are_dates([number_text(each).zfill(6) for each in values]):
        return "digits"
    if middle > 1e6:
        return "milliseconds" if middle > 1e11 else "seconds"
    if low >= 1880 and high <= 2100:
        return "years"
    # Stata counts months from 1960.
    return "months" if low > 240 and high < 960 else "days"
