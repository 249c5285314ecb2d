"""Figures of how a result's two models perform."""

from dataclasses import replace

import numpy as np

from predimp_core.analysis.calibration import Calibration, calibration
from predimp_core.analysis.clinical import decision_curves, power_curve
from predimp_core.analysis.instability import prediction_instability
from predimp_core.arrays import Array
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import (
    best,
    estimate_label,
    estimate_note,
    is_corrected,
    risk_predictions,
)
from predimp_core.curves.calibration import FEWEST_RISKS
from predimp_core.curves.decision import risk_ceiling
from predimp_core.curves.predictions import by_class
from predimp_core.figures.chart import Chart
from predimp_core.figures.forecasts import (
    SQUARE_HEIGHT,
    Labelled,
    calibration_panel,
    cloud,
    decision_panel,
    distribution_chart,
    distribution_panel,
    highest_risk,
    risk_axis,
    risk_change_chart,
    roc_panel,
)
from predimp_core.figures.marks import Axis, Line, Panel, Points, Series
from predimp_core.figures.theme import MODEL_COLOURS, MODEL_LABELS, NEW, OTHERS, shortened
from predimp_core.indices.auc import auc
from predimp_core.indices.weighted_sample import EVENTS
from predimp_core.resampling.intervals import Estimate
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import fixed

_OWN_CLASS = "Each panel holds one class's patients, and the risk that they were given of it."


def labelled_predictions(result: Result, by_patient: bool = False) -> dict[str, Labelled]:
    """Both models' forecasts for each class; under "" for an outcome of events and non-events."""
    old, new = map(by_class, result.patient_predictions() if by_patient else result.predictions())
    return {
        label: dict(zip(MODEL_LABELS.values(), (old[own], new[own]), strict=True))
        for own, label in result.outcome.curve_labels.items()
    }


def roc_figure(result: Result) -> Chart:
    panels = []
    for label, pair in labelled_predictions(result).items():
        areas = " → ".join(fixed(auc(prediction).item(), 3) for prediction in pair.values())
        panels.append(roc_panel(pair, title=label and f"{shortened(label, 20)}: AUC {areas}"))
    caption = sentences(
        "Each class is set against all the others." if len(panels) > 1 else "",
        "Curves and AUCs are apparent." if result.resampling.refitted else "",
        result.outcome.censoring_note,
    )
    return Chart("ROC curves", caption, panels, 2, SQUARE_HEIGHT if len(panels) == 1 else 340)


def calibration_figure(result: Result) -> Chart:
    found = calibration(result)
    drawn = [_calibration_series(each, result) for each in found]
    if by_class_panels := len(result.outcome.curve_labels) > 1:
        panels = [
            calibration_panel([*drawn[at], *drawn[at + 1]], str(found[at].outcome_class))
            for at in range(0, len(found), 2)
        ]
    else:
        top = max(map(highest_risk, drawn))
        panels = [
            calibration_panel(series, MODEL_LABELS[each.model], top)
            for each, series in zip(found, drawn, strict=True)
        ]
    banded = any(np.isfinite(each.observed.lower).any() for each in found)
    dashed = is_corrected(result) and not by_class_panels
    caption = sentences(
        f"Solid lines are smooth curves{', with pointwise 95% bands' if banded else ''}.",
        estimate_note(result),
        "Dashed lines are apparent." if dashed else "",
        "Circles are groups of patients with similar risks, uncorrected."
        if is_corrected(result)
        else "Circles are groups of patients with similar risks.",
        f"A curve needs {FEWEST_RISKS} distinct risks, none of them exactly 0% or 100%."
        if any(not len(each.predicted) for each in found)
        else "",
        result.outcome.censoring_note,
    )
    return Chart("Calibration", caption, panels, panel_height=350)


def decision_figure(result: Result) -> Chart:
    curves, sample = decision_curves(result), result.predictions()[0].sample
    grid = curves.thresholds
    lines = [
        Line(grid, _shown(getattr(curves, role), result), label, MODEL_COLOURS[role])
        for role, label in MODEL_LABELS.items()
    ]
    marked = [threshold for threshold in result.settings.thresholds if threshold <= grid[-1]]
    both = decision_panel(lines, sample, marked, "Each strategy")
    gain = _banded(grid, curves.gain, result, "New minus old", OTHERS[0])
    difference = Panel(both.x, Axis("Gain in net benefit"), [gain], "Difference", marked, [0])
    caption = sentences(
        estimate_note(result),
        "The band is a pointwise 95% interval." if result.resampling.used else "",
        "Dotted vertical lines mark the chosen thresholds." if marked else "",
        result.outcome.censoring_note,
    )
    return Chart("Decision curves", caption, [both, difference])


