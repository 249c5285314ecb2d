"""The best candidate marker, or a marker's best cut-off, found again in every resample."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from predimp_core.arrays import Array
from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.fitting import fit_design, fit_models
from predimp_core.comparison.nonlinearity import Fits
from predimp_core.comparison.recoding import recoded, straight_coding, with_given_cuts
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study
from predimp_core.design.matrix import Design
from predimp_core.design.shapes import NONLINEARITY_LEVEL
from predimp_core.design.terms import Coding, code_cut, require_numbers_to_cut
from predimp_core.groups import Groups
from predimp_core.models.basis import Basis
from predimp_core.models.extended import extensible, own_part, refit_extended
from predimp_core.models.family import Family
from predimp_core.models.logistic import Logistic
from predimp_core.models.model import Model, Refits
from predimp_core.models.search import Cuts, Markers, Search
from predimp_core.models.working import Working, working
from predimp_core.resampling.steps import NEW, OLD, Regressions, Resamples, SameTerms, Step
from predimp_core.stopping import checkpoint


@dataclass(frozen=True)
class Choose(Step):
    """Gives each resample's new model the option of the `search` that suits that resample best.

    `family` is the likelihood of all the patients, and `old` the fit of the old model's `design`.
    """

    searches = True

    search: Search
    family: Family
    old: Model
    design: Design
    dataset: Dataset
    settings: Settings

    @property
    def methods(self) -> str:
        return "The search was repeated in every resample, so the estimates allow for it."

    @property
    def corrects_its_test(self) -> bool:
        """For a small sample. Firth's penalty already takes as much from a logistic model's."""
        penalised = isinstance(self.family, Logistic) and self.settings.method != "ml"
        return len(self.search.widths) > 1 and self.old.covariance is not None and not penalised

    def learn_batch(self, resamples: Resamples) -> Array:
        old, frequencies = resamples.regressions[OLD], resamples.frequencies
        linear = old.predict(old.refit(frequencies).coefficients).astype(frequencies.dtype)
        return self.search.best(working(self.family.resampled(frequencies), linear))

    def apply(self, resamples: Resamples, learnt: Array) -> Resamples:
        chosen = _Chosen(self, resamples.regressions[OLD], learnt)
        return replace(resamples, regressions=resamples.regressions | {NEW: chosen})

    def in_full_data(self) -> Working:
        return working(self.family, self.old.basis.predict(self.old.coefficients))

    def fits(self, options: Array, frequencies: Array) -> Iterator[tuple[Array, Refits]]:
        """Groups of resamples, with coefficients on the old basis and then on their options' terms.

        The usual regressions fit all options of one width at once, and the rest one at a time.
        """
        regression = extensible(self.old)
        for rows in _equal(self.search.widths[options] if regression else options):
            checkpoint()
            if regression:
                own = self.search.columns(options[rows])
                yield rows, refit_extended(regression, own, frequencies[rows])
            else:
                yield rows, self._refit_one(options[rows[:1]], frequencies[rows])

    def _refit_one(self, option: Array, frequencies: Array) -> Refits:
        size, own = len(self.design.terms), list(self.search.columns(option)[0])
        added = np.arange(size + len(own)) >= size
        model = fit_design(self.dataset, self.design, added, self.settings, [self.design], own)
        fits = model.refit(frequencies)
        terms = model.basis.in_terms(fits.coefficients)
        terms[..., :size] = terms[..., :size] @ np.linalg.inv(self.old.basis.to_terms).T
        return replace(fits, coefficients=terms)


@dataclass(frozen=True)
class _Chosen:
    """The `old` model plus each resample's option. Narrow options' coefficients end in zeros."""

    step: Choose
    old: Regressions
    options: Array

    def refit(self, frequencies: Array) -> Refits:
        if isinstance(self.old, SameTerms) and self.old.precise:
            frequencies = frequencies.astype(float)
        *rows, size = self.step.old.coefficients.shape[1:]
        shape = len(frequencies), *rows, size + self.step.search.widths.max()
        found = Refits(np.zeros(shape), *np.zeros((3, len(frequencies)), bool))
        for members, fits in self.step.fits(self.options, frequencies):
            found.coefficients[members, ..., : fits.coefficients.shape[-1]] = fits.coefficients
            for flag in ("dropped_term", "separated", "unconverged"):
                getattr(found, flag)[members] = getattr(fits, flag)
        return found

    def predict(self, coefficients: Array) -> Array:
        shared, own = np.split(coefficients, [self.step.old.basis.size], axis=-1)
        linear, search = self.old.predict(shared), self.step.search
        for rows in _equal(search.widths[self.options]):
            columns = search.columns(self.options[rows]).astype(linear.dtype, copy=False)
            linear[rows] += own_part(
                own[rows, ..., : columns.shape[1]].astype(linear.dtype), columns
            )
        return linear

    def take(self, rows: Array) -> Self:
        return replace(self, old=self.old.take(rows), options=self.options[rows])


class Chosen(NamedTuple):
    """What the full data chose. `pool` is the study before that, with all of the candidates."""

    step: Choose
    option: int
    coding: Coding
    pool: Study


def fit_the_best(study: Study, settings: Settings) -> tuple[Fits, Chosen]:
    pool = with_given_cuts(study, settings)
    (design, every), dataset = pool.designs, pool.fitted
    old = fit_design(dataset, design, np.zeros(len(design.terms), bool), settings, [design])
    slopes = Basis.orthonormal(design.matrix[:, design.own])
    search = _markers(pool, slopes) if settings.candidates else _cuts(pool, slopes, settings)
    # A resample refits all imputations as one, so the step need not know them apart.
    stacked = Dataset(dataset.table, dataset.patients, dataset.outcome)
    step = Choose(search, dataset.outcome.likelihood(slopes), old, design, stacked, settings)
    option = int(search.best(step.in_full_data())[0])
    coding = _coding(pool, search, option, settings)
    narrowed = recoded(pool, [design.codings, every.with_only(coding)])
    fits = Fits(narrowed, fit_models(narrowed, settings), (step,))
    return fits, Chosen(step, option, coding, pool)


def ranked_codings(chosen: Chosen, settings: Settings) -> list[Coding]:
    """Each candidate in the form that it competed in, the winner first."""
    search = chosen.step.search
    assert isinstance(search, Markers)
    options = dict.fromkeys([chosen.option, *search.ranked(chosen.step.in_full_data()).tolist()])
    return [_coding(chosen.pool, search, option, settings) for option in options]


def _coding(pool: Study, search: Search, option: int, settings: Settings) -> Coding:
    """The marker of this option, in the form that the option gives it."""
    if isinstance(search, Cuts):
        column = pool.fitted.recorded.patients.columns[str(settings.cut_to_find)]
        return code_cut(column, float(search.cuts[option]))
    assert isinstance(search, Markers)
    every = pool.designs[1]
    coding = every.codings[every.candidates[search.marker_of[option]]]
    return straight_coding(pool, coding, settings) if option + 1 in search.curves else coding


def _markers(pool: Study, old: Basis) -> Markers:
    every, outcome = pool.designs[1], pool.fitted.outcome
    blocks = within = [every.matrix[:, own] for own in every.candidate_terms().values()]
    strata = outcome.sampling.clusters if outcome.conditional else None
    if every.centres is not None:
        strata = every.centres.values.astype(int)
    if strata is not None:
        groups = Groups(strata)
        within = [x - groups.spread(groups.mean(x.T)).T for x in blocks]
    codings = (every.codings[name] for name in every.candidates)
    on_trial = [bool(x.knots) and x.form.automatic for x in codings]
    return Markers.of(old, blocks, within, on_trial, NONLINEARITY_LEVEL)


def _cuts(pool: Study, old: Basis, settings: Settings) -> Cuts:
    name = str(settings.cut_to_find)
    recorded = pool.fitted.recorded.patients.columns[name]
    require_numbers_to_cut(recorded)
    values = pool.fitted.patients.columns[name].values
    return Cuts.of(old, values, recorded.values[~recorded.missing])


def _equal(values: Array) -> list[Array]:
    """The positions that share each value."""
    return [np.flatnonzero(values == value) for value in np.unique(values)]
