"""Fit a study's two models, and report their coefficients in the user's own terms."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from predimp_core.arrays import Array, chunks
from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.effects import Coefficient, readable_effects
from predimp_core.comparison.panel_size import too_many_markers
from predimp_core.comparison.sampled import is_stratified
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study
from predimp_core.design.matrix import Design
from predimp_core.design.terms import Term
from predimp_core.errors import Caution, PredimpError, Remedy, SeparationError
from predimp_core.groups import Groups
from predimp_core.models.basis import Basis
from predimp_core.models.centres import ByCentre, CentreBasis
from predimp_core.models.methods import Request
from predimp_core.models.model import Inference, Model
from predimp_core.models.pooled import Pooled
from predimp_core.models.regression import Regression, is_nested
from predimp_core.models.robust import PooledRobust, Robust
from predimp_core.outcomes.outcome import Outcome
from predimp_core.resampling.tasks import Progress, run_if_large, run_tasks
from predimp_core.text.phrases import listed, named, quoted

ROLES = ("old", "new")
_INFERRED_CELLS = 2**18
_LITTLE_WORK = 2**18  # threads would spend longer waiting for each other than working


@dataclass(frozen=True)
class FittedModel:
    """`effects` are the `coefficients` as tables show them: see `readable_effects`."""

    design: Design
    model: Model
    coefficients: tuple[Coefficient, ...]
    effects: tuple[Coefficient, ...]

    def linear_predictor(self, matrix: Array, coefficients: Array | None = None) -> Array:
        """For the rows of `design.encode`: (1, ..., rows), or a row for each given resample."""
        chosen = self.model.coefficients if coefficients is None else coefficients
        return self.model.basis.for_patients(matrix).predict(chosen)

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(
            [
                (
                    *(c.outcome_class, c.term.name, c.term.label),
                    *(c.estimate, c.standard_error, c.lower, c.upper, c.p, *c.ratio),
                )
                for c in self.coefficients
            ],
            columns=[
                *("class", "term", "label", "estimate", "se", "lower", "upper", "p"),
                *("ratio", "ratio_lower", "ratio_upper"),
            ],
        )
        return frame if frame["class"].notna().any() else frame.drop(columns="class")


def fit_models(
    study: Study, settings: Settings, known: Sequence[Model | None] = (None, None)
) -> tuple[Model, Model]:
    """A model that is `known` already is not fitted again."""
    old, new = study.designs
    same = _term_keys(old) == _term_keys(new)
    if same and settings.score:
        raise PredimpError(
            f'Add your marker to {quoted(settings.score)} with "new". Ready-made risks need two '
            'columns: "old_risk" and "new_risk".'
        )
    if same:
        raise PredimpError(
            "The old and the new model are the same. Add your marker to the new model."
        )
    first, second = (x or fit_model(study, role, settings) for role, x in enumerate(known))
    comparable = len(old.terms) == len(new.terms) and not settings.fitting_method.wide
    if comparable and is_nested(*(Basis.orthonormal(x.matrix[:, x.own]) for x in (old, new))):
        differing = [
            [name for name in design.covariates if name not in other.covariates]
            for design, other in ((new, old), (old, new))
        ]
        raise PredimpError(
            f"The old and the new model are the same in effect: {named(differing[0])} holds the "
            f"same information as {named(differing[1])}. Choose another marker."
        )
    return first, second


def fit_model(study: Study, role: int, settings: Settings) -> Model:
    design = study.designs[role]
    added = added_terms(study.designs[0], design)
    model = fit_design(study.fitted, design, added, settings, study.designs)
    if model.separation and settings.method == "ml":
        raise SeparationError(
            f"{_separation(model, design, settings)} Maximum likelihood has no estimate for "
            f"the {ROLES[role]} model. Use Firth's method, which does.",
            [Remedy("Use Firth's method", {"method": None})],
        )
    return model


def added_terms(old: Design, design: Design) -> Array:
    """Which terms of a design the old model lacks."""
    known = _term_keys(old)
    return np.array([_term_key(term) not in known for term in design.terms])


def fit_design(
    dataset: Dataset,
    design: Design,
    added: Array,
    settings: Settings,
    both: Sequence[Design] = (),
    further: Sequence[Array] = (),
) -> Model:
    """With any `further` columns. `added` marks the terms that the old model lacks.

    Imputations are pooled.
    """
    imputations = dataset.imputations
    once = imputations[0] if imputations else slice(None)

    def fit(outcome: Outcome, matrix: Array, rows: Array | slice, near: Regression | None) -> Model:
        if len(further):
            matrix = np.column_stack([matrix, *(column[rows] for column in further)])
        if both and both[0].centres and baselines_apart(dataset, both[0], settings):
            return _by_centre(outcome, matrix, both[0].centres.values[rows], settings, near)
        request = Request(
            outcome,
            matrix,
            added,
            tau=settings.tau,
            penalty=settings.penalty,
            penalise_old=settings.penalise_old,
            designs=(each.matrix[once] for each in both),
            repeated=settings.patient is not None,
            near=near,
        )
        return _tested(settings.fitting_method.fit(request), outcome.observed, settings)

    model = fit(dataset.outcome, design.matrix, slice(None), None)
    if not imputations or model.covariance is None:
        return model

    def fit_apart(outcome: Outcome, number: int) -> Model:
        matrix = design.encode(dataset.completed(number).columns)
        return fit(outcome, matrix, imputations[number], stacked)

    recorded, stacked = dataset.recorded.outcome, _regression_in(model)
    cells = len(recorded) * len(design.terms)
    apart = run_if_large(fit_apart, recorded, range(len(imputations)), cells)
    return (PooledRobust if settings.robust else Pooled)(model, apart)


def baselines_apart(dataset: Dataset, design: Design, settings: Settings) -> int:
    """How many centres' baselines are found after the slopes, and not fitted together with them."""
    stratified = design.centres and is_stratified(dataset.outcome, settings, design.baselines)
    return design.baselines - 1 if stratified else 0


