"""An outcome on an ordered scale, by proportional-odds regression."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit, logit, ndtri

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.data.numerals import parse_numeral
from predimp_core.data.options import Needs
from predimp_core.design.matrix import Design
from predimp_core.design.terms import Term
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.indices.index import Index
from predimp_core.indices.ordered import OrderedPrediction, log_level_probabilities
from predimp_core.indices.prediction import Prediction, RiskPrediction
from predimp_core.indices.weighted_sample import EVENTS, WeightedSample
from predimp_core.models.basis import Basis
from predimp_core.models.model import Model
from predimp_core.models.parallel_slopes import parallel_slopes_p
from predimp_core.models.proportional_odds import ProportionalOdds
from predimp_core.outcomes.column import MAX_CLASSES
from predimp_core.outcomes.event import about_idi_and_nri
from predimp_core.outcomes.fitting import Reported
from predimp_core.outcomes.levels import MAX_LEVELS, read_levels
from predimp_core.outcomes.options import OutcomeOptions
from predimp_core.outcomes.outcome import Outcome
from predimp_core.outcomes.wording import Cite, RiskFormula
from predimp_core.patients.selection import Patients
from predimp_core.text.phrases import counted, listed, named, quoted

_CLEARLY = 0.001
_FEW_LEVELS = 7


@dataclass(frozen=True)
class Ordered(Outcome):
    """`labels` run from the lowest level up. `grouped`: some level holds several values."""

    kind = "ordered"
    label = "Ordered scale"
    description = "an ordered outcome"
    offers = frozenset({Needs.RISK, Needs.ORDER})
    chosen_by = ("ordinal", "order")
    switches: ClassVar[Mapping[str, Any]] = {"ordinal": True}
    regression = "proportional-odds regressions"
    firth_work = "proportional_odds"
    ratio_label = "Odds ratio"

    upper_sides: Mapping[str, str] = field(kw_only=True)
    grouped: bool = field(default=False, kw_only=True)

    @classmethod
    def read(
        cls, patients: Patients, options: OutcomeOptions, fitted_labels: tuple[str, ...] | None
    ) -> tuple[Self, Patients]:
        name = options.outcome
        labels, observed, cuts, notes = read_levels(patients, name, options.order, fitted_labels)
        outcome = cls(labels, observed, name=name, upper_sides=cuts, grouped=bool(notes))
        outcome.at_cut(options.cut)  # a cut that the scale lacks is refused before any fit
        return outcome, replace(patients, notes=patients.notes + notes)

    @property
    def cuts(self) -> Mapping[str, str]:
        return {start: self.predicted(words) for start, words in self.upper_sides.items()}

    @property
    def usual_cut(self) -> str:
        return list(self.upper_sides)[self._smaller_sides.argmax()]

    def at_cut(self, cut: str | None) -> Outcome:
        cut = cut or self.usual_cut
        starts = Column(self.name, "category", np.empty(0), tuple(self.upper_sides))
        found = starts.find_level(cut)
        if found is None and (found := self._nearest_cut(cut)) is None:
            raise PredimpError(
                f"The scale of {quoted(self.name)} has no cut at {quoted(cut)}. Name the level at "
                f"which the upper side starts: {named(starts.levels, MAX_LEVELS, 'or')}.",
                [Remedy("Use the most even cut", {"cut": None})],
            )
        return AtCut(**vars(self), level=1 + found)

    def _nearest_cut(self, cut: str) -> int | None:
        """Where levels are ranges, other patients move their bounds, so any number is taken."""
        numerals = [each for each in map(parse_numeral, (cut, *self.upper_sides)) if each]
        if len(numerals) < len(self.labels) or all(map(parse_numeral, self.labels)):
            return None
        wanted, *starts = (each.value for each in numerals)
        return int(np.abs(np.subtract(starts, wanted)).argmin())

    # Fitting

    def likelihood(self, basis: Basis) -> ProportionalOdds:
        weight = self.sampling.weigh(self.all_patients)
        totals = self.member @ weight[0]
        totals += totals.sum() / len(self) / 2  # so that an empty level has a gap too
        gaps = np.diff(logit(totals.cumsum()[:-1] / totals.sum()))
        case_weight = self.sampling.case_weight
        return ProportionalOdds(basis, weight, self.member, gaps, case_weight=case_weight)

    @property
    def contrasts(self) -> Mapping[str | None, str]:
        return {None: ""}

    def reported(self, terms: Sequence[Term]) -> list[Reported]:
        """Each cut's intercept, and the slopes once."""
        intercept, *slopes = super().reported(terms)
        if len(self.labels) == 2:
            return [intercept, *slopes]
        named_for = (
            replace(terms[0], name=f"(Intercept, {words})", label=f"Intercept, {words}")
            for words in self.upper_sides.values()
        )
        rows = enumerate(named_for)
        return [*(Reported(row * len(terms), term, None) for row, term in rows), *slopes]

    @property
    def limiting_count(self) -> int:
        """The smaller side of the most even cut. The whole scale holds somewhat more than it."""
        return int(self._smaller_sides.max())

    @property
    def _smaller_sides(self) -> Array:
        below = self.counts.cumsum()[:-1]
        return np.minimum(below, len(self) - below)

    def imputation_terms(self, complete: Array | None = None) -> Array:
        """Many levels would cost a term each, where a curve in their normal scores costs two."""
        if len(self.labels) <= _FEW_LEVELS:
            return super().imputation_terms()
        score = ndtri((self.counts.cumsum() - self.counts / 2) / len(self))[self.observed]
        return np.column_stack([score, score**2])

    def fit_cautions(self, model: Model, design: Design) -> Iterator[Caution]:
        if model.covariance is None:  # the test starts from a maximum of the likelihood
            return
        # One by one, a spline's terms are too alike to show what they show together.
        groups: dict[tuple[str, ...], list[int]] = {}
        for position, term in enumerate(design.terms[1:], 1):
            groups.setdefault(term.columns, []).append(position)
        fit = model.basis, model.coefficients[0]
        p = parallel_slopes_p(*fit, list(groups.values()), self.observed, self.sampling)
        failed = (names for names, each in zip(groups, p, strict=True) if each * len(p) < _CLEARLY)
        if not (columns := list(dict.fromkeys(name for names in failed for name in names))):
            return
        text = (
            f"The odds are clearly not proportional for {named(columns)}: the effect differs along "
            "the scale, so check the gain at each cut."
        )
        if self.grouped or len(self.labels) > MAX_CLASSES:
            yield Caution(f"{text} A yes/no analysis at the cut that matters assumes less.")
        else:
            changes = {"multicategory": True} | dict.fromkeys(("ordinal", "order", "cut"))
            remedy = Remedy("Analyse as several classes", changes)
            yield Caution(f"{text} Several classes would need no such assumption.", (remedy,))

    # Scoring

    @property
    def essential_classes(self) -> list[int]:
        """With the two ends, every cut has patients on both sides."""
        return [0, len(self.labels) - 1]

    def prediction(self, sample: WeightedSample, log_odds: Array) -> Prediction:
        return OrderedPrediction(sample, log_odds)

    @classmethod
    def has_index(cls, index: Index) -> bool:
        return True

    def risks(self, log_odds: Array) -> dict[str, Array]:
        return dict(zip(self.labels, np.exp(log_level_probabilities(log_odds)), strict=True))

    @property
    def curve_labels(self) -> Mapping[int, str]:
        return dict(enumerate(self.upper_sides.values(), 1))

    # Words and counts

    @property
    def events(self) -> None:
        return None

    def groups(self) -> dict[str, Array]:
        """Many levels would not fit a page, so they are shown on either side of the usual cut."""
        if len(self.labels) <= _FEW_LEVELS:
            return super().groups()
        upper = self.observed > self._smaller_sides.argmax()
        return {f"below {self.usual_cut}": ~upper, self.upper_sides[self.usual_cut]: upper}

    @property
    def subject(self) -> str:
        return self.name

    @property
    def definition(self) -> str:
        return (
            f"The outcome was {quoted(self.name)}, on the ordered levels "
            f"{named(self.labels, MAX_LEVELS)}; an odds ratio above 1 goes with a later level."
        )

    @property
    def size_detail(self) -> str:
        if len(self.labels) > _FEW_LEVELS:
            return f"{len(self.labels)} ordered levels"
        counts = zip(self.labels, self.counts.tolist(), strict=True)
        return listed([f"{count:,} at level {label}" for label, count in counts], _FEW_LEVELS)

    @property
    def scarcity(self) -> str:
        patients = counted(self.limiting_count, "patient")
        return f"The most even cut of the scale has {patients} on its smaller side"

    @property
    def indices_note(self) -> str:
        return (
            "Log loss scores the observed level. Every other index is the mean of its yes/no "
            f"values at the {counted(len(self.upper_sides), 'cut')} of the scale."
        )

    def scoring_methods(self, cite: Cite) -> Iterator[str]:
        yield (
            "Unless shrunk by ridge or lasso, the new model's proportional odds were checked by a "
            f"score form of Brant's test{cite('brant')}."
        )
        yield (
            "We measured the gain by the log loss of the observed level, and by the mean over the "
            f"scale's {counted(len(self.upper_sides), 'cut')} of the Brier score, odds-IDI"
            f"{cite('odds_idi')}, Power-IDI{cite('power_idi')} and the area under the ROC curve "
            "(AUC). This extension of odds-IDI to ordered outcomes is predimp's own."
        )
        yield about_idi_and_nri(cite)

    def risk_formula(self, coefficients: Array, mean_terms: Array) -> RiskFormula:
        falls = coefficients[0, 0] - coefficients[:, 0]
        lines = [
            f"risk({words}) = 1 / (1 + exp({f'{fall:.6f} - ' if fall else '-'}score))"
            for words, fall in zip(self.upper_sides.values(), falls, strict=True)
        ]
        meaning = (
            f"Each risk is the probability that {quoted(self.name)} reaches that level. A single "
            "level's probability is the difference between successive risks."
        )
        return RiskFormula({"score": coefficients[0]}, lines, meaning)


@dataclass(frozen=True)
class AtCut(Ordered):
    """The same patients, fits and resamples, scored on whether they reach `level`."""

    level: int = field(kw_only=True)

    @property
    def cuts(self) -> Mapping[str, str]:
        """None is left to choose."""
        return {}

    @property
    def usual_cut(self) -> str:
        return list(self.upper_sides)[self.level - 1]

    def at_cut(self, cut: str | None) -> Outcome:
        return self

    def log_odds(self, linear: Array) -> Array:
        return linear[..., self.level - 1, :]

    def prediction(self, sample: WeightedSample, log_odds: Array) -> RiskPrediction:
        return RiskPrediction(sample, log_odds)

    def sample(self, weight: Array) -> WeightedSample:
        return WeightedSample.of_events(self.observed >= self.level, weight)

    def risks(self, log_odds: Array) -> dict[str, Array]:
        return {self._upper_side: expit(log_odds)}

    @property
    def curve_labels(self) -> Mapping[int, str]:
        return {EVENTS: ""}

    @property
    def subject(self) -> str:
        return self.predicted(self._upper_side)

    @property
    def _upper_side(self) -> str:
        return self.upper_sides[self.usual_cut]
