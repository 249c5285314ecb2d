"""The batched engine, held against the full-data path, which is what R vouches for."""

import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from combinations import allowed, covering_every_pair, study
from sklearn.linear_model import LogisticRegression

from predimp_core import Settings, compare
from predimp_core.analysis.settings_file import load_settings, save_settings
from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.estimates import index_measure
from predimp_core.comparison.fitting import fit_models
from predimp_core.comparison.pipeline import build_pipeline
from predimp_core.comparison.study import prepare_study
from predimp_core.models import tuning
from predimp_core.models.regression import Regression
from predimp_core.outcomes import censoring_groups, ipcw
from predimp_core.outcomes.follow_up import FollowUp
from predimp_core.patients.sampling import Sampling
from predimp_core.resampling.steps import NEW, Step

ALLOWED = allowed()
FEW = {"betas": [0.3], "didi_grid": [0.5], "thresholds": [0.3], "cutoffs": [0.2, 0.5]}


def with_indices(values):
    if values.get("multicategory"):
        return values
    return values | FEW | ({"thresholds": [], "cutoffs": []} if "matched" in values else {})


def written_out(study, settings, frequencies):
    """The scored patients as repeated rows.

    In a fit, a patient's copies leave together when a penalty is tuned. In scoring, each is a
    patient of its own.
    """
    rows = np.arange(len(frequencies)).repeat(frequencies.astype(int))
    dataset, sampling = study.scored, study.scored.outcome.sampling
    clusters = np.arange(len(frequencies)) if sampling.clusters is None else sampling.clusters
    drawn = clusters[rows]
    copy = pd.Series(drawn).groupby(drawn).cumcount() // np.bincount(clusters)[drawn]
    weight = None if sampling.case_weight is None else sampling.case_weight[rows]
    patients = dataset.patients.take(rows)

    def repeated(whose):
        outcome = dataset.outcome.take(rows, Sampling(weight, pd.factorize(whose)[0]))
        if isinstance(outcome, FollowUp):
            terms = dataset.outcome.terms
            tiers = [[x._replace(terms=x.terms[rows]) for x in tier] for tier in terms]
            outcome = outcome.given_terms(tiers, settings)
        return Dataset(dataset.table, patients, outcome)

    designs = tuple(design.for_patients(patients.columns) for design in study.designs)
    fitted, scored = repeated(drawn), repeated(drawn + copy * len(clusters))
    return replace(study, fitted=fitted, scored=scored, designs=designs), rows


def censoring_terms(study):
    """A resample refits the terms that the full data chose for censoring."""
    outcome = study.scored.outcome
    if not isinstance(outcome, FollowUp):
        return None
    models = outcome.survival.ipcw_models(outcome.sampling, outcome.horizon).values()
    return [set(model.names) for model in models]


def plainly(pipeline, settings, resample, rows):
    """Every index in each of one resample's scorings."""
    whole, experiment, measure = (
        pipeline.study,
        pipeline.experiment,
        index_measure(settings.indices),
    )
    outcome, original = resample.scored.outcome, whole.scored.outcome
    weight, original_weight = (x.weights(x.all_patients) for x in (outcome, original))
    if not experiment.plan.refits:
        return [measure(*outcome.predictions(weight, *(x[..., rows] for x in experiment.log_odds)))]
    models = zip(fit_models(resample, settings), whole.designs, strict=True)
    linear = [x.basis.for_patients(design.matrix).predict(x.coefficients) for x, design in models]
    log_odds = [original.scored_log_odds(each) for each in linear]
    if experiment.plan.kind == "cross_validation":
        original_weight[:, rows] = 0
        return [measure(*original.predictions(original_weight, *log_odds))]
    return [
        measure(
            *outcome.predictions(weight, *(outcome.scored_log_odds(x[..., rows]) for x in linear))
        ),
        measure(*original.predictions(original_weight, *log_odds)),
    ]


@pytest.mark.parametrize("levels", covering_every_pair(ALLOWED), ids="-".join)
def test_a_resample_gives_what_its_rows_give_as_full_data(levels, monkeypatch):
    hold_against_the_full_data_path(levels, 240, monkeypatch)


@pytest.mark.parametrize(
    "levels",
    [
        "binary-cohort-complete-lasso",
        "binary-cohort-imputed-firth_ridge",
        "binary-cohort-complete-ridge",
        "binary-centres-complete-firth_lasso",
        "follow_up-cohort-complete-lasso",
        "competing-cohort-complete-ridge",
        "ordered-patients-complete-ridge",
    ],
)
def test_so_does_one_that_is_large_enough_to_be_tuned_on_a_quadratic(levels, monkeypatch):
    monkeypatch.setattr(tuning, "_by_fits", None)
    hold_against_the_full_data_path((*levels.split("-"), "bootstrap"), 1600, monkeypatch)


