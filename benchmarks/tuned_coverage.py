"""Do the intervals cover the true gain when a ridge or lasso penalty is tuned in every resample?

    python benchmarks/tuned_coverage.py --datasets 200 --resamples 100

Most of these studies are large enough to be tuned on a quadratic likelihood.
"""

import argparse
from unittest import mock

from interval_coverage import LABELS, row, study
from scenarios import Scenario

from predimp_core import Settings
from predimp_core.indices.catalogue import catalogue

SCENARIOS = (
    Scenario(600, 0.25, (0, 0), method="lasso", straight=True),
    Scenario(600, 0.25, (0.4, 0), method="ridge", straight=True),
    Scenario(1000, 0.02, (0,), shape="rare", carriers=0.05, method="ridge", straight=True),
    Scenario(600, 0.25, (0.4, 0), method="lasso", straight=True),
    Scenario(600, 0.25, (0, 0), method="ridge", straight=True),
    Scenario(400, 0.3, (0.4, 0), "follow_up", method="lasso", straight=True),
)
INDICES = [x for x in catalogue() if x.key in ("odds_idi", "log_loss", "brier", "delta_auc")]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=200)
    parser.add_argument("--resamples", type=int, default=100)
    asked = parser.parse_args()
    print("| Scenario", *LABELS.values(), "Width | Unstable | Informative | Improved |", sep=" | ")
    with mock.patch.object(Settings, "indices", INDICES):
        for numbered in enumerate(SCENARIOS, start=100):
            print(
                row(str(numbered[1]), study(numbered, asked.datasets, asked.resamples)), flush=True
            )
