"""A chart on a phone: panels under one another, and each row's label above its marks."""

from dataclasses import replace
from textwrap import wrap

import numpy as np
from plotly.graph_objects import Figure

from predimp_core.figures.interactive import REFERENCE, plotly_figure
from predimp_core.figures.marks import Axis, Bars, Drawing, Panel, Series
from predimp_core.figures.theme import plotly_text, shortened

_LETTERS = 46  # as many as fit on a line
_LEGEND_MARK = 8  # in letters
_LINE_PIXELS = 20
_LEGEND_PIXELS = 28
_ROW_PIXELS = 48
_PLOT_PIXELS = 300
_AROUND_PIXELS = 90
_MARKS = 0.5  # the share of a row that is left for its marks


def narrow_figure(chart: Drawing) -> Figure:
    shared_title = chart.panels[-1].x.title
    panels = [_narrowed(panel, shared_title) for panel in chart.panels]
    height = max(map(_height, chart.panels))
    figure = plotly_figure(Drawing(chart.title, chart.caption, panels, 1, height))
    legend = _LEGEND_PIXELS * max(_legend_lines(chart) - 1, 0)
    figure.layout.margin.t += legend
    figure.layout.height += legend
    for number, panel in enumerate(chart.panels, 1):
        suffix = str(number) if number > 1 else ""
        lines = wrap(panel.x.title or shared_title, _LETTERS)
        figure.layout[f"xaxis{suffix}"].title.text = "<br>".join(map(plotly_text, lines))
        if panel.y.rows:
            _label_rows(figure, panel, suffix)
    return figure


def _narrowed(panel: Panel, title: str) -> Panel:
    panel = replace(panel, x=replace(panel.x, title=panel.x.title or title, tick_count=4))
    if not panel.y.rows:
        return panel
    series = [_squeezed(each) for each in panel.series]
    return replace(panel, y=replace(panel.y, notes=()), series=series, verticals=())


def _squeezed(series: Series) -> Series:
    row = np.round(series.y)
    series = replace(series, y=row + _MARKS * (series.y - row))
    if isinstance(series, Bars):
        return replace(series, thickness=_MARKS * series.thickness)
    return series


def _height(panel: Panel) -> int:
    if not panel.y.rows:
        return _PLOT_PIXELS
    each = _ROW_PIXELS + _LINE_PIXELS * any(len(lines) > 1 for lines in _labels(panel.y))
    return _AROUND_PIXELS + each * len(panel.y.rows)


def _labels(axis: Axis) -> list[list[str]]:
    """Each row's lines of text. Notes get a line of their own unless all fit beside their rows."""
    pairs = list(zip(map(shortened, axis.rows), axis.notes or [""] * len(axis.rows), strict=True))
    if all(len(row) + len(note) + 2 <= _LETTERS for row, note in pairs):
        return [[": ".join(filter(None, pair))] for pair in pairs]
    return [list(filter(None, pair)) for pair in pairs]


def _label_rows(figure: Figure, panel: Panel, suffix: str) -> None:
    x, y, rows = f"x{suffix}", f"y{suffix}", len(panel.y.rows)
    figure.layout[f"yaxis{suffix}"].update(showticklabels=False, range=[rows - 0.5, -0.8])
    place = {"xref": f"{x} domain", "x": 0, "yref": y, "showarrow": False}
    place |= {"xanchor": "left", "yanchor": "bottom", "align": "left"}
    figure.layout.annotations += tuple(
        place | {"y": row - 0.4 * _MARKS, "text": "<br>".join(map(plotly_text, lines))}
        for row, lines in enumerate(_labels(panel.y))
    )
    # Reference lines are broken, so that they strike through no label.
    line = {"type": "line", "line": REFERENCE | {"dash": "solid"}, "xref": x, "yref": y}
    figure.layout.shapes += tuple(
        line | {"x0": at, "x1": at, "y0": row - _MARKS / 2, "y1": row + _MARKS / 2}
        for at in panel.verticals
        for row in range(rows)
    )


def _legend_lines(chart: Drawing) -> int:
    """Plotly sets a legend that does not fit on one line in columns as wide as its widest entry."""
    widths = [len(shortened(series.label)) + _LEGEND_MARK for series in chart.legend()]
    if sum(widths) <= _LETTERS:
        return 1
    return -(-len(widths) // max(_LETTERS // max(widths), 1))
