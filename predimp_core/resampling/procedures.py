"""A procedure goes from patients to risks. It is what a resample repeats, for one model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from predimp_core.arrays import Array, precision
from predimp_core.models.model import Model, Refits
from predimp_core.outcomes.outcome import Outcome

_SHARING = 20


@dataclass(frozen=True)
class Procedure(ABC):
    """`log_odds` is what it gives the scored patients from the full data, as a batch of one."""

    log_odds: Array

    @abstractmethod
    def repeat(self, frequencies: Array, *, quick: bool) -> Refits:
        """Whatever it learns from each row of frequencies."""

    @abstractmethod
    def predict(self, fits: Refits, parts: Sequence[slice]) -> Iterator[Array]:
        """The scored patients' log-odds under these fits, a part of the batch at a time."""


class Fixed(Procedure):
    """Risks that owe nothing to the scored patients: supplied, or fitted to others."""

    def repeat(self, frequencies: Array, *, quick: bool) -> Refits:
        return Refits(np.empty((len(frequencies), 0)), *np.zeros((3, len(frequencies)), bool))

    def predict(self, fits: Refits, parts: Sequence[slice]) -> Iterator[Array]:
        return (self.log_odds for _ in parts)


@dataclass(frozen=True)
class Refitted(Procedure):
    """A regression on a design that every resample shares. A `precise` one takes no shortcut."""

    model: Model
    outcome: Outcome
    precise: bool = field(default=False, kw_only=True)

    @classmethod
    def of(cls, model: Model, outcome: Outcome) -> "Refitted":
        return cls(outcome.scored_log_odds(model.basis.predict(model.coefficients)), model, outcome)

    def repeat(self, frequencies: Array, *, quick: bool) -> Refits:
        return self.model.refit(frequencies, quick=quick and not self.precise)

    def predict(self, fits: Refits, parts: Sequence[slice]) -> Iterator[Array]:
        # One product reads a large design once for the whole batch.
        linear = self.model.basis.predict(fits.coefficients.astype(precision(not self.precise)))
        return (self.outcome.scored_log_odds(linear[part]) for part in parts)


def precise_if_coarse(both: Sequence[Refitted]) -> list[Procedure]:
    """Where many patients share each risk, a rounding error could move them all up or down."""

    def is_coarse(each: Refitted) -> bool:
        risks = np.unique(each.log_odds.reshape(-1, len(each.outcome))[0].round(9))
        return each.model.covariance is not None and len(risks) * _SHARING <= len(each.outcome)

    precise = all(map(is_coarse, both))
    return [replace(each, precise=precise) for each in both]
