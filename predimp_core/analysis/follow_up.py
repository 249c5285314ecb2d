"""What the analyses of follow-up share: its outcome, and the comparison's own resamples."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from predimp_core.arrays import Array, chunks
from predimp_core.comparison.estimates import IndexValue, index_values
from predimp_core.comparison.result import Result
from predimp_core.errors import PredimpError
from predimp_core.indices.index import Index
from predimp_core.outcomes.follow_up import FollowUp
from predimp_core.outcomes.outcome import Outcome
from predimp_core.resampling.experiment import Experiment
from predimp_core.resampling.tasks import run_tasks

Scorer = Callable[[Array, Array, Array], Sequence[Mapping[str, Array]]]
"""Takes a batch's copies and both models' log-odds, and gives each variant's values."""

_SCORED_CELLS = 2**18


def follow_up_of(outcome: Outcome, tool: str) -> FollowUp:
    if not isinstance(outcome, FollowUp):
        raise PredimpError(f"{tool} does not apply to {outcome.description}.")
    return outcome


def rescored(
    result: Result, indices: Sequence[Index], variants: Sequence[Experiment], scorer: Scorer
) -> list[dict[str, IndexValue]]:
    """Estimates for variants of the result's experiment, all scored in one pass of its fits."""
    experiment = result.experiment
    batches = run_tasks(_score_batch, (experiment, scorer), range(experiment.plan.batches))
    parts = [part for batch in batches for part in batch]

    def resampled(at: int) -> dict[str, Array]:
        keys = parts[0][at] if parts else ()
        return {key: np.concatenate([part[at][key] for part in parts], axis=1) for key in keys}

    return [index_values(each, indices, resampled(at)) for at, each in enumerate(variants)]


def _score_batch(
    shared: tuple[Experiment, Scorer], batch: int
) -> list[Sequence[Mapping[str, Array]]]:
    experiment, scorer = shared
    if not len(frequencies := experiment.plan.draw(batch)):
        return []
    parts = chunks(len(frequencies), _SCORED_CELLS // frequencies.shape[1])
    fitted = zip(experiment.procedures, experiment.refits[batch], strict=True)
    predictions = (procedure.predict(fits, parts) for procedure, fits in fitted)
    # A resample or a fold may hold no event by an early time; what needs one is then NaN.
    with np.errstate(invalid="ignore", divide="ignore"):
        return [
            scorer(frequencies[part], old, old if experiment.alike else new)
            for part, old, new in zip(parts, *predictions, strict=True)
        ]
