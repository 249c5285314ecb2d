"""Net reclassification improvements (Pencina et al., 2008, 2011 and 2017).

The event part is P(up) - P(down) among events; the non-event part is P(down) - P(up) among
non-events. A risk equal to a cut-off belongs to the category above it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from predimp_core.arrays import Array
from predimp_core.indices.index import Index
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import EVENTS, NONEVENTS
from predimp_core.memo import remembered

Moves = Callable[[RiskPrediction, RiskPrediction], Array]
_ROUNDING = 1e-6


def risk_category(prediction: RiskPrediction, cutoffs: Iterable[float | Array]) -> Array:
    """0 below the first cut-off, 1 from there to the second, and so on, up to 127."""
    return reduce(np.add, (prediction.at_least(cutoff).view(np.int8) for cutoff in cutoffs))


def _any_moves(old: RiskPrediction, new: RiskPrediction) -> Array:
    up = new.log_odds > old.log_odds + new.resolution
    down = old.log_odds > new.log_odds + new.resolution
    return up.view(np.int8) - down.view(np.int8)


def _category_moves(
    old: RiskPrediction, new: RiskPrediction, cutoffs: Sequence[float | Array]
) -> Array:
    return np.sign(risk_category(new, cutoffs) - risk_category(old, cutoffs))


def _event_rate_moves(old: RiskPrediction, new: RiskPrediction) -> Array:
    # An intercept alone predicts the event rate itself, which a resample's weights round.
    return _category_moves(old, new, [new.sample.event_rate * (1 - _ROUNDING)])


@remembered
def _parts(new: RiskPrediction, old: RiskPrediction, moves: Moves) -> Array:
    return new.sample.class_means(moves(old, new)) * [-1, 1]


def _net(old: RiskPrediction, new: RiskPrediction, moves: Moves, sides: list[int]) -> Array:
    return _parts(new, old, moves)[..., sides].sum(axis=-1)


def _with_parts(whole: Index, moves: Moves) -> tuple[Index, ...]:
    whole = replace(whole, two_classes_only=True, of_means=True)
    return (
        replace(
            whole,
            contrast=partial(_net, moves=moves, sides=[NONEVENTS, EVENTS]),
            contrast_bounds=(-2, 2),
        ),
        *(
            replace(
                whole,
                key=f"{whole.key}_{key}",
                label=f"{whole.label}, {group}",
                meaning=f"The net share of {group} moved {direction}.",
                contrast=partial(_net, moves=moves, sides=[side]),
                contrast_bounds=(-1, 1),
                gameable=True,  # moving everybody one way raises one part
                part_of=whole.key,
            )
            for side, key, group, direction in (
                (EVENTS, "events", "events", "up"),
                (NONEVENTS, "nonevents", "non-events", "down"),
            )
        ),
    )


NRI_CONTINUOUS = _with_parts(
    Index(
        key="nri_continuous",
        label="Continuous NRI",
        meaning="Net shares of events and non-events moved the right way, however little.",
        gameable=True,
    ),
    _any_moves,
)
NRI_EVENT_RATE = _with_parts(
    Index(
        key="nri_event_rate",
        label="NRI at the event rate",
        meaning="The gain in sensitivity plus specificity with the event rate as the cut-off.",
        caveat="but sees one threshold only",
    ),
    _event_rate_moves,
)


def nri_categorical(cutoffs: Sequence[float]) -> tuple[Index, ...]:
    listed = ", ".join(f"{100 * cutoff:g}%" for cutoff in cutoffs)
    whole = Index(
        key="nri_categorical",
        label="Categorical NRI",
        meaning=f"Net shares of events and non-events moved the right way across {listed}.",
        gameable=True,
    )
    return _with_parts(whole, partial(_category_moves, cutoffs=tuple(cutoffs)))
