"""The outcome column as the levels of a scale: in their order, and few and full enough to fit."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import floor, log10
from typing import NamedTuple

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.data.labels import (
    DASHES,
    MISSING_AMONG_NUMBERS,
    is_a_grade,
    label_key,
    natural_order,
)
from predimp_core.errors import PredimpError, Remedy
from predimp_core.outcomes.column import MIN_EVENTS
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import counted, listed, named, number_text, quoted

MAX_LEVELS = 20
_PER_QUANTILE = 10
_WORST = re.compile(r"dea[dt]|died|fatal|critical|extreme|very|life|profound|massive")


class Levels(NamedTuple):
    """`cuts` maps the value at which each level after the first starts to the words for it and all
    above it. `notes` say which values share a level."""

    labels: tuple[str, ...]
    observed: Array
    cuts: dict[str, str]
    notes: tuple[str, ...]


def read_levels(
    patients: Patients, name: str, order: Sequence[str], fitted_labels: tuple[str, ...] | None
) -> Levels:
    """A patient who has several rows counts once, so that imputation cannot move the levels."""
    column = patients.columns[name]
    values = _ranks(column, order) if order else _numbers(column)
    each_once = values[np.unique(patients.positions, return_index=True)[1]]
    distinct, counts = np.unique(each_once, return_counts=True)
    labels = fitted_labels
    if labels is None:
        groups = np.split(distinct, _boundaries(counts))
        labels = _named_levels(groups, order) if order else _numbered_levels(groups)
    if order:
        starts = [float(_first_named(label, order)) for label in labels[1:]]
        cuts = {order[int(at)]: _span(order[int(at) :]) for at in starts}
    else:
        starts = [float(label.split()[0]) for label in labels[1:]]
        cuts = {number_text(start): f"{number_text(start)} or more" for start in starts}
        cuts |= {last: last for last in labels[-1:] if last in cuts}
    observed, level = (np.searchsorted(starts, each, side="right") for each in (values, distinct))
    _require_both_ends(name, labels, np.bincount(level, counts, len(labels)).astype(int))
    texts = [order[int(value)] if order else number_text(value) for value in distinct.tolist()]
    return Levels(labels, observed, cuts, tuple(_notes(name, labels, texts, level, fitted_labels)))


def _numbers(column: Column) -> Array:
    if (values := column.as_numbers()) is not None:
        return values
    opening = f"Outcome {quoted(column.name)} has the values {named(column.levels, MAX_LEVELS)}."
    if len(column.levels) > MAX_LEVELS:
        raise PredimpError(f"{opening} Choose a column of numbers, or of a scale's levels.")
    unknown = unknown_levels(column.levels)
    choices = [unknown]
    # One word beside the usual grades may be a higher grade, or "unknown" in another language.
    strays = [x for x in column.levels if not is_a_grade(x) and x not in unknown]
    if len(strays) == 1 and len(column.levels) - len(unknown) > 3:
        choices.insert(bool(_WORST.search(label_key(strays[0]))), [*unknown, *strays])
    raise PredimpError(
        f'{opening} Give their "order", from the lowest level to the highest.',
        [remedy for left_out in choices for remedy in _orders(column, left_out)],
    )


def _orders(column: Column, left_out: list[str]) -> Iterator[Remedy]:
    levels = tuple(level for level in column.levels if level not in left_out)
    without = f", without {listed(left_out, 3)}" if left_out else ""
    missing = column.as_missing(left_out).changes if left_out else {}
    for each in dict.fromkeys([levels, tuple(sorted(levels, key=natural_order))]):
        yield Remedy(f"The order is {' < '.join(each)}{without}", {"order": list(each), **missing})


def unknown_levels(levels: Sequence[str]) -> list[str]:
    """Those that say only that the level is not known, and so have no place on the scale."""
    return [level for level in levels if label_key(level) in MISSING_AMONG_NUMBERS - DASHES]


def _ranks(column: Column, order: Sequence[str]) -> Array:
    column = column.as_categories()
    rank = np.full(len(column.levels), np.nan)
    for position, text in enumerate(order):
        if (level := column.find_level(text)) is not None:
            rank[level] = position
    if strays := [column.levels[level] for level in np.flatnonzero(np.isnan(rank))]:
        raise PredimpError(
            f"Outcome {quoted(column.name)} has {named(strays)}, which the order of its levels "
            f"({' < '.join(order)}) lacks. Give each value its place, or leave those rows out.",
            [column.as_missing(strays)] if len(strays) < len(rank) <= MAX_LEVELS else [],
        )
    return column.by_level(rank)


def _boundaries(counts: Array) -> Array:
    """The positions, among the distinct values, at which a level starts."""
    below = np.r_[0, counts.cumsum()]
    edges = np.arange(len(below))
    if len(counts) > MAX_LEVELS:
        levels = np.clip(below[-1] // _PER_QUANTILE, 3, MAX_LEVELS)
        wanted = np.linspace(0, below[-1], levels + 1)
        after = np.searchsorted(below, wanted).clip(1, len(counts))
        edges = np.unique(after - (wanted - below[after - 1] < below[after] - wanted))
        if len(edges) == 2:  # nearly everybody has one value
            edges = np.unique([*edges, counts.argmax(), counts.argmax() + 1])
    while len(edges) > 3 and (sizes := np.diff(below[edges])).min() < MIN_EVENTS:
        rarest, padded = sizes.argmin(), np.r_[np.inf, sizes, np.inf]
        edges = np.delete(edges, rarest + (padded[rarest + 2] < padded[rarest]))
    return edges[1:-1]


def _span(names: Sequence[str]) -> str:
    return " or ".join(names) if len(names) < 3 else f"{names[0]} to {names[-1]}"


def _named_levels(groups: Sequence[Array], order: Sequence[str]) -> tuple[str, ...]:
    return tuple(_span([order[int(rank)] for rank in ranks]) for ranks in groups)


def _first_named(label: str, order: Sequence[str]) -> int:
    if label in order:
        return order.index(label)
    opening = [name for name in order if label.startswith((f"{name} or ", f"{name} to "))]
    return order.index(max(opening, key=len))


def _numbered_levels(groups: Sequence[Array]) -> tuple[str, ...]:
    """Each label after the first opens with the number at which its level starts."""
    if sum(map(len, groups)) <= MAX_LEVELS or not any((each % 1).any() for each in groups):
        ends = [list(dict.fromkeys(map(number_text, each[[0, -1]]))) for each in groups]
        labels = [" to ".join(each) for each in ends]
        return (*labels[:-1], f"{ends[-1][0]} or more" if len(ends[-1]) > 1 else labels[-1])
    starts = [_round_start(below[-1], above[0]) for below, above in pairwise(groups)]
    between = (f"{low} to under {high}" for low, high in pairwise(starts))
    return (f"under {starts[0]}", *between, f"{starts[-1]} or more")


def _round_start(below: float, first: float) -> str:
    """The shortest number that is above `below`, and not above `first`."""
    size = floor(log10(max(abs(below), abs(first))))
    middle = float(below + first) / 2
    rounded = (
        round(each, digits - size) for digits in range(16) for each in (middle, float(first))
    )
    return number_text(next((each for each in rounded if below < each <= first), first))


def _require_both_ends(name: str, labels: Sequence[str], counts: Array) -> None:
    if len(labels) == 1:
        raise PredimpError(
            f"Outcome {quoted(name)} is {quoted(labels[0])} for all "
            f"{counted(counts[0], 'patient')}. A scale needs at least two levels."
        )
    for end, word in ((0, "lowest"), (-1, "highest")):
        if counts[end] < MIN_EVENTS:
            raise PredimpError(
                f"Outcome {quoted(name)} has {counted(counts[end], 'patient')} at its {word} level "
                f"({quoted(labels[end])}), and needs at least {MIN_EVENTS}. Count that level with "
                "the next one, or add patients."
            )


def _notes(
    name: str,
    labels: Sequence[str],
    texts: Sequence[str],
    level: Array,
    fitted_labels: tuple[str, ...] | None,
) -> Iterator[str]:
    """`texts` are the distinct values, and `level` is the level of each."""
    moved = [
        (text, labels[at]) for text, at in zip(texts, level, strict=True) if text != labels[at]
    ]
    if fitted_labels is not None:
        ranges = (" to ", " or ", "under ")
        if unseen := [
            f"{quoted(text)} as {quoted(label)}"
            for text, label in moved
            if not any(word in label for word in ranges)
        ]:
            yield f"In {quoted(name)}, values that were not fitted count thus: {listed(unseen)}."
    elif len(texts) > MAX_LEVELS:
        yield (
            f"The {len(texts):,} values of {quoted(name)} were grouped by their quantiles into "
            f"{len(labels)} ordered levels."
        )
    elif moved:
        joined = list(dict.fromkeys(label for _, label in moved))
        yield (
            f"In {quoted(name)}, a level with fewer than {MIN_EVENTS} patients was joined to a "
            f"neighbour, giving {named(joined)}."
        )
