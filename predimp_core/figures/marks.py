"""What a figure is made of. All text is plain text, and each renderer sees that it stays so."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from predimp_core.arrays import Array
from predimp_core.figures.theme import NEUTRAL

Dash = Literal["solid", "dash", "dot"]
# Leading digits, and the decades from one tick to the next; from the finest to the coarsest.
_RATIO_TICKS = (((1, 1.5, 2, 3, 5, 7), 1), ((1, 2, 5), 1), ((1,), 1), ((1,), 2), ((1,), 4))


@dataclass(frozen=True)
class Axis:
    """With `rows`, the axis lists them from the top at 0, 1, 2, with `notes` opposite them."""

    title: str = ""
    limits: tuple[float, float] | None = None
    percent: bool = False
    log: bool = False
    ticks: Mapping[float, str] | None = None
    tick_count: int = 6
    grid: bool = True
    rows: Sequence[str] = ()
    notes: Sequence[str] = ()
    hidden: bool = False


@dataclass(frozen=True)
class Series:
    """`lower` and `upper` bound an interval. `details` are further columns for the download."""

    x: Array
    y: Array
    label: str = ""
    colour: str = NEUTRAL
    lower: Array | None = None
    upper: Array | None = None
    in_legend: bool = True
    details: Mapping[str, Array] = field(default_factory=dict)


@dataclass(frozen=True)
class Line(Series):
    """Its interval is a band. A `steps` line holds each y until the next x."""

    dash: Dash = "solid"
    width: float = 2.2
    steps: bool = False
    filled: bool = False


@dataclass(frozen=True)
class Points(Series):
    """Their intervals run along x. Each x is drawn as x / `scale`, for rows of unlike scales.

    With `cell`, each stands for all the points in a square of that side, on a grid from zero.
    """

    hollow: bool = False
    square: bool = False
    size: float = 8
    opacity: Array | None = None
    cell: float | None = None
    scale: Array | float = 1.0


@dataclass(frozen=True)
class Bars(Series):
    """Horizontal, from zero to x / `scale`."""

    thickness: float = 0.34
    scale: Array | float = 1.0


@dataclass(frozen=True)
class Boxes(Series):
    """Framed lines of text, centred on each point. `details["text"]` holds them."""


@dataclass(frozen=True)
class Panel:
    """`verticals` and `horizontals` are reference lines; `diagonal` adds the line y = x."""

    x: Axis
    y: Axis
    series: Sequence[Series]
    title: str = ""
    verticals: Sequence[float] = ()
    horizontals: Sequence[float] = ()
    diagonal: bool = False


@dataclass(frozen=True)
class Drawing:
    """`title` and `caption` go beside the drawing, not in it. Heights are in pixels."""

    title: str
    caption: str
    panels: Sequence[Panel]
    columns: int = 2
    panel_height: int = 340

    @property
    def grid(self) -> tuple[int, int]:
        columns = min(self.columns, len(self.panels))
        return -(-len(self.panels) // columns), columns

    @property
    def height(self) -> int:
        return self.grid[0] * self.panel_height + 40

    @property
    def square(self) -> bool:
        return len(self.panels) == 1 and self.panels[0].diagonal

    def legend(self) -> list[Series]:
        """The first series of each label."""
        first: dict[str, Series] = {}
        for series in (each for panel in self.panels for each in panel.series):
            if series.label and series.in_legend:
                first.setdefault(series.label, series)
        return list(first.values())


def log_ticks(low: float, high: float) -> dict[float, str]:
    """Round values for an axis of ratios, few enough to read."""
    if high < 2 * low:
        steps = np.multiply.outer(10.0 ** np.arange(-12, 13), (1, 2, 5)).ravel()
        step = steps[np.searchsorted(steps, (high - low) / 7)]
        values = np.arange(np.ceil(low / step), high / step) * step
    else:
        for leading, stride in _RATIO_TICKS:
            values = np.multiply.outer(10.0 ** np.arange(-12, 13, stride), leading).ravel()
            if len(values := values[(values >= low) & (values <= high)]) <= 8:
                break
    return {round(value, 14): f"{value:g}" for value in values.tolist()}
