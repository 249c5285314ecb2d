"""Fit a batch quickly, and then carefully wherever the quick fit cannot be trusted."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.family import Family, Linearised, Penalised
from predimp_core.models.model import Refits
from predimp_core.models.solver import Maximum, maximise

FIRTH = 0.5
CAREFUL = 1e-10  # a squared step in standard errors, as every tolerance is


def quick_then_careful(
    quick: Penalised | Linearised,
    start: Array,
    tolerance: float,
    plausible: Callable[[Maximum], Array],
    careful: Callable[[Array], Refits],
    foreseen: bool = False,
    penalty_gradient: Array | None = None,
) -> Refits:
    """A few steps on `quick`, which is in single precision.

    `careful` gets the positions of the members that did not converge or are not `plausible`.
    A `penalty_gradient` that all members nearly share at the start saves working out their own.
    """
    quick, rough = replace(quick, valued=False), None
    if isinstance(quick, Penalised) and quick.tau and penalty_gradient is not None:
        rough = replace(quick, tau=0).evaluate(start)
        rough = rough._replace(gradient=rough.gradient + penalty_gradient)
    maximum = maximise(quick, start, tolerance, iterations=15, foreseen=foreseen, rough_start=rough)
    fits = Refits(maximum.theta, *np.zeros((3, len(maximum.theta)), bool))
    if len(awkward := np.flatnonzero(~((maximum.decrement < tolerance) & plausible(maximum)))):
        for name, values in vars(careful(awkward)).items():
            getattr(fits, name)[awkward] = values
    return fits


def fit_carefully(objective: Penalised, start: Array, others: Sequence[Array] = ()) -> Refits:
    """A batch's maxima in double precision. A member with no ML estimate gets Firth's.

    Each of the `others` is a further start, from which a member may reach a higher maximum.
    """
    maximum = maximise(objective, start, CAREFUL, iterations=200 if objective.tau else 60)
    for other in others:
        found = maximise(objective, other, CAREFUL)
        higher = (found.decrement < CAREFUL) & (found.value > maximum.value + 1e-5)
        for name, values in vars(found).items():
            getattr(maximum, name)[higher] = values[higher]
    theta, unconverged = maximum.theta, maximum.decrement > 1e-6
    again = unconverged if objective.tau else runs_away(maximum, objective.family)
    if again.any():
        rows = np.flatnonzero(again)
        firth = replace(objective.take(rows), tau=objective.tau or FIRTH)
        maximum = maximise(firth, np.zeros_like(start), CAREFUL, iterations=300)
        theta[rows], unconverged[rows] = maximum.theta, maximum.decrement > 1e-6
    return Refits(theta, np.zeros_like(again), again & (objective.tau == 0), unconverged)


def runs_away(maximum: Maximum, family: Family) -> Array:
    """Whether an ML fit may have no maximum.

    Under separation each Newton step moves some log-odds by about 1, so a tiny decrement can
    only come with an enormous variance.
    """
    variance = np.abs(np.trace(maximum.inverse, axis1=1, axis2=2)) * family.basis.scale
    return (maximum.decrement >= CAREFUL) | (variance > 0.1 / CAREFUL)
