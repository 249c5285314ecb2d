"""A figure described once, to be drawn by Plotly on a page and by matplotlib in a file.

Each library is imported when it is first needed, since importing it takes longer than most runs.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from predimp_core.figures.labels import with_short_labels
from predimp_core.figures.marks import Drawing, Panel, Series
from predimp_core.memo import Memo, remembered

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class Chart(Drawing):
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)

    def plotly(self, narrow: bool = False) -> "Figure":
        """`narrow` lays it out for a phone."""
        from predimp_core.figures.interactive import plotly_figure
        from predimp_core.figures.narrow import narrow_figure

        return (narrow_figure if narrow else plotly_figure)(with_short_labels(self))

    def svg(self) -> bytes:
        return self._image("svg", 200)

    def png(self, dpi: int = 300) -> bytes:
        return self._image("png", dpi)

    def to_frame(self) -> pd.DataFrame:
        """The coordinates of everything that is drawn, at full precision."""
        frames = [_coordinates(panel, each) for panel in self.panels for each in panel.series]
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    @remembered
    def _image(self, kind: Literal["svg", "png"], dpi: int) -> bytes:
        """Drawn once, though an archive holds it both by itself and in a report."""
        from predimp_core.figures.static import image

        return image(with_short_labels(self), kind, dpi)


def _coordinates(panel: Panel, series: Series) -> pd.DataFrame:
    y = [panel.y.rows[round(row)] for row in series.y] if panel.y.rows else series.y
    columns: dict[str, Any] = {"panel": panel.title, "series": series.label, "x": series.x, "y": y}
    if series.lower is not None:
        columns |= {"lower": series.lower, "upper": series.upper}
    return pd.DataFrame(columns | dict(series.details))
