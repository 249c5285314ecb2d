"""After a search for the best marker or cut-off, do the verdict and the intervals still hold?

    python benchmarks/choice_coverage.py --studies 300
    python benchmarks/choice_coverage.py --studies 1000 --level [--patients 100]

Each takes about 15 minutes on one core, and prints a row as soon as it is done. Only the log loss
is scored, and the checks of the data, which would take most of the time, are left out. `--level`
runs only the test, which needs no resamples, and only on noise.
"""

import argparse
import json
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
from scipy.special import expit

from predimp_core import Settings
from predimp_core.analysis.cut_off import rates_of
from predimp_core.comparison import study as studies
from predimp_core.comparison.choice import allowing_for_the_search, cut_limits
from predimp_core.comparison.estimates import index_measure, index_values
from predimp_core.comparison.nested_test import nested_test
from predimp_core.comparison.pipeline import Pipeline, build_pipeline
from predimp_core.comparison.verdict import conclude
from predimp_core.design.matrix import plain_columns
from predimp_core.models.model import RatioTest
from predimp_core.resampling.tasks import single_threaded_blas

POPULATION = 20_000
OUTCOMES: dict[str, dict[str, Any]] = {
    "yes/no": {"outcome": "y"},
    "follow-up": {"outcome": "y", "time": "time", "horizon": 1},
}


class Design(NamedTuple):
    """The first markers have these `slopes`, or the first has one of them above its `step`.

    `correlation` is that of any two markers, part of which they owe to the old covariate. Forms
    are left to the rule where `shape` says so, which takes twice as long.
    """

    label: str
    markers: int
    slopes: tuple[float, ...] = ()
    correlation: float = 0
    step: float | None = None
    shape: str = "linear"

    @property
    def names(self) -> list[str]:
        return [f"m{at}" for at in range(self.markers)]


DESIGNS = [
    Design("10 noise markers", 10, shape="auto"),
    Design("10 correlated noise markers", 10, correlation=0.6),
    Design("100 noise markers", 100),
    Design("100 correlated noise markers", 100, correlation=0.6),
    Design("One of 0.8 among 100", 100, (0.8,)),
    Design("0.4, 0.3 and 0.2 among 20", 20, (0.4, 0.3, 0.2)),
    Design("Cut of a noise marker", 1, correlation=0.6),
    Design("Step of 1.2 at the median", 1, (1.2,), 0.6, 0.0),
    Design("Step of 1.2 at the 80th centile", 1, (1.2,), 0.6, 0.84),
]


def patients(design: Design, kind: str, size: int, rng: np.random.Generator) -> pd.DataFrame:
    """With each one's true `risk`. About a third have the event, and a fifth are censored early."""
    old, shared = rng.normal(size=(2, size, 1))
    markers = np.sqrt(1 - design.correlation) * rng.normal(size=(size, design.markers))
    markers += np.sqrt(design.correlation) * (old + np.sqrt(3) * shared) / 2
    acting = markers if design.step is None else (markers >= design.step) - 0.4
    score = 0.7 * old[:, 0] + acting[:, : len(design.slopes)] @ design.slopes - 1
    data = pd.DataFrame(markers, columns=design.names).assign(old=old[:, 0])
    if kind == "yes/no":
        return data.assign(risk=expit(score), y=rng.random(size) < expit(score))
    event, leaves = rng.exponential(np.exp(-score)), rng.exponential(3.5, size)
    risk = -np.expm1(-np.exp(score))
    return data.assign(risk=risk, y=event < leaves, time=np.minimum(event, leaves))


@cache
def population(design: Design, kind: str) -> pd.DataFrame:
    return patients(design, kind, POPULATION, np.random.default_rng(0))


def true_gain(pipeline: Pipeline, people: pd.DataFrame) -> float:
    losses = []
    for design, model in zip(pipeline.study.designs, pipeline.models, strict=True):
        matrix = design.encode(plain_columns({x: people[x].to_numpy() for x in design.covariates}))
        linear = model.basis.for_patients(matrix).predict(model.coefficients)
        log_odds = pipeline.experiment.outcome.log_odds(linear)[0]
        losses.append(np.mean(np.logaddexp(0, log_odds) - people.risk * log_odds))
    return losses[0] - losses[1]


