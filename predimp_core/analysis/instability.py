"""How much a patient's risk depends on the luck of the sample (Riley and Collins, 2023)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from predimp_core.analysis.prediction import fitted_model
from predimp_core.arrays import Array
from predimp_core.comparison.cuts import at_its_cut
from predimp_core.comparison.fitting import ROLES
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import risk_predictions
from predimp_core.curves.calibration import risk_groups
from predimp_core.errors import PredimpError

_PATIENTS = 500
_RESAMPLES = 200
_GROUPS = 20


@dataclass(frozen=True)
class Instability:
    """Patients evenly spaced in rank of `risk`, and `resampled` (resamples, patients) risks."""

    risk: Array
    resampled: Array

    @property
    def mean_error(self) -> float:
        """The mean absolute difference between a refitted model's risk and the original's."""
        return float(np.abs(self.resampled - self.risk).mean())

    def limits(self) -> tuple[Array, Array, Array]:
        """Each group of similar patients' risk, and the range of 95% of its resampled risks."""
        group, change = risk_groups(self.risk, _GROUPS), self.resampled - self.risk
        members = [group == each for each in range(group.max() + 1)]
        centre = np.array([self.risk[rows].mean() for rows in members])
        spread = np.array([np.quantile(change[:, rows], [0.025, 0.975]) for rows in members])
        lower, upper = (centre + spread.T).clip(0, 1)
        return centre, lower, upper


def has_refits(result: Result) -> bool:
    return result.resampling.kind == "bootstrap" and result.resampling.used > 0


@at_its_cut
def prediction_instability(result: Result) -> dict[str, Instability]:
    """For the "old" and the "new" model, from the fits that the bootstrap kept."""
    tool = "The instability plot"
    fitted_model(result, "new", tool)
    result.require_risks(tool)
    predictions = risk_predictions(result, tool)
    if not has_refits(result):
        raise PredimpError(f"{tool} needs models that were refitted in bootstrap resamples.")
    experiment, risks = result.experiment, [each.risk()[0] for each in predictions]
    rows = [_evenly_spaced(each, experiment.outcome.row_weights, result.n) for each in risks]
    refitted, found = [], {}
    for batch in range(min(experiment.plan.batches, -(-_RESAMPLES // experiment.plan.batch_size))):
        if scores := experiment.repeat(batch)[0].linear:
            refitted.append([scores[role][..., own] for role, own in enumerate(rows)])
    for role, each, own, linear in zip(
        ROLES, risks, rows, zip(*refitted, strict=True), strict=True
    ):
        log_odds = result.outcome.log_odds(np.concatenate(linear)[:_RESAMPLES].astype(float))
        found[role] = Instability(each[own], expit(log_odds))
    return found


def _evenly_spaced(risk: Array, weight: Array, patients: int) -> Array:
    """Rows at even ranks among the patients that they stand for."""
    order = np.argsort(risk)
    reached = weight[order].cumsum() * (patients / weight.sum())
    ranks = np.linspace(0, patients - 1, min(patients, _PATIENTS)).round()
    return order[np.searchsorted(reached, ranks + 0.5)]
