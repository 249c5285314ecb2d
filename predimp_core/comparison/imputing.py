"""From a study whose patients lack some covariates to one of stacked imputations."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from predimp_core.arrays import Array
from predimp_core.comparison.dataset import Dataset, ready_to_fit, ready_to_score
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study
from predimp_core.design.matrix import Design, build_design
from predimp_core.design.options import TermOptions
from predimp_core.design.terms import Coding
from predimp_core.patients.imputation import Equations, Variable, draw_donors
from predimp_core.patients.stack import FEWEST_IMPUTATIONS, Reimputing, Stack
from predimp_core.resampling.tasks import Progress, run_tasks, stage

_IMPUTED_ROWS = 16_000
_MOST_IMPUTATIONS = 20


@dataclass(frozen=True, kw_only=True)
class Stacked(Dataset):
    """A row for each complete patient, and one for each imputation of the others."""

    recorded: Dataset
    stack: Stack


def as_recorded(dataset: Dataset) -> Dataset:
    """A row for each patient, with the gaps that the file has."""
    return dataset.recorded if isinstance(dataset, Stacked) else dataset


def imputed(
    study: Study, settings: Settings, executor: Executor | None, progress: Progress
) -> Study:
    """Validation patients are imputed by themselves, so that neither set learns from the other."""
    if not any(each.patients.incomplete.any() for each in (study.fitted, study.scored)):
        return study
    share = 0.4 if study.validated else 0.8
    fitted = scored = _stacked(study, study.fitted, settings, executor, stage(progress, 0, share))
    if study.validated:
        scored = _stacked(study, study.scored, settings, executor, stage(progress, share, 0.8))
    designs = tuple(
        replace(each, matrix=each.encode(fitted.patients.columns)) for each in study.designs
    )
    progress(0.9)
    matrices = tuple(
        each.encode(scored.patients.columns) if study.validated else each.matrix for each in designs
    )
    scored = ready_to_score(scored, matrices, settings)
    fitted = (
        ready_to_fit(fitted, [x.matrix for x in designs], settings) if study.validated else scored
    )
    return replace(study, fitted=fitted, scored=scored, designs=designs, scored_matrices=matrices)


def first_imputation(study: Study) -> tuple[Dataset, tuple[Array, ...]]:
    """The scored patients and their designs, at one row each."""
    if not isinstance(scored := study.scored, Stacked):
        return scored, study.scored_matrices
    rows = scored.stack.rows_of(0)
    completed = replace(scored.recorded, patients=scored.patients.take(rows))
    return completed, tuple(matrix[rows] for matrix in study.scored_matrices)


def _stacked(
    study: Study,
    dataset: Dataset,
    settings: Settings,
    executor: Executor | None,
    progress: Progress,
) -> Dataset:
    patients = dataset.patients
    if not (incomplete := patients.incomplete).any():
        return dataset
    # The more patients share them, the less one imputation's luck matters, and the more each costs.
    count = np.clip(_IMPUTED_ROWS // incomplete.sum(), FEWEST_IMPUTATIONS, _MOST_IMPUTATIONS)
    stack = Stack(incomplete, int(count))
    equations, names = _equations(dataset, study.designs, settings)
    seeds = [(settings.seed, number, dataset is study.fitted, 1) for number in range(count)]
    drawing = stage(progress, 0, 0.8)
    drawn = run_tasks(draw_donors, equations, seeds, executor, drawing, equations.terms.size)
    donors = np.empty((len(names), len(stack.patient)), np.intp)
    for number, each in enumerate(drawn):
        donors[:, stack.rows_of(number)] = each

    rows = patients.take(stack.patient)
    given = {
        name: replace(rows.columns[name], values=patients.columns[name].values[own])
        for name, own in zip(names, donors, strict=True)
    }
    rows = replace(rows, columns=rows.columns | given)
    labels = None if dataset is study.fitted else study.fitted.outcome.labels
    outcome, ordered = settings.outcome_type.read(rows, settings, labels)
    assert np.array_equal(ordered.positions, rows.positions), "the patients were in order already"
    progress(0.8)
    stacked = equations.completed(donors, stack.patient)
    redrawn = [
        x for name, x in zip(names, stacked.incomplete, strict=True) if name in patients.gaps
    ]
    stacked = replace(stacked, incomplete=redrawn)
    sampling = Reimputing.of(dataset.outcome.sampling, stack, stacked, stage(progress, 0.8, 1))
    outcome = replace(outcome, sampling=sampling)
    return Stacked(dataset.table, rows, outcome, recorded=dataset, stack=stack)


def _equations(
    dataset: Dataset, designs: Sequence[Design], settings: Settings
) -> tuple[Equations, list[str]]:
    """One set for both models, and the names of the columns that it imputes."""
    recorded, complete = dataset.patients.columns, dataset.patients.filled()
    codings: dict[str, Coding] = {n: c for each in designs for n, c in each.codings.items()}
    helping = dataset.patients.auxiliary
    codings |= build_design(complete, helping, TermOptions(), allow_wide=True).codings
    blocks = {name: codings[name].encode(complete.columns[name]) for name in sorted(codings)}
    terms = _positions(blocks)
    pairs = [set(pair) for design in designs for pair in design.interactions]
    names = [name for name in blocks if recorded[name].missing.any()]
    variables = [
        Variable(
            terms[name],
            recorded[name].missing,
            np.array(
                [at for other in blocks if {name, other} in pairs for at in terms[other]], int
            ),
        )
        for name in names
    ]
    matrix = np.array([term for block in blocks.values() for term in block], float).T
    if settings.weights and (weight := dataset.outcome.sampling.case_weight) is not None:
        # Whatever decided who was sampled must help to impute.
        matrix = np.column_stack([matrix, np.log(weight).round(9)])
    return Equations.of(matrix, dataset.outcome.imputation_terms(), variables), names


def _positions(blocks: Mapping[str, Sequence[Array]]) -> dict[str, Array]:
    ends = np.cumsum([len(block) for block in blocks.values()])
    return dict(zip(blocks, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
