"""How a kind of outcome's predictions are scored."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.errors import Caution
from predimp_core.indices.auc import DeLongTest
from predimp_core.indices.index import Index
from predimp_core.indices.prediction import Prediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.outcomes.ipcw import Tiers
from predimp_core.outcomes.observed import Observed
from predimp_core.outcomes.options import OutcomeOptions


class Scoring(Observed):
    """From linear predictors to predictions, on patients with their scoring weights."""

    @property
    def footprint(self) -> int:
        """The memory that a resample takes, as a multiple of a yes/no outcome's."""
        return len(self.labels) - 1

    @property
    def essential_classes(self) -> list[int]:
        """Those that a resample or a subgroup must hold to be scored."""
        return list(range(len(self.labels)))

    @property
    def known(self) -> Array:
        """Who is scored."""
        return np.ones(len(self), bool)

    def given_terms(self, tiers: Tiers, options: OutcomeOptions) -> Self:
        """The outcome whose scoring weights may depend on these terms."""
        return self

    def scoring_cautions(
        self, covariates: Sequence[Column], options: OutcomeOptions
    ) -> Iterator[Caution]:
        """Signs that these patients, or some kind of them, cannot be scored."""
        return iter(())

    @property
    def weighting_methods(self) -> str:
        """What the Methods must say of the terms that its weights were found to depend on."""
        return ""

    def censoring_fits(self, frequencies: Array) -> list[Array]:
        """What its `weights` learn from each resample (batch, n)."""
        return []

    def weights(self, frequencies: Array, fits: Sequence[Array] | None = None) -> Array:
        """The scoring weights of each resample (batch, n), given any `censoring_fits` to them."""
        return self.sampling.weigh(frequencies)

    def log_odds(self, linear: Array) -> Array:
        """From a model's linear predictor to the log-odds that are scored."""
        return linear

    def scored_log_odds(self, linear: Array) -> Array:
        """The same for all of its own patients, whose chances may depend on one another's."""
        return self.log_odds(linear)

    @abstractmethod
    def prediction(self, sample: WeightedSample, log_odds: Array) -> Prediction: ...

    def sample(self, weight: Array) -> WeightedSample:
        """Its own patients in the classes that are scored, under these scoring weights."""
        return WeightedSample(self.member, weight)

    def predictions(self, weight: Array, *log_odds: Array) -> tuple[Prediction, ...]:
        sample = self.sample(weight)
        return tuple(self.prediction(sample, values) for values in log_odds)

    @classmethod
    @abstractmethod
    def has_index(cls, index: Index) -> bool: ...

    def auc_test(self, old: Prediction, new: Prediction) -> DeLongTest | None:
        """For risks that were not fitted to these patients, if the kind has such a test."""
        return None

    @abstractmethod
    def risks(self, log_odds: Array) -> dict[str, Array]:
        """One model's risks (n,) of whatever is predicted, by its label."""
