"""A column as the imputation equations see it: as terms, and as a value that can be moved."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from predimp_core.arrays import Array, triangular_factor
from predimp_core.data.column import Column
from predimp_core.design.terms import Coding

_SHORT_SCALE = 5  # a number with no more values than this is imputed as a category


class Variable(ABC):
    """Its terms are uncorrelated among the recorded values, with mean 0 and variance 1."""

    def __init__(self, column: Column) -> None:
        self.column, self.missing = column, column.missing
        raw = self._raw_terms(column.values[~self.missing])
        self._mean = raw.mean(axis=0)
        triangle = triangular_factor(len(raw), (raw - self._mean).__getitem__) / np.sqrt(len(raw))
        self._to_raw = triangle * np.sign(triangle.diagonal())[:, None]
        spread = np.linalg.norm(self._to_raw, axis=0) + 1e-300
        self._from_raw = np.linalg.pinv(self._to_raw / spread, 1e-9) / spread[:, None]
        self.width = raw.shape[1]

    @staticmethod
    def of(column: Column, coding: Coding) -> "Variable":
        recorded = column.values[~column.missing]
        distinct, first = np.unique(recorded, return_index=True)
        if column.levels or len(distinct) <= _SHORT_SCALE:
            # In order of appearance, which owes nothing to the levels' names.
            return _Category(column, recorded[np.sort(first)])
        return _Number(column, coding)

    def terms(self, values: Array) -> Array:
        """(n, width)."""
        return (self._raw_terms(values) - self._mean) @ self._from_raw

    @property
    def nonlinear(self) -> Array:
        """Which of its terms are a spline's, beyond the straight one."""
        return np.zeros(self.width, bool)

    @abstractmethod
    def moved(self, values: Array, start: Array, end: Array, rng: np.random.Generator) -> Array:
        """Values whose expected terms were `start`, changed so that they are `end`."""

    @abstractmethod
    def _raw_terms(self, values: Array) -> Array: ...


class _Number(Variable):
    """On the scale that it enters the models with. Its spline follows from that."""

    def __init__(self, column: Column, coding: Coding) -> None:
        self._coding = coding
        super().__init__(column)

    @property
    def nonlinear(self) -> Array:
        return np.arange(self.width) > 0

    def moved(self, values: Array, start: Array, end: Array, rng: np.random.Generator) -> Array:
        scaled = self._raw_terms(values)[:, 0] + (end - start)[:, 0] * self._to_raw[0, 0]
        shift = self._coding.shift
        moved = scaled if shift is None else np.exp(scaled.clip(-700, 700)) - shift
        return np.maximum(moved, 0) if np.nanmin(self.column.values) >= 0 else moved

    def _raw_terms(self, values: Array) -> Array:
        return np.column_stack(self._coding.encode(replace(self.column, values=values)))


class _Category(Variable):
    def __init__(self, column: Column, levels: Array) -> None:
        self._levels = levels
        super().__init__(column)

    def moved(self, values: Array, start: Array, end: Array, rng: np.random.Generator) -> Array:
        """A level that becomes rarer gives up that share of its patients to those that gain."""
        before, after = self._chances(start), self._chances(end)
        own = values[:, None] == self._levels
        leaves = rng.random(len(values)) * before[own] > after[own]
        reached = np.maximum(after - before, 0).cumsum(axis=1)
        other = (reached < rng.random((len(values), 1)) * reached[:, -1:]).sum(axis=1)
        return np.where(leaves, self._levels[other], values)

    def _chances(self, terms: Array) -> Array:
        others = terms @ self._to_raw + self._mean
        chances = np.column_stack([1 - others.sum(axis=1), others]).clip(0)
        return chances / chances.sum(axis=1, keepdims=True)

    def _raw_terms(self, values: Array) -> Array:
        return (values[:, None] == self._levels[1:]).astype(float)
