"""What a pilot study says of a marker, once its luck has been allowed for."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri

from predimp_core.analysis.influence import patient_gains
from predimp_core.analysis.planning.power import NormalSignal, Signal
from predimp_core.comparison.result import Result
from predimp_core.comparison.verdict import deciding_index, error_share
from predimp_core.errors import PredimpError
from predimp_core.models.profile import Z_95

_CANNOT_TELL = (
    "This study cannot tell a gain from chance, so it cannot say how many patients would show "
    "one. Plan from guesses instead, with the smallest effect that would matter."
)


@dataclass(frozen=True)
class Pilot:
    """Gains are shares of the old model's loss, and go as an effect to the power `exponent`.

    The pilot's `z` is its true effect plus standard normal error, and stands for the gain `seen`.
    Under a normal prior about zero, with its variance estimated from the pilot, the true effect is
    normal with mean B z and variance B, where B is van Houwelingen's `shrinkage`.
    """

    z: float
    seen: float
    shrinkage: float
    exponent: int
    at_face_value: Signal | NormalSignal

    def gain(self, deviations: float = 0) -> float:
        """The true gain, at so many standard deviations from the likeliest."""
        effect = self.shrinkage * self.z + deviations * self.shrinkage**0.5
        return self.seen * (max(effect, 0) / self.z) ** self.exponent

    def signal(self, gain: float) -> Signal | NormalSignal:
        """What each patient would bring if this were the true gain."""
        return replace(self.at_face_value, strength=self.at_face_value.strength * gain / self.seen)


def can_be_a_pilot(result: Result) -> bool:
    settings = result.settings
    return result.verdict is not None and settings.plain_cohort and settings.centre is None


def pilot_of(result: Result) -> Pilot:
    if result.verdict is None:
        raise PredimpError(f"A plan needs a result with a verdict. {result.conclusion.explanation}")
    if not can_be_a_pilot(result):
        raise PredimpError(
            "predimp cannot plan a study like this one: its plans do not allow for centres, "
            "repeated patients, weights or patients chosen by their outcome. A plan from guesses "
            "is for one plain cohort."
        )
    gain = deciding_index(result.indices)
    share = error_share(gain)
    test = result.nested_test if result.resampling.kind == "bootstrap" else None
    if result.choice:  # a winner's own statistic is flattered, and its corrected gain is not
        test = None
    if test is None:
        z = 2 * Z_95 * gain.estimate / (gain.upper - gain.lower) if gain.estimate > 0 else 0.0
        if not z > Z_95:
            raise PredimpError(_CANNOT_TELL)
        return Pilot(z, share.estimate, 1 - 1 / z**2, 1, NormalSignal(z / result.n**0.5))
    # Only the test knows of imputation, and of a rare marker whose downside went unseen.
    # A strong marker's gain varies less than a chi-square does, by about this factor.
    chisq = min(_scored_chisq(result), test.chisq * (1 + test.chisq / result.n))
    if not (test.chisq > chdtri(test.df, 0.05) and chisq > test.df and share.apparent > 0):
        raise PredimpError(_CANNOT_TELL)
    excess = chisq - test.df + 1
    codings = result.models["new"].design.codings.values()
    terms = sum(1 if each.knots else len(each.terms) for each in codings)
    signal = Signal(excess / result.n, terms, test.df)
    return Pilot(excess**0.5, share.apparent * excess / chisq, 1 - test.df / chisq, 2, signal)


def _scored_chisq(result: Result) -> float:
    """That of the scores. The nested test's is larger if it draws on events after the horizon."""
    gain, weight = patient_gains(result)
    mean = np.average(gain, weights=weight)
    variance = np.square(weight * (gain - mean)).sum() / weight.sum() ** 2
    return float(4 * mean**2 / variance) if mean > 0 and variance > 0 else 0.0
