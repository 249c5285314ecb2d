"""Whether a study's gaps can be imputed soundly, and when its answer would rest on doing so."""

from collections.abc import Iterator, Sequence

import numpy as np

from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.settings import Settings
from predimp_core.design.matrix import Design
from predimp_core.errors import Caution, Remedy
from predimp_core.models.centres import FEW_CENTRES
from predimp_core.text.phrases import counted, quoted

FEWEST_RECORDED = 5
PATIENTS_PER_PREDICTOR = 3
_MOST_CELLS = 10**8  # imputation equations times patients times terms
_FEW_MEASURED = 0.5
_SELECT = 0.25  # the share of the variance in being measured that the other columns explain


def obstacle(
    datasets: Sequence[Dataset], designs: Sequence[Design], settings: Settings
) -> str | None:
    """Why these data sets cannot be imputed, the first being the fitted one. None if they can."""
    if not any(each.patients.incomplete.any() for each in datasets):
        return None
    if settings.patient or settings.matched:
        return "the imputation would take rows that belong together for independent patients"
    if len(designs[0].terms) - designs[0].slopes > FEW_CENTRES:
        return f"the imputation cannot allow for more than {FEW_CENTRES} centres"
    if max(each.slopes for each in designs) >= datasets[0].outcome.fitted_count:
        return "with this many terms the models are cross-validated, which imputing would spoil"
    widths = {name: len(c.terms) for each in designs for name, c in each.codings.items()}
    for dataset in datasets:
        patients, outcome = dataset.patients, dataset.outcome
        helping = (max(len(patients.columns[name].levels) - 1, 1) for name in patients.auxiliary)
        predictors = sum(widths.values()) + sum(helping) + outcome.imputation_terms().shape[1] + 1
        gaps = {n: c.missing for n, c in patients.columns.items() if c.missing.any()}
        if len(gaps) * len(patients) * predictors > _MOST_CELLS:
            return f"{len(gaps):,} columns with gaps are too many for a study of this size"
        for name, missing in gaps.items():
            if (recorded := int((~missing).sum())) < PATIENTS_PER_PREDICTOR * predictors:
                return f"{quoted(name)} is recorded for only {counted(recorded, 'patient')}"
            for label, chosen in outcome.groups().items():
                if (few := (chosen & ~missing).sum()) < min(FEWEST_RECORDED, chosen.sum()):
                    return (
                        f"{quoted(name)} is recorded for only {few} of those whose "
                        f"{quoted(outcome.name)} is {quoted(label)}"
                    )
    return None


def missingness_cautions(
    dataset: Dataset, design: Design, markers: Sequence[str]
) -> Iterator[Caution]:
    """`design` is the new model's, for these patients."""
    for name in markers:
        missing = dataset.patients.columns[name].missing
        if missing.mean() < 0.1:
            continue
        others = design.matrix[:, [name not in term.columns for term in design.terms]]
        x = np.column_stack([others, dataset.outcome.imputation_terms()])
        left = missing - x @ np.linalg.lstsq(x, missing.astype(float))[0]
        select = 1 - left.var() / missing.var() * len(x) / (len(x) - x.shape[1]) > _SELECT
        if select or missing.mean() > _FEW_MEASURED:
            who = ", and they differ clearly from the rest" if select else ""
            yield Caution(
                f"{quoted(name)} was measured in only {(~missing).sum():,} of "
                f"{counted(len(missing), 'patient')}{who}. The answer rests on the imputation, "
                "which assumes that it relates to the outcome in the same way in the others. "
                "Compare it with the result for complete rows, under Patients.",
                (Remedy("Use complete rows only", {"incomplete": "exclude"}),),
            )
