"""Each patient's two risks."""

from typing import Any

import numpy as np
import pandas as pd

from predimp_core.arrays import Array
from predimp_core.comparison.fitting import ROLES
from predimp_core.comparison.result import Result


def patient_risks(result: Result) -> pd.DataFrame:
    """The scored patients in the file's order, with `row` as the spreadsheet numbers it.

    The columns are row, outcome, time (with follow-up), old_risk and new_risk. With several
    classes there is a risk of each, such as old_risk_hepatitis. `weight` is there if patients
    were scored with unequal weights.
    """
    outcome, patients = result.outcome, result.scored.patients
    columns: dict[str, Any] = {"row": patients.row_numbers} | outcome.patient_columns()
    for role, prediction in zip(ROLES, result.patient_predictions(), strict=True):
        risks = outcome.risks(prediction.log_odds[0])
        for label, risk in risks.items():
            name = f"{role}_risk_{label}" if len(risks) > 1 else f"{role}_risk"
            name = name if result.has_risks else f"{role}_chance_in_sample"
            columns[name] = risk if role in result.models else _as_supplied(risk)
    if is_weighted(result):
        columns["weight"] = scoring_weights(result)
    if patients.incomplete.any():
        columns["imputed"] = patients.incomplete
    return pd.DataFrame(columns).take(np.argsort(patients.positions)).reset_index(drop=True)


def scoring_weights(result: Result) -> Array:
    """For censoring and sampling, with a mean of 1. A patient who was censored early has 0."""
    weight = result.patient_predictions()[0].sample.weight[0]
    return weight / weight.mean()


def is_weighted(result: Result) -> bool:
    return not np.allclose(scoring_weights(result), 1)


def _as_supplied(risks: Array) -> Array:
    """Undo the rounding error of the way through log-odds, which turns 0.21 into 0.20999…96."""
    scale = 10.0 ** (11 - np.floor(np.log10(np.maximum(risks, 1e-11))))
    short = np.round(risks * scale) / scale
    return np.where(np.isclose(short, risks, rtol=1e-14, atol=0), short, risks)
