"""Score two models on the full data and in every resample."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Self

import numpy as np

from predimp_core.arrays import Array, chunks, precision
from predimp_core.indices.prediction import Prediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.memo import Memo, remembered
from predimp_core.outcomes.outcome import Outcome
from predimp_core.resampling.intervals import Behaviour, Estimate, allowing_for
from predimp_core.resampling.plans import Bootstrap, Plan
from predimp_core.resampling.steps import Fit, Regressions, Resamples, Step
from predimp_core.resampling.tasks import Progress, run_if_large, run_tasks
from predimp_core.resampling.what_if import Changed, changed_samples, probing_samples
from predimp_core.stopping import checkpoint

Measure = Callable[[Any, Any], Mapping[str, Array]]
"""Takes the old and the new prediction. Each array that it returns leads with the axes that lead
the cohort's weights: (1,) for the full data, and (scorings, resamples) otherwise. A key that ends
in "old" or "new" is one model's own measure, and any other is a gain."""

_SCORED_CELLS = 2**19
_NOTHING = 1e-13
_CLEAR_MOVE = 0.5  # in log-odds


@dataclass(frozen=True)
class Experiment:
    """Two models' risks, the steps that led to them, and a plan for repeating those steps.

    Attributes
    ----------
    outcome
        What the risks are scored against.
    log_odds
        The old and the new model's from the full data, each as a batch of one.
    regressions
        By role, what is fitted unless a step chooses otherwise.
    alike
        The two fits give every patient the same risk, so the old one is scored for both.
    learnt
        Once it has run, what each step learnt from each batch. A later measure reuses it.
    """

    plan: Plan
    outcome: Outcome
    log_odds: tuple[Array, ...]
    steps: tuple[Step, ...]
    regressions: dict[int, Regressions] = field(default_factory=dict)
    alike: bool = False
    learnt: tuple[tuple[Any, ...], ...] = ()
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)

    @property
    def searches(self) -> bool:
        return any(step.searches for step in self.steps)

    def apparent(self) -> tuple[Prediction, ...]:
        """The old and the new prediction on the scored patients as they are."""
        old, new = self.log_odds
        return self.outcome.predictions(self._weight(), old, old if self.alike else new)

    @remembered
    def _weight(self) -> Array:
        return self.outcome.weights(self.outcome.all_patients)

    @remembered
    def original(self, dtype: np.dtype) -> WeightedSample:
        return self.outcome.sample(self._weight().astype(dtype, copy=False))

    def repeat(self, batch: int) -> tuple[Resamples, tuple[Any, ...]]:
        """One batch after all the steps, and what each of them learnt."""
        frequencies, seed = self.plan.draw(batch), self.plan.seed_of(batch)
        resamples, learnt = Resamples(self.outcome, frequencies, seed, self.regressions, {}), []
        for at, step in enumerate(self.steps if len(resamples) else ()):
            learnt.append(self.learnt[batch][at] if self.learnt else step.learn_batch(resamples))
            resamples = step.apply(resamples, learnt[-1])
        return resamples, tuple(learnt)

    def learnt_by(self, kind: type[Step]) -> list[Any]:
        """What the steps of this kind learnt, batch by batch."""
        own = [at for at, step in enumerate(self.steps) if isinstance(step, kind)]
        return [batch[at] for batch in filter(None, self.learnt) for at in own]

    def run(
        self,
        measure: Measure,
        executor: Executor | None = None,
        progress: Progress | None = None,
        groups: int = 1,
    ) -> tuple[Self, dict[str, Array]]:
        """This experiment with what it learnt, and each value as (scorings, resamples, ...).

        A measure that takes the patients in several `groups` gets more resamples at a time.
        """
        cells = self.plan.batch_size * max(len(self.outcome.observed), self.plan.parameters**2)
        batches = run_tasks(
            _run_batch, (self, measure, groups), range(self.plan.batches), executor, progress, cells
        )
        parts = [part for _, scored in batches for part in scored]
        keys = parts[0] if parts else ()
        values = {key: np.concatenate([part[key] for part in parts], axis=1) for key in keys}
        return replace(self, learnt=tuple(learnt for learnt, _ in batches)), values

    def summarise(
        self, measure: Measure, values: Mapping[str, Array], behaviour: Callable[[str], Behaviour]
    ) -> dict[str, Estimate]:
        estimates: dict[str, Estimate] = {}
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            apparent = {key: value for key, (value,) in measure(*self.apparent()).items()}
            stacked = defaultdict(list)
            for key, value in apparent.items():
                estimates[key] = Estimate.without_resamples(value, self.plan.refits)
                if key in values and values[key].shape[1] > 1:
                    stacked[behaviour(key), np.shape(value)].append(key)
            for (shared, _), keys in stacked.items():
                resampled = np.stack([values[key] for key in keys], axis=2)
                found = self.plan.summarise(
                    np.array([apparent[k] for k in keys]), resampled, shared
                )
                estimates |= {key: Estimate(*each) for key, *each in zip(keys, *found, strict=True)}
            gains = {
                key: estimates[key]
                for keys in stacked.values()
                for key in keys
                if not key.endswith(("old", "new"))
            }
            if gains:
                widened = self._with_unseen(measure, self._if_rightly_chosen(gains))
                gains = {key: gain.unless_pointlike() for key, gain in widened.items()}
                estimates |= self._zero_if_unchanged(measure, gains)
        return estimates

    def _if_rightly_chosen(self, gains: dict[str, Estimate]) -> dict[str, Estimate]:
        """Resamples that pick a false winner overstate the optimism of a true one.

        So the upper limit goes without the correction.
        """
        if not (self.searches and self.plan.kind == Bootstrap.kind):
            return gains
        return {
            key: x._replace(upper=x.upper + np.fmax(x.apparent - x.estimate, 0))
            for key, x in gains.items()
        }

    def _with_unseen(self, measure: Measure, gains: dict[str, Estimate]) -> dict[str, Estimate]:
        if self.plan.memorises:
            return gains
        kinds = self._changed_samples()
        samples = [sample for kind in kinds for sample in kind]
        found = iter(run_if_large(_score_changed, (self, measure), samples, len(self.outcome)))
        for kind in kinds:
            scored = list(islice(found, len(kind)))
            gains = {
                key: allowing_for(gain, _defined_mean([x[key][0] for x in scored]) - gain.apparent)
                for key, gain in gains.items()
            }
        return gains

    @remembered
    def _changed_samples(self) -> list[list[Changed]]:
        old, new = self.apparent()
        return list(changed_samples(old, new, self.outcome.sampling.clusters))

    def _zero_if_unchanged(
        self, measure: Measure, gains: dict[str, Estimate]
    ) -> dict[str, Estimate]:
        """The resamples' models may differ where these two decide alike; that is not their gain.

        But where they only differ too slightly to have moved one of these patients, they will move
        a few new ones, and the limits stay.
        """
        same = {key: np.abs(gain.apparent) < _NOTHING for key, gain in gains.items()}
        if not any(each.any() for each in same.values()):
            return gains
        (old, new), own = self.log_odds, self.apparent()[0].sample
        slight = np.nanmax(np.abs(new - old), initial=_NOTHING)
        further = old + (new - old) * (_CLEAR_MOVE / slight) if slight < _CLEAR_MOVE else new

        def unchanged(among: dict[str, Array], new: Array) -> dict[str, Array]:
            for sample in (own, *probing_samples(own)):
                found = self.scored(measure, sample, old, new)
                among = {key: x & (np.abs(found[key][0]) < _NOTHING) for key, x in among.items()}
            return among

        same, kept = unchanged(same, new), {}
        surely = same if further is new else unchanged(same, further)
        for key, gain in gains.items():
            zero = np.zeros_like(gain.apparent)
            limits = np.where(surely[key], 0, (np.fmin(gain.lower, 0), np.fmax(gain.upper, 0)))
            kept[key] = Estimate(*np.where(same[key], (zero, zero, *limits), gain))
        return kept

    def scored(
        self, measure: Measure, sample: WeightedSample, old: Array, new: Array
    ) -> Mapping[str, Array]:
        both = old, old if self.alike else new
        return measure(*(self.outcome.prediction(sample, log_odds) for log_odds in both))

    def continued(self, resamples: int, stream: int) -> Self:
        """The same steps, with further resamples from a stream of their own."""
        return replace(self, plan=replace(self.plan, resamples=resamples, stream=stream), learnt=())

    def estimate(
        self, measure: Measure, behaviour: Behaviour = Behaviour.SMOOTH
    ) -> dict[str, Estimate]:
        """Estimates and intervals for any further measure, from the same resamples and fits."""
        return self.summarise(measure, self.run(measure)[1], lambda _: behaviour)

    def resampled_coefficients(self) -> tuple[Array, ...]:
        """The old and the new model's coefficients in every resample, on their bases."""
        fits = self.learnt_by(Fit)
        return tuple(
            np.concatenate([each[role].coefficients for each in fits]) for role in self.regressions
        )


