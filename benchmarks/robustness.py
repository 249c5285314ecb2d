"""Do the checks catch a copy of the old covariates, and spare a real marker? What do they cost?

python benchmarks/robustness.py [--studies 60] [--resamples 100]
"""

import argparse
from collections import Counter
from time import process_time

import numpy as np
from scenarios import Scenario

from predimp_core import robustness

SCENARIOS = (
    Scenario(2000, 0.2, (0,), shape="eGFR", straight=True),
    Scenario(600, 0.25, (0.8,)),
    Scenario(600, 0.2, (0.8,), shape="lognormal"),
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=60)
    parser.add_argument("--resamples", type=int, default=100)
    arguments = parser.parse_args()
    print("| Study | Passed | Of these, held | Checks that failed |\n|---|---:|---:|---|")
    for scenario in SCENARIOS:
        passed, held, failed = 0, 0, Counter()
        for seed in range(arguments.studies):
            frame = scenario.draw(np.random.default_rng([seed, 20]), scenario.patients)
            result = scenario.compare(frame, seed=seed, resamples=arguments.resamples)
            if result.verdict in ("improved", "informative"):
                found = robustness(result)
                passed, held = passed + 1, held + found.holds
                failed.update(check.key for check in found.failed)
        causes = ", ".join(f"{key} {count}" for key, count in failed.most_common())
        print(f"| {scenario} | {passed} of {arguments.studies} | {held} | {causes} |", flush=True)
    for kind in ("binary", "follow_up"):
        scenario = Scenario(3000, 0.2, (0.5,), kind)
        frame, start = scenario.draw(np.random.default_rng(0), 3000), process_time()
        result = scenario.compare(frame, seed=0)
        run, start = process_time() - start, process_time()
        count = len(robustness(result).checks)
        print(
            f"\n{scenario}: {count} checks cost {(process_time() - start) / run:.1f} default runs"
        )


if __name__ == "__main__":
    main()
