"""Figures of separation and of rare events."""

import numpy as np

from predimp_core.figures.chart import Chart
from predimp_core.figures.marks import Axis, Bars, Line, Panel, Series, log_ticks
from predimp_core.figures.theme import FAKE, NEUTRAL, NEW, OLD
from predimp_core.lessons.figure_parts import dot, lesson_chart
from predimp_core.lessons.rare_events import FITS, Accuracy
from predimp_core.lessons.separation import TableFit
from predimp_core.models.profile import Z_95
from predimp_core.text.rounding import fixed, percent_text


def likelihood_chart(fit: TableFit) -> Chart:
    ratios, limits = np.exp(fit.log_ratios), np.exp([fit.lower, fit.upper])
    cut = np.full(2, np.exp(-(Z_95**2) / 2))
    series: list[Series] = [
        Line(ratios, fit.likelihood, "Likelihood", OLD, width=3),
        Line(ratios, fit.penalised, "With Firth's penalty", NEW, width=3),
        Line(limits, cut, "Firth's 95% interval", NEW, dash="dash"),
        dot(np.exp(fit.firth), 1, NEW),
    ]
    if np.isfinite(fit.ml):
        series.append(dot(np.exp(fit.ml), 1, OLD))
    span = float(ratios[0]), float(ratios[-1])
    x = Axis("Odds ratio, group A to group B (log scale)", span, log=True, ticks=log_ticks(*span))
    y = Axis("Share of the curve's highest value", (0, 1.05), percent=True)
    caption = "At each odds ratio, the intercept takes its best value. Dots mark the maxima."
    return lesson_chart("The likelihood", caption, [Panel(x, y, series, verticals=[1])])


def accuracy_chart(accuracy: Accuracy) -> Chart:
    rows, labels = np.arange(len(FITS)), Axis(rows=[fit.label for fit in FITS])
    panels = []
    for column, quantity in enumerate(accuracy.quantities):
        unit, scale = ("Percentage points", 100) if column else ("Log-odds", 1)
        error = scale * accuracy.error[:, column]
        series = [
            Bars(np.round(scale * accuracy.bias[:, column], 5), rows - 0.18, "Bias", FAKE),
            Bars(error, rows + 0.18, "Root mean squared error", NEUTRAL),
        ]
        truth = accuracy.truth[column]
        title = f"{quantity}: {percent_text(truth) if column else fixed(truth, 2)}"
        panels.append(Panel(Axis(unit), labels, series, title, verticals=[0]))
    caption = (
        "Titles give the true values. Exact, from every table that the study could produce. ML's "
        "log-odds count only where no cell is empty; its risks, the observed shares, always count."
    )
    if accuracy.one_outcome >= 0.0005:
        caption += (
            f" In {percent_text(accuracy.one_outcome)} of studies all patients have one outcome; "
            "FLIC and FLAC are then treated like ML."
        )
    return lesson_chart("Bias and error of each method", caption, panels)
