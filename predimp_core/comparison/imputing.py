"""From a study whose patients lack some covariates to one of stacked imputations."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from predimp_core.arrays import Array
from predimp_core.comparison.dataset import Dataset, with_censoring_terms
from predimp_core.comparison.missingness import PATIENTS_PER_PREDICTOR, groupings, predicting
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study
from predimp_core.design.matrix import build_design
from predimp_core.design.options import TermOptions
from predimp_core.groups import Groups
from predimp_core.imputation.equations import Equations, Target, impute
from predimp_core.imputation.stack import FEWEST_IMPUTATIONS, Reweighting, Stack, imputations_for
from predimp_core.imputation.variables import Variable
from predimp_core.patients.order import in_canonical_column_order
from predimp_core.patients.selection import Patients
from predimp_core.resampling.steps import Impute, Step
from predimp_core.resampling.tasks import Progress, run_tasks, stage

MOST_SOURCES = 20
"""Of a wide model's terms, no more than this many help to impute a column."""


@dataclass(frozen=True, kw_only=True)
class Stacked(Dataset):
    """A row for each complete patient, and one for each imputation of the others.

    `patients` has the centred values of each `Imputation`, and `drawn` those for Rubin's rules.
    """

    unstacked: Dataset
    stack: Stack
    drawn: Patients

    @property
    def recorded(self) -> Dataset:
        return self.unstacked

    @property
    def imputations(self) -> list[Array]:
        return [self.stack.rows_of(number) for number in range(self.stack.imputations)]

    def completed(self, imputation: int) -> Patients:
        return self.drawn.take(self.stack.rows_of(imputation))


def imputed(
    study: Study, settings: Settings, executor: Executor | None, progress: Progress
) -> tuple[Study, list[Step]]:
    """The stacked study, and the step by which a resample of its scored patients imputes.

    Validation patients are imputed by themselves, so that neither set learns from the other.
    """
    if not any(each.patients.incomplete.any() for each in study.datasets):
        return study, []
    share = 0.9 / len(study.datasets)
    stacked = [
        _stacked(study, each, settings, executor, stage(progress, at * share, (at + 1) * share))
        for at, each in enumerate(study.datasets)
    ]
    designs = [
        tuple(design.for_patients(each.patients.columns) for design in study.designs)
        for each, _ in stacked
    ]
    ready = [
        with_censoring_terms(each, own, settings)
        for (each, _), own in zip(stacked, designs, strict=True)
    ]
    matrices = tuple(design.matrix for design in designs[-1])
    parts = {"fitted": ready[0], "scored": ready[-1], "designs": designs[0]}
    return replace(study, **parts, scored_matrices=matrices), stacked[-1][1]  # type: ignore[arg-type]


def first_imputation(study: Study) -> tuple[Dataset, tuple[Array, ...]]:
    """The scored patients and their designs, at one row each."""
    for rows in study.scored.imputations[:1]:
        completed = replace(study.scored.recorded, patients=study.scored.patients.take(rows))
        return completed, tuple(matrix[rows] for matrix in study.scored_matrices)
    return study.scored, study.scored_matrices


def _stacked(
    study: Study,
    dataset: Dataset,
    settings: Settings,
    executor: Executor | None,
    progress: Progress,
) -> tuple[Dataset, list[Step]]:
    patients, sampling = dataset.patients, dataset.outcome.sampling
    if not patients.incomplete.any():
        return dataset, []
    # With no outcome in its equations, a number hardly varies between imputations.
    count = FEWEST_IMPUTATIONS if study.is_wide else imputations_for(patients)
    stack = Stack.of(patients, count, sampling.clusters if settings.matched else None)
    equations = _equations(study, dataset, settings)
    seeds = [(settings.seed, at, dataset is study.fitted, 1) for at in range(stack.imputations)]
    drawing = stage(progress, 0, 0.7)
    drawn, centred = zip(
        *run_tasks(impute, equations, seeds, executor, drawing, equations.terms.size), strict=True
    )
    if settings.fitting_method.wide:
        centred = drawn  # tuning would take the chance that all imputations share for signal
    rows = patients.take(stack.patient)
    names = [target.variable.column.name for target in equations.targets]

    def with_values(imputations: Sequence[Array]) -> Patients:
        values = np.empty((len(names), len(stack.patient)))
        for number, each in enumerate(imputations):
            values[:, stack.rows_of(number)] = each
        given = {x: replace(rows.columns[x], values=y) for x, y in zip(names, values, strict=True)}
        return replace(rows, columns=rows.columns | given)

    stacked = Stacked(
        dataset.table,
        with_values(centred),
        dataset.outcome.take(stack.patient, stack.sampling(sampling)),
        unstacked=dataset,
        stack=stack,
        drawn=with_values(drawn),
    )
    if study.is_wide:
        return stacked, []
    needed = [at for at, name in enumerate(names) if name in patients.gaps]
    reweighting = Reweighting.of(stack, equations, needed, centred, stage(progress, 0.7, 1))
    return stacked, [Impute(reweighting)]


