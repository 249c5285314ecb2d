"""How often do the page's other 95% intervals cover the truth in new patients?

    python benchmarks/other_coverage.py --datasets 300 --resamples 200

Prints a table of docs/evidence.md.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from scenarios import NOISE, Scenario
from scipy.special import logit

from predimp_core.analysis.calibration import calibration
from predimp_core.comparison.estimates import Value
from predimp_core.curves import calibration as formulas
from predimp_core.indices.index import evaluate
from predimp_core.resampling.tasks import single_threaded_blas

SCENARIOS = (
    Scenario(120, 0.25, NOISE),
    Scenario(400, 0.05, (0.7,)),
    Scenario(300, 0.3, (0.6,), "follow_up"),
)


def trial(scenario: Scenario, seed: list[int], resamples: int) -> dict[str, float]:
    frame = scenario.draw(np.random.default_rng(seed), scenario.patients)
    result = scenario.compare(frame, resamples=resamples, seed=seed[-1])
    old, new = scenario.in_new_patients(result)
    calibrated = calibration(result)[1]
    gains = [result.indices[key] for key in ("power_idi_0.3", "didi", "nri_event_rate")]
    own = [result.indices["brier"]]
    truth = evaluate([value.index for value in (*gains, *own)], old, new)
    pairs = {f"{value.index.label}: gain": (value, truth[value.index.key]) for value in gains}
    for value in own:
        label = value.index.measure_label or value.index.label
        pairs[label] = value.new, truth[f"{value.index.key}/new"]
    fresh = formulas.of_bins(*formulas.binned(new))
    pairs |= {
        "Calibration intercept": (calibrated.intercept, formulas.calibration_intercept(fresh)),
        "Calibration slope": (calibrated.slope, formulas.calibration_slope(fresh)),
        "Observed / expected": (calibrated.observed_expected, formulas.observed_over_expected(new)),
    }
    curve = formulas.Smoother.of(result.experiment.apparent()[1]).observed(fresh)[0]
    for share in (0.1, 0.5, 0.9):
        at = np.searchsorted(logit(calibrated.predicted), np.quantile(new.log_odds, share))
        at = min(at, len(curve) - 1)
        point = Value(*(values[at] for values in calibrated.observed))
        pairs[f"Calibration curve, {100 * share:.0f}th centile of risk"] = point, curve[at]
    return {
        label: value.lower <= true.item() <= value.upper
        for label, (value, true) in pairs.items()
        if np.isfinite(value.lower)
    }


def study(numbered: tuple[int, Scenario], datasets: int, resamples: int) -> pd.Series:
    number, scenario = numbered
    with single_threaded_blas(), np.errstate(all="ignore"):
        trials = [trial(scenario, [2028, number, i], resamples) for i in range(datasets)]
    return pd.DataFrame(trials).astype(float).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=1000)
    parser.add_argument("--resamples", type=int, default=300)
    found = pd.DataFrame(map(partial(study, **vars(parser.parse_args())), enumerate(SCENARIOS)))
    print(f"| Interval | {' | '.join(map(str, SCENARIOS))} |\n|---|{'---:|' * len(SCENARIOS)}")
    for label, shares in found.items():
        cells = (
            f"**{100 * share:.0f}**" if share < 0.895 else f"{100 * share:.0f}" for share in shares
        )
        print(f"| {label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
