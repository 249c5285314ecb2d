"""Tables of calibration and clinical use."""

from collections.abc import Mapping
from math import isfinite

import numpy as np

from predimp_core.analysis.calibration import calibration
from predimp_core.analysis.clinical import COUNTED, classification, reclassification
from predimp_core.analysis.patient_risks import is_weighted
from predimp_core.comparison.estimates import IndexValue, Value
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import best, estimate_note, is_corrected, is_nil
from predimp_core.figures.theme import MODEL_LABELS
from predimp_core.indices.threshold import RATES
from predimp_core.report.table import INDENT, TextTable
from predimp_core.report.tables import estimate_heading
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import UNDEFINED, fixed, percent

_MOST_CROSSED = 10  # categories; more would not fit across a page
_DECIDING = ("true_positives", "false_positives", "net_benefit")
_SIDES = ("Measure", *MODEL_LABELS.values(), "New minus old")
_NET_BENEFIT = "Net benefit is events found less false alarms times the odds of the threshold."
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


def decisions_table(result: Result) -> TextTable:
    """The few rows that a decision needs."""
    rows = []
    for found in classification(result):
        rows.append([_acting(found.threshold)])
        rows += [_estimated(found.measures, key, result) for key in _DECIDING]
    caption = sentences(_NET_BENEFIT, _brackets(result), estimate_note(result))
    return TextTable("What changes for 1,000 patients", caption, _SIDES, rows)


def classification_table(result: Result) -> TextTable:
    rows = []
    for found in classification(result):
        rows.append([_acting(found.threshold)])
        for key, value in found.measures.items():
            if key in COUNTED:
                old, new = found.counts[key]
                label = f"{INDENT}{value.index.label}, counted in these {result.size}"
                rows.append([label, f"{old:,}", f"{new:,}", fixed(new - old, 0, signed=True)])
            rows.append(_estimated(found.measures, key, result))
    caption = sentences(
        "Counted rows have no weight or correction, and can be checked against the patients' "
        "risks.",
        "" if result.outcome.known.all() else "A censored patient is no event or false alarm.",
        "The other rows are weighted." if is_weighted(result) else "",
        "Expected rows are for new patients." if is_corrected(result) else estimate_note(result),
        _brackets(result),
        _NET_BENEFIT,
    )
    return TextTable("Classification at the chosen thresholds", caption, _SIDES, rows)


def _acting(threshold: float) -> str:
    return f"Acting on risks of {100 * threshold:g}% or more"


def _brackets(result: Result) -> str:
    return "Brackets hold 95% intervals." if result.resampling.used else ""


def _estimated(measures: Mapping[str, IndexValue], key: str, result: Result) -> list[str]:
    value = measures[key]
    times, unit = (100, "%") if key in RATES else (1000, "per 1,000")
    places = 0 if key in COUNTED and times * (value.upper - value.lower) >= 10 else 1
    own = [scaled_text(each, result, times, places) for each in (value.old, value.new) if each]
    label = f"{INDENT}{value.index.label}, {'expected ' if is_corrected(result) else ''}{unit}"
    return [label, *own, scaled_text(value, result, times, places, signed=True)]


def reclassification_table(result: Result) -> TextTable:
    found, rows = reclassification(result), []
    crossed = len(found.categories) <= _MOST_CROSSED
    places = int(is_weighted(result))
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
        "Numbers are sums of weights, and not counts." if places else "",
        "Nothing is corrected for optimism." if result.resampling.refitted else "",
        result.outcome.censoring_note,
    )
    return TextTable("Reclassification", caption, header, rows)
