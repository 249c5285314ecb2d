"""The fourth step: what no file can tell about a study. The usual answers are chosen already."""

from functools import partial

import streamlit as st

from predimp_core.data.table import Table
from predimp_core.errors import PredimpError
from predimp_core.text.phrases import listed
from predimp_core.ui.controls import bound, many_for, number_box, one_for
from predimp_core.ui.setup.models import free_columns
from predimp_core.ui.setup.visits import ask_for_landmark
from predimp_core.ui.text import caption
from predimp_core.ui.workspace import workspace

_CHOSEN = {
    "cohort": "A cohort, whatever their outcome",
    "case_control": "Cases and controls",
    "matched": "Cases with matched controls",
    "weights": "A weighted sample, such as a case-cohort",
}
# Each setting's label, its help, and what is said of it while it is folded away.
_ROWS = {
    "patient": (
        "Patients have several rows, named in",
        "Such as visits, eyes or lesions.",
        "repeated patients by",
    ),
    "centre": (
        "Patients come from the centres in",
        "Each centre gets its own baseline risk.",
        "a baseline for each",
    ),
    "count": (
        "Each row stands for as many patients as",
        "For a table of frequencies.",
        "rows counted by",
    ),
}


def describe_study(table: Table) -> None:
    choices, names = workspace().choices, free_columns(table)
    first, second = st.columns(2)
    with first:
        st.selectbox(
            "How were the patients chosen?",
            list(_CHOSEN),
            format_func=_CHOSEN.__getitem__,
            **bound("sampled", choices.sampled, partial(setattr, choices, "sampled")),
        )
        _follow_on(names)
    with second:
        supplied = [choices.get("old_risk")] if choices.published_score else []
        if choices.ready_made:
            supplied = [choices.get("old_risk"), choices.get("new_risk")]
        many_for(
            "known_later",
            "Was anything known only after the time of prediction?",
            [*filter(None, supplied), *([] if choices.ready_made else choices.covariates)],
            placeholder="No, all was known by then",
            help="Such as a treatment or a complication during follow-up, or a peak value.",
        )
        late = choices.get("known_later") or choices.get("landmark") is not None
        if late and table.visits is None:
            ask_for_landmark(table, "Time by which it was known for everybody", "Such as 90")
    offered = {k: v for k, v in _ROWS.items() if k != "centre" or not choices.ready_made}
    with st.expander("Repeated patients, centres or counts"):
        for place, (name, (label, hint, _)) in zip(
            st.columns(len(offered)), offered.items(), strict=True
        ):
            with place:
                one_for(name, label, names, placeholder="No", help=hint)
    if used := [
        f"{said} {choices.get(name)}" for name, (*_, said) in offered.items() if choices.get(name)
    ]:
        caption(f"In use: {listed(used)}.")


def _follow_on(names: list[str]) -> None:
    choices = workspace().choices
    if choices.sampled == "case_control":
        share = choices.get("prevalence")
        number_box(
            "Of 100 patients in the population, how many have the event?",
            "prevalence",
            None if share is None else round(100 * share, 10),
            _set_prevalence,
            unit="%",
            placeholder="Not known",
            help="Without it, there are no risks, calibration or net benefit.",
        )
    elif choices.sampled == "matched":
        one_for("matched", "Column that names each matched set", names)
    elif choices.sampled == "weights":
        hint = "How many patients each one stands for: 1 over the chance of having been sampled."
        one_for("weights", "Column of sampling weights", names, help=hint)


def _set_prevalence(percent: float | None) -> None:
    if percent is not None and not 0 < percent < 100:
        raise PredimpError("Type a number between 0 and 100.")
    workspace().choices.set("prevalence", None if percent is None else round(percent / 100, 12))
