"""Draw a chart with Plotly."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from plotly.colors import hex_to_rgb
from plotly.graph_objects import Figure

from predimp_core.arrays import Array
from predimp_core.figures.marks import Axis, Bars, Boxes, Drawing, Line, Panel, Points, Series
from predimp_core.figures.theme import NEUTRAL, plotly_axis, plotly_layout, plotly_text, shortened

Spec = dict[str, Any]
REFERENCE = {"color": NEUTRAL, "width": 1, "dash": "dot"}
_BETWEEN_ROWS = 100  # pixels for an axis's title and the next panel's


def plotly_figure(chart: Drawing) -> Figure:
    layout: Spec = plotly_layout() | {"height": chart.height, "shapes": [], "annotations": []}
    layout["showlegend"] = bool(chart.legend())
    layout["margin"]["t"] = 30 * bool(chart.legend()) + 28 * bool(chart.panels[0].title) + 10
    unlisted = {id(series) for series in chart.legend()}
    rows, columns = chart.grid
    traces: list[Spec] = []
    for position, panel in enumerate(chart.panels):
        row, column = divmod(position, columns)
        number = str(position + 1) if position else ""
        x, y = f"x{number}", f"y{number}"
        gap = 0.04 if panel.y.rows else 0.11
        across = _axis(panel.x) | {"anchor": y, "domain": _domain(column, columns, gap)}
        up = _axis(panel.y) | {"anchor": x}
        up["domain"] = _domain(rows - 1 - row, rows, _BETWEEN_ROWS / chart.height)
        if panel.y.rows and column:
            up["showticklabels"] = False
        if chart.square:
            across["constrain"] = "domain"
            up |= {"scaleanchor": x, "constrain": "domain"}
        layout |= {f"xaxis{number}": across, f"yaxis{number}": up}
        if panel.y.notes:
            opposite = len(chart.panels) + position + 1
            layout[f"yaxis{opposite}"] = up | {"overlaying": y, "side": "right"}
            layout[f"yaxis{opposite}"]["ticktext"] = list(map(plotly_text, panel.y.notes))
            # Plotly draws no axis that holds no trace.
            traces.append({"x": [None], "y": [None], "xaxis": x, "yaxis": f"y{opposite}"})
            traces[-1]["showlegend"] = False
        if panel.title:
            layout["annotations"].append(_title(panel, x, y))
        layout["shapes"] += _references(panel, x, y)
        for series in panel.series:
            if isinstance(series, Boxes):
                layout["annotations"] += _boxes(series, x, y)
                continue
            name = plotly_text(shortened(series.label))
            shared: Spec = {"xaxis": x, "yaxis": y, "name": name, "legendgroup": name}
            traces += [shared | {"showlegend": False} | trace for trace in _traces(series, panel)]
            traces[-1]["showlegend"] = id(series) in unlisted
            unlisted.discard(id(series))
    return Figure(traces, layout)


def _domain(position: int, count: int, gap: float) -> list[float]:
    size = (1 - gap * (count - 1)) / count
    return [position * (size + gap), min(position * (size + gap) + size, 1)]


def _axis(axis: Axis) -> Spec:
    spec = plotly_axis() | {
        "title": {"text": plotly_text(shortened(axis.title, 70)), "standoff": 8}
    }
    spec |= {"type": "log" if axis.log else "linear", "hoverformat": ".3~g"}
    spec |= {
        "nticks": axis.tick_count + 1,
        "showgrid": axis.grid,
        "visible": not axis.hidden,
        "tickangle": 0,
        "exponentformat": "none",
    }
    if axis.limits:
        spec["range"] = np.log10(axis.limits).tolist() if axis.log else axis.limits
    if axis.percent:
        spec |= {"tickformat": "~%", "hoverformat": ".1%"}
    if axis.ticks is not None:
        spec |= {"tickvals": list(axis.ticks), "ticktext": [*map(plotly_text, axis.ticks.values())]}
    if axis.rows:
        spec |= {"range": [len(axis.rows) - 0.5, -0.5], "showgrid": False, "showline": False}
        spec |= {
            "tickvals": list(range(len(axis.rows))),
            "fixedrange": True,
            "ticklabelstandoff": 8,
        }
        spec["ticktext"] = [plotly_text(shortened(row)) for row in axis.rows]
    return spec


def _title(panel: Panel, x: str, y: str) -> Spec:
    place = {"xref": f"{x} domain", "yref": f"{y} domain", "x": 0, "y": 1, "showarrow": False}
    text = f"<b>{plotly_text(shortened(panel.title))}</b>"
    return place | {"text": text, "xanchor": "left", "yanchor": "bottom"}


def _boxes(boxes: Boxes, x: str, y: str) -> list[Spec]:
    """They have colours of their own, since they must hide the lines that run behind them."""
    style: Spec = {"xref": x, "yref": y, "showarrow": False, "align": "left", "borderpad": 6}
    style |= {"bordercolor": boxes.colour, "bgcolor": "white", "font": {"color": "black"}}
    return [
        style | {"x": across, "y": up, "text": "<br>".join(map(plotly_text, text.splitlines()))}
        for across, up, text in zip(boxes.x, boxes.y, boxes.details["text"], strict=True)
    ]


def _references(panel: Panel, x: str, y: str) -> list[Spec]:
    ends: list[tuple[float | str, ...]] = [
        (at, at, x, 0, 1, f"{y} domain") for at in panel.verticals
    ]
    ends += [(0, 1, f"{x} domain", at, at, y) for at in panel.horizontals]
    ends += [(0, 1, x, 0, 1, y)] if panel.diagonal else []
    names = ("x0", "x1", "xref", "y0", "y1", "yref")
    style = {"type": "line", "line": REFERENCE}
    return [dict(zip(names, each, strict=True)) | style for each in ends]


def _traces(series: Series, panel: Panel) -> Iterator[Spec]:
    """The one that stands for the series in a legend comes last."""
    if isinstance(series, Line):
        yield from _line(series)
    elif isinstance(series, Points) and series.cell:
        yield _shaded_cells(series, series.cell)
    elif isinstance(series, Points):
        yield from _points(series, panel)
    elif isinstance(series, Bars):
        yield _hover(series, panel) | {
            **{"type": "bar", "orientation": "h", "x": series.x / series.scale, "y": series.y},
            **{"width": series.thickness, "offset": -series.thickness / 2},
            "marker": {"color": series.colour, "line": {"width": 0}},
        }


def _line(line: Line) -> Iterator[Spec]:
    shape, shade = "hv" if line.steps else "linear", _translucent(line.colour, 0.18)
    if line.lower is not None and line.upper is not None:
        known = np.isfinite(line.lower + line.upper)
        edge = {"x": line.x[known], "mode": "lines", "hoverinfo": "skip"}
        edge["line"] = {"width": 0, "shape": shape}
        yield edge | {"y": line.lower[known]}
        yield edge | {"y": line.upper[known], "fill": "tonexty", "fillcolor": shade}
    style = {"color": line.colour, "width": line.width, "dash": line.dash, "shape": shape}
    fill = {"fill": "tozeroy", "fillcolor": shade} if line.filled else {}
    yield {"x": line.x, "y": line.y, "mode": "lines", "line": style} | fill


def _points(points: Points, panel: Panel) -> Iterator[Spec]:
    if points.lower is not None and points.upper is not None:
        yield {
            "x": _segments(points.lower / points.scale, points.upper / points.scale),
            "y": _segments(points.y, points.y),
            **{"mode": "lines", "hoverinfo": "skip", "line": {"color": points.colour, "width": 2}},
        }
    symbol = ("square" if points.square else "circle") + ("-open" if points.hollow else "")
    marker: Spec = {"color": points.colour, "size": points.size, "symbol": symbol}
    marker["line"] = {"width": 1.5 * points.hollow}
    if points.opacity is not None:
        marker["opacity"] = points.opacity
    place = {"x": points.x / points.scale, "y": points.y}
    yield place | {"mode": "markers", "marker": marker} | _hover(points, panel)


def _shaded_cells(points: Points, cell: float) -> Spec:
    """A browser takes a second to draw thousands of markers, and no time to draw one picture."""
    column, row = ((values / cell).astype(int) for values in (points.x, points.y))
    shade = np.zeros((row.max() + 1, column.max() + 1), np.uint8)
    # A marker would cover about two cells.
    shade[row, column] = 255 * (1 - (1 - np.asarray(points.opacity)) ** 2)
    return {
        **{"type": "heatmap", "z": shade, "zmin": 0, "zmax": 255},
        **{"x0": cell / 2, "dx": cell, "y0": cell / 2, "dy": cell},
        "colorscale": [[ink, _translucent(points.colour, ink)] for ink in (0, 1)],
        **{"showscale": False, "hoverinfo": "skip"},
    }


def _hover(series: Series, panel: Panel) -> Spec:
    if not panel.y.rows:
        return {}
    text = [
        plotly_text(f"{panel.y.rows[round(row)]}: {value:.3g}")
        for row, value in zip(series.y, series.x, strict=True)
    ]
    return {"hovertext": text, "hoverinfo": "text+name" if series.label else "text"}


def _segments(start: Array, end: Array) -> Array:
    return np.column_stack([start, end, np.full(len(start), np.nan)]).ravel()


def _translucent(colour: str, opacity: float) -> str:
    return f"rgba({', '.join(map(str, hex_to_rgb(colour)))}, {opacity})"
