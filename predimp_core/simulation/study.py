"""Hayashi's simulation study: how does each index behave when the truth is known?"""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from predimp_core.arrays import Array
from predimp_core.errors import PredimpError
from predimp_core.indices.index import Index
from predimp_core.resampling.tasks import Progress, run_tasks
from predimp_core.simulation.scenarios import EVENT_RATE, SLOPES, VARIANCE, SimulationSettings
from predimp_core.simulation.scoring import FLIPPED_AUC, INDICES, KEYS, score
from predimp_core.text.json_values import json_values

_BATCH_CELLS = 2**17
_MOST_TASKS = 500
_ROUNDING = 1e-13  # equal AUCs or shares may differ by this much, which is no gain


@dataclass(frozen=True)
class Summary:
    """One index over the data sets. Each `_se` is a Monte Carlo standard error."""

    index: Index
    mean: float
    mean_se: float
    sd: float
    share_positive: float
    share_positive_se: float

    def numbers(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if name != "index"}


@dataclass(frozen=True, repr=False)
class Simulation:
    """What `simulate` found.

    Attributes
    ----------
    indices
        By key. Each is scored on the data that the models were fitted to.
    flipped_auc
        The published tables' form of ΔAUC; `indices` holds it neither doubled nor flipped.
    one_outcome
        The data sets left out because all their patients had the same outcome.
    separated
        The data sets in which ML did not exist, so that Firth's fit stood in for it.
    """

    design: SimulationSettings
    indices: Mapping[str, Summary]
    flipped_auc: Summary
    one_outcome: int
    separated: int

    def __repr__(self) -> str:
        return f"<Simulation: {self.title}>"

    @property
    def title(self) -> str:
        design = self.design
        return f"Scenario {design.scenario.label}, {design.datasets:,} × {design.n:,} patients"

    @property
    def scored(self) -> int:
        return self.design.datasets - self.one_outcome

    @property
    def cautions(self) -> list[str]:
        findings = (
            (self.one_outcome, "all patients had the same outcome; they are left out"),
            (self.separated, "there was separation; Firth's fit replaced maximum likelihood"),
        )
        return [
            f"In {count:,} of {self.design.datasets:,} data sets {finding}."
            for count, finding in findings
            if count
        ]

    def to_frame(self) -> pd.DataFrame:
        """A row for each index, labelled by its key."""
        rows = [
            {"key": key, "label": summary.index.label} | summary.numbers()
            for key, summary in self.indices.items()
        ]
        return pd.DataFrame(rows, index=list(self.indices))

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, with None for whatever is undefined. Shares run from 0 to 1."""
        return json_values(
            vars(self.design)
            | {
                "scenario": self.design.scenario.key,
                "indices": {key: summary.numbers() for key, summary in self.indices.items()},
                FLIPPED_AUC.key: self.flipped_auc.numbers(),
                "scored": self.scored,
                "one_outcome": self.one_outcome,
                "separated": self.separated,
                "cautions": self.cautions,
            }
        )


def simulate(
    scenario: str,
    n: int = 400,
    datasets: int = 100_000,
    seed: int = 0,
    slopes: float | Sequence[float] = SLOPES,
    event_rate: float = EVENT_RATE,
    *,
    variance: float = VARIANCE,
    progress: Progress | None = None,
    executor: Executor | None = None,
) -> Simulation:
    """Score an old and a new model in many data sets. The defaults are the published settings.

    The true risk is logistic in three independent normal covariates. The old model is fitted to
    the first by maximum likelihood, and both models are scored on the fitting data.

    Parameters
    ----------
    scenario
        "A" adds the second covariate and "A_prime" the third as well. "B" gives a risk of 0.9999
        where the true risk is above the event rate, and of 0.0001 where it is below.
    n, datasets
        10 to 200,000 patients in each of up to 1,000,000 data sets; 2 billion patients in all.
    slopes
        The true log odds ratios: three, or one for all.
    event_rate
        In the population. It sets the intercept.
    variance
        Of each covariate.
    progress
        Is told the share of the work done, and may raise `Cancelled`.
    executor
        Where the batches run; threads by default. The numbers do not depend on it.

    Raises
    ------
    PredimpError
        For a setting out of range, or if no data set has both outcomes.
    """
    design = SimulationSettings.of(scenario, n, datasets, seed, slopes, event_rate, variance)
    batches = -(-design.datasets // _batch_size(design))
    tasks = [range(first, batches, _MOST_TASKS) for first in range(min(batches, _MOST_TASKS))]
    tally = _total(run_tasks(_run_batches, design, tasks, executor, progress))
    if not tally.scored:
        raise PredimpError(
            "No data set had both events and non-events. Use more patients, or an event rate "
            "nearer to one half."
        )
    *summaries, flipped = _summarise(tally)
    indices = {summary.index.key: summary for summary in summaries}
    return Simulation(design, indices, flipped, design.datasets - tally.scored, tally.separated)


class _Tally(NamedTuple):
    """Only sums are kept, so memory does not grow with the number of data sets."""

    scored: int
    separated: int
    sums: Array
    squares: Array
    positive: Array


def _total(tallies: Sequence[_Tally]) -> _Tally:
    return _Tally._make(map(sum, zip(*tallies, strict=True)))


def _batch_size(design: SimulationSettings) -> int:
    return max(1, _BATCH_CELLS // design.n)


def _run_batches(design: SimulationSettings, batches: range) -> _Tally:
    population, size = design.population(), _batch_size(design)
    tallies = [_Tally(0, 0, *np.zeros((3, len(KEYS))))]
    for batch in batches:
        rng = np.random.default_rng([design.seed, batch])
        data = population.draw(min(size, design.datasets - batch * size), design.n, rng)
        if data := data.with_both_outcomes():
            values, separated = score(design, population, data)
            sums = (part.sum(axis=1) for part in (values, values**2, values > _ROUNDING))
            tallies.append(_Tally(len(data), int(separated.sum()), *sums))
    return _total(tallies)


def _summarise(tally: _Tally) -> list[Summary]:
    count = tally.scored
    mean, share = tally.sums / count, tally.positive / count
    spare = count - 1 or np.nan
    sd = np.sqrt(np.maximum(tally.squares - count * mean**2, 0) / spare)
    columns = [mean, sd / np.sqrt(count), sd, share, np.sqrt(share * (1 - share) / spare)]
    return [
        Summary(index, *numbers)
        for index, numbers in zip(
            (*INDICES, FLIPPED_AUC), np.transpose(columns).tolist(), strict=True
        )
    ]
