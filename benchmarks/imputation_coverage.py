"""Does imputing inside the resamples keep the intervals honest, and what power does it add?

    python benchmarks/imputation_coverage.py --datasets 250 --resamples 200

Prints the table of docs/evidence.md. Each study is also analysed on its complete rows.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scenarios import NOISE, Scenario
from scipy.optimize import brentq
from scipy.special import expit

from predimp_core.resampling.tasks import single_threaded_blas

KEYS = ["log_loss", "delta_auc"]
FEW_INDICES = {"betas": [], "didi_grid": [0.5]}


@dataclass(frozen=True)
class Gaps:
    """A `share` of the patients lack the `columns`: all together, or else each some of them.

    With `related`, the log-odds of a gap rise by 1 for the event and for each SD of x3.
    """

    scenario: Scenario
    columns: tuple[str, ...]
    share: float
    related: bool = False
    together: bool = True

    def __str__(self) -> str:
        how = "by outcome and x3" if self.related else "at random"
        lacking = (" and " if self.together else " or ").join(self.columns)
        lacking = "all markers" if len(self.columns) == len(NOISE) else lacking
        return f"{self.scenario} | {self.share:.0%} lack {lacking}, {how}"

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        frame = self.scenario.draw(rng, self.scenario.patients)
        pull = (frame.y + frame.x3) * self.related
        shift = brentq(lambda shift: expit(pull + shift).mean() - self.share, -20, 20)
        incomplete = rng.random(len(frame)) < expit(pull + shift)
        pattern = rng.integers(1, 2 ** len(self.columns), len(frame))
        for bit, name in enumerate(self.columns):
            frame[name] = frame[name].mask(incomplete & (self.together | (pattern >> bit & 1 > 0)))
        return frame


MARKER, OLD, BOTH = ("marker1",), ("x1",), ("x1", "x2", "marker1")
USEFUL = Scenario(400, 0.25, (0.6,))
STUDIES = (
    Gaps(Scenario(400, 0.25, NOISE), tuple(Scenario(1, 0, NOISE).markers), 0.5),
    Gaps(Scenario(400, 0.25, (0,), correlation=0.4), BOTH, 0.5, related=True, together=False),
    Gaps(USEFUL, MARKER, 0.5),
    Gaps(USEFUL, OLD, 0.5),
    Gaps(Scenario(400, 0.25, (0.7,), correlation=0.4), BOTH, 0.3, related=True, together=False),
    Gaps(Scenario(400, 0.25, (0.7,), shape="lognormal"), MARKER, 0.3, related=True),
    Gaps(Scenario(400, 0.25, (0,), shape="rare", carriers=0.3), MARKER, 0.4, related=True),
    Gaps(Scenario(400, 0.25, (1.2,), shape="rare", carriers=0.3), BOTH, 0.1, together=False),
    Gaps(Scenario(600, 0.3, (0.4,), shape="U"), MARKER, 0.3),
    Gaps(Scenario(300, 0.3, (0,), "follow_up"), MARKER, 0.4, related=True),
    Gaps(Scenario(300, 0.3, (0.6,), "follow_up"), BOTH, 0.3, related=True, together=False),
)


def trial(gaps: Gaps, seed: list[int], resamples: int) -> dict[str, float]:
    frame, scenario = gaps.draw(np.random.default_rng(seed)), gaps.scenario
    options = {"resamples": resamples, "seed": seed[-1]} | FEW_INDICES
    result = scenario.compare(frame, **options)
    found = {verdict: result.verdict == verdict for verdict in ("informative", "improved")}
    for key, truth in scenario.true_gains(result, KEYS).items():
        value = result.indices[key]
        found[key] = np.nan if value.unstable else value.lower <= truth <= value.upper
        found[f"{key} bias"] = value.estimate - truth
    if not scenario.noise:
        complete = scenario.compare(frame, incomplete="exclude", **options)
        found["complete"] = complete.verdict == "improved"
    return found


def row(number: int, datasets: int, resamples: int) -> str:
    with single_threaded_blas(), np.errstate(all="ignore"):
        trials = [trial(STUDIES[number], [17, number, i], resamples) for i in range(datasets)]
    mean = pd.DataFrame(trials).astype(float).mean()
    shares = (mean.get(key) for key in (*KEYS, "informative", "improved", "complete"))
    cells = ["–" if share is None else f"{100 * share:.0f}" for share in shares]
    return f"| {STUDIES[number]} | {mean['log_loss bias']:+.3f} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=250)
    parser.add_argument("--resamples", type=int, default=200)
    parser.add_argument("--studies", type=int, nargs="+", default=range(len(STUDIES)))
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    print("| Study | Gaps | Bias | Log loss | ΔAUC | Informative | Improved | On complete rows |")
    print("|---|---|" + "---:|" * 6)
    run = partial(row, datasets=arguments.datasets, resamples=arguments.resamples)
    with ProcessPoolExecutor(arguments.workers) as pool:
        for line in pool.map(run, arguments.studies):
            print(line, flush=True)


if __name__ == "__main__":
    main()
