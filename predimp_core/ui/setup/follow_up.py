"""The questions about follow-up: what each status means, the times, and the horizon."""

from functools import partial

import streamlit as st

from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import prepare_study
from predimp_core.data.dates import DAYS_IN
from predimp_core.data.options import ColumnOptions, ValidationOptions
from predimp_core.data.review import ColumnReview
from predimp_core.data.table import Table
from predimp_core.errors import Caution
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.time_units import UNITS, unit_in_name
from predimp_core.ui.controls import (
    bound,
    choice_error,
    finding,
    many_for,
    number_for,
    one_for,
    pick_one,
    setting,
)
from predimp_core.ui.jobs import in_background
from predimp_core.ui.setup.data import reviewed
from predimp_core.ui.setup.review import short
from predimp_core.ui.text import caption
from predimp_core.ui.workspace import workspace

_CENSORING = {
    "modelled": "May depend on the covariates (recommended)",
    "independent": "Is unrelated to them",
}
_FITTED_TO = {"horizon": "Follow-up until the time predicted (recommended)", "all": "All follow-up"}


def ask_about_other_values(status: ColumnReview) -> None:
    """What the status means beside the event, or whether it leaves a competing event out."""
    choices = workspace().choices
    if status.distinct <= 2 and not (choices.get("competing") or choices.get("censored")):
        st.radio(
            "Can something else, such as death from another cause, prevent the event?",
            (False, True),
            format_func=lambda yes: "Yes" if yes else "No",
            horizontal=True,
            **setting("unrecorded_competing", False),
        )
        return
    others = [level for level in status.levels if level != choices.get("event")]
    first, second = st.columns(2)
    with first:
        many_for("censored", "Values for patients who could still have the event", others)
    with second:
        many_for("competing", "Values that prevent the event, such as another death", others)


def ask_about_time(table: Table) -> None:
    choices = workspace().choices
    first, second = st.columns(2)
    with first:
        unit = _dates(table) if choices.get("dates") else _time(table)
    with second, st.container(horizontal=True):
        number_for("horizon", "Predict the risk within", placeholder="Such as 5")
        store = partial(choices.set, "horizon_unit")
        shown = choices.get("horizon_unit", unit)
        pick_one(
            "Unit", list(DAYS_IN), "horizon_unit", shown, store, placeholder="As in the column"
        )
    with st.expander("Dates, late entry and dropout", key="follow_up_open"):
        _rarer_questions(table)
    with st.container():
        _raise_questions()


def _time(table: Table) -> str | None:
    """Returns the times' unit, if it is known."""
    choices = workspace().choices
    name = pick_one(
        "Follow-up time column",
        table.names,
        "time",
        choices.get("time"),
        _set_time,
        help="The time to the event, or to the last contact for patients without it.",
    )
    for time in reviewed(table, [name], "time") if name else ():
        if time.kind == "date":
            label = "These are dates: choose the date to count from"
            st.button(label, key="to_dates", on_click=_use_dates, args=(True,))
        elif time.minimum is not None and time.maximum is not None:
            caption(f"Shortest {short(time.minimum)}, longest {short(time.maximum)}")
    named = name and unit_in_name(name)
    if choices.get("time_unit") or (name and not named and choices.get("horizon_unit")):
        one_for("time_unit", "Unit of that column", list(UNITS))
    return choices.get("time_unit", named)


def _set_time(name: str | None) -> None:
    workspace().choices.set("time", name)
    workspace().choices.set("time_unit", None)


def _use_dates(wanted: bool) -> None:
    choices = workspace().choices
    choices.set("dates", [None, choices.get("time")] if wanted else None)
    _set_time(None)


def _dates(table: Table) -> str:
    choices = workspace().choices

    def store(at: int, name: str | None) -> None:
        pair = list(choices.get("dates"))
        pair[at] = name
        choices.set("dates", pair)

    labels = ("Date on which follow-up starts", "Date of the event or the last contact")
    for at, (label, name) in enumerate(zip(labels, choices.get("dates"), strict=True)):
        pick_one(label, table.names, f"dates_{at}", name, partial(store, at))
    return "days"


def _rarer_questions(table: Table) -> None:
    dated = bool(workspace().choices.get("dates"))
    st.checkbox("My file has two dates in place of a time", **bound("dated", dated, _use_dates))
    first, second = st.columns(2)
    with first:
        one_for(
            "entry",
            "Time of entry, if some patients came under observation late",
            table.names,
            help="On the scale of the follow-up time: the age at entry, if that is an age.",
        )
    second.radio(
        "How long a patient was followed",
        list(_CENSORING),
        format_func=_CENSORING.__getitem__,
        **setting("censoring", "modelled"),
    )
    second.radio(
        "Fit the models to",
        list(_FITTED_TO),
        format_func=_FITTED_TO.__getitem__,
        **setting("fit_to", "horizon"),
    )


def _raise_questions() -> None:
    """Those that the run would raise about the follow-up, beside the controls that answer them."""
    choices, table = workspace().choices, workspace().table
    about = OutcomeOptions.model_fields.keys() | ColumnOptions.model_fields.keys()
    about -= ValidationOptions.model_fields.keys()
    values = {name: value for name, value in choices.shown().items() if name in about}
    timed = values.get("time") or all(values.get("dates", [None]))
    if table is None or not (timed and values.get("outcome") and values.get("horizon")):
        return
    cautions = in_background(
        "data/follow_up",
        (table, values),
        lambda _: _cautions(table, Settings.of(values)),
        "Looking at the follow-up",
        show_error=lambda error: choice_error(error, "follow_up"),
    )
    for number, caution in enumerate(cautions or ()):
        finding(caution.text, "caution", caution.remedies, f"follow_up_{number}", choices.apply)


def _cautions(table: Table, settings: Settings) -> list[Caution]:
    study = prepare_study(table, settings, None)
    own = {caution.text for caution in study.scored.cautions}
    return [caution for caution in study.cautions if caution.text in own]
