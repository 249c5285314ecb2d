"""The form in which each number enters the models, where the user has not said.

The rule reads the covariates and the number of events, never who had one. So the forms need no
correction for optimism, and the nested test stays valid.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.design.collinearity import first_dependency
from predimp_core.design.options import TermOptions
from predimp_core.design.splines import default_knots
from predimp_core.design.terms import Form, log_shift

SKEWED = 1.0
STRAGGLERS = 0.01
EVENTS_PER_TERM = {3: 15, 4: 25}
"""What a model must have, once its numbers are splines with this many knots."""

MARKER_KNOTS = 3
NONLINEARITY_LEVEL = 0.005
"""A marker's bend is on trial: `comparison/nonlinearity.py` keeps it only with a p below this."""

_FEWEST_VALUES = 6
_FEWEST_VALUES_FOR_A_SPLINE = 10
# Past these, bends would make a run slow or large that is quick with straight lines.
_MOST_COEFFICIENTS = 100
_MOST_CELLS = 25_000_000


@dataclass(frozen=True)
class Budget:
    """`events` is the count that limits the models; each term has `rows` coefficients."""

    events: int
    patients: int
    rows: int = 1

    def affords(self, terms: int, knots: int) -> bool:
        small = terms * self.rows <= _MOST_COEFFICIENTS and terms * self.patients <= _MOST_CELLS
        return small and self.events >= EVENTS_PER_TERM[knots] * terms


def choose_forms(
    options: TermOptions,
    columns: Mapping[str, Column],
    models: Sequence[Sequence[str]],
    budget: Budget,
    later: Mapping[str, Column] | None = None,
) -> dict[str, Form]:
    """The form of each number that the options leave open.

    `models` are the two lists of covariates. `later` holds those of any validation patients, whose
    values must have a logarithm too.
    """
    names = dict.fromkeys(name for model in models for name in model)
    free = [
        name
        for name in names
        if options.shape == "auto" and not options.pins(name) and has_a_shape(columns[name])
    ]
    logs = {
        name: logged
        for name in free
        if (logged := _logarithm(columns[name], None if later is None else later[name])) is not None
    }
    for model in models:
        while name := _repeated_by_logarithms(model, columns, logs):
            del logs[name]
    values = {name: logs.get(name, columns[name].values) for name in free}
    forms = {}
    for name in free:
        shift = log_shift(columns[name].values) if name in logs else None
        forms[name] = Form(name in logs, bounds=_bounds(values[name], shift), automatic=True)
    knots = _nonlinear_terms(options, columns, models, budget, values)
    return {name: replace(form, knots=knots.get(name)) for name, form in forms.items()}


def normal_reach(values: Array) -> tuple[float, float]:
    """The median, and how far from it so many normal values of this robust spread could lie."""
    ordered = np.sort(values)
    low, middle, high = ordered[(np.array([0.1, 0.5, 0.9]) * (len(values) - 1)).astype(int)]
    if low == high:  # nearly everybody has one value, so the others set the scale
        usual = np.median(np.abs(values[values != middle] - middle)) if np.ptp(values) else 0
        low, high = middle - usual, middle + usual
    return middle, (high - low) / 2.563 * (np.sqrt(2 * np.log(len(values))) + 1)


def skewness(values: Array) -> float:
    """The third moment over the cube of the standard deviation."""
    scaled = (values - values.mean()) / np.ptp(values)
    square = scaled * scaled
    return float(np.mean(square * scaled) / np.mean(square) ** 1.5)


def has_a_shape(column: Column) -> bool:
    """A number with very few values is a short scale, and stays a straight line."""
    values = column.values
    if column.kind != "number" or not (np.abs(values).max() < 1e100 and np.ptp(values) > 1e-100):
        return False
    return len(np.unique(values)) >= _FEWEST_VALUES


