"""The calibration curves, each above the spread of the risks that it judges."""

from dataclasses import replace

import numpy as np

from predimp_core.comparison.result import Result
from predimp_core.figures.chart import Chart
from predimp_core.figures.marks import Line, Panel
from predimp_core.figures.performance import calibration_figure, labelled_predictions
from predimp_core.figures.theme import series_colour
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.text.phrases import sentences

_DEPTH = 0.16  # of the panel's height
_BINS = 40


def calibration_with_spread(result: Result) -> Chart:
    chart = calibration_figure(result)
    pairs = [list(enumerate(pair.values())) for pair in labelled_predictions(result).values()]
    # One event has a panel for each model; several classes have one for each class.
    shown = pairs if len(pairs) > 1 else [[each] for each in pairs[0]]
    panels = [_with_spread(*each) for each in zip(chart.panels, shown, strict=True)]
    caption = sentences(chart.caption, "Below zero hangs a histogram of the predicted risks.")
    return replace(chart, panels=panels, caption=caption)


def _with_spread(panel: Panel, predictions: list[tuple[int, RiskPrediction]]) -> Panel:
    assert panel.y.limits is not None
    top, lines = panel.y.limits[1], []
    for position, prediction in predictions:
        risk, weight = prediction.risk().ravel(), prediction.sample.weight.ravel()
        counts, edges = np.histogram(np.minimum(risk, top), _BINS, (0, top), weights=weight)
        depth = -_DEPTH * top * np.r_[counts, 0] / counts.max()
        share = {"share": np.r_[counts, 0] / counts.sum()}
        line = Line(edges, depth, "Predicted risks", series_colour(position), details=share)
        lines.append(replace(line, in_legend=False, width=1, steps=True, filled=True))
    steps = np.multiply.outer(10.0 ** np.arange(-6, 1), (1, 2, 5)).ravel()
    ticks = np.arange(0, top, steps[np.searchsorted(steps, top / 6)]).tolist()
    limits = -1.1 * _DEPTH * top, top
    y = replace(panel.y, limits=limits, ticks={at: f"{100 * at:.6g}%" for at in ticks})
    return replace(panel, y=y, series=[*lines, *panel.series])
