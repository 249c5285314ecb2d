"""What is reported of each term of a fitted model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from scipy.special import chdtrc

from predimp_core.data.column import Column
from predimp_core.design.matrix import Design
from predimp_core.design.terms import Term
from predimp_core.models.model import Model
from predimp_core.models.profile import Z_95


@dataclass(frozen=True)
class Coefficient:
    """A log odds ratio or log hazard ratio for one unit of a term. NaN: no valid value exists.

    With several classes, `outcome_class` is the one set against the first.
    """

    term: Term
    outcome_class: str | None
    estimate: float
    standard_error: float
    lower: float
    upper: float
    p: float

    @property
    def ratio(self) -> tuple[float, float, float]:
        """The ratio and its limits for the step that the term's label names."""
        if self.term.kind in ("intercept", "spline"):
            return np.nan, np.nan, np.nan
        with np.errstate(over="ignore"):
            ratio, lower, upper = np.exp(
                self.term.step * np.array([self.estimate, self.lower, self.upper])
            ).tolist()
        return ratio, lower, upper


def readable_effects(
    coefficients: Sequence[Coefficient], design: Design, model: Model, columns: Mapping[str, Column]
) -> tuple[Coefficient, ...]:
    """The coefficients, with one ratio in place of each spline's terms: that of its quartiles.

    A spline that interacts has no one ratio, and keeps its terms.
    """
    interacting = {name for pair in design.interactions for name in pair}
    rows = list(dict.fromkeys(c.outcome_class for c in coefficients))

    def effects() -> Iterator[Coefficient]:
        for (outcome_class, names), group in groupby(
            coefficients, lambda c: (c.outcome_class, c.term.columns)
        ):
            own = list(group)
            if own[0].term.kind == "spline" and names[0] not in interacting:
                row = rows.index(outcome_class)
                yield _between_quartiles(own, row, design, model, columns[names[0]])
            else:
                yield from own

    return tuple(effects())


def _between_quartiles(
    spline: Sequence[Coefficient], row: int, design: Design, model: Model, column: Column
) -> Coefficient:
    """With Wald limits. Its p is for the whole curve, which can be steep where this ratio is 1."""
    recorded = column.values[~column.missing]
    low, high = np.quantile(recorded, [0.25, 0.75], method="nearest")
    if low == high:
        low, high = np.quantile(np.unique(recorded), [0.25, 0.75], method="nearest")
    step = np.diff(design.codings[column.name].encode(Column.of(column.name, [low, high])))[:, 0]
    slopes, error, p = np.array([c.estimate for c in spline]), np.nan, np.nan
    if model.covariance is not None:
        own = slice(row * len(design.terms), (row + 1) * len(design.terms))
        to_terms = model.basis.to_terms[[design.terms.index(c.term) for c in spline]]
        covariance = to_terms @ model.covariance[own, own] @ to_terms.T
        error = float(np.sqrt(step @ covariance @ step))
        p = float(chdtrc(len(slopes), slopes @ np.linalg.solve(covariance, slopes)))
    label = f"{column.name}, {high:.6g} vs {low:.6g} (quartiles)"
    term = replace(spline[0].term, name=column.name, kind="quartiles", label=label)
    estimate = float(step @ slopes)
    limits = estimate - Z_95 * error, estimate + Z_95 * error
    return Coefficient(term, spline[0].outcome_class, estimate, error, *limits, p)
