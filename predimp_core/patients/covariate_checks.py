"""Signs that a covariate is not what it seems: an identifier, a code, a copy of the outcome."""

from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np

from predimp_core.data.codes import FEW_VALUES, code_caution, codes_among, located, missing_codes
from predimp_core.data.column import RARE_LEVEL, Column
from predimp_core.data.labels import NON_ANSWERS, label_key, spellings_of_one
from predimp_core.data.names import names_a_date, names_an_identifier, names_follow_up
from predimp_core.errors import Caution, Remedy
from predimp_core.patients.companions import Companions
from predimp_core.patients.island_checks import island_cautions
from predimp_core.text.phrases import counted, listed, named, number_text, quoted


def covariate_cautions(
    column: Column, outcome: str, classes: np.ndarray, confirmed: bool, companions: Companions
) -> Iterator[Caution]:
    distinct, counts = np.unique(column.values, return_counts=True)
    if column.levels or len(distinct) == 2:
        yield from _rare_levels(column, distinct, counts)
    if confirmed:
        return
    yield from _outcome_copy(column, distinct, counts, outcome, classes)
    if column.levels:
        if codes := missing_codes(column):
            yield code_caution(column, codes)
        yield from _spellings(column)
        yield from _non_answers(column)
        return
    if doubt := _not_a_measurement(column, distinct):
        yield Caution(f"Column {quoted(column.name)} {doubt}", (column.confirmation("Keep it"),))
        return
    if codes := codes_among(distinct, counts):
        yield code_caution(column, codes)
        real = ~np.isin(distinct, codes)
        distinct, counts = distinct[real], counts[real]
    elif questions := island_cautions(column, companions):
        yield from questions
        return
    yield from _outliers(column, distinct, counts)


def _non_answers(column: Column) -> Iterator[Caution]:
    if found := [level for level in column.levels if label_key(level) in NON_ANSWERS]:
        yield Caution(
            f"Column {quoted(column.name)} has {named(found)}, analysed as if an answer. Treat "
            "it as missing, unless giving no answer is to predict the outcome.",
            (column.as_missing(found), column.confirmation("Keep it as a category")),
        )


def _spellings(column: Column) -> Iterator[Caution]:
    if same := {short: full for full, *rest in spellings_of_one(column.levels) for short in rest}:
        pairs = listed([f"{quoted(short)} beside {quoted(full)}" for short, full in same.items()])
        yield Caution(
            f"Column {quoted(column.name)} has {pairs}, analysed as different categories. "
            "If they mean the same, merge them.",
            (
                column.reading("Merge them", same),
                column.confirmation("They differ"),
            ),
        )


def _rare_levels(column: Column, distinct: np.ndarray, counts: np.ndarray) -> Iterator[Caution]:
    rare = np.flatnonzero(counts < RARE_LEVEL)
    if len(rare):
        labels = [column.text_of(value) for value in distinct]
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
            yield column.reading(f"Count {level} as {meant}", {level: meant})


def _outcome_copy(
    column: Column, distinct: np.ndarray, counts: np.ndarray, outcome: str, classes: np.ndarray
) -> Iterator[Caution]:
    """A few values that give the outcome away, or one value that marks just one class."""
    size, class_counts = len(classes), np.bincount(classes)
    if len(distinct) <= min(FEW_VALUES, size // 5) or (column.levels and len(distinct) < size / 10):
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
            (column.confirmation("It was known before the outcome"),),
            withholds_verdict=True,
        )


def _not_a_measurement(column: Column, distinct: np.ndarray) -> str | None:
    size, low, high = len(column.values), distinct[0], distinct[-1]
    if len(distinct) <= FEW_VALUES:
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


def _outliers(column: Column, distinct: np.ndarray, counts: np.ndarray) -> Iterator[Caution]:
    """A few values beyond a gap that is wide even for a skewed marker."""
    if len(distinct) <= FEW_VALUES:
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
            f"Column {quoted(column.name)} has {located(column, strays)}, while all its other "
            f"values lie between {ordered[low]:.6g} and {ordered[size - high - 1]:.6g}. A wrong "
            "unit or a typing error can sway the whole result. Check it against the source.",
            (
                column.as_missing(texts),
                column.confirmation("The values are real"),
            ),
        )


def _beyond_gap(distances: np.ndarray) -> int:
    """How many of these falling distances from the median are over seven times the next."""
    gaps = np.flatnonzero((distances[:-1] > 7 * distances[1:]) & (distances[1:] > 0))
    return int(gaps[-1]) + 1 if len(gaps) else 0
