"""What only the browser knows: which visit a tab belongs to, its width, and what is being typed."""

import secrets
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer


class Tab(NamedTuple):
    """`key` is a secret that the tab keeps over a reload. It is never part of an address."""

    key: str
    narrow: bool = False


def greet_tab() -> Tab | None:
    """None until the browser has answered, which starts the script again."""
    known = st.session_state.get("tab")
    if not _in_browser():
        known = known or Tab(secrets.token_hex(32))
    elif answer := _tell("browser", known._asdict() if known else {}).get("tab"):
        known = Tab(**answer)
    st.session_state["tab"] = known
    return known


def answer_typing() -> None:
    """Tell typing.js that this run has had everything that was typed before it asked."""
    if _in_browser():
        turn = st.session_state.get("typing", {}).get("turn")
        _component("typing")(key="typing", data={"turn": turn}, on_turn_change=lambda: None)


def is_narrow() -> bool:
    return st.session_state["tab"].narrow


def show_in_address(query: str) -> None:
    """Unlike `st.query_params`, this adds nothing to the history, so Back leaves the page."""
    if _in_browser():
        _tell("address", {"query": query})


def _in_browser() -> bool:
    return bool(st.context.url)


def _tell(key: str, data: dict[str, Any]) -> Any:
    return _component("browser")(key=key, data=data, on_tab_change=lambda: None)


@cache
def _component(name: str) -> ComponentRenderer:
    script = Path(__file__).with_name(f"{name}.js").read_text("utf-8")
    return st.components.v2.component(f"predimp_{name}", js=script)
