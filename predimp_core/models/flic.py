"""Firth's logistic regression with intercept correction (Puhr et al., 2017)."""

from dataclasses import replace

import numpy as np

from predimp_core.arrays import Array, chunks, is_quick
from predimp_core.models.family import Family
from predimp_core.models.logistic import Logistic, intercept_shift
from predimp_core.models.model import Inference, Refits
from predimp_core.models.regression import Regression

_CELLS = 2**19  # the arrays of this many patients and resamples stay in the processor's cache


class Flic(Regression):
    """Firth's slopes, with the intercept refitted so that the mean risk equals the event rate."""

    def refit(self, frequencies: Array) -> Refits:
        """Quick fits start from the full data's correction, which `Linearised` ones keep."""
        if not is_quick(frequencies):
            return super().refit(frequencies)
        family = self.family.resampled(frequencies)
        fits = self.maxima(family)
        theta = fits.coefficients + self.coefficients - self.maximum.theta
        if not self._is_closely_fixed():
            theta = self._finish(family, theta)
        return replace(fits, coefficients=theta)

    def _finish(self, family: Family, theta: Array) -> Array:
        assert isinstance(family, Logistic)
        log_odds, corrected = family.basis.predict(theta.astype(family.weight.dtype)), theta.copy()
        for rows in chunks(len(theta), _CELLS // family.basis.patients):
            corrected[rows, 0] += intercept_shift(log_odds[rows], family.event, family.weight[rows])
        return corrected

    def leaving_out(self, frequencies: Array, leaving: Array) -> tuple[Refits, Array]:
        """Firth's, with the corrected intercept and its move in place of Firth's."""
        family = self.family.resampled(frequencies)
        assert isinstance(family, Logistic)
        firth, log_odds = super().leaving_out(frequencies, leaving)
        theta, corrected = firth.coefficients, self._finish(family, firth.coefficients)
        # The pseudo-patients, 2 tau for each term, steady Firth's intercept alone.
        steadied = 1 + 2 * self.tau * family.size / family.weight.sum(axis=1, keepdims=True)
        moves = _intercept_pull(family, theta) / steadied - _intercept_pull(family, corrected)
        log_odds += leaving * moves + (corrected - theta)[:, :1].astype(log_odds.dtype)
        return replace(firth, coefficients=corrected), log_odds

    def infer(self, positions: Array) -> Inference:
        """The slopes share Firth's intervals; the intercept has no valid one."""
        found = np.full((4, len(positions)), np.nan)
        found[:, positions > 0] = super().infer(positions[positions > 0])
        return Inference(*found)


def _intercept_pull(family: Logistic, theta: Array) -> Array:
    """How far one unit of each row's weight moves the intercept, with the slopes held."""
    signed_risk = np.tanh(family.basis.predict(theta.astype(family.weight.dtype)) / 2)  # 2 p - 1
    information = np.vecdot(family.weight, 1 - signed_risk**2)[:, None] / 4
    signed_event = np.subtract(2 * family.event, 1, dtype=signed_risk.dtype)
    return (signed_event - signed_risk) / (2 * np.maximum(information, 1e-6))
