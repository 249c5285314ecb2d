"""A run of the simulation study beside the published one."""

from math import floor, log10

import numpy as np

from predimp_core.figures.chart import Chart
from predimp_core.figures.marks import Axis, Panel, Points
from predimp_core.figures.theme import NEW, OLD
from predimp_core.lessons.figure_parts import lesson_chart
from predimp_core.simulation.published import beside_published, table_columns
from predimp_core.simulation.study import Simulation, Summary
from predimp_core.text.rounding import fixed

_ERRORS = 2


def study_chart(simulation: Simulation) -> Chart:
    summaries, cells = _summaries(simulation), beside_published(simulation).values()
    rows, labels = np.arange(len(summaries)), Axis(rows=[each.index.label for each in summaries])
    means = [(each.mean, each.mean_se) for each in summaries]
    shares = [(each.share_positive, each.share_positive_se) for each in summaries]
    axes = Axis("Gain of the new model"), Axis("Share of data sets", (-0.04, 1.04), percent=True)
    panels = []
    for which, (title, found) in enumerate({"Mean": means, "Above zero": shares}.items()):
        x, se = np.transpose(found)
        label = f"This run, ± {_ERRORS} Monte Carlo errors"
        series = [Points(x, rows, label, NEW, x - _ERRORS * se, x + _ERRORS * se, size=9)]
        if cells:
            theirs = np.array([pair[which].published for pair in cells])
            at = rows[: len(theirs)]
            series.append(Points(theirs, at, "Published", OLD, hollow=True, square=True, size=14))
        panels.append(Panel(axes[which], labels, series, title, verticals=[] if which else [0]))
    caption = (
        "Both models are scored on the fitting data. "
        '"Flipped" uses 1 − AUC for a model that seems to rank backwards.'
    )
    if not cells:
        caption += (
            " Tables were published only for the default settings, at n = 100, 400 and 1,600."
        )
    return lesson_chart(simulation.title, caption, panels)


def study_table(simulation: Simulation) -> tuple[list[str], list[list[str]]]:
    """The header and the rows: each value with its Monte Carlo error, then the published one."""
    cells = beside_published(simulation)
    header = ["Index", "Mean ± error", "Above zero (%) ± error"]
    if cells:
        header = [*header[:2], "Published mean", header[2], "Published (%)"]
    rows = []
    for summary in _summaries(simulation):
        places = min(max(-floor(log10(summary.mean_se)), 3), 5) if summary.mean_se > 0 else 4
        mean = f"{fixed(summary.mean, places)} ± {fixed(summary.mean_se, places)}"
        percent, error = 100 * summary.share_positive, 100 * summary.share_positive_se
        row = [summary.index.label, mean, f"{fixed(percent, 2)} ± {fixed(error, 2)}"]
        if pair := cells.get(summary.index.key):
            theirs = fixed(pair[0].published, pair[0].decimals) + (
                " (corrected)" if pair[0].misprinted else ""
            )
            row = [*row[:2], theirs, row[2], fixed(100 * pair[1].published, 2)]
        elif cells:
            row = [*row[:2], "", row[2], ""]
        rows.append(row)
    return header, rows


def _summaries(simulation: Simulation) -> list[Summary]:
    """Those that were published, and then ΔAUC as it is."""
    return [*table_columns(simulation), simulation.indices["delta_auc"]]
