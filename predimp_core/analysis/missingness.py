"""What a reviewer asks about imputed data: how much is missing, in whom, and what it changed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from predimp_core.analysis.variants import Variant
from predimp_core.arrays import Array
from predimp_core.comparison.compare import compare
from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.imputing import Stacked
from predimp_core.comparison.result import Result
from predimp_core.data.column import Column
from predimp_core.errors import PredimpError
from predimp_core.memo import remembered


@dataclass(frozen=True)
class Missingness:
    """One data set's gaps.

    Attributes
    ----------
    counts
        The patients who lack each column.
    patterns
        The patients who lack exactly these columns, the commonest pattern first.
    imputed
        Each column's imputed values, over all imputations, coded as its recorded ones are.
    """

    label: str
    dataset: Dataset
    counts: Mapping[str, int]
    patterns: Mapping[tuple[str, ...], int]
    imputed: Mapping[str, Array]

    def recorded(self, name: str) -> Column:
        column = self.dataset.patients.columns[name]
        return column.take(~column.missing)


def missingness(result: Result) -> list[Missingness]:
    """For the analysed patients, or for the development and the validation patients."""
    _require_imputation(result)
    datasets = {"": result.study.fitted}
    if result.validated:
        datasets = {"Development": result.study.fitted, "Validation": result.study.scored}
    return [_of(label, each) for label, each in datasets.items() if isinstance(each, Stacked)]


@remembered
def complete_rows(result: Result) -> Variant:
    """The same comparison without the patients who lack a covariate."""
    _require_imputation(result)
    settings = result.settings.changed(
        incomplete="exclude", auxiliary=None, **dict.fromkeys(("thresholds", "cutoffs"))
    )
    table, second = result.development.table, result.validation_table
    return Variant.attempt(
        "exclude", "Complete rows", lambda: compare(table, settings=settings, validation=second)
    )


def _require_imputation(result: Result) -> None:
    if not result.imputations:
        raise PredimpError("Nothing was imputed in this analysis.")


def _of(label: str, stacked: Stacked) -> Missingness:
    gaps = stacked.recorded.patients.gaps
    found, counts = np.unique(np.array(list(gaps.values())).T, axis=0, return_counts=True)
    patterns = {
        tuple(name for name, lacks in zip(gaps, found[at], strict=True) if lacks): int(counts[at])
        for at in np.argsort(-counts, kind="stable")
    }
    imputed = {
        name: stacked.patients.columns[name].values[missing[stacked.stack.patient]]
        for name, missing in gaps.items()
    }
    totals = {name: int(missing.sum()) for name, missing in gaps.items()}
    return Missingness(label, stacked.recorded, totals, patterns, imputed)
