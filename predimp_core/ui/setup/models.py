"""The third step: the two models, a published score and a marker, or ready-made risks."""

from functools import partial
from typing import Any

import streamlit as st

from predimp_core.data.options import Needs
from predimp_core.data.table import Table
from predimp_core.text.phrases import listed
from predimp_core.ui.controls import bound, one_for, pick_many, pick_one
from predimp_core.ui.text import caption
from predimp_core.ui.workspace import workspace

_SOURCES = {
    "columns": "Fit them from my columns",
    "candidates": "Pick the best of several markers",
    "score": "Add my marker to a published score",
    "risks": "My file holds their risks already",
}
_SCALES = {
    "proportion": "Risks from 0 to 1",
    "percent": "Risks from 0 to 100",
    "survival": "Chances of survival from 0 to 1",
    "survival_percent": "Chances of survival from 0 to 100",
    "points": "Points, or another score",
}


def choose_models(table: Table) -> None:
    choices = workspace().choices
    key, sources = "supplied", list(_SOURCES)
    if not choices.offers(Needs.EVENT):
        key, sources = "fitted_from", ["columns", "candidates"]
    source = choices.source if choices.source in sources else "columns"
    st.radio(
        "The two models",
        sources,
        format_func=_SOURCES.__getitem__,
        horizontal=True,
        label_visibility="collapsed",
        **bound(key, source, partial(setattr, choices, "source")),
    )
    if choices.ready_made:
        _ready_made(free_columns(table))
    elif choices.published_score:
        _published_score(free_columns(table))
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
            workspace().choices.model("old"),
            _set_old,
            placeholder="Choose covariates",
            help="Include every established predictor. A weak old model flatters any marker.",
        )
    with second:
        if workspace().choices.picks_best:
            _candidates([name for name in names if name not in old])
            return
        new = _new_model(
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
        if changes or (new and not workspace().choices.shown().get("new_learner")):
            caption(" ".join(changes) or "So far a copy of the old model. Add your marker.")


def _candidates(names: list[str]) -> None:
    choices = workspace().choices
    store = partial(choices.set_model, "candidates")
    label, chosen = "Candidates: the best one is added", choices.model("candidates")
    pick_many(label, names, "candidate_markers", chosen, store, placeholder="Choose every marker")
    caption("Name all that you tried. The answer allows for picking the best of them.")


def _new_model(label: str, names: list[str], **details: Any) -> list[str]:
    choices = workspace().choices
    store = partial(choices.set_model, "new")
    return pick_many(label, names, "new", choices.model("new"), store, **details)


def _set_old(old: list[str]) -> None:
    """The new model follows each change, and keeps its own differences."""
    choices = workspace().choices
    before, new = choices.model("old"), choices.model("new")
    shared = _lacking(_lacking(new, before), old)
    choices.set_model("new", [*shared, *_lacking([*before, *old], new)])
    choices.set_model("old", old)
    if choices.get("candidates"):
        choices.set_model("candidates", _lacking(old, choices.model("candidates")))


def _lacking(model: list[str], wanted: list[str]) -> list[str]:
    present = set(model)
    return [name for name in wanted if name not in present]


def _ready_made(names: list[str]) -> None:
    for place, role in zip(st.columns(2), ("old", "new"), strict=True):
        with place:
            if name := one_for(f"{role}_risk", f"Column of the {role} model's risks", names):
                _scale(role, name, f"The {role} values are", [x for x in _SCALES if x != "points"])


def _published_score(names: list[str]) -> None:
    first, second = st.columns(2)
    with first:
        if score := one_for("old_risk", "Column of the published score", names):
            _scale("old", score, "Its values are", list(_SCALES))
    with second:
        others = [name for name in names if name != score]
        if workspace().choices.picks_best:
            _candidates(others)
        else:
            _new_model("Your marker", others, placeholder="Choose one or more")
        caption("Both models recalibrate the score, so your marker gets no credit for that.")


def _scale(role: str, name: str, label: str, scales: list[str]) -> None:
    choices = workspace().choices
    pick_one(
        label,
        scales,
        f"{role}_scale",
        choices.get("risk_scale", {}).get(name),
        partial(choices.set_entry, "risk_scale", name),
        format_func=_SCALES.get,
        placeholder="Find it for me",
    )
