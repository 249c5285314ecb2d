"""The Kaplan-Meier estimate, and Aalen and Johansen's with competing events."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from predimp_core.arrays import Array
from predimp_core.curves.thinning import path_points
from predimp_core.models.timeline import Timeline, ratio


class RiskOverTime(NamedTuple):
    """The risk from time 0 to the last follow-up, with its pointwise 95% limits.

    `settled` says that by the end everybody has had an event of some kind.
    """

    time: Array
    risk: Array
    lower: Array
    upper: Array
    settled: bool

    def at(self, time: float) -> tuple[float, ...]:
        """The risk and its limits; NaN once nobody is left who could still have the event."""
        known = time <= self.time[-1] or self.settled
        position = np.searchsorted(self.time, time, side="right") - 1
        return tuple(float(values[position]) if known else np.nan for values in self[1:4])

    def thinned(self) -> "RiskOverTime":
        kept = path_points(self.time / (self.time[-1] or 1) + self.risk)
        time, risk, lower, upper = (values[kept] for values in self[:4])
        return RiskOverTime(time, risk, lower, upper, self.settled)


def kaplan_meier(
    time: Array,
    event: Array,
    competing: Array | None = None,
    entry: Array | None = None,
    weight: Array | None = None,
) -> RiskOverTime:
    """With `competing` events, the cumulative incidence.

    Limits use the delta method's variance, which without them is Greenwood's, on the
    log(-log) scale of one minus the risk.
    """
    order = np.argsort(-time)
    timeline = Timeline(time[order], None if entry is None else entry[order])
    weight = np.ones(len(time)) if weight is None else weight[order]
    ended = (event if competing is None else event + competing)[order]
    at_risk, before = (values[::-1] for values in timeline.staying(weight, ended))
    events, ends = (timeline.leaving(weight * each)[::-1] for each in (event[order], ended))
    step = before * events / at_risk
    settled = bool(np.isclose(ends[-1], at_risk[-1], 1e-9, 0))
    risk = np.minimum(np.cumsum(step), 1)
    if settled and (events == ends).all():
        risk[-1] = 1
    # The sum over earlier times s of (F - F(s))^2 a(s) - 2 (F - F(s)) b(s) + c(s), multiplied out.
    a, b = ratio(ends / at_risk, at_risk - ends), step / at_risk
    c = b * before * (at_risk - events) / at_risk
    variance = risk**2 * a.cumsum() - 2 * risk * (a * risk + b).cumsum()
    variance += (a * risk**2 + 2 * b * risk + c).cumsum()
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.sqrt(variance) / (1 - risk) / -np.log1p(-risk)
        lower, upper = (1 - (1 - risk) ** np.exp(ndtri(tail) * spread) for tail in (0.025, 0.975))
    lower, upper = (np.where(risk < 1, limit, np.nan) for limit in (lower, upper))
    times, *risks = (np.r_[0, each] for each in (timeline.moments[::-1], risk, lower, upper))
    return RiskOverTime(times, risks[0], risks[1], risks[2], settled)
