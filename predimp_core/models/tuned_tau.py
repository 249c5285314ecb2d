"""The strength of Firth's penalty, chosen by approximate leave-one-patient-out log loss."""

from collections.abc import Callable
from typing import Protocol, Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.groups import cluster_totals
from predimp_core.models.logistic import Logistic, summed_log_loss
from predimp_core.models.mixed_precision import FIRTH
from predimp_core.models.model import Model, RatioTest, Refits
from predimp_core.models.shrinkage import WithoutInference

STRONGER, WEAKER = (1.0, 2.0, 5.0), (0.2, 0.1)
"""The steps from Firth's own. Any positive tau keeps the fit finite, but under separation the
left-out loss falls all the way to zero, so the search must stop short of it."""

_BETTER = 0.01  # a smaller fall in the summed loss could be the quick fits' rounding


class Tunable(Model, Protocol):
    def leaving_out(self, frequencies: Array, leaving: Array) -> tuple[Refits, Array]:
        """The refits, and each row's log-odds (batch, n) without `leaving` of its weight."""


class TunedTau(WithoutInference):
    """From Firth's own tau, each fit steps up, or else down, while its left-out loss falls.

    A patient's copies and rows leave together, unless the rows are `counted`: each then stands for
    as many patients as it weighs, and one of them leaves.
    """

    def __init__(
        self, family: Logistic, fit: Callable[[Logistic, float], Tunable], counted: bool
    ) -> None:
        self.family, self.basis, self.counted = family, family.basis, counted
        self.fits = {tau: fit(family, tau) for tau in (FIRTH, *STRONGER, *WEAKER)}
        tau = float(self._tune(np.ones((1, self.basis.patients)))[1][0])
        self.coefficients, self.separation = self.fits[tau].coefficients, self.fits[tau].separation
        self.penalty: float | None = tau

    def refit(self, frequencies: Array) -> Refits:
        return self._tune(frequencies)[0]

    def test_against(self, old: Self) -> RatioTest | None:
        """At Firth's own tau, which owes nothing to the outcomes."""
        return self.fits[FIRTH].test_against(old.fits[FIRTH])

    def _tune(self, frequencies: Array) -> tuple[Refits, Array]:
        weight = self.family.resampled(frequencies).weight
        leaving = (
            weight.clip(max=1) if self.counted else cluster_totals(weight, self.family.clusters)
        )

        def attempt(tau: float, rows: Array) -> tuple[Refits, Array]:
            fits, log_odds = self.fits[tau].leaving_out(frequencies[rows], leaving[rows])
            return fits, summed_log_loss(log_odds, self.family.event, weight[rows])

        best, least = attempt(FIRTH, np.arange(len(frequencies)))
        chosen = np.full(len(frequencies), FIRTH)
        for steps in (STRONGER, WEAKER):
            rows = np.flatnonzero(chosen == FIRTH)
            for tau in steps:
                if not len(rows):
                    break
                fits, loss = attempt(tau, rows)
                better = (loss < least[rows] - _BETTER) & ~fits.unconverged
                rows = rows[better]
                chosen[rows], least[rows] = tau, loss[better]
                for name, values in vars(fits).items():
                    getattr(best, name)[rows] = values[better]
        return best, chosen
