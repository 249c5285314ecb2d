"""How time and memory grow with the terms, and how soon Ctrl-C ends such a run (Linux).

    python benchmarks/terms.py

Each run is the command with no resamples, on a CSV file. Start-up is left out of the times.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from cohorts import models, with_follow_up
from peers.cohort import cohort

from predimp_core.command.flags import spelt


def twelve_classes(frame):
    return frame.assign(y=np.where(frame.y, 1, np.random.default_rng(0).integers(12, size=3000)))


CASES = (
    ("3,000 patients, 12 classes", 3000, 30, twelve_classes, {"multicategory": True}),
    ("100,000 patients", 100_000, 100, lambda frame: frame, {}),
    ("3,000 patients, follow-up", 3000, 250, with_follow_up, {"time": "time", "horizon": 1}),
)


def started(file: Path, frame, settings: dict) -> subprocess.Popen:
    frame.to_csv(file, index=False)
    settings = models(frame) | settings | {"shape": "linear", "resamples": 0}
    flags = [word for setting in settings.items() for word in spelt(*setting)]
    command = [sys.executable, "-m", "predimp_core", "compare", file, *flags]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def cost(process: subprocess.Popen) -> tuple[float, float]:
    """Processor seconds, and peak GB."""
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, process.args
    return used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e9


def seconds_to_stop(process: subprocess.Popen, after: float) -> float:
    time.sleep(after)
    start = time.perf_counter()
    process.send_signal(signal.SIGINT)
    process.wait()
    return time.perf_counter() - start


def main() -> None:
    print("| Data | Terms | Seconds | Ten times the terms | Peak GB | Ctrl-C, s |")
    print("|---|" + "---:|" * 5)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "cohort.csv"
        idle = cost(started(file, cohort(100, 3, 1), {}))[0]
        for label, rows, terms, shaped, settings in CASES:
            few, many = (shaped(cohort(rows, count, 1)) for count in (terms // 10, terms))
            less, (more, memory) = (cost(started(file, x, settings)) for x in (few, many))
            stop = seconds_to_stop(started(file, many, settings), more / 3)
            cells = terms // 10, less[0] - idle, more - idle, memory, stop
            print(f"| {label} | {' | '.join(f'{round(x, 2):g}' for x in cells)} |", flush=True)


if __name__ == "__main__":
    main()
