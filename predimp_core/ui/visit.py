"""Notice that a visitor has gone, and then let go of everything that was theirs."""

import threading
import time
from collections.abc import Callable

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from predimp_core.ui.memory import release_memory

# A sleeping laptop can come back to its session, unless that would hold much memory meanwhile.
_KEPT_SECONDS = 3540  # just inside the disconnectedSessionTTL of config.toml
_LARGE_KEPT_SECONDS = 60
_LARGE_BYTES = 10_000_000
_LOOK_EVERY_SECONDS = 2.0


class Visit:
    """One browser tab's connection. `held_bytes` is the size of the largest file that it sent.

    `on_departure` empties what holds data, since Streamlit can keep hold of a closed session.
    """

    def __init__(self) -> None:
        self.held_bytes = 0
        self.on_departure: list[Callable[[], None]] = []
        self._gone_since: float | None = None
        context = get_script_run_ctx()
        if context is not None and Runtime.exists():
            watched = Runtime.instance(), context.session_id
            threading.Thread(target=self._watch, args=watched, name="visit", daemon=True).start()

    @property
    def seconds_away(self) -> float:
        gone_since = self._gone_since
        return 0.0 if gone_since is None else time.monotonic() - gone_since

    def _watch(self, runtime: Runtime, session: str) -> None:
        """Streamlit's own expiry happens only when another visitor comes or goes."""
        while self.seconds_away < (
            _LARGE_KEPT_SECONDS if self.held_bytes > _LARGE_BYTES else _KEPT_SECONDS
        ):
            time.sleep(_LOOK_EVERY_SECONDS)
            present = runtime.is_active_session(session)
            self._gone_since = None if present else self._gone_since or time.monotonic()
        runtime.stopped.get_loop().call_soon_threadsafe(runtime.close_session, session)  # type: ignore[attr-defined]
        for empty in self.on_departure:
            empty()
        time.sleep(_LOOK_EVERY_SECONDS)
        release_memory()


def visit() -> Visit:
    if "visit" not in st.session_state:
        st.session_state["visit"] = Visit()
    return st.session_state["visit"]
