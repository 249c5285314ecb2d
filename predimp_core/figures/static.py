"""Draw a chart as SVG or PNG. It needs no browser, and touches none of matplotlib's settings."""

from contextlib import suppress
from functools import cache
from io import BytesIO
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.figure import Figure
from matplotlib.font_manager import findSystemFonts, fontManager
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from predimp_core.figures.marks import Axis, Bars, Boxes, Drawing, Line, Panel, Points, Series
from predimp_core.figures.theme import NEUTRAL, shortened

WIDTH = 7.0
"""Inches: a journal's two columns."""

_PIXELS_PER_INCH = 112
_POINTS_PER_PIXEL = 72 / _PIXELS_PER_INCH
_MOST_VECTOR_POINTS = 1000
_INK = "#23272E"
_DASHES: dict[str, Any] = {"solid": "-", "dash": (0, (4, 2)), "dot": (0, (1, 2))}
_CJK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans JP", "Hiragino Sans", "Yu Gothic", "Meiryo", "MS Gothic"),
    *("IPAexGothic", "IPAGothic", "Microsoft YaHei", "PingFang SC", "Malgun Gothic"),
    *("Apple SD Gothic Neo", "Arial Unicode MS", "WenQuanYi Micro Hei", "Droid Sans Fallback"),
)


