"""A fitted model written out in full, so that a reader can calculate risks without predimp."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from predimp_core.analysis.prediction import fitted_model
from predimp_core.arrays import Array
from predimp_core.comparison.result import Result
from predimp_core.design.matrix import Design
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import listed

_SCORE_ERROR = 1e-4


@dataclass(frozen=True)
class Equation:
    """`text` is plain text with a term on each line; `notes` explain its notation.

    Attributes
    ----------
    knots
        By covariate, on the scale on which it enters the model.
    baseline_survival
        For follow-up data, the survival to the horizon at a score of 0, which is the mean score.
    """

    text: str
    notes: tuple[str, ...]
    knots: Mapping[str, tuple[float, ...]]
    baseline_survival: float | None

    def __str__(self) -> str:
        return "\n".join([self.text, *self.notes])

    def to_dict(self) -> dict[str, Any]:
        return json_values(asdict(self))


def equation(result: Result, model: str = "new") -> Equation:
    """The "old" or the "new" model, with enough digits to give each score to within 0.0001."""
    fitted, outcome = fitted_model(result, model, "An equation"), result.development.outcome
    design = fitted.design
    rows = fitted.model.basis.in_terms(fitted.model.coefficients).reshape(-1, len(design.terms))
    mean_terms = np.average(design.matrix, axis=0, weights=result.study.fitted.outcome.row_weights)
    scores, lines, meaning, baseline = outcome.risk_formula(rows, mean_terms)
    lines = [*(_sum(name, design, row) for name, row in scores.items()), *lines]
    knots = {name: coding.knots for name, coding in design.codings.items() if coding.knots}
    if result.settings.case_control and not result.has_risks:
        meaning = (
            "The intercept reflects how many cases were sampled, so this is no patient's risk."
        )
    return Equation("\n".join(lines), (meaning, *_notation(design, rows)), knots, baseline)


def _sum(name: str, design: Design, coefficients: Array) -> str:
    for digits in range(4, 18):
        rounded = np.array([float(f"{value:.{digits}g}") for value in coefficients])
        if np.abs(design.matrix @ (rounded - coefficients)).max() < _SCORE_ERROR:
            break
    lines = [f"{name} = {coefficients[0]:.{digits}g}"]
    lines += [
        f"    {'-' if value < 0 else '+'} {abs(value):.{digits}g} * {term.formula}"
        for term, value in zip(design.terms[1:], coefficients[1:], strict=True)
        if value
    ]
    return "\n".join(lines)


def _notation(design: Design, rows: Array) -> list[str]:
    codings, notes = design.codings.values(), []
    if any(coding.levels for coding in codings):
        notes.append("A condition in square brackets is 1 if it holds and 0 if not.")
    if any(coding.shift is not None or coding.form.supplied for coding in codings):
        notes.append("log is the natural logarithm.")
    notes += [
        f"The spline of {coding.terms[0].formula} has knots at "
        f"{listed([f'{knot:.12g}' for knot in coding.knots], 7)}."
        for coding in codings
        if coding.knots
    ]
    if not rows[:, 1:].any(axis=0).all():
        notes.append("Terms with a coefficient of zero are left out.")
    return notes
