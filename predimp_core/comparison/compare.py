"""The one path from data to result, for the dashboard, the command and scripts alike."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from types import EllipsisType
from typing import Any

from predimp_core.comparison.choice import Choice, allowing_for_the_search, naming_the_winner
from predimp_core.comparison.close_call import hangs_on_imputations, settle
from predimp_core.comparison.complete_rows import imputation_cautions
from predimp_core.comparison.designs import possible_codes
from predimp_core.comparison.estimates import index_measure, index_values, scored_in_resamples
from predimp_core.comparison.fitting import (
    describe_models,
    inference_notes,
    model_cautions,
)
from predimp_core.comparison.nested_test import NestedTest, nested_test
from predimp_core.comparison.odds_stability import instability
from predimp_core.comparison.pipeline import Pipeline, build_pipeline
from predimp_core.comparison.ready_made import certainty_cautions
from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import prepare_study
from predimp_core.comparison.verdict import DECIDING_KEYS, conclude, deciding_index
from predimp_core.design.codes import ask_about_codes
from predimp_core.errors import Caution
from predimp_core.files.reading import Source
from predimp_core.models.model import RatioTest
from predimp_core.resampling.adaptive import with_adaptive_resamples
from predimp_core.resampling.summary import ResamplingSummary
from predimp_core.resampling.tasks import Progress, single_threaded_blas, stage
from predimp_core.text.phrases import named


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
        `thresholds`, `time` with `horizon`, or `multicategory`. With `candidates` in place of
        `new`, the new model adds the best of them.

    Raises
    ------
    PredimpError
        For whatever stops the analysis. Its `remedies` are settings that would settle it.
    """
    given = {"outcome": outcome, "event": event, "old": old, "new": new} | options
    return analyse(data, Settings.of(given, settings), validation, executor, progress)


@single_threaded_blas()
def analyse(
    data: Source,
    settings: Settings,
    validation: Source | None,
    executor: Executor | None,
    progress: Progress | None,
    verdict_only: bool = False,
) -> Result:
    """With `verdict_only`, the result has no models, and only the indices that can decide."""
    prepared = prepare_study(data, settings, validation)
    pipeline = build_pipeline(prepared, settings, executor, stage(progress, 0, 0.05))
    study, fits, models = pipeline.study, pipeline.models, {}
    if fits and not verdict_only:
        models = describe_models(study, fits, executor, stage(progress, 0.05, 0.15))
    nested = nested_test(study, fits, settings) if fits else NestedTest()
    test, chosen = nested.test, pipeline.chosen
    as_fitted = naming_the_winner(chosen, settings) if chosen else settings
    cautions = [*study.cautions, *_cautions(pipeline, as_fitted, test)]
    notes = (*study.notes, *(inference_notes(fits[1]) if fits else ()), *nested.notes)

    wanted = [x for x in settings.indices if x.key in DECIDING_KEYS or not verdict_only]
    experiment, resampled = with_adaptive_resamples(pipeline.experiment).run(
        index_measure(wanted), executor, stage(progress, 0.15, 0.9)
    )
    scored_in_resamples(experiment).update(resampled)
    indices = index_values(experiment, wanted, resampled)
    call = settle(
        experiment, deciding_index(indices), resampled, executor, stage(progress, 0.9, 0.97)
    )
    indices[call.gain.index.key] = call.gain
    used = resampled["brier"].shape[1] if resampled else 0
    resampling = ResamplingSummary.of(experiment, used, call.further)
    choice = None
    if chosen:
        rest = stage(progress, 0.97, 1)
        choice = Choice.of(chosen, experiment, call.gain.index, test, executor, rest)
        test = allowing_for_the_search(test, chosen)
    stage(progress, 0, 1)(1)
    if not verdict_only and (unstable := instability(study, models, experiment, indices)):
        indices["odds_idi"] = indices["odds_idi"].as_unstable()
        cautions.append(unstable)
    cautions += resampling.cautions()
    cautions.sort(key=lambda caution: not caution.withholds_verdict)

    delong = None
    if not resampling.refitted and experiment.outcome.sampling.is_plain:
        delong = experiment.outcome.auc_test(*experiment.apparent())
    return Result(
        settings=study.recorded(settings),
        study=replace(study, notes=notes),
        conclusion=conclude(
            indices,
            test,
            cautions,
            f"adding {choice.subject}" if choice else _subject(settings),
            alike=experiment.alike,
            validated=study.validated,
            close=call.close or hangs_on_imputations(call.gain, experiment, study.scored),
            remark=choice.sentence if choice else "",
        ),
        indices=indices,
        models=models,
        nested_test=test,
        choice=choice,
        delong=delong,
        cautions=tuple(cautions),
        resampling=resampling,
        experiment=experiment,
    )


def _cautions(pipeline: Pipeline, settings: Settings, test: RatioTest | None) -> Iterator[Caution]:
    study, recorded = pipeline.study, pipeline.study.fitted.recorded
    if settings.ready_made:
        names = settings.old_risk, settings.new_risk
        for name, log_odds in zip(names, pipeline.experiment.log_odds, strict=True):
            column = recorded.patients.columns[str(name)]
            yield from certainty_cautions(column, log_odds, recorded.outcome)
    elif pipeline.models:
        yield from imputation_cautions(study, pipeline.models, test, settings)
        yield from model_cautions(study, pipeline.models, settings)
    yield from ask_about_codes(possible_codes(recorded.patients, settings))


def _subject(settings: Settings) -> str:
    """What the new model does, if that is no more than to add columns or to replace some."""
    added = [name for name in settings.new if name not in settings.old]
    dropped = [name for name in settings.old if name not in settings.new]
    if not added or settings.new_interactions or not settings.same_learner:
        return "the new model"
    if dropped:
        return f"using {named(added, 3)} in place of {named(dropped, 3)}"
    return f"adding {named(added, 3)}"
