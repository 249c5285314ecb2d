"""The best of many additions to one model, found from its residuals without fitting any of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.special import chdtrc, chdtri

from predimp_core.arrays import Array, chunks, triangular_factor
from predimp_core.models.basis import Basis
from predimp_core.models.westfall_young import adjusted_p, span_totals
from predimp_core.models.working import Working
from predimp_core.stopping import checkpoint

_CELLS = 2**22
_UNDERFLOW = 1000  # a chi-square whose p can still be represented
_SIMULATED_CUTS = 400


@dataclass(frozen=True)
class Search(ABC):
    """Its options are numbered from 0. `old` is the basis of the terms that they are added to."""

    old: Basis

    @property
    @abstractmethod
    def widths(self) -> Array:
        """How many terms each option has."""

    @abstractmethod
    def columns(self, options: Array) -> Array:
        """The terms (options, q, n) of options of one width, as `Extended` has them."""

    @abstractmethod
    def best(self, fit: Working) -> Array:
        """Each member's option."""

    @abstractmethod
    def adjusted_p(self, fit: Working, p: float, seed: int) -> float:
        """The chance that the best option's own p is this small, if none of them matters."""

    def _beyond_old(self, fit: Working) -> tuple[Array, Array]:
        """Residuals that are orthogonal to the old terms, which a penalised fit's are not quite.

        Also the matrices (batch, p, p) that make those terms orthonormal under the weights.
        """
        old, dtype = self.old, fit.weight.dtype
        values, vectors = np.linalg.eigh(old.gram(fit.weight).astype(float))
        values[values < 100 * np.finfo(dtype).eps * values[:, -1:]] = np.inf
        whitening = (vectors / np.sqrt(values)[:, None]).mT.astype(dtype)
        slopes = old.project(fit.residual) @ whitening.mT @ whitening
        return fit.residual - fit.weight[:, None] * old.predict(slopes), whitening


