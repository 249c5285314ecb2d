"""The exact bias and error of each method, from every table that a study could produce."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, logit

from predimp_core.arrays import Array
from predimp_core.lessons.two_by_two import group_rows, is_separated, table_request
from predimp_core.models.methods import METHODS, Tau
from predimp_core.models.mixed_precision import FIRTH
from predimp_core.resampling.tasks import Progress, run_tasks
from predimp_core.text.rounding import fixed, percent_text

_NEGLIGIBLE = 1e-9


class Group(NamedTuple):
    risk: float
    patients: int


class Fit(NamedTuple):
    """`keeps_event_rate`: its mean risk is the observed one, so it needs both outcomes."""

    label: str
    method: str
    tau: Tau = FIRTH
    keeps_event_rate: bool = False


FITS = (
    Fit("ML", "ml", keeps_event_rate=True),
    Fit("Firth", "firth"),
    Fit("Firth, τ = 0.1", "firth", tau=0.1),
    Fit("Firth, τ tuned", "firth", tau="tuned"),
    Fit("FLIC", "flic", keeps_event_rate=True),
    Fit("FLAC", "flac", keeps_event_rate=True),
    Fit("Firth + ridge", "firth_ridge"),
)
EXAMPLES = {
    "Rare events": (Group(0.45, 15), Group(0.05, 45)),
    "A strong effect": (Group(0.9, 30), Group(0.1, 30)),
    "Intercept only": (Group(0.1, 30),),
}


@dataclass(frozen=True)
class Accuracy:
    """Over the studies in which a method's estimate is finite, which for a risk is all of them.

    Attributes
    ----------
    truth : ndarray, shape (1 + groups,)
        The log odds ratio, or with one group its log-odds; then each group's risk.
    bias, error : ndarrays, shape (fits, 1 + groups)
        The mean and the root mean square of estimate minus truth.
    separated, one_outcome
        The shares of studies with an empty cell, and with the same outcome in every patient.
    """

    truth: Array
    bias: Array
    error: Array
    separated: float
    one_outcome: float

    @classmethod
    def of(
        cls, groups: Sequence[Group], penalty: float, progress: Progress | None = None
    ) -> "Accuracy":
        """`penalty` is that of Firth + ridge, which is held fixed."""
        tables, chance = _every_table(groups)
        risks = np.array([group.risk for group in groups])
        truth = np.append(np.linalg.solve(group_rows(len(groups)), logit(risks))[-1], risks)
        miss = np.array(run_tasks(_estimates, (tables, penalty), FITS, progress=progress)) - truth
        weight = np.isfinite(miss) * chance[:, None]
        weight /= weight.sum(axis=1, keepdims=True)
        miss = np.nan_to_num(miss)
        return cls(
            truth,
            np.sum(weight * miss, axis=1),
            np.sqrt(np.sum(weight * miss**2, axis=1)),
            float(chance @ is_separated(tables)),
            float(chance @ ~_has_both_outcomes(tables)),
        )

    @property
    def quantities(self) -> tuple[str, ...]:
        if len(self.truth) == 2:
            return "Log-odds", "Risk"
        return "Log odds ratio", "Risk in group A", "Risk in group B"

    @property
    def sentence(self) -> str:
        ml, firth, _, _, flic, flac, _ = self.bias
        rarest = 1 + int(self.truth[1:].argmin())
        firth_risk, flic_risk, flac_risk = (
            percent_text(self.truth[rarest] + bias[rarest]) for bias in (firth, flic, flac)
        )
        return (
            f"In {percent_text(self.separated)} of studies a cell is empty and ML has no "
            f"{self.quantities[0].lower()}; in the rest its bias is {fixed(ml[0], 2, True)}. "
            f"Firth's is {fixed(firth[0], 2, True)}, but its estimate of the "
            f"{percent_text(self.truth[rarest])} risk averages {firth_risk}; FLIC's averages "
            f"{flic_risk} and FLAC's {flac_risk}."
        )


def _every_table(groups: Sequence[Group]) -> tuple[Array, Array]:
    """Counts (tables, groups, 2) and their probabilities, without the negligible ones."""
    sizes = np.array([group.patients for group in groups])
    risks = np.array([group.risk for group in groups])
    events = np.indices(tuple(sizes + 1)).reshape(len(groups), -1).T
    tables = np.stack([sizes - events, events], axis=-1).astype(float)
    cells = tables * np.log(np.column_stack([1 - risks, risks])) - gammaln(tables + 1)
    chance = np.exp(gammaln(sizes + 1).sum() + cells.sum(axis=(1, 2)))
    likely = chance > _NEGLIGIBLE
    return tables[likely], chance[likely] / chance[likely].sum()


def _has_both_outcomes(tables: Array) -> Array:
    return tables.sum(axis=1).min(axis=1) > 0


def _estimates(shared: tuple[Array, float], fit: Fit) -> Array:
    """(tables, 1 + groups). Where a fit runs off to infinity, its risks are the observed shares."""
    tables, penalty = shared
    groups = tables.shape[1]
    estimates = np.column_stack([np.full(len(tables), np.nan), tables[..., 1] / tables.sum(axis=2)])
    usable = _has_both_outcomes(tables) | (not fit.keeps_event_rate)
    if fit.method == "ml":
        usable = ~is_separated(tables)
    model = METHODS[fit.method].fit(table_request(groups, fit.tau, penalty))
    refits = model.refit(tables[usable].reshape(-1, 2 * groups))
    terms = model.basis.in_terms(refits.coefficients)
    estimates[usable] = np.column_stack([terms[:, -1], expit(terms @ group_rows(groups).T)])
    return estimates
