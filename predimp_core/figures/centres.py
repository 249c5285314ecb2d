"""The forest plot of the centres."""

from math import nan

from predimp_core.analysis.centres import Centre, CentreCheck, leave_centres_out
from predimp_core.comparison.estimates import Value
from predimp_core.comparison.result import Result
from predimp_core.figures.chart import Chart
from predimp_core.figures.estimates import interval_points, rows_height
from predimp_core.figures.marks import Axis, Panel
from predimp_core.text.phrases import sentences

_MOST_SHOWN = 40


def shown_centres(check: CentreCheck) -> tuple[list[Centre], str]:
    """The largest, in their own order, and a sentence if there are more."""
    largest = {each.label for each in sorted(check.centres, key=lambda x: -x.n)[:_MOST_SHOWN]}
    note = f"The {_MOST_SHOWN} largest are shown." if len(check.centres) > _MOST_SHOWN else ""
    return [each for each in check.centres if each.label in largest], note


def centres_figure(result: Result) -> Chart:
    check = leave_centres_out(result)
    centres, note = shown_centres(check)
    mean = check.pooled.estimate
    gains = [*(each.gain for each in centres), check.pooled, Value(mean, mean, *check.prediction)]
    columns = [("Log-loss gain", gains, 0)]
    if result.has_risks:
        columns += [
            ("Calibration intercept", [each.intercept for each in centres], 0),
            ("Calibration slope", [each.slope for each in centres], 1),
        ]
    rows = Axis(rows=[*(each.label for each in centres), "Pooled", "A new centre"])
    panels = [
        Panel(Axis(title, tick_count=3), rows, [interval_points(padded, "")], "", [ideal])
        for title, values, ideal in columns
        for padded in [values + [Value(nan)] * (len(gains) - len(values))]
    ]
    caption = sentences(check.sentence, "Lines are 95% intervals.", note)
    return Chart(
        "Each centre, left out in turn", caption, panels, len(panels), rows_height(len(gains)) + 10
    )
