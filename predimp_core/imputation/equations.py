"""Chained equations with local residual draws (Morris, White and Royston, 2014).

A patient gets their own prediction plus the residual of a donor with a similar one. Among near
donors that is predictive mean matching, so a column keeps its shape and a curved effect survives.
Unlike matching, it also reaches patients who are unlike anybody who was measured.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.groups import Groups
from predimp_core.imputation.variables import Variable
from predimp_core.patients.sampling import Sampling
from predimp_core.stopping import checkpoint

CYCLES = 5
DONORS = 5
_DISTANT_TRIES = 20
_RIDGE = 1e-5
_CURVE_PRIOR = 20  # in patients: it keeps a spline from running wild beyond those measured


class Equation(NamedTuple):
    """The regression of a variable's terms, `response`, by which it is imputed in some rows."""

    predictors: Array
    penalty: Array
    response: Array
    donors: Array
    recipients: Array

    def inverse_gram(self, weight: Array) -> Array:
        rows = np.flatnonzero(weight)
        x = self.predictors[rows]
        gram = (x.T * weight[rows]) @ x
        return np.linalg.inv(gram + np.diag(self.penalty + _RIDGE * gram[0, 0]))

    def predicted(self, weight: Array) -> Array:
        moments = self.predictors.T @ (self.response * weight[:, None])
        return self.predictors @ (self.inverse_gram(weight) @ moments)


class Target(NamedTuple):
    """A variable with gaps. Among all terms: its own, its predictors, and its interactions'."""

    variable: Variable
    terms: Array
    sources: Array
    partners: Array


@dataclass(frozen=True)
class Equations:
    """One set for both models.

    Attributes
    ----------
    terms, nonlinear : ndarrays, shapes (n, d) and (d,)
        Every variable's, with stand-ins where it is missing; and which of them are a spline's.
    outcome : ndarray, shape (n, k)
        The outcome as a predictor. Without it, drawn values would dilute every effect, so with no
        columns here a number gets its prediction alone.
    groupings
        Patients, matched sets or centres, the finest first. Each adds its groups' means to the
        predictors, and the first also has a random intercept.
    clusters
        The rows that are resampled together.
    """

    terms: Array
    nonlinear: Array
    outcome: Array
    targets: Sequence[Target]
    groupings: Sequence[Groups] = ()
    clusters: Array | None = None

    def completed(self, values: Array) -> Self:
        """With these values (targets, n)."""
        terms = self.terms.copy()
        for target, own in zip(self.targets, values, strict=True):
            missing = target.variable.missing
            terms[np.ix_(missing, target.terms)] = target.variable.terms(own[missing])
        return replace(self, terms=terms)

    def marginal(self, target: Target) -> Equation:
        """On the outcome, other terms, the outcome times each partner, and their group means."""
        products = self.outcome[:, :, None] * self.terms[:, None, target.partners]
        others = [self.outcome, self.terms[:, target.sources], products.reshape(len(products), -1)]
        x = np.hstack(others)
        penalty = np.zeros(x.shape[1])
        penalty[self.outcome.shape[1] :][: len(target.sources)] = self.nonlinear[target.sources]
        means = [groups.spread(groups.mean(x.T)).T for groups in self.groupings]
        return Equation(
            np.column_stack([np.ones(len(x)), x, *means]),
            np.append(0, np.tile(_CURVE_PRIOR * penalty, 1 + len(means))),
            self.terms[:, target.terms],
            ~target.variable.missing,
            target.variable.missing,
        )

    def equations(self, target: Target) -> Iterator[Equation]:
        """Those by which it is imputed: with groups, one more for rows whose group has a value."""
        equation = self.marginal(target)
        if not self.groupings:
            yield equation
            return
        residuals = equation.response - equation.predicted(equation.donors.astype(float))
        effect, informed = _group_effects(self.groupings[0], residuals, equation.donors)
        yield equation._replace(recipients=equation.recipients & ~informed)
        yield Equation(
            np.hstack([equation.predictors, effect]),
            np.append(equation.penalty, np.zeros(effect.shape[1])),
            equation.response,
            equation.donors & informed,
            equation.recipients & informed,
        )


class Imputation(NamedTuple):
    """Each target's values (targets, n), the recorded ones as they are.

    Those that were `drawn` come from equations of their own, and so differ between imputations as
    much as Rubin's rules need. One fit to all imputations would take those differences for noise,
    which flattens a marker that had to be extrapolated. So it gets the same draws, `centred` on the
    full data's equations.
    """

    drawn: Array
    centred: Array


def impute(equations: Equations, seed: Sequence[int]) -> Imputation:
    rng = np.random.default_rng(seed)
    values = np.array([target.variable.column.values for target in equations.targets])
    for own in values:
        missing = np.isnan(own)
        own[missing] = rng.choice(own[~missing], missing.sum())
    current = equations.completed(values)
    centred, cycles = values.copy(), CYCLES if len(values) > 1 else 1
    for cycle in range(1, cycles + 1):
        for at, target in enumerate(equations.targets):
            checkpoint()
            equation = current.marginal(target)
            predicted = _redraw(current, equation, target, values[at], rng)
            if cycle == cycles:
                centred[at] = _centred(current, equation, target, values[at], predicted, rng)
    return Imputation(values, centred)


