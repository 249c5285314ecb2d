"""A comparison in which machine learning fits one model, or both."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from predimp_core.arrays import Array
from predimp_core.comparison.fitting import ROLES, fit_model
from predimp_core.comparison.imputing import imputed
from predimp_core.comparison.sampled import plan_of
from predimp_core.comparison.settings import Settings
from predimp_core.comparison.study import Study
from predimp_core.design.matrix import Design
from predimp_core.errors import PredimpError
from predimp_core.models.learners import INNER_FOLDS, Learner, Scores, Training
from predimp_core.outcomes.outcome import Outcome
from predimp_core.patients.sampling import VERY_MANY
from predimp_core.resampling.experiment import Experiment
from predimp_core.resampling.plans import CrossValidation, FixedRisks
from predimp_core.resampling.steps import Fit, Regressions, Resamples, SameTerms, Step, Weigh
from predimp_core.resampling.tasks import Progress, run_tasks, stage

OWN_RISKS = (
    "A learner can memorise its patients, so its apparent values, curves and patients' risks come "
    "from the fit that left each patient out. A regression's come from its fit to all, which "
    "favours it."
)
_FEWEST_IN_A_CLASS = 10
_AUTOMATIC_RUNS = 3  # of cross-validation; more narrow its interval little


class _FlexibleStudy(Study):
    """Like a model with more terms than events, a learner can fit its data almost perfectly."""

    @property
    def is_wide(self) -> bool:
        return True


@dataclass(frozen=True)
class Learn(Step):
    """Tunes, fits and recalibrates one model's learner on a fold's training patients.

    It learns from the rows that are `first`, which are one imputation of each patient.
    """

    role: int
    learner: Learner
    features: Array
    outcome: Outcome
    first: Array

    @property
    def methods(self) -> str:
        return (
            f"The {ROLES[self.role]} model was {self.learner.wording}, in scikit-learn and with "
            f"no splines. It was the mean of {INNER_FOLDS} fits that each left out one part of the "
            "training patients, and was recalibrated on those parts."
        )

    def scores(self, drawn: Array, seed: Sequence[int], others: Array | None = None) -> Scores:
        rng, outcome = np.random.default_rng([*seed, 2]), self.outcome
        # As classes of their own, the held-out patients cannot unbalance the inner folds.
        classes = outcome.observed + len(outcome.labels) * ~drawn
        fold = outcome.sampling.folds(rng, INNER_FOLDS, classes)
        training = Training(self.features, outcome.observed, drawn & self.first, fold)
        scores = training.scores(self.learner, int(rng.integers(2**30)), others)
        return scores if outcome.events is None else Scores(*(each[0] for each in scores))

    def learn(self, resample: Resamples) -> Array:
        return self.scores(resample.frequencies[0] > 0, resample.seed).others.astype(np.float32)

    def apply(self, resamples: Resamples, learnt: list[Array]) -> Resamples:
        return replace(resamples, linear=resamples.linear | {self.role: np.array(learnt)})


def learner_experiment(
    prepared: Study, settings: Settings, executor: Executor | None, progress: Progress
) -> tuple[Study, Experiment]:
    """Both models are judged on the same folds, or on the same validation patients."""
    _check(prepared, settings)
    notes = (*prepared.notes, *([] if prepared.validated else [OWN_RISKS]))
    flexible = replace(_FlexibleStudy(**vars(prepared)), notes=notes)
    study, _ = imputed(flexible, settings, executor, stage(progress, 0, 0.3))
    (experiment,) = run_tasks(_experiment, study, [settings], progress=stage(progress, 0.3, 1))
    return study, experiment


def _check(study: Study, settings: Settings) -> None:
    outcome, (old, new) = study.fitted.outcome, study.designs
    if outcome.limiting_count < _FEWEST_IN_A_CLASS:
        raise PredimpError(
            f"{outcome.scarcity}. Machine learning needs at least {_FEWEST_IN_A_CLASS} patients "
            "with each outcome to be tuned at all, and usually hundreds to do well."
        )
    for role, design in zip(ROLES, study.designs, strict=True):
        if settings.learner(role) and not design.slopes:
            raise PredimpError(f'"{role}_learner" needs covariates in the {role} model.')
    if settings.same_learner and set(old.terms) == set(new.terms):
        raise PredimpError(
            "The old and the new model are the same. Add your marker to the new model, or fit the "
            "old one by regression."
        )


def _experiment(study: Study, settings: Settings) -> Experiment:
    fitted, scored = study.fitted.outcome, study.scored.outcome
    everybody = np.ones(len(fitted), bool)
    first = everybody
    for rows in study.fitted.imputations[:1]:
        first = np.isin(np.arange(len(fitted)), rows)
    regressions: dict[int, Regressions] = {}
    steps: list[Step] = [Fit()]
    log_odds = []
    for role, (design, matrix) in enumerate(zip(study.designs, study.scored_matrices, strict=True)):
        if learner := settings.learner(ROLES[role]):
            terms = _features(design)
            steps.append(step := Learn(role, learner, design.matrix[:, terms], fitted, first))
            scores = step.scores(everybody, [settings.seed], matrix[:, terms])
            log_odds.append((scores.others if study.validated else scores.own)[None])
        else:
            model = fit_model(study, role, settings)
            regressions[role] = SameTerms(model)
            log_odds.append(model.basis.for_patients(matrix).predict(model.coefficients))
    plan = plan_of(FixedRisks if study.validated else CrossValidation, scored, settings)
    if study.validated:
        steps, regressions = [_Described(step.methods) for step in steps], {}
    elif plan.adaptive:
        runs = 1 if scored.sampling.units(len(scored)) >= VERY_MANY else _AUTOMATIC_RUNS
        plan = replace(plan, resamples=100 * runs, adaptive=False)
    return Experiment(plan, scored, tuple(log_odds), (*steps, Weigh(scored)), regressions)


@dataclass(frozen=True)
class _Described(Step):
    """Done once, on other patients than those who are resampled."""

    sentence: str

    @property
    def methods(self) -> str:
        return self.sentence

    def learn_batch(self, resamples: Resamples) -> None:
        return None

    def apply(self, resamples: Resamples, learnt: None) -> Resamples:
        return resamples


def _features(design: Design) -> list[int]:
    """The terms' positions, without the intercept, or the bends that a learner finds by itself."""
    bends = {term.formula for x in design.codings.values() if x.knots for term in x.terms[1:]}
    return [at for at, term in enumerate(design.terms) if at and term.formula not in bends]
