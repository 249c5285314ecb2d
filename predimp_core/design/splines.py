"""Restricted cubic splines with Harrell's default knots (Regression Modeling Strategies, 2.4.5).

Knots and scaling agree with `rcspline.eval` in R's Hmisc, which `rms::rcs` calls.
"""

import numpy as np

KNOT_COUNTS = range(3, 8)
_TIED_SHARE = 0.05
_SMALL_SAMPLE = 100


def default_knots(values: np.ndarray, count: int) -> np.ndarray:
    """Evenly spaced quantiles. Ties can leave fewer than `count`; fewer than 3 are of no use."""
    distinct, repeats = np.unique(values, return_counts=True)
    if len(values) < 6:
        return np.empty(0)
    if len(distinct) - 2 <= count:
        return distinct[1:-1]
    tail = 0.1 if count == 3 else 0.025 if count == 7 else 0.05

    # A pile at either end alone, as at a detection limit, puts that knot on the next value.
    tied = repeats / len(values) >= _TIED_SHARE
    low = [distinct[1]] if tied[0] and not tied[1:-1].any() else []
    high = [distinct[-2]] if tied[-1] and not tied[1:-1].any() else []
    inner = np.sort(values)
    inner = inner[(inner > max(low, default=-np.inf)) & (inner < min(high, default=np.inf))]
    free = count - len(low) - len(high)
    if free == 1:
        return np.unique([*low, np.median(inner), *high])

    knots = _quantiles(inner, 0.5 if free == 2 else tail, 1 - tail, free)
    if len(np.unique(knots)) < min(free, 3):
        knots = _quantiles(inner, tail, 1 - tail, 2 * free)
        if low and len(np.unique(knots)) < 3:
            middle = (low[0] + high[0]) / 2 if high else np.median(inner)
            knots = np.sort([*low, middle, *(high or [np.quantile(inner, 1 - tail)])])
    if 5 <= len(inner) < _SMALL_SAMPLE:
        if not low:
            knots[0] = inner[4]
        if not high:
            knots[min(free, len(knots)) - 1] = inner[-5]
    return np.unique([*low, *knots, *high])


def _quantiles(ordered: np.ndarray, first: float, last: float, count: int) -> np.ndarray:
    knots = np.quantile(ordered, np.linspace(first, last, count))
    # Rounding can leave a knot a hair from a tied value, where it would count as a second knot.
    above = np.searchsorted(ordered, knots).clip(1, len(ordered) - 1)
    for neighbours in (ordered[above - 1], ordered[above]):
        close = np.abs(knots - neighbours) <= 1e-9 * (ordered[above] - ordered[above - 1])
        knots[close] = neighbours[close]
    return knots


def nonlinear_terms(values: np.ndarray, knots: tuple[float, ...]) -> list[np.ndarray]:
    """For each knot t but the last two, u and v, and with c(t) = max(x - t, 0)^3:

    [c(t) - c(u) (v - t) / (v - u) + c(v) (u - t) / (v - u)] / (v - first knot)^2
    """
    *early, before_last, last = knots
    span, gap = last - knots[0], last - before_last

    def cube(knot: float) -> np.ndarray:
        beyond = np.maximum(values - knot, 0) / span
        return span * beyond * beyond * beyond

    return [
        cube(knot) - (cube(before_last) * (last - knot) - cube(last) * (before_last - knot)) / gap
        for knot in early
    ]


def nonlinear_formulas(variable: str, knots: tuple[float, ...]) -> list[str]:
    *early, before_last, last = knots
    span, gap = last - knots[0], last - before_last

    def cube(knot: float) -> str:
        return f"max({variable} {'+' if knot < 0 else '-'} {abs(knot):.12g}, 0)^3"

    return [
        f"({cube(knot)} - {(last - knot) / gap:.10g} * {cube(before_last)} + "
        f"{(before_last - knot) / gap:.10g} * {cube(last)}) / {span**2:.10g}"
        for knot in early
    ]