def about_the_cut(pipeline: Pipeline, design: Design, kind: str) -> dict[str, Any]:
    assert pipeline.chosen is not None
    people, cut, model = population(design, kind), pipeline.chosen.coding.cut, pipeline.models[1]
    high = model.basis.in_terms(model.coefficients)[0, -1] > 0
    values = pipeline.study.scored.patients.columns["m0"].values
    rates = rates_of(pipeline.experiment, (values >= cut) == high)
    positive = (people.m0 >= cut) == high
    truths = {
        "sensitivity": np.average(positive, weights=people.risk),
        "specificity": np.average(~positive, weights=1 - people.risk),
    }
    lower, upper = cut_limits(pipeline.chosen, pipeline.experiment)
    covered = {} if design.step is None else {"Cut covered": lower <= design.step <= upper}
    return covered | {f"Error in {x}": rates[x].estimate - truth for x, truth in truths.items()}


def searched(
    design: Design, kind: str, number: int, options: argparse.Namespace
) -> tuple[Pipeline, Settings, RatioTest | None]:
    """One study's fits, and the test that allows for its search."""
    rng = np.random.default_rng([DESIGNS.index(design), number, options.seed, options.level])
    data = patients(design, kind, options.patients, rng)
    search: dict[str, Any] = {"candidates": design.names}
    if design.markers == 1:
        search = {"new": ["old", "m0"], "split": {"m0": "best"}}
    settings = Settings.of(
        OUTCOMES[kind]
        | search
        | {"old": ["old"], "resamples": options.resamples, "seed": number}
        | {"shape": design.shape}
    )
    prepared = studies.prepare_study(data.drop(columns="risk"), settings, None)
    pipeline = build_pipeline(prepared, settings, None, lambda _: None)
    assert pipeline.chosen is not None
    own_test = nested_test(pipeline.study, pipeline.models, settings).test
    return pipeline, settings, allowing_for_the_search(own_test, pipeline.chosen)


def test_alone(design: Design, kind: str, number: int, options: argparse.Namespace) -> dict:
    p = searched(design, kind, number, options)[2].p
    return {"p < 0.05": p < 0.05, "p < 0.01": p < 0.01}


def whole_study(design: Design, kind: str, number: int, options: argparse.Namespace) -> dict:
    pipeline, settings, test = searched(design, kind, number, options)
    index = next(each for each in settings.indices if each.key == "log_loss")
    experiment, resampled = pipeline.experiment.run(index_measure([index]))
    pipeline = replace(pipeline, experiment=experiment)
    gain = index_values(experiment, [index], resampled)["log_loss"]
    indices = dict.fromkeys(("log_loss", "brier", "odds_idi"), gain)
    verdict = conclude(indices, test, [], "it", alike=False, validated=False, close=False).verdict
    truth = true_gain(pipeline, population(design, kind))
    return (about_the_cut(pipeline, design, kind) if design.markers == 1 else {}) | {
        "Claims": verdict in ("improved", "informative"),
        "Improved": verdict == "improved",
        "Covers": gain.lower <= truth <= gain.upper,
        "Found": pipeline.chosen.coding.name == "m0" and verdict in ("improved", "informative"),
        "True gain": truth,
        "Estimate": gain.estimate,
    }


def without_checks() -> Any:
    return mock.patch.multiple(
        studies, _findings=lambda *_: ([], []), with_scoring_cautions=lambda dataset, _: dataset
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--studies", type=int, default=300)
    parser.add_argument("--resamples", type=int, default=150)
    parser.add_argument("--patients", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--level", action="store_true")
    options = parser.parse_args()
    study = test_alone if options.level else whole_study
    with single_threaded_blas(), without_checks():
        for design, kind in product(DESIGNS, OUTCOMES):
            if not (options.level and design.slopes):
                found = (study(design, kind, at, options) for at in range(options.studies))
                means = pd.DataFrame(found).mean().round(4).to_dict()
                print(f"{design.label}, {kind}: {json.dumps(means)}", flush=True)
