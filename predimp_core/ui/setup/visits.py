"""Several rows a patient, and the time at which the prediction is made."""

from functools import partial

import streamlit as st

from predimp_core.data.table import Table
from predimp_core.errors import PredimpError
from predimp_core.outcomes.landmark import landmark_unit
from predimp_core.ui.controls import number_box, one_for, pick_many, setting
from predimp_core.ui.text import caption, literal
from predimp_core.ui.workspace import workspace

JOINING = ("join_rows", "join_order", "join_keep", "join_all", "look_back")
_KEPT = {
    "first": "Where the rows differ, use the first value of",
    "last": "Where the rows differ, use the last value of",
    "any": "Known from the start, whichever visit has it",
}


def ask_about_joining(table: Table) -> None:
    choices, names = workspace().choices, table.as_read.names
    first, second = st.columns(2)
    with first:
        identifier = one_for("join_rows", "Join the rows that share this identifier", names)
    if identifier is None:
        caption("For visits, or exports such as REDCap's, where a patient has several rows.")
        return
    with second:
        found = table.visits.name if table.visits else "As in the file"
        one_for("join_order", "Time or date that orders them", names, placeholder=found)
    kept = choices.get("join_keep", {})

    def store(end: str, chosen: list[str]) -> None:
        others = {name: each for name, each in kept.items() if each != end}
        choices.set("join_keep", others | dict.fromkeys(chosen, end))

    ends = [end for end in _KEPT if end != "any" or table.visits or end in kept.values()]
    for place, end in zip(st.columns(len(ends)), ends, strict=True):
        with place:
            chosen = [name for name, each in kept.items() if each == end]
            hint = "Ask me if it matters"
            pick_many(
                _KEPT[end], names, f"join_{end}", chosen, partial(store, end), placeholder=hint
            )
    if table.visits or choices.get("join_all"):
        st.checkbox("Every row was recorded before the prediction", **setting("join_all", False))
    if table.visits and choices.get("landmark"):
        _ask_about_age(table)


def ask_for_landmark(table: Table, label: str, placeholder: str) -> None:
    choices = workspace().choices
    number_box(
        f"{label}, in {_unit(table)}",
        "landmark",
        choices.get("landmark"),
        lambda time: choices.set("landmark", _length(time)),
        placeholder=placeholder,
        help="The landmark. The prediction is made then, for those still followed and free of the "
        "event, from what was known by then. The horizon counts from it.",
    )


def _ask_about_age(table: Table) -> None:
    space = workspace()
    limits = space.choices.get("look_back", {})
    shown = [*dict.fromkeys([*space.views.get("aging", []), *limits])]

    def choose(names: list[str]) -> None:
        space.views["aging"] = names
        space.choices.set("look_back", {x: limits[x] for x in names if x in limits})

    label = "Columns whose latest value can be too old"
    for number, name in enumerate(pick_many(label, table.as_read.names, "aging", shown, choose)):
        number_box(
            literal(f"Oldest {name} that counts, in {_unit(table)} before the landmark"),
            f"look_back_{number}",
            limits.get(name),
            partial(_set_limit, name),
            placeholder="No limit",
        )


def _set_limit(name: str, limit: float | None) -> None:
    workspace().choices.set_entry("look_back", name, _length(limit))


def _unit(table: Table) -> str:
    return landmark_unit(table, workspace().choices.shown()) or "the unit of the file's times"


def _length(time: float | None) -> float | None:
    if time is not None and time < 0:
        raise PredimpError("Type a time of 0 or more.")
    return time