def residual_precision(residuals: Array, weight: Array) -> Array:
    covariance = (residuals.T * weight) @ residuals / weight.sum()
    return np.linalg.inv(covariance + _RIDGE * np.eye(len(covariance)))


def _redraw(
    current: Equations, equation: Equation, target: Target, values: Array, rng: np.random.Generator
) -> Array:
    """Overwrites the missing `values`, and their terms in `current`. Returns the predicted terms.

    The equation and the donors come from a bootstrap sample, so that imputations differ as much as
    the data leave open.
    """
    variable, frequencies = target.variable, _bootstrap(equation.donors, current.clusters, rng)
    sample = np.repeat(np.arange(len(values)), frequencies.astype(int))

    def draw(recipients: Array, predicted: Array, donors: Array) -> None:
        if not recipients.any():
            return
        chosen = _donors(predicted, equation.response, donors, recipients, rng)
        start = (predicted if current.outcome.shape[1] else equation.response)[chosen]
        values[recipients] = variable.moved(values[chosen], start, predicted[recipients], rng)
        current.terms[np.ix_(recipients, target.terms)] = variable.terms(values[recipients])

    marginal = equation.predicted(frequencies)
    if not current.groupings:
        draw(equation.recipients, marginal, sample)
        return marginal
    # A group with no value gets one first, so that its other rows can resemble that one.
    groups, leading = current.groupings[0], np.zeros(len(values), bool)
    leading[groups.first[groups.sum(equation.donors) == 0]] = True
    draw(leading, marginal, sample)
    residuals = current.terms[:, target.terms] - marginal
    effect, informed = _group_effects(groups, residuals, equation.donors | leading)
    alike = sample[informed[sample]]
    draw(
        equation.recipients & ~leading, marginal + effect, alike if len(alike) > DONORS else sample
    )
    return marginal


def _centred(
    current: Equations,
    equation: Equation,
    target: Target,
    values: Array,
    predicted: Array,
    rng: np.random.Generator,
) -> Array:
    """The values moved from the `predicted` terms to those that all the donors predict.

    A row whose group has a recorded value follows that more than the equation, and stays.
    """
    rows, centred = equation.recipients, values.copy()
    for groups in current.groupings[:1]:
        rows = rows & (groups.spread(groups.sum(equation.donors)) == 0)
    if rows.any() and current.outcome.shape[1]:
        full = equation.predicted(equation.donors.astype(float))
        centred[rows] = target.variable.moved(values[rows], predicted[rows], full[rows], rng)
    return centred


def _bootstrap(recorded: Array, clusters: Array | None, rng: np.random.Generator) -> Array:
    """Frequencies (n,) of the recorded rows."""
    own = None if clusters is None else np.unique(clusters[recorded], return_inverse=True)[1]
    frequencies = np.zeros(len(recorded))
    frequencies[recorded] = Sampling(clusters=own).draw(rng, 1, int(recorded.sum()))[0]
    return frequencies


def _group_effects(groups: Groups, residuals: Array, known: Array) -> tuple[Array, Array]:
    """Each row's random intercept (n, q) from the other known rows of its group; and who has any.

    Their mean residual is shrunk as the best linear unbiased predictor is.
    """
    own = residuals.T * known
    count, total = groups.sum(known.astype(float)), groups.sum(own)
    squares = (own**2).sum(axis=1, keepdims=True)
    within = squares - (total**2 / np.maximum(count, 1)).sum(axis=1, keepdims=True)
    spare = count.sum() - (count > 0).sum()
    unshared = within / max(spare, 1) / (squares / count.sum() + 1e-12)
    correlation = (1 - unshared).clip(0, 1) * (spare > 0)
    others = groups.spread(count) - known
    shrinkage = correlation / (1 + np.maximum(others - 1, 0) * correlation)
    return (shrinkage * (groups.spread(total) - own)).T, others > 0


def _donors(
    predicted: Array, response: Array, sample: Array, recipients: Array, rng: np.random.Generator
) -> Array:
    """For each recipient, one of the nearest of the `sample` in predicted terms.

    Patients far from everybody would all share the same few donors. So any donor will do who is
    at most ten times as far away as the nearest.
    """
    from scipy.spatial import KDTree

    residuals = response[sample] - predicted[sample]
    scale = np.linalg.cholesky(residual_precision(residuals, np.ones(len(sample))))
    # Patients with equal predictions must each find their own neighbours.
    offered, wanted = (
        each @ scale + 1e-7 * rng.standard_normal(each.shape)
        for each in (predicted[sample], predicted[recipients])
    )
    nearest = rng.integers(min(DONORS, len(sample)), size=len(wanted))
    distances, neighbours = KDTree(offered, balanced_tree=False).query(wanted, DONORS)
    chosen = neighbours[np.arange(len(wanted)), nearest]
    reach = (10 * distances[:, 0]) ** 2
    for _ in range(_DISTANT_TRIES):
        tried = rng.integers(len(sample), size=len(wanted))
        apart = offered[tried] - wanted
        chosen = np.where(np.vecdot(apart, apart) < reach, tried, chosen)
    return sample[chosen]
