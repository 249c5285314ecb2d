"""Which controls the browser can be trusted to have kept from the script's last run.

The browser forgets a control that a run leaves out. Streamlit does not, if the run was stopped
early: it would draw the control blank, and take the blank for the visitor's next choice.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import streamlit as st


@dataclass
class _Record:
    page: str
    kept: set[str] = field(default_factory=set)
    drawn: set[str] = field(default_factory=set)
    refused: dict[str, Any] = field(default_factory=dict)


@contextmanager
def recording(page: str) -> Iterator[None]:
    """Around the run of a page."""
    last = st.session_state.get("drawn", _Record(page))
    record = _Record(page)
    if last.page == page:
        record.kept, record.refused = last.kept & last.drawn, last.refused
    st.session_state["drawn"] = record
    yield
    record.kept = record.drawn
    record.refused = {key: each for key, each in record.refused.items() if key in record.drawn}


def refused_entries() -> dict[str, Any]:
    """What was typed and could not be used, by the key of its box, while that stays in sight."""
    return st.session_state["drawn"].refused


def must_send(key: str, changed: bool) -> bool:
    """Whether the control that is about to be drawn must be told its value.

    Telling every control at every run would wipe out what is being typed.
    """
    record = st.session_state["drawn"]
    record.drawn.add(key)
    if changed:
        record.kept.discard(key)
    return key not in record.kept
