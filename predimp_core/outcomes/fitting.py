"""What a regression needs from a kind of outcome."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from predimp_core.arrays import Array
from predimp_core.design.matrix import Design
from predimp_core.design.terms import Term
from predimp_core.errors import Caution
from predimp_core.groups import Groups
from predimp_core.models.basis import Basis
from predimp_core.models.centres import Strata
from predimp_core.models.family import Family
from predimp_core.models.methods import Method, methods_for
from predimp_core.models.model import Model
from predimp_core.models.single_index import SingleIndex
from predimp_core.outcomes.observed import Observed


class Reported(NamedTuple):
    """A coefficient that tables show, and its position among a model's flattened ones."""

    position: int
    term: Term
    outcome_class: str | None


class Fitting(Observed):
    """Its likelihood, and what that asks of the data.

    Attributes
    ----------
    family
        Its kind of `Family`, which decides the fitting methods.
    conditional
        Whether the likelihood compares patients within their sampling's clusters.
    stratified_from
        The number of centres from which its `strata` replace a term for each, if it has any.
    """

    family: ClassVar[type] = SingleIndex
    has_intercept: ClassVar[bool] = True
    conditional: ClassVar[bool] = False
    stratified_from: ClassVar[int | None] = None

    @classmethod
    def methods(cls) -> list[Method]:
        """Those that suit it, the default first."""
        return methods_for(cls.family)

    @abstractmethod
    def likelihood(self, basis: Basis) -> Family:
        """Of the full data, as a batch of one."""

    def strata(self, basis: Basis, centres: Groups) -> Strata:
        """The likelihood within centres. See `stratified_from`."""
        raise NotImplementedError

    @property
    @abstractmethod
    def contrasts(self) -> Mapping[str | None, str]:
        """For each row of coefficients, its class and what it compares; None for an only row."""

    def reported(self, terms: Sequence[Term]) -> list[Reported]:
        """Each distinct coefficient of a model with these terms."""
        cells = ((term, label) for label in self.contrasts for term in terms)
        return [Reported(position, *cell) for position, cell in enumerate(cells)]

    @property
    def limiting_count(self) -> int:
        """The count that limits how many terms can be estimated: that of the rarest class."""
        return int(self.counts.min())

    @property
    def fitted_count(self) -> int:
        """With as many terms as this, a model can fit its data almost perfectly."""
        return self.limiting_count

    def imputation_terms(self, complete: Array | None = None) -> Array:
        """The outcome (n, k) as it helps to predict a covariate, beside `complete` ones (n, p)."""
        return (self.observed[:, None] == np.arange(1, len(self.labels))).astype(float)

    def fit_cautions(self, model: Model, design: Design) -> Iterator[Caution]:
        """Signs that the regression's own assumptions fail."""
        return iter(())
