"""Firth's logistic regression with intercept correction (Puhr et al., 2017)."""

import numpy as np

from predimp_core.arrays import Array, chunks
from predimp_core.models.family import Family
from predimp_core.models.logistic import Logistic, intercept_shift
from predimp_core.models.model import Inference
from predimp_core.models.regression import Regression

_CELLS = 2**19  # the arrays of this many patients and resamples stay in the processor's cache


class Flic(Regression):
    """Firth's slopes, with the intercept refitted so that the mean risk equals the event rate."""

    def _finish(self, family: Family, theta: Array) -> Array:
        assert isinstance(family, Logistic)
        log_odds, corrected = family.basis.predict(theta.astype(family.weight.dtype)), theta.copy()
        for rows in chunks(len(theta), _CELLS // family.basis.patients):
            corrected[rows, 0] += intercept_shift(log_odds[rows], family.event, family.weight[rows])
        return corrected

    def infer(self, positions: Array) -> Inference:
        """The slopes share Firth's intervals; the intercept has no valid one."""
        found = np.full((4, len(positions)), np.nan)
        found[:, positions > 0] = super().infer(positions[positions > 0])
        return Inference(*found)
