"""The tables that answer a reviewer's first questions: how good, how strong and how sure."""

from predimp_core.analysis.calibration import calibration
from predimp_core.analysis.concordance import concordance
from predimp_core.analysis.marker_effects import MOST_MARKERS, marker_effects
from predimp_core.analysis.robustness import Robustness
from predimp_core.analysis.shifted_interval import (
    MAIN_INDICES,
    has_shifted_intervals,
    shifted_intervals,
)
from predimp_core.comparison.cuts import at_cut
from predimp_core.comparison.effects import Coefficient
from predimp_core.comparison.estimates import Value
from predimp_core.comparison.result import Result
from predimp_core.comparison.verdict import Verdict, error_share
from predimp_core.comparison.wording import (
    VERDICT_LABELS,
    apparent_text,
    estimate_note,
    gains_note,
    is_corrected,
    value_text,
)
from predimp_core.data.options import Needs
from predimp_core.errors import PredimpError
from predimp_core.figures.theme import MODEL_LABELS
from predimp_core.report.table import TextTable
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import fixed, interval_text, limit_text, p_text, ratio_text

EFFECTS_IN_WORDS = 4


def summary_table(result: Result) -> TextTable:
    rows, shown = [], {key: result.indices[key] for key in MAIN_INDICES}
    if result.offers(Needs.FOLLOW_UP):
        shown = {"delta_auc": shown["delta_auc"], **concordance(result)} | shown
    for key, gain in shown.items():
        assert gain.old and gain.new
        name = gain.index.measure_label
        if key == "delta_auc" and is_corrected(result):
            own = (apparent_text(each, False) for each in (gain.old, gain.new))
            rows.append([f"{name}, apparent", *own, apparent_text(gain)])
        own = (value_text(each, result, False) for each in (gain.old, gain.new))
        if key == "odds_idi":
            name = f"{name} (its gain is odds-IDI)"
        rows.append([str(name), *own, "Unstable" if gain.unstable else value_text(gain, result)])
    if result.has_risks and result.offers(Needs.RISK):
        for part in ("slope", "intercept"):
            own = (value_text(getattr(x, part), result, False) for x in calibration(result))
            where = f", for {at_cut(result).outcome.subject}" if result.outcome.cuts else ""
            rows.append([f"Calibration {part}{where}", *own, ""])
    caption = sentences(
        "Brackets hold 95% intervals." if result.resampling.used else "",
        estimate_note(result),
        "Harrell's C covers all of follow-up; the other measures are at the horizon."
        if "harrell_c" in shown
        else "",
        gains_note([shown]),
        result.outcome.indices_note,
    )
    header = ["Measure", *MODEL_LABELS.values(), "Gain"]
    return TextTable("The two models and the gain", caption, header, rows)


def shifted_table(result: Result) -> TextTable:
    if not has_shifted_intervals(result):
        raise PredimpError("The location-shifted interval needs two models that were refitted.")
    rows = [
        [result.indices[key].index.label, interval_text(result.indices[key]), interval_text(value)]
        for key, value in shifted_intervals(result).items()
    ]
    caption = "The location-shifted interval is the percentile interval less the mean optimism."
    header = ["Index", "As reported", "Location-shifted"]
    return TextTable("95% intervals by two methods", caption, header, rows)


def effect_label(effect: Coefficient, result: Result) -> str:
    """With the unit that the author gave."""
    (name,), label = effect.term.columns, effect.term.label
    if unit := result.settings.measured_in.get(name):
        label = label.replace(name, f"{name} ({unit})", 1)
    if effect.term.kind == "number" and effect.term.label == name:
        label += ", per unit"
    return label if effect.outcome_class is None else f"{effect.outcome_class}: {label}"


def marker_table(result: Result) -> TextTable:
    if not (effects := marker_effects(result)):
        raise PredimpError(
            f"Unadjusted effects need up to {MOST_MARKERS} added covariates that do not interact, "
            "and a fitting method that gives intervals."
        )
    rows = [
        [
            effect_label(pair.adjusted, result),
            *(cell for c in pair for cell in (ratio_text(*c.ratio), p_text(c.p, named=False))),
        ]
        for pair in effects
    ]
    header = ["Marker", "Unadjusted (95% interval)", "p, unadjusted"]
    header += ["Adjusted (95% interval)", "p, adjusted"]
    caption = sentences(
        "Adjusted ratios allow for every other covariate of the new model.",
        "Both allow for the centres." if result.settings.centre else "",
        "A marker with a spline has the ratio of its upper to its lower quartile, and a p for its "
        "whole curve."
        if any(pair.adjusted.term.kind == "quartiles" for pair in effects)
        else "",
    )
    return TextTable(f"{result.outcome.ratio_label}s of the added markers", caption, header, rows)


def robustness_table(found: Robustness) -> TextTable:
    def cells(share: Value, verdict: Verdict | None) -> tuple[str, str]:
        fall = Value(*(100 * x for x in (share.apparent, share.estimate, share.lower, share.upper)))
        text = fixed(fall.estimate, 1)
        if fall.upper > fall.lower:
            text += f" ({limit_text(fall.lower, 1)} to {limit_text(fall.upper, 1)})"
        return text, VERDICT_LABELS[verdict]

    rows = [["As analysed", *cells(error_share(found.gain), found.verdict), ""]]
    for each in found.checks:
        label = f"{each.label} ({each.detail})" if each.detail else each.label
        size = "" if each.holds else found.standings[each.holds]
        rows.append([label, *cells(each.share, each.verdict), size])
    measure = str(found.gain.index.measure_label).replace("Log", "log")
    header = ["Check", f"Fall in {measure}, % (95% interval)", "Verdict", "Size of the gain"]
    notes = (f"{each.label}: {each.note}" for each in found.checks if each.note)
    caption = sentences(found.sentence, *notes)
    table = TextTable("The gain under other choices", caption, header, rows, (0, 2, 3))
    return table if any(row[-1] for row in rows) else table.without(header[-1])
