"""Risks that come in a column, from a published score or any other model."""

import numpy as np
from scipy.special import logit

from predimp_core.arrays import Array
from predimp_core.comparison.settings import Settings
from predimp_core.data import formulas
from predimp_core.data.column import Column
from predimp_core.design.supplied import as_risks, certainty
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.outcomes.outcome import Outcome
from predimp_core.text.phrases import counted, in_rows, named, number_text, quoted


def scale_of(column: Column, settings: Settings) -> str:
    """As the settings give it, or else as the values plainly show it."""
    if column.kind != "number":
        raise PredimpError(
            f"Column {quoted(column.name)} must hold risks as numbers, but holds "
            f"{named(column.levels, 3)}."
        )
    if (scale := settings.risk_scale.get(column.name)) == "points":
        if settings.ready_made:
            raise PredimpError(
                f"{quoted(column.name)} holds points, which cannot be scored as they stand.",
                [as_scores(settings)],
            )
        return scale
    _require_within(column, 100, settings)
    found = scale or _plain_scale(column, settings)
    _require_within(column, certainty(found), settings)
    return found


def scale_notes(name: str, scale: str) -> tuple[str, ...]:
    percent = [f"The risks in {quoted(name)} were read as percentages."]
    survival = [f"{quoted(name)} was read as the chance of not having the event."]
    return (
        *(percent if certainty(scale) == 100 else ()),
        *(survival if "survival" in scale else ()),
    )


def supplied_log_odds(column: Column, scale: str) -> Array:
    """As a batch of one."""
    return logit(as_risks(column.values, scale))[None]


def as_scores(settings: Settings) -> Remedy:
    """Lets a regression on these patients turn the supplied columns into risks."""
    if settings.score is not None:
        return Remedy("They are points or ratios", {"risk_scale": {settings.score: "points"}})
    models = {"old": [settings.old_risk], "new": [settings.new_risk]}
    dropped = dict.fromkeys(["old_risk", "new_risk", "risk_scale"])
    return Remedy("Use them as scores, and recalibrate", dropped | models)


def said_to_be_percent(column: Column) -> bool:
    marks = ("%", "percent", "pct")
    return column.unit == "%" or any(mark in column.name.casefold() for mark in marks)


def certainty_cautions(column: Column, log_odds: Array, outcome: Outcome) -> list[Caution]:
    """An account of risks of exactly 0 or 1. Nothing is clipped."""
    certain = np.isinf(log_odds[0]) & outcome.known
    wrong = certain & ((log_odds[0] > 0) != outcome.classes)
    if not certain.any():
        return []
    text = (
        f"{quoted(column.name)} gives {counted(int(certain.sum()), 'patient')} a risk of exactly "
        "0% or 100%, which leaves its calibration intercept, slope and curve undefined."
    )
    if wrong.any():
        text += (
            f" In {in_rows(np.sort(column.row_numbers[wrong]))} the opposite happened, so its log "
            "loss and odds loss are infinite: odds-IDI and the log-loss gain are undefined, and "
            "there is no verdict."
        )
    return [
        Caution(
            f"{text} If the risks were rounded, export them with more decimals.",
            withholds_verdict=bool(wrong.any()),
        )
    ]


def _require_within(column: Column, certain: int, settings: Settings) -> None:
    outside = (column.values < 0) | (column.values > certain)
    if outside.any():
        raise PredimpError(
            f"Column {quoted(column.name)} holds {number_text(column.values[outside][0])} "
            f"({in_rows(column.row_numbers[outside])}), which is not a risk between 0 and "
            f"{certain}. Points and log-odds must be turned into risks, or used as a covariate.",
            [*_fillers(column, outside), as_scores(settings)],
        )


def _fillers(column: Column, odd: Array) -> list[Remedy]:
    """One or two values, such as -1, where the risk could not be worked out."""
    values, others = np.unique(column.values[odd]), np.unique(column.values[~odd])
    few = 0 < len(values) <= 2 and len(others) > 2 * len(values)
    return [column.as_missing([number_text(each) for each in values])] if few else []


def _plain_scale(column: Column, settings: Settings) -> str:
    above_one = (column.values > 1).mean()
    named_percent = said_to_be_percent(column)
    if column.unit == "%" or above_one > 0.5 or (above_one and named_percent):
        return "percent"
    if not above_one and not named_percent:
        return "proportion"
    choices = {"percent": "They are percentages (0 to 100)"}
    if not above_one:
        choices["proportion"] = "They are proportions (0 to 1)"
    remedies = [Remedy(label, {"risk_scale": {column.name: key}}) for key, label in choices.items()]
    if above_one:
        others = _fillers(column, column.values > 2) or _percentages_among_proportions(column)
        remedies = [*others, *remedies, as_scores(settings)]
    top = int(column.values.argmax())
    raise PredimpError(
        f"It is unclear whether the risks in {quoted(column.name)} are percentages: most are below "
        f"1, and the largest is {number_text(column.values[top])} (row {column.row_numbers[top]}). "
        "Say which they are, or correct the file.",
        remedies,
    )


def _percentages_among_proportions(column: Column) -> list[Remedy]:
    high, name = column.values > 1, formulas.name(column.name)
    if np.median(column.values[high]) < 30 * np.median(column.values[~high]):
        return []
    divided = f"{name} / 100 if {name} > 1 else {name}"
    return [column.recoding("Divide those above 1 by 100", divided)]
