"""One fit to all the imputations, with Rubin's rules for its uncertainty."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import chdtri, fdtrc, stdtr, stdtrit

from predimp_core.arrays import Array
from predimp_core.models.model import Inference, Model, RatioTest, Refits


class Pooled:
    """`stacked` is fitted to every imputation at once, and each of `apart` to one.

    The stacked fit has the mean of the separate fits' coefficients, up to their small-sample bias.
    It predicts, and is what a resample refits.
    """

    def __init__(self, stacked: Model, apart: Sequence[Model]) -> None:
        # Each fit holds a design, so only one is kept.
        self.stacked, self.first, self.imputations = stacked, apart[0], len(apart)
        self.basis, self.coefficients = stacked.basis, stacked.coefficients
        self.penalty = stacked.penalty
        # Separation in any one imputation leaves its fit, and so the pooled variance, in doubt.
        self.separation = next((x.separation for x in (stacked, *apart) if x.separation), [])
        maps = [to_terms(each) for each in apart]
        estimates = [to @ each.coefficients.ravel() for to, each in zip(maps, apart, strict=True)]
        within = [to @ np.asarray(x.covariance) @ to.T for to, x in zip(maps, apart, strict=True)]
        between = (1 + 1 / len(apart)) * np.atleast_2d(np.cov(estimates, rowvar=False))
        total = np.mean(within, axis=0) + between
        self._variance, self._missing = total.diagonal(), between.diagonal()
        back = np.linalg.inv(to_terms(stacked))
        self.covariance, self._between = (back @ each @ back.T for each in (total, between))
        self._within = self.covariance - self._between

    def refit(self, frequencies: Array) -> Refits:
        return self.stacked.refit(frequencies)

    def infer(self, positions: Array) -> Inference:
        """Wald limits and tests, with Barnard and Rubin's (1999) degrees of freedom."""
        estimate = (to_terms(self.stacked) @ self.coefficients.ravel())[positions]
        error = np.sqrt(self._variance[positions])
        if positions[0] == 0 and np.isnan(self.first.infer(positions[:1]).standard_error[0]):
            error[0] = np.nan  # the method gives its intercept none
        lost = self._missing[positions] / error**2
        complete = max(self.first.basis.patients - self.coefficients.size, 1)
        observed = complete * (complete + 1) / (complete + 3) * (1 - lost)
        df = 1 / (lost**2 / (self.imputations - 1) + 1 / observed)
        margin, p = stdtrit(df, 0.975) * error, 2 * stdtr(df, -np.abs(estimate) / error)
        return Inference(error, estimate - margin, estimate + margin, p)

    def test_against(self, old: Self) -> RatioTest | None:
        """The stacked likelihood ratio (Chan and Meng, 2022), as the chi-square that has its p.

        It is divided by 1 + r, the rise in the added coefficients' variance for what is missing.
        Their own estimate of r also counts what is missing of the other coefficients, and so
        erases a marker that was measured in a narrow range of one.
        """
        if (test := self.stacked.test_against(old.stacked)) is None:
            return None
        rows = np.eye(self.coefficients.size // self.basis.size)
        added = np.kron(rows, self.basis.added_to(old.basis))
        within, between = (added @ each @ added.T for each in (self._within, self._between))
        spread = np.trace(between @ np.linalg.pinv(within, 1e-10, hermitian=True))
        increase = max(spread / test.df, 1e-6)
        chisq, df = test.chisq / (1 + increase), test.df * (self.imputations - 1)
        p = float(fdtrc(test.df, df * (1 + 1 / increase) ** 2, chisq / test.df))
        return RatioTest(min(float(chdtri(test.df, p)), float(chisq)), test.df, p)


def to_terms(model: Model) -> Array:
    """From the flattened coefficients on the model's basis to those of the design's terms."""
    return np.kron(np.eye(model.coefficients.size // model.basis.size), model.basis.to_terms)
