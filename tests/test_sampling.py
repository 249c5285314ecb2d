"""Copies and case weights stay apart, in every likelihood and every index."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from references import FOLDER

from predimp_core import Settings
from predimp_core.comparison.study import prepare_study
from predimp_core.indices.catalogue import catalogue
from predimp_core.indices.index import evaluate
from predimp_core.models.methods import METHODS, Request
from predimp_core.outcomes.kinds import KINDS
from predimp_core.patients.sampling import Sampling

SETTINGS = {
    "binary": {"outcome": "died"},
    "follow_up": {"outcome": "died", "time": "time", "horizon": 5},
    "competing_risks": {
        "outcome": "group",
        "event": 2,
        "competing": 1,
        "time": "time",
        "horizon": 5,
    },
    "ordered": {"outcome": "group", "ordinal": True},
    "multicategory": {"outcome": "group", "multicategory": True},
}
SETTINGS |= {
    f"{kind}/{censoring}/late": SETTINGS[kind] | {"entry": "entry", "censoring": censoring}
    for kind, censoring in (("follow_up", "independent"), ("competing_risks", "modelled"))
}
INDICES = catalogue(thresholds=[0.4], cutoffs=[0.3, 0.6])


def cohort():
    """Times are whole numbers, so that many are tied."""
    rng = np.random.default_rng(2)
    data = pd.DataFrame(rng.normal(size=(90, 2)), columns=["a", "b"])
    return data.assign(
        died=data.a + rng.logistic(size=90) > 0,
        group=np.digitize(data.b + rng.logistic(size=90), [-1, 1]),
        time=rng.integers(1, 9, 90),
        weight=rng.uniform(0.2, 3, 90),
        frequencies=rng.poisson(1.2, 90),
        entry=lambda d: np.floor(d.time * rng.uniform(-1, 1, 90)),
    )


def prepared(kind, data, scale=1.0, **settings):
    """The weighted outcome, both designs, and the data in their order."""
    models = {"old": "a", "new": ["a", "b"], "shape": "linear"}
    study = prepare_study(data, Settings.of(SETTINGS[kind] | models | settings), None)
    data = data.iloc[study.fitted.patients.positions]
    outcome = replace(study.fitted.outcome, sampling=Sampling(scale * data.weight.to_numpy()))
    return outcome, [design.matrix for design in study.designs], data


def fit(outcome, matrix, method="ml"):
    return METHODS[method].fit(Request(outcome, matrix, np.arange(matrix.shape[1]) > 1))


def scored(outcome, matrices, frequencies=None, method="ml"):
    """The new model's coefficients and every index."""
    frequencies = outcome.all_patients if frequencies is None else frequencies.to_numpy(float)[None]
    log_odds = []
    for matrix in matrices:
        model = fit(outcome, matrix, method)
        coefficients = model.refit(frequencies).coefficients
        log_odds.append(outcome.log_odds(model.basis.predict(coefficients)))
    both = outcome.predictions(outcome.weights(frequencies), *log_odds)
    values = evaluate(list(filter(outcome.has_index, INDICES)), *both)
    return np.hstack([model.basis.in_terms(coefficients).ravel(), *values.values()])


@pytest.mark.parametrize("scale", [1.5, 1 / 90, 1000])
@pytest.mark.parametrize("kind", [*(KINDS | SETTINGS)])
def test_scaling_all_weights_changes_no_ml_fit_and_no_index(kind, scale):
    expected = scored(*prepared(kind, cohort())[:2])
    assert scored(*prepared(kind, cohort(), scale)[:2]) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("method", ["ml", "firth"])
@pytest.mark.parametrize("kind", [*(KINDS | SETTINGS)])
def test_copies_of_weighted_patients_equal_repeated_rows(kind, method):
    outcome, matrices, data = prepared(kind, cohort())
    repeated = prepared(
        kind, data.iloc[np.arange(90).repeat(data.frequencies)].reset_index(drop=True)
    )
    expected = scored(*repeated[:2], method=method)
    assert scored(outcome, matrices, data.frequencies, method) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("method", ["flic", "flac", "firth_ridge", "firth_lasso", "ridge", "lasso"])
def test_whole_weights_equal_copies_under_every_logistic_method(method):
    data = cohort().assign(weight=lambda d: d.frequencies + 1.0)
    weighted, matrices, data = prepared("binary", data)
    plain = replace(weighted, sampling=Sampling())
    expected = scored(plain, matrices, data.weight, method)
    assert scored(weighted, matrices, method=method) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("kind", [*(KINDS | SETTINGS)])
def test_firths_gradient_with_weights_equals_the_numerical_one(kind):
    outcome, (_, matrix), _ = prepared(kind, cohort())
    objective = fit(outcome, matrix, "firth").objective
    theta, steps = np.full((1, objective.family.size), 0.2), 1e-5 * np.eye(objective.family.size)
    rise = objective.evaluate(theta + steps).value - objective.evaluate(theta - steps).value
    assert objective.evaluate(theta).gradient[0] == pytest.approx(rise / 2e-5, abs=1e-6)


def test_a_weighted_cox_fit_with_tied_events_is_rs():
    expected = json.loads((FOLDER / "weighted_cox.json").read_text())
    outcome, (_, matrix), _ = prepared("follow_up", pd.DataFrame(expected["data"]), fit_to="all")
    model = fit(outcome, matrix)
    intercept, *slopes = model.basis.in_terms(model.coefficients)[0]
    assert slopes == pytest.approx(expected["slopes"], abs=1e-7)
    assert np.exp(intercept) == pytest.approx(expected["hazard_at_zero"], abs=1e-7)


def test_clusters_are_drawn_whole_and_each_stratum_keeps_its_number_of_them():
    clusters, strata = np.array([0, 1, 0, 2, 3, 3, 4, 3]), np.array([0, 0, 0, 1, 1, 1, 1, 1])
    sampling, rng = Sampling(clusters=clusters, strata=strata), np.random.default_rng(0)
    frequencies = sampling.draw(rng, 4000, 8)
    assert (frequencies[:, [0, 4, 4]] == frequencies[:, [2, 5, 7]]).all()
    assert (frequencies[:, [0, 1]].sum(axis=1) == 2).all()
    assert (frequencies[:, [3, 4, 6]].sum(axis=1) == 3).all()
    assert frequencies.mean(axis=0) == pytest.approx(np.ones(8), abs=0.05)
    assert frequencies[:, 3].var() == pytest.approx(3 * (1 / 3) * (2 / 3), abs=0.05)
    fold = sampling.folds(rng, 2, np.array([0, 1, 0, 0, 1, 0, 0, 0]))
    assert fold[0] == fold[2] and fold[4] == fold[5] == fold[7] and fold[1] != fold[4]
