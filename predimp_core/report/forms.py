"""How the numbers entered the models, in words."""

from collections.abc import Iterator, Mapping
from math import isfinite

from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import Settings
from predimp_core.design.shapes import EVENTS_PER_TERM, NONLINEARITY_LEVEL, SKEWED, STRAGGLERS
from predimp_core.design.terms import Coding
from predimp_core.errors import PredimpError
from predimp_core.outcomes.wording import Cite
from predimp_core.report.table import TextTable
from predimp_core.text.phrases import counted, listed, number_text, quoted
from predimp_core.text.rounding import significant

_MOST_NAMES = 30


def form_text(coding: Coding) -> str:
    """Such as "Curve (3 knots) of the logarithm; values above 8.2 held there"."""
    if coding.levels:
        return counted(len(coding.levels), "category", "categories")
    if coding.form.supplied:
        return f"Its {coding.form.supplied.words}"
    text = "Logarithm" if coding.form.log else "Straight line"
    if coding.knots:
        text = f"Curve ({len(coding.knots)} knots)" + (
            " of the logarithm" if coding.form.log else ""
        )
    return f"{text}; values {held_values(coding)} held there" if held_values(coding) else text


def codings_of(result: Result) -> dict[str, Coding]:
    return {name: c for design in result.designs for name, c in design.codings.items()}


def forms_table(result: Result) -> TextTable:
    codings = codings_of(result)
    rows = [
        [name, form_text(coding), _chosen_by(name, coding, result.settings)]
        for name, coding in codings.items()
        if not coding.levels
    ]
    if not rows:
        raise PredimpError("Neither model holds a number, so there are no forms to show.")
    caption = form_rule(result)
    header = ["Covariate", "Form", "Chosen by"]
    return TextTable("How the numbers entered the models", caption, header, rows, (0, 1, 2))


def _chosen_by(name: str, coding: Coding, settings: Settings) -> str:
    if coding.form.supplied:
        return "The published score"
    if settings.pins(name) or settings.shape == "linear":
        return "The settings"
    return "The rule" if coding.form.automatic else "The rule: too few values for a curve"


def form_sentences(codings: Mapping[str, Coding], cite: Cite) -> Iterator[str]:
    if logs := [
        quoted(name) + (f" + {number_text(coding.shift)}" if coding.shift else "")
        for name, coding in codings.items()
        if coding.form.log
    ]:
        yield f"We took the logarithm of {listed(logs, _MOST_NAMES)}."
    if held := [
        f"{quoted(name)} {held_values(c)}" for name, c in codings.items() if held_values(c)
    ]:
        yield f"Values of {listed(held, _MOST_NAMES)} were set to that limit."
    if splines := [f"{quoted(n)} ({len(c.knots)} knots)" for n, c in codings.items() if c.knots]:
        bent = listed(splines, _MOST_NAMES)
        yield f"We used restricted cubic splines{cite('splines')} for {bent}."


def held_values(coding: Coding) -> str:
    """Such as "above 8.2"; empty if the number has no bounds."""
    ends = zip(("below", "above"), coding.form.bounds, strict=True)
    return " or ".join(f"{side} {significant(end, 4)}" for side, end in ends if isfinite(end))


def form_rule(result: Result) -> str:
    """Empty if it chose no form."""
    if not any(coding.form.automatic for coding in codings_of(result).values()):
        return ""
    return (
        "Where we did not set a number's form, a rule that does not look at who had the outcome "
        f"chose it: the logarithm if its skewness exceeded {SKEWED:g} and that lessened it; a "
        f"bound on up to {STRAGGLERS:.0%} of values far beyond the rest; and a spline, with 3 "
        f"knots if that left {EVENTS_PER_TERM[3]} events for each term, or for covariates of both "
        f"models 4 knots if that left {EVENTS_PER_TERM[4]}. Where the method has a test, a marker "
        "then kept its spline only if its nonlinear term had "
        f"p < {NONLINEARITY_LEVEL:g}, a choice that was repeated in each resample."
    )
