"""What is asked about an outcome that is a scale or a measurement."""

from functools import partial

import streamlit as st

from predimp_core.data.review import ColumnReview
from predimp_core.errors import Remedy
from predimp_core.outcomes.levels import MAX_LEVELS, unknown_levels
from predimp_core.outcomes.measured import SIDES, event_rule
from predimp_core.text.phrases import named, number_text, quoted
from predimp_core.ui.controls import bound, finding, number_box, pick_many
from predimp_core.ui.text import caption, notice
from predimp_core.ui.workspace import workspace

AS_ORDERED = Remedy("Analyse as ordered levels", {"ordinal": True})
_SIDE_LABELS = {">=": "at or above", ">": "above", "<=": "at or below", "<": "below"}


def ask_about_order(column: ColumnReview) -> None:
    """Numbers have an order of their own. That of words is a guess until the user confirms it."""
    choices, numbers = workspace().choices, column.kind == "number"
    if numbers and not column.levels:
        grouped = f"grouped by quantile into up to {MAX_LEVELS} ordered levels"
        how = grouped if column.distinct > MAX_LEVELS else "taken as ordered levels"
        caption(f"Its {column.distinct:,} values will be {how}, from the lowest to the highest.")
        return
    if column.distinct > MAX_LEVELS:
        notice("Choose a column of numbers, or of a scale's levels.", "caution")
        return
    if (unknown := unknown_levels(column.levels)) and not choices.get("order"):
        text = f"{quoted(column.name)} has {named(unknown)}, which has no place on a scale."
        missing = Remedy("Treat as missing", {"missing": {column.name: unknown}})
        finding(text, "caution", [missing], "unknown_level", choices.apply)
        return
    order = choices.get("order")

    def store(levels: list[str]) -> None:
        choices.set("order", levels)
        choices.set("cut", None)

    pick_many(
        "Levels, from the lowest to the highest",
        column.levels,
        "order",
        column.levels if order is None else order,
        store,
        select_all=False,
        help="To change the order, clear the box and pick the levels one by one.",
    )
    with st.container(horizontal=True, gap="xsmall"):
        if order is None and not numbers:
            confirm = partial(store, list(column.levels))
            st.button("This order is right", key="confirm_order", type="primary", on_click=confirm)
        reverse = partial(store, list(order or column.levels)[::-1])
        st.button("Reverse it", key="reverse_order", on_click=reverse)


def ask_for_a_clinical_cut() -> None:
    choices = workspace().choices
    side, value = event_rule(choices.get("event")) or (workspace().views.get("side", ">="), None)

    def store(number: float | None, side: str = side) -> None:
        workspace().views["side"] = side
        choices.set("event", None if number is None else f"{side} {number_text(number)}")

    first, second = st.columns(2)
    first.selectbox(
        "The event is a value",
        list(SIDES),
        format_func=_SIDE_LABELS.__getitem__,
        **bound("event_side", side, partial(store, value)),
    )
    with second:
        number_box("Clinical cut", "event_value", value, store, placeholder="Such as 7")


def offer_ordered_levels(column: ColumnReview) -> None:
    text = (
        f"{quoted(column.name)} is a measurement, with {column.distinct:,} different values. Give "
        "a clinical cut for a yes/no analysis, or keep the whole scale. Cutting loses power: even "
        "at the median, it takes a third more patients."
    )
    finding(text, "neutral", [AS_ORDERED], "kind", workspace().choices.apply)
