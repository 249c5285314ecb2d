"""What a kind of outcome owns: how it is read, fitted, scored and put into words.

Other code asks the outcome, and never which kind it is. Whatever could be said wrongly of a new
kind is abstract, so that such a kind cannot be made until it has its own answer.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.data.options import ColumnOptions, Needs
from predimp_core.data.table import Table
from predimp_core.design.matrix import Design
from predimp_core.design.terms import Term
from predimp_core.errors import Caution
from predimp_core.indices.auc import DeLongTest
from predimp_core.indices.index import Index
from predimp_core.indices.prediction import Prediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.models.basis import Basis
from predimp_core.models.centres import Strata
from predimp_core.models.family import Family
from predimp_core.models.groups import Groups
from predimp_core.models.methods import METHODS, Method
from predimp_core.models.model import Model
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.patients.sampling import Sampling
from predimp_core.patients.selection import Patients

OUTCOME_NEEDS = (Needs.EVENT, Needs.RISK, Needs.FOLLOW_UP, Needs.CLASSES, Needs.ORDER)
"""The needs that it is for the kind of outcome to meet."""

Cite = Callable[..., str]
"""Takes the keys of works, and gives their numbers as they stand in a sentence."""


class RiskFormula(NamedTuple):
    """`scores` holds each linear score's coefficients by its name; `lines` turn them into risks."""

    scores: Mapping[str, Array]
    lines: Sequence[str]
    meaning: str
    baseline_survival: float | None = None


class Reported(NamedTuple):
    """A coefficient that tables show, and its position among a model's flattened ones."""

    position: int
    term: Term
    outcome_class: str | None


