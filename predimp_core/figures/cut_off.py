"""The marker value at which a patient crosses the action threshold."""

from predimp_core.analysis.cut_off import action_values
from predimp_core.comparison.result import Result
from predimp_core.errors import PredimpError
from predimp_core.figures.chart import Chart
from predimp_core.figures.marks import Axis, Panel, Points, log_ticks
from predimp_core.figures.theme import NEW, shortened
from predimp_core.text.phrases import quoted

_LOGARITHMIC = 50  # the largest value over the smallest


def action_figure(result: Result, marker: str | None = None) -> Chart:
    name, threshold, old_risk, value = action_values(result, marker=marker)
    risk, cut = f"{100 * threshold:g}%", result.models["new"].design.codings[name].cut
    assert cut is not None
    if not len(value):
        raise PredimpError(
            f"No usual value of {quoted(name)} carries a patient across {risk} risk."
        )
    low, high = min(value.min(), cut), max(value.max(), cut)
    y = Axis(shortened(name))
    if high > _LOGARITHMIC * low > 0:
        y = Axis(shortened(name), log=True, ticks=log_ticks(low, high))
    x = Axis("Risk by the old model", percent=True)
    points = Points(old_risk, value, colour=NEW, size=5)
    caption = (
        f"Each dot is a patient, at the value of {quoted(name)} that would bring their risk to "
        f"{risk}, with the marker kept as a number. The dotted lines are the single cut-off and "
        "the threshold. A patient whom no usual value carries across it has no dot."
    )
    panel = Panel(x, y, [points], verticals=[threshold], horizontals=[cut])
    return Chart(f"The value of {name} at which to act", caption, [panel], 1)
