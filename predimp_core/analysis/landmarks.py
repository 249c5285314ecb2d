"""The gain at other landmarks, each with its own patients, values and fits."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from predimp_core.analysis.variants import Variant
from predimp_core.comparison.compare import compare
from predimp_core.comparison.result import Result
from predimp_core.errors import PredimpError
from predimp_core.memo import remembered

_MULTIPLES = (0, 0.5, 1, 1.5, 2, 3)


class GainAtLandmark(NamedTuple):
    """`variant` is what `compare` gives at this landmark, or the problem that stopped it."""

    landmark: float
    variant: Variant


def has_landmarks(result: Result) -> bool:
    return bool(result.models and result.settings.landmark and result.development.table.visits)


def gain_at_landmarks(
    result: Result, landmarks: Sequence[float] | None = None
) -> tuple[GainAtLandmark, ...]:
    """By default, from the start to three times the chosen landmark. The horizon moves along."""
    if not has_landmarks(result):
        raise PredimpError(
            "The gain at several landmarks needs fitted models, a row for each visit, and a "
            '"landmark" after the start.'
        )
    if landmarks is None:
        landmarks = [each * (result.settings.landmark or 0) for each in _MULTIPLES]
    return tuple(GainAtLandmark(each, _variant_at(result, each)) for each in sorted(landmarks))


@remembered
def _variant_at(result: Result, landmark: float) -> Variant:
    settings = result.settings
    # What was confirmed stays so, though a column's digest changes with the landmark.
    confirmed = [*settings.confirmed, *settings.confirmed_values]
    if settings.horizon is None and landmark > (settings.landmark or 0):
        # That every outcome came after the chosen landmark says nothing of a later one.
        confirmed = [name for name in confirmed if name != settings.outcome]
    run = partial(
        compare,
        result.development.table,
        settings=settings.changed(landmark=landmark, confirmed=confirmed, confirmed_values=None),
        validation=result.validation_table,
    )
    chosen = landmark == settings.landmark
    return Variant.attempt("landmark", f"{landmark:g}", (lambda: result) if chosen else run)
