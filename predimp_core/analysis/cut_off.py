"""Which value should the laboratory call high, and what is lost by calling it so?"""

from dataclasses import dataclass, replace
from math import isfinite, nan
from typing import Any, NamedTuple

import numpy as np

from predimp_core.analysis.prediction import risks
from predimp_core.arrays import Array
from predimp_core.comparison.choosing import Choose
from predimp_core.comparison.compare import compare
from predimp_core.comparison.cuts import at_cut
from predimp_core.comparison.estimates import IndexValue, Value, further_values
from predimp_core.comparison.result import Result
from predimp_core.comparison.verdict import deciding_index
from predimp_core.data.column import Column
from predimp_core.data.options import Needs
from predimp_core.design.terms import Coding, cut_text
from predimp_core.errors import PredimpError
from predimp_core.indices.threshold import RATES, threshold_indices
from predimp_core.memo import remembered
from predimp_core.models.search import Cuts
from predimp_core.resampling.experiment import Experiment
from predimp_core.resampling.steps import NEW, OLD, Resamples, Step
from predimp_core.resampling.tasks import single_threaded_blas
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import named, quoted, sentences
from predimp_core.text.rounding import significant

_SURE = 5.0  # a linear predictor whose risk lies clearly on one side of a half, in any model
_PATIENTS, _GRID = 200, 101


class Counts(NamedTuple):
    """Of the patients whose marker was recorded and whose outcome is known, without weights."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int


@dataclass(frozen=True)
class CutOff:
    """The marker alone as a test: positive from `value` upwards, or below it if not `high`.

    Attributes
    ----------
    lower, upper
        The 95% interval of a cut-off that was searched for.
    rates
        By the keys of `RATES`, allowing for any search. Predictive values need absolute risks.
    gain, uncut_gain
        The deciding gain, and the same with the marker as a number.
    """

    marker: str
    value: float
    lower: float
    upper: float
    high: bool
    rates: dict[str, Value]
    counts: Counts
    gain: IndexValue
    uncut_gain: IndexValue

    @property
    def lost(self) -> float:
        """The share of the uncut marker's gain that the cut throws away, if there is a gain."""
        whole = self.uncut_gain
        return 1 - self.gain.estimate / whole.estimate if whole.lower > 0 else nan

    @property
    def sentence(self) -> str:
        side = "of {} or above" if self.high else "below {}"
        rule = f"{quoted(self.marker)} {side.format(cut_text(self.value))} counts as positive"
        if isfinite(self.lower):
            limits = f"{significant(self.lower)} to {significant(self.upper)}"
            rule += f" (95% interval of the cut-off {limits})"
        return sentences(f"{rule}.", self._loss())

    def _loss(self) -> str:
        if not isfinite(self.uncut_gain.lower):
            return ""
        if not isfinite(self.lost):
            return "As a number, the marker shows no clear gain to set the cut against."
        if self.lost < 0.01:
            return "Cutting it loses next to none of the gain that it gives as a number."
        share = "all" if self.lost >= 1 else f"about {self.lost:.0%}"
        return f"Cutting it throws away {share} of the gain that it gives as a number."

    def to_dict(self) -> dict[str, Any]:
        gains = {name: _plain(getattr(self, name)) for name in ("gain", "uncut_gain")}
        rates = {key: _plain(value) for key, value in self.rates.items()}
        more = {"counts": self.counts._asdict(), "lost": self.lost, "sentence": self.sentence}
        return json_values(vars(self) | gains | {"rates": rates} | more)


class Crossings(NamedTuple):
    """Patients' old risks, and each marker value at which their new risk crosses the threshold."""

    marker: str
    threshold: float
    old_risk: Array
    value: Array


def split_markers(result: Result) -> list[str]:
    """Those that the new model adds as high or low, if the outcome has yes/no risks."""
    if not (result.models and result.offers(Needs.RISK)) or result.settings.matched:
        return []
    old, new = (model.design.codings for model in result.models.values())
    return [name for name, coding in new.items() if coding.cut is not None and name not in old]


def cut_off(result: Result, marker: str | None = None) -> CutOff:
    """Of the first marker that is split, unless another is named."""
    coding, cut = _coding(result, marker), at_cut(result)
    name, value, gain = coding.name, coding.cut, deciding_index(result.indices)
    assert value is not None
    high = (
        next(x for x in result.models["new"].coefficients if x.term.columns == (name,)).estimate > 0
    )
    searched = result.choice if result.settings.cut_to_find else None
    with single_threaded_blas():
        positive = (cut.study.scored.patients.columns[name].values >= value) == high
        rates = rates_of(cut.experiment, positive)
    if not result.has_risks:
        rates = {key: rates[key] for key in ("sensitivity", "specificity")}
    return CutOff(
        *(name, value, *(searched.cut_limits if searched else (nan, nan)), high, rates),
        *(_counts(cut, name, value, high), gain, _uncut(result, name).indices[gain.index.key]),
    )


