"""One new patient's risk under the old and the new model."""

from math import floor, log10

import streamlit as st

from predimp_core.analysis.prediction import Covariate, covariates, predict_patient
from predimp_core.comparison.result import Result
from predimp_core.errors import PredimpError
from predimp_core.figures.theme import MODEL_LABELS
from predimp_core.text.phrases import listed, quoted
from predimp_core.text.rounding import percent
from predimp_core.ui.controls import many_viewed, number_viewed, view
from predimp_core.ui.result.exhibits import computed
from predimp_core.ui.sheet import show_rows
from predimp_core.ui.text import caption, literal, notice

_MOST_INPUTS = 60
_ACROSS = 3


def calculator(result: Result) -> None:
    if (known := computed("covariates", lambda _: covariates(result))) is None:
        return
    asked = list(known.values())
    if len(asked) > _MOST_INPUTS:
        names = many_viewed(
            "asked", "Covariates to enter", list(known), max_selections=_MOST_INPUTS
        )
        asked = [known[name] for name in names]
    values = {name: each.typical for name, each in known.items()}
    for start in range(0, len(asked), _ACROSS):
        for place, covariate in zip(st.columns(_ACROSS), asked[start:], strict=False):
            with place:
                values[covariate.name] = _ask(covariate)
    try:
        found = predict_patient(result, values)
    except PredimpError:
        notice(_beyond_the_data(asked, values), "error")
        return
    rows = [
        [result.outcome.predicted(label), *map(risk_text, (found.old[label], found.new[label]))]
        for label in found.old
    ]
    with st.container(key="patient_risks"):
        show_rows(["This patient's risk of", *MODEL_LABELS.values()], rows, (1, 2))
    for caution in found.cautions:
        notice(caution, "caution")
    caption(
        "Each value starts at its median or commonest level. The risks illustrate the models; "
        "they are not validated for decisions about a patient."
    )


def _beyond_the_data(asked: list[Covariate], values: dict[str, float | str]) -> str:
    """The models' own words for a value with no logarithm are about the rows of a file."""
    ranges = [
        f"{quoted(each.name)} runs from {each.low:g} to {each.high:g}"
        for each in asked
        if not (each.levels or each.low <= float(values[each.name]) <= each.high)
    ]
    return f"The models give no risk for these values. In your data, {listed(ranges)}."


def _ask(covariate: Covariate) -> float | str:
    # With the typical value in the key, another study's entry is not taken for this one's.
    label, key = literal(covariate.name), f"patient_{covariate.name}_{covariate.typical}"
    if levels := covariate.levels:
        return st.selectbox(label, levels, **view(key, str(covariate.typical), levels))
    typical = float(f"{covariate.typical:.12g}")  # or a median shows as 71.30000000000001
    return number_viewed(key, label, typical)


def risk_text(risk: float) -> str:
    """With two significant digits of the risk and of its complement, so that rare ones differ."""
    nearest = min(risk, 1 - risk)
    if nearest < 1e-6:
        return "under 0.0001%" if risk < 0.5 else "over 99.9999%"
    return percent(risk, max(1, -1 - floor(log10(nearest))))