def _run_batch(
    shared: tuple[Experiment, Measure, int], batch: int
) -> tuple[tuple[Any, ...], list[Mapping[str, Array]]]:
    experiment, measure, groups = shared
    resamples, learnt = experiment.repeat(batch)
    frequencies, linear, scored = resamples.frequencies, resamples.linear, []
    original = experiment.original(frequencies.dtype)
    for part in chunks(len(frequencies), groups * _SCORED_CELLS // frequencies.shape[1]):
        checkpoint()
        assert resamples.weight is not None, "the last step weighs"
        sample = experiment.plan.scorings(original, frequencies[part], resamples.weight[part])
        old, new = (
            experiment.outcome.scored_log_odds(linear[role][part]) if role in linear else fixed
            for role, fixed in enumerate(experiment.log_odds)
        )
        scored.append(experiment.scored(measure, sample, old, new))
    return learnt, scored


def _score_changed(shared: tuple[Experiment, Measure], changed: Changed) -> Mapping[str, Array]:
    experiment, measure = shared
    # A clear gain in very many patients is moved by far more than single precision rounds it.
    (member, weight), dtype = changed, precision(quick=experiment.plan.normal)
    log_odds = (each.astype(dtype, copy=False) for each in experiment.log_odds)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        return experiment.scored(measure, WeightedSample(member, weight.astype(dtype)), *log_odds)


def _defined_mean(values: list[Array]) -> Array:
    """A change may take a subgroup's only event, and leave its AUC undefined."""
    return np.nansum(values, axis=0) / np.sum(~np.isnan(values), axis=0)


def of_group(values: Mapping[str, Array], group: int) -> dict[str, Array]:
    """One group's own values, from those that `in_groups` put together."""
    prefix = f"{group}:"
    return {key.removeprefix(prefix): x for key, x in values.items() if key.startswith(prefix)}


def in_groups(groups: Iterable[tuple[int, Mapping[str, Array]]]) -> dict[str, Array]:
    """Several numbered groups' values as those of one measure."""
    return {f"{group}:{key}": x for group, values in groups for key, x in values.items()}
