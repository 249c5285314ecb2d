"""Figures of follow-up."""

from predimp_core.arrays import Array
from predimp_core.comparison.result import Result
from predimp_core.curves.calibration import risk_groups
from predimp_core.curves.survival import kaplan_meier
from predimp_core.errors import PredimpError
from predimp_core.figures.chart import Chart
from predimp_core.figures.forecasts import risk_axis
from predimp_core.figures.marks import Axis, Line, Panel
from predimp_core.figures.performance import labelled_forecasts
from predimp_core.figures.theme import NEUTRAL, OTHERS
from predimp_core.outcomes.follow_up import FollowUp

_RISK_GROUPS = {
    1: {"All patients": NEUTRAL},
    2: {"Lower risk": OTHERS[0], "Higher risk": OTHERS[1]},
    3: {"Lowest risk": OTHERS[0], "Middle risk": OTHERS[2], "Highest risk": OTHERS[1]},
}


def follow_up_groups(result: Result) -> tuple[FollowUp, dict[str, dict[str, Array]]]:
    """For each model, who is in each third of its predicted risks."""
    outcome = result.outcome
    if not isinstance(outcome, FollowUp):
        raise PredimpError(f"A Kaplan-Meier curve does not apply to {outcome.description}.")
    groups = {}
    for model, forecast in labelled_forecasts(result)[""].items():
        group = risk_groups(forecast.risk()[0], 3)
        groups[model] = {
            label: group == at for at, label in enumerate(_RISK_GROUPS[group.max() + 1])
        }
    return outcome, groups


def kaplan_meier_figure(result: Result) -> Chart:
    outcome, by_model = follow_up_groups(result)
    drawn: dict[str, list[Line]] = {}
    for model, groups in by_model.items():
        for label, rows in groups.items():
            curve = kaplan_meier(outcome.time[rows], outcome.observed[rows]).thinned()
            colour = _RISK_GROUPS[len(groups)][label]
            line = Line(curve.time, curve.risk, label, colour, curve.lower, curve.upper, steps=True)
            drawn.setdefault(model, []).append(line)
    top = min(1.0, 1.15 * max(line.y[-1] for lines in drawn.values() for line in lines))
    x = Axis(f"Time ({outcome.time_name})", (0, float(outcome.time.max())))
    y = risk_axis("Share who have had the event", top)
    panels = [Panel(x, y, lines, model, [outcome.horizon]) for model, lines in drawn.items()]
    caption = (
        "One minus the Kaplan-Meier estimate in thirds of each model's predicted risk, with "
        "pointwise 95% bands. The dotted line is the horizon. Censored before it: "
        f"{outcome.censored_early.sum():,} of {result.n:,}."
    )
    return Chart("Kaplan-Meier curves", caption, panels)
