"""One table's patients with their outcomes, in the order that they are analysed in."""

from dataclasses import dataclass

from predimp_core.comparison.settings import Settings
from predimp_core.data.table import Table
from predimp_core.outcomes.outcome import Outcome
from predimp_core.patients.selection import Patients


@dataclass(frozen=True)
class Dataset:
    """Complete patients of one table, in the order of `outcome`; `row_numbers` lead back."""

    table: Table
    patients: Patients
    outcome: Outcome


def read_dataset(
    table: Table, patients: Patients, settings: Settings, labels: tuple[str, ...] | None = None
) -> Dataset:
    """`labels` are the fitted patients', which validation patients must share."""
    outcome, ordered = settings.outcome_type.read(patients, settings, labels)
    return Dataset(table, ordered, outcome)
