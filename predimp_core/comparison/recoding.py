"""A prepared study with some of its covariates left out, or entered in another form."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study
from predimp_core.design.terms import Coding, code_covariate, code_cut


def recoded(study: Study, models: Sequence[Mapping[str, Coding]], check_rank: bool = True) -> Study:
    """With these codings for the old and the new model, and no notes on those that they replace."""
    pairs = zip(study.designs, models, strict=True)
    designs = tuple(
        x.recoded(codings, study.fitted.patients.columns, check_rank) for x, codings in pairs
    )
    scored = study.scored.patients.columns
    stale = {x for each in study.designs for x in each.notes}
    stale -= {x for each in designs for x in each.notes}
    return replace(
        study,
        designs=designs,
        scored_matrices=tuple(x.encode(scored) if study.validated else x.matrix for x in designs),
        notes=tuple(note for note in study.notes if note not in stale),
    )


def with_given_cuts(study: Study, settings: Settings) -> Study:
    """A number is cut only now, so that it was imputed, and weighted for, as the number it is."""
    columns, held = study.fitted.recorded.patients.columns, (*settings.old, *settings.new)
    cuts = {
        name: code_cut(columns[name], value)
        for name, value in settings.split.items()
        if value != "best" and name in held
    }
    if not cuts:
        return study
    models = [
        {name: cuts.get(name, x) for name, x in each.codings.items()} for each in study.designs
    ]
    cut = recoded(study, models, not (settings.fitting_method.wide or settings.candidates))
    return replace(
        cut, designs=(cut.designs[0], replace(cut.designs[1], candidates=settings.candidates))
    )


def straight_coding(study: Study, bent: Coding, settings: Settings) -> Coding:
    """A line in place of a spline, in the same logarithm or bounds."""
    column = study.fitted.recorded.patients.filled().columns[bent.name]
    return code_covariate(column, settings, replace(bent.form, knots=None))
