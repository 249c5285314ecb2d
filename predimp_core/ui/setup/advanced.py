"""The settings that most studies leave alone."""

from functools import partial
from typing import Any

import streamlit as st

from predimp_core.comparison.settings import Settings
from predimp_core.data.options import Needs
from predimp_core.data.table import Table
from predimp_core.design.splines import KNOT_COUNTS
from predimp_core.limits import MAX_RESAMPLES
from predimp_core.models.learners import LEARNERS
from predimp_core.models.methods import METHODS
from predimp_core.text.phrases import listed
from predimp_core.ui.controls import (
    bound,
    many_for,
    number_box,
    number_for,
    one_for,
    pick_many,
    pick_one,
    setting,
)
from predimp_core.ui.display import lazy_fold, lazy_tabs
from predimp_core.ui.setup.data import reviewed
from predimp_core.ui.setup.models import free_columns
from predimp_core.ui.setup.shapes import USUAL_KNOTS
from predimp_core.ui.setup.validation import VALIDATIONS, choose_validation
from predimp_core.ui.text import literal
from predimp_core.ui.workspace import workspace

_SHAPES = {"auto": "Choose logarithms and curves for me", "linear": "Use straight lines"}
_MOST_LISTED = 40
_UNITS = {"sd": "1 standard deviation", "doubling": "a doubling"}


def advanced_settings(table: Table) -> None:
    parts = {
        "Covariates": _terms,
        "Interactions": _interactions,
        "Fitting method": _method,
        "Validation": _validation,
    }
    tabs = partial(lazy_tabs, "advanced_tab", parts)
    content = _resampling if workspace().choices.ready_made else tabs
    lazy_fold("Advanced settings", "advanced_open", partial(content, table))


def in_force() -> str:
    """The folded settings that shape the result, so that none does so unseen."""
    choices = workspace().choices
    resamples = choices.get("resamples", "auto")
    parts = ["as many resamples as needed" if resamples == "auto" else f"{resamples:,} resamples"]
    if not choices.ready_made:
        if _has_regression():
            parts.insert(0, choices.method.label)
            parts += ["tuned tau"] if choices.shown().get("tau") == "tuned" else []
        for role, learner in choices.learners.items():
            parts.append(f"{role} model by {_learner_label(learner).lower()}")
        used = set(choices.covariates)
        pairs = [*choices.get("interactions", []), *choices.get("new_interactions", [])]
        for words, names in (
            ("logarithm of", [name for name in choices.get("log", []) if name in used]),
            ("spline of", [name for name in choices.get("splines", {}) if name in used]),
            ("interaction", [" × ".join(pair) for pair in pairs if used.issuperset(pair)]),
        ):
            parts += [f"{words} {listed(names, 4)}"] if names else []
        if choices.validation != "internal":
            parts.append(f"validated on {VALIDATIONS[choices.validation].lower()}")
    corrected = [*choices.get("missing", {}), *choices.get("replace", {})]
    if corrected := list(dict.fromkeys([*corrected, *choices.get("detection_limit", {})])):
        parts.append(f"your corrections to {listed(corrected, 4)}")
    return " · ".join(parts)


def _has_regression() -> bool:
    return len(workspace().choices.learners) < 2


def _default(name: str) -> Any:
    return Settings.model_fields[name].default


def _terms(table: Table) -> None:
    choices = workspace().choices
    records = reviewed(table, choices.covariates, "covariates")
    numbers = [each.name for each in records if each.kind in ("number", "unreadable")]
    two_valued = {each.name for each in records if 0 < each.distinct <= 2}
    shaped = [name for name in numbers if name not in two_valued]
    st.radio(
        "Numbers whose form you have not set",
        list(_SHAPES),
        format_func=_SHAPES.__getitem__,
        horizontal=True,
        **setting("shape", _default("shape")),
    )
    many_for("linear", "Keep as a straight line", shaped)
    many_for(
        "log",
        "Take the logarithm of",
        shaped,
        help="Suits skewed positive values, as most laboratory markers are.",
    )
    for name in _entries("splines", "Allow a curved effect (spline) of", shaped, USUAL_KNOTS):
        store = partial(choices.set_entry, "splines", name)
        knots = choices.get("splines")[name]
        label = f"Knots for {literal(name)}"
        pick_one(label, list(KNOT_COUNTS), f"knots_{name}", knots, store, required=True, width=320)
    for name in _entries("units", "Choose the unit of the ratio for", numbers, "sd"):
        _unit(name)


