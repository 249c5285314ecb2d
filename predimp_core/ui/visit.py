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
    `removals` counts the times that it has been emptied.
    """

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.held_bytes = self.removals = 0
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
        self.removals += 1
        for each in list(self._held.values()):
            each.clear()
        self.held_bytes = 0
        self._end_downloads()

    def _end_downloads(self) -> None:
        store = self.runtime.media_file_mgr
        for session in list(self.sessions):
            store.clear_session_refs(session)
        store.remove_orphaned_files()  # this only marks a file that has been built
        store.remove_orphaned_files()


_VISITS: dict[str, Visit] = {}
_LOCK = threading.Lock()


def join_visit(key: str) -> None:
    """Make this session part of the visit that has this secret key, or of a new one."""
    context = get_script_run_ctx()
    assert context is not None
    with _LOCK:
        if key not in _VISITS:
            _VISITS[key] = Visit(runtime := Runtime.instance())
            watched = runtime, key
            threading.Thread(target=_watch, args=watched, name="visit", daemon=True).start()
        joined = _VISITS[key]
        joined.sessions.add(context.session_id)
        joined.gone_since = None
    st.session_state["visit"] = joined


def visit() -> Visit:
    return st.session_state["visit"]


def redraw_other_tabs() -> None:
    """A duplicated tab shares the visit, and would go on showing what it last drew."""
    context, runtime = get_script_run_ctx(), visit().runtime
    assert context is not None
    for other in visit().sessions - {context.session_id}:
        if session := runtime.get_app_session(other):
            _on_loop(runtime)(session.request_rerun, session._client_state)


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
