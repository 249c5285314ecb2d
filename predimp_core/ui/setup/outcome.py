"""The second step: what is predicted."""

from functools import partial

import streamlit as st

from predimp_core.data.options import Needs
from predimp_core.data.review import ColumnReview, looks_like_time
from predimp_core.data.table import Table
from predimp_core.errors import Remedy
from predimp_core.outcomes.column import MAX_CLASSES, plain_event
from predimp_core.outcomes.kinds import DEFAULT_KIND, KINDS
from predimp_core.text.phrases import counted, listed, quoted
from predimp_core.ui.controls import bound, choice_error, finding, one_for, pick_one, setting
from predimp_core.ui.jobs import in_background
from predimp_core.ui.setup.data import reviewed
from predimp_core.ui.setup.review import reference_level, short
from predimp_core.ui.text import caption, notice
from predimp_core.ui.workspace import workspace


def choose_outcome(table: Table) -> None:
    choices = workspace().choices
    st.radio(
        "Kind of outcome",
        list(KINDS),
        format_func=lambda key: KINDS[key].label,
        horizontal=True,
        **bound("kind", choices.kind, partial(setattr, choices, "kind")),
    )
    first, second = st.columns(2)
    with first:
        name = pick_one(
            "Outcome column", table.names, "outcome", choices.get("outcome"), _set_outcome
        )
    for column in reviewed(table, [name], "outcome") if name else ():
        if column.error is not None:
            choice_error(column.error, "outcome")
        elif not 0 < column.distinct <= MAX_CLASSES:
            notice(
                f"{quoted(name)} has {counted(column.distinct, 'different value')}. Choose a "
                "column that says what happened to each patient.",
                "caution",
            )
        else:
            with first:
                caption(_tally(column))
            with second:
                _event_or_reference(column)
            if choices.outcome_type is DEFAULT_KIND:
                _suggest_another_kind(table, column)
    if choices.offers(Needs.FOLLOW_UP):
        _follow_up(table)


def _set_outcome(name: str | None) -> None:
    choices = workspace().choices
    choices.set("outcome", name)
    choices.set("event", None)
    for model in ("old", "new"):
        choices.set_member(model, name, False)


def _tally(column: ColumnReview) -> str:
    counts = dict(zip(map(quoted, column.bars), column.counts, strict=True))
    counts["missing"] = column.missing
    return " · ".join(f"{label} in {counted(n, 'row')}" for label, n in counts.items() if n)


def _event_or_reference(column: ColumnReview) -> None:
    choices = workspace().choices
    if choices.offers(Needs.CLASSES):
        reference_level("Class that the others are compared with", column, "reference_class")
        return
    pick_one(
        "Value that counts as the event",
        column.levels,
        "event",
        choices.get("event", plain_event(column.levels)),
        partial(choices.set, "event"),
    )


def _suggest_another_kind(table: Table, column: ColumnReview) -> None:
    choices = workspace().choices
    if column.distinct > 2:
        text = f"{quoted(column.name)} has {column.distinct} values: {listed(column.levels)}."
        remedy = Remedy("Analyse as several classes", {"multicategory": True})
    else:
        times = in_background("data/times", table, lambda _: looks_like_time(table), "Looking")
        taken = choices.covariates
        if not (time := next((name for name in times or () if name not in taken), None)):
            return
        text = (
            f"{quoted(time)} looks like a follow-up time. If patients were followed for different "
            "lengths of time, a yes/no analysis can mislead."
        )
        remedy = Remedy("Analyse as follow-up", {"time": time})
    finding(text, "neutral", [remedy], "kind", choices.apply)


def _follow_up(table: Table) -> None:
    first, second = st.columns(2)
    with first:
        name = one_for(
            "time",
            "Follow-up time column",
            table.names,
            help="The time to the event, or to the last contact for patients without it.",
        )
        for time in reviewed(table, [name], "time") if name else ():
            if time.median is not None and time.maximum is not None:
                caption(f"Median {short(time.median)}, longest {short(time.maximum)}")
    second.number_input(
        "Predict the risk by this time",
        min_value=0.0,
        value=None,
        step=1.0,
        format="%g",
        placeholder="In the unit of the time column",
        help="The horizon. For five-year risk, 5 if times are in years, or 1826 if in days.",
        **setting("horizon"),
    )
