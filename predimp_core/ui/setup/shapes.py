"""The form in which each number will enter the models, and a click to change it."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from predimp_core.data.numerals import parse_numeral
from predimp_core.data.review import ColumnReview
from predimp_core.data.table import Table
from predimp_core.design.terms import Coding
from predimp_core.report.forms import held_values
from predimp_core.text.phrases import counted, sentences
from predimp_core.ui.controls import bound, number_box
from predimp_core.ui.setup.data import reviewed
from predimp_core.ui.text import caption, literal, paragraph
from predimp_core.ui.workspace import workspace

_UNFOLDED = 8
_MOST = 40
USUAL_KNOTS = 3
# Whether each takes the logarithm, and whether it bends.
_FORMS = {
    "Line": (False, False),
    "Log": (True, False),
    "Curve": (False, True),
    "Log curve": (True, True),
}
_CATEGORIES, _SPLIT = "Categories", "High or low"


def choose_shapes(table: Table, codings: Mapping[str, Coding], codes: list[str]) -> None:
    """`codes` are the covariates whose whole numbers may be labels."""
    choices = workspace().choices
    names = [name for name, coding in codings.items() if not coding.levels or _was_recoded(coding)]
    names.sort(key=lambda name: (name not in codes, name in choices.get("old", [])))
    records = reviewed(table, names[:_MOST], "shapes")
    records = [each for each in records if each.distinct > 2 or codings[each.name].form.log]
    if not records:
        return
    st.write(
        "How each number will enter the models. Skewed ones get a logarithm, and curves are "
        "allowed as far as your events afford."
    )
    for record in records[:_UNFOLDED]:
        _row(record, codings[record.name], record.name in codes)
    if rest := records[_UNFOLDED:]:
        with st.expander(counted(len(rest), "more number")):
            for record in rest:
                _row(record, codings[record.name], record.name in codes)
    if any(choices.get(setting) for setting in ("linear", "log", "splines", "split")):
        st.button(
            "Choose the forms for me", key="automatic_forms", on_click=_unpin, type="tertiary"
        )


def _was_recoded(coding: Coding) -> bool:
    """Whether these categories are numbers that the visitor has called labels."""
    chosen = coding.name in workspace().choices.get("categorical", {})
    return chosen and len(coding.levels) > 2 and all(map(parse_numeral, coding.levels))


def _row(column: ColumnReview, coding: Coding, may_be_codes: bool) -> None:
    loggable = column.minimum is None or column.minimum >= 0
    forms = [
        label
        for label, (log, bends) in _FORMS.items()
        if (loggable or not log) and (column.distinct > 5 or not bends)
    ]
    if coding.levels or may_be_codes or 2 < column.distinct <= 12:
        forms.append(_CATEGORIES)
    # A learner finds cut-offs by itself, and refuses ours.
    if _is_marker(column.name) and not coding.levels and not workspace().choices.learners:
        forms.append(_SPLIT)
    split = workspace().choices.get("split", {}).get(column.name)
    present = _CATEGORIES if split is None else _SPLIT
    if not coding.levels and split is None:
        present = next(k for k, v in _FORMS.items() if v == (coding.form.log, bool(coding.knots)))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container(width=300):
            paragraph(column.name)
        st.segmented_control(
            f"Form of {literal(column.name)}",
            list(dict.fromkeys([*forms, present])),
            required=True,
            label_visibility="collapsed",
            **bound(f"form_{column.name}", present, partial(_set_form, coding)),
        )
        if split is not None:
            _choose_cut_off(column.name, split)
            return
        on_trial = coding.knots and coding.form.automatic and _is_marker(column.name)
        held = held_values(coding)
        if remark := sentences(
            "Do these numbers only label groups? Then choose Categories." if may_be_codes else "",
            "It becomes a line unless the data clearly bend." if on_trial else "",
            f"Values {held} are held there." if held else "",
        ):
            caption(remark)
        # A form that was chosen has no bounds, but the one that is pressed cannot be clicked.
        if held and not on_trial:
            pin = partial(_set_form, coding, present)
            st.button("Do not hold them", key=f"unbound_{column.name}", on_click=pin)


def _choose_cut_off(name: str, split: float | str) -> None:
    def store(value: float | None) -> None:
        workspace().choices.set_entry("split", name, "best" if value is None else value)

    number_box(
        f"{literal(name)} is high from",
        f"split_{name}",
        None if isinstance(split, str) else split,
        store,
        width=170,
        placeholder="Find the best value",
        label_visibility="collapsed",
    )
    caption("High from this value. Type one only if it was fixed without these data.")


def _is_marker(name: str) -> bool:
    choices = workspace().choices
    if choices.picks_best:
        return name in choices.model("candidates")
    return (name in choices.get("old", [])) != (name in choices.get("new", []))


def _set_form(coding: Coding, label: str) -> None:
    choices, name = workspace().choices, coding.name
    log, bends = _FORMS.get(label, (False, False))
    choices.set_member("linear", name, label == "Line")
    choices.set_member("log", name, log)
    choices.set_entry("splines", name, (len(coding.knots) or USUAL_KNOTS) if bends else None)
    choices.set_entry("split", name, "best" if label == _SPLIT else None)
    if log != coding.form.log or bends or label in (_CATEGORIES, _SPLIT):
        choices.set_entry("units", name, None)
    choices.set_categorical(name, label == _CATEGORIES)


def _unpin() -> None:
    for setting in ("linear", "log", "splines", "split", "shape"):
        workspace().choices.set(setting, None)