@dataclass(frozen=True)
class Outcome(ABC):
    """The outcomes of the patients used.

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
    regression, firth_work
        The models' name in the Methods, and the work that brought Firth's penalty to them.
    conditional
        Whether the likelihood compares patients within their sampling's clusters.
    stratified_from, strata_methods
        The number of centres from which its `strata` replace a term for each, if it has any; and
        what the Methods then say.
    labels
        The classes as the file spells them. With an event, the non-event comes first.
    observed : integer ndarray, shape (n,)
        Each patient's position in `labels`, as the outcome column gives it.
    name
        The outcome's column.
    """

    kind: ClassVar[str]
    label: ClassVar[str]
    description: ClassVar[str]
    offers: ClassVar[frozenset[Needs]]
    chosen_by: ClassVar[tuple[str, ...]] = ()
    switches: ClassVar[Mapping[str, Any]] = {}
    required: ClassVar[Mapping[str, str]] = {}
    refines: ClassVar[str | None] = None
    regression: ClassVar[str]
    firth_work: ClassVar[str]
    ratio_label: ClassVar[str]
    has_intercept: ClassVar[bool] = True
    conditional: ClassVar[bool] = False
    stratified_from: ClassVar[int | None] = None
    strata_methods: ClassVar[str] = ""

    labels: tuple[str, ...]
    observed: Array
    name: str = field(default="outcome", kw_only=True)
    sampling: Sampling = field(default_factory=Sampling, kw_only=True)

    # Reading

    @classmethod  # noqa: B027
    def check_options(cls, options: OutcomeOptions, covariates: Sequence[str]) -> None:
        """Refuse settings that do not go together, before any data are read."""

    @classmethod  # noqa: B027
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

    # Fitting

    @classmethod
    def methods(cls) -> list[Method]:
        """Those that suit it, the default first."""
        return [method for method in METHODS.values() if method.any_likelihood]

    @abstractmethod
    def likelihood(self, basis: Basis) -> Family:
        """Of the full data, as a batch of one."""

    def strata(self, basis: Basis, centres: Groups) -> Strata:
        """The likelihood within centres. See `stratified_from`."""
        raise NotImplementedError

    @property
    @abstractmethod
    def contrasts(self) -> Mapping[str | None, str]:
        """For each row of coefficients, its class and what it compares; None for an only row."""

    def reported(self, terms: Sequence[Term]) -> list[Reported]:
        """Each distinct coefficient of a model with these terms."""
        cells = ((term, label) for label in self.contrasts for term in terms)
        return [Reported(position, *cell) for position, cell in enumerate(cells)]

    @property
    def footprint(self) -> int:
        """The memory that a resample takes, as a multiple of a yes/no outcome's."""
        return len(self.labels) - 1

    @property
    def limiting_count(self) -> int:
        """The count that limits how many terms can be estimated: that of the rarest class."""
        return int(self.counts.min())

    @property
    def fitted_count(self) -> int:
        """With as many terms as this, a model can fit its data almost perfectly."""
        return self.limiting_count

    def imputation_terms(self) -> Array:
        """The outcome (n, k) as it helps to predict a missing covariate."""
        return (self.observed[:, None] == np.arange(1, len(self.labels))).astype(float)

    def fit_cautions(self, model: Model, design: Design) -> Iterator[Caution]:
        """Signs that the regression's own assumptions fail."""
        return iter(())

    # Scoring

    def __len__(self) -> int:
        return len(self.observed)

    @property
    def classes(self) -> Array:
        """The class that each patient is scored as."""
        return self.observed

    @property
    def member(self) -> Array:
        return self.classes == np.arange(len(self.labels))[:, None]

    @property
    def counts(self) -> Array:
        return np.bincount(self.observed, minlength=len(self.labels))

    @property
    def essential_classes(self) -> list[int]:
        """Those that a resample or a subgroup must hold to be scored."""
        return list(range(len(self.labels)))

    @property
    def cuts(self) -> Mapping[str, str]:
        """The ways to cut a scale in two: the level that starts the upper side, and that event."""
        return {}

    @property
    def usual_cut(self) -> str | None:
        return None

    def at_cut(self, cut: str | None) -> "Outcome":
        """As yes or no at this cut of a scale, or else at the usual one."""
        return self

    @property
    def known(self) -> Array:
        """Who is scored."""
        return np.ones(len(self), bool)

    @property
    def all_patients(self) -> Array:
        """The frequencies of the full data, as a batch of one."""
        return np.ones((1, len(self)))

    @property
    def row_weights(self) -> Array:
        """What each row weighs (n,) in a mean over patients: an imputation is part of one."""
        return self.sampling.weigh(self.all_patients)[0]

    def given_terms(self, matrices: Sequence[Array], options: OutcomeOptions) -> Self:
        """The outcome whose scoring weights may depend on the columns of these matrices (n, p)."""
        return self

    def scoring_cautions(
        self, covariates: Sequence[Column], options: OutcomeOptions
    ) -> Iterator[Caution]:
        """Signs that these patients, or some kind of them, cannot be scored."""
        return iter(())

    def weights(self, frequencies: Array) -> Array:
        """The scoring weights of each resample (..., n)."""
        return self.sampling.weigh(frequencies)

    def log_odds(self, linear: Array) -> Array:
        """From a model's linear predictor to the log-odds that are scored."""
        return linear

    def scored_log_odds(self, linear: Array) -> Array:
        """The same for all of its own patients, whose chances may depend on one another's."""
        return self.log_odds(linear)

    @abstractmethod
    def prediction(self, sample: WeightedSample, log_odds: Array) -> Prediction: ...

    def sample(self, weight: Array) -> WeightedSample:
        """Its own patients in the classes that are scored, under these scoring weights."""
        return WeightedSample(self.member, weight)

    def predictions(self, weight: Array, *log_odds: Array) -> tuple[Prediction, ...]:
        sample = self.sample(weight)
        return tuple(self.prediction(sample, values) for values in log_odds)

    @classmethod
    @abstractmethod
    def has_index(cls, index: Index) -> bool: ...

    def auc_test(self, old: Prediction, new: Prediction) -> DeLongTest | None:
        """For risks that were not fitted to these patients, if the kind has such a test."""
        return None

    @abstractmethod
    def risks(self, log_odds: Array) -> dict[str, Array]:
        """One model's risks (n,) of whatever is predicted, by its label."""

    @property
    @abstractmethod
    def curve_labels(self) -> Mapping[int, str]:
        """The classes that get curves, each with its panel's title; "" for an only one."""

    # Words and counts

    @property
    @abstractmethod
    def events(self) -> int | None:
        """None where no one class is the event."""

    def tally(self) -> dict[str, Any]:
        """Its counts as `Result.to_dict` gives them."""
        classes = dict(zip(self.labels, self.counts.tolist(), strict=True))
        return {"n": len(self), "events": self.events, "classes": classes}

    def flow(self) -> dict[str, int]:
        """What became of the analysed patients."""
        return dict(zip(map(self.predicted, self.labels), self.counts.tolist(), strict=True))

    def groups(self) -> dict[str, Array]:
        """Who had each outcome that occurred, by its label."""
        groups = {label: self.observed == at for at, label in enumerate(self.labels)}
        return {label: chosen for label, chosen in groups.items() if chosen.any()}

    def patient_columns(self) -> dict[str, Array]:
        """The outcome as it stands beside each patient's risks."""
        return {"outcome": np.array(self.labels, object)[self.observed]}

    def predicted(self, label: str) -> str:
        """Such as "Died = Yes within 5 years"."""
        return f"{self.name} = {label}"

    @property
    @abstractmethod
    def subject(self) -> str:
        """What follows "predicting"."""

    @property
    @abstractmethod
    def definition(self) -> str:
        """The Methods' first sentence."""

    @property
    @abstractmethod
    def size_detail(self) -> str:
        """What follows the number of patients, in brackets."""

    @property
    @abstractmethod
    def scarcity(self) -> str:
        """A clause that says what `limiting_count` is."""

    @abstractmethod
    def scoring_methods(self, cite: Cite) -> Iterator[str]:
        """The Methods' sentences on the indices and their weights."""

    @abstractmethod
    def risk_formula(self, coefficients: Array, mean_terms: Array) -> RiskFormula:
        """From a model's coefficients (rows, p) and the mean of each of its terms."""

    @property
    def fitting_note(self) -> str:
        """What the Methods have to add about the fits to these patients."""
        return ""

    @property
    def censoring_note(self) -> str:
        """Empty unless some patients' outcomes are unknown."""
        return ""

    @property
    def indices_note(self) -> str:
        """What a table of the indices has to add."""
        return self.censoring_note
