"""How often intervals cover, and verdicts err, with competing events, dropout and late entry.

    python benchmarks/follow_up_coverage.py [--studies 125] [--censoring independent] [design ...]

The truth is the gain of each study's own two models in 100,000 patients who are all followed to
the horizon. Everything else is as by default, except for the number of resamples.
"""

import argparse
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from predimp_core import compare
from predimp_core.data.column import Column
from predimp_core.indices.index import evaluate
from predimp_core.indices.weighted_sample import WeightedSample

HORIZON, RESAMPLES, POPULATION = 5, 200, 100_000
KEYS = ("log_loss", "brier")
EFFECTS = {"useful": 0.5, "noise": 0.0}


@dataclass(frozen=True)
class Design:
    """`dropout` and `entry` are ratios per SD of the marker: of a hazard, and of a mean delay.

    With `two_periods`, carriers of a yes/no marker are followed for 1 to 6 years, and the rest for
    4 to 10. `strength` multiplies the marker's effect.
    """

    patients: int = 600
    competing: bool = False
    dropout: float = 1.0
    entry: float | None = None
    two_periods: bool = False
    strength: float = 1.0


DESIGNS = {
    "competing": Design(competing=True),
    "dropout_0.67": Design(2000, dropout=0.67),
    "dropout_1.5": Design(2000, dropout=1.5),
    "late_entry": Design(entry=1.0),
    "all_at_once": Design(competing=True, dropout=1.5, entry=1.4),
    "two_periods": Design(2000, two_periods=True, strength=1.4),
    "two_periods_protective": Design(2000, two_periods=True, strength=-1.4),
}


def population(rng, design, effect, size):
    """The cause-specific hazards are proportional, so Fine and Gray's model is not quite right."""
    age, marker = rng.normal(size=(2, size))
    effect *= design.strength
    if design.two_periods:
        marker = (marker > 0.5).astype(float)
    event = rng.weibull(1.2, size) * 12 * np.exp(-(0.6 * age + effect * marker) / 1.2)
    other = rng.exponential(12 * np.exp(-0.7 * age)) if design.competing else np.inf
    status = np.where(event < other, 1, 2)
    return pd.DataFrame(
        {"age": age, "marker": marker, "time": np.minimum(event, other), "status": status}
    )


def study(rng, design, effect):
    size = 3 * design.patients
    data = population(rng, design, effect, size)
    marker, entry = data.marker.to_numpy(), np.zeros(size)
    if design.entry:
        entry = (rng.random(size) < 0.7) * rng.exponential(1.5 * design.entry**marker)
    # Dropout, and the study's end 4 to 10 years after each patient's start.
    leaves = np.minimum(
        entry + rng.exponential(8 / design.dropout**marker), rng.uniform(4, 10, size)
    )
    if design.two_periods:
        leaves = np.where(marker, rng.uniform(1, 6, size), rng.uniform(4, 10, size))
    data = data.assign(
        status=data.status * (data.time <= leaves), time=np.minimum(data.time, leaves), entry=entry
    )
    return data[data.entry < data.time][: design.patients]


def true_gains(result, everybody):
    columns = {name: Column.of(name, everybody[name].to_numpy()) for name in ("age", "marker")}
    cohort = WeightedSample.of_events(
        ((everybody.status == 1) & (everybody.time <= HORIZON)).to_numpy()
    )
    outcome = result.outcome
    linear = (fit.linear_predictor(fit.design.encode(columns)) for fit in result.models.values())
    both = (outcome.prediction(cohort, outcome.log_odds(each)) for each in linear)
    return evaluate([result.indices[key].index for key in KEYS], *both)


def simulate(name, marker, studies, censoring):
    design, effect = DESIGNS[name], EFFECTS[marker]
    seed = [list(DESIGNS).index(name), list(EFFECTS).index(marker)]
    everybody = population(np.random.default_rng(seed), design, effect, POPULATION)
    options = {"competing": [2]} if design.competing else {}
    options |= {"entry": "entry"} if design.entry else {}
    counts, gains = Counter(), []
    for number in range(studies):
        data = study(np.random.default_rng([*seed, number + 1]), design, effect)
        result = compare(
            data,
            "status",
            1,
            ["age"],
            ["age", "marker"],
            time="time",
            horizon=HORIZON,
            censoring=censoring,
            resamples=RESAMPLES,
            seed=number,
            **options,
        )
        truth = true_gains(result, everybody)
        counts[result.verdict] += 1
        for key in KEYS:
            counts[key] += (
                result.indices[key].lower <= truth[key].item() <= result.indices[key].upper
            )
        gains.append((result.indices["log_loss"].estimate, truth["log_loss"].item()))
    shares = (counts[key] / studies for key in (*KEYS, "improved", "informative", "worse", None))
    cells = [*(f"{x:.4f}" for x in np.nanmean(gains, axis=0)), *(f"{x:.1%}" for x in shares)]
    print(f"| {name} | {marker} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS))
    parser.add_argument("--studies", type=int, default=125)
    parser.add_argument("--censoring", default="modelled")
    parser.add_argument("--markers", nargs="+", default=list(EFFECTS))
    asked = parser.parse_args()
    print("| Design | Marker | Estimate | Truth | Log loss covered | Brier covered | ", end="")
    print("Improved | Informative | Worse | No verdict |")
    for name in asked.designs:
        for marker in asked.markers:
            simulate(name, marker, asked.studies, asked.censoring)
