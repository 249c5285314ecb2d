"""The third step: the two models, or their ready-made risks."""

from functools import partial

import streamlit as st

from predimp_core.data.options import Needs
from predimp_core.data.table import Table
from predimp_core.text.phrases import listed
from predimp_core.ui.controls import bound, many_for, one_for, pick_many, pick_one
from predimp_core.ui.text import caption
from predimp_core.ui.workspace import workspace

_SOURCES = {False: "Fit them from my columns", True: "My file holds their risks already"}
_SCALES = {"proportion": "0 to 1", "percent": "0 to 100"}


def choose_models(table: Table) -> None:
    choices = workspace().choices
    if choices.offers(Needs.EVENT):
        st.radio(
            "The two models",
            list(_SOURCES),
            format_func=_SOURCES.__getitem__,
            horizontal=True,
            label_visibility="collapsed",
            **bound(
                "supplied", choices.supplied_risks, partial(setattr, choices, "supplied_risks")
            ),
        )
    if choices.ready_made:
        _ready_made(free_columns(table))
    else:
        _covariates(free_columns(table))


def free_columns(table: Table) -> list[str]:
    """Those that are neither the outcome nor its follow-up time."""
    choices = workspace().choices
    taken = [choices.get("outcome")]
    if choices.offers(Needs.FOLLOW_UP):
        taken += [choices.get("time"), *choices.get("dates", ())]
    return [name for name in table.names if name not in taken]


def _covariates(names: list[str]) -> None:
    first, second = st.columns(2)
    with first:
        old = pick_many(
            "Old model: what you already use",
            names,
            "old",
            workspace().choices.get("old", []),
            _set_old,
            placeholder="Choose covariates",
            help="Include every established predictor. A weak old model flatters any marker.",
        )
    with second:
        new = many_for(
            "new",
            "New model: the same, plus your marker",
            names,
            placeholder="Choose covariates",
            help="It starts as a copy of the old model. You can also remove covariates.",
        )
        changes = [
            f"{verb} {listed(changed)}."
            for verb, changed in (("Adds", _lacking(old, new)), ("Drops", _lacking(new, old)))
            if changed
        ]
        if new or changes:
            caption(" ".join(changes) or "So far a copy of the old model. Add your marker.")


def _set_old(old: list[str]) -> None:
    """The new model follows each change, and keeps its own differences."""
    choices = workspace().choices
    before, new = choices.get("old", []), choices.get("new", [])
    shared = _lacking(_lacking(new, before), old)
    choices.set("new", [*shared, *_lacking([*before, *old], new)])
    choices.set("old", old)


def _lacking(model: list[str], wanted: list[str]) -> list[str]:
    present = set(model)
    return [name for name in wanted if name not in present]


def _ready_made(names: list[str]) -> None:
    choices = workspace().choices
    for place, role in zip(st.columns(2), ("old", "new"), strict=True):
        with place:
            if name := one_for(f"{role}_risk", f"Column of the {role} model's risks", names):
                pick_one(
                    f"The {role} risks run from",
                    list(_SCALES),
                    f"{role}_scale",
                    choices.get("risk_scale", {}).get(name),
                    partial(choices.set_entry, "risk_scale", name),
                    format_func=_SCALES.get,
                    placeholder="Find it for me",
                )
