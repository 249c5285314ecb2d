"""Do studies of the planned size reach the planned power? And how long does a plan take?

python benchmarks/planning.py [--studies 400] [--resamples 200] [--set held_out|pilots]
"""

import argparse
from contextlib import suppress
from math import log, sqrt
from time import process_time

import numpy as np
import pandas as pd
from scenarios import Scenario

from predimp_core import PredimpError, compare, plan
from predimp_core.analysis.planning.guesses import Guesses


def guess(power, event_rate, auc, **rest):
    return power, {"event_rate": event_rate, "auc": auc} | rest


SETS = {
    "tuning": (
        guess(0.8, 0.25, 0.70, odds_ratio=1.6),
        guess(0.5, 0.30, 0.75, odds_ratio=2.5, terms=5),
        guess(0.6, 0.10, 0.80, odds_ratio=2.2, terms=2),
        guess(0.6, 0.30, 0.70, hazard_ratio=1.8, lost=0.3, terms=2),
    ),
    "held_out": (
        guess(0.8, 0.20, 0.75, odds_ratio=1.8),
        guess(0.9, 0.40, 0.65, odds_ratio=1.7, terms=1),
        guess(0.8, 0.05, 0.75, odds_ratio=2.2, terms=2),
        guess(0.7, 0.30, 0.80, odds_ratio=2.0, correlation=0.5, terms=4),
        guess(0.8, 0.50, 0.70, odds_ratio=3.0, terms=2),
        guess(0.8, 0.25, 0.85, odds_ratio=0.5, terms=8),
        guess(0.5, 0.70, 0.60, odds_ratio=1.5, correlation=-0.3, terms=1),
        guess(0.8, 0.30, 0.70, hazard_ratio=1.7, terms=2),
        guess(0.8, 0.15, 0.75, hazard_ratio=2.0, lost=0.2),
        guess(0.9, 0.45, 0.65, hazard_ratio=1.8, lost=0.4, correlation=0.3, terms=1),
    ),
}

PILOTS = (
    Scenario(1000, 0.15, (0,)),
    Scenario(120, 0.4, (0.9,)),
    Scenario(250, 0.3, (0.45,)),
    Scenario(1200, 0.25, (0.35,)),
    Scenario(500, 0.1, (0.7,)),
    Scenario(300, 0.2, (0.7,), shape="lognormal"),
    Scenario(500, 0.25, (0.5, 0.2), correlation=0.4),
    Scenario(250, 0.35, (0.45,), "follow_up"),
    Scenario(250, 0.3, (0.8,), "multicategory"),
    Scenario(500, 0.3, (0.8,), validated=True),
)
QUICK = {"betas": (), "didi_grid": (0.5,)}


def draw(guesses, coefficients, patients, rng):
    x, own = rng.normal(size=(patients, guesses.terms)), rng.normal(size=patients)
    score = x.sum(axis=1) / sqrt(guesses.terms)
    frame = pd.DataFrame(x).add_prefix("x")
    frame["marker"] = guesses.correlation * score + sqrt(1 - guesses.correlation**2) * own
    linear = coefficients[0] + coefficients[1] * score + guesses.added_slope * own
    if guesses.hazard_ratio is None:
        return frame.assign(y=(rng.random(patients) < guesses.risk(linear)).astype(int))
    time = rng.exponential(np.exp(-linear))
    leaves = np.minimum(rng.exponential(size=patients) / (1e-12 - log(1 - guesses.lost)), 1.2)
    return frame.assign(y=(time <= leaves).astype(int), time=np.minimum(time, leaves))


def share_improved(values, patients, studies, resamples):
    guesses, improved = Guesses(**values), 0
    coefficients, old = guesses.coefficients(), [f"x{i}" for i in range(guesses.terms)]
    options = {"resamples": resamples} | QUICK
    if guesses.hazard_ratio:
        options |= {"time": "time", "horizon": 1}
    for seed in range(studies):
        frame = draw(guesses, coefficients, patients, np.random.default_rng([seed, patients]))
        result = compare(frame, "y", 1, old, [*old, "marker"], seed=seed, **options)
        improved += result.verdict == "improved"
    return improved / studies


def from_pilots(studies, resamples):
    """Each pilot that gives a plan is followed by one new study of the planned size."""
    print("| Pilot | Declined | Median patients | Reached |\n|---|---:|---:|---:|")
    for scenario in PILOTS:
        options = {"resamples": resamples} | ({} if scenario.kind == "multicategory" else QUICK)
        sizes, improved = [], 0
        for seed in range(studies):
            rng = np.random.default_rng([seed, scenario.patients])
            pilot = scenario.compare(scenario.draw(rng, scenario.patients), seed=seed, **options)
            with suppress(PredimpError):
                sizes.append(plan(pilot).patients)
                study = scenario.draw(rng, sizes[-1])
                improved += scenario.compare(study, seed=seed, **options).verdict == "improved"
        made = f"{np.median(sizes):,.0f} | {improved / len(sizes):.0%}" if sizes else "– | –"
        print(f"| {scenario} | {1 - len(sizes) / studies:.0%} | {made} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    parser.add_argument("--resamples", type=int, default=200)
    parser.add_argument("--set", choices=[*SETS, "pilots"], default="held_out")
    arguments, slowest = parser.parse_args(), 0.0
    if arguments.set == "pilots":
        from_pilots(arguments.studies, arguments.resamples)
        return
    print("| Guesses | Patients | Asked | Reached |\n|---|---:|---:|---:|")
    for power, values in SETS[arguments.set]:
        start = process_time()
        patients = plan(power=power, **values).patients
        slowest = max(slowest, process_time() - start)
        reached = share_improved(values, patients, arguments.studies, arguments.resamples)
        label = ", ".join(f"{name} {value:g}" for name, value in values.items())
        print(f"| {label} | {patients:,} | {power:.0%} | {reached:.0%} |", flush=True)
    scenario = Scenario(3000, 0.2, (0.5,))
    frame, start = scenario.draw(np.random.default_rng(0), 3000), process_time()
    result = scenario.compare(frame, seed=0)
    run, start = process_time() - start, process_time()
    plan(result)
    print(f"\nProcessor time in default runs of 3,000 patients: from guesses {slowest / run:.2f},")
    print(f"from that run {(process_time() - start) / run:.2f}")


if __name__ == "__main__":
    main()
