"""The highest maximum of a likelihood on the full data.

Firth's penalty rewards a fit that leaves an outlying patient's risk near one half. So beside the
maximum near ML there can be others, in which the outlying terms have slopes near zero.
"""

from itertools import product

import numpy as np

from predimp_core.arrays import Array
from predimp_core.errors import PredimpError
from predimp_core.models.family import Family, Penalised
from predimp_core.models.large_profile import is_costly
from predimp_core.models.solver import Maximum, maximise

_TOLERANCE = 1e-17
_CONVERGED = 1e-8
_ENOUGH_PATIENTS = 500
_OUTLYING_TERMS = 3
_MOST_LOCAL_MAXIMA = 3
_SEARCH_WORK = 2e9  # starts x patients x parameters², which only a very large model reaches


def multistart(objective: Penalised, ml: Maximum) -> tuple[Maximum, Array | None]:
    """The peak, and the next highest maxima (m, k); None if no patient is outlying enough for any.

    `ml` is where the search for the ML estimate ended.
    """
    large = objective.family.basis.patients >= _ENOUGH_PATIENTS or is_costly(objective.family)
    one_start = not objective.tau or (large and not has_outlier(objective, ml))
    maxima = _climb(objective, ml.theta if one_start else np.vstack([ml.theta, 0 * ml.theta]))
    best = maxima.take([0])
    if not (objective.tau and (len(maxima.theta) > 1 or has_outlier(objective, best))):
        return best, None
    for _ in range(4):
        starts = np.vstack([maxima.theta, _switched(objective, best.theta, ml.theta)])
        maxima = _climb(objective, starts)
        best, earlier = maxima.take([0]), best
        if best.value[0] < earlier.value[0] + 1e-6:
            break
    return best, maxima.theta[1 : 1 + _MOST_LOCAL_MAXIMA]


def largest_variance(family: Family, maximum: Maximum, times: Array | float = 1.0) -> float:
    """The largest variance of any patient's fitted log-odds, of any class or cut.

    Each patient's is first multiplied by `times`.
    """
    basis = family.basis
    coefficients = family.coefficients(0 * maximum.theta).size
    jacobian = family.jacobian(maximum.theta, coefficients)
    jacobian = jacobian.reshape(coefficients // basis.size, basis.size, family.size)
    return float((times * basis.quadratic(jacobian @ maximum.inverse[0] @ jacobian.mT)).max())


def _climb(objective: Penalised, starts: Array) -> Maximum:
    """The distinct maxima that these starts lead to, highest first."""
    maxima = maximise(objective, starts, _TOLERANCE, iterations=500, foreseen=True)
    order = np.argsort(-maxima.value, kind="stable")
    order = order[maxima.decrement[order] <= _CONVERGED]
    if not len(order):
        raise PredimpError(
            "The fit did not converge. Look for a covariate with an extreme value, "
            "and correct the value or take the covariate's logarithm."
        )
    return maxima.take(order[np.diff(maxima.value[order], prepend=np.inf) < -1e-5])


def has_outlier(objective: Penalised, maximum: Maximum) -> bool:
    """Whether one patient could hold a third of the information in some direction."""
    return not largest_variance(objective.family, maximum) / 4 <= 0.5


def _switched(objective: Penalised, theta: Array, ml: Array) -> Array:
    """Starts that each set a slope of a most outlying term to zero, ML's or another class's."""
    family = objective.family
    extremity = np.abs(family.basis.standardised_terms()).max(axis=0)
    rotation = family.lift(family.basis.rotation)
    bases = np.vstack([theta, ml]) @ rotation.T
    starts = [bases[0]]
    for term in 1 + np.argsort(-extremity[1:])[:_OUTLYING_TERMS]:
        slopes = np.flatnonzero(family.term_of_parameter == term)
        for base, slope in product(bases, slopes):
            for value in {0, bases[1, slope], *base[slopes]} - {base[slope]}:
                starts.append(np.where(np.arange(family.size) == slope, value, base))
    affordable = int(_SEARCH_WORK / (family.basis.patients * family.size**2))
    return np.array(starts[: max(affordable, 4)]) @ np.linalg.inv(rotation).T
