"""The outcomes of the patients used, which reading, fitting, scoring and wording all rest on."""

from abc import ABC
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.patients.sampling import Sampling


@dataclass(frozen=True)
class Observed(ABC):
    """One for each row.

    Attributes
    ----------
    labels
        The classes as the file spells them. With an event, the non-event comes first.
    observed : integer ndarray, shape (n,)
        Each patient's position in `labels`, as the outcome column gives it.
    name
        The outcome's column.
    """

    labels: tuple[str, ...]
    observed: Array
    name: str = field(default="outcome", kw_only=True)
    sampling: Sampling = field(default_factory=Sampling, kw_only=True)

    def __len__(self) -> int:
        return len(self.observed)

    def take(self, rows: Array, sampling: Sampling) -> Self:
        """These rows, which may repeat but must stay in order."""
        return replace(self, observed=self.observed[rows], sampling=sampling)

    @property
    def classes(self) -> Array:
        """The class that each patient is scored as."""
        return self.observed

    @property
    def member(self) -> Array:
        return self.classes == np.arange(len(self.labels))[:, None]

    @property
    def counts(self) -> Array:
        return np.bincount(self.observed, minlength=len(self.labels))

    @property
    def all_patients(self) -> Array:
        """The frequencies of the full data, as a batch of one."""
        return np.ones((1, len(self)))

    @property
    def row_weights(self) -> Array:
        """What each row weighs (n,) in a mean over patients: an imputation is part of one."""
        return self.sampling.weigh(self.all_patients)[0]