def image(chart: Drawing, kind: Literal["svg", "png"], dpi: int) -> bytes:
    figure = Figure((WIDTH, chart.height / _PIXELS_PER_INCH), layout="constrained")
    rows, columns = chart.grid
    grid = figure.add_gridspec(rows, columns)
    for position, panel in enumerate(chart.panels):
        axes = figure.add_subplot(grid[divmod(position, columns)])
        _draw(axes, panel, named_rows=position % columns == 0)
        if chart.square:
            axes.set_box_aspect(1)
    if listed := chart.legend():
        labels = [_label(series.label) for series in listed]
        legend = figure.legend(
            [_legend_key(series) for series in listed],
            labels,
            loc="outside upper center",
            ncols=max(1, min(len(labels), 105 // (max(map(len, labels)) + 7))),
            frameon=False,
            prop={"family": _fonts(), "size": 8.5},
        )
        for text in legend.get_texts():
            text.set(parse_math=False, color=_INK)
    out = BytesIO()
    undated = {"Date": None} if kind == "svg" else None
    figure.savefig(out, format=kind, dpi=dpi, metadata=undated, facecolor="white")
    return out.getvalue()


@cache
def _fonts() -> list[str]:
    """Each letter comes from the first font that has it."""
    if not _known_cjk_fonts():
        # Matplotlib lists the fonts once and for all, so it misses any installed since.
        for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
            with suppress(OSError, RuntimeError, ValueError):
                fontManager.addfont(path)
    return ["DejaVu Sans", *_known_cjk_fonts()]


def _known_cjk_fonts() -> list[str]:
    known = {font.name for font in fontManager.ttflist}
    return [name for name in _CJK_FONTS if name in known]


def _printable(text: str) -> str:
    """Without control characters, which no font draws and an SVG file cannot hold."""
    return "".join(each if each.isprintable() or each in "\n\u00a0" else " " for each in text)


def _label(text: str, *most: int) -> str:
    return shortened(_printable(text), *most)


def _lettering(size: float) -> dict[str, Any]:
    return {"parse_math": False, "fontfamily": _fonts(), "fontsize": size, "color": _INK}


def _draw(axes: Axes, panel: Panel, named_rows: bool) -> None:
    axes.set(xscale="log" if panel.x.log else "linear", yscale="log" if panel.y.log else "linear")
    reference: dict[str, Any] = {"color": _INK, "lw": 0.7, "ls": _DASHES["dot"], "zorder": 2.5}
    for at in panel.verticals:
        axes.axvline(at, **reference)
    for at in panel.horizontals:
        axes.axhline(at, **reference)
    if panel.diagonal:
        axes.plot([0, 1], [0, 1], **reference)
    for series in panel.series:
        if isinstance(series, Line):
            _line(axes, series)
        elif isinstance(series, Points):
            _points(axes, series)
        elif isinstance(series, Bars):
            axes.barh(series.y, series.x / series.scale, series.thickness, color=series.colour)
        elif isinstance(series, Boxes):
            _boxes(axes, series)
    if panel.x.hidden and panel.y.hidden:
        axes.set_axis_off()
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(NEUTRAL)
    _scale(axes.xaxis, panel.x)
    if panel.y.rows:
        _rows(axes, panel.y, named_rows)
    else:
        _scale(axes.yaxis, panel.y)
    if panel.x.limits:
        axes.set_xlim(panel.x.limits)
    if panel.y.limits:
        axes.set_ylim(panel.y.limits)
    # Fixing its height spares matplotlib a search for room above the axes.
    axes.set_title(_label(panel.title), loc="left", y=1, **_lettering(9.5))


def _scale(drawn: DrawnAxis, axis: Axis) -> None:
    def number(value: float, _: int) -> str:
        value = round(value, 12) + 0.0
        return (f"{100 * value:.6g}%" if axis.percent else f"{value:,.8g}").replace("-", "−")

    drawn.set_label_text(_label(axis.title, 70), **_lettering(8.5))
    drawn.set_tick_params(labelsize=8, color=NEUTRAL, labelcolor=_INK, length=3)
    drawn.set_minor_locator(NullLocator())
    if axis.grid:
        drawn.grid(color="#E8EAED", linewidth=0.6)
    if axis.ticks is None:
        drawn.set_major_locator(MaxNLocator(axis.tick_count, steps=[1, 2, 5, 10]))
        drawn.set_major_formatter(FuncFormatter(number))
    else:
        drawn.set_ticks(list(axis.ticks), list(axis.ticks.values()), **_lettering(8))


def _rows(axes: Axes, axis: Axis, named: bool) -> None:
    axes.spines["left"].set_visible(False)
    axes.set_ylim(len(axis.rows) - 0.5, -0.5)
    axes.set_yticks([])
    sides = ([(map(shortened, axis.rows), -0.02, "right")] if named else []) + [
        (iter(axis.notes), 1.02, "left")
    ]
    for labels, x, align in sides:
        for row, label in enumerate(labels):
            place = axes.get_yaxis_transform()
            axes.text(
                x, row, _printable(label), transform=place, ha=align, va="center", **_lettering(8)
            )


def _line(axes: Axes, line: Line) -> None:
    shade: dict[str, Any] = {"color": line.colour, "alpha": 0.18, "linewidth": 0}
    shade["step"] = "post" if line.steps else None
    if line.lower is not None and line.upper is not None:
        axes.fill_between(line.x, line.lower, line.upper, **shade)
    if line.filled:
        axes.fill_between(line.x, 0, line.y, **shade)
    steps = "steps-post" if line.steps else "default"
    axes.plot(line.x, line.y, drawstyle=steps, **_line_style(line))


def _points(axes: Axes, points: Points) -> None:
    if points.lower is not None and points.upper is not None:
        ends = points.lower / points.scale, points.upper / points.scale
        axes.hlines(points.y, *ends, color=points.colour, linewidth=1.3)
    x = points.x / points.scale
    if points.opacity is None or not len(x):
        axes.plot(x, points.y, zorder=3, **_point_style(points))
        return
    style: dict[str, Any] = {"color": points.colour, "alpha": np.asarray(points.opacity), "lw": 0}
    area = (points.size * _POINTS_PER_PIXEL) ** 2
    axes.scatter(x, points.y, area, rasterized=len(x) > _MOST_VECTOR_POINTS, **style)


def _boxes(axes: Axes, boxes: Boxes) -> None:
    frame = {"boxstyle": "square,pad=0.6", "fc": "white", "ec": boxes.colour, "lw": 0.8}
    place: dict[str, Any] = {"ha": "center", "va": "center", "ma": "left", "linespacing": 1.3}
    for x, y, text in zip(boxes.x, boxes.y, boxes.details["text"], strict=True):
        axes.text(x, y, _printable(text), bbox=frame, in_layout=False, **place, **_lettering(8))


def _line_style(line: Line) -> dict[str, Any]:
    return {"color": line.colour, "lw": line.width * _POINTS_PER_PIXEL, "ls": _DASHES[line.dash]}


def _point_style(points: Points) -> dict[str, Any]:
    return {
        "color": points.colour,
        "linestyle": "none",
        "marker": "s" if points.square else "o",
        "markersize": points.size * _POINTS_PER_PIXEL,
        "markerfacecolor": "none" if points.hollow else points.colour,
    }


def _legend_key(series: Series) -> Artist:
    if isinstance(series, Line):
        return Line2D([], [], **_line_style(series))
    if isinstance(series, Points):
        return Line2D([], [], **_point_style(series))
    return Patch(color=series.colour)