def _equations(study: Study, dataset: Dataset, settings: Settings) -> Equations:
    """A wide model is cross-validated, so no outcome may help: it could be a held-out one."""
    patients, sampling = dataset.patients, dataset.outcome.sampling
    complete = patients.filled()
    codings = predicting(study.designs)
    codings |= build_design(complete, patients.auxiliary, TermOptions(), allow_wide=True).codings
    names = in_canonical_column_order(patients, list(codings))
    variables = {name: Variable.of(patients.columns[name], codings[name]) for name in names}
    blocks = [each.terms(complete.columns[name].values) for name, each in variables.items()]
    nonlinear = [each.nonlinear for each in variables.values()]
    owner = np.repeat(np.arange(len(names)), [each.width for each in variables.values()])
    if settings.weights and sampling.case_weight is not None:
        # Whatever decided who was sampled must help to impute.
        blocks.append(_standardised(np.log(sampling.case_weight).round(9)[:, None]))
        nonlinear.append(np.zeros(1, bool))
        owner = np.append(owner, -1)
    terms = np.hstack(blocks)
    rival = np.isin(owner, [names.index(name) for name in study.designs[1].candidates])
    pairs = [set(pair) for design in study.designs for pair in design.interactions]

    def target(at: int, variable: Variable) -> Target:
        own, sources = np.flatnonzero(owner == at), np.flatnonzero(owner != at)
        scarce = (~variable.missing).sum() < PATIENTS_PER_PREDICTOR * (len(sources) + 2)
        if study.is_wide or (scarce and settings.fitting_method.wide):
            sources = _closest(terms[~variable.missing], own, sources)
        elif rival.any():
            closest = _closest(terms[~variable.missing], own, sources[rival[sources]])
            sources = np.union1d(sources[~rival[sources]], closest)
        partners = [other for other, name in enumerate(names) if {name, names[at]} in pairs]
        return Target(variable, own, sources, np.flatnonzero(np.isin(owner, partners)))

    lacking = [at for at, each in enumerate(variables.values()) if each.missing.any()]
    outcome = np.empty((len(terms), 0))
    if not study.is_wide:
        outcome = _standardised(
            dataset.outcome.imputation_terms(terms[:, ~(np.isin(owner, lacking) | rival)])
        )
    return Equations(
        terms,
        np.concatenate(nonlinear),
        outcome,
        [target(at, variables[names[at]]) for at in lacking],
        [Groups(code) for code in groupings(dataset, study.designs[0])],
        sampling.clusters,
    )


def _closest(recorded: Array, own: Array, others: Array) -> Array:
    """The other terms that go most closely with a variable's own, as many as its values afford."""
    closeness = ((recorded[:, own].T @ recorded[:, others]) ** 2).sum(axis=0)
    afforded = min(MOST_SOURCES, len(recorded) // (3 * PATIENTS_PER_PREDICTOR))
    return others[np.argsort(-closeness.round(6), kind="stable")[:afforded]]


def _standardised(values: Array) -> Array:
    centred = values - values.mean(axis=0)
    spread = centred.std(axis=0)
    return centred / np.where(spread > 0, spread, 1)