@dataclass(frozen=True)
class Markers(Search):
    """The marker whose score test has the smallest p.

    Attributes
    ----------
    terms, scored : ndarrays, shape (terms, n)
        Every marker's terms in turn, as they are fitted and as they are scored.
    spans : ndarray, shape (options, 2)
        Each option's first term, and the one after its last.
    curves
        The options that are the option before them plus a bend. Such a one stands in for that
        straight line only if the bend has a p below `bend_level`.
    """

    terms: Array
    scored: Array
    spans: Array
    curves: Array
    bend_level: float

    @classmethod
    def of(
        cls,
        old: Basis,
        blocks: Sequence[Array],
        within: Sequence[Array],
        on_trial: Sequence[bool],
        bend_level: float,
    ) -> Self:
        """From each marker's terms (n, q), and the same less their means in any strata."""
        spans, curves, start = [], [], 0
        for block, bends in zip(blocks, on_trial, strict=True):
            if bends:
                spans.append((start, start + 1))
                curves.append(len(spans))
            spans.append((start, start := start + block.shape[1]))
        terms, scored = (np.vstack([x.T for x in each], dtype=float) for each in (blocks, within))
        terms -= terms.mean(axis=1, keepdims=True)
        scored -= old.predict(old.project(scored)) / old.patients
        found = cls(old, terms, scored, np.array(spans), np.array(curves, int), bend_level)
        for rows, values in product(found._blocks(), (terms, scored)):
            values[rows] = _orthonormal(values[rows]) * np.sqrt(old.patients)
        terms -= terms[:, :1].copy()
        return found

    @property
    def widths(self) -> Array:
        return self.spans[:, 1] - self.spans[:, 0]

    @property
    def marker_of(self) -> Array:
        """Each option's marker, by position."""
        return np.unique(self.spans[:, 0], return_inverse=True)[1]

    def columns(self, options: Array) -> Array:
        return self.terms[self.spans[options, :1] + np.arange(self.widths[options[0]])]

    def best(self, fit: Working) -> Array:
        return self._best(self.statistics(fit), fit.residual.shape[1])

    def ranked(self, fit: Working) -> Array:
        """An option for each marker in the full data, the best first."""
        chisq, slopes = self.statistics(fit), fit.residual.shape[1]
        order = np.argsort(_log_p(chisq[0], slopes * self.widths), kind="stable")
        return order[self._eligible(chisq, slopes)[0, order]]

    def statistics(self, fit: Working) -> Array:
        """The score test's chi-square (batch, options)."""
        residual, whitening = self._beyond_old(fit)
        weight, old = fit.weight, self.old.cast(fit.weight.dtype)
        squares = np.empty((len(weight), len(self.scored)))
        for rows in self._blocks():
            cells = max(len(weight) * (len(old) + rows.shape[1]), weight.shape[1]) * rows.shape[1]
            for part in chunks(len(rows), _CELLS // cells):
                checkpoint()
                terms = self.scored[rows[part].T].astype(weight.dtype)
                overlap = [
                    whitening @ np.stack([(weight * x) @ z.T for x in old], axis=1) for z in terms
                ]
                information = [
                    [weight @ (z * y).T - (a * b).sum(axis=1) for y, b in pairs]
                    for at, (z, a) in enumerate(zip(terms, overlap, strict=True))
                    for pairs in [zip(terms[: at + 1], overlap, strict=False)]
                ]
                scores = [np.tensordot(residual, z.T, 1) for z in terms]
                least = 1e-5 * weight.sum(axis=1, keepdims=True)
                squares[:, rows[part]] = _sequential_squares(scores, information, least)
        return span_totals(squares, self.spans)

    def adjusted_p(self, fit: Working, p: float, seed: int) -> float:
        slopes = fit.residual.shape[1]
        directions = _directions(self.old, fit, lambda rows: self.scored[:, rows])
        for rows in self._blocks():
            directions[rows] = _orthonormal(directions[rows])
        return adjusted_p(p, directions, self.spans, slopes, lambda x: self._best(x, slopes), seed)

    def _blocks(self) -> list[Array]:
        """The positions (markers, q) of the terms of all markers that have q of them."""
        starts, ends = np.delete(self.spans, self.curves - 1, axis=0).T
        return [starts[ends - starts == q, None] + np.arange(q) for q in np.unique(ends - starts)]

    def _best(self, chisq: Array, slopes: int) -> Array:
        chisq, widths = np.where(self._eligible(chisq, slopes), chisq, 0), self.widths
        member = np.arange(len(chisq))[:, None]
        alike = [np.flatnonzero(widths == q) for q in np.unique(widths)]
        finalists = np.column_stack([own[chisq[:, own].argmax(axis=1)] for own in alike])
        log_p = _log_p(chisq[member, finalists], slopes * widths[finalists])
        return finalists[member[:, 0], log_p.argmin(axis=1)]

    def _eligible(self, chisq: Array, slopes: int) -> Array:
        """Of a line and its curve, just one is."""
        curves, eligible = self.curves, np.ones(chisq.shape, bool)
        bends = chisq[:, curves] - chisq[:, curves - 1] > chdtri(slopes, self.bend_level)
        eligible[:, curves], eligible[:, curves - 1] = bends, ~bends
        return eligible


@dataclass(frozen=True)
class Cuts(Search):
    """The cut with the largest sum of residuals on one side of it.

    With no covariates that sum is proportional to Youden's index, and with follow-up it is the
    log-rank statistic of Contal and O'Quigley (1999). Unlike the smallest p, it does not favour
    the cuts near either end.

    `order` sorts the patients' `values`, and `below` counts those under each of the `cuts`.
    """

    values: Array
    cuts: Array
    order: Array
    below: Array

    @classmethod
    def of(cls, old: Basis, values: Array, recorded: Array) -> Self:
        """A cut lies midway between two neighbours among the `recorded` values."""
        distinct, order = np.unique(recorded), np.argsort(values, kind="stable")
        cuts = (distinct[:-1] + distinct[1:]) / 2
        cuts = cuts[cuts > distinct[0]]  # neighbours may differ by a rounding error alone
        return cls(old, values, cuts, order, np.searchsorted(values[order], cuts))

    @property
    def widths(self) -> Array:
        return np.ones(len(self.cuts), int)

    def columns(self, options: Array) -> Array:
        high = (self.values >= self.cuts[options, None]).astype(np.float32)
        share = self.below[options, None] / len(self.values)
        return ((high - high[:, :1]) / np.sqrt(share * (1 - share)).astype(np.float32))[:, None]

    def best(self, fit: Working) -> Array:
        running = self._beyond_old(fit)[0].take(self.order, axis=-1).cumsum(axis=-1)
        size = np.square(running.take(self.below - 1, axis=-1)).sum(axis=1)
        # Patients who were not drawn leave a run of equal cuts, of which the middle one is taken.
        first, last = size.argmax(axis=1), size.shape[1] - 1 - size[:, ::-1].argmax(axis=1)
        member, middle = np.arange(len(size)), (first + last + first % 2) // 2
        return np.where(size[member, middle] == size[member, first], middle, first)

    def adjusted_p(self, fit: Working, p: float, seed: int) -> float:
        spread = np.linspace(0, len(self.cuts) - 1, min(len(self.cuts), _SIMULATED_CUTS))
        cuts = self.cuts[spread.round().astype(int), None]
        directions = _directions(self.old, fit, lambda rows: self.values[rows] >= cuts)
        variance = np.vecdot(directions, directions)
        varies = variance > 1e-12 * variance.max()
        directions, variance = directions[varies], variance[varies]
        spans = np.arange(len(variance))[:, None] + np.arange(2)
        return adjusted_p(
            *(p, directions / np.sqrt(variance)[:, None], spans, fit.residual.shape[1]),
            lambda chisq: (chisq * variance).argmax(axis=1),
            seed,
        )


def _log_p(chisq: Array, df: Array) -> Array:
    bounded = np.minimum(chisq, _UNDERFLOW)
    return np.log(chdtrc(df, bounded)) - (chisq - bounded) / 2


def _orthonormal(blocks: Array) -> Array:
    """Rows (markers, q, n) of length one, each of which adds a term to those before it."""
    return np.linalg.qr(blocks.mT)[0].mT


def _sequential_squares(scores: list[Array], information: list[list[Array]], least: Array) -> Array:
    """What each term adds to the chi-square of those before it: (batch, markers, q).

    It is Gaussian elimination on the lower triangle, for all markers and resamples at once.
    """
    squares = []
    for j, score in enumerate(scores):
        pivot = np.where(information[j][j] > least, information[j][j], np.inf)
        squares.append(np.square(score).sum(axis=1) / pivot)
        for k in range(j + 1, len(scores)):
            factor = information[k][j] / pivot
            scores[k] = scores[k] - factor[:, None] * score
            for i in range(j + 1, k + 1):
                information[k][i] = information[k][i] - factor * information[i][j]
    return np.stack(squares, axis=-1)


def _directions(old: Basis, fit: Working, terms: Callable[[slice], Array]) -> Array:
    """Rows whose inner products are the covariances of the terms' scores in the full data."""
    root = np.sqrt(fit.weight[0])

    def block(rows: slice) -> Array:
        return (np.vstack([old.columns[:, rows], terms(rows)]) * root[rows]).T

    return triangular_factor(len(root), block)[old.size :, old.size :].T.copy()
