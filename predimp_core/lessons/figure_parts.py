"""What the lessons' figures share. Each must leave room for its sentence on a 720-pixel screen."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from predimp_core.arrays import Array
from predimp_core.figures.chart import Chart
from predimp_core.figures.marks import Axis, Line, Panel, Points, Series
from predimp_core.figures.theme import FAKE, NEW, OTHERS
from predimp_core.indices.index import Index
from predimp_core.lessons.sweep import NO_CHANGE, Sweep

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

SOUND = OTHERS[0]
_TEXT_SIZE = 14
_HEIGHT = 390
_SWEEP_COLUMNS = 4
_FLAT = (-0.01, 0.01)


def lesson_chart(title: str, caption: str, panels: Sequence[Panel]) -> Chart:
    """Panels side by side."""
    return Chart(title, caption, panels, len(panels), _HEIGHT)


def for_projector(chart: Chart) -> "Figure":
    """With text that the back of a room can read."""
    figure = chart.plotly()
    figure.layout.font.size = figure.layout.legend.font.size = _TEXT_SIZE
    for axis in (*figure.select_xaxes(), *figure.select_yaxes()):
        axis.tickfont.size = _TEXT_SIZE
        if chart.columns > 2:
            axis.nticks = 4
    return figure


def dot(x: float, y: float, colour: str, label: str = "", hollow: bool = False) -> Points:
    return Points(np.array([x]), np.array([y]), label, colour, size=11, hollow=hollow)


def sweep_chart(
    title: str,
    caption: str,
    sweep: Sweep,
    axis_title: str,
    position: float,
    here: Mapping[str, float],
    real: Mapping[str, float] | None = None,
    verticals: Sequence[float] = (),
) -> Chart:
    """A panel for each index, with a dot `here`. Power-IDIs and DIDI share one."""
    groups: dict[str, list[Index]] = {}
    for index in sweep.indices:
        family = index.key.startswith(("power_idi", "didi"))
        groups.setdefault("power" if family else index.key, []).append(index)
    panels = []
    for number, indices in enumerate(groups.values()):
        first = indices[0]
        label, colour = ("Can be gamed", FAKE) if first.gameable else ("Cannot be gamed", SOUND)
        curves = [_without_noise(sweep.values[index.key]) for index in indices]
        series: list[Series] = [Line(sweep.positions, curve, label, colour) for curve in curves]
        if real is not None:
            level = np.full(2, real[first.key])
            series.append(Line(sweep.positions[[0, -1]], level, "Real marker", NEW, dash="dash"))
        series += [dot(position, round(here[index.key], 9), colour) for index in indices]
        flat = not any(each.y.any() for each in series)
        lowest_row = number >= len(groups) - _SWEEP_COLUMNS
        axes = Axis(axis_title if lowest_row else ""), Axis(limits=_FLAT if flat else None)
        name = first.label if len(indices) == 1 else "Power-IDIs and DIDI"
        panels.append(Panel(*axes, series, name, verticals, horizontals=[0]))
    rows = -(-len(panels) // _SWEEP_COLUMNS)
    return Chart(title, caption, panels, _SWEEP_COLUMNS, _HEIGHT // min(rows, 2))


def _without_noise(values: Array) -> Array:
    return np.where(np.abs(values) < NO_CHANGE, 0, values)
