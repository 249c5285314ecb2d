"""The gain at several landmarks."""

import numpy as np

from predimp_core.analysis.landmarks import gain_at_landmarks
from predimp_core.analysis.over_time import KEYS
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import best, estimate_label, estimate_note, gains_note
from predimp_core.figures.chart import Chart
from predimp_core.figures.marks import Axis, Line, Panel, Points
from predimp_core.figures.theme import NEW
from predimp_core.outcomes.landmark import landmark_unit
from predimp_core.text.phrases import listed, sentences


def landmarks_figure(result: Result) -> Chart:
    chosen, tried = result.settings.landmark or 0, gain_at_landmarks(result)
    shown = {
        landmark: variant
        for landmark, variant in tried
        if landmark == chosen or not (variant.problem or variant.unsettled)
    }
    at, sizes = np.array([*shown]), np.array([each.n for each in shown.values()])
    unit = landmark_unit(result.development.table, vars(result.settings))
    ticks = {landmark: variant.label for landmark, variant in shown.items()}
    axis = Axis(f"Landmark ({unit})" if unit else "Landmark", ticks=ticks)
    panels, keys = [], [key for key in KEYS if key in result.indices]
    for key in keys:
        values = [variant.indices[key] for variant in shown.values()]
        gain, lower, upper = np.array([(best(x, result), x.lower, x.upper) for x in values]).T
        band = Line(at, gain, estimate_label(result), NEW, lower, upper, in_legend=False)
        marks = Points(at, gain, colour=NEW, size=6, details={"patients": sizes})
        if np.isfinite(gain).any():
            title = result.indices[key].index.label
            panels.append(Panel(axis, Axis("Gain"), [band, marks], title, [chosen], [0]))
    others = [variant.label for landmark, variant in tried if landmark not in shown]
    caption = sentences(
        "At each landmark, both models are fitted afresh to the patients still at risk",
        f"({listed([f'{n:,}' for n in sizes], 9)}), with what was known by then.",
        "The upright dotted line is the chosen one.",
        estimate_note(result),
        "Bands are pointwise 95% intervals, and do not allow for picking the best landmark."
        if result.resampling.used
        else "",
        gains_note({key: x.indices[key] for key in keys} for x in shown.values()),
        f"No verdict could be given at a landmark of {listed(others, 9, 'or')}." if others else "",
    )
    return Chart("The gain at several landmarks", caption, panels, panel_height=270)
