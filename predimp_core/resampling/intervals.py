"""From an index's values in the resamples to an estimate and a 95% interval.

Values have the resamples on their first axis; any further axes, such as a curve's, are kept.
"""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri, stdtrit

from predimp_core.arrays import Array

WINSORISED_SHARE = 0.05
_TAILS = (0.025, 0.975)
_NOT_NORMAL = 9.2  # the 1% point
_CLEAR = 10
SKEW_STRETCH = 0.15
UNBOUNDED_STRETCH = 0.2
WIDEST = 1.29  # times the width of the percentile interval
COUNTED_STRETCH = 0.08
PROPORTION_STRETCH = 0.07
_PATIENTS_PER_DF = 2.5
_MOST_STRETCHED = 3


class Behaviour(Enum):
    """How a measure varies over resamples, which decides its interval."""

    SMOOTH = auto()
    UNBOUNDED = auto()  # one patient's loss grows exponentially, so means are winsorised
    COUNTED = auto()  # it counts the patients beyond a threshold


class Estimate(NamedTuple):
    """`apparent` is the value on the scored patients as they are. NaN marks what is undefined."""

    apparent: Array
    estimate: Array
    lower: Array
    upper: Array

    @classmethod
    def without_resamples(cls, apparent: Array, refits: bool) -> "Estimate":
        """An apparent value is itself the estimate only if nothing was fitted to the patients."""
        unknown = np.full(np.shape(apparent), np.nan)
        return cls(apparent, unknown if refits else apparent, unknown, unknown)

    def unless_pointlike(self) -> "Estimate":
        """A handful of patients can give every resample one value, which is no certainty.

        A curve keeps such points, where its ribbon closes.
        """
        if np.ndim(self.estimate) or self.lower != self.upper:
            return self
        return self._replace(lower=np.array(np.nan), upper=np.array(np.nan))

    def widened(self, factor: float) -> "Estimate":
        if factor == 1:
            return self
        lower, upper = (self.estimate + factor * (x - self.estimate) for x in self[2:])
        return self._replace(lower=lower, upper=upper)


def optimism_corrected(
    apparent: Array, own: Array, original: Array, unbounded: bool, normal: bool = False
) -> Estimate:
    """Estimate the value in new patients from refitted resamples.

    `own` scores each resample's models on that resample, `original` on the original patients.
    The interval starts as the percentile interval of `own`, moved so that its mean sits on the
    estimate. That is too short when the marker is weak: `own` can then hardly fall under zero,
    but the gain in new patients can. So the arms of `original`, which show how a fit can turn out,
    are added in quadrature. The stretches were chosen by simulation.
    """
    estimate = apparent - _mean(own - original, unbounded)
    arms = _arms(own, unbounded, normal, squared=True)
    width = arms.sum(axis=0)
    skew = np.fmax((arms - arms[::-1]) / width, 0)
    stretch = UNBOUNDED_STRETCH if unbounded else np.minimum(skew, SKEW_STRETCH)
    widened = np.hypot((1 + stretch) * arms, _arms(original, unbounded, normal))
    extra = np.nan_to_num(widened - arms, posinf=1e300)
    arms += extra * np.fmin(1, (WIDEST - 1) * width / extra.sum(axis=0))
    return Estimate(apparent, estimate, estimate - arms[0], estimate + arms[1])


def from_optimism(apparent: Array, own: Array, original: Array, normal: bool = False) -> Estimate:
    """For a measure that counts patients beyond a threshold.

    A refit moves many patients over it, in the resample and in the original alike. That says
    nothing about the one model at hand, and drops out of the optimism, whose spread is used.
    """
    optimism = own - original
    estimate = apparent - _mean(optimism, False)
    below, above = (1 + COUNTED_STRETCH) * _arms(optimism, False, normal)
    return Estimate(apparent, estimate, estimate - below, estimate + above)


def allowing_for_tuning(found: Estimate, own: Array, original: Array, unbounded: bool) -> Estimate:
    """Where the full data shrink a term away, resamples that keep it overstate the optimism."""
    above = _arms(original - own, unbounded, False)[1]
    return found._replace(upper=np.maximum(found.upper, found.estimate + above))


def as_proportion(found: Estimate, fewest: float = np.inf) -> Estimate:
    """The same arms on the scale of log-odds, since a share near one can fall further than rise.

    The spread of a share of pairs is judged from the `fewest` patients, those of the scarcer
    class, whose ranks are skewed. Student's t allows for that.
    """
    student = stdtrit(max(fewest / _PATIENTS_PER_DF, 2), _TAILS[1]) / ndtri(_TAILS[1])
    centre = np.clip(found.estimate, 0.01, 0.99)
    slope = max(1 + PROPORTION_STRETCH, student) / (centre * (1 - centre))
    lower, upper = (
        found.estimate - centre + expit(logit(centre) + slope * (limit - found.estimate))
        for limit in found[2:]
    )
    # Close to 0 or 1, the log-odds would stretch an arm over nearly the whole range.
    widest = found.widened(_MOST_STRETCHED)
    return found._replace(
        lower=np.maximum(lower, widest.lower), upper=np.minimum(upper, widest.upper)
    )


