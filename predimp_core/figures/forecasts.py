"""Figures of any labelled forecasts for the same patients.

The first forecast takes the old model's colour and the second the new model's, unless `colours`
gives others by label.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from predimp_core.arrays import Array
from predimp_core.curves.calibration import calibration_curve, calibration_groups
from predimp_core.curves.decision import risk_ceiling, treat_all
from predimp_core.curves.roc import roc_curve
from predimp_core.curves.thinning import CELLS_ACROSS, cloud_points
from predimp_core.figures.chart import Chart
from predimp_core.figures.marks import Axis, Line, Panel, Points, Series
from predimp_core.figures.theme import NEUTRAL, NEW, series_colour
from predimp_core.indices.auc import auc
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import EVENTS, NONEVENTS, WeightedSample
from predimp_core.text.rounding import fixed

Labelled = Mapping[str, RiskPrediction]
Colours = Mapping[str, str] | None
SIDES = {EVENTS: "Events", NONEVENTS: "Non-events"}
SQUARE_HEIGHT = 410
_FAINTEST = 0.07


def risk_axis(title: str, top: float = 1.0) -> Axis:
    return Axis(title, (-0.015 * top, 1.015 * top), percent=True)


def roc_panel(predictions: Labelled, colours: Colours = None, title: str = "") -> Panel:
    """A panel with a title is one of several, whose shared legend cannot give its AUCs."""
    lines = []
    for label, prediction, colour in _coloured(predictions, colours):
        threshold, x, y = roc_curve(prediction).thinned()
        name = label if title else f"{label} (AUC {fixed(auc(prediction).item(), 3)})"
        lines.append(Line(x, y, name, colour, details={"threshold": threshold}))
    axes = risk_axis("False positive rate (1 − specificity)"), risk_axis("Sensitivity")
    return Panel(*axes, lines, title, diagonal=True)


def calibration_chart(predictions: Labelled, colours: Colours = None) -> Chart:
    series: list[Series] = []
    for label, prediction, colour in _coloured(predictions, colours):
        predicted, observed = calibration_curve(prediction)
        if len(predicted):
            series.append(Line(predicted, observed, label, colour))
        series.append(Points(*calibration_groups(prediction), label, colour, size=6))
    caption = "Lines are smoothed; points are groups of patients with similar predicted risks."
    return Chart("Calibration", caption, [calibration_panel(series)], panel_height=SQUARE_HEIGHT)


def calibration_panel(series: Sequence[Series], title: str = "", top: float | None = None) -> Panel:
    top = top or highest_risk(series)
    axes = risk_axis("Predicted risk", top), risk_axis("Observed risk", top)
    return Panel(*axes, series, title, diagonal=True)


def highest_risk(series: Sequence[Series]) -> float:
    values = np.concatenate([values for each in series for values in (each.x, each.y)])
    return float(np.clip(1.1 * np.nanmax(values), 1e-4, 1))


def decision_panel(
    lines: Sequence[Line], sample: WeightedSample, marked: Sequence[float] = (), title: str = ""
) -> Panel:
    grid, rate = lines[0].x, sample.event_rate.item()
    defaults = [
        Line(grid, treat_all(sample, grid).ravel(), "Treat all", dash="dash", width=1.5),
        Line(grid, np.zeros(len(grid)), "Treat none", width=1.5),
    ]
    x = Axis("Risk threshold", (0, float(grid[-1])), percent=True)
    top = np.nanmax([rate, *(value for line in lines for value in line.y)])
    y = Axis("Net benefit", (-0.15 * rate, 1.05 * top))
    return Panel(x, y, [*lines, *defaults], title, verticals=marked)


def risk_change_chart(
    predictions: Labelled, colour: str = NEW, cutoffs: Sequence[float] = ()
) -> Chart:
    """The first forecast's risk against the second's, for events and for non-events."""
    (before, old), (after, new) = predictions.items()
    top = risk_ceiling([old, new])
    axes = risk_axis(f"{before}: risk", top), risk_axis(f"{after}: risk", top)
    panels = []
    for side, title in SIDES.items():
        rows = old.sample.class_weight()[..., side, :].ravel() > 0
        points = cloud(old.risk().ravel()[rows], new.risk().ravel()[rows], top, colour)
        panels.append(Panel(*axes, [points], title, cutoffs, cutoffs, diagonal=True))
    return Chart("Old risk against new risk", "Each point is a patient.", panels)


def cloud(x: Array, y: Array, top: float, colour: str = NEUTRAL, label: str = "") -> Points:
    """Where points are thinned, one takes on the ink of all those that it stands for."""
    kept, count = cloud_points(x, y, top)
    ink = float(np.clip(25 / len(x) ** 0.65, 0.012, 0.7))
    opacity = np.maximum(1 - (1 - ink) ** count, _FAINTEST)
    cell = top / CELLS_ACROSS if len(kept) < len(x) else None
    return Points(
        x[kept],
        y[kept],
        label,
        colour,
        size=5,
        opacity=opacity,
        cell=cell,
        details={"points": count},
    )


def distribution_chart(predictions: Labelled, colours: Colours = None) -> Chart:
    panels = [
        distribution_panel(predictions, side, title, colours) for side, title in SIDES.items()
    ]
    return Chart("Predicted risks by outcome", "", panels, panel_height=290)


def distribution_panel(
    predictions: Labelled, side: int, title: str, colours: Colours = None
) -> Panel:
    top, lines = risk_ceiling(predictions.values()), []
    for label, prediction, colour in _coloured(predictions, colours):
        weight = prediction.sample.class_weight()[..., side, :].ravel()
        patients = np.count_nonzero(weight)
        bins = 10 if patients < 300 else 20 if patients < 3000 else 40
        share, edges = np.histogram(prediction.risk().ravel(), bins, (0, top), weights=weight)
        y = np.r_[share, 0] / weight.sum()
        lines.append(Line(edges, y, label, colour, width=1.8, steps=True, filled=True))
    tallest = 1.08 * max(line.y.max() for line in lines)
    y_axis = Axis("Share of these patients", (0, tallest), percent=True)
    return Panel(risk_axis("Predicted risk", top), y_axis, lines, title)


def _coloured(predictions: Labelled, colours: Colours) -> Iterator[tuple[str, RiskPrediction, str]]:
    for position, (label, prediction) in enumerate(predictions.items()):
        yield label, prediction, (colours or {}).get(label, series_colour(position))
