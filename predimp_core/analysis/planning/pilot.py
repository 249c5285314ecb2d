"""What a pilot study says of a marker, once its luck has been allowed for."""

from typing import NamedTuple

import numpy as np

from predimp_core.analysis.influence import patient_gains
from predimp_core.analysis.planning.power import NormalSignal, Signal, normal_scores
from predimp_core.comparison.result import Result
from predimp_core.comparison.verdict import deciding_index
from predimp_core.errors import PredimpError
from predimp_core.models.profile import Z_95

_POSSIBLE_EFFECTS = 101
_NOTHING_TO_PLAN = (
    "This study shows no more gain than chance would give, so it cannot say how many patients "
    "would show one. Plan from guesses instead, with the smallest effect that would matter."
)


class Pilot(NamedTuple):
    """The signal to expect, the same at face value, and the share of the effect that is kept."""

    expected: Signal | NormalSignal
    at_face_value: Signal | NormalSignal
    shrinkage: float


def can_be_a_pilot(result: Result) -> bool:
    settings = result.settings
    return result.verdict is not None and settings.plain_cohort and settings.centre is None


def pilot_of(result: Result) -> Pilot:
    """The pilot's z is its true effect plus standard normal error.

    Under a normal prior about zero, with its variance estimated from the pilot, the true effect
    is normal with mean B z and variance B. B = 1 - df / chi-square is van Houwelingen's shrinkage.
    """
    if result.verdict is None:
        raise PredimpError(f"A plan needs a result with a verdict. {result.conclusion.explanation}")
    if not can_be_a_pilot(result):
        raise PredimpError(
            "A plan is for a plain cohort, and not for repeated patients, centres, weights or "
            "patients chosen by their outcome. Plan such a cohort from guesses instead."
        )
    test = result.nested_test if result.resampling.kind == "bootstrap" else None
    if test is None:
        gain = deciding_index(result.indices)
        z = 2 * Z_95 * gain.estimate / (gain.upper - gain.lower) if gain.estimate > 0 else 0.0
        chisq, df = z**2, 1
    else:
        # Only the test knows of imputation, and of a rare marker whose downside went unseen.
        # A strong marker's gain varies less than a chi-square does, by about this factor.
        most = test.chisq * (1 + test.chisq / result.n)
        chisq, df = min(_scored_chisq(result), most), test.df
    if not chisq > df:
        raise PredimpError(_NOTHING_TO_PLAN)
    shrinkage, z = 1 - df / chisq, np.sqrt(chisq - df + 1)
    effects = shrinkage * z + np.sqrt(shrinkage) * normal_scores(_POSSIBLE_EFFECTS)
    expected, seen = effects / np.sqrt(result.n), np.array([z / np.sqrt(result.n)])
    if test is None:
        return Pilot(NormalSignal(expected), NormalSignal(seen), shrinkage)
    codings = result.models["new"].design.codings.values()
    terms = sum(1 if each.knots else len(each.terms) for each in codings)
    return Pilot(Signal(expected**2, terms, df), Signal(seen**2, terms, df), shrinkage)


def _scored_chisq(result: Result) -> float:
    """That of the scores. The nested test's is larger if it draws on events after the horizon."""
    gain, weight = patient_gains(result)
    mean = np.average(gain, weights=weight)
    variance = np.square(weight * (gain - mean)).sum() / weight.sum() ** 2
    return float(4 * mean**2 / variance) if mean > 0 and variance > 0 else 0.0
