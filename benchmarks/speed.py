"""compare() beside its peers, on the same models, in one run.

    python benchmarks/speed.py [--rscript PATH]

predimp runs 999 resamples with every index and every profile interval. The peers compute less, run
fewer resamples, and are scaled to as many. Each time is the median of three rounds. The peers need
the benchmark extra, and R with survival, logistf and rms; without R, its
peers and its data are left out.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from timeit import repeat

import pandas as pd
from cohorts import models, rare_events, real
from peers.cohort import cohort

from predimp_core import compare

ROUNDS = 3
PEERS = Path(__file__).parent / "peers"
ROTTERDAM = ["age", "meno", "size", "grade", "log1p_nodes", "hormon", "chemo", "pgr", "log1p_er"]


def binary_cohorts() -> dict[str, pd.DataFrame]:
    sizes = ((300, 6), (3000, 12), (30_000, 12), (2000, 40))
    return {"Simulated" + " " * i: cohort(*size, seed=1) for i, size in enumerate(sizes)} | {
        "Rare events, 20": rare_events(1000, 5, 20),
        "Rare events, 100": rare_events(10_000, 8, 100),
        "Endometrial, separated": real("endometrial", "HG", 1, ["PI", "EH", "NV"]),
        "Birth weight": real("birthwt", "low", 1, ["age", "lwt", "smoke", "ht", "ui", "race"]),
        "Pima": real("pima", "type", "Yes", ["age", "bmi", "npreg", "ped", "bp", "glu"]),
        "Rotterdam": real("rotterdam", "death_5y", 1, ROTTERDAM),
    }


def untuned_cohorts(rscript: str) -> dict[str, pd.DataFrame]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.check_call([rscript, PEERS / "untuned_cohorts.R", folder])
        return {path.stem: pd.read_csv(path) for path in sorted(Path(folder).iterdir())}


def own_seconds(frame: pd.DataFrame, arguments: dict) -> float:
    return statistics.median(repeat(partial(compare, frame, **arguments), number=1, repeat=3))


def peer_seconds(peer: str, command: list, file: Path, cells: int) -> float:
    *program, effort = command
    resamples = int(min(1000, max(10, effort / cells)))
    return 0.999 * float(subprocess.check_output([*program, peer, file, str(resamples)]))


def print_table(cohorts: dict[str, pd.DataFrame], peers: dict[str, list]) -> None:
    print(f"\n| Data | Rows × covariates | predimp | {' | '.join(peers)} |")
    print("|---|" + "---:|" * (2 + len(peers)))
    for name, frame in cohorts.items():
        # Straight lines as the peers fit them; and with 999, no close call adds resamples.
        arguments = models(frame) | {"shape": "linear", "resamples": 999}
        compare(frame, **arguments | {"resamples": 20})
        with tempfile.TemporaryDirectory() as folder:
            frame.to_csv(file := Path(folder) / "cohort.csv", index=False)
            # Taking turns, so that a slow spell of the machine falls on all alike.
            rounds = [
                [own_seconds(frame, arguments)]
                + [peer_seconds(peer, command, file, frame.size) for peer, command in peers.items()]
                for _ in range(ROUNDS)
            ]
        ours, *others = map(statistics.median, zip(*rounds, strict=True))
        cells = [name.strip(), f"{len(frame):,} × {len(arguments['new'])}", f"{ours:.3g}"]
        cells += [f"{each:,.{int(each < 100)}f} ({each / ours:.0f}×)" for each in others]
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default=shutil.which("Rscript"))
    rscript = parser.parse_args().rscript
    # The last number buys each peer a few seconds' worth of resamples.
    peers = {"firthmodels": [sys.executable, PEERS / "time_python.py", 5e6]}
    if rscript:
        peers |= {name: [rscript, PEERS / "time_r.R", 1.5e5] for name in ("logistf", "rms")}
    print_table(binary_cohorts(), peers)
    if rscript:
        print_table(untuned_cohorts(rscript), peers)


if __name__ == "__main__":
    main()
