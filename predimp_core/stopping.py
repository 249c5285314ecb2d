"""Let a long calculation on a worker thread end soon after its caller has given up on it."""

import threading

from predimp_core.errors import Cancelled

_worker = threading.local()


def obey(stop: threading.Event) -> None:
    """Make this thread's checkpoints raise once `stop` is set."""
    _worker.stop = stop


def checkpoint() -> None:
    """Call it in any loop that can run for over a second."""
    if (stop := getattr(_worker, "stop", None)) is not None and stop.is_set():
        raise Cancelled("Stopped.")
