"""Codes for missing, such as 999 and -9, that stand among a column's values."""

import re

import numpy as np

from predimp_core.data.column import RARE_LEVEL, Column
from predimp_core.data.histogram import histogram
from predimp_core.data.numerals import parse_numeral
from predimp_core.errors import Caution
from predimp_core.text.phrases import in_rows, listed, number_text, quoted

_CODE = re.compile(r"-?(9+[5-9]?|9{2,}\.9+|8{2,}|7{2,}|6{3,}|5{3,})|-[1-9]")
_NINES = (999, 9999, 99999, 999999)
# Codes come in families, such as 997, 998 and 999.
_FAMILY_SIZES = (3, 2, 1)
FEW_VALUES = 10
_WELL_FILLED = 8


def missing_codes(column: Column) -> list[float]:
    """The numbers, or the levels by position, that look like codes."""
    if column.levels:
        return _coded_levels(column) if column.kind == "category" else []
    present = column.values[~column.missing]
    return codes_among(*np.unique(present, return_counts=True)) if len(present) else []


def code_caution(column: Column, codes: list[float], taken_as: str = "") -> Caution:
    taken_as = taken_as or ("a category" if column.levels else "a measurement")
    return Caution(
        f"Column {quoted(column.name)} has {located(column, codes)}, unlike its other values. "
        f"This looks like a code for missing, but counts as {taken_as}. "
        "Treat it as missing, or confirm that it is real.",
        (
            column.as_missing([column.text_of(code) for code in codes]),
            column.confirmation("The values are real"),
        ),
        withholds_verdict=True,
        picture=histogram(column),
    )


def located(column: Column, values: list[float]) -> str:
    parts = [
        f"{column.text_of(value)} ({in_rows(column.row_numbers[column.values == value])})"
        for value in values[:4]
    ]
    return listed(parts, total=len(values))


def _coded_levels(column: Column) -> list[float]:
    """The levels, by position, that are a 9 or 99 among words, or apart from the other numbers."""
    numerals = map(parse_numeral, column.levels)
    position = {each.value: float(i) for i, each in enumerate(numerals) if each}
    numbers = np.array(sorted(position))
    if len(numbers) == len(column.levels):
        counts = column.counts()[[int(position[number]) for number in numbers]]
        return [position[code] for code in codes_among(numbers, counts)]
    # Beside 7-8 or >9, a 9 is part of the scale.
    ranges = sum(any(map(str.isdigit, level)) for level in column.levels) > len(numbers)
    if _all_codes(numbers) and not (ranges and (np.abs(numbers) < 99).any()):
        return list(position.values())
    return []


def codes_among(distinct: np.ndarray, counts: np.ndarray) -> list[float]:
    """Values such as 999 and -99 that lie apart from the rest, or pile up among them."""
    high = next((n for n in _FAMILY_SIZES if _apart_above(distinct, counts, n)), 0)
    high = max(high, _beyond_a_scale(distinct, counts))
    stop = len(distinct) - high
    low = next((n for n in _FAMILY_SIZES if _apart_below(distinct[:stop], counts, n)), 0)
    codes = [*distinct[:low].tolist(), *distinct[stop:].tolist()]
    inner, inner_counts = distinct[low:stop], counts[low:stop]
    if len(inner) > 2 * FEW_VALUES and inner_counts.max() >= RARE_LEVEL:
        for at in np.flatnonzero(np.isin(np.abs(inner), _NINES)).tolist():
            neighbours = np.sort(inner_counts[max(at - 5, 0) : at + 6])[-2]
            if inner_counts[at] >= max(RARE_LEVEL, 4 * neighbours):
                codes.append(float(inner[at]))
    return sorted(codes)


def _all_codes(values: np.ndarray) -> bool:
    return all(_CODE.fullmatch(number_text(value)) for value in values)


def _beyond_a_scale(distinct: np.ndarray, counts: np.ndarray) -> int:
    """How many values, as 7 and 9 after 1 to 5, follow a scale that ends on a well-filled point.

    A count is different: it thins out before it skips a number.
    """
    if distinct[0] not in (0, 1):
        return 0
    points = int((distinct == distinct[0] + np.arange(len(distinct))).cumprod().sum())
    beyond = distinct[points:]
    if (
        points < 2
        or not 0 < len(beyond) <= max(_FAMILY_SIZES)
        or beyond[0] <= distinct[points - 1] + 1
    ):
        return 0
    coded = _all_codes(beyond[~np.isin(beyond, (7, 8))]) or beyond[0] >= 20 * points
    filled = counts[points - 1] >= _WELL_FILLED and counts[points:].sum() >= 3
    return len(beyond) if coded and filled else 0


def _apart_above(distinct: np.ndarray, counts: np.ndarray, taken: int) -> bool:
    rest, top = distinct[:-taken], distinct[-taken:]
    if len(rest) < 2 or top[0] < 0 or not _all_codes(top):
        return False
    code, count = top[0], counts[-taken:].sum()
    # A negative code at the other end must not widen the spread.
    gap, spread = code - rest[-1], rest[-1] - max(rest[0], min(0, rest[1]))
    if code < 10:
        return bool(gap >= (4 if count > 1 else 6) and gap >= spread and not (rest % 1).any())
    if code in _NINES and gap > 0.05 * spread:
        return True
    piled = count >= 3 * counts[:-taken][-3:].max() and gap > 0.1 * spread
    return bool(gap > (1 if code == 99 or count > 1 else 3) * spread or (piled and code >= 99))


def _apart_below(distinct: np.ndarray, counts: np.ndarray, taken: int) -> bool:
    codes, rest = distinct[:taken], distinct[taken:]
    if len(rest) < 2 or codes[-1] > 0 or not _all_codes(codes):
        return False
    gap, spread = rest[0] - codes[-1], rest[-1] - rest[0]
    if rest[0] < 0:
        return bool(codes[-1] <= -9 and gap > (0.5 if codes[-1] <= -99 else 1) * spread)
    if codes[-1] <= -7 or (gap > 4 and (codes[-1] == -1 or gap > spread / 2)):
        return True
    # A concentration crowds against zero, so even -1 is far below it.
    if len(rest) > 2 * FEW_VALUES and gap > 2 * (rest[len(rest) // 4] - rest[0]):
        return True
    # A score or a change can really be -1; it then thins out towards that end.
    return bool(len(rest) > FEW_VALUES and taken == 1 and counts[0] > 2 * counts[1:4].max())
