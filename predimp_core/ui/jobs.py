"""Long work runs on a thread of its own, so that it survives a click and can be stopped."""

import threading
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Generic, TypeVar

import streamlit as st

from predimp_core.errors import Cancelled, PredimpError
from predimp_core.resampling.tasks import Progress, watcher
from predimp_core.ui.faults import explained
from predimp_core.ui.memory import release_memory
from predimp_core.ui.text import notice
from predimp_core.ui.visit import visit

Value = TypeVar("Value")

# Long enough for a browser to reconnect after a break in the network.
ABANDONED_AFTER_SECONDS = 10.0
_TICK_SECONDS = 0.2
_ONE_LARGE_JOB = threading.Lock()


class Job(Generic[Value]):
    """`work` is given a progress callback, which stops it by raising. It must not call Streamlit.

    `inputs` say what the work was started for. `large` jobs take turns, so that together they
    cannot exhaust the memory; other jobs never wait for them.
    """

    def __init__(
        self, work: Callable[[Progress], Value], inputs: object = None, large: bool = False
    ) -> None:
        self.inputs = inputs
        self.share = 0.0
        self.queued = False
        self.value: Value | None = None
        self.error: PredimpError | None = None
        self.finished = threading.Event()
        self._visit = visit()
        threading.Thread(target=self._run, args=(work, large), name="job", daemon=True).start()

    def cancel(self) -> None:
        if not self.finished.is_set():
            self.error = Cancelled("Stopped.")
            self.finished.set()

    def _run(self, work: Callable[[Progress], Value], large: bool) -> None:
        watcher.set(lambda _: self._report(self.share))
        try:
            with ExitStack() as turn:
                if large:
                    while not _ONE_LARGE_JOB.acquire(timeout=_TICK_SECONDS):
                        self.queued = True
                        self._report(0.0)
                    turn.callback(_ONE_LARGE_JOB.release)
                    self.queued = False
                value = work(self._report)
            if not self.finished.is_set():
                self.value = value
        except Exception as error:
            self.error = explained(error)
        finally:
            self.finished.set()
        if large:
            release_memory()

    def _report(self, share: float) -> None:
        self.share = min(max(share, 0.0), 1.0)
        if self.finished.is_set() or self._visit.seconds_away > ABANDONED_AFTER_SECONDS:
            raise Cancelled("Stopped.")


def wait_for(job: Job[Any], doing: str, key: str) -> None:
    """Show progress until the job ends. A click interrupts the waiting, never the job."""
    place = st.empty()
    if job.finished.wait(_TICK_SECONDS):
        return
    with place.container(horizontal=True, vertical_alignment="center"):
        bar = st.progress(job.share, doing)
        # Streamlit keeps a button's callback for good, which must not keep the job's data too.
        st.button("Cancel", key=f"cancel_{key}", on_click=_cancel, args=(weakref.ref(job),))
    while not job.finished.wait(_TICK_SECONDS):
        if job.queued:
            bar.progress(0.0, "Waiting for another large analysis on this server to finish")
        else:
            bar.progress(job.share, f"{doing}: {job.share:.0%}" if job.share else doing)
    place.empty()


def in_background(
    name: str,
    inputs: object,
    work: Callable[[Progress], Value],
    doing: str,
    *,
    large: bool = False,
    show_error: Callable[[PredimpError], None] = lambda error: notice(str(error), "error"),
) -> Value | None:
    """The value of `work`, kept under `name` for this visitor until `inputs` compare unequal.

    None if it failed or was cancelled, which the page has then been told.
    """
    job = _jobs().get(name)
    if job is None or job.inputs != inputs:
        forget(name)
        job = _jobs()[name] = Job(work, inputs, large)
    wait_for(job, doing, name)
    if isinstance(job.error, Cancelled):
        st.button("Stopped. Start again", key=f"restart_{name}", on_click=forget, args=(name,))
    elif job.error is not None:
        show_error(job.error)
    return job.value


def forget(prefix: str) -> None:
    """Stop and drop the job of this name, and those named "prefix/...", to free their memory."""
    jobs = _jobs()
    for name in [name for name in jobs if name == prefix or name.startswith(f"{prefix}/")]:
        jobs.pop(name).cancel()


def _cancel(reference: weakref.ref[Job[Any]]) -> None:
    if (job := reference()) is not None:
        job.cancel()


def _jobs() -> dict[str, Job[Any]]:
    if "jobs" not in st.session_state:
        visit().on_departure.append(st.session_state.setdefault("jobs", {}).clear)
    return st.session_state["jobs"]
