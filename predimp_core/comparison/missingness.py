"""Whether a study's gaps can be imputed soundly."""

from collections.abc import Sequence

from predimp_core.arrays import Array
from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.designs import is_wide
from predimp_core.comparison.settings import Settings
from predimp_core.design.matrix import Design
from predimp_core.design.terms import Coding
from predimp_core.models.centres import FEW_CENTRES
from predimp_core.text.phrases import counted, quoted

FEWEST_RECORDED = 5
PATIENTS_PER_PREDICTOR = 3
_MOST_CELLS = 10**8  # imputation equations times patients times terms


def obstacle(
    datasets: Sequence[Dataset], designs: Sequence[Design], settings: Settings
) -> str | None:
    """Why these data sets cannot be imputed, the first being the fitted one. None if they can."""
    if not any(each.patients.incomplete.any() for each in datasets):
        return None
    wide = is_wide(datasets[0].outcome, designs)
    if settings.limited_imputation and (wide or groupings(datasets[0], designs[0])):
        return 'the setting "limited_imputation" rules it out in this design'
    terms = sum(len(coding.terms) for coding in predicting(designs).values())
    if designs[1].candidates:  # the other candidates help only as far as the values afford
        terms = designs[1].slopes
    for dataset in datasets:
        patients, outcome = dataset.patients, dataset.outcome
        helping = (max(len(patients.columns[name].levels) - 1, 1) for name in patients.auxiliary)
        predictors = terms + sum(helping) + outcome.imputation_terms().shape[1] + 1
        gaps = {n: c.missing for n, c in patients.columns.items() if c.missing.any()}
        if len(gaps) * len(patients) * predictors > _MOST_CELLS:
            return f"{len(gaps):,} columns with gaps are too many for a study of this size"
        # A panel's equations take only as many predictors as the values afford.
        panel = wide or settings.fitting_method.wide
        needed = 2 * FEWEST_RECORDED if panel else PATIENTS_PER_PREDICTOR * predictors
        for name, missing in gaps.items():
            if (recorded := int((~missing).sum())) < needed * (
                1 + len(groupings(dataset, designs[0]))
            ):
                return f"{quoted(name)} is recorded for only {counted(recorded, 'patient')}"
            # A wide model's do not take the outcome.
            for label, chosen in () if wide else outcome.groups().items():
                if (few := (chosen & ~missing).sum()) < min(FEWEST_RECORDED, chosen.sum()):
                    return (
                        f"{quoted(name)} is recorded for only {few} of those whose "
                        f"{quoted(outcome.name)} is {quoted(label)}"
                    )
    return None


def predicting(designs: Sequence[Design]) -> dict[str, Coding]:
    """The covariates of the imputation equations. Many centres are one of the `groupings`."""
    codings = {name: coding for design in designs for name, coding in design.codings.items()}
    if designs[0].centres and designs[0].baselines > FEW_CENTRES:
        del codings[designs[0].centres.name]
    return codings


def groupings(dataset: Dataset, design: Design) -> list[Array]:
    """Each row's patient or matched set, and its centre if there are many, where there are any."""
    clusters = dataset.outcome.sampling.clusters
    found = [] if clusters is None else [clusters]
    if design.centres and design.baselines > FEW_CENTRES:
        found.append(design.centres.values.astype(int))
    return found
