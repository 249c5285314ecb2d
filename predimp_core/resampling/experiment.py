"""Score two models on the full data and in every resample."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from predimp_core.arrays import Array, chunks
from predimp_core.indices.cohort import Cohort
from predimp_core.indices.forecast import ClassForecast, Forecast, RiskForecast
from predimp_core.models.model import Model, Refits
from predimp_core.outcomes.outcome import Multicategory, Outcome
from predimp_core.resampling.intervals import Estimate
from predimp_core.resampling.plans import Plan
from predimp_core.resampling.tasks import Progress, run_tasks

Measure = Callable[[Any, Any], Mapping[str, Array]]
"""Takes the old and the new forecast. Each array that it returns leads with the axes that lead
the cohort's weights: (1,) for the full data, and (scorings, resamples) otherwise."""

_SCORED_CELLS = 2**18


def forecasts(
    outcome: Outcome, weight: Array, *log_odds: Array, member: Array | None = None
) -> tuple[Forecast, ...]:
    """Forecasts of this kind of outcome, for its own patients unless `member` gives others."""
    cohort = Cohort(outcome.member if member is None else member, weight)
    kind = ClassForecast if isinstance(outcome, Multicategory) else RiskForecast
    return tuple(kind(cohort, values) for values in log_odds)


@dataclass(frozen=True)
class Experiment:
    """Two models' predictions, a plan for resampling, and once it has run, the refitted models.

    Attributes
    ----------
    log_odds
        The full-data predictions for the scored patients, as a batch of one.
    alike
        The two fits give every patient the same risk, so the old one is scored for both.
    refits
        For each batch, the old and the new model's fits. A later measure reuses them.
    """

    plan: Plan
    log_odds: tuple[Array, Array]
    models: tuple[Model, Model] | None
    alike: bool = False
    refits: tuple[tuple[Refits, ...], ...] = ()

    @property
    def outcome(self) -> Outcome:
        return self.plan.outcome

    def apparent(self) -> tuple[Forecast, ...]:
        """The old and the new forecast on the scored patients as they are."""
        weight = self.outcome.weights(self.outcome.all_patients)
        return forecasts(self.outcome, weight, *self.log_odds)

    def run(
        self, measure: Measure, executor: Executor | None = None, progress: Progress | None = None
    ) -> tuple[Self, dict[str, Array]]:
        """This experiment with its fits kept, and each value as (scorings, resamples, ...)."""
        cells = self.plan.batch_size * max(len(self.outcome.observed), self.plan.parameters**2)
        batches = run_tasks(
            _run_batch, (self, measure), range(self.plan.batches), executor, progress, cells
        )
        parts = [part for _, scored in batches for part in scored]
        keys = parts[0] if parts else ()
        values = {key: np.concatenate([part[key] for part in parts], axis=1) for key in keys}
        return replace(self, refits=tuple(refits for refits, _ in batches)), values

    def summarise(
        self, measure: Measure, values: Mapping[str, Array], unbounded: Collection[str] = ()
    ) -> dict[str, Estimate]:
        estimates: dict[str, Estimate] = {}
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            apparent = {key: value for key, (value,) in measure(*self.apparent()).items()}
            stacked = defaultdict(list)
            for key, value in apparent.items():
                estimates[key] = Estimate.without_resamples(value, self.plan.refits)
                if key in values and values[key].shape[1] > 1:
                    stacked[key in unbounded, np.shape(value)].append(key)
            for (winsorised, _), keys in stacked.items():
                resampled = np.stack([values[key] for key in keys], axis=2)
                found = self.plan.summarise(
                    np.array([apparent[k] for k in keys]), resampled, winsorised
                )
                estimates |= {key: Estimate(*each) for key, *each in zip(keys, *found, strict=True)}
        return estimates

    def estimate(self, measure: Measure, progress: Progress | None = None) -> dict[str, Estimate]:
        """Estimates and intervals for any further measure, from the same resamples and fits."""
        return self.summarise(measure, self.run(measure, progress=progress)[1])

    def resampled_coefficients(self) -> tuple[Array, ...]:
        """The old and the new model's coefficients in every resample, on their bases."""
        by_model = zip(*filter(None, self.refits), strict=True)
        return tuple(np.concatenate([fit.coefficients for fit in fits]) for fits in by_model)


def _run_batch(
    shared: tuple[Experiment, Measure], batch: int
) -> tuple[tuple[Refits, ...], list[Mapping[str, Array]]]:
    experiment, measure = shared
    plan, outcome = experiment.plan, experiment.outcome
    counts = plan.draw(batch)
    models = experiment.models if plan.refits and len(counts) else None
    refits: tuple[Refits, ...] = ()
    linear = []
    if models:
        refits = experiment.refits[batch] if experiment.refits else _refit(models, counts)
        linear = [
            model.basis.predict(fit.coefficients.astype(counts.dtype))
            for model, fit in zip(models, refits, strict=True)
        ]
    scored = []
    for part in chunks(len(counts), _SCORED_CELLS // counts.shape[1]):
        weight = plan.scorings(counts[part])
        log_odds = [outcome.log_odds(each[part]) for each in linear] or list(experiment.log_odds)
        if experiment.alike:
            log_odds[1] = log_odds[0]
        scored.append(measure(*forecasts(outcome, weight, *log_odds)))
    return refits, scored


def _refit(models: tuple[Model, Model], counts: Array) -> tuple[Refits, ...]:
    old, new = (model.refit(counts) for model in models)
    # Where a term dropped out the two models may be one and the same. Only precise fits of both
    # keep the NRI from counting their rounding errors as moves.
    for model, fit, other in zip(models, (old, new), (new, old), strict=True):
        if (rows := other.dropped_term & ~fit.dropped_term).any():
            fit.coefficients[rows] = model.refit(counts[rows].astype(float)).coefficients
    return old, new
