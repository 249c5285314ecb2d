"""One table's patients with their outcomes, in the order that they are analysed in."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from scipy.special import ndtri

from predimp_core.arrays import Array
from predimp_core.comparison.sampled import by_identity_and_weight, in_whole_sets, sampling_of
from predimp_core.comparison.settings import Settings
from predimp_core.data.column import Column
from predimp_core.data.options import Names
from predimp_core.data.table import Table
from predimp_core.design.matrix import Design
from predimp_core.errors import Caution
from predimp_core.models.centres import FEW_CENTRES
from predimp_core.outcomes.ipcw import Candidate
from predimp_core.outcomes.outcome import Outcome
from predimp_core.patients.order import in_canonical_order
from predimp_core.patients.selection import Patients


@dataclass(frozen=True)
class Dataset:
    """Complete patients of one table, in the order of `outcome`; `row_numbers` lead back.

    `cautions` are those that the kind of outcome raises.
    """

    table: Table
    patients: Patients
    outcome: Outcome
    cautions: tuple[Caution, ...] = ()

    @property
    def recorded(self) -> "Dataset":
        """A row for each patient, with the gaps that the file has."""
        return self

    @property
    def imputations(self) -> list[Array]:
        """The rows of each completed data set; none unless values were imputed."""
        return []

    def completed(self, imputation: int) -> Patients:
        """The patients of one of those, with the values that Rubin's rules need."""
        return self.patients


def check_layout(table: Table, settings: Settings) -> None:
    used = settings.columns(Names.ESSENTIAL, Names.COVARIATES, Names.ALSO_COMPLETE, Names.GROUPS)
    settings.outcome_type.check_layout(table, settings, settings, used)


def read_dataset(
    table: Table, patients: Patients, settings: Settings, labels: tuple[str, ...] | None = None
) -> Dataset:
    """`labels` are the fitted patients', which validation patients must share."""
    outcome, ordered = settings.outcome_type.read(
        _in_order(table, patients, settings), settings, labels
    )
    if settings.matched:
        outcome, ordered = in_whole_sets(table, outcome, ordered, settings.matched)
    outcome = replace(outcome, sampling=sampling_of(table, ordered, outcome, settings))
    cautions = outcome.reading_cautions(table, ordered, settings, settings)
    return Dataset(table, ordered, outcome, tuple(cautions))


def with_censoring_terms(
    dataset: Dataset, designs: Sequence[Design], settings: Settings
) -> Dataset:
    """With what its weights may depend on: these patients' designs, or their supplied risks."""
    risks = _supplied_risks(dataset, settings)
    tiers = [[Candidate(risk.name, _normal_scores(risk.values))] for risk in risks]
    if designs:
        old, new = (dict(_censoring_candidates(design)) for design in designs)
        shared = old.keys() & new.keys()
        added = [each for key, each in (old | new).items() if key not in shared]
        tiers = [[each for key, each in old.items() if key in shared], added]
    return replace(dataset, outcome=dataset.outcome.given_terms(tiers, settings))


def with_scoring_cautions(dataset: Dataset, settings: Settings) -> Dataset:
    names = [*filter(None, [settings.centre]), *settings.columns(Names.COVARIATES)]
    columns = [*(dataset.patients.columns[x] for x in names), *_supplied_risks(dataset, settings)]
    cautions = dataset.outcome.scoring_cautions(columns, settings)
    return replace(dataset, cautions=(*dataset.cautions, *cautions))


def _in_order(table: Table, patients: Patients, settings: Settings) -> Patients:
    shared = [name for name in settings.old if name in settings.new]
    added = [name for name in settings.columns(Names.COVARIATES) if name not in shared]
    if name := settings.centre:
        centres = patients.columns[name].as_categories()
        patients = replace(patients, columns=patients.columns | {name: centres})
    return in_canonical_order(by_identity_and_weight(table, patients, settings), shared, added)


def _supplied_risks(dataset: Dataset, settings: Settings) -> list[Column]:
    names = (settings.old_risk, settings.new_risk) if settings.ready_made else ()
    return [dataset.patients.columns[str(name)] for name in names]


def _censoring_candidates(design: Design) -> Iterator[tuple[Hashable, Candidate]]:
    """Each covariate or interaction, and a spline also as its line. Many centres are left out."""
    first = 1 if design.baselines <= FEW_CENTRES else design.baselines
    numbered = list(enumerate(design.terms))[first:]
    for columns, terms in groupby(numbered, lambda each: each[1].columns):
        (start, term), *others = terms
        for width in {1 + len(others), *([1] if term.kind == "spline" else [])}:
            candidate = Candidate(" × ".join(columns), design.matrix[:, start : start + width])
            yield (frozenset(columns), width), candidate


def _normal_scores(values: Array) -> Array:
    """The same for proportions and percentages, and finite for a risk of 0 or 1."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ndtri((counts.cumsum() - counts / 2) / len(values))[level, None]
