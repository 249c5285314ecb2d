"""Tables of calibration, clinical use and follow-up."""

from math import isfinite

import numpy as np

from predimp_core.analysis.calibration import calibration
from predimp_core.analysis.clinical import RATES, classification, reclassification
from predimp_core.analysis.estimates import Value
from predimp_core.analysis.result import Result
from predimp_core.analysis.rounding import UNDEFINED, fixed
from predimp_core.analysis.wording import (
    best,
    censoring_note,
    estimate_note,
    horizon_text,
    is_corrected,
    is_nil,
    percent,
    sentences,
)
from predimp_core.curves.survival import kaplan_meier
from predimp_core.figures.performance import follow_up_groups
from predimp_core.figures.theme import MODEL_LABELS
from predimp_core.report.table import INDENT, TextTable
from predimp_core.report.tables import estimate_heading

_COUNTS = ("treated", "true_positives", "false_positives")
_CALIBRATION = {
    "intercept": ("Intercept", "0"),
    "slope": ("Slope", "1"),
    "observed_expected": ("Observed / expected", "1"),
}


def scaled_text(
    value: Value, result: Result, times: float, places: int, signed: bool = False
) -> str:
    """Such as "82.5 (78.1 to 86.9)", for a measure whose scale is known."""
    if is_nil(value):
        return "0"
    numbers = (best(value, result), value.lower, value.upper)
    middle, lower, upper = (fixed(times * number, places, signed) for number in numbers)
    return middle if UNDEFINED in (middle, lower, upper) else f"{middle} ({lower} to {upper})"


def calibration_table(result: Result) -> TextTable:
    both, rows, undefined = is_corrected(result), [], False
    for found in calibration(result):
        rows.append([": ".join(filter(None, (found.outcome_class, MODEL_LABELS[found.model])))])
        for name, (label, ideal) in _CALIBRATION.items():
            value = getattr(found, name)
            undefined |= not isfinite(value.apparent)
            apparent = [fixed(value.apparent, 2)] * both
            rows.append([INDENT + label, ideal, *apparent, scaled_text(value, result, 1, 2)])
    heading = "Cross-validated" if result.resampling.folds and both else estimate_heading(result)
    caption = sentences(
        "The intercept is fitted with the slope held at 1.",
        "A value is undefined (–) where a model's risks are all equal, separate the outcomes "
        "completely, or include exactly 0% or 100%." * undefined,
        censoring_note(result),
    )
    header = ["Measure", "Ideal", *["Apparent"] * both, heading]
    return TextTable("Calibration in numbers", caption, header, rows)


def classification_table(result: Result) -> TextTable:
    rows = []
    for found in classification(result):
        rows.append([f"Acting on risks of {100 * found.threshold:g}% or more"])
        for key, value in found.measures.items():
            times, unit = (100, "%") if key in RATES else (1000, "per 1,000")
            places = 0 if key in _COUNTS and times * (value.upper - value.lower) >= 10 else 1
            own = [scaled_text(v, result, times, places) for v in (value.old, value.new) if v]
            gain = scaled_text(value, result, times, places, signed=True)
            rows.append([f"{INDENT}{value.index.label}, {unit}", *own, gain])
    caption = sentences(
        estimate_note(result),
        "Brackets hold 95% intervals." * bool(result.resampling.used),
        "Net benefit is events found less false alarms times the odds of the threshold.",
        censoring_note(result),
    )
    header = ["Measure", *MODEL_LABELS.values(), "New minus old"]
    return TextTable("Classification at the chosen thresholds", caption, header, rows)


def reclassification_table(result: Result) -> TextTable:
    found, rows = reclassification(result), []
    places = int(bool(censoring_note(result)))
    for name, counts in (("Events", found.events), ("Non-events", found.nonevents)):
        up, down = (
            percent(moved.sum() / counts.sum())
            for moved in (np.triu(counts, 1), np.tril(counts, -1))
        )
        rows.append([f"{name}: {up} move up, {down} move down"])
        rows += [
            [INDENT + category, *(f"{count:,.{places}f}" for count in (*row, row.sum()))]
            for category, row in zip(found.categories, counts, strict=True)
        ]
    header = ["Old model's risk", *(f"New: {category}" for category in found.categories), "Total"]
    caption = sentences(
        "Events should move up, and non-events down.",
        "Counts are apparent." * result.experiment.plan.refits,
        censoring_note(result),
    )
    return TextTable("Reclassification", caption, header, rows)


def follow_up_table(result: Result) -> TextTable:
    outcome, by_model = follow_up_groups(result)
    times = [outcome.horizon / 2, outcome.horizon]

    def row(label: str, chosen: np.ndarray) -> list[str]:
        time = outcome.time[chosen]
        curve = kaplan_meier(time, outcome.observed[chosen])
        risk, lower, upper = map(percent, curve.at(outcome.horizon))
        counts = [len(time), *((time >= each).sum() for each in times)]
        counts += [outcome.classes[chosen].sum(), outcome.censored_early[chosen].sum()]
        shown = risk if UNDEFINED in (lower, upper) else f"{risk} ({lower} to {upper})"
        return [label, *(f"{count:,}" for count in counts), shown]

    rows = [row("All patients", np.ones(result.n, bool))]
    for model, groups in by_model.items():
        rows += [[model], *(row(INDENT + label, chosen) for label, chosen in groups.items())]
    header = ["Group", "Patients", *(f"At risk at {time:g}" for time in times)]
    header += ["Events", "Censored", "Kaplan-Meier risk (95% interval)"]
    caption = (
        f"Events, censoring and risk are those {horizon_text(result)}. "
        "Groups are thirds of each model's predicted risk."
    )
    return TextTable("Follow-up to the horizon", caption, header, rows)
