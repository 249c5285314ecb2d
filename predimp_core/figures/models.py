"""Figures of the fitted shapes, and of comparisons that are set side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from predimp_core.analysis.gain_by_cut import gain_by_cut
from predimp_core.analysis.method_comparison import MethodComparison
from predimp_core.analysis.screening import Screening
from predimp_core.analysis.shape import Shape, fitted_shape
from predimp_core.analysis.subgroups import subgroups
from predimp_core.comparison.estimates import IndexValue, Value
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import compared_keys, estimate_note
from predimp_core.errors import PredimpError
from predimp_core.figures.chart import Chart
from predimp_core.figures.estimates import apparent_points, interval_points, ratio_axis, rows_height
from predimp_core.figures.marks import Axis, Line, Panel, Points
from predimp_core.figures.theme import MODEL_COLOURS, MODEL_LABELS, NEW, OTHERS, shortened
from predimp_core.text.phrases import listed, sentences
from predimp_core.text.rounding import p_text, significant

_MOST_CANDIDATES = 30
_MOST_SHAPES = 12
_WIDEST_RATIO = 12.0  # on the log scale
_UNSTABLE_NOTE = (
    "An unstable gain is drawn hollow, at its apparent value, which tends to flatter it."
)


def shape_chart(shape: Shape, colour: str = NEW) -> Chart:
    held = [
        f"{name} = {value if isinstance(value, str) else significant(value)}"
        for name, value in shape.held.items()
    ]
    caption = sentences(
        _shape_note([shape]), f"The other covariates are held at {listed(held)}." if held else ""
    )
    return Chart(f"Fitted shape of {shape.column}", caption, [_shape_panel(shape, colour)])


def splines_of(result: Result) -> dict[str, str]:
    """Each covariate that is a spline, and the later of the models that hold it."""
    return {
        name: role
        for role, model in result.models.items()
        for name, coding in model.design.codings.items()
        if coding.knots
    }


def shapes_figure(result: Result) -> Chart:
    splines = splines_of(result)
    if not splines:
        raise PredimpError('Neither model has a spline. Ask for one with "splines".')
    shapes, panels = [], []
    markers_first = sorted(splines, key=lambda name: name in result.settings.old)
    for name, role in ((name, splines[name]) for name in markers_first[:_MOST_SHAPES]):
        shapes.append(fitted_shape(result, name, role))
        panels.append(_shape_panel(shapes[-1], MODEL_COLOURS[role], MODEL_LABELS[role]))
    left_out = (
        f"These are the first {len(shapes)} of {len(splines)}."
        if len(shapes) < len(splines)
        else ""
    )
    caption = sentences(_shape_note(shapes), left_out)
    return Chart("Fitted shapes of the splines", caption, panels, panel_height=310)


def subgroups_figure(result: Result, column: str | None = None) -> Chart:
    groups = subgroups(result, column)
    rows = [("All patients", result.indices), *((each.label, each.indices) for each in groups)]
    caption = sentences(
        estimate_note(result),
        "Lines are 95% intervals." if result.resampling.used else "",
        "A group in which an outcome does not occur is blank."
        if any(not group.indices for group in groups)
        else "",
    )
    return _side_by_side(f"Gain by {column or result.settings.subgroup}", caption, rows)


def cuts_figure(result: Result) -> Chart:
    found = gain_by_cut(result)
    rows = [("Whole scale", result.indices), *((each.label, each.indices) for each in found)]
    caption = sentences(
        estimate_note(result),
        "Lines are 95% intervals." if result.resampling.used else "",
        result.outcome.indices_note,
    )
    return _side_by_side("Gain at each cut of the scale", caption, rows)


def methods_chart(comparison: MethodComparison) -> Chart:
    rows = [(variant.label, variant.indices) for variant in comparison.variants]
    return _side_by_side("Gain under each fitting method", comparison.sentence, rows)


def screening_chart(screening: Screening) -> Chart:
    tried = [each for each in screening.candidates if not each.problem]
    shown = tried[:_MOST_CANDIDATES]
    notes = [
        f"adjusted {p_text(each.adjusted_p)}" if np.isfinite(each.adjusted_p) else ""
        for each in shown
    ]
    rows = Axis(rows=[each.label for each in shown], notes=notes)
    points = _gains([each.indices["log_loss"] for each in shown])
    panel = Panel(Axis("Log-loss gain over the old model"), rows, points, verticals=[0])
    caption = sentences(
        f"The best {len(shown)} are shown." if len(shown) < len(tried) else "",
        screening.sentence,
        f"{_UNSTABLE_NOTE} It is ranked by that value too."
        if any(each.indices["log_loss"].unstable for each in shown)
        else "",
    )
    return Chart("Candidate markers, ranked", caption, [panel], 1, rows_height(len(shown)) + 20)


def _gains(values: Sequence[Value]) -> list[Points]:
    """A value with no estimate is drawn hollow, at its apparent value."""
    lacking = [Value(np.nan) if np.isfinite(value.estimate) else value for value in values]
    series = interval_points(values, "Estimate"), apparent_points(lacking)
    drawn = [points for points in series if np.isfinite(points.x).any()]
    return [replace(points, in_legend=points.hollow) for points in drawn]


def _side_by_side(
    title: str, caption: str, rows: Sequence[tuple[str, Mapping[str, IndexValue]]]
) -> Chart:
    names, panels = Axis(rows=[label for label, _ in rows]), []
    scored = next(indices for _, indices in rows if indices)
    unstable = False
    for key in compared_keys(indices for _, indices in rows):
        points = _gains([indices.get(key, Value(np.nan)) for _, indices in rows])
        unstable |= any(indices[key].unstable for _, indices in rows if indices)
        panels.append(Panel(Axis(scored[key].index.label, tick_count=3), names, points, "", [0]))
    caption = sentences(caption, _UNSTABLE_NOTE if unstable else "")
    return Chart(title, caption, panels, len(panels), rows_height(len(rows)) + 10)


def _shape_panel(shape: Shape, colour: str, title: str = "") -> Panel:
    lines = []
    for position, curve in enumerate(shape.curves):
        logs = np.clip([curve.log_ratio, curve.lower, curve.upper], -_WIDEST_RATIO, _WIDEST_RATIO)
        ratio, lower, upper = np.exp(logs)
        ink = OTHERS[position % len(OTHERS)] if curve.label else colour
        details = {"risk": curve.risk}
        lines.append(Line(shape.values, ratio, curve.label, ink, lower, upper, details=details))
    y = ratio_axis(
        shape.ratio_label, [v for line in lines for v in (line.y, line.lower, line.upper)]
    )
    x = Axis(shortened(shape.column), (float(shape.values.min()), float(shape.values.max())))
    return Panel(x, y, lines, title, verticals=shape.knots, horizontals=[1])


def _shape_note(shapes: Sequence[Shape]) -> str:
    references = listed([f"{shape.column} = {shape.reference:.4g}" for shape in shapes], 12)
    banded = any(np.isfinite(curve.lower).any() for shape in shapes for curve in shape.curves)
    return sentences(
        f"Ratios are against the median ({references}).",
        "Bands are pointwise 95% intervals." if banded else "",
        "Dotted vertical lines are knots." if any(shape.knots for shape in shapes) else "",
    )
