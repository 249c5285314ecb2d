"""Each patient's follow-up, and the weights that score it at a horizon."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from predimp_core.arrays import Array, weighted_sum
from predimp_core.memo import Memo, remembered
from predimp_core.models.timeline import Timeline, ratio
from predimp_core.outcomes.ipcw import IpcwModel, Tiers, patient_shares
from predimp_core.patients.sampling import Sampling

LEAST_CAP = 20


def latest_first(time: Array, event: Array, competing: Array | int = 0) -> Array:
    """As `SurvivalData` needs them: at a tied time the censored, the competing, the events."""
    return np.lexsort((2 * event + competing, -time))


@dataclass(frozen=True, eq=False)
class SurvivalData:
    """Follow-up ends at `time` in the `event`, in a `competing` event, or else by censoring.

    Attributes
    ----------
    entry
        The time after which each patient was observed; -inf for those who were from the start,
        and None if all were.
    terms
        What censoring and entry may depend on; None if they are taken to be independent.
    """

    time: Array
    event: Array
    competing: Array
    entry: Array | None = None
    terms: Tiers | None = None
    memo: Memo = field(default_factory=Memo, init=False, repr=False)

    def take(self, chosen: Array) -> Self:
        """A group of the patients, by a mask."""
        entry = None if self.entry is None else self.entry[chosen]
        return type(self)(self.time[chosen], self.event[chosen], self.competing[chosen], entry)

    @property
    @remembered
    def timeline(self) -> Timeline:
        return Timeline(self.time, self.entry)

    @property
    def ended(self) -> Array:
        return self.event | self.competing

    def entered(self, horizon: float) -> Array:
        return np.ones(len(self.time), bool) if self.entry is None else self.entry < horizon

    def at_risk(self, moment: float) -> Array:
        return self.entered(moment) & (self.time >= moment)

    def lost(self, horizon: float) -> Array:
        """Who left before the horizon with their outcome unknown."""
        return ~self.ended & (self.time < horizon)

    def followed(self, horizon: float) -> Array:
        """Who was seen to reach the horizon with no event of any kind."""
        return self.at_risk(horizon) & ~(self.ended & (self.time == horizon))

    def known(self, horizon: float) -> Array:
        return self.entered(horizon) & ~self.lost(horizon)

    def kaplan_meier(self, leaves: Array) -> Array:
        """The chance of not having left in this way, just after each of the timeline's moments."""
        at_risk, before = self.timeline.staying(np.ones(len(self.time)), leaves)
        return before * (1 - ratio(self.timeline.leaving(leaves), at_risk))

    def median_follow_up(self) -> float:
        """The time by which half would have been censored, had there been no events; or NaN."""
        reached = self.timeline.moments[self.kaplan_meier(~self.ended) <= 0.5 + 1e-12]
        return float(reached[-1]) if len(reached) else np.nan

    def weights(
        self, frequencies: Array, sampling: Sampling, horizon: float, fits: Sequence[Array]
    ) -> Array:
        """Each known outcome's weight over the chance that it came to be known.

        That chance is estimated from the same frequencies (batch, n), to which the `ipcw_models`
        have these `fits`. The weights add up to those of the patients who entered before the
        horizon. A modelled chance is kept above one over the square root of n, so that no patient
        stands for a large part of the cohort.
        """
        weight = sampling.weigh(frequencies)
        if models := self.ipcw_models(sampling, horizon):
            fitted = zip(models.values(), fits, strict=True)
            hazard = sum(model.cumulative_hazard(frequencies, fit) for model, fit in fitted)
            patients = frequencies @ patient_shares(sampling, len(self.time)).astype(weight.dtype)
            cap = np.maximum(np.sqrt(patients), LEAST_CAP)[:, None]
            standing_for = np.exp(np.minimum(hazard, np.log(cap)))
            scored = weight * standing_for * self.known(horizon).astype(weight.dtype)
        elif self.entry is not None:
            scored = self._kaplan_meier_shares(weight, horizon)
        else:
            return self._over_reverse_kaplan_meier(weight, horizon)
        total = weighted_sum(weight, self.entered(horizon).astype(weight.dtype))[..., None]
        scored *= ratio(total, scored.sum(axis=-1, keepdims=True))
        return scored.astype(weight.dtype, copy=False)

    def _over_reverse_kaplan_meier(self, weight: Array, horizon: float) -> Array:
        lost = self.lost(horizon)
        at_risk = np.maximum(np.cumsum(weight, axis=-1), np.finfo(weight.dtype).tiny)
        uncensored = np.cumprod(1 - (lost * weight / at_risk)[..., ::-1], axis=-1)[..., ::-1]
        return ratio(weight * ~lost, uncensored)

    def _kaplan_meier_shares(self, weight: Array, horizon: float) -> Array:
        """An event weighs its step of the curve, and those followed share what is left."""
        observable = self.timeline.observable(weight, self.ended)[..., self.timeline.moment_of]
        steps = ratio(weight * (self.ended & (self.time <= horizon)), observable)
        followed = weight * self.followed(horizon)
        left = np.maximum(1 - steps.sum(axis=-1, keepdims=True), 0)
        return steps + followed * ratio(left, followed.sum(axis=-1, keepdims=True))

    @remembered
    def ipcw_models(self, sampling: Sampling, horizon: float) -> dict[str, IpcwModel]:
        """By what they model. There are none unless the data show that it depends on a term."""
        if self.terms is None:
            return {}
        models, shared = {}, (self.terms, sampling, self.timeline)
        until = np.minimum(self.time, horizon)
        if (lost := self.lost(horizon)).any():
            models["censoring"] = IpcwModel.of_censoring(*shared, lost, until)
        entry = self.entry
        if entry is not None and (late := (entry > entry.min()) & (entry < horizon)).any():
            models["entry"] = IpcwModel.of_entry(*shared, late, until)
        return models if any(model.names for model in models.values()) else {}
