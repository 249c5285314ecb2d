"""A marker keeps its automatic curve only if the data clearly bend.

A needless bend costs a straight marker up to a seventh of its power. The test of the bend is
independent of the slope, so where the line stays, its nested test and interval hold as they are.
Where the curve stays, its gain is flattered by the choice, which each resample therefore repeats.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from predimp_core.arrays import Array
from predimp_core.comparison.fitting import fit_models
from predimp_core.comparison.imputing import as_recorded
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study
from predimp_core.design.matrix import Design
from predimp_core.design.shapes import NONLINEARITY_LEVEL
from predimp_core.design.terms import code_covariate
from predimp_core.models.model import Model, RatioTest, Refits
from predimp_core.outcomes.outcome import Outcome
from predimp_core.resampling.procedures import Refitted
from predimp_core.text.phrases import named
from predimp_core.text.rounding import p_text


class Line(NamedTuple):
    """The straight model that a curve beat. It has those of the curve's terms that are `kept`."""

    model: Model
    kept: Array
    test: RatioTest


class Fits(NamedTuple):
    """The study with the designs that were chosen, their fits, and any line that each beat."""

    study: Study
    models: tuple[Model, Model]
    lines: tuple[Line | None, ...] = (None, None)


def fit_testing_nonlinearity(study: Study, settings: Settings) -> Fits:
    """A model's markers are tested together. A penalised fit has no test, and shrinks its bends."""
    curves = fit_models(study, settings)
    markers = [_spline_markers(*pair) for pair in (study.designs, study.designs[::-1])]
    if not any(markers) or curves[1].covariance is None:
        return Fits(study, curves)
    straight = fit_models(_straightened(study, markers, settings), settings)
    lines: list[Line | None] = []
    notes = []
    for design, names, curve, line in zip(study.designs, markers, curves, straight, strict=True):
        test = curve.test_against(line) if names else None
        bends = test is not None and test.p < NONLINEARITY_LEVEL
        lines.append(Line(line, _kept(design, names), test) if test and bends else None)
        if test:
            verdict = "kept" if bends else "not needed, so the effect is a straight line"
            notes.append(f"The bend of {named(names)} ({p_text(test.p)}) was {verdict}.")
    study = _straightened(
        study, [[] if line else names for line, names in zip(lines, markers, strict=True)], settings
    )
    old, new = (x if line else y for line, x, y in zip(lines, curves, straight, strict=True))
    return Fits(replace(study, notes=(*study.notes, *notes)), (old, new), tuple(lines))


def refitted(model: Model, outcome: Outcome, line: Line | None) -> Refitted:
    plain = Refitted.of(model, outcome)
    return plain if line is None else _Choosing(plain.log_odds, model, outcome, line)


@dataclass(frozen=True)
class _Choosing(Refitted):
    """Fits the curve and the line, and keeps the curve where its bends are clear."""

    line: Line

    def repeat(self, frequencies: Array, *, quick: bool) -> Refits:
        fits, test = super().repeat(frequencies, quick=quick), self.line.test
        # Wald's statistic stands in for the likelihood ratio, on the scale that the full data give.
        ratio = test.chisq * self._wald(fits.coefficients) / self._wald(self.model.coefficients)
        if (rows := ratio < chdtri(test.df, NONLINEARITY_LEVEL)).any():
            straight = self.line.model.refit(
                frequencies[rows], quick=quick and not self.precise
            ).coefficients
            terms = np.zeros(fits.coefficients[rows].shape)
            terms[..., self.line.kept] = self.line.model.basis.in_terms(straight)
            fits.coefficients[rows] = terms @ np.linalg.inv(self.model.basis.to_terms).T
        return fits

    def _wald(self, coefficients: Array) -> Array:
        basis, flat = self.model.basis, coefficients.reshape(len(coefficients), -1)
        contrast = np.kron(np.eye(flat.shape[1] // basis.size), basis.to_terms[~self.line.kept])
        contrast /= np.linalg.norm(contrast, axis=1, keepdims=True)
        covariance = contrast @ np.asarray(self.model.covariance) @ contrast.T
        bends = flat @ contrast.T
        return np.vecdot(bends @ np.linalg.pinv(covariance, 1e-9, hermitian=True), bends)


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
    designs, matrices, notes = [], [], list(study.notes)
    for design, scored, names in zip(study.designs, study.scored_matrices, markers, strict=True):
        if names:
            kept, codings = _kept(design, names), dict(design.codings)
            terms = [term for term, keep in zip(design.terms, kept, strict=True) if keep]
            recorded = as_recorded(study.fitted).patients.filled().columns
            for name in names:
                bent, column = codings[name], recorded[name]
                codings[name] = code_covariate(column, settings, replace(bent.form, knots=None))
                at = next(at for at, term in enumerate(terms) if term.columns == (name,))
                terms[at] = replace(codings[name].terms[0], name=terms[at].name)
                notes = [x for x in notes if x not in bent.notes or x in codings[name].notes]
            matrix = design.matrix[:, kept]
            scored = matrix if scored is design.matrix else scored[:, kept]
            design = replace(design, matrix=matrix, terms=tuple(terms), codings=codings)
        designs.append(design)
        matrices.append(scored)
    return replace(
        study, designs=tuple(designs), scored_matrices=tuple(matrices), notes=tuple(notes)
    )
