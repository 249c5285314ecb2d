"""Run independent tasks on any executor, with progress, cancellation and one BLAS thread each."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from predimp_core.stopping import Cancelled, checkpoint, obey

Progress = Callable[[float], None]
"""Is told the share of the work that is done. It may raise `Cancelled` to stop the work."""

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Value = TypeVar("Value")

_MOST_THREADS = 8  # more would only queue for the interpreter
_CELLS_AT_ONCE = 2**25
_WORTH_SHARING = 2**16  # over smaller arrays, threads mostly wait for each other


def run_tasks(
    task: Callable[[Shared, Item], Value],
    shared: Shared,
    items: Sequence[Item],
    executor: Executor | None = None,
    progress: Progress | None = None,
    cells: int = _WORTH_SHARING,
) -> list[Value]:
    """``[task(shared, item) for item in items]``, on threads unless an executor is given.

    `cells` is the size of one task's largest array. Fewer threads run very large or small tasks.
    """
    with ExitStack() as stack:
        stack.enter_context(single_threaded_blas())
        if executor is None:
            wanted = max(2, _CELLS_AT_ONCE // cells) if cells >= _WORTH_SHARING else 1
            threads, stop = min(_cores(), _MOST_THREADS, wanted), threading.Event()
            executor = ThreadPoolExecutor(
                threads, initializer=obey, initargs=(partial(_end_if, stop),)
            )
            # A stop waits for batches, so that their memory is free; a lone task may be a long fit.
            stack.callback(executor.shutdown, wait=len(items) > 1)
            stack.callback(stop.set)
        # A cluster can send what the tasks share to each worker once.
        handle = executor.share(shared) if hasattr(executor, "share") else shared
        futures = [executor.submit(_run, task, handle, item) for item in items]
        pending = set(futures)
        stack.callback(lambda: [future.cancel() for future in pending])
        while pending:
            checkpoint()
            done, pending = wait(pending, timeout=0.2, return_when=FIRST_COMPLETED)
            for future in done:
                future.result()
            if progress is not None:
                progress(1 - len(pending) / len(futures))
        return [future.result() for future in futures]


def run_if_large(
    task: Callable[[Shared, Item], Value], shared: Shared, items: Sequence[Item], cells: int
) -> list[Value]:
    """The same for a short step, which is not worth a thread unless its arrays are large."""
    if cells < _WORTH_SHARING:
        return [task(shared, item) for item in items]
    return run_tasks(task, shared, items, cells=cells)


def stage(progress: Progress | None, start: float, end: float) -> Progress:
    """Report one part of the work as the stretch from `start` to `end` of the whole."""

    def report(share: float) -> None:
        if progress is not None:
            progress(start + share * (end - start))

    return report


def _run(task: Callable[[Shared, Item], Value], shared: Shared, item: Item) -> Value:
    with single_threaded_blas():
        return task(shared, item)


def _end_if(stop: threading.Event) -> None:
    if stop.is_set():
        raise Cancelled


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_lock = threading.Lock()
_limits: list[Any] = []


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The limit is one for the whole process, so only the last user to leave may lift it."""
    with _lock:
        _limits.append(None if _limits else _prepare_process().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            if (first := _limits.pop()) is not None:
                first.restore_original_limits()


@cache
def _prepare_process() -> ThreadpoolController:
    # Once glibc has seen a block this large freed, it reuses the memory of smaller arrays
    # instead of asking the kernel to clear fresh pages for each one.
    np.empty(31 * 2**20, np.uint8)
    return ThreadpoolController()
