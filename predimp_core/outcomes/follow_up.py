"""An event during censored follow-up, scored as yes or no by a horizon."""

from dataclasses import dataclass

import numpy as np

from predimp_core.arrays import Array, one_minus_exp
from predimp_core.errors import PredimpError, Remedy
from predimp_core.outcomes.outcome import Outcome


def latest_first(time: Array, event: Array) -> Array:
    """The order that `FollowUp` needs: at a tied time, the censored stay at risk the longer."""
    return np.lexsort((event, -time))


@dataclass(frozen=True)
class FollowUp(Outcome):
    """`observed` is 1 for an event at `time` and 0 for censoring. See `latest_first`."""

    kind = "follow_up"
    description = "follow-up data"
    ratio_label = "Hazard ratio"

    time: Array
    horizon: float

    @property
    def classes(self) -> Array:
        return self.observed * (self.time <= self.horizon)

    @property
    def censored_early(self) -> Array:
        """Who left before the horizon with their outcome unknown."""
        return (self.observed == 0) & (self.time < self.horizon)

    @property
    def limiting_count(self) -> int:
        return int(self.observed.sum())

    def log_odds(self, linear: Array) -> Array:
        """The log-odds of the risk 1 - exp(-H), from log H."""
        bounded = np.clip(linear, -30, 80)  # below -30 the log-odds equal log H
        hazard = np.exp(bounded)
        return hazard + np.log(one_minus_exp(-hazard)) + np.minimum(linear - bounded, 0)

    def weights(self, counts: Array) -> Array:
        """Counts over the chance of staying uncensored until the event or the horizon.

        That chance is the reverse Kaplan-Meier estimate from the same counts. The weights sum to
        the number of patients.
        """
        censored = self.censored_early
        leaving = censored * counts / np.maximum(np.cumsum(counts, axis=-1), 1)
        uncensored = np.cumprod(1 - leaving[..., ::-1], axis=-1)[..., ::-1]
        return np.divide(
            counts, uncensored, where=~censored & (uncensored > 0), out=np.zeros_like(counts)
        )


def check_follow_up(outcome: FollowUp, column: str, row_numbers: Array) -> None:
    time, horizon = outcome.time, outcome.horizon
    if (negative := time < 0).any():
        first = np.flatnonzero(negative)[row_numbers[negative].argmin()]
        raise PredimpError(
            f'Follow-up time "{column}" is negative in row {row_numbers[first]} ({time[first]:g}), '
            f"and in {negative.sum()} in all. Correct the dates that it was computed from."
        )
    middle = float(f"{np.median(time):.2g}")
    other_horizon = [Remedy(f"Use a horizon of {middle:g}", {"horizon": middle})] * (middle > 0)
    if horizon > time.max():
        raise PredimpError(
            f'The horizon {horizon:g} lies past the last follow-up in "{column}", {time.max():g}. '
            "Choose an earlier horizon, in the units of that column.",
            other_horizon,
        )
    if (cases := int(outcome.classes.sum())) < 2:
        times = time[outcome.observed == 1]
        raise PredimpError(
            f"There {'is only 1 event' if cases else 'are no events'} by the horizon {horizon:g}: "
            f'events in "{column}" lie between {times.min():g} and {times.max():g}. '
            "Choose a later horizon, in the units of that column.",
            other_horizon,
        )
    if len(time) - cases - outcome.censored_early.sum() < 2:
        raise PredimpError(
            f'Fewer than two patients are followed to the horizon {horizon:g} in "{column}" '
            "without an event. Choose an earlier horizon.",
            other_horizon,
        )
