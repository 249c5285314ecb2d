"""Figures of the checks of a verdict, and of a plan for the next study."""

from dataclasses import replace
from math import nan

import numpy as np

from predimp_core.analysis.planning.plan import StudyPlan
from predimp_core.analysis.robustness import KEPT, Robustness
from predimp_core.comparison.estimates import Value
from predimp_core.comparison.verdict import error_share
from predimp_core.comparison.wording import VERDICT_LABELS
from predimp_core.figures.chart import Chart
from predimp_core.figures.estimates import interval_points, rows_height
from predimp_core.figures.marks import Axis, Line, Panel, Points
from predimp_core.figures.theme import FAKE, NEUTRAL, NEW, OTHERS
from predimp_core.text.phrases import sentences

_COLOURS = {True: NEW, False: FAKE, None: NEUTRAL}


def robustness_chart(found: Robustness) -> Chart:
    share = error_share(found.gain)
    own = replace(interval_points([share], "The analysis", OTHERS[0]), square=True)
    series = [own]
    for holds, label in found.standings.items():
        gains = [each.share if each.holds is holds else Value(nan) for each in found.checks]
        points = interval_points([Value(nan), *gains], label, _COLOURS[holds])
        series += [points] if np.isfinite(points.x).any() else []
    rows = Axis(
        rows=["As analysed", *(each.label for each in found.checks)],
        notes=[
            VERDICT_LABELS[x] for x in (found.verdict, *(each.verdict for each in found.checks))
        ],
    )
    marks = [0, KEPT * share.estimate] if found.gained else [0]
    fall = Axis("Fall in prediction error", tick_count=5, percent=True)
    panel = Panel(fall, rows, series, verticals=marks)
    caption = sentences(
        f"Each row changes one choice. Lines are 95% intervals, from {found.resamples:,} resamples "
        "in the checks.",
        "Dotted lines mark zero and half of the gain." if found.gained else "",
        *(f"{each.label}: {each.note}" for each in found.checks if each.note),
    )
    return Chart("The gain under other choices", caption, [panel], 1, rows_height(len(rows.rows)))


def plan_chart(plan: StudyPlan) -> Chart:
    from_pilot = plan.face_value_powers is not None
    label = "As planned" if from_pilot else "From the guesses"
    lines = [Line(plan.sizes, plan.powers, label, NEW, in_legend=from_pilot)]
    if plan.face_value_powers is not None:
        lines.append(
            Line(plan.sizes, plan.face_value_powers, "If the pilot were exactly right", dash="dash")
        )
    reached = np.interp([plan.patients], plan.sizes, plan.powers)
    chosen = Points(np.array([plan.patients]), reached, "The plan", NEW, in_legend=False, size=11)
    x = Axis("Patients", (0, float(plan.sizes[-1])))
    y = Axis('Chance of "improves prediction"', (0, 1.02), percent=True)
    panel = Panel(x, y, [*lines, chosen], "", [plan.patients], [plan.power])
    return Chart("The chance of showing the gain", "", [panel], 1)
