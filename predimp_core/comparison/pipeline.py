"""From a prepared study to its fits, and to the list of steps that each resample repeats."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from predimp_core.arrays import Array
from predimp_core.comparison.choosing import Chosen, fit_the_best
from predimp_core.comparison.fitting import baselines_apart
from predimp_core.comparison.imputing import imputed
from predimp_core.comparison.learning import learner_experiment
from predimp_core.comparison.nonlinearity import Fits, fit_testing_nonlinearity
from predimp_core.comparison.ready_made import scale_of, supplied_log_odds
from predimp_core.comparison.sampled import plan_of
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study
from predimp_core.models.model import Model
from predimp_core.resampling.experiment import Experiment
from predimp_core.resampling.plans import Bootstrap, CrossValidation, FixedRisks
from predimp_core.resampling.steps import Fit, Regressions, SameTerms, Step, Weigh
from predimp_core.resampling.tasks import Progress, run_tasks, stage

_SHARING = 20


@dataclass(frozen=True)
class Pipeline:
    """The study as it was fitted: imputed, and with the forms that were chosen.

    There are no `models` with ready-made risks or a learner. `chosen` is the best marker or
    cut-off, if one was sought.
    """

    study: Study
    models: tuple[Model, ...]
    experiment: Experiment
    chosen: Chosen | None = None


def build_pipeline(
    prepared: Study, settings: Settings, executor: Executor | None, progress: Progress
) -> Pipeline:
    if settings.ready_made:
        columns = prepared.scored.patients.columns
        risks = [columns[str(name)] for name in (settings.old_risk, settings.new_risk)]
        log_odds = [supplied_log_odds(each, scale_of(each, settings)) for each in risks]
        return Pipeline(prepared, (), _of_fixed_risks(prepared, settings, log_odds, [], False))
    if settings.has_learner:
        study, experiment = learner_experiment(prepared, settings, executor, progress)
        return Pipeline(study, (), experiment)
    stacked, imputing = imputed(prepared, settings, executor, stage(progress, 0, 0.6))
    # On a thread of its own, a long fit leaves this one free to report progress and cancel.
    fitting = stage(progress, 0.6, 1)
    (((study, models, choosing), chosen),) = run_tasks(_fit, stacked, [settings], progress=fitting)
    if study.validated:
        log_odds = [
            study.scored.outcome.log_odds(x.basis.for_patients(matrix).predict(x.coefficients))
            for x, matrix in zip(models, study.scored_matrices, strict=True)
        ]
        experiment = _of_fixed_risks(study, settings, log_odds, imputing, _alike(log_odds))
    else:
        experiment = _of_refits(study, settings, models, [*imputing, *choosing, Fit()])
    return Pipeline(study, models, experiment, chosen)


def _fit(study: Study, settings: Settings) -> tuple[Fits, Chosen | None]:
    if settings.searches:
        return fit_the_best(study, settings)
    return fit_testing_nonlinearity(study, settings), None


def _of_fixed_risks(
    study: Study, settings: Settings, log_odds: Sequence[Array], steps: list[Step], alike: bool
) -> Experiment:
    """They owe nothing to the scored patients: they were supplied, or fitted to others."""
    outcome = study.scored.outcome
    plan = plan_of(FixedRisks, outcome, settings)
    alike = alike and plan.planned > 0
    return Experiment(plan, outcome, tuple(log_odds), (*steps, Weigh(outcome)), alike=alike)


def _of_refits(
    study: Study, settings: Settings, models: Sequence[Model], steps: list[Step]
) -> Experiment:
    outcome, apart = study.scored.outcome, baselines_apart(study.fitted, study.designs[0], settings)
    parameters = max(len(outcome.reported(design.terms)) for design in study.designs) - apart
    kind = CrossValidation if study.is_wide else Bootstrap
    plan = plan_of(kind, outcome, settings, parameters, apart)
    log_odds = tuple(outcome.scored_log_odds(x.basis.predict(x.coefficients)) for x in models)
    # Without shrinkage a wide study's folds are nearly singular, and magnify any rounding.
    fragile = study.is_wide and all(model.covariance is not None for model in models)
    precise = fragile or all(map(_is_coarse, models, log_odds))
    regressions: dict[int, Regressions] = dict(enumerate(SameTerms(x, precise) for x in models))
    # Resamples may bring in terms that the fit to all the data left out, but those gain nothing.
    alike = plan.planned > 0 and _alike(log_odds)
    return Experiment(plan, outcome, log_odds, (*steps, Weigh(outcome)), regressions, alike)


def _alike(log_odds: Sequence[Array]) -> bool:
    return np.allclose(log_odds[0], log_odds[1], rtol=0, atol=1e-7)


def _is_coarse(model: Model, log_odds: Array) -> bool:
    """Where many patients share each risk, a rounding error could move them all up or down."""
    patients = log_odds.shape[-1]
    risks = np.unique(log_odds.reshape(-1, patients)[0].round(9))
    return model.covariance is not None and len(risks) * _SHARING <= patients
