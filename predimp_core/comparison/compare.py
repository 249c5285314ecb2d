"""The one path from data to result, for the dashboard, the command and scripts alike."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from types import EllipsisType
from typing import Any

import numpy as np

from predimp_core.comparison.close_call import hangs_on_imputations, settle
from predimp_core.comparison.designs import possible_codes
from predimp_core.comparison.estimates import index_measure, index_values
from predimp_core.comparison.fitting import (
    FittedModel,
    describe_models,
    inference_notes,
    model_cautions,
)
from predimp_core.comparison.imputing import as_recorded, imputed
from predimp_core.comparison.missingness import missingness_cautions
from predimp_core.comparison.nonlinearity import Line, fit_testing_nonlinearity, refitted
from predimp_core.comparison.odds_stability import instability
from predimp_core.comparison.ready_made import certainty_cautions, scale_of, supplied_log_odds
from predimp_core.comparison.result import Result
from predimp_core.comparison.sampled import plan_of
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study, prepare_study
from predimp_core.comparison.verdict import conclude, deciding_index
from predimp_core.design.codes import ask_about_codes
from predimp_core.errors import Caution
from predimp_core.files.reading import Source
from predimp_core.resampling.adaptive import with_adaptive_resamples
from predimp_core.resampling.experiment import Experiment
from predimp_core.resampling.plans import Bootstrap, CrossValidation, FixedRisks, Plan
from predimp_core.resampling.procedures import Fixed, Procedure, precise_if_coarse
from predimp_core.resampling.summary import ResamplingSummary
from predimp_core.resampling.tasks import Progress, run_tasks, single_threaded_blas, stage


def compare(
    data: Source,
    outcome: str | EllipsisType | None = ...,
    event: str | float | bool | EllipsisType | None = ...,
    old: Sequence[str] | EllipsisType | None = ...,
    new: Sequence[str] | EllipsisType | None = ...,
    *,
    settings: Settings | None = None,
    validation: Source | None = None,
    progress: Progress | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Result:
    """Find out whether the new model predicts better than the old one.

    Parameters
    ----------
    data
        A DataFrame, or the path of a CSV, Excel, SPSS, Stata or SAS file as it was saved.
    outcome, event
        The outcome's column, and its value that counts as the event. `event` is matched as text,
        and may be left out for 0/1, yes/no and true/false.
    old, new
        Each model's whole list of covariates. An empty list is the intercept alone.
    settings
        Saved settings, which any other argument overrides; None restores a default.
    validation
        A second data set, on which the models fitted to `data` are scored.
    progress
        Is told the share of the work done, and may raise `Cancelled`.
    executor
        Where the resamples run; threads by default. The numbers do not depend on it.
    **options
        Any other field of `Settings`, such as `method`, `categorical`, `log`, `resamples`, `seed`,
        `thresholds`, `time` with `horizon`, or `multicategory`.

    Raises
    ------
    PredimpError
        For whatever stops the analysis. Its `remedies` are settings that would settle it.
    """
    given = {"outcome": outcome, "event": event, "old": old, "new": new} | options
    settings = Settings.of(given, settings)
    with single_threaded_blas():
        study = prepare_study(data, settings, validation)
        return _analyse(study, settings, executor, progress)


def _analyse(
    study: Study, settings: Settings, executor: Executor | None, progress: Progress | None
) -> Result:
    cautions, models, nested_test = list(study.cautions), {}, None
    if settings.ready_made:
        experiment, found = _ready_made(study, settings)
    else:
        markers = [name for name in settings.new if name not in settings.old]
        cautions += missingness_cautions(study.fitted, study.designs[1], markers)
        study = imputed(study, settings, executor, stage(progress, 0, 0.03))
        # On a thread of its own, a long fit leaves this one free to report progress and cancel.
        report = stage(progress, 0.03, 0.05)
        ((study, fits, lines),) = run_tasks(
            fit_testing_nonlinearity, study, [settings], progress=report
        )
        models = describe_models(study, fits, executor, stage(progress, 0.05, 0.15))
        study = replace(study, notes=study.notes + inference_notes(fits[1]))
        if len(study.designs[1].terms) > len(study.designs[0].terms):
            nested_test = fits[1].test_against(fits[0])
        experiment = _fitted(study, settings, models, lines)
        found = model_cautions(study, fits, settings)
    cautions += found + ask_about_codes(
        possible_codes(as_recorded(study.fitted).patients, settings)
    )

    measure = index_measure(settings.indices)
    experiment, resampled = with_adaptive_resamples(experiment).run(
        measure, executor, stage(progress, 0.15, 0.9)
    )
    indices = index_values(experiment, settings.indices, resampled)
    call = settle(experiment, deciding_index(indices), resampled, executor, stage(progress, 0.9, 1))
    indices[call.gain.index.key] = call.gain
    used = resampled["brier"].shape[1] if resampled else 0
    resampling = ResamplingSummary.of(experiment, used, call.further)
    stage(progress, 0, 1)(1)
    if unstable := instability(study, models, experiment, indices):
        indices["odds_idi"] = indices["odds_idi"].as_unstable()
        cautions.append(unstable)
    cautions += resampling.cautions()
    cautions.sort(key=lambda caution: not caution.withholds_verdict)

    delong = None
    if not resampling.refitted and experiment.outcome.sampling.is_plain:
        delong = experiment.outcome.auc_test(*experiment.apparent())
    return Result(
        settings=study.recorded(settings),
        study=study,
        conclusion=conclude(
            indices,
            nested_test,
            cautions,
            _markers(settings),
            alike=experiment.alike,
            validated=study.validated,
            close=call.close or hangs_on_imputations(call.gain, experiment, study.scored),
        ),
        indices=indices,
        models=models,
        nested_test=nested_test,
        delong=delong,
        cautions=tuple(cautions),
        resampling=resampling,
        experiment=experiment,
    )


def _fitted(
    study: Study,
    settings: Settings,
    models: Mapping[str, FittedModel],
    lines: Sequence[Line | None],
) -> Experiment:
    old, new = models.values()
    outcome = study.scored.outcome
    kind: type[Plan] = Bootstrap
    procedures: list[Procedure]
    if study.validated:
        kind = FixedRisks
        linear = map(FittedModel.linear_predictor, (old, new), study.scored_matrices)
        procedures = [Fixed(outcome.log_odds(each)) for each in linear]
    else:
        procedures = precise_if_coarse(
            [refitted(x.model, outcome, line) for x, line in zip((old, new), lines, strict=True)]
        )
        events = as_recorded(study.fitted).outcome.fitted_count
        # A model that can fit its data almost perfectly defeats the bootstrap's correction.
        if max(design.slopes for design in study.designs) >= events:
            kind = CrossValidation
    parameters = max(each.parameters(outcome) for each in (old, new))
    apart = len(outcome.reported(new.design.terms)) - new.parameters(outcome)
    plan = plan_of(kind, outcome, settings, parameters if kind.refits else 1, apart)
    first, second = procedures
    # Resamples may bring in terms that the fit to all the data left out, but those gain nothing.
    alike = plan.planned > 0 and np.allclose(first.log_odds, second.log_odds, rtol=0, atol=1e-7)
    return Experiment(plan, (first, second), alike)


def _ready_made(study: Study, settings: Settings) -> tuple[Experiment, list[Caution]]:
    outcome, log_odds, cautions = study.scored.outcome, [], []
    for name in (settings.old_risk, settings.new_risk):
        column = study.scored.patients.columns[str(name)]
        values = supplied_log_odds(column, scale_of(column, settings))
        cautions += certainty_cautions(column, values, outcome)
        log_odds.append(values)
    plan = plan_of(FixedRisks, outcome, settings)
    return Experiment(plan, (Fixed(log_odds[0]), Fixed(log_odds[1]))), cautions


def _markers(settings: Settings) -> list[str]:
    """The added columns, if adding them is all that the new model does."""
    nested = set(settings.old) <= set(settings.new) and not settings.new_interactions
    return [name for name in settings.new if nested and name not in settings.old]
