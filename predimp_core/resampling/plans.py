"""Ways of resampling. Each resample is a row of frequencies over the same patients.

A batch's frequencies depend on the seed and its number alone, so results do not depend on the
workers, and any batch can be drawn again instead of being stored.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from math import ceil
from typing import ClassVar

import numpy as np

from predimp_core.arrays import Array
from predimp_core.indices.weighted_sample import Scorings, WeightedSample
from predimp_core.memo import Memo, remembered
from predimp_core.outcomes.outcome import Outcome
from predimp_core.resampling.intervals import (
    Behaviour,
    Estimate,
    allowing_for_tuning,
    cross_validated,
    from_optimism,
    optimism_corrected,
    percentile,
    ruled_by_a_few,
)

_BATCH_CELLS = 2**19
_MOST_CELLS = 2**24
_LARGEST_BATCH = 500
_NEVER_ALL_MISSED = 40  # the chance is exp(-40)


@dataclass(frozen=True)
class Plan(ABC):
    """`parameters` is the larger model's count of them, which bounds a batch's size.

    Plans that differ only in `stream` draw independent resamples. A bootstrap's intervals are
    widened by the factor `stretch`. `normal` says that its values are expected to be normal.
    An `adaptive` plan may end with fewer resamples, or with more. In a `tuned` one, each fit
    chooses its own penalty.
    """

    kind: ClassVar[str]
    refits: ClassVar[bool] = True

    outcome: Outcome
    resamples: int
    seed: int
    parameters: int = 1
    stream: int = 0
    stretch: float = 1.0
    normal: bool = False
    adaptive: bool = False
    tuned: bool = False
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)

    @property
    def planned(self) -> int:
        return self.resamples

    @property
    def batch_size(self) -> int:
        """Small enough for the cache; large enough that threads seldom wait for the interpreter."""
        patients = len(self.outcome.observed)
        wanted = max(_BATCH_CELLS // patients, 16, self.parameters * 2)
        room = _MOST_CELLS // (patients * self.outcome.footprint)
        most = max(1, min(wanted, room, 2**22 // self.parameters**2))
        # The usual thousand then make an even number of equal batches, and no core waits idle.
        return ceil(_LARGEST_BATCH / ceil(_LARGEST_BATCH / most))

    @property
    def batches(self) -> int:
        return -(-self.planned // self.batch_size)

    def draw(self, batch: int) -> Array:
        """The batch's frequencies (resamples, n), without any that lacks an essential class."""
        size = min(self.batch_size, self.planned - batch * self.batch_size)
        frequencies = self.outcome.sampling.draw(self._generator(batch), size, len(self.outcome))
        if self.fewest() >= _NEVER_ALL_MISSED:
            return frequencies
        usable = (frequencies @ self._essential_member().T).all(axis=1)
        return frequencies if usable.all() else frequencies[usable]

    @abstractmethod
    def scorings(
        self, original: WeightedSample, frequencies: Array, weight: Array
    ) -> WeightedSample:
        """Who each resample's models are scored on, with weights (scorings, resamples, n).

        `weight` is that of the resamples' own patients, and `original` the full data.
        """

    @abstractmethod
    def summarise(self, apparent: Array, values: Array, behaviour: Behaviour) -> Estimate:
        """`values` has the shape (scorings, resamples, ...)."""

    @property
    def memorises(self) -> bool:
        """Whether the fits can follow single patients, so that their own risks say little."""
        return 2 * self.parameters > len(self.outcome)

    def is_ruled_by_a_few(self, values: Array) -> bool:
        """Whether a few resamples decide the estimate without widening its interval."""
        return False

    @remembered
    def fewest(self) -> int:
        """How many independent patients the scarcest class has."""
        return self.outcome.sampling.fewest_units(self._essential_member())

    def seed_of(self, batch: int) -> tuple[int, ...]:
        return self.seed, batch, self.stream

    def _generator(self, batch: int) -> np.random.Generator:
        return np.random.default_rng(self.seed_of(batch))

    def _scored_member(self) -> Array:
        return self.outcome.member & self.outcome.known

    def _essential_member(self) -> Array:
        return self._scored_member()[self.outcome.essential_classes]


class Bootstrap(Plan):
    """Refit in each resample, and score on it and on the original patients."""

    kind = "bootstrap"

    def scorings(
        self, original: WeightedSample, frequencies: Array, weight: Array
    ) -> WeightedSample:
        return Scorings(original.reweighted(weight), original)

    def summarise(self, apparent: Array, values: Array, behaviour: Behaviour) -> Estimate:
        (own, original), unbounded = values, behaviour is Behaviour.UNBOUNDED
        if behaviour is Behaviour.COUNTED:
            return from_optimism(apparent, own, original, self.normal).widened(self.stretch)
        found = optimism_corrected(apparent, own, original, unbounded, self.normal)
        if self.tuned:
            found = allowing_for_tuning(found, own, original, unbounded)
        return found.widened(self.stretch)

    def is_ruled_by_a_few(self, values: Array) -> bool:
        with np.errstate(invalid="ignore", over="ignore"):
            return ruled_by_a_few(*values[:, ~np.isnan(values[0])])


class FixedRisks(Plan):
    """Resample the patients only: their risks were supplied, or fitted on other patients."""

    kind = "fixed_risks"
    refits = False

    def scorings(
        self, original: WeightedSample, frequencies: Array, weight: Array
    ) -> WeightedSample:
        return original.reweighted(weight[None])

    def summarise(self, apparent: Array, values: Array, behaviour: Behaviour) -> Estimate:
        return percentile(apparent, values[0], self.normal).widened(self.stretch)


class CrossValidation(Plan):
    """Stratified folds, repeated once for each 100 resamples asked for; a batch is one repeat.

    Each fold is scored by itself. Pooling them would reward or punish the small differences
    between the folds' intercepts, which pulls a useless model's AUC below one half.
    """

    kind = "cross_validation"

    @property
    def folds(self) -> int:
        return int(min(10, self._scored_member().sum(axis=1).min()))

    @property
    def planned(self) -> int:
        return self.folds * -(-self.resamples // 100)

    @property
    def batch_size(self) -> int:
        return self.folds

    def draw(self, batch: int) -> Array:
        classes = np.arange(1, len(self.outcome.labels) + 1) @ self._scored_member()
        fold = self.outcome.sampling.folds(self._generator(batch), self.folds, classes)
        return (fold != np.arange(self.folds)[:, None]).astype(np.float32)

    def scorings(
        self, original: WeightedSample, frequencies: Array, weight: Array
    ) -> WeightedSample:
        return original.reweighted(((1 - frequencies) * original.weight)[None])

    def summarise(self, apparent: Array, values: Array, behaviour: Behaviour) -> Estimate:
        return cross_validated(apparent, values[0], self.folds)
