"""Let a long calculation on a worker thread be paused or ended by its caller."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_worker = threading.local()


class Cancelled(Exception):
    """Ends work, from a checkpoint or from a progress callback.

    It is no `PredimpError`, which a calculation may take for a fault of the data, and remember.
    """


def obey(check: Callable[[], None]) -> None:
    """Have this thread's checkpoints call `check`, which may wait, or raise `Cancelled`."""
    _worker.check = check


def obeyed() -> Callable[[], None]:
    """This thread's check, for another thread to obey too."""
    return getattr(_worker, "check", lambda: None)


@contextmanager
def also_obeying(check: Callable[[], None]) -> Iterator[None]:
    """For a while, have this thread's checkpoints call `check` as well."""
    usual = obeyed()

    def both() -> None:
        usual()
        check()

    obey(both)
    try:
        yield
    finally:
        obey(usual)


def checkpoint() -> None:
    """Call it in any loop that can run for over a second."""
    obeyed()()
