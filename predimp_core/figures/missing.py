"""Recorded values beside imputed ones."""

import numpy as np

from predimp_core.analysis.missingness import missingness
from predimp_core.arrays import Array
from predimp_core.comparison.result import Result
from predimp_core.data.column import Column
from predimp_core.figures.chart import Chart
from predimp_core.figures.marks import Axis, Bars, Line, Panel
from predimp_core.figures.theme import NEUTRAL, OTHERS, shortened

_MOST_PANELS = 12
_MOST_LEVELS = 8
_BINS = 14
_COLOURS = {"Recorded": NEUTRAL, "Imputed": OTHERS[0]}


def imputed_figure(result: Result) -> Chart:
    columns = [
        (found.label, found.recorded(name), found.imputed[name], count)
        for found in missingness(result)
        for name, count in sorted(found.counts.items(), key=lambda item: -item[1])
    ]
    panels = []
    for label, column, imputed, count in columns[:_MOST_PANELS]:
        title = ": ".join(filter(None, (label, shortened(column.name, 24))))
        draw = _shares if column.levels else _histogram
        panels.append(draw(column, imputed, f"{title} ({count:,} imputed)"))
    caption = (
        f"These are the first {len(panels)} of {len(columns)}." if columns[len(panels) :] else ""
    )
    return Chart("Recorded and imputed values", caption, panels, panel_height=260)


def _histogram(column: Column, imputed: Array, title: str) -> Panel:
    """The outermost bars also hold whatever lies beyond them."""
    low, high = np.quantile(column.values, [0.01, 0.99])
    if low == high:
        low, high = column.values.min(), column.values.max()
    lines = []
    for (label, colour), values in zip(_COLOURS.items(), (column.values, imputed), strict=True):
        counts, edges = np.histogram(values.clip(low, high), _BINS, (low, high))
        share = np.r_[counts, 0] / len(values)
        lines.append(Line(edges, share, label, colour, width=1.8, steps=True, filled=True))
    tallest = 1.08 * max(line.y.max() for line in lines)
    return Panel(
        Axis(shortened(column.name)), Axis("Share", (0, tallest), percent=True), lines, title
    )


def _shares(column: Column, imputed: Array, title: str) -> Panel:
    levels = np.sort(np.argsort(-column.counts(), kind="stable")[:_MOST_LEVELS])
    bars = []
    for offset, (label, colour), values in zip(
        (-0.18, 0.18), _COLOURS.items(), (column.values, imputed), strict=True
    ):
        share = np.bincount(values.astype(int), minlength=len(column.levels)) / len(values)
        bars.append(Bars(share[levels], np.arange(len(levels)) + offset, label, colour))
    rows = Axis(rows=[column.levels[level] for level in levels])
    return Panel(Axis("Share", (0, 1), percent=True), rows, bars, title)
