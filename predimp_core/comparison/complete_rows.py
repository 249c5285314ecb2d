"""When an answer rests on the imputation, and when the complete rows contradict it."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import chdtri

from predimp_core.arrays import Array
from predimp_core.comparison.nested_test import nested_test
from predimp_core.comparison.nonlinearity import fit_testing_nonlinearity
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study, prepare_study
from predimp_core.errors import Caution, PredimpError, Remedy
from predimp_core.models.model import Model, RatioTest
from predimp_core.text.phrases import counted, quoted
from predimp_core.text.rounding import p_text

_FEW_MEASURED = 0.5
_SELECT = 0.25  # the share of the variance in being measured that the other columns explain
_ASSOCIATED, _CLEARLY = 0.05, 0.001
_USE_COMPLETE_ROWS = Remedy("Use complete rows only", {"incomplete": "exclude"})


def imputation_cautions(
    study: Study, models: Sequence[Model], test: RatioTest | None, settings: Settings
) -> Iterator[Caution]:
    if not study.fitted.imputations:
        return
    yield from _rarely_measured(study, settings)
    if test and not settings.trust_imputation:
        yield from _contradiction(study, models, test, settings)


def _rarely_measured(study: Study, settings: Settings) -> Iterator[Caution]:
    dataset, design = study.fitted.recorded, study.designs[1]
    for name in (name for name in settings.new if name not in settings.old):
        missing = dataset.patients.columns[name].missing
        if missing.mean() < 0.1:
            continue
        others = np.array([name not in term.columns for term in design.terms])
        x = design.matrix[np.ix_(study.fitted.imputations[0], others)]
        x = np.column_stack([x, dataset.outcome.imputation_terms()])
        select = not study.is_wide and _explained(missing.astype(float), x) > _SELECT
        if select or missing.mean() > _FEW_MEASURED:
            who = ", and they differ clearly from the rest" if select else ""
            yield Caution(
                f"{quoted(name)} was measured in only {(~missing).sum():,} of "
                f"{counted(len(missing), 'patient')}{who}. The answer rests on the imputation, "
                "which assumes that it relates to the outcome in the same way in the others. "
                "Compare it with the result for complete rows, under Patients.",
                (_USE_COMPLETE_ROWS,),
            )


def _explained(values: Array, x: Array) -> float:
    """Adjusted R squared."""
    left = values - x @ np.linalg.lstsq(x, values)[0]
    return float(1 - left.var() / values.var() * len(x) / max(len(x) - x.shape[1], 1))


def _contradiction(
    study: Study, models: Sequence[Model], imputed: RatioTest, settings: Settings
) -> Iterator[Caution]:
    """Complete rows that merely lack power contradict nothing."""
    excluding = settings.changed(incomplete="exclude", auxiliary=None, validation_sheet=None)
    try:
        prepared = prepare_study(study.fitted.table, excluding, None)
        complete, fits, _ = fit_testing_nonlinearity(prepared, excluding)
        test = nested_test(complete, fits, excluding).test
    except PredimpError:
        return
    if test is None:
        return
    kept, whole = complete.fitted.outcome, study.fitted.recorded.outcome
    share = min(len(kept) / len(whole), kept.fitted_count / whole.fitted_count)
    shortfall = np.sqrt(share * imputed.chisq) - np.sqrt(test.chisq)
    if test.p < _CLEARLY and imputed.p >= _ASSOCIATED:
        finding = "The complete rows show a clear association that the imputed data do not"
    elif test.p >= _ASSOCIATED and shortfall > np.sqrt(chdtri(1, _CLEARLY)):
        finding = "The imputed data show a clear association that the complete rows do not"
    elif max(test.p, imputed.p) < _ASSOCIATED and _opposed((study, models), (complete, fits)):
        finding = "The added terms act one way in the complete rows, and the other way when imputed"
    else:
        return
    yield Caution(
        f"{finding} ({p_text(test.p)} in {len(kept):,} complete rows, {p_text(imputed.p)} with "
        "imputation). Which is right depends on why the values are missing. Complete rows mislead "
        "if that has to do with the outcome; imputation, if those who lack a value differ in ways "
        "that the file does not record.",
        (_USE_COMPLETE_ROWS, Remedy("Keep the imputed answer", {"trust_imputation": True})),
        withholds_verdict=True,
    )


def _opposed(*analyses: tuple[Study, Sequence[Model]]) -> bool:
    """Whether the two move the last one's patients in opposite directions, from old to new."""
    columns, moves = analyses[-1][0].fitted.patients.columns, []
    for study, models in analyses:
        old, new = (
            model.basis.for_patients(design.encode(columns)).predict(model.coefficients)
            for design, model in zip(study.designs, models, strict=True)
        )
        move = (new - old).reshape(-1, old.shape[-1])
        moves.append((move - move.mean(axis=1, keepdims=True)).sum(axis=0))
    return bool(moves[0] @ moves[1] < 0)
