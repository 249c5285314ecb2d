"""The chance of the verdict "improved", from the large-sample behaviour of its interval.

Let X be twice the total apparent gain, in units in which it is a chi-square with the added terms'
degrees of freedom k. With e a standard normal vector of length k, and z a vector with |z|² = X,
a resample's models gain |z + e|² / 2 on the resample and (X - |e|²) / 2 on the original patients.
The interval's own recipe, applied to those, gives the X at which its lower limit passes zero.
A strong marker in a small study needs a larger X than that, by a factor found by simulation.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import chdtri, chndtr, ndtr, ndtri

from predimp_core.arrays import Array
from predimp_core.models.profile import Z_95
from predimp_core.resampling.intervals import allowing_for, optimism_corrected

_DRAWS = 2000
_SMALL_STUDY = (0.8, 0.24)  # the factor is 1 + strength x (the first + the second x terms)


@dataclass(frozen=True)
class Signal:
    """What each patient brings to a comparison of nested models that are fitted to them.

    Attributes
    ----------
    strength
        The noncentrality of X for each patient.
    terms
        The new model's terms, without bends.
    df
        The added terms.
    unseen
        The interval's move for three patients of a kind that the sample lacks, in units of X / 2.
    """

    strength: float
    terms: int
    df: int
    unseen: float = 0.0

    def power(self, patients: Array) -> Array:
        factor = 1 + self.strength * (_SMALL_STUDY[0] + _SMALL_STUDY[1] * self.terms)
        needed = factor * critical_chisq(self.df, round(self.unseen, 2))
        noncentrality = np.minimum(patients * self.strength, 20 * needed)
        return 1 - chndtr(needed, self.df, noncentrality)


@dataclass(frozen=True)
class NormalSignal:
    """For any other comparison: the gain over one patient's error."""

    strength: float

    def power(self, patients: Array) -> Array:
        return ndtr(np.sqrt(patients) * self.strength - Z_95)


@lru_cache(256)
def critical_chisq(df: int, unseen: float = 0.0) -> float:
    """The least X that gives the verdict "improved"."""
    along, across = ndtri((np.arange(_DRAWS) + 0.5) / _DRAWS)[:, None], np.zeros((_DRAWS, 1))
    if df > 1:  # steps of the golden ratio pair the two evenly
        across = chdtri(df - 1, (np.arange(1, _DRAWS + 1) * (5**0.5 - 1) / 2) % 1)[:, None]
    chisq = np.linspace(2, 7 + 2 * np.sqrt(df) + np.sqrt(abs(unseen)), 60) ** 2
    own, original = ((np.sqrt(chisq) + along) ** 2 + across) / 2, (chisq - along**2 - across) / 2
    found = optimism_corrected(chisq / 2, own, original, False)
    lower = allowing_for(found, np.full(len(chisq), -abs(unseen))).lower
    last = np.flatnonzero(lower <= 0)[-1]
    return float(np.interp(0, lower[last : last + 2], chisq[last : last + 2]))
