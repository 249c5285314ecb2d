"""Long work runs on a thread of its own, so that it survives a click and can be stopped."""

import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Generic, TypeVar

import streamlit as st

from predimp_core.errors import PredimpError
from predimp_core.resampling.tasks import Progress
from predimp_core.stopping import Cancelled, obey
from predimp_core.ui.faults import explained
from predimp_core.ui.memory import release_memory
from predimp_core.ui.text import notice
from predimp_core.ui.visit import visit

Value = TypeVar("Value")

# After so long an absence, work gives way to another visitor's, and then rests in any case.
GIVES_WAY_AFTER_SECONDS = 30.0
RESTS_AFTER_SECONDS = 300.0
_TICK_SECONDS = 0.2
_IN_SIGHT_SECONDS = 1.0
_ONE_LARGE_JOB = threading.Lock()
_QUEUE: list["Job[Any]"] = []
_RUNNING: list["Job[Any]"] = []


class StoppedByVisitor(PredimpError):
    """What a cancelled job shows in place of its value."""


class Job(Generic[Value]):
    """`work` is given a progress callback, which stops it by raising. It must not call Streamlit.

    `inputs` say what the work was started for. `large` jobs take turns, so that together they
    cannot exhaust the memory; other jobs never wait for them. Only `cancel` ends work for good:
    what gives way to other work, or rests while its visitor is away, starts again later.
    Work that is not `asked` for pauses while its visitor's page or other work runs, and once the
    visitor has left, while anyone's work does.
    """

    def __init__(
        self,
        work: Callable[[Progress], Value],
        inputs: object = None,
        large: bool = False,
        asked: bool = True,
    ) -> None:
        self.inputs = inputs
        self.share = 0.0
        self.queued = False
        self.seen_at = time.monotonic()
        self.value: Value | None = None
        self.error: PredimpError | None = None
        self.finished = threading.Event()
        self._large, self._asked = large, asked
        self._visit = visit()
        threading.Thread(target=self._run, args=(work,), name="job", daemon=True).start()

    def cancel(self) -> None:
        if not self.finished.is_set():
            self.error = StoppedByVisitor("Stopped.")
            self.finished.set()

    def _run(self, work: Callable[[Progress], Value]) -> None:
        obey(lambda: self._report(self.share))
        while not self.finished.is_set():
            try:
                with suppress(Cancelled), self._turn():
                    value = work(self._report)
                    if not self.finished.is_set():
                        self.value = value
                    self.finished.set()
            except Exception as error:
                self.error = explained(error)
                self.finished.set()
            if self._large:
                release_memory()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        self.share = 0.0
        _QUEUE.append(self)
        try:
            while self._gives_way() or (self._large and not _ONE_LARGE_JOB.acquire(blocking=False)):
                self.queued = self._large
                if self.finished.wait(_TICK_SECONDS):
                    raise Cancelled
        finally:
            _QUEUE.remove(self)
            self.queued = False
        _RUNNING.append(self)
        try:
            yield
        finally:
            _RUNNING.remove(self)
            if self._large:
                _ONE_LARGE_JOB.release()

    def _gives_way(self) -> bool:
        if self._visit.seconds_away > RESTS_AFTER_SECONDS:
            return True
        return self._large and any(each._large and each._outranks(self) for each in list(_QUEUE))

    def _outranks(self, other: "Job[Any]") -> bool:
        if self._visit is other._visit:
            return self.seen_at > other.seen_at + _IN_SIGHT_SECONDS
        return other._visit.seconds_away > GIVES_WAY_AFTER_SECONDS >= self._visit.seconds_away

    def _is_in_the_way(self) -> bool:
        away = self._visit.seconds_away > 0
        others = (each for each in list(_RUNNING) if away or each._visit is self._visit)
        busy = bool(self._visit.drawing) or any(each._asked for each in others)
        return not self._asked and busy

    def _report(self, share: float) -> None:
        self.share = min(max(share, 0.0), 1.0)
        while self._is_in_the_way() and not self.finished.wait(_TICK_SECONDS):
            pass
        if self.finished.is_set() or self._gives_way():
            raise Cancelled


class Jobs(dict[str, Job[Any]]):
    """A visit's work, by name."""

    def clear(self) -> None:
        while self:
            self.popitem()[1].cancel()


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
        job.seen_at = time.monotonic()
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
    if isinstance(job.error, StoppedByVisitor):
        st.button("Stopped. Start again", key=f"restart_{name}", on_click=forget, args=(name,))
    elif job.error is not None:
        show_error(job.error)
    return job.value


def unasked(name: str, work: Callable[[Progress], Value]) -> Job[Value]:
    """Start `work` unless this visitor has it already. Nothing waits for it."""
    if name not in _jobs():
        _jobs()[name] = Job(work, asked=False)
    return _jobs()[name]


def share_done(name: str) -> float | None:
    """None unless the job of this name is still at work."""
    job = _jobs().get(name)
    return None if job is None or job.finished.is_set() else job.share


def forget(prefix: str) -> None:
    """Stop and drop the job of this name, and those named "prefix/...", to free their memory."""
    jobs = _jobs()
    for name in [name for name in jobs if name == prefix or name.startswith(f"{prefix}/")]:
        jobs.pop(name).cancel()


def _cancel(reference: weakref.ref[Job[Any]]) -> None:
    if (job := reference()) is not None:
        job.cancel()


def _jobs() -> Jobs:
    return visit().its(Jobs)