def distribution_figure(result: Result) -> Chart:
    pairs = labelled_predictions(result)
    if len(pairs) == 1:
        return replace(distribution_chart(pairs[""]), caption=result.outcome.censoring_note)
    panels = [distribution_panel(pair, EVENTS, label) for label, pair in pairs.items()]
    return Chart("Predicted risks by outcome", _OWN_CLASS, panels, panel_height=290)


def risk_change_figure(result: Result) -> Chart:
    pairs, settings = labelled_predictions(result, by_patient=True), result.settings
    if len(pairs) > 1:
        charts = {label: risk_change_chart(pair) for label, pair in pairs.items()}
        panels = [replace(chart.panels[0], title=label) for label, chart in charts.items()]
        return replace(charts[result.outcome.labels[0]], panels=panels, caption=_OWN_CLASS)
    cutoffs = settings.cutoffs or settings.thresholds
    chart = risk_change_chart(pairs[""], cutoffs=cutoffs)
    caption = sentences(
        chart.caption,
        "Dotted lines mark the chosen cut-offs." if cutoffs else "",
        "Those censored before the horizon are not shown." if result.outcome.censoring_note else "",
    )
    return replace(chart, caption=caption)


def instability_figure(result: Result) -> Chart:
    found = prediction_instability(result)
    top = risk_ceiling(risk_predictions(result, "The instability plot"))
    axes = risk_axis("Risk from the original model", top), risk_axis("Risk after refitting", top)
    panels = []
    for role, each in found.items():
        original = np.broadcast_to(each.risk, each.resampled.shape).ravel()
        series: list[Series] = [cloud(original, each.resampled.ravel(), top)]
        centre, *limits = each.limits()
        label, colour = f"{MODEL_LABELS[role]}: 95% of refitted risks", MODEL_COLOURS[role]
        series += [Line(centre, y, label, colour) for y in limits if len(centre) >= FEWEST_RISKS]
        title = f"{MODEL_LABELS[role]}: mean shift {fixed(100 * each.mean_error, 1)} points"
        panels.append(Panel(*axes, series, title, diagonal=True))
    resamples, patients = found["new"].resampled.shape
    caption = (
        f"The risks of {patients:,} patients, from the models refitted in {resamples:,} bootstrap "
        "resamples. The mean shift is the mean absolute change, in percentage points."
    )
    return Chart("Prediction instability", caption, panels)


def power_figure(result: Result) -> Chart:
    curve = power_curve(result)
    betas = np.array(list(curve))
    values = Estimate(
        *np.array([(v.apparent, v.estimate, v.lower, v.upper) for v in curve.values()]).T
    )
    series: list[Series] = [_banded(betas, values, result, estimate_label(result), NEW)]
    if is_corrected(result):
        series.append(Line(betas, values.apparent, "Apparent", dash="dash", width=1.5))
    shown = np.array([best(value, result) for value in curve.values()])
    series.append(Points(betas, shown, colour=NEW, size=6))
    panel = Panel(Axis("β", (0, 1)), Axis("Power-IDI"), series, horizontals=[0])
    caption = sentences(
        "As β nears 1, Power-IDI nears the NRI at the event rate.",
        "The band is a pointwise 95% interval." if result.resampling.used else "",
        "Where Power-IDI is unstable, it has only an apparent value."
        if any(value.unstable for value in curve.values())
        else "",
    )
    return Chart("Power-IDI across β", caption, [panel], panel_height=290)


def _shown(values: Estimate, result: Result) -> Array:
    return values.estimate if result.resampling.used else values.apparent


def _banded(x: Array, values: Estimate, result: Result, label: str, colour: str) -> Line:
    return Line(x, _shown(values, result), label, colour, values.lower, values.upper)


def _calibration_series(found: Calibration, result: Result) -> list[Series]:
    label, colour = MODEL_LABELS[found.model], MODEL_COLOURS[found.model]
    shared = found.outcome_class is not None
    series: list[Series] = []
    if len(found.predicted):
        line = _banded(found.predicted, found.observed, result, label, colour)
        series.append(replace(line, in_legend=shared))
        if is_corrected(result) and not shared:
            apparent = Line(line.x, found.observed.apparent, f"{label}, apparent", colour)
            series.append(replace(apparent, dash="dash", width=1.3, in_legend=False))
    groups = Points(*found.groups, f"{label}, groups", colour, hollow=True, size=7)
    return [*series, replace(groups, in_legend=shared and not series)]