def _bounds(values: Array, shift: float | None) -> tuple[float, float]:
    """In the column's own units, where stragglers are held; infinite on a side that has none.

    A few far values would set a line's slope and then be given extreme risks by it. More than a few
    are part of the distribution, and stay as they are. `shift` is None unless these are logarithms.
    """
    middle, reach = normal_reach(values)
    ordered, few = np.sort(values), max(2, int(STRAGGLERS * len(values)))
    ends = np.array([min(middle - reach, ordered[few]), max(middle + reach, ordered[-1 - few])])
    beyond = [ordered[0] < ends[0], ordered[-1] > ends[1]]
    if shift is not None:
        ends = np.exp(np.clip(ends, ordered[0], ordered[-1])) - shift
        beyond[0] &= not shift  # the shift belongs to the zeros
    low, high = np.where(beyond, ends, Form.bounds).tolist()
    return low, high


def _logarithm(column: Column, later: Column | None) -> Array | None:
    """The logarithms, if the values are skewed and those are less so."""
    values = column.values
    if values.min() < 0 or (skew := skewness(values)) <= SKEWED:
        return None
    shift = log_shift(values)
    if later is not None and ((later.values < 0) | (later.values + shift == 0)).any():
        return None
    logs = np.log(values + shift)
    return logs if np.ptp(logs) and abs(skewness(logs)) < skew else None


def _repeated_by_logarithms(
    model: Sequence[str], columns: Mapping[str, Column], logs: Mapping[str, Array]
) -> str | None:
    """A ratio or product of other covariates, whose logarithm would be a sum of their terms."""
    numbers = [name for name in model if columns[name].kind == "number"]
    if not logs or not 2 < len(numbers) <= _MOST_COEFFICIENTS:
        return None
    every = len(columns[numbers[0]].values) // 5000 + 1
    matrix = np.column_stack([logs.get(name, columns[name].values)[::every] for name in numbers])
    if len(matrix) <= len(numbers) + 1 or not (found := first_dependency(matrix)):
        return None
    involved = [numbers[at] for at in (found[0], *found[1]) if numbers[at] in logs]
    return involved[0] if involved and len(found[1]) > 1 else None


def _nonlinear_terms(
    options: TermOptions,
    columns: Mapping[str, Column],
    models: Sequence[Sequence[str]],
    budget: Budget,
    values: Mapping[str, Array],
) -> dict[str, int]:
    """The knots of each number that bends.

    What both models hold gets as many as the events afford, whatever is added to it: a stiff old
    model flatters any marker that can stand in for its curves. A marker pays for its bend in
    power, so it gets one bend at most.
    """
    pairs = (*options.interactions, *options.new_interactions)
    shared = set(models[0]) & set(models[1])

    def terms(names: Sequence[str] | set[str], knots: Mapping[str, int]) -> int:
        width = {
            name: max(len(columns[name].levels), knots.get(name, options.splines.get(name, 2))) - 1
            for name in names
        }
        products = (width.get(first, 0) * width.get(second, 0) for first, second in pairs)
        return sum(width.values()) + sum(products)

    if not budget.affords(terms(shared, {}), MARKER_KNOTS):
        return {}
    # In an interaction, each bend would be multiplied by the partner's terms.
    candidates = [name for name in values if not any(name in pair for pair in pairs)]

    def bent(names: Sequence[str], count: int) -> dict[str, int]:
        return {name: count for name in names if _allows_spline(values[name], count)}

    common, markers = (
        [name for name in candidates if (name in shared) == wanted] for wanted in (True, False)
    )
    knots = least = bent(common, MARKER_KNOTS)
    if not budget.affords(terms(shared, knots), MARKER_KNOTS):
        return {}
    if budget.affords(terms(shared, more := knots | bent(list(knots), 4)), 4):
        knots = more
    if budget.affords(max(terms(model, least) for model in models), MARKER_KNOTS):
        added = bent(markers, MARKER_KNOTS)
        if budget.affords(max(terms(model, least | added) for model in models), MARKER_KNOTS):
            knots = knots | added
    return knots


def _allows_spline(values: Array, knots: int) -> bool:
    """Not with few values, or with most patients at one: a knot would rest on a handful."""
    repeats = np.unique(values, return_counts=True)[1]
    if len(repeats) < _FEWEST_VALUES_FOR_A_SPLINE or repeats.max() > len(values) / 2:
        return False
    return len(default_knots(values, knots)) == knots
