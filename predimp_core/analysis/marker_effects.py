"""Each marker's effect by itself, beside its effect in the new model."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from predimp_core.comparison.effects import Coefficient
from predimp_core.comparison.fitting import describe_models, fit_design
from predimp_core.comparison.result import Result
from predimp_core.memo import remembered
from predimp_core.resampling.tasks import single_threaded_blas

MOST_MARKERS = 10


class MarkerEffect(NamedTuple):
    """The same term, in the same form and the same patients."""

    unadjusted: Coefficient
    adjusted: Coefficient


def reported_markers(result: Result) -> list[str]:
    """Those with one effect of their own, if the fit has intervals and they are few enough."""
    if not result.models or result.models["new"].model.covariance is None:
        return []
    old, new = (model.design for model in result.models.values())
    others = {*old.covariates, *(name for pair in new.interactions for name in pair)}
    markers = [name for name in new.covariates if name not in others]
    return markers if len(markers) <= MOST_MARKERS else []


@remembered
def marker_effects(result: Result) -> tuple[MarkerEffect, ...]:
    found: list[MarkerEffect] = []
    for name in reported_markers(result):
        new, study = result.models["new"], result.study
        centre = [] if result.settings.centre is None else [result.settings.centre]
        designs = new.design.only(centre), new.design.only([*centre, name])
        with single_threaded_blas():
            # The designs tell the fit of the centres, which it treats as the adjusted one does.
            empty, alone = (
                fit_design(study.fitted, x, np.arange(len(x.terms)) > 0, result.settings, designs)
                for x in designs
            )
            study = replace(study, designs=designs)
            described = describe_models(study, (empty, alone), None, lambda _: None)["new"]
        effects = ([c for c in x.effects if c.term.columns == (name,)] for x in (described, new))
        found += map(MarkerEffect, *effects)
    return tuple(found)
