"""Controls whose values live in the page's address. Streamlit ignores a value that is invalid."""

from collections.abc import Sequence
from typing import TypeVar

import streamlit as st

Number = TypeVar("Number", int, float)
Value = TypeVar("Value")


def linked_values() -> dict[str, str]:
    """What the controls hold, as an address spells it. The browser's own address can lag."""
    return st.session_state.setdefault("linked_values", {})


def _linked(key: str, value: Value, spelling: str = "{}") -> Value:
    linked_values()[key] = spelling.format(value)
    return value


def choice(label: str, key: str, options: Sequence[str]) -> str:
    return _linked(key, st.radio(label, options, key=key, bind="query-params"))


def menu(label: str, key: str, options: Sequence[str]) -> str:
    return _linked(key, st.selectbox(label, options, key=key, bind="query-params"))


def slider(
    label: str,
    key: str,
    span: tuple[Number, Number],
    default: Number,
    step: Number,
    shown: str | None = None,
) -> Number:
    return _linked(key, st.slider(label, *span, default, step, shown, key=key, bind="query-params"))


def percent(label: str, key: str, default: float) -> float:
    return slider(label, key, (1, 99), round(100 * default), 1, "%d%%") / 100


def steps(label: str, key: str, options: Sequence[int], default: int) -> int:
    value = st.select_slider(label, options, default, "{:,}".format, key=key, bind="query-params")
    return _linked(key, value, "{:,}")


def number(
    label: str, key: str, span: tuple[float, float], default: float, step: float, shown: str
) -> float:
    value = st.number_input(label, *span, default, step, shown, key=key, bind="query-params")
    return _linked(key, value)


def count(label: str, key: str, most: int, default: int) -> int:
    # Streamlit's own box for whole numbers raises on a link that says "inf".
    return round(number(label, key, (0.0, float(most)), float(default), 1.0, "%.0f"))
