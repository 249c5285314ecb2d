"""Censored follow-up, fitted by Cox regression and scored as yes or no by a horizon."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from predimp_core.arrays import Array, one_minus_exp
from predimp_core.data.column import Column
from predimp_core.design.collinearity import spanning_columns
from predimp_core.design.matrix import Design
from predimp_core.errors import Caution
from predimp_core.groups import Groups
from predimp_core.memo import Memo, remembered
from predimp_core.models.basis import Basis
from predimp_core.models.centres import CoxStrata, Strata
from predimp_core.models.cox import Cox
from predimp_core.models.model import Model
from predimp_core.models.regression import Regression
from predimp_core.outcomes import horizon_checks
from predimp_core.outcomes.event import EventOutcome
from predimp_core.outcomes.ipcw import Period, Tiers
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.survival_data import SurvivalData
from predimp_core.outcomes.time_units import TimeUnits
from predimp_core.patients.sampling import Sampling
from predimp_core.text.phrases import named

_CLEARLY = 0.01


@dataclass(frozen=True)
class TimeToEvent(EventOutcome):
    """`observed` is 1 for an event at `time`, and 0 otherwise. See `SurvivalData`.

    `horizon` is in the unit of `time`. `competing_labels` are the labels of the `competing` events.
    """

    has_intercept = False
    stratified_from: ClassVar[int | None] = 2

    time: Array
    horizon: float
    time_units: TimeUnits = field(default=TimeUnits(), kw_only=True)
    competing: Array | None = field(default=None, kw_only=True)
    competing_labels: tuple[str, ...] = field(default=(), kw_only=True)
    unrecorded_competing: bool = field(default=False, kw_only=True)
    entry: Array | None = field(default=None, kw_only=True)
    fit_to: str = field(default="horizon", kw_only=True)
    entry_name: str | None = field(default=None, kw_only=True)
    terms: Tiers | None = field(default=None, kw_only=True)
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)

    def take(self, rows: Array, sampling: Sampling) -> Self:
        competing, entry = (None if x is None else x[rows] for x in (self.competing, self.entry))
        taken = super().take(rows, sampling)
        return replace(taken, time=self.time[rows], competing=competing, entry=entry, terms=None)

    @property
    @remembered
    def survival(self) -> SurvivalData:
        event = self.observed.astype(bool)
        competing = np.zeros_like(event) if self.competing is None else self.competing
        return SurvivalData(self.time, event, competing, self.entry, self.terms)

    @property
    def fitted_until(self) -> float:
        """Later events count as censored in the fits: most markers fade, and some reverse."""
        return self.horizon if self.fit_to == "horizon" else np.inf

    def _as_fitted(self, ended: Array) -> Array:
        return ended & (self.time <= self.fitted_until)

    def likelihood(self, basis: Basis) -> Cox:
        frequencies, timeline, event = (
            self.all_patients,
            self.survival.timeline,
            self._as_fitted(self.survival.event),
        )
        weight, case_weight = self.sampling.weigh(frequencies), self.sampling.case_weight
        return Cox(
            basis, weight, timeline, event, self.horizon, frequencies, case_weight=case_weight
        )

    def strata(self, basis: Basis, centres: Groups) -> Strata:
        return CoxStrata(replace(self.likelihood(basis), clusters=self.sampling.clusters), centres)

    def imputation_terms(self, complete: Array | None = None) -> Array:
        """For each kind of event, its flag less the cumulative hazard: the martingale residual.

        White and Royston (2009) take the two apart, with one hazard for everybody. With each
        patient's own, given the `complete` terms, a covariate goes with their difference alike at
        any level of risk, and so also beyond those in whom it was measured.
        """
        survival, terms = self.survival, []
        columns = spanning_columns([np.empty((len(self), 0)) if complete is None else complete])
        for cause in filter(np.any, map(self._as_fitted, (survival.event, survival.competing))):
            model = Period.of(
                Sampling(), np.arange(len(self)), self.time, self.entry, cause, columns
            )
            terms.append(cause - model.expected())
        return np.column_stack(terms)

    def fit_cautions(self, model: Model, design: Design) -> Iterator[Caution]:
        if not (
            isinstance(model, Regression) and isinstance(model.family, Cox) and model.family.size
        ):
            return
        p = model.family.proportional_hazards_p(model.maximum.theta, model.maximum.inverse[0])
        terms = [
            term
            for term, value in zip(design.terms[1:], p, strict=True)
            if value * len(p) < _CLEARLY
        ]
        if terms:
            columns = list(dict.fromkeys(name for term in terms for name in term.columns))
            yield Caution(
                f"The hazards are clearly not proportional for {named(columns)}: the effect "
                "changes over follow-up, so check calibration."
            )

    @property
    def classes(self) -> Array:
        return self.observed * (self.time <= self.horizon)

    @property
    def known(self) -> Array:
        return self.survival.known(self.horizon)

    @property
    def censored_early(self) -> Array:
        return self.survival.lost(self.horizon)

    @property
    def footprint(self) -> int:
        return 4

    @property
    def limiting_count(self) -> int:
        return int(self.classes.sum())

    @property
    def fitted_count(self) -> int:
        return int(self._as_fitted(self.survival.event).sum())

    def log_odds(self, linear: Array) -> Array:
        """The log-odds of the risk 1 - exp(-H), from log H."""
        bounded = np.clip(linear, -30, 80)  # below -30 the log-odds equal log H
        hazard = np.exp(bounded)
        return hazard + np.log(one_minus_exp(-hazard)) + np.minimum(linear - bounded, 0)

    def given_terms(self, tiers: Tiers, options: OutcomeOptions) -> Self:
        return self if options.censoring == "independent" else replace(self, terms=tiers)

    def scoring_cautions(
        self, covariates: Sequence[Column], options: OutcomeOptions
    ) -> Iterator[Caution]:
        asked, modelled = (
            (self.survival, self.horizon, self.time_units),
            options.censoring == "modelled",
        )
        yield from horizon_checks.early_horizon(*asked)
        yield from horizon_checks.unseen_start(*asked, covariates)
        yield from horizon_checks.short_follow_up(*asked, covariates, withhold=modelled)

    def censoring_fits(self, frequencies: Array) -> list[Array]:
        models = self.survival.ipcw_models(self.sampling, self.horizon)
        return [model.refit(frequencies) for model in models.values()]

    def weights(self, frequencies: Array, fits: Sequence[Array] | None = None) -> Array:
        fits = self.censoring_fits(frequencies) if fits is None else fits
        return self.survival.weights(frequencies, self.sampling, self.horizon, fits)
