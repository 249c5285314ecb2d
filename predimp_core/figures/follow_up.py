"""Figures of follow-up."""

import numpy as np

from predimp_core.analysis.follow_up import follow_up_of
from predimp_core.analysis.over_time import KEYS, gain_over_time
from predimp_core.arrays import Array
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import best, estimate_label, estimate_note, gains_note
from predimp_core.curves.calibration import risk_groups
from predimp_core.curves.survival import RiskOverTime, kaplan_meier
from predimp_core.figures.chart import Chart
from predimp_core.figures.forecasts import risk_axis
from predimp_core.figures.marks import Axis, Line, Panel, Points
from predimp_core.figures.theme import MODEL_LABELS, NEUTRAL, NEW, OTHERS
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.outcomes.follow_up import FollowUp
from predimp_core.text.phrases import sentences

_RISK_GROUPS = {
    1: {"All patients": NEUTRAL},
    2: {"Lower risk": OTHERS[0], "Higher risk": OTHERS[1]},
    3: {"Lowest risk": OTHERS[0], "Middle risk": OTHERS[2], "Highest risk": OTHERS[1]},
}


def follow_up_groups(result: Result) -> tuple[FollowUp, dict[str, dict[str, Array]]]:
    """For each model, who is in each third of its predicted risks."""
    outcome, groups = follow_up_of(result.outcome, "A Kaplan-Meier curve"), {}
    for model, prediction in zip(MODEL_LABELS.values(), result.patient_predictions(), strict=True):
        assert isinstance(prediction, RiskPrediction)
        group = risk_groups(prediction.risk()[0], 3, outcome.sampling.case_weight)
        groups[model] = {
            label: group == at for at, label in enumerate(_RISK_GROUPS[group.max() + 1])
        }
    return outcome, groups


def observed_risk(outcome: FollowUp, chosen: Array) -> RiskOverTime:
    """Greenwood's limits hold only for independent patients of equal weight."""
    survival, weight = (
        outcome.survival.take(chosen),
        outcome.sampling.weigh(np.ones(len(outcome))),
    )
    found = kaplan_meier(
        survival.time,
        survival.event,
        survival.competing,
        survival.entry,
        weight[chosen],
    )
    unknown = np.nan * found.risk
    return found if outcome.sampling.is_plain else found._replace(lower=unknown, upper=unknown)


def kaplan_meier_figure(result: Result) -> Chart:
    outcome, by_model = follow_up_groups(result)
    scale = outcome.time_units.scale
    drawn: dict[str, list[Line]] = {}
    for model, groups in by_model.items():
        for label, rows in groups.items():
            time, risk, lower, upper, _ = observed_risk(outcome, rows).thinned()
            colour = _RISK_GROUPS[len(groups)][label]
            line = Line(time / scale, risk, label, colour, lower, upper, steps=True)
            drawn.setdefault(model, []).append(line)
    top = min(1.0, 1.15 * max(line.y[-1] for lines in drawn.values() for line in lines))
    x = Axis(_titled("Time", outcome), (0, float(outcome.time.max()) / scale))
    y = risk_axis("Share who have had the event", top)
    horizon = [outcome.horizon / scale]
    panels = [Panel(x, y, lines, model, horizon) for model, lines in drawn.items()]
    caption = (
        f"The {outcome.estimator} estimate of the risk in thirds of each model's predicted risk"
        f"{', with pointwise 95% bands' if outcome.sampling.is_plain else ''}. The dotted line "
        "is the horizon. Censored before it: "
        f"{outcome.censored_early.sum():,} of {result.n:,}."
    )
    return Chart(outcome.curves_title, caption, panels)


def gain_over_time_figure(result: Result) -> Chart:
    gains, panels = gain_over_time(result), []
    horizons = np.array([each.horizon for each in gains])
    x = Axis(_titled("Horizon", follow_up_groups(result)[0]), (0, 1.05 * horizons[-1]))
    for key in KEYS:
        values = [each.indices[key] for each in gains]
        y, lower, upper = np.array([(best(v, result), v.lower, v.upper) for v in values]).T
        if np.isfinite(y).any():
            line = Line(horizons, y, estimate_label(result), NEW, lower, upper, in_legend=False)
            series = [line, Points(horizons, y, colour=NEW, size=6)]
            chosen, title = [result.settings.horizon or 0], values[0].index.label
            panels.append(Panel(x, Axis("Gain"), series, title, chosen, horizontals=[0]))
    caption = sentences(
        "The same two models, scored at each horizon that has enough events and follow-up.",
        "The upright dotted line is the chosen one.",
        estimate_note(result),
        "Bands are pointwise 95% intervals, and do not allow for picking the best horizon."
        if result.resampling.used
        else "",
        gains_note(each.indices for each in gains),
    )
    return Chart("The gain over time", caption, panels, panel_height=270)


def _titled(what: str, outcome: FollowUp) -> str:
    return f"{what} ({outcome.time_units.spoken_unit or outcome.time_units.source})"
