"""What a resample repeats: impute, choose forms, select, fit, and weight for censoring.

Whatever is learnt from the outcome must be learnt again in each resample, or its luck would pass
for a gain. Each such thing is a `Step`, and being in the list corrects it for optimism.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.imputation.stack import Reweighting
from predimp_core.models.model import Model, Refits
from predimp_core.outcomes.scoring import Scoring
from predimp_core.stopping import checkpoint

OLD, NEW = range(2)


class Regressions(Protocol):
    """What each resample of a batch fits as its old model, or as its new one."""

    def refit(self, frequencies: Array) -> Refits: ...

    def predict(self, coefficients: Array) -> Array:
        """Every patient's linear predictor (batch, ..., n)."""

    def take(self, rows: Array) -> Self: ...


@dataclass(frozen=True)
class SameTerms:
    """The full data's model, refitted as it is. A `precise` one takes no shortcut."""

    model: Model
    precise: bool = False

    def refit(self, frequencies: Array) -> Refits:
        return self.model.refit(frequencies.astype(float) if self.precise else frequencies)

    def predict(self, coefficients: Array) -> Array:
        return self.model.basis.predict(coefficients.astype(float if self.precise else np.float32))

    def take(self, rows: Array) -> Self:
        return self


@dataclass(frozen=True)
class Resamples:
    """A batch on its way through the steps. Mappings are by role: `OLD` or `NEW`.

    Attributes
    ----------
    frequencies : ndarray, shape (batch, n)
        How often each row was drawn.
    seed
        The batch's own, for a step that draws at random.
    regressions
        What `Fit` will fit. A step that chooses terms puts its choice here.
    linear
        Each fitted model's linear predictor (batch, ..., n). A role that has none keeps the full
        data's risks.
    weight
        The scoring weights (batch, n), once `Weigh` has run.
    """

    outcome: Scoring
    frequencies: Array
    seed: tuple[int, ...]
    regressions: dict[int, Regressions]
    linear: dict[int, Array]
    weight: Array | None = None

    def __len__(self) -> int:
        return len(self.frequencies)

    def only(self, at: int) -> Self:
        """One resample, as a batch of one in double precision."""
        rows = np.array([at])
        return type(self)(
            self.outcome,
            self.frequencies[rows].astype(float),
            (*self.seed, at),
            {role: each.take(rows) for role, each in self.regressions.items()},
            {role: each[rows] for role, each in self.linear.items()},
            None if self.weight is None else self.weight[rows],
        )


class Step(ABC):
    """Give `learn`, or for speed `learn_batch`. What is learnt is kept for every later measure.

    A step must survive pickling. `methods` is its sentence in the Methods, if it needs one. One
    that `searches` picks among many options, which widens the intervals.
    """

    searches: ClassVar[bool] = False

    @property
    def methods(self) -> str:
        return ""

    def learn(self, resample: Resamples) -> Any:
        """From one resample."""
        return None

    def learn_batch(self, resamples: Resamples) -> Any:
        learnt = []
        for at in range(len(resamples)):
            checkpoint()
            learnt.append(self.learn(resamples.only(at)))
        return learnt

    @abstractmethod
    def apply(self, resamples: Resamples, learnt: Any) -> Resamples:
        """The batch as the next step gets it, given what `learn_batch` returned."""


@dataclass(frozen=True)
class Impute(Step):
    """Refits the imputation equations, and shares each patient out among their imputations."""

    reweighting: Reweighting

    def learn_batch(self, resamples: Resamples) -> list[Array]:
        return self.reweighting.refit(resamples.frequencies)

    def apply(self, resamples: Resamples, learnt: list[Array]) -> Resamples:
        rng = np.random.default_rng([*resamples.seed, 1])
        frequencies = self.reweighting.draw(resamples.frequencies, learnt, rng)
        return replace(resamples, frequencies=frequencies)


class Fit(Step):
    def learn_batch(self, resamples: Resamples) -> dict[int, Refits]:
        regressions, frequencies = resamples.regressions, resamples.frequencies
        fits = {role: each.refit(frequencies) for role, each in regressions.items()}
        # Where a term dropped out the two models may be one and the same. Only precise fits of both
        # keep the NRI from counting their rounding errors as moves.
        dropped = np.any([fit.dropped_term for fit in fits.values()], axis=0)
        for role, fit in fits.items():
            if len(rows := np.flatnonzero(dropped & ~fit.dropped_term)):
                precise = regressions[role].take(rows).refit(frequencies[rows].astype(float))
                fit.coefficients[rows] = precise.coefficients
        return fits

    def apply(self, resamples: Resamples, learnt: dict[int, Refits]) -> Resamples:
        linear = {
            role: resamples.regressions[role].predict(fit.coefficients)
            for role, fit in learnt.items()
        }
        return replace(resamples, linear=resamples.linear | linear)


@dataclass(frozen=True)
class Weigh(Step):
    """Case weights, over each resample's own chance of being observed."""

    outcome: Scoring

    @property
    def methods(self) -> str:
        return self.outcome.weighting_methods

    def learn_batch(self, resamples: Resamples) -> list[Array]:
        return resamples.outcome.censoring_fits(resamples.frequencies)

    def apply(self, resamples: Resamples, learnt: list[Array]) -> Resamples:
        return replace(resamples, weight=resamples.outcome.weights(resamples.frequencies, learnt))
