"""What ridge and lasso need from a likelihood, beyond what the solver does."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.basis import Basis
from predimp_core.models.family import Family


@dataclass(frozen=True)
class SingleIndex(Family):
    """Covariates reach each patient through one linear predictor.

    The parameters are the intercept if there is one, the slopes, and then any others, which no
    penalty touches. The basis may hold a design for each member of the batch.
    """

    intercepts: ClassVar[int] = 1

    @abstractmethod
    def derivatives(self, linear: Array, theta: Array) -> tuple[Array, Array]:
        """Each patient's residual and curvature (batch, n), for one unit of their weight.

        They are the log-likelihood's first derivative in `linear`, and minus its second. Of
        `theta`, only what follows the slopes is read.
        """

    @abstractmethod
    def loss(self, linear: Array, theta: Array) -> Array:
        """Minus the log-likelihood (batch,), had the patients these linear predictors."""

    @abstractmethod
    def null_information(self) -> Array:
        """What each member's data can say about one standardised slope, with no other fitted."""

    @abstractmethod
    def limiting_count(self, share: Array) -> float:
        """How many patients have the scarcer outcome, each row being this share (n,) of one."""

    @property
    def slopes(self) -> slice:
        return slice(self.intercepts, self.intercepts + self.basis.size - 1)

    @property
    def term_of_parameter(self) -> Array:
        return np.arange(1 - self.intercepts, self.basis.size)

    def by_term(self, values: Array) -> Array:
        """From a value for each parameter (batch, k) to one for each term of the basis."""
        unfitted = np.zeros((len(values), 1 - self.intercepts), values.dtype)
        return np.concatenate([unfitted, values[:, : self.slopes.stop]], axis=1)

    def by_parameter(self, rows: Array) -> Array:
        """From a row for each term (batch, p, m) to one for each parameter; others get zeros."""
        others = self.size - self.slopes.stop
        return np.pad(rows[:, 1 - self.intercepts :], ((0, 0), (0, others), (0, 0)))

    def linear(self, theta: Array) -> Array:
        """Each patient's predictor (batch, n), in the precision of the weights."""
        return self.basis.predict(self.by_term(theta).astype(self.weight.dtype))

    def only(self, parameters: Array) -> Self:
        """The likelihood of each member's own (batch, m), which rise and leave out only slopes."""
        slopes = parameters[:, self.intercepts : parameters.shape[1] - self.size + self.slopes.stop]
        terms = np.pad(self.term_of_parameter[slopes], ((0, 0), (1, 0)))
        return replace(self, basis=Basis.of_columns(self.basis.cast(self.weight.dtype)[terms]))