def rates_of(experiment: Experiment, positive: Array) -> dict[str, Value]:
    """Of calling these patients positive. A resample that searched calls by its own cut-off."""
    steps, learnt = experiment.steps, experiment.learnt
    rule = _Call(positive, next((x for x in steps if isinstance(x, Choose)), None))
    search = [at for at, step in enumerate(steps) if step is rule.search]
    calling = replace(
        experiment,
        steps=(*steps, rule),
        learnt=tuple(
            (*each, each[search[0]] if search else None) if each else () for each in learnt
        ),
        log_odds=(experiment.log_odds[OLD], _called(positive[None], experiment.log_odds[NEW])),
        alike=False,
    )
    indices = {key: index for key, index in threshold_indices(0.5).items() if key in RATES}
    found = further_values(calling, list(indices.values()))
    return {key: found[index.key].new or Value(nan) for key, index in indices.items()}


@dataclass(frozen=True)
class _Call(Step):
    """Puts a yes or a no in place of the new risks. It is given what any `search` has learnt."""

    positive: Array
    search: Choose | None

    def apply(self, resamples: Resamples, learnt: Array) -> Resamples:
        if NEW not in resamples.linear:
            return resamples
        linear, positive = resamples.linear[NEW], self.positive[None]
        if self.search and isinstance(cuts := self.search.search, Cuts):
            high = cuts.values >= cuts.cuts[learnt, None]
            move = (linear - resamples.linear[OLD]).reshape(len(high), -1, high.shape[1])[:, 0]
            rises = np.vecdot(move, high - high.mean(axis=1, keepdims=True)) > 0
            positive = high == rises[:, None]
        return replace(resamples, linear=resamples.linear | {NEW: _called(positive, linear)})


def _called(positive: Array, like: Array) -> Array:
    """From (batch, n) to the shape (batch, ..., n) and precision of some linear predictors."""
    sure = np.where(positive, _SURE, -_SURE).astype(like.dtype)
    return np.zeros_like(like) + np.expand_dims(sure, tuple(range(1, like.ndim - 1)))


def action_values(
    result: Result, threshold: float | None = None, marker: str | None = None
) -> Crossings:
    """With the marker as a number. `threshold` is by default the first, or else the mean risk.

    Patients of evenly spaced old risk keep their other covariates, while the marker runs from its
    1st to its 99th percentile.
    """
    result.require_risks("The marker value at which to act")
    name = _coding(result, marker).name
    uncut = _uncut(result, name)
    outcome = result.development.outcome.at_cut(result.settings.cut)
    columns = uncut.study.fitted.patients.columns

    def risk(role: str, patients: dict[str, Column]) -> Array:
        model = uncut.models[role]
        return next(iter(risks(outcome, model, model.design.encode(patients)).values()))

    old = risk("old", columns)
    if threshold is None:
        mean = np.average(old, weights=uncut.study.fitted.outcome.row_weights)
        threshold = next(iter(result.settings.thresholds), float(f"{mean:.2g}"))
    rows = np.argsort(old)[np.unique(np.linspace(0, len(old) - 1, _PATIENTS).astype(int))]
    recorded = result.development.patients.columns[name].values
    grid = np.unique(np.nanquantile(recorded, np.linspace(0.01, 0.99, _GRID)))
    patients = {key: column.take(rows.repeat(len(grid))) for key, column in columns.items()}
    patients[name] = replace(patients[name], values=np.tile(grid, len(rows)))
    excess = risk("new", patients).reshape(len(rows), -1) - threshold
    patient, at = np.nonzero(np.diff(excess >= 0, axis=1))
    share = excess[patient, at] / (excess[patient, at] - excess[patient, at + 1])
    return Crossings(name, threshold, old[rows[patient]], grid[at] + share * np.diff(grid)[at])


def _coding(result: Result, marker: str | None) -> Coding:
    if not (markers := split_markers(result)):
        raise PredimpError(
            'A cut-off needs a marker that the new model adds with "split", and an outcome with '
            "yes/no risks outside matched sets."
        )
    if marker not in (None, *markers):
        raise PredimpError(
            f"{quoted(str(marker))} is not split. Choose {named(markers, last='or')}."
        )
    return result.models["new"].design.codings[marker or markers[0]]


@remembered
def _uncut(result: Result, name: str) -> Result:
    settings = result.settings
    if settings.candidates:
        settings = settings.adding([name])
    split = {other: value for other, value in settings.split.items() if other != name}
    brief = {"betas": (), "didi_grid": (0.5,), "thresholds": (), "cutoffs": ()}
    return compare(
        result.development.table,
        settings=settings.changed(split=split, **brief),
        validation=result.validation_table,
    )


def _counts(result: Result, name: str, value: float, high: bool) -> Counts:
    column, outcome = result.scored.patients.columns[name], result.outcome
    positive, counted = (column.values >= value) == high, outcome.known & ~column.missing
    nonevent, event = outcome.sample(outcome.all_patients).member & counted
    return Counts(*(int((x & y).sum()) for x in (positive, ~positive) for y in (event, nonevent)))


def _plain(value: Value) -> dict[str, float]:
    return {name: getattr(value, name) for name in ("apparent", "estimate", "lower", "upper")}
