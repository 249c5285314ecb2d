"""A lesson's controls. Their values are its own, start from its link, and make up its address."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import isclose, nan, remainder
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

from predimp_core.data.numerals import parse_numeral
from predimp_core.errors import PredimpError
from predimp_core.ui.controls import bound, number_box
from predimp_core.ui.lessons.catalogue import Lesson
from predimp_core.ui.visit import visit

Number = TypeVar("Number", int, float)
Value = TypeVar("Value")


@dataclass
class View:
    """`link` holds the entries of the opening address that no control has read yet.

    `shown` are the values of the controls on the screen. `refused` are the labels of those that
    could not take the link's value.
    """

    name: str
    link: dict[str, str]
    values: dict[str, Any] = field(default_factory=dict)
    shown: dict[str, Any] = field(default_factory=dict)
    refused: list[str] = field(default_factory=list)

    def store(self, name: str, value: Any) -> None:
        self.values[name], self.refused = value, []


class _Views(dict[str, View]):
    """A visit's lessons, by their addresses."""

    def clear(self) -> None:
        """They hold nothing of the visitor's data, so they outlast its removal."""


def open_view(lesson: Lesson) -> View:
    """The lesson as it was left, unless a link says otherwise.

    A session reads a lesson's address only at first: later it can lag.
    """
    views, name = visit().its(_Views), lesson.url_path
    opened = st.session_state.setdefault("lessons", set())
    link = {} if name in opened else st.query_params.to_dict()
    opened.add(name)
    if name not in views or (link and urlencode(link) != urlencode(views[name].shown)):
        views[name] = View(name, link)
    view = st.session_state["lesson_view"] = views[name]
    view.shown = {}
    return view


def current_view() -> View:
    return st.session_state["lesson_view"]


def choice(label: str, name: str, options: Sequence[str]) -> str:
    return st.radio(label, options, **_bound(label, name, options[0], _among(options)))


def menu(label: str, name: str, options: Sequence[str]) -> str:
    return st.selectbox(label, options, **_bound(label, name, options[0], _among(options)))


def slider(
    label: str,
    name: str,
    span: tuple[Number, Number],
    default: Number,
    step: Number,
    shown: str | None = None,
) -> Number:
    def read(text: str) -> Number | None:
        value = _within(span, default, _number(text))
        return None if value is None or abs(remainder(value - span[0], step)) > 1e-9 else value

    held = _bound(label, name, default, read)
    return st.slider(label, *span, step=step, format=shown, **held)


def percent(label: str, name: str, default: float) -> float:
    return slider(label, name, (1, 99), round(100 * default), 1, "%d%%") / 100


def steps(label: str, name: str, options: Sequence[int], default: int) -> int:
    def read(text: str) -> int | None:
        return next((each for each in options if text in (str(each), f"{each:,}")), None)

    held = _bound(label, name, default, read)
    return st.select_slider(label, options, format_func="{:,}".format, **held)


def number(label: str, name: str, span: tuple[float, float], default: float) -> float:
    view, value = _value(label, name, default, lambda text: _within(span, default, _number(text)))

    def store(typed: float | None) -> None:
        if typed is not None and not span[0] <= typed <= span[1]:
            raise PredimpError(f"Type a number from {span[0]:g} to {span[1]:g}.")
        view.store(name, default if typed is None else typed)

    number_box(label, f"{view.name}_{name}", value, store)
    return value


def count(label: str, name: str, most: int, default: int) -> int:
    held = _bound(label, name, default, lambda text: _within((0, most), default, _number(text)))
    return st.number_input(label, 0, most, step=1, **held)


def _value(
    label: str, name: str, default: Value, read: Callable[[str], Value | None]
) -> tuple[View, Value]:
    """`read` gives the value that a link's text stands for, if the control can take it."""
    view = current_view()
    if name in view.link:
        if (linked := read(view.link.pop(name))) is None:
            view.refused.append(label)
        else:
            view.values[name] = linked
    view.shown[name] = view.values.get(name, default)
    return view, view.shown[name]


def _bound(
    label: str, name: str, default: Value, read: Callable[[str], Value | None]
) -> dict[str, Any]:
    view, value = _value(label, name, default, read)
    return bound(f"{view.name}_{name}", value, partial(view.store, name))


def _among(options: Sequence[str]) -> Callable[[str], str | None]:
    return lambda text: text if text in options else None


def _number(text: str) -> float:
    numeral = parse_numeral(text)
    return numeral.value if numeral else nan


def _within(span: tuple[Number, Number], like: Number, value: float) -> Number | None:
    if not span[0] <= value <= span[1]:
        return None
    return type(like)(value) if isclose(type(like)(value), value) else None
