"""How a model's prediction changes along one numeric covariate, such as a spline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from predimp_core.analysis.prediction import checked_value, covariates, fitted_model, risks
from predimp_core.arrays import Array
from predimp_core.comparison.fitting import FittedModel
from predimp_core.comparison.result import Result
from predimp_core.data.column import Column
from predimp_core.design.matrix import plain_columns
from predimp_core.errors import PredimpError
from predimp_core.models.profile import Z_95
from predimp_core.outcomes.outcome import Outcome
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import named, quoted

_POINTS = 101
_MOST_CURVES = 6


@dataclass(frozen=True)
class ShapeCurve:
    """The log ratio against the reference value with its pointwise 95% band, and the risk.

    The band is NaN for a method with no covariance. `label` is empty for an only curve. An ordered
    outcome's risk is that at the result's cut.
    """

    label: str
    log_ratio: Array
    lower: Array
    upper: Array
    risk: Array


@dataclass(frozen=True)
class Shape:
    """`values`, `reference` (the median) and `knots` are in the column's own units.

    There is a curve for each class after the first, and for each group of the first covariate
    that interacts with this one. The others stay as `held` says.
    """

    column: str
    ratio_label: str
    values: Array
    reference: float
    knots: tuple[float, ...]
    held: Mapping[str, float | str]
    curves: tuple[ShapeCurve, ...]

    def to_frame(self) -> pd.DataFrame:
        frames = [pd.DataFrame({"value": self.values} | vars(curve)) for curve in self.curves]
        return pd.concat(frames, ignore_index=True)

    def to_dict(self) -> dict[str, Any]:
        return json_values(asdict(self))


def fitted_shape(
    result: Result,
    column: str,
    model: str = "new",
    *,
    values: Sequence[float] | None = None,
    at: Mapping[str, float | str] | None = None,
) -> Shape:
    """The shape at `values`, by default from the column's 1st to its 99th percentile.

    Other covariates stay at their median or commonest level, unless `at` gives a value.
    """
    fitted, at = fitted_model(result, model, "A fitted shape"), at or {}
    design, sample = fitted.design, result.development
    if strangers := [name for name in (column, *at) if name not in design.codings]:
        raise PredimpError(f"The {model} model has no covariate {named(strangers, last='or')}.")
    coding, observed = design.codings[column], _recorded(sample.patients.columns[column])
    if coding.levels:
        raise PredimpError(f"{quoted(column)} holds categories, so it has ratios but no shape.")
    if values is None:
        low, high = np.quantile(observed, [0.01, 0.99])
        if low == high:
            low, high = observed.min(), observed.max()
        grid = np.linspace(low, high, _POINTS)
    else:
        grid = np.array([checked_value(result, column, value) for value in values], float)

    known, reference = covariates(result), float(np.median(observed))
    held = {name: known[name].typical for name in design.covariates}
    held |= {name: checked_value(result, name, value) for name, value in at.items()}
    partners = [name for pair in design.interactions if column in pair for name in pair]
    partner = next((name for name in partners if name != column and name not in at), None)
    groups = _groups(sample.patients.columns[partner]) if partner else {"": {}}
    curves: list[ShapeCurve] = []
    outcome = sample.outcome.at_cut(result.settings.cut)
    for label, group in groups.items():
        columns = plain_columns({**held, **group, column: np.append(grid, reference)})
        curves += _curves(label, fitted, outcome, design.encode(columns))
    if not result.has_risks:
        curves = [replace(each, risk=np.nan * each.risk) for each in curves]
    knots = coding.knots if coding.shift is None else np.exp(coding.knots) - coding.shift
    return Shape(
        column=column,
        ratio_label=sample.outcome.ratio_label,
        values=grid,
        reference=reference,
        knots=tuple(map(float, knots)),
        held={name: value for name, value in held.items() if name not in (column, partner)},
        curves=tuple(curves),
    )


def _recorded(column: Column) -> Array:
    return column.values[~column.missing]


def _groups(column: Column) -> dict[str, dict[str, float | str]]:
    """The commonest levels of a category; a number's few values, or else its quartiles."""
    name = column.name
    if column.levels:
        commonest = np.sort(np.argsort(-column.counts(), kind="stable")[:_MOST_CURVES])
        return {f"{name} = {column.levels[i]}": {name: column.levels[i]} for i in commonest}
    values = np.unique(_recorded(column))
    if len(values) > _MOST_CURVES:
        values = np.quantile(_recorded(column), [0.25, 0.5, 0.75], method="nearest")
    return {f"{name} = {value:g}": {name: value} for value in values.tolist()}


def _curves(
    group: str, fitted: FittedModel, outcome: Outcome, matrix: Array
) -> Iterator[ShapeCurve]:
    """The last row of `matrix` is the reference."""
    model, risk = fitted.model, risks(outcome, fitted, matrix)
    columns = model.basis.for_patients(matrix).columns
    contrasts, size = columns[:, :-1] - columns[:, -1:], len(columns)
    for position, (label, versus) in enumerate(outcome.contrasts.items()):
        log_ratio, margin = model.coefficients.reshape(-1, size)[position] @ contrasts, np.nan
        if model.covariance is not None:
            own = slice(position * size, (position + 1) * size)
            variance = (contrasts * (model.covariance[own, own] @ contrasts)).sum(axis=0)
            margin = Z_95 * np.sqrt(variance)
        name, own_risk = ", ".join(filter(None, (versus, group))), risk[label or next(iter(risk))]
        yield ShapeCurve(name, log_ratio, log_ratio - margin, log_ratio + margin, own_risk[:-1])
