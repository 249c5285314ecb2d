"""How much of the gain is kept, against how many patients are tested."""

import numpy as np

from predimp_core.analysis.two_stage import testing_curve, two_stage
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import best
from predimp_core.figures.chart import Chart
from predimp_core.figures.marks import Axis, Line, Panel, Points
from predimp_core.figures.theme import MODEL_COLOURS, OTHERS
from predimp_core.text.phrases import sentences


def two_stage_figure(result: Result) -> Chart:
    """A share of a gain that may be nothing means little, so such gains stay as they are."""
    chosen = two_stage(result)
    tested, gain = testing_curve(result, chosen.threshold)
    scale, y = 1000.0, Axis("Gain in net benefit per 1,000")
    if chosen.kept is not None and not chosen.everyone.lower <= 0:
        scale, y = 1 / best(chosen.everyone, result), Axis("Share of the gain kept", percent=True)
    middle = gain.estimate if result.resampling.used else gain.apparent
    kept, lower, upper = (scale * np.append(0, each) for each in (middle, gain.lower, gain.upper))
    banded = result.resampling.used
    limits = (lower, upper) if banded else ()
    own = np.array([chosen.tested]), np.array([scale * best(chosen.gain, result)])
    series = [
        Line(np.append(0, tested), kept, "Nearest to the threshold first", OTHERS[0], *limits),
        Points(*own, "The chosen band", MODEL_COLOURS["new"], size=11),
    ]
    panel = Panel(Axis("Patients tested", (0, 1), percent=True), y, series, horizontals=[0])
    caption = sentences(
        f"The gain is in net benefit at a threshold of {100 * chosen.threshold:g}%.",
        "The shaded area is a pointwise 95% interval." if banded else "",
    )
    return Chart("Whom to test", caption, [panel])
