"""The second step: what is predicted."""

from functools import partial

import streamlit as st

from predimp_core.data.labels import looks_like_date
from predimp_core.data.options import Needs
from predimp_core.data.review import ColumnReview, looks_like_time
from predimp_core.data.table import Table
from predimp_core.errors import Remedy
from predimp_core.outcomes.column import MAX_CLASSES, plain_event
from predimp_core.outcomes.kinds import DEFAULT_KIND, KINDS
from predimp_core.outcomes.layouts import split_time
from predimp_core.outcomes.status import evident_event
from predimp_core.text.phrases import counted, listed, named, quoted
from predimp_core.ui.controls import bound, choice_error, finding, pick_one
from predimp_core.ui.jobs import in_background
from predimp_core.ui.setup.data import reviewed
from predimp_core.ui.setup.follow_up import ask_about_other_values, ask_about_time
from predimp_core.ui.setup.ordered import (
    AS_ORDERED,
    ask_about_order,
    ask_for_a_clinical_cut,
    offer_ordered_levels,
)
from predimp_core.ui.setup.review import reference_level, short
from predimp_core.ui.text import caption, notice
from predimp_core.ui.workspace import workspace

_AS_FOLLOW_UP = "Analyse as follow-up"
_ROWS_GLANCED_AT = 20


def choose_outcome(table: Table) -> None:
    choices = workspace().choices
    st.radio(
        "Kind of outcome",
        [key for key, kind in KINDS.items() if kind.refines is None],
        format_func=lambda key: KINDS[key].label,
        horizontal=True,
        **bound(
            "kind", choices.outcome_type.refines or choices.kind, partial(setattr, choices, "kind")
        ),
    )
    first, second = st.columns(2)
    with first:
        name = pick_one(
            "Outcome column", table.names, "outcome", choices.get("outcome"), _set_outcome
        )
    for column in reviewed(table, [name], "outcome") if name else ():
        if column.error is not None:
            choice_error(column.error, "outcome")
        elif choices.offers(Needs.ORDER) and column.distinct:
            with first:
                caption(_tally(column) if column.distinct <= MAX_CLASSES else _range(column))
            with second:
                ask_about_order(column)
        elif _is_measured(column) and choices.outcome_type is DEFAULT_KIND:
            with first:
                caption(_range(column))
            with second:
                ask_for_a_clinical_cut()
            offer_ordered_levels(column)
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
                ask_about_other_values(column)
    if choices.offers(Needs.FOLLOW_UP):
        ask_about_time(table)


def _set_outcome(name: str | None) -> None:
    choices = workspace().choices
    choices.set("outcome", name)
    for meaning in ("event", "competing", "censored", "unrecorded_competing", "order", "cut"):
        choices.set(meaning, None)


def _tally(column: ColumnReview) -> str:
    counts = dict(zip(map(quoted, column.bars), column.counts, strict=True))
    counts["missing"] = column.missing
    return " · ".join(f"{label} in {counted(n, 'row')}" for label, n in counts.items() if n)


def _is_measured(column: ColumnReview) -> bool:
    return column.kind == "number" and column.distinct > MAX_CLASSES


def _range(column: ColumnReview) -> str:
    if column.minimum is None or column.median is None or column.maximum is None:
        return counted(column.distinct, "different value")
    return f"From {short(column.minimum)} to {short(column.maximum)}, median {short(column.median)}"


def _event_or_reference(column: ColumnReview) -> None:
    choices = workspace().choices
    if choices.offers(Needs.CLASSES):
        reference_level("Class that the others are compared with", column, "reference_class")
        return
    timed = choices.offers(Needs.FOLLOW_UP)
    usual = evident_event(column.name, column.levels) if timed else plain_event(column.levels)
    is_scale = column.kind == "number" and column.distinct > 2 and not timed
    pick_one(
        "Value that counts as the event",
        [*column.levels, *(f"≥ {level}" for level in column.levels[1:-1] if is_scale)],
        "event",
        choices.get("event", usual),
        partial(choices.set, "event"),
    )


def _suggest_another_kind(table: Table, column: ColumnReview) -> None:
    choices = workspace().choices
    texts, remedies = [], []
    if column.distinct > 2:
        texts.append(
            f"{quoted(column.name)} has {column.distinct} values: {listed(column.levels)}."
        )
        remedies.append(Remedy("Analyse as several classes", {"multicategory": True}))
        remedies.append(AS_ORDERED)
    times = in_background("data/times", table, lambda _: looks_like_time(table), "Looking")
    if time := next((name for name in times or () if name not in choices.covariates), None):
        texts.append(
            f"{quoted(time)} looks like a follow-up time. If patients were followed for different "
            "lengths of time, an analysis that ignores this can mislead."
        )
        asked = (table, time, column.name, choices.cells)
        split = in_background("data/split", asked, lambda _: split_time(*asked), "Looking")
        changes = split.remedies[0].changes if split else {"time": time}
        remedies.append(Remedy(_AS_FOLLOW_UP, changes))
    elif len(dates := _date_columns(table)) > 1:
        texts.append(f"{named(dates, 4)} are dates, which may say how long patients were followed.")
        remedies.append(Remedy(_AS_FOLLOW_UP, {"dates": [None, None]}))
    if texts:
        finding(" ".join(texts), "neutral", remedies, "kind", choices.apply)


def _date_columns(table: Table) -> list[str]:
    """Judged by the first rows, so that a large file is not read for a suggestion."""

    def work(_: object) -> list[str]:
        first_rows = table.preview(_ROWS_GLANCED_AT)
        return [name for name in table.names if any(map(looks_like_date, first_rows[name]))]

    return in_background("data/dates", table, work, "Looking") or []
