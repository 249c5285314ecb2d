"""Seconds for each method, kind of outcome and tool, through the API and through the command.

    python benchmarks/features.py

Every run starts from a CSV file, and has 999 resamples, since from 1,000 a close call draws further
ones. The command's time includes start-up.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from timeit import timeit

from cohorts import models, with_follow_up, with_three_classes
from peers.cohort import cohort

from predimp_core import compare, compare_methods, screen
from predimp_core.command.flags import spelt
from predimp_core.models.methods import METHODS

SIZES = ((400, 7), (5000, 10))


def features(frame):
    """The label, the data, the API's call and arguments, and the command's leading words."""
    both = models(frame)
    for key in METHODS:
        yield f"`{key}`", frame, compare, both | {"method": key}, ["compare"]
    bent = {"splines": {"x2": 4}, "interactions": [("x1", "x2")]}
    yield "Spline and interaction", frame, compare, both | bent, ["compare"]
    timed = {"time": "time", "horizon": 1}
    yield "Follow-up", with_follow_up(frame), compare, both | timed, ["compare"]
    several = {"multicategory": True}
    yield "Three classes", with_three_classes(frame), compare, both | several, ["compare"]
    marked = {"validation_rows": ("site", "1")}
    yield "Validation", frame.assign(site=frame.index % 2), compare, both | marked, ["compare"]
    risks = frame.assign(a=frame.x2.rank() / (len(frame) + 1), b=frame.x3.rank() / (len(frame) + 1))
    ready_made = {"outcome": "y", "old_risk": "a", "new_risk": "b"}
    yield "Ready-made risks", risks, compare, ready_made, ["compare"]
    yield "Four methods side by side", frame, _side_by_side, both, ["compare", "--other-methods"]
    candidates = {"outcome": "y", "old": both["new"][:-4], "candidates": both["new"][-4:]}
    yield "Four candidate markers", frame, screen, candidates, ["screen"]


def _side_by_side(file, **arguments):
    return compare_methods(compare(file, **arguments))


def command_seconds(*words) -> float:
    command = [sys.executable, "-m", "predimp_core", *words]
    return timeit(partial(subprocess.run, command, check=True, capture_output=True), number=1)


def main() -> None:
    rows: dict[str, list[float]] = {}
    compare(small := cohort(100, 3, 0), **models(small))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "cohort.csv"
        for size in SIZES:
            for label, frame, call, arguments, (name, *flags) in features(cohort(*size, seed=3)):
                frame.to_csv(file, index=False)
                arguments = arguments | {"resamples": 999}
                flags += [word for setting in arguments.items() for word in spelt(*setting)]
                api = timeit(partial(call, file, **arguments), number=1)
                rows.setdefault(label, []).extend([api, command_seconds(name, file, *flags)])
    header = [f"{way}, {n:,} × {p}" for n, p in SIZES for way in ("API", "Command")]
    print(f"| Feature | {' | '.join(header)} |\n|---|{'---:|' * len(header)}")
    for label, seconds in rows.items():
        print(f"| {label} | {' | '.join(f'{each:.2f}' for each in seconds)} |")
    print(f"\nThe command starts in {command_seconds('--version'):.2f} s.")


if __name__ == "__main__":
    main()
