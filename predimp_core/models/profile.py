"""Intervals and tests from the profile of a likelihood, penalised or not."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from predimp_core.arrays import Array, chunks
from predimp_core.models.model import Inference
from predimp_core.models.solver import Maximum, Objective, maximise

Z_95 = 1.959963984540054


def profile_inference(
    objective: Objective, maximum: Maximum, directions: Array, local_maxima: Array | None = None
) -> Inference:
    """95% limits and p-values for linear combinations (m, k) of the parameters.

    `local_maxima` are the others of an objective that may have several. The confidence region can
    then be in pieces, and the limits span every piece that is found.
    """
    standard_error = np.sqrt(np.vecdot(directions @ maximum.inverse[0], directions))
    unit = directions / standard_error[:, None]
    outward, nothing = np.vstack([unit, -unit]), np.zeros(len(unit))
    reach = _distance_to_limit(objective, maximum, outward, maximum.theta)
    starts = [_move(maximum.theta, maximum.inverse, unit, nothing)]
    if local_maxima is not None:
        starts += [
            _move(each, maximum.inverse, unit, nothing)
            for each in (0 * maximum.theta, *local_maxima)
        ]
    at_zero: list[Maximum] = []
    for some in chunks(len(starts), 2):  # as many members as the limits' search holds
        count = len(starts[some])
        found = _restricted(objective, np.vstack(starts[some]), np.tile(unit, (count, 1))[:, None])
        at_zero += map(found.take, np.arange(count * len(unit)).reshape(count, -1))
    if local_maxima is not None:
        for seed, inside in _seeds(objective, maximum, at_zero, local_maxima):
            if inside.any():
                further = _distance_to_limit(objective, maximum, outward[inside], seed[inside])
                reach[inside] = np.fmax(reach[inside], further)
    above, below = reach.reshape(2, -1) * standard_error
    chisq = 2 * (maximum.value - np.max([fit.value for fit in at_zero], axis=0))
    estimate = directions @ maximum.theta[0]
    return Inference(standard_error, estimate - below, estimate + above, chdtrc(1, chisq.clip(0)))


def _seeds(
    objective: Objective, maximum: Maximum, at_zero: list[Maximum], local_maxima: Array
) -> Iterator[tuple[Array, Array]]:
    """Other points for each limit, and which of them are new and inside the confidence region."""
    lowest, limits = maximum.value - Z_95**2 / 2, 2 * len(at_zero[0].theta)
    for at, fit in enumerate(at_zero):
        wanted = fit.value > lowest
        for earlier in at_zero[:at]:
            wanted &= np.abs(fit.theta - earlier.theta).max(axis=1) > 1e-5
        yield np.tile(fit.theta, (2, 1)), np.tile(wanted, 2)
    for local_maximum in local_maxima[:, None]:
        yield (
            local_maximum.repeat(limits, axis=0),
            (objective.evaluate(local_maximum).value > lowest).repeat(limits),
        )


def _distance_to_limit(objective: Objective, maximum: Maximum, unit: Array, seed: Array) -> Array:
    """How many standard errors lie between the peak and the limit along each direction.

    The search runs outward from `seed`, a point inside the confidence region. Newton's method runs
    on the signed root of the likelihood ratio, which is almost linear, inside a bracket that
    bisection falls back on, so it converges however flat the profile is. NaN marks a failure.
    """
    batch = len(unit)
    theta, inverse = np.broadcast_to(seed, unit.shape).copy(), maximum.inverse.repeat(batch, axis=0)
    inside, outside = np.vecdot(theta - maximum.theta, unit), np.full(batch, np.inf)
    distance = inside + Z_95
    if seed is not maximum.theta:
        inverse = objective.evaluate(theta).inverse
        distance = inside + np.sqrt(np.vecdot(np.matvec(inverse, unit), unit))
    origin, tolerance, active = inside.copy(), np.full(batch, 0.1), np.arange(batch)
    for _ in range(100):
        along, here = unit[active], distance[active]
        start = _move(theta[active], inverse[active], along, along @ maximum.theta[0] + here)
        found = maximise(objective, start, tolerance[active], held=along[:, None])
        theta[active], inverse[active] = found.theta, found.inverse
        root = np.sqrt(np.maximum(2 * (maximum.value - found.value), 1e-12))
        miss = Z_95 - root
        # An unfinished inner fit may lie on the wrong side, so it must not narrow the bracket.
        sure = np.abs(miss) > 10 * found.decrement
        inside[active] = np.where(sure & (miss > 0), here, inside[active])
        outside[active] = np.where(sure & (miss < 0), here, outside[active])
        low, high = inside[active], outside[active]
        fall = -np.vecdot(found.gradient, along) / np.vecdot(along, along)
        with np.errstate(all="ignore"):
            newton = here + miss * root / fall
        ceiling = np.minimum(high, here + 3 * (here - origin[active]))
        trusted = (low <= newton) & (newton <= ceiling)
        distance[active] = np.where(trusted, newton, (low + ceiling) / 2)
        tolerance[active] = np.clip(miss**2 / 10, 1e-10, 0.1)
        exact = trusted & (np.abs(miss) < 1e-5) & (found.decrement < 1e-9)
        active = active[~(exact | (high - low < 1e-9))]
        if not len(active):
            break
    distance[active] = np.nan
    return distance


def restricted_ratio(objective: Objective, maximum: Maximum, start: Array, held: Array) -> Array:
    """Twice the fall from the peak to the best fit that keeps `held` as it is at `start`."""
    return np.maximum(2 * (maximum.value - _restricted(objective, start, held).value), 0)


def _restricted(objective: Objective, start: Array, held: Array) -> Maximum:
    found = maximise(objective, start, 1e-11, held=held)
    if len(retry := np.flatnonzero(found.decrement > 1e-7)):
        # A start extrapolated far from the peak can lie where every risk is 0 or 1.
        rows = held[retry]
        nearest_zero = np.matvec(np.linalg.pinv(rows), np.matvec(rows, start[retry]))
        again = maximise(objective, nearest_zero, 1e-11, held=rows)
        found.theta[retry], found.value[retry] = again.theta, again.value
    return found


def _move(theta: Array, inverse: Array, along: Array, target: Array) -> Array:
    """Bring a combination to its target, the other parameters following as the curvature says."""
    path = np.matvec(inverse, along)
    return theta + path * ((target - np.vecdot(along, theta)) / np.vecdot(along, path))[:, None]
