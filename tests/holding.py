"""`predimp`, with long work that waits while a test holds it, so that none depends on its speed.

    python holding.py FOLDER [predimp's arguments]

The work is real. It stays at its first report of progress while FOLDER has a file of its name.
The checks of a verdict, which few tests look at, start only while it has a file named "checks".
While it has one named "afresh", a run keeps nothing that was derived from the result, and while
it has one named "expired.KEY", the visit with that key ends as soon as its visitor has gone.
"""

import sys
import time
from importlib import import_module
from pathlib import Path

from predimp_core.cli import main

# The pages import these later, and so get the held ones. The rest of the package has them already.
WORK = {
    "compare": "predimp_core.comparison.compare",
    "simulate": "predimp_core.simulation.study",
    "robustness": "predimp_core.analysis.robustness",
}


def held(work, hold):
    def holdable(*arguments, progress, **options):
        def report(share):
            progress(share)
            while share and hold.exists():
                time.sleep(0.05)
                progress(share)

        return work(*arguments, progress=report, **options)

    return holdable


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for name, path in WORK.items():
        module = import_module(path)
        setattr(module, name, held(getattr(module, name), folder / name))
    checks = import_module("predimp_core.ui.result.sensitivity")
    show = checks.show_sensitivity
    checks.show_sensitivity = lambda result: (folder / "checks").exists() and show(result)
    visits, jobs, navigation = (
        import_module(f"predimp_core.ui.{name}") for name in ("visit", "jobs", "navigation")
    )

    def expired(visit):
        named = (visits._VISITS.get(file.suffix[1:]) for file in folder.glob("expired.*"))
        return visit.seconds_away > 0 and visit in named

    def join_visit(key):
        visits.join_visit(key)
        if (folder / "afresh").exists():
            jobs.forget("result")

    visits.Visit.expired, navigation.join_visit = property(expired), join_visit
    sys.exit(main(sys.argv[2:]))
