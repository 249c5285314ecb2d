"""A marker keeps its automatic curve only if the data clearly bend.

A needless bend costs a straight marker up to a seventh of its power. The test of the bend is
independent of the slope, so where the line stays, its nested test and interval hold as they are.
Where the curve stays, its gain is flattered by the choice, which each resample therefore repeats.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtri

from predimp_core.arrays import Array
from predimp_core.comparison.fitting import fit_models
from predimp_core.comparison.recoding import recoded, straight_coding, with_given_cuts
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study
from predimp_core.design.matrix import Design
from predimp_core.design.shapes import NONLINEARITY_LEVEL
from predimp_core.models.model import Model, RatioTest, Refits
from predimp_core.resampling.steps import Regressions, Resamples, Step
from predimp_core.text.phrases import named
from predimp_core.text.rounding import p_text


class Line(NamedTuple):
    """The straight model that a curve beat. It has those of the curve's terms that are `kept`."""

    model: Model
    kept: Array
    test: RatioTest


class Fits(NamedTuple):
    """The study with the chosen designs, their fits, and the steps that repeat the choice."""

    study: Study
    models: tuple[Model, Model]
    steps: tuple[Step, ...] = ()


def fit_testing_nonlinearity(study: Study, settings: Settings) -> Fits:
    """A model's markers are tested together. A penalised fit has no test, and shrinks its bends."""
    study = with_given_cuts(study, settings)
    curves = fit_models(study, settings)
    markers = [_spline_markers(*pair) for pair in (study.designs, study.designs[::-1])]
    if not any(markers) or curves[1].covariance is None:
        return Fits(study, curves)
    unchanged = [None if names else curve for names, curve in zip(markers, curves, strict=True)]
    straight = fit_models(_straightened(study, markers, settings), settings, unchanged)
    lines: list[Line | None] = []
    notes = []
    for design, names, curve, line in zip(study.designs, markers, curves, straight, strict=True):
        test = curve.test_against(line) if names else None
        bends = test is not None and test.p < NONLINEARITY_LEVEL
        lines.append(Line(line, _kept(design, names), test) if test and bends else None)
        if test:
            verdict = "kept" if bends else "not needed, so the effect is a straight line"
            notes.append(f"The bend of {named(names)} ({p_text(test.p)}) was {verdict}.")
    chosen = _straightened(
        study, [[] if line else names for line, names in zip(lines, markers, strict=True)], settings
    )
    old, new = (x if line else y for line, x, y in zip(lines, curves, straight, strict=True))
    steps = tuple(ChooseForms(role, curves[role], x) for role, x in enumerate(lines) if x)
    return Fits(replace(chosen, notes=(*chosen.notes, *notes)), (old, new), steps)


@dataclass(frozen=True)
class ChooseForms(Step):
    """Fits one model's `curve` to each resample, and keeps it where it is clearly nonlinear."""

    role: int
    curve: Model
    line: Line

    def learn_batch(self, resamples: Resamples) -> tuple[Refits, Array]:
        fits, test = resamples.regressions[self.role].refit(resamples.frequencies), self.line.test
        # Wald's statistic stands in for the likelihood ratio, on the scale that the full data give.
        ratio = test.chisq * self._wald(fits.coefficients) / self._wald(self.curve.coefficients)
        return fits, ratio < chdtri(test.df, NONLINEARITY_LEVEL)

    def apply(self, resamples: Resamples, learnt: tuple[Refits, Array]) -> Resamples:
        chosen = _ChosenForms(self, resamples.regressions[self.role], *learnt)
        return replace(resamples, regressions=resamples.regressions | {self.role: chosen})

    def as_curves(self, straight: Array) -> Array:
        """The line's coefficients on the curve's basis."""
        terms = np.zeros((len(straight), *self.curve.coefficients.shape[1:]))
        terms[..., self.line.kept] = self.line.model.basis.in_terms(straight)
        return terms @ np.linalg.inv(self.curve.basis.to_terms).T

    def _wald(self, coefficients: Array) -> Array:
        basis, flat = self.curve.basis, coefficients.reshape(len(coefficients), -1)
        contrast = np.kron(np.eye(flat.shape[1] // basis.size), basis.to_terms[~self.line.kept])
        contrast /= np.linalg.norm(contrast, axis=1, keepdims=True)
        covariance = contrast @ np.asarray(self.curve.covariance) @ contrast.T
        nonlinear = flat @ contrast.T
        return np.vecdot(nonlinear @ np.linalg.pinv(covariance, 1e-9, hermitian=True), nonlinear)


@dataclass(frozen=True)
class _ChosenForms:
    """`fitted` holds the `curves`' fits, if at hand. The `straight` resamples take lines."""

    step: ChooseForms
    curves: Regressions
    fitted: Refits | None
    straight: Array

    def refit(self, frequencies: Array) -> Refits:
        fits = self.fitted or self.curves.refit(frequencies)
        coefficients = fits.coefficients.copy()
        if self.straight.any():
            lines = self.step.line.model.refit(frequencies[self.straight])
            coefficients[self.straight] = self.step.as_curves(lines.coefficients)
        return replace(fits, coefficients=coefficients)

    def predict(self, coefficients: Array) -> Array:
        return self.curves.predict(coefficients)

    def take(self, rows: Array) -> Self:
        return replace(
            self, curves=self.curves.take(rows), fitted=None, straight=self.straight[rows]
        )


def _spline_markers(design: Design, other: Design) -> list[str]:
    return [
        name
        for name, coding in design.codings.items()
        if coding.knots and coding.form.automatic and name not in other.codings
    ]


def _kept(design: Design, markers: list[str]) -> Array:
    """All terms but these markers' bends."""
    bends = {term.formula for name in markers for term in design.codings[name].terms[1:]}
    return np.array([term.formula not in bends for term in design.terms])


def _straightened(study: Study, markers: list[list[str]], settings: Settings) -> Study:
    """With these markers of each model as lines, in their logarithm or bounds as before."""
    models = [
        {**each.codings, **{x: straight_coding(study, each.codings[x], settings) for x in names}}
        for each, names in zip(study.designs, markers, strict=True)
    ]
    return recoded(study, models, check_rank=False) if any(markers) else study
