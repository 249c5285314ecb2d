"""Tables of calibration and clinical use."""

from math import isfinite

import numpy as np

from predimp_core.analysis.calibration import calibration
from predimp_core.analysis.clinical import (
    COUNTED,
    classification,
    count_text,
    reclassification,
)
from predimp_core.comparison.estimates import Value
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import best, estimate_note, is_corrected, is_nil
from predimp_core.figures.theme import MODEL_LABELS
from predimp_core.indices.threshold import RATES
from predimp_core.report.table import INDENT, TextTable
from predimp_core.report.tables import estimate_heading
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import UNDEFINED, fixed, percent

_MOST_CROSSED = 10  # categories; more would not fit across a page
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
            apparent = [fixed(value.apparent, 2)] if both else []
            rows.append([INDENT + label, ideal, *apparent, scaled_text(value, result, 1, 2)])
    heading = "Cross-validated" if result.resampling.folds and both else estimate_heading(result)
    caption = sentences(
        "The intercept is fitted with the slope held at 1.",
        "A value is undefined (–) where a model's risks are all equal, separate the outcomes "
        "completely, or include exactly 0% or 100%."
        if undefined
        else "",
        result.outcome.censoring_note,
    )
    header = ["Measure", "Ideal", *(["Apparent"] if both else []), heading]
    return TextTable("Calibration in numbers", caption, header, rows)


def classification_table(result: Result) -> TextTable:
    rows = []
    expected = "expected " if is_corrected(result) else ""
    for found in classification(result):
        rows.append([f"Acting on risks of {100 * found.threshold:g}% or more"])
        for key, value in found.measures.items():
            if key in COUNTED:
                old, new = found.counts[key]
                label = f"{INDENT}{value.index.label}, counted in these {result.n:,} patients"
                change = count_text(round(new - old, 6), signed=True)
                rows.append([label, count_text(old), count_text(new), change])
            times, unit = (100, "%") if key in RATES else (1000, "per 1,000")
            places = 0 if key in COUNTED and times * (value.upper - value.lower) >= 10 else 1
            own = [scaled_text(v, result, times, places) for v in (value.old, value.new) if v]
            gain = scaled_text(value, result, times, places, signed=True)
            rows.append([f"{INDENT}{value.index.label}, {expected}{unit}", *own, gain])
    caption = sentences(
        "Counted rows can be checked against the patients' risks. The models were fitted to these "
        "patients, which flatters them; expected rows allow for that, and are for new patients."
        if expected
        else estimate_note(result),
        "Brackets hold 95% intervals." if result.resampling.used else "",
        "Net benefit is events found less false alarms times the odds of the threshold.",
        result.outcome.censoring_note,
    )
    header = ["Measure", *MODEL_LABELS.values(), "New minus old"]
    return TextTable("Classification at the chosen thresholds", caption, header, rows)


def reclassification_table(result: Result) -> TextTable:
    found, rows = reclassification(result), []
    crossed = len(found.categories) <= _MOST_CROSSED
    places = int(bool(result.outcome.censoring_note))
    for name, counts in (("Events", found.events), ("Non-events", found.nonevents)):
        up, down = (
            percent(moved.sum() / counts.sum())
            for moved in (np.triu(counts, 1), np.tril(counts, -1))
        )
        rows.append([f"{name}: {up} move up, {down} move down"])
        if not crossed:
            moves = np.tril(counts, -1), np.diag(np.diag(counts)), np.triu(counts, 1)
            counts = np.column_stack([each.sum(axis=1) for each in moves])
        rows += [
            [INDENT + category, *(f"{count:,.{places}f}" for count in (*row, row.sum()))]
            for category, row in zip(found.categories, counts, strict=True)
        ]
    columns = found.categories if crossed else ["lower", "the same", "higher"]
    header = ["Old model's risk", *(f"New: {column}" for column in columns), "Total"]
    caption = sentences(
        "Events should move up, and non-events down.",
        "Counts are apparent." if result.resampling.refitted else "",
        result.outcome.censoring_note,
    )
    return TextTable("Reclassification", caption, header, rows)