def _entries(name: str, label: str, columns: list[str], first: Any) -> list[str]:
    """The columns of a setting that gives each a value, which is `first` to begin with."""
    choices = workspace().choices
    current = choices.get(name, {})

    def store(chosen: list[str]) -> None:
        choices.set(name, {column: current.get(column, first) for column in chosen})

    return pick_many(label, columns, name, list(current), store)[:_MOST_LISTED]


def _unit(name: str) -> None:
    choices = workspace().choices
    unit, store = choices.get("units")[name], partial(choices.set_entry, "units", name)
    number = None if unit in _UNITS else unit
    with st.container(horizontal=True):
        pick_one(
            f"Show the ratio of {literal(name)} per",
            list(_UNITS),
            f"unit_name_{name}",
            unit if number is None else None,
            lambda chosen: store(chosen or "sd"),
            format_func=_UNITS.__getitem__,
            width=320,
        )
        label, key = "or per this many units", f"unit_{name}"
        number_box(label, key, number, lambda typed: store(typed or "sd"), width=200)


def _interactions(_: Table) -> None:
    choices = workspace().choices
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = st.selectbox("Let the effect of", choices.covariates, index=None, key="first")
        others = [name for name in choices.covariates if name != first]
        second = st.selectbox("depend on", others, index=None, key="second")
        places = {"interactions": "each model with both", "new_interactions": "the new model only"}
        name = st.selectbox("in", list(places), format_func=places.__getitem__, key="pair_place")
        st.button(
            "Add",
            key="add_pair",
            disabled=None in (first, second),
            on_click=choices.set_member,
            args=(name, [first, second], True),
        )
    for name, place in places.items():
        for number, pair in enumerate(choices.get(name, [])):
            st.button(
                f"Remove {literal(pair[0])} × {literal(pair[1])} from {place}",
                key=f"remove_{name}_{number}",
                on_click=choices.set_member,
                args=(name, pair, False),
            )


def _method(_: Table) -> None:
    choices = workspace().choices
    methods = choices.methods
    first, second = st.columns([3, 2])
    first.radio(
        "Fitting method",
        [each.key for each in methods],
        format_func=lambda key: METHODS[key].label,
        captions=[each.description for each in methods],
        disabled=not _has_regression(),
        **bound("method", choices.method.key, partial(choices.set, "method")),
    )
    options = choices.method.options if _has_regression() else ()
    with second:
        if "tau" in options:
            _tau()
        if "penalty" in options:
            number_for("penalty", "Penalty", placeholder="Tune it for me")
        if "penalise_old" in options:
            st.checkbox("Shrink the old model's terms too", **setting("penalise_old", False))
        if choices.offers(Needs.LEARNERS):
            _learners()


def _learners() -> None:
    for role, advice in (
        ("new", "To see whether it beats regression, give both models the same covariates."),
        ("old", "To see what your marker adds to machine learning, choose the same one for both."),
    ):
        one_for(
            f"{role}_learner",
            f"Machine learning for the {role} model",
            list(LEARNERS),
            format_func=_learner_label,
            placeholder="None: use regression",
            help=advice,
        )


def _learner_label(key: str) -> str:
    """A settings file can name a classifier that was given in Python."""
    return LEARNERS[key].label if key in LEARNERS else key


def _tau() -> None:
    choices = workspace().choices
    tuned = choices.get("tau") == "tuned"
    if tuned or Settings.tunes_tau(choices.outcome_type, choices.method):
        st.checkbox(
            "Tune Firth's penalty for me",
            help="Chooses the strength that best predicts each patient from the others. The "
            "coefficients then have no intervals.",
            **bound("tune_tau", tuned, lambda on: choices.set("tau", "tuned" if on else None)),
        )
    if not tuned:
        number_for(
            "tau",
            "Strength of Firth's penalty (tau)",
            _default("tau"),
            help="0.5 is Firth's own. 0.1 is a weakened form, which biases risks less.",
        )


def _validation(table: Table) -> None:
    choose_validation(table)
    _resampling(table)


def _resampling(table: Table) -> None:
    choices = workspace().choices
    first, second = st.columns(2)
    resamples = choices.get("resamples", "auto")
    first.number_input(
        "Resamples",
        0,
        MAX_RESAMPLES,
        None,
        step=100,
        placeholder="Automatic",
        help="Left empty: 1,000, and more in a close call. With 0 there is no interval or verdict.",
        **bound(
            "resamples",
            None if resamples == "auto" else resamples,
            partial(choices.set, "resamples"),
        ),
    )
    second.number_input(
        "Seed",
        min_value=0,
        step=1,
        help="The same seed gives the same resamples, and so the same numbers.",
        **setting("seed", _default("seed")),
    )
    many_for(
        "also_complete",
        "Use only patients who also have a value of",
        free_columns(table),
        help="Keeps the patients the same as in another analysis.",
    )
