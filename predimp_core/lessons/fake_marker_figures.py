"""Figures of a fake marker."""

from dataclasses import replace

from predimp_core.comparison.attack import Attack
from predimp_core.comparison.result import Result
from predimp_core.curves.predictions import by_class
from predimp_core.figures.chart import Chart
from predimp_core.figures.forecasts import Labelled, calibration_chart, risk_change_chart, roc_panel
from predimp_core.figures.marks import Line
from predimp_core.figures.theme import FAKE, MODEL_LABELS
from predimp_core.indices.auc import auc
from predimp_core.lessons.fake_marker import Trick
from predimp_core.lessons.figure_parts import lesson_chart, sweep_chart
from predimp_core.lessons.sweep import Sweep
from predimp_core.text.rounding import fixed

_FAKE_LABEL = "Fake marker"


def strength_chart(result: Result, trick: Trick, attack: Attack, sweep: Sweep) -> Chart:
    return sweep_chart(
        "Every index against the attack's strength",
        "Above zero, an index prefers the fake to the old model. Values are apparent. "
        + trick.note,
        sweep,
        trick.strength_label,
        attack.epsilon,
        attack.fake,
        real={key: value.apparent for key, value in attack.real.items()},
    )


def moving_risks_chart(result: Result, trick: Trick, attack: Attack) -> Chart:
    predictions, note = _predictions(result, trick, attack)
    chart = risk_change_chart(predictions, FAKE)
    return lesson_chart(chart.title, f"{chart.caption} {note}", chart.panels)


def curves_chart(result: Result, trick: Trick, attack: Attack) -> Chart:
    predictions, note = _predictions(result, trick, attack)
    colours = {_FAKE_LABEL: FAKE}
    areas = " → ".join(fixed(auc(prediction).item(), 3) for prediction in predictions.values())
    calibration = calibration_chart(predictions, colours)
    roc = roc_panel(predictions, colours, f"ROC curve: AUC {areas}")
    old, fake = roc.series
    assert isinstance(old, Line)
    panels = [
        replace(roc, series=[replace(old, width=4.5), fake]),  # or the fake's curve would hide it
        replace(calibration.panels[0], title=calibration.title),
    ]
    return lesson_chart("ROC and calibration", f"{calibration.caption} {note}", panels)


def _predictions(result: Result, trick: Trick, attack: Attack) -> tuple[Labelled, str]:
    """With several classes, those of the last against the others."""
    old, fake = by_class(result.predictions()[0]), by_class(attack.prediction)
    own, note = max(old), trick.note
    if len(old) > 1:
        note += f" The risk shown is that of {result.outcome.labels[own]}."
    return {MODEL_LABELS["old"]: old[own], _FAKE_LABEL: fake[own]}, note
