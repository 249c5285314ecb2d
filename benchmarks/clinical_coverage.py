"""How often do the intervals of the AUC, and of the measures at a threshold, cover the truth?

    python benchmarks/clinical_coverage.py --datasets 300 --resamples 200

Prints a table of docs/accuracy.md. The threshold is the event rate.
"""

import argparse
from unittest import mock

import numpy as np
import pandas as pd
from scenarios import Scenario

from predimp_core import Settings
from predimp_core.indices.catalogue import catalogue
from predimp_core.indices.index import evaluate
from predimp_core.indices.threshold import threshold_indices

SCENARIOS = (
    Scenario(400, 0.05, (0.7,)),
    Scenario(250, 0.3, (0.6,)),
    Scenario(150, 0.2, (0, 0)),
    Scenario(1000, 0.15, (0.4,), correlation=0.3),
    Scenario(1000, 0.02, (0,), shape="rare", carriers=0.05, method="ridge"),
    Scenario(300, 0.3, (0.6,), "follow_up"),
)
DECIDING = [x for x in catalogue() if x.key in ("log_loss", "brier", "odds_idi", "delta_auc")]
AT_THRESHOLD = ("net_benefit", "sensitivity", "specificity", "ppv", "npv")


def trial(scenario: Scenario, seed: list[int], resamples: int) -> dict[str, float]:
    frame = scenario.draw(np.random.default_rng(seed), scenario.patients)
    indices = [*DECIDING, *map(threshold_indices(scenario.rate).get, AT_THRESHOLD)]
    with mock.patch.object(Settings, "indices", indices):
        result = scenario.compare(frame, resamples=resamples, seed=seed[-1])
    truth, covered = evaluate(indices[3:], *scenario.in_new_patients(result)), {}
    for index in indices[3:]:
        gain = result.indices[index.key]
        for whose, value, side in (("gain", gain, ""), ("new model", gain.new, "/new")):
            if np.isfinite(value.lower):
                inside = value.lower <= truth[index.key + side].item() <= value.upper
                covered[f"{index.measure_label or index.label}: {whose}"] = inside
    return covered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=300)
    parser.add_argument("--resamples", type=int, default=200)
    parser.add_argument("--scenarios", type=int, nargs="+", default=range(len(SCENARIOS)))
    asked = parser.parse_args()
    for number in asked.scenarios:
        seeds = ([2029, number, at] for at in range(asked.datasets))
        with np.errstate(all="ignore"):
            trials = [trial(SCENARIOS[number], seed, asked.resamples) for seed in seeds]
        shares = 100 * pd.DataFrame(trials).astype(float).mean()
        print(SCENARIOS[number], shares.round(1).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
