"""The gain at each cut of an ordered scale, from the same fits and resamples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from predimp_core.arrays import Array
from predimp_core.comparison.cuts import at_cut
from predimp_core.comparison.estimates import IndexValue, index_values
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import compared_keys
from predimp_core.errors import PredimpError
from predimp_core.indices.index import Index, evaluate
from predimp_core.indices.ordered import OrderedPrediction, paired_cuts
from predimp_core.memo import remembered
from predimp_core.resampling.experiment import in_groups, of_group


@dataclass(frozen=True)
class CutGain:
    """The yes/no indices for reaching the level `cut`, as `events` of the scored patients do."""

    cut: str
    label: str
    events: int
    indices: Mapping[str, IndexValue]


@remembered
def gain_by_cut(result: Result) -> tuple[CutGain, ...]:
    outcome = result.outcome
    if not outcome.cuts:
        raise PredimpError(f"The gain at each cut does not apply to {outcome.description}.")
    indices = [result.indices[key].index for key in compared_keys([result.indices])]
    resampled, found = result.experiment.run(partial(_at_each, indices))[1], []
    for level, (cut, label) in enumerate(outcome.cuts.items(), 1):
        values = index_values(at_cut(result, cut).experiment, indices, of_group(resampled, level))
        values |= {k: v.as_unstable() for k, v in values.items() if result.indices[k].unstable}
        found.append(CutGain(cut, label, int(outcome.counts[level:].sum()), values))
    return tuple(found)


def _at_each(
    indices: Sequence[Index], old: OrderedPrediction, new: OrderedPrediction
) -> dict[str, Array]:
    return in_groups(enumerate((evaluate(indices, *pair) for pair in paired_cuts(old, new)), 1))