@pytest.mark.parametrize(
    "levels",
    [
        "binary-cohort-complete-default",
        "binary-case_control-imputed-firth",
        "late_entry-cohort-imputed-default",
        "competing-weights-complete-default",
        "classes-patients-complete-default",
    ],
)
def test_so_does_one_that_is_large_enough_to_borrow_its_curvature(levels, monkeypatch):
    borrowed, decide = [], Regression._is_closely_fixed
    monkeypatch.setattr(
        Regression, "_is_closely_fixed", lambda fit: borrowed.append(decide(fit)) or borrowed[-1]
    )
    hold_against_the_full_data_path((*levels.split("-"), "bootstrap"), 2400, monkeypatch)
    assert any(borrowed)


def hold_against_the_full_data_path(levels, patients, monkeypatch):
    # Fine and Gray's groups and the periods are cut where the data suggest, once.
    monkeypatch.setattr(censoring_groups, "_MOST_GROUPS", 1)
    monkeypatch.setattr(ipcw, "MOST_PERIODS", 1)
    data, values = study(levels, patients=patients)
    shape = {} if "supplied" in levels else {"shape": "linear"}
    settings = Settings.of(with_indices(values) | shape | {"resamples": 20})
    pipeline = build_pipeline(prepare_study(data, settings, None), settings, None, lambda _: None)
    assert bool(pipeline.study.scored.imputations) == ("imputed" in levels)
    assert (pipeline.experiment.plan.kind == "cross_validation") == ("cross_validated" in levels)
    # Folds and resamples have their own fits, even where the full data's two are alike.
    unlike = replace(pipeline.experiment, alike=False)
    experiment, batched = unlike.run(index_measure(settings.indices))
    drawn = (written_out(pipeline.study, settings, x) for x in experiment.repeat(0)[0].frequencies)
    wanted = censoring_terms(pipeline.study)
    at, written = next(x for x in enumerate(drawn) if censoring_terms(x[1][0]) == wanted)
    for scoring, plain in enumerate(plainly(pipeline, settings, *written)):
        for key, (expected,) in plain.items():
            spread = np.subtract(*np.nanquantile(batched[key][0], [0.84, 0.16])) / 2
            spread = spread or np.nanstd(batched[key][0])  # most resamples may share one value
            # Rounding can carry one patient over a bound, in an index that counts patients.
            counts = key.startswith(("nri", "net_benefit"))
            # A small centre's prior stays with its original patients, drawn or not.
            share = (0.5 if counts else 0.05) * (2 if "many_centres" in levels else 1)
            allowed = share * spread + 1e-5
            found = batched[key][scoring, at]
            assert found == pytest.approx(expected, abs=allowed, rel=1e-3, nan_ok=True), (
                key,
                scoring,
            )


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_a_random_combination_gives_sound_numbers_that_its_settings_file_repeats(seed):
    rng = np.random.default_rng([1, seed])
    # Each kind of outcome is as likely, though most combinations are of a yes/no one.
    kind = rng.choice(sorted({levels[0] for levels in ALLOWED}))
    levels = rng.choice([levels for levels in ALLOWED if levels[0] == kind]).tolist()
    data, values = study(levels, seed)
    with warnings.catch_warnings(action="error"):
        result = compare(data, **with_indices(values), resamples=30, seed=seed)
        again = compare(data, settings=load_settings(save_settings(result)))
    assert again.to_dict() == result.to_dict()
    for key, gain in result.indices.items():
        for value in filter(None, [gain, gain.old, gain.new]):
            assert np.isfinite(value.apparent), (levels, key)
            if not (gain.unstable or (result.indices["odds_idi"].unstable and value is not gain)):
                assert value.lower <= value.estimate <= value.upper, (levels, key)
                assert value.lower < value.upper or (value is gain and gain.apparent == 0), key


@dataclass(frozen=True)
class OutsideLearner(Step):
    """It has only a plain form."""

    matrix: np.ndarray

    def learn(self, resample):
        learner = LogisticRegression(C=np.inf, tol=1e-10, max_iter=1000)
        return learner.fit(self.matrix, resample.outcome.observed, resample.frequencies[0])

    def apply(self, resamples, learnt):
        linear = np.array([each.decision_function(self.matrix) for each in learnt], np.float32)
        return replace(resamples, linear=resamples.linear | {NEW: linear})


def test_a_step_with_only_a_plain_form_runs_on_any_executor():
    data, values = study(("binary", "cohort", "complete", "ml", "bootstrap"))
    result = compare(data, **values, resamples=20)
    *others, weigh = result.experiment.steps
    steps = (*others, OutsideLearner(result.models["new"].design.matrix[:, 1:]), weigh)
    measure = index_measure([result.indices["log_loss"].index])
    outside = replace(result.experiment, steps=steps, learnt=())
    expected = result.experiment.run(measure)[1]["log_loss"]
    with ProcessPoolExecutor(1, get_context("spawn")) as processes:
        for executor in (None, processes):
            assert outside.run(measure, executor)[1]["log_loss"] == pytest.approx(
                expected, abs=1e-4
            )
