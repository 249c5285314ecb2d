"""A visit outlasts its connections, and lets go of everything once its visitor has gone."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from predimp_core.ui.memory import release_memory

# A sleeping laptop can come back to its visit, unless that would hold much memory meanwhile.
_KEPT_SECONDS = 3540  # just inside the disconnectedSessionTTL of config.toml
LARGE_KEPT_SECONDS = 600
_LARGE_BYTES = 50_000_000
_LOOK_EVERY_SECONDS = 2.0


class _Clearable(Protocol):
    def clear(self) -> None: ...


Held = TypeVar("Held", bound=_Clearable)


class Visit:
    """All that one browser tab has here. `held_bytes` is the size of the largest file it sent.

    Streamlit starts a session at each reload, so a session holds only what is on the screen.
    """

    def __init__(self) -> None:
        self.held_bytes = 0
        self.sessions: set[str] = set()
        self.drawing: set[int] = set()
        self.gone_since: float | None = None
        self._held: dict[type, Any] = {}

    @property
    def seconds_away(self) -> float:
        gone_since = self.gone_since
        return 0.0 if gone_since is None else time.monotonic() - gone_since

    @property
    def expired(self) -> bool:
        large = self.held_bytes > _LARGE_BYTES
        return self.seconds_away > (LARGE_KEPT_SECONDS if large else _KEPT_SECONDS)

    @contextmanager
    def page_running(self) -> Iterator[None]:
        self.drawing.add(thread := threading.get_ident())
        try:
            yield
        finally:
            self.drawing.discard(thread)

    def its(self, kind: type[Held]) -> Held:
        """The visit's one object of this kind."""
        if kind not in self._held:
            self._held[kind] = kind()
        return self._held[kind]

    def empty(self) -> None:
        """Each object is emptied, since Streamlit can keep hold of it through a callback."""
        for each in list(self._held.values()):
            each.clear()
        self.held_bytes = 0


_VISITS: dict[str, Visit] = {}
_LOCK = threading.Lock()


def join_visit(key: str) -> None:
    """Make this session part of the visit that has this secret key, or of a new one."""
    context = get_script_run_ctx()
    assert context is not None
    with _LOCK:
        if key not in _VISITS:
            _VISITS[key] = Visit()
            watched = Runtime.instance(), key
            threading.Thread(target=_watch, args=watched, name="visit", daemon=True).start()
        joined = _VISITS[key]
        joined.sessions.add(context.session_id)
        joined.gone_since = None
    st.session_state["visit"] = joined


def visit() -> Visit:
    return st.session_state["visit"]


def _watch(runtime: Runtime, key: str) -> None:
    """Streamlit's own expiry happens only when another visitor comes or goes."""
    watched = _VISITS[key]
    try:
        while key in _VISITS:
            time.sleep(_LOOK_EVERY_SECONDS)
            for session in _ended_sessions(runtime, key):
                _on_loop(runtime)(runtime.close_session, session)
    finally:
        # These are Streamlit's internals. If one fails, nobody is left to notice a departure.
        with _LOCK:
            _VISITS.pop(key, None)
        watched.empty()
    time.sleep(_LOOK_EVERY_SECONDS)
    release_memory()


def _ended_sessions(runtime: Runtime, key: str) -> set[str]:
    """Also notes since when the visitor has been gone, and drops a visit that has expired."""
    with _LOCK:
        watched = _VISITS[key]
        present = set(filter(runtime.is_active_session, watched.sessions))
        watched.gone_since = None if present else watched.gone_since or time.monotonic()
        if watched.expired:
            del _VISITS[key]
        elif not present:
            return set()
        # A session that a reload has replaced still holds its downloads.
        ended, watched.sessions = watched.sessions - present, present
    return ended


def _on_loop(runtime: Runtime) -> Callable[..., object]:
    return runtime.stopped.get_loop().call_soon_threadsafe  # type: ignore[attr-defined]
