"""Risks that come in a column, from a published score or any other model."""

import numpy as np
from scipy.special import logit

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.outcomes.outcome import Outcome
from predimp_core.text.phrases import counted, in_rows, named, number_text, quoted


def supplied_log_odds(column: Column, scale: str | None) -> tuple[Array, tuple[str, ...]]:
    """The column as log-odds, a batch of one, and a note if it was read as percentages."""
    name = quoted(column.name)
    if column.kind != "number":
        raise PredimpError(
            f"Column {name} must hold risks as numbers, but holds {named(column.levels, 3)}."
        )
    _require_within(column, 100)
    certain = 100 if (scale or _plain_scale(column)) == "percent" else 1
    _require_within(column, certain)
    notes = (f"The risks in {name} were read as percentages.",) if certain == 100 else ()
    return logit(column.values / certain)[None], notes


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


def _require_within(column: Column, certain: int) -> None:
    outside = (column.values < 0) | (column.values > certain)
    if outside.any():
        raise PredimpError(
            f"Column {quoted(column.name)} holds {number_text(column.values[outside][0])} "
            f"({in_rows(column.row_numbers[outside])}), which is not a risk between 0 and "
            f"{certain}. Points and log-odds must be turned into risks, or used as a covariate."
        )


def _plain_scale(column: Column) -> str:
    above_one = (column.values > 1).mean()
    named_percent = any(mark in column.name.casefold() for mark in ("%", "percent", "pct"))
    if column.unit == "%" or above_one > 0.5 or (above_one and named_percent):
        return "percent"
    if not above_one and not named_percent:
        return "proportion"
    choices = {"percent": "They are percentages (0 to 100)"}
    if not above_one:
        choices["proportion"] = "They are proportions (0 to 1)"
    top = int(column.values.argmax())
    raise PredimpError(
        f"It is unclear whether the risks in {quoted(column.name)} are percentages: most are below "
        f"1, and the largest is {number_text(column.values[top])} (row {column.row_numbers[top]}). "
        "Say which they are, or correct the file.",
        [Remedy(label, {"risk_scale": {column.name: key}}) for key, label in choices.items()],
    )
