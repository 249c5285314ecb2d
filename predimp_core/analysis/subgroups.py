"""The same two models, scored within groups of patients. They are not refitted in each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from math import nan

import numpy as np

from predimp_core.arrays import Array
from predimp_core.comparison.estimates import IndexValue, index_values
from predimp_core.comparison.imputing import Stacked
from predimp_core.comparison.result import Result
from predimp_core.comparison.verdict import deciding_index
from predimp_core.comparison.wording import is_nil
from predimp_core.data.column import Column
from predimp_core.errors import PredimpError
from predimp_core.indices.catalogue import HEADLINE_INDICES
from predimp_core.indices.index import Index, evaluate
from predimp_core.indices.prediction import Prediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.memo import remembered
from predimp_core.resampling.experiment import in_groups, of_group
from predimp_core.text.phrases import number_text, quoted

MOST_GROUPS = 30
FEW = 10
_MOST_NUMBERS = 10


@dataclass(frozen=True)
class Subgroup:
    """`counts` are the patients of each class whose outcome is known.

    `indices` is empty if an essential class does not occur in the group.
    """

    label: str
    n: int
    counts: tuple[int, ...]
    indices: Mapping[str, IndexValue]

    @property
    def small(self) -> bool:
        """Whether a class is so rare that the intervals are rough."""
        return min(self.counts) < FEW


def subgroups(result: Result, column: str | None = None) -> tuple[Subgroup, ...]:
    """By the given column, or else the result's `subgroup`.

    A number with many values is cut into thirds. Patients with no value form the last group.
    """
    name = result.settings.subgroup if column is None else column
    if name is None:
        raise PredimpError('Give "subgroup": a column whose groups are to be reported.')
    return _subgroups(result, name)


@remembered
def _subgroups(result: Result, name: str) -> tuple[Subgroup, ...]:
    experiment, groups = result.experiment, groups_of(result, name)
    keys = dict.fromkeys([*HEADLINE_INDICES, deciding_index(result.indices).index.key])
    indices = [result.indices[key].index for key in keys]
    known, scored = result.outcome.member & result.outcome.known, result.study.scored
    counts = [known[:, rows].sum(axis=1) for _, rows in groups]
    patient = scored.stack.patient if isinstance(scored, Stacked) else np.arange(result.n)
    scorable = {
        at: np.flatnonzero(np.isin(patient, rows))
        for at, (_, rows) in enumerate(groups)
        if counts[at][result.outcome.essential_classes].all()
    }
    measure = partial(_in_each, indices, scorable)
    resampled = experiment.run(measure, groups=len(scorable))[1] if scorable else {}
    found = []
    for at, (label, rows) in enumerate(groups):
        values = {}
        if at in scorable:
            within = partial(_within, indices, scorable[at])
            values = index_values(experiment, indices, of_group(resampled, at), within)
            for key in (x for x in keys if is_nil(values[x]) and not is_nil(result.indices[x])):
                # Models that rank a few patients alike need not agree on their whole group.
                values[key] = replace(values[key], lower=nan, upper=nan)
            if result.indices["odds_idi"].unstable:
                values["odds_idi"] = values["odds_idi"].as_unstable()
        found.append(Subgroup(label, len(rows), tuple(counts[at].tolist()), values))
    return tuple(found)


def groups_of(result: Result, name: str) -> list[tuple[str, Array]]:
    """Each group's label, and its positions among the scored patients."""
    return _groups(_scored_column(result, name))


def _scored_column(result: Result, name: str) -> Column:
    sample, settings = result.scored, result.settings
    if name in sample.patients.columns:
        return sample.patients.columns[name]
    positions = sample.patients.positions
    ordered = np.sort(positions)
    column = sample.table.column(name, settings.without_references(), ordered)
    return column.take(np.searchsorted(ordered, positions))


def _groups(column: Column) -> list[tuple[str, Array]]:
    present = column.values[~column.missing]
    if column.kind == "number" and len(np.unique(present)) > _MOST_NUMBERS:
        edges = np.unique(np.quantile(present, [1 / 3, 2 / 3], method="lower"))
        codes = np.where(column.missing, -1, np.searchsorted(edges, column.values))
        bounds = [number_text(float(f"{edge:.6g}")) for edge in edges]
        between = [f"> {low} to {high}" for low, high in pairwise(bounds)]
        labels = [f"{column.name} {x}" for x in (f"≤ {bounds[0]}", *between, f"> {bounds[-1]}")]
    else:
        categories = column.as_categories()
        prefix = f"{column.name} = " if column.kind == "number" else ""
        codes, labels = categories.values, [prefix + level for level in categories.levels]
    if len(labels) > MOST_GROUPS:
        raise PredimpError(
            f"Column {quoted(column.name)} has {len(labels):,} groups, and at most {MOST_GROUPS} "
            "can be reported. Choose another column, or merge its groups."
        )
    groups = [(label, np.flatnonzero(codes == at)) for at, label in enumerate(labels)]
    groups.append(("Not recorded", np.flatnonzero(column.missing)))
    return [(label, rows) for label, rows in groups if len(rows)]


def _in_each(
    indices: Sequence[Index], groups: Mapping[int, Array], old: Prediction, new: Prediction
) -> dict[str, Array]:
    return in_groups((at, _within(indices, rows, old, new)) for at, rows in groups.items())


def _within(indices: Sequence[Index], rows: Array, *both: Prediction) -> dict[str, Array]:
    def own(values: Array) -> Array:
        return values.take(rows, axis=-1, mode="wrap")

    # A resample may hold none of the group's events; what needs them is then NaN.
    with np.errstate(invalid="ignore", divide="ignore"):
        sample = both[0].sample.changed(
            lambda whole: WeightedSample(own(whole.member), own(whole.weight))
        )
        old, new = (type(each)(sample, own(each.log_odds)) for each in both)
        return evaluate(indices, old, new)
