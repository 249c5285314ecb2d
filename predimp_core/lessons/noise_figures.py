"""Figures of markers that are pure noise."""

import numpy as np

from predimp_core.arrays import Array
from predimp_core.comparison.result import Result
from predimp_core.figures.chart import Chart
from predimp_core.figures.estimates import indices_chart
from predimp_core.figures.marks import Axis, Line, Panel
from predimp_core.figures.theme import FAKE, NEUTRAL, NEW
from predimp_core.indices.auc import DELTA_AUC
from predimp_core.lessons.figure_parts import lesson_chart
from predimp_core.lessons.noise import RESAMPLES, SMOOTH_INDICES, NullStudies

_SHARE = "Share of studies"
_BINS = 20


def one_study_chart(result: Result) -> Chart:
    chart = indices_chart(result)
    caption = f"Fitted by {result.settings.fitting_method.label}, with {RESAMPLES} resamples."
    return lesson_chart(chart.title, f"{chart.caption} {caption}", chart.panels)


def optimism_chart(studies: NullStudies) -> Chart:
    panels: list[Panel] = []
    for index in SMOOTH_INDICES:
        apparent, true = studies.values[index.key], studies.values[f"{index.key}/population"]
        edges = _edges(np.quantile(np.abs(apparent), 0.98) * 1.3)
        series = [
            _histogram(apparent, edges, "On the fitting data", FAKE),
            _histogram(true, edges, "In new patients", NEW),
        ]
        y = Axis("" if panels else _SHARE, percent=True)
        panels.append(Panel(Axis("Gain from noise"), y, series, index.label, verticals=[0]))
    caption = "Fitted by maximum likelihood. The outermost bars hold everything beyond them."
    return lesson_chart("Apparent and true gains", caption, panels)


def delong_chart(studies: NullStudies) -> Chart:
    delta, se = studies.values[DELTA_AUC.key], studies.delong_se
    edges = _edges(max(3.5 * se, np.quantile(delta, 0.995)), 2 * _BINS)
    x = np.linspace(edges[0], edges[-1], 201)
    normal = np.exp(-((x / se) ** 2) / 2) / (se * np.sqrt(2 * np.pi)) * (edges[1] - edges[0])
    series = [
        _histogram(delta, edges, "What ΔAUC really does", FAKE),
        Line(x, normal, "What DeLong's test assumes", NEUTRAL, width=3),
    ]
    panel = Panel(Axis("ΔAUC from noise"), Axis(_SHARE, percent=True), series, verticals=[0])
    caption = (
        "Fitted by maximum likelihood, and scored on the fitting data. The curve's spread is the "
        "root mean square of the studies' DeLong standard errors."
    )
    return lesson_chart("ΔAUC under the null hypothesis", caption, [panel])


def _edges(reach: float, each_side: int = _BINS) -> Array:
    return np.linspace(-reach, reach, 2 * each_side + 1)


def _histogram(values: Array, edges: Array, label: str, colour: str) -> Line:
    share = np.histogram(np.clip(values, edges[0], edges[-1]), edges)[0] / len(values)
    return Line(edges, np.r_[share, 0], label, colour, width=1.8, steps=True, filled=True)
