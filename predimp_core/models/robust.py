"""Intervals and tests for rows that are weighted, or that belong to the same patients."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.linalg import null_space
from scipy.special import chdtrc, chdtri, fdtrc, stdtr, stdtrit

from predimp_core.arrays import Array
from predimp_core.groups import cluster_sums
from predimp_core.models.flic import Flic
from predimp_core.models.model import Inference, Model, RatioTest, Refits
from predimp_core.models.pooled import Pooled, to_terms
from predimp_core.models.regression import Regression
from predimp_core.models.scores import row_scores
from predimp_core.patients.sampling import centred_classes, design_effect, variance_ratio

_BEYOND_THE_LIKELIHOOD = 1.5


class Robust:
    """A regression with the sandwich covariance. `observed` is each row's outcome."""

    penalty: float | None = None

    def __init__(self, fit: Regression, observed: Array) -> None:
        self.fit, self._observed = fit, observed
        self.basis, self.coefficients, self.separation = fit.basis, fit.coefficients, fit.separation
        steps = self._steps(fit.maximum.theta)
        self._units = steps.shape[1]
        steps = fit.family.jacobian(fit.maximum.theta, fit.coefficients.size) @ steps
        # Separated patients have no residuals, which a sandwich would take for certainty.
        self.covariance = steps @ steps.T + (fit.covariance if fit.separation else 0)

    def refit(self, frequencies: Array) -> Refits:
        return self.fit.refit(frequencies)

    def infer(self, positions: Array) -> Inference:
        """Wald limits and tests from t on G - k df for G patients, widened by sqrt(G / (G - k))."""
        rows = to_terms(self)[positions]
        estimate = rows @ self.coefficients.ravel()
        known = self.fit.family.parameter_of_coefficient(self.coefficients.size)[positions] >= 0
        if isinstance(self.fit, Flic):
            known &= positions > 0
        error = np.where(known, np.sqrt(np.vecdot(rows @ self.covariance, rows)), np.nan)
        df = max(self._units - self.fit.family.size, 1)
        widened = error * np.sqrt(self._units / df)
        margin, p = stdtrit(df, 0.975) * widened, 2 * stdtr(df, -np.abs(estimate) / widened)
        return Inference(error, estimate - margin, estimate + margin, p)

    def test_against(self, old: Self) -> RatioTest | None:
        """The robust score test, which keeps its level with few patients where Wald's does not.

        If all the carriers of a rare marker share an outcome, their scores show no spread and the
        statistic is merely their number. So it may not far exceed the likelihood ratio over the
        design effect.
        """
        if (ratio := self.fit.test_against(old.fit)) is None:
            return None
        overlap = self.basis.project(old.basis.columns).T / self.basis.patients
        embedding = self.fit.family.lift(overlap)
        steps = null_space(embedding.T).T @ self._steps(old.fit.maximum.theta @ embedding.T)
        total = steps.sum(axis=1)
        chisq = total @ np.linalg.pinv(steps @ steps.T, hermitian=True) @ total
        effect = self._design_effect(self.basis.added_to(old.basis) @ self.basis.columns)
        chisq = min(chisq, _BEYOND_THE_LIKELIHOOD * ratio.chisq / effect)
        return RatioTest(float(chisq), ratio.df, float(chdtrc(ratio.df, chisq)))

    def _steps(self, theta: Array) -> Array:
        """Each patient's part (k, patients) of a Newton step from `theta`."""
        if not (family := self.fit.family).size:
            return np.empty((0, 1))
        information = family.evaluate(theta).information()[0]
        return np.linalg.solve(
            information, cluster_sums(row_scores(family, theta), family.clusters)
        )

    def _design_effect(self, added: Array) -> float:
        """Moulton's factor, from how alike a patient's rows are in outcome and in added terms."""
        clusters = self.fit.family.clusters

        def excess(values: Array) -> float:
            return variance_ratio(values, clusters) - 1

        if not (others := excess(np.ones((1, added.shape[1])))):
            return 1
        correlation = excess(centred_classes(self._observed)) / others
        # The weights have been divided by the outcome's own design effect already.
        allowed = design_effect(self._observed, clusters)
        return max(1 + correlation * excess(added), 0.1) / allowed


class PooledRobust(Pooled):
    """Each imputation's fit is `Robust`."""

    def __init__(self, stacked: Model, apart: Sequence[Model]) -> None:
        super().__init__(stacked, apart)
        self.apart = apart

    def test_against(self, old: Self) -> RatioTest | None:
        """The separate statistics pooled by rule D2 of Li, Meng, Raghunathan and Rubin (1991)."""
        tests = [new.test_against(each) for new, each in zip(self.apart, old.apart, strict=True)]
        if tests[0] is None:
            return None
        apart, df = np.array([test.chisq for test in tests if test]), tests[0].df
        count = len(apart)
        increase = max((1 + 1 / count) * np.sqrt(apart).var(ddof=1), 1e-6)
        ratio = max(apart.mean() / df - (count + 1) / (count - 1) * increase, 0) / (1 + increase)
        p = float(fdtrc(df, df ** (-3 / count) * (count - 1) * (1 + 1 / increase) ** 2, ratio))
        return RatioTest(min(float(chdtri(df, p)), float(df * ratio)), df, p)
