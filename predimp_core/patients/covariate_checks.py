"""Signs that a covariate is not what it seems: an identifier, a code, a copy of the outcome."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np

from predimp_core.data.column import RARE_LEVEL, Column
from predimp_core.data.labels import label_key
from predimp_core.data.names import names_a_date, names_an_identifier, names_follow_up
from predimp_core.data.numerals import parse_numeral
from predimp_core.errors import Caution, Remedy
from predimp_core.text.phrases import counted, in_rows, listed, number_text, quoted

_CODE = re.compile(r"-?(9+[5-9]?|9{2,}\.9+|8{2,}|7{2,}|6{3,}|5{3,})|-[1-9]")
_NINES = (999, 9999, 99999, 999999)
# Codes come in families, such as 997, 998 and 999.
_FAMILY_SIZES = (3, 2, 1)
_FEW_VALUES = 10
_SHORTENED = ("female", "male", "no", "yes")


def covariate_cautions(
    column: Column, outcome: str, classes: np.ndarray, confirmed: bool
) -> Iterator[Caution]:
    distinct, counts = np.unique(column.values, return_counts=True)
    if column.levels or len(distinct) == 2:
        yield from _rare_levels(column, distinct, counts)
    if confirmed:
        return
    yield from _outcome_copy(column, distinct, counts, outcome, classes)
    if column.levels:
        if codes := _coded_levels(column):
            yield _code_caution(column, codes)
        yield from _initials(column)
        return
    if doubt := _not_a_measurement(column, distinct):
        yield Caution(f"Column {quoted(column.name)} {doubt}", (_confirm(column, "Keep it"),))
        return
    codes = _missing_codes(distinct, counts)
    if codes:
        yield _code_caution(column, codes)
        real = ~np.isin(distinct, codes)
        distinct, counts = distinct[real], counts[real]
    yield from _outliers(column, distinct, counts)


def _confirm(column: Column, label: str) -> Remedy:
    return Remedy(label, {"confirmed": [column.name]})


def _located(column: Column, values: list[float]) -> str:
    parts = [
        f"{_text(column, value)} ({in_rows(column.row_numbers[column.values == value])})"
        for value in values[:4]
    ]
    return listed(parts, total=len(values))


def _text(column: Column, value: float) -> str:
    return column.levels[int(value)] if column.levels else number_text(value)


def _code_caution(column: Column, codes: list[float]) -> Caution:
    texts = [_text(column, code) for code in codes]
    return Caution(
        f"Column {quoted(column.name)} has {_located(column, codes)}, unlike its other values. "
        "This looks like a code for missing, but was analysed as a "
        f"{'category' if column.levels else 'measurement'}. "
        "Treat it as missing, or confirm that it is real.",
        (
            Remedy(f"Treat {listed(texts)} as missing", {"missing": {column.name: texts}}),
            _confirm(column, "The values are real"),
        ),
        withholds_verdict=True,
    )


def _coded_levels(column: Column) -> list[float]:
    """The levels, by position, that are a 9 or 99 among words, or apart from the other numbers."""
    numerals = map(parse_numeral, column.levels)
    position = {each.value: float(i) for i, each in enumerate(numerals) if each}
    numbers = np.array(sorted(position))
    if len(numbers) == len(column.levels):
        counts = column.counts()[[int(position[number]) for number in numbers]]
        return [position[code] for code in _missing_codes(numbers, counts)]
    # Beside 7-8 or >9, a 9 is part of the scale.
    ranges = sum(any(map(str.isdigit, level)) for level in column.levels) > len(numbers)
    if _all_codes(numbers) and not (ranges and (np.abs(numbers) < 99).any()):
        return list(position.values())
    return []


def _initials(column: Column) -> Iterator[Caution]:
    level = {label_key(text): text for text in column.levels}
    same = {level[word[0]]: level[word] for word in _SHORTENED if {word, word[0]} <= level.keys()}
    if same:
        pairs = listed([f"{quoted(short)} beside {quoted(full)}" for short, full in same.items()])
        yield Caution(
            f"Column {quoted(column.name)} has {pairs}, analysed as different categories. "
            "If they mean the same, merge them.",
            (
                Remedy("Merge them", {"replace": {column.name: same}}),
                _confirm(column, "They differ"),
            ),
        )


def _rare_levels(column: Column, distinct: np.ndarray, counts: np.ndarray) -> Iterator[Caution]:
    rare = np.flatnonzero(counts < RARE_LEVEL)
    if len(rare):
        labels = [_text(column, value) for value in distinct]
        parts = [f"{quoted(labels[i])} ({counted(int(counts[i]), 'patient')})" for i in rare]
        yield Caution(
            f"Column {quoted(column.name)} has very few patients with {listed(parts)}. The "
            "estimate for so rare a category is unreliable. Check the spelling, or merge it "
            "with a neighbouring category.",
            tuple(_respellings(column, counts)),
        )


def _respellings(column: Column, counts: np.ndarray) -> Iterator[Remedy]:
    rare = [level for level, n in zip(column.levels, counts, strict=False) if n < RARE_LEVEL]
    common = sorted(set(column.levels) - set(rare))
    for level in rare[:3]:
        for meant in get_close_matches(level, common, n=1, cutoff=0.75):
            yield Remedy(f"Count {level} as {meant}", {"replace": {column.name: {level: meant}}})


def _outcome_copy(
    column: Column, distinct: np.ndarray, counts: np.ndarray, outcome: str, classes: np.ndarray
) -> Iterator[Caution]:
    """A few values that give the outcome away, or one value that marks just one class."""
    size, class_counts = len(classes), np.bincount(classes)
    if len(distinct) <= min(_FEW_VALUES, size // 5) or (
        column.levels and len(distinct) < size / 10
    ):
        groups = np.searchsorted(distinct, column.values)
    elif counts.max() >= class_counts.min() / 2:
        groups = (column.values == distinct[counts.argmax()]).astype(np.intp)
    else:
        return
    width = len(class_counts)
    crossed = np.bincount(groups * width + classes, minlength=(groups.max() + 1) * width)
    agreeing = int(crossed.reshape(-1, width).max(axis=1).sum())
    outside_commonest = size - class_counts.max()
    if outside_commonest >= RARE_LEVEL and size - agreeing <= 0.1 * outside_commonest:
        yield Caution(
            f"Column {quoted(column.name)} gives away the outcome {quoted(outcome)} for "
            f"{agreeing:,} of {counted(size, 'patient')}, so it may be a copy or a consequence "
            "of it. Remove it, or confirm that it was known before the outcome.",
            (_confirm(column, "It was known before the outcome"),),
            withholds_verdict=True,
        )


def _not_a_measurement(column: Column, distinct: np.ndarray) -> str | None:
    size, low, high = len(column.values), distinct[0], distinct[-1]
    if len(distinct) <= _FEW_VALUES:
        return None
    if names_follow_up(column.name):
        return (
            "is named like a follow-up time, which is not known when a prediction is made. "
            "If it is one, remove it from the covariates."
        )
    if (distinct % 1).any():
        return None
    running = len(distinct) >= max(0.9 * size, 20) and high - low < 1.5 * size
    if running or (names_an_identifier(column.name) and len(distinct) > size / 4):
        return (
            f"looks like an identifier: it has {len(distinct):,} different whole numbers among "
            f"{counted(size, 'patient')}. An identifier cannot predict for new patients. Remove it."
        )
    as_digits = low > 19000000 and high < 21000000 and (distinct // 100 % 100 <= 12).all()
    if as_digits or (names_a_date(column.name) and low > 3000):
        return (
            f"looks like a date stored as a number, such as {number_text(low)}. Remove it, or "
            "turn it into a measure such as age or calendar year."
        )
    return None


def _missing_codes(distinct: np.ndarray, counts: np.ndarray) -> list[float]:
    """Values such as 999 and -99 that lie apart from the rest, or pile up among them."""
    high = next((n for n in _FAMILY_SIZES if _apart_above(distinct, counts, n)), 0)
    stop = len(distinct) - high
    low = next((n for n in _FAMILY_SIZES if _apart_below(distinct[:stop], counts, n)), 0)
    codes = [*distinct[:low].tolist(), *distinct[stop:].tolist()]
    inner, inner_counts = distinct[low:stop], counts[low:stop]
    if len(inner) > 2 * _FEW_VALUES and inner_counts.max() >= RARE_LEVEL:
        for at in np.flatnonzero(np.isin(np.abs(inner), _NINES)).tolist():
            neighbours = np.sort(inner_counts[max(at - 5, 0) : at + 6])[-2]
            if inner_counts[at] >= max(RARE_LEVEL, 4 * neighbours):
                codes.append(float(inner[at]))
    return sorted(codes)


def _all_codes(values: np.ndarray) -> bool:
    return all(_CODE.fullmatch(number_text(value)) for value in values)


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
    if len(rest) > 2 * _FEW_VALUES and gap > 2 * (rest[len(rest) // 4] - rest[0]):
        return True
    # A score or a change can really be -1; it then thins out towards that end.
    return bool(len(rest) > _FEW_VALUES and taken == 1 and counts[0] > 2 * counts[1:4].max())


def _outliers(column: Column, distinct: np.ndarray, counts: np.ndarray) -> Iterator[Caution]:
    """A few values beyond a gap that is wide even for a skewed marker."""
    if len(distinct) <= _FEW_VALUES:
        return
    ordered = np.repeat(distinct, counts)
    size = len(ordered)
    most = max(2, size // 20)
    median = float(np.median(distinct) if counts.max() > size / 2 else ordered[size // 2])
    high = _beyond_gap(ordered[::-1][: most + 1] - median)
    low = _beyond_gap(median - ordered[: most + 1])
    positive = ordered[ordered > 0]
    if ordered[0] >= 0 and len(positive) > 2 * most:
        logs = np.log(positive)
        deviation = (logs[3 * len(logs) // 4] - logs[len(logs) // 4]) / 1.35
        if high and logs[-high] - logs[-high - 1] < 2 * deviation:
            high = 0
        jumps = np.flatnonzero(np.diff(logs[: most + 1]) > max(np.log(20), 4 * deviation))
        if len(jumps) and ordered[0] > 0:
            low = max(low, int(jumps[-1]) + 1)
        # An age or a pressure of 0 is far from the rest, though not by any ratio.
        if (
            ordered[0] == 0
            and counts[0] <= most
            and positive[0] > 4 * (median - ordered[size // 4])
        ):
            low = max(low, int(counts[0]))
    if high or low:
        strays = np.unique(np.r_[ordered[:low], ordered[size - high :]]).tolist()
        texts = [number_text(value) for value in strays]
        yield Caution(
            f"Column {quoted(column.name)} has {_located(column, strays)}, while all its other "
            f"values lie between {ordered[low]:.6g} and {ordered[size - high - 1]:.6g}. A wrong "
            "unit or a typing error can sway the whole result. Check it against the source.",
            (
                Remedy(f"Treat {listed(texts, 3)} as missing", {"missing": {column.name: texts}}),
                _confirm(column, "The values are real"),
            ),
        )


def _beyond_gap(distances: np.ndarray) -> int:
    """How many of these falling distances from the median are over seven times the next."""
    gaps = np.flatnonzero((distances[:-1] > 7 * distances[1:]) & (distances[1:] > 0))
    return int(gaps[-1]) + 1 if len(gaps) else 0
