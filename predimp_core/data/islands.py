"""A group of a measurement's values that lies apart from the rest, whatever its share."""

from dataclasses import dataclass
from math import floor, log10

import numpy as np

from predimp_core.arrays import Array

_FEWEST, _LEAST_SHARE = 3, 0.01
_LEAST_DISTINCT = 10  # fewer are the points of a scale
_MOST_FILLERS, _GAPS_TRIED = 3, 5
_LARGE_SHARE = 0.08
VANISHING = 1e-6


@dataclass(frozen=True, eq=False)
class Island:
    """The smaller group, or the pile of fillers: the sorted `values` above or below `cut`."""

    values: Array
    rest: Array
    cut: float
    above: bool

    @property
    def is_pile(self) -> bool:
        return _is_pile(self.values)

    @property
    def ratio(self) -> float:
        """Of the higher group's median to the lower one's; infinite unless both are positive."""
        low, high = sorted(float(np.median(each)) for each in (self.values, self.rest))
        return high / low if low > 0 else np.inf

    def holds(self, values: Array) -> Array:
        return values > self.cut if self.above else values < self.cut


def find_island(values: Array) -> Island | None:
    ordered = np.sort(values[~np.isnan(values)])
    if _distinct(ordered) <= _LEAST_DISTINCT:
        return None
    unsigned = int(np.searchsorted(ordered, 0, side="right"))
    if _distinct(ordered[:unsigned]) > _MOST_FILLERS:
        split = _split(ordered, least_gap=np.inf, spreads=3)
    elif split := _ratio_split(ordered[unsigned:]):
        split += unsigned
    else:
        split = unsigned if _pile_at_zero(ordered[:unsigned], ordered[unsigned:]) else 0
    if not split:
        return None
    low, high = ordered[:split], ordered[split:]
    above = _is_pile(high) if _is_pile(low) != _is_pile(high) else len(high) <= len(low)
    cut = _round_between(float(low[-1]), float(high[0]))
    return Island(high, low, cut, True) if above else Island(low, high, cut, False)


def _distinct(ordered: Array) -> int:
    return int(np.count_nonzero(np.diff(ordered))) + bool(len(ordered))


def _is_pile(ordered: Array) -> bool:
    distinct = _distinct(ordered)
    return distinct <= _MOST_FILLERS and len(ordered) >= 2 * distinct


def _pile_at_zero(pile: Array, positive: Array) -> bool:
    """A real zero has small values beside it, as pack-years do. A cholesterol of 0 has none."""
    if len(pile) < _FEWEST or positive[0] <= 3 * np.median(np.diff(np.unique(positive))):
        return False
    return bool(positive[len(positive) // 100] > _iqr(positive))


def _ratio_split(positive: Array) -> int:
    """On the log scale, where a skewed marker's tail leaves no wide gap."""
    if not (split := _split(np.log(positive), least_gap=np.log(3), spreads=2)):
        return 0
    low, high = positive[:split], positive[split:]
    # A few small values, or half of a detection limit, are far off only by their ratio.
    near = high[0] - low[-1] < _iqr(high) and _distinct(low) <= 2 * _MOST_FILLERS
    return 0 if near and low[-1] > VANISHING * high[0] else split


def _split(ordered: Array, least_gap: float, spreads: float) -> int:
    """How many values lie below a gap that is wide against the spread on both of its sides.

    It must be `spreads` interquartile ranges wide, or one if it is over `least_gap`.
    """
    size, gaps = len(ordered), np.diff(ordered)
    widest = np.argpartition(gaps, -_GAPS_TRIED)[-_GAPS_TRIED:]
    for split in (widest[np.argsort(-gaps[widest])] + 1).tolist():
        low, high = ordered[:split], ordered[split:]
        fewer, gap = min(low, high, key=len), gaps[split - 1]
        far_pile = _is_pile(fewer) and gap > 2 * least_gap
        if len(fewer) < max(_FEWEST, 0 if far_pile else _LEAST_SHARE * size):
            continue
        if len(fewer) >= max(_LARGE_SHARE * size, 20) and not _is_pile(fewer):
            # Between two large groups, a straggler or two must not hide the gap.
            gap = high[len(high) // 50] - low[-1 - len(low) // 50]
        spread = max(_iqr(low), _iqr(high))
        if spread > 0 and gap > (1 if gap > least_gap else spreads) * spread:
            return split
    return 0


def _iqr(ordered: Array) -> float:
    """Of the distinct values, if one value would otherwise leave no spread at all."""
    spread = float(ordered[3 * len(ordered) // 4] - ordered[len(ordered) // 4])
    return spread or float(np.subtract(*np.quantile(np.unique(ordered), [0.75, 0.25])))


def _round_between(low: float, high: float) -> float:
    middle = (low * high) ** 0.5 if low > VANISHING * high > 0 else (low + high) / 2
    size = floor(log10(abs(middle) or 1))
    rounded = (round(middle, digits - size) for digits in range(16))
    return next((each for each in rounded if low < each < high), middle)
