"""How often do the intervals of the AUC, and of the measures at a threshold, cover the truth?

    python benchmarks/clinical_coverage.py --datasets 300 --resamples 200

Prints a table of docs/evidence.md. The threshold is the event rate.
"""

import argparse
from unittest import mock

import numpy as np
import pandas as pd
from scenarios import Scenario

from predimp_core import Result, Settings, two_stage
from predimp_core.indices.catalogue import catalogue
from predimp_core.indices.index import evaluate
from predimp_core.indices.prediction import RiskPrediction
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
    shown = [index for index in indices if index.key not in ("log_loss", "brier", "odds_idi")]
    truth, covered = evaluate(shown, *scenario.in_new_patients(result)), {}
    for index in shown:
        gain = result.indices[index.key]
        for whose, value, side in (("gain", gain, ""), ("new model", gain.new, "/new")):
            if np.isfinite(value.lower):
                inside = value.lower <= truth[index.key + side].item() <= value.upper
                covered[f"{index.measure_label or index.label}: {whose}"] = inside
    return covered | _two_stage(scenario, result)


def _two_stage(scenario: Scenario, result: Result) -> dict[str, bool]:
    """Testing only in the band that is suggested."""
    with mock.patch.object(Settings, "indices", DECIDING):
        found = two_stage(result, threshold=scenario.rate)
    old, new = scenario.in_new_patients(result)
    tested = (found.between[0] <= old.risk()) & (old.risk() <= found.between[1])
    staged = RiskPrediction(old.sample, np.where(tested, new.log_odds, old.log_odds))
    gains = [found.gain, found.indices["log_loss"], found.indices["delta_auc"]]
    truth = evaluate([gain.index for gain in gains], old, staged)
    return {
        f"Two stages: {gain.index.label}": gain.lower <= truth[gain.index.key].item() <= gain.upper
        for gain in gains
        if np.isfinite(gain.lower)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=300)
    parser.add_argument("--resamples", type=int, default=200)
    parser.add_argument("--scenarios", type=int, nargs="+", default=range(len(SCENARIOS)))
    asked = parser.parse_args()
    for number in asked.scenarios:
        seeds = ([2031, number, at] for at in range(asked.datasets))
        with np.errstate(all="ignore"):
            trials = [trial(SCENARIOS[number], seed, asked.resamples) for seed in seeds]
        shares = 100 * pd.DataFrame(trials).astype(float).mean()
        print(SCENARIOS[number], shares.round(1).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
