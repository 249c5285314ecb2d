"""A result for an ordered outcome, seen as yes or no at one cut of its scale."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar, cast

from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.imputing import Stacked
from predimp_core.comparison.result import Result
from predimp_core.memo import remembered
from predimp_core.resampling.experiment import Experiment

Tool = TypeVar("Tool", bound=Callable[..., Any])


def at_cut(result: Result, cut: str | None = None) -> Result:
    """At this cut, or else the result's own. Any other kind of result is returned as it is.

    Its predictions are yes/no ones, from the same fits and resamples, so that whatever draws or
    scores those can take it. Its indices and verdict are still those of the whole scale.
    """
    if not result.outcome.cuts:
        return result
    study = result.study
    cut = result.development.outcome.at_cut(cut or result.settings.cut).usual_cut
    scored = _dataset(study.scored, cut)
    study = replace(study, scored=scored, fitted=study.fitted if study.validated else scored)
    settings = result.settings.model_copy(update={"cut": cut})
    return replace(result, settings=settings, study=study, experiment=_experiment(result, cut))


def at_its_cut(tool: Tool) -> Tool:
    """Lets a tool for yes/no risks take a result for an ordered outcome."""

    @wraps(tool)
    def wrapper(result: Result, *arguments: Any, **keywords: Any) -> Any:
        return tool(at_cut(result), *arguments, **keywords)

    return cast(Tool, wrapper)


def _dataset(dataset: Dataset, cut: str | None) -> Dataset:
    if isinstance(dataset, Stacked):
        dataset = replace(dataset, unstacked=_dataset(dataset.recorded, cut))
    return replace(dataset, outcome=dataset.outcome.at_cut(cut))


@remembered
def _experiment(result: Result, cut: str | None) -> Experiment:
    experiment = result.experiment
    outcome = experiment.outcome.at_cut(cut)
    return replace(
        experiment, outcome=outcome, log_odds=tuple(map(outcome.log_odds, experiment.log_odds))
    )
