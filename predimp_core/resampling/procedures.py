"""A procedure goes from patients to risks. It is what a resample repeats, for one model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.model import Model, Refits
from predimp_core.outcomes.outcome import Outcome


@dataclass(frozen=True)
class Procedure(ABC):
    """`log_odds` is what it gives the scored patients from the full data, as a batch of one."""

    log_odds: Array

    @abstractmethod
    def repeat(self, copies: Array, *, quick: bool) -> Refits:
        """Whatever it learns from each row of copies."""

    @abstractmethod
    def predict(self, fits: Refits, parts: Sequence[slice]) -> Iterator[Array]:
        """The scored patients' log-odds under these fits, a part of the batch at a time."""


class Fixed(Procedure):
    """Risks that owe nothing to the scored patients: supplied, or fitted to others."""

    def repeat(self, copies: Array, *, quick: bool) -> Refits:
        return Refits(np.empty((len(copies), 0)), *np.zeros((3, len(copies)), bool))

    def predict(self, fits: Refits, parts: Sequence[slice]) -> Iterator[Array]:
        return (self.log_odds for _ in parts)


@dataclass(frozen=True)
class Refitted(Procedure):
    """A regression on a design that every resample shares."""

    model: Model
    outcome: Outcome

    @classmethod
    def of(cls, model: Model, outcome: Outcome) -> "Refitted":
        return cls(outcome.scored_log_odds(model.basis.predict(model.coefficients)), model, outcome)

    def repeat(self, copies: Array, *, quick: bool) -> Refits:
        return self.model.refit(copies, quick=quick)

    def predict(self, fits: Refits, parts: Sequence[slice]) -> Iterator[Array]:
        # One product reads a large design once for the whole batch.
        linear = self.model.basis.predict(fits.coefficients.astype(np.float32))
        return (self.outcome.scored_log_odds(linear[part]) for part in parts)
