"""Phrases about a result that figures, tables and the report share."""

from collections.abc import Iterable, Mapping
from math import isfinite

from predimp_core.comparison.estimates import IndexValue, Value
from predimp_core.comparison.result import Result
from predimp_core.errors import PredimpError
from predimp_core.indices.catalogue import HEADLINE_INDICES
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import UNDEFINED, decimals, fixed, interval_text

VERDICT_LABELS = {
    "improved": "Improved",
    "worse": "Worse",
    "informative": "Gain uncertain",
    "no_evidence": "No evidence",
    None: "No verdict",
}
UNSTABLE_NOTE = "An unstable gain hangs on a few extreme patients, and has no estimate or interval."


def risk_predictions(result: Result, tool: str) -> tuple[RiskPrediction, RiskPrediction]:
    """The old and the new prediction, for a `tool` that needs events and non-events."""
    old, new = result.predictions()
    if not (isinstance(old, RiskPrediction) and isinstance(new, RiskPrediction)):
        raise PredimpError(f"{tool} does not apply to {result.outcome.description}.")
    return old, new


def is_corrected(result: Result) -> bool:
    """Whether the estimates differ from the apparent values."""
    return result.resampling.refitted and result.resampling.used > 0


def estimate_label(result: Result) -> str:
    """What the best available value is called."""
    if not result.resampling.refitted:
        return "Estimate"
    if not result.resampling.used:
        return "Apparent"
    return "Cross-validated" if result.resampling.folds else "Corrected"


def estimate_note(result: Result) -> str:
    """A sentence that says what the best available values are."""
    return {
        "Estimate": "The risks are scored as they stand, with no correction for optimism.",
        "Apparent": "Values are apparent: with no resamples, they are not corrected for optimism.",
        "Cross-validated": "Values are cross-validated.",
        "Corrected": "Values are corrected for optimism.",
    }[estimate_label(result)]


def best(value: Value, result: Result) -> float:
    """The estimate, or the apparent value if no resamples were drawn."""
    return value.estimate if result.resampling.used else value.apparent


def is_nil(value: Value) -> bool:
    """Whether a gain is exactly zero, so that an interval would only feign precision."""
    return value.apparent == value.estimate == value.lower == value.upper == 0


def value_text(value: Value, result: Result, signed: bool = True) -> str:
    """Such as "+0.012 (+0.003 to +0.021)"."""
    if is_nil(value):
        return "0"
    number, limits = best(value, result), interval_text(value, signed)
    if not isfinite(number):
        return UNDEFINED
    text = fixed(number, decimals(value) if limits != UNDEFINED else _places(value), signed)
    return text if limits == UNDEFINED else f"{text} ({limits})"


def apparent_text(value: Value, signed: bool = True) -> str:
    return fixed(value.apparent, _places(value), signed)


def compared_keys(rows: Iterable[Mapping[str, IndexValue]]) -> list[str]:
    """The indices to set side by side. The Brier gain joins them where it decides a verdict."""
    scored, keys = [indices for indices in rows if indices], list(HEADLINE_INDICES)
    ruled = any(indices["log_loss"].unstable for indices in scored)
    if ruled and all("brier" in indices for indices in scored):
        keys.insert(keys.index("log_loss") + 1, "brier")
    return keys


def gains_note(rows: Iterable[Mapping[str, IndexValue]]) -> str:
    """Why some of these gains have no interval."""
    scored = [indices for indices in rows if indices]
    return sentences(
        UNSTABLE_NOTE
        if any(value.unstable for indices in scored for value in indices.values())
        else "",
        "Where the log-loss gain is unstable, the Brier gain decides the verdict."
        if any(indices["log_loss"].unstable and "brier" in indices for indices in scored)
        else "",
        "Gains of exactly 0 come from two fits that give every patient the same risk."
        if any(is_nil(indices["log_loss"]) for indices in scored)
        else "",
    )


def _places(value: Value) -> int:
    """With no interval to go by, a measure such as an AUC keeps three decimals."""
    return decimals(value) if value.upper > value.lower else max(decimals(value), 3)
