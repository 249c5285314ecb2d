"""How a kind of outcome is chosen, and read from its columns."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

from predimp_core.data.options import ColumnOptions, Needs
from predimp_core.data.table import Table
from predimp_core.errors import Caution
from predimp_core.outcomes.observed import Observed
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.patients.selection import Patients

OUTCOME_NEEDS = (
    Needs.EVENT,
    Needs.RISK,
    Needs.FOLLOW_UP,
    Needs.CLASSES,
    Needs.ORDER,
    Needs.LEARNERS,
)
"""The needs that it is for the kind of outcome to meet."""


class Reading(Observed):
    """From settings and columns to an outcome.

    Attributes
    ----------
    kind, label, description
        The kind's key; its name on the page; and its name in a sentence.
    offers
        Which of `OUTCOME_NEEDS` it meets. That decides the settings and exhibits that apply.
    chosen_by, switches, required
        The settings whose presence chooses the kind; those that choosing it on the page
        sets; and those that the user must then give, each with its name in a sentence.
    refines
        The kind that the page offers in its place, if later answers lead from that one to it.
    """

    kind: ClassVar[str]
    label: ClassVar[str]
    description: ClassVar[str]
    offers: ClassVar[frozenset[Needs]]
    chosen_by: ClassVar[tuple[str, ...]] = ()
    switches: ClassVar[Mapping[str, Any]] = {}
    required: ClassVar[Mapping[str, str]] = {}
    refines: ClassVar[str | None] = None

    @classmethod
    def check_options(cls, options: OutcomeOptions, covariates: Sequence[str]) -> None:
        """Refuse settings that do not go together, before any data are read."""

    @classmethod
    def check_layout(
        cls, table: Table, options: OutcomeOptions, cells: ColumnOptions, used: Sequence[str]
    ) -> None:
        """Refuse a table that holds the outcome in another way, before any row is left out."""

    @classmethod
    @abstractmethod
    def read(
        cls, patients: Patients, options: OutcomeOptions, fitted_labels: tuple[str, ...] | None
    ) -> tuple[Self, Patients]:
        """The outcome, and the patients in its order. Validation data share `fitted_labels`."""

    def reading_cautions(
        self, table: Table, patients: Patients, options: OutcomeOptions, cells: ColumnOptions
    ) -> Iterator[Caution]:
        """Signs, in any of the table's columns, that the outcome is not what it was read as."""
        return iter(())
