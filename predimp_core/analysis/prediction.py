"""A result's models applied to a new patient."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from math import isfinite, nan
from typing import Any

import numpy as np
import pandas as pd

from predimp_core.arrays import Array
from predimp_core.comparison.fitting import ROLES, FittedModel
from predimp_core.comparison.result import Result
from predimp_core.data.column import Column
from predimp_core.design.matrix import plain_columns
from predimp_core.errors import PredimpError
from predimp_core.outcomes.outcome import Outcome
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import named, quoted


@dataclass(frozen=True)
class Covariate:
    """What a form needs to ask for one value: a category's `levels`, or a number's range.

    `typical` is the median, or the commonest level, among the patients that were fitted.
    """

    name: str
    typical: float | str
    levels: tuple[str, ...] = ()
    low: float = nan
    high: float = nan


@dataclass(frozen=True)
class PatientPrediction:
    """Each model's probability of the event (by the horizon, if there is one), or of each class.

    `outside` names the covariates whose values lie beyond the data's; `cautions` says so in words.
    """

    old: Mapping[str, float]
    new: Mapping[str, float]
    outside: tuple[str, ...]
    cautions: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"old": self.old, "new": self.new}).rename_axis("outcome").reset_index()

    def to_dict(self) -> dict[str, Any]:
        return json_values(asdict(self))


def fitted_model(result: Result, role: str, tool: str) -> FittedModel:
    """The old or the new model. `tool` names what needs it, in case there is none."""
    if not result.models:
        if result.settings.has_learner:
            raise PredimpError(f"{tool} needs two regressions, but a learner has no coefficients.")
        raise PredimpError(f"{tool} needs fitted models, but these risks were ready-made.")
    if role not in ROLES:
        raise PredimpError(f"There is no model {quoted(role)}. Choose {named(ROLES, last='or')}.")
    return result.models[role]


def covariates(result: Result) -> dict[str, Covariate]:
    """Every covariate of either model."""
    designs = [fitted_model(result, role, "A prediction").design for role in ROLES]
    columns = result.development.patients.columns
    return {name: _describe(columns[name]) for design in designs for name in design.covariates}


def predict_patient(result: Result, values: Mapping[str, float | str]) -> PatientPrediction:
    """The old and the new risk of one patient, given as {column: value} in the file's own units."""
    result.require_risks("A prediction")
    known = covariates(result)
    if absent := [name for name in known if pd.isna(values.get(name)) or values[name] == ""]:
        raise PredimpError(f"A prediction needs a value of {named(absent)}.")
    patient = {name: checked_value(result, name, values[name]) for name in known}
    columns, outcome = plain_columns(patient), result.development.outcome
    old, new = (
        {
            label: float(risk[0])
            for label, risk in risks(outcome, each, each.design.encode(columns)).items()
        }
        for each in result.models.values()
    )
    cautions = {
        name: (
            f"{quoted(name)} is {value:g}, outside the data's range of {known[name].low:g} to "
            f"{known[name].high:g}. Check its unit: the risk is an extrapolation."
        )
        for name, value in patient.items()
        if isinstance(value, float) and not known[name].low <= value <= known[name].high
    }
    return PatientPrediction(old, new, tuple(cautions), tuple(cautions.values()))


def checked_value(result: Result, name: str, value: float | str) -> float | str:
    """A covariate's value as a number, or as the level is spelt in the data."""
    column = result.development.patients.columns[name]
    if column.levels:
        if (level := column.find_level(str(value))) is None:
            raise PredimpError(
                f"{quoted(name)} cannot be {quoted(str(value))}. The models know "
                f"{named(column.levels)}."
            )
        return column.levels[level]
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = nan
    if not (isfinite(number) and abs(number) <= 1e100):
        raise PredimpError(
            f"{quoted(name)} must be a number, such as {np.nanmedian(column.values):g}, "
            f"not {quoted(str(value))}."
        )
    return number


def risks(outcome: Outcome, fitted: FittedModel, matrix: Array) -> dict[str, Array]:
    """For each row of a design, the probability of the event or of each class, by its label."""
    return outcome.risks(outcome.log_odds(fitted.linear_predictor(matrix))[0])


def _describe(column: Column) -> Covariate:
    if column.levels:
        return Covariate(column.name, column.levels[column.counts().argmax()], column.levels)
    low, median, high = np.nanquantile(column.values, [0, 0.5, 1]).tolist()
    return Covariate(column.name, median, low=low, high=high)
