"""Do the added terms go with the outcome, given all that the old covariates could say?

A marker that is a curved function of an old covariate lends the model a curve that it lacked, and
would pass for news. So where the marker does follow such a curve, both models are tested with that
curve as one more term. It is found from the covariates alone, and the reported models stay as
they are.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from predimp_core.arrays import Array
from predimp_core.comparison.fitting import added_terms, fit_design
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study
from predimp_core.design.collinearity import spanning_columns
from predimp_core.design.splines import default_knots, nonlinear_terms
from predimp_core.models.model import Model, RatioTest
from predimp_core.text.phrases import named

_CLOSE = 0.4  # a correlation
_MOST_COVARIATES, _KNOTS = 3, 5
_LEVEL, _LEAST_SHARE = 0.2, 0.01


class NestedTest(NamedTuple):
    """`test` is None unless the old model is nested in the new one and the method has a test."""

    test: RatioTest | None = None
    notes: tuple[str, ...] = ()


def nested_test(study: Study, models: Sequence[Model], settings: Settings) -> NestedTest:
    old, new = study.designs
    if len(new.terms) <= len(old.terms) or (test := models[1].test_against(models[0])) is None:
        return NestedTest()
    names, curves = _curves_followed(study)
    tuned = settings.tau == "tuned"
    if not (names or tuned):
        return NestedTest(test)
    # A tuned tau has seen the outcomes, so the test takes Firth's own.
    untuned = settings.changed(tau=None) if tuned else settings
    smaller, larger = (
        fit_design(study.fitted, design, added, untuned, study.designs, curves)
        for design in study.designs
        for added in [np.zeros(len(design.terms) + len(curves), bool)]
    )
    if settings.method == "ml" and larger.separation:
        return NestedTest(test)
    note = (
        f"The added terms follow a curve in {named(names)}. The nested test allows for that curve "
        "in both models, so that it is not taken for new information."
    )
    return NestedTest(larger.test_against(smaller), (note,) if names else ())


def _curves_followed(study: Study) -> tuple[list[str], list[Array]]:
    """The old covariates concerned, and the added terms' regressions on splines of those."""
    old, new = study.designs
    markers, rows = new.matrix[:, added_terms(old, new)], len(new.matrix)
    if study.is_wide or not (close := _close_covariates(study, markers)):
        return [], []
    held = spanning_columns([old.matrix])

    def beyond_the_old_terms(matrices: Sequence[Array]) -> Array:
        columns = spanning_columns(matrices)
        return spanning_columns([(columns - columns @ held.T / rows @ held).T], standardise=False)

    news, splines = beyond_the_old_terms([markers]), {}
    spare = len(study.fitted.recorded.outcome) - len(old.terms)
    for name, values in close.items():
        if len(knots := tuple(default_knots(values, _KNOTS).tolist())) >= 3:
            spline = np.column_stack(nonlinear_terms(values, knots))
            overlap = news @ beyond_the_old_terms([spline]).T / rows
            share = (overlap**2).sum()
            if share > _LEAST_SHARE and chdtrc(overlap.size, share * spare) < _LEVEL:
                splines[name] = spline
    if not splines:
        return [], []
    extra = beyond_the_old_terms(list(splines.values()))
    _, correlations, directions = np.linalg.svd(news @ extra.T / rows, full_matrices=False)
    # A marker that is exactly such a curve leaves nothing to test beside it.
    if correlations[0] > 1 - 1e-6:
        return [], []
    return list(splines), list(directions[correlations**2 > _LEAST_SHARE / len(news)] @ extra)


def _close_covariates(study: Study, markers: Array) -> dict[str, Array]:
    """Of the old numbers whose form was left open, those that go most with an added term."""
    codings, columns = study.designs[0].codings, study.fitted.patients.columns
    values = {name: x.scaled(columns[name]) for name, x in codings.items() if x.form.automatic}
    if not values:
        return {}
    standard = (markers - markers.mean(axis=0)) / markers.std(axis=0)
    closeness = {
        name: np.abs((x - x.mean()) @ standard).max() / x.std() / len(x)
        for name, x in values.items()
    }
    closest = sorted(values, key=lambda name: -closeness[name])[:_MOST_COVARIATES]
    return {name: values[name] for name in closest if closeness[name] > _CLOSE}