def _tested(model: Model, observed: Array, settings: Settings) -> Model:
    if not settings.robust or model.covariance is None:
        return model
    assert isinstance(model, Regression), "the settings allow no other method"
    return Robust(model, observed)


def _regression_in(model: Model) -> Regression | None:
    inner = model.within if isinstance(model, ByCentre) else model
    inner = inner.fit if isinstance(inner, Robust) else inner
    return inner if isinstance(inner, Regression) else None


def _by_centre(
    outcome: Outcome, matrix: Array, code: Array, settings: Settings, near: Regression | None
) -> ByCentre:
    centres = Groups(code.astype(int))
    slopes = Basis.orthonormal(np.delete(matrix, np.s_[1 : len(centres)], axis=1))
    strata = outcome.strata(slopes, centres)
    tau = float(settings.tau) if "tau" in settings.fitting_method.options else 0.0
    within = _tested(Regression(strata.family, tau, near), outcome.observed[strata.order], settings)
    return ByCentre(within, strata, CentreBasis.of(slopes, matrix, centres.code))


def describe_models(
    study: Study, models: Sequence[Model], executor: Executor | None, progress: Progress
) -> dict[str, FittedModel]:
    """Add each coefficient's interval and p-value."""
    outcome = study.fitted.outcome
    step = max(8, _INFERRED_CELLS // (len(outcome) * models[1].coefficients[0, ..., 0].size))
    wanted = [
        np.flatnonzero(
            np.resize([x.kind != "centre" for x in design.terms], model.coefficients.size)
        )
        for design, model in zip(study.designs, models, strict=True)
    ]
    tasks = [
        (which, wanted[which][part])
        for which, model in enumerate(models)
        for part in chunks(len(wanted[which]), step)
        if model.covariance is not None
    ]
    pooled = bool(study.fitted.imputations)  # Rubin's rules need no profile
    if (
        pooled
        or len(outcome.observed) * sum(model.coefficients.size for model in models) ** 2
        < _LITTLE_WORK
    ):
        found = [_infer(models, task) for task in tasks]
    else:
        cells = 4 * step * len(outcome.observed)  # two limits each, in double precision
        found = run_tasks(_infer, models, tasks, executor, progress, cells)
    described = {}
    for which, (role, design, model) in enumerate(zip(ROLES, study.designs, models, strict=True)):
        inference = np.full((len(Inference._fields), model.coefficients.size), np.nan)
        for (owner, positions), part in zip(tasks, found, strict=True):
            if owner == which:
                inference[:, positions] = part
        coefficients = _coefficients(design, model, outcome, inference)
        columns = study.fitted.recorded.patients.columns
        effects = readable_effects(coefficients, design, model, columns)
        described[role] = FittedModel(design, model, coefficients, effects)
    return described


def inference_notes(model: Model) -> tuple[str, ...]:
    """Only with few events for each coefficient can the shortcut show in the printed digits."""
    parabolic = model.parabolic() if isinstance(model, Regression) else None
    if parabolic is None or abs(parabolic.bend) < 0.002:
        return ()
    return (
        "In a model this large, the coefficients' profile limits and p-values take Firth's penalty "
        "to be a parabola around the maximum. The nested test is exact.",
    )


def model_cautions(study: Study, models: Sequence[Model], settings: Settings) -> list[Caution]:
    texts = [
        f"{_separation(model, design, settings)} That effect's size is very uncertain."
        for model, design in zip(models, study.designs, strict=True)
        if model.separation
    ]
    checked = models[1].first if isinstance(models[1], Pooled) else models[1]
    assumptions = study.fitted.recorded.outcome.fit_cautions(checked, study.designs[1])
    return [*too_many_markers(study, settings), *map(Caution, dict.fromkeys(texts)), *assumptions]


def _infer(models: Sequence[Model], task: tuple[int, Array]) -> Inference:
    return models[task[0]].infer(task[1])


def _coefficients(
    design: Design, model: Model, outcome: Outcome, inference: Array
) -> tuple[Coefficient, ...]:
    estimates = model.basis.in_terms(model.coefficients).ravel()
    values = np.vstack([estimates, inference]).T.tolist()
    return tuple(
        Coefficient(term, label, *values[position])
        for position, term, label in outcome.reported(design.terms)
        if term.kind != "centre" and (outcome.has_intercept or term.kind != "intercept")
    )


def _term_key(term: Term) -> tuple[frozenset[str], frozenset[str]]:
    """The same for an interaction written either way round."""
    return frozenset(term.columns), frozenset(term.formula.split(" * "))


def _term_keys(design: Design) -> set[tuple[frozenset[str], frozenset[str]]]:
    return {_term_key(term) for term in design.terms}


def _separation(model: Model, design: Design, settings: Settings) -> str:
    causes = [
        named([design.terms[term].name for term in group]) + (" together" if len(group) > 1 else "")
        for group in model.separation
    ]
    return (
        f"There is separation: for some patients, {quoted(settings.outcome)} is predicted "
        f"perfectly by {listed(causes, last='and also by')}."
    )
