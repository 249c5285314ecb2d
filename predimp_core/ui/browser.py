"""What only the browser knows: which visit a tab belongs to, and how wide it is."""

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


def is_narrow() -> bool:
    return st.session_state["tab"].narrow


def show_in_address(query: str) -> None:
    """Unlike `st.query_params`, this adds nothing to the history, so Back leaves the page."""
    if _in_browser():
        _tell("address", {"query": query})


def _in_browser() -> bool:
    return bool(st.context.url)


def _tell(key: str, data: dict[str, Any]) -> Any:
    return _component()(key=key, data=data, on_tab_change=lambda: None)


@cache
def _component() -> ComponentRenderer:
    script = Path(__file__).with_suffix(".js").read_text("utf-8")
    return st.components.v2.component("predimp_browser", js=script)
