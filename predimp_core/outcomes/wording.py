"""What pages and reports say and count of a kind of outcome."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from predimp_core.arrays import Array
from predimp_core.outcomes.observed import Observed

Cite = Callable[..., str]
"""Takes the keys of works, and gives their numbers as they stand in a sentence."""


class RiskFormula(NamedTuple):
    """`scores` holds each linear score's coefficients by its name; `lines` turn them into risks."""

    scores: Mapping[str, Array]
    lines: Sequence[str]
    meaning: str
    baseline_survival: float | None = None


class Wording(Observed):
    """Whatever could be said wrongly of a new kind is abstract, so that it must give its own.

    Attributes
    ----------
    regression, firth_work
        The models' name in the Methods, and the work that brought Firth's penalty to them.
    strata_methods
        What the Methods say where the likelihood is stratified by centre.
    """

    regression: ClassVar[str]
    firth_work: ClassVar[str]
    ratio_label: ClassVar[str]
    strata_methods: ClassVar[str] = ""

    @property
    @abstractmethod
    def curve_labels(self) -> Mapping[int, str]:
        """The classes that get curves, each with its panel's title; "" for an only one."""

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
    def fitted_to(self) -> str:
        """What follows "fitted" in the Methods."""
        return ""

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
