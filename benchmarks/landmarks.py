"""Whether later visits leak into a landmark, and the processor time of joining visits.

    python benchmarks/landmarks.py [--studies 500] [--rows 100000 300000 1000000]

The marker is noise, but for a rise at an extra visit in the last week before the event.
"""

import argparse
import time

import numpy as np
import pandas as pd

from predimp_core import compare
from predimp_core.comparison.settings import Settings
from predimp_core.data.preparation import prepare_table
from predimp_core.files.reading import read_table
from predimp_core.outcomes.landmark import timing_of

STUDY = {
    **{"outcome": "died", "time": "days", "horizon": 1095, "join_rows": "id"},
    **{"old": ["age"], "new": ["age", "marker"]},
}
ROUTES = {
    "Landmark at one year": {"landmark": 365},
    "Last value of all": {"join_all": True, "join_order": "day", "join_keep": {"marker": "last"}},
}


def visits(patients: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    age = rng.normal(60, 10, patients).round()
    event = np.ceil(rng.exponential(2500 * np.exp((60 - age) / 20)))
    days = np.minimum(event, rng.integers(1000, 3000, patients))
    rows = pd.DataFrame({"id": range(patients), "age": age, "days": days, "died": event == days})
    routine = rows.merge(pd.DataFrame({"day": range(0, 3000, 180), "rise": 0}), how="cross")
    unwell = rows.assign(day=days - rng.integers(1, 8, patients), rise=3).query("died and day > 0")
    both = pd.concat([routine.query("day < days"), unwell], ignore_index=True)
    return both.assign(marker=both.pop("rise") + rng.normal(size=len(both)))


def is_improved(data: pd.DataFrame, route: dict) -> bool:
    """That verdict needs a significant nested test, so only such studies are resampled."""
    test = compare(data, **STUDY, **route, resamples=0).nested_test
    return test.p < 0.05 and compare(data, **STUDY, **route).verdict == "improved"


def seconds_to_join(rows: int) -> float:
    table = read_table(visits(rows // 7, 0).sort_values("id")[:rows].sample(frac=1, random_state=0))
    settings = Settings.of(STUDY | {"landmark": 365, "derive": {"trend": "slope(marker)"}})
    start = time.process_time()
    joined = prepare_table(table, settings, timing_of(vars(settings)))
    for name in joined.names:
        joined.column(name, settings)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=500)
    parser.add_argument("--rows", type=int, nargs="*", default=[100_000, 300_000, 1_000_000])
    arguments = parser.parse_args()
    for rows in arguments.rows:
        print(f"{rows:,} shuffled rows: {seconds_to_join(rows):.2f} s", flush=True)
    for (label, route), studies in zip(ROUTES.items(), (arguments.studies, 10), strict=True):
        count = sum(is_improved(visits(400, seed), route) for seed in range(studies))
        print(f"{label}: improved in {count} of {studies} studies", flush=True)


if __name__ == "__main__":
    main()
