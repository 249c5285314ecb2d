"""One table's patients with their outcomes, in the order that they are analysed in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from predimp_core.arrays import Array
from predimp_core.comparison.sampled import by_identity_and_weight, in_whole_sets, sampling_of
from predimp_core.comparison.settings import Settings
from predimp_core.data.options import Names
from predimp_core.data.table import Table
from predimp_core.errors import Caution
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


def check_layout(table: Table, settings: Settings) -> None:
    used = settings.columns(Names.ESSENTIAL, Names.COVARIATES, Names.ALSO_COMPLETE, Names.GROUPS)
    settings.outcome_type.check_layout(table, settings, settings, used)


def read_dataset(
    table: Table, patients: Patients, settings: Settings, labels: tuple[str, ...] | None = None
) -> Dataset:
    """`labels` are the fitted patients', which validation patients must share."""
    old, new = set(settings.old), set(settings.new)
    patients = by_identity_and_weight(table, patients, settings)
    patients = in_canonical_order(patients, [*sorted(old & new), *sorted(old ^ new)])
    if settings.matched:
        patients = in_whole_sets(table, patients, settings)
    if name := settings.centre:
        centres = patients.columns[name].as_categories()
        patients = replace(patients, columns=patients.columns | {name: centres})
    outcome, ordered = settings.outcome_type.read(patients, settings, labels)
    outcome = replace(outcome, sampling=sampling_of(table, ordered, outcome, settings))
    cautions = outcome.reading_cautions(table, ordered, settings, settings)
    return Dataset(table, ordered, outcome, tuple(cautions))


def ready_to_fit(dataset: Dataset, matrices: Sequence[Array], settings: Settings) -> Dataset:
    """For patients who are fitted but not scored: a likelihood's weights may need the terms too."""
    return replace(dataset, outcome=dataset.outcome.given_terms(matrices, settings))


def ready_to_score(dataset: Dataset, matrices: Sequence[Array], settings: Settings) -> Dataset:
    """With scoring weights that may depend on both models' terms (n, p) and on supplied risks."""
    columns = dataset.patients.columns
    supplied = (settings.old_risk, settings.new_risk) if settings.ready_made else ()
    risks = [columns[str(name)] for name in supplied]
    terms = [*matrices, *(_normal_scores(risk.values) for risk in risks)]
    outcome = dataset.outcome.given_terms(terms, settings)
    covariates = [columns[name] for name in settings.columns(Names.COVARIATES)]
    cautions = outcome.scoring_cautions([*covariates, *risks], settings)
    return replace(dataset, outcome=outcome, cautions=(*dataset.cautions, *cautions))


def _normal_scores(values: Array) -> Array:
    """The same for proportions and percentages, and finite for a risk of 0 or 1."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ndtri((counts.cumsum() - counts / 2) / len(values))[level, None]