def allowing_for(found: Estimate, move: Array) -> Estimate:
    """Add a move that the resamples could not show to the arm on its side, in quadrature."""
    move = np.where(np.isfinite(move), move, 0)
    lower = found.estimate - np.hypot(found.estimate - found.lower, move)
    upper = found.estimate + np.hypot(found.upper - found.estimate, move)
    return found._replace(
        lower=np.where(move < 0, lower, found.lower), upper=np.where(move > 0, upper, found.upper)
    )


def ruled_by_a_few(own: Array, original: Array) -> bool:
    """Whether the mean optimism has been dragged far from its median.

    That happens when a fit that lacks one outlying patient gets them wildly wrong. The interval
    knows nothing of it. With normal covariates the gap stays below a third of the interval.
    """
    optimism, width = own - original, np.ptp(_quantiles(own, _TAILS))
    return bool(width > 0 and not abs(optimism.mean() - np.median(optimism)) <= 0.4 * width)


def percentile(apparent: Array, values: Array, normal: bool = False) -> Estimate:
    """For risks that were not fitted to the scored patients, and so carry no optimism.

    A measure that jumps can leave most resamples on one side of it. Each arm is therefore at least
    half of what the resamples show about their own median.
    """
    tails = _tails(values, normal)
    lower, upper = apparent + (tails - _quantiles(values, (0.5,))) / 2
    return Estimate(apparent, apparent, np.minimum(tails[0], lower), np.maximum(tails[1], upper))


def cross_validated(apparent: Array, values: Array, folds: int) -> Estimate:
    """The mean over held-out folds, with Nadeau and Bengio's (2003) corrected t interval.

    The folds share most of their training patients, so repeating them narrows it little. Their
    variance is doubled: it concerns the fitting method, and in simulations the gain of the one
    fitted model strayed about as far again.
    """
    values = np.ma.masked_where(np.isnan(values), values)
    estimate = values.mean(axis=0)
    variance = 2 * values.var(axis=0, ddof=1) * (1 / len(values) + 1 / (folds - 1))
    margin = stdtrit(folds - 1, _TAILS[1]) * np.sqrt(variance)
    found = (estimate, estimate - margin, estimate + margin)
    return Estimate(apparent, *(np.ma.filled(value, np.nan) for value in found))


def _arms(values: Array, unbounded: bool, normal: bool, squared: bool = False) -> Array:
    """How far the 2.5% point lies below the mean, and the 97.5% point above it."""
    lower, upper = _tails(values, normal, squared) - _mean(values, unbounded)
    return np.maximum([-lower, upper], 0)


def _tails(values: Array, normal: bool, squared: bool = False) -> Array:
    """The 2.5% and 97.5% points.

    Of values that are expected to be `normal`, and pass Jarque and Bera's test of it, they come
    from the standard deviation. That is as precise as percentiles of three times as many.
    A refitted gain is nearly the square of a normal slope, and if `squared`, is skewed as such.
    """
    points = _quantiles(values, _TAILS)
    if not normal:
        return points
    mean, spread = values.mean(axis=0), values.std(axis=0, ddof=1)
    standard = (values - mean) / spread
    skewness, kurtosis = (np.mean(standard**2 * x, axis=0) for x in (standard, standard**2))
    passes = len(values) * (skewness**2 / 6 + (kurtosis - 3) ** 2 / 24) < _NOT_NORMAL
    z = ndtri(_TAILS)
    lean = np.where(
        squared & (np.abs(mean) > _CLEAR * spread), spread / mean * (z[1] ** 2 - 1) / 4, 0
    )
    return np.where(passes, mean + spread * np.add.outer(z, lean), points)


def _quantiles(values: Array, levels: tuple[float, ...]) -> Array:
    """Linear interpolation among the values that are defined; NaN if under half of them are."""
    ordered = np.sort(values, axis=0)
    defined = (~np.isnan(ordered)).sum(axis=0)
    position = np.multiply.outer(levels, np.maximum(defined - 1, 0))
    below = np.take_along_axis(ordered, np.floor(position).astype(int), axis=0)
    above = np.take_along_axis(ordered, np.ceil(position).astype(int), axis=0)
    found = np.where(below == above, below, below + (above - below) * (position % 1))
    return np.where(2 * defined >= len(values), found, np.nan)


def _mean(values: Array, unbounded: bool) -> Array:
    """The mean of the values that are defined, winsorised if a few could rule it."""
    if unbounded:
        values = np.clip(values, *_quantiles(values, (WINSORISED_SHARE, 1 - WINSORISED_SHARE)))
    defined = (~np.isnan(values)).sum(axis=0)
    return np.where(2 * defined >= len(values), np.nansum(values, axis=0) / defined, np.nan)
