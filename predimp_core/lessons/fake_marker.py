"""The attack as a lesson: fake markers of every strength, made from one result's old model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from predimp_core.arrays import Array
from predimp_core.comparison.attack import CLIP_NOTE, Attack, score_fake
from predimp_core.comparison.compare import compare
from predimp_core.comparison.result import Result
from predimp_core.data.samples import SAMPLES
from predimp_core.indices.attack import overconfident, pushed
from predimp_core.indices.index import Index
from predimp_core.indices.prediction import Prediction
from predimp_core.lessons.simulated_study import simulated_study
from predimp_core.lessons.sweep import NO_CHANGE, Sweep, gain_text
from predimp_core.resampling.tasks import Progress, stage
from predimp_core.text.phrases import sentences

_CROSSING = (
    "The NRI at the event rate gains by chance: the fake divides patients at their mean risk, "
    "which is not quite that rate, so a few cross it."
)


@dataclass(frozen=True)
class Trick:
    """`strengths` run from no change at all to the strongest that is drawn."""

    label: str
    strength_label: str
    strengths: Array
    fake: Callable[[Prediction, float], Prediction]

    @property
    def note(self) -> str:
        return CLIP_NOTE if self.fake is pushed else ""


PUSH = Trick("Push each risk outwards", "Push, ε", np.linspace(0, 0.3, 31), pushed)
ZERO_OR_ONE = Trick("Turn each risk into 0 or 1", "Push, ε", np.linspace(0, 1, 21), pushed)
OVERCONFIDENT = Trick("Be over-confident", "Multiple", np.linspace(1, 4, 31), overconfident)
TRICKS = {trick.label: trick for trick in (PUSH, ZERO_OR_ONE, OVERCONFIDENT)}

SIMULATED = "1,000 simulated patients"
_SAMPLES = {sample.title: sample for sample in SAMPLES}
SOURCES = (SIMULATED, *_SAMPLES)


def fitted(source: str, progress: Progress | None = None) -> Result:
    """The old and the real new model for one of `SOURCES`. The attack needs no resamples."""
    if source == SIMULATED:
        return simulated_study([0.5], patients=1000, resamples=0, progress=progress)
    sample = _SAMPLES[source]
    return compare(sample.path, **{**sample.settings, "resamples": 0}, progress=progress)


def fake_marker(result: Result, trick: Trick, strength: float) -> Attack:
    old = result.predictions()[0]
    real = {index.key: result.indices[index.key] for index in _drawn(result)}
    return score_fake(old, trick.fake(old, strength), real, strength)


def strength_sweep(result: Result, trick: Trick, progress: Progress | None = None) -> Sweep:
    """One strength at a time, so that a large cohort needs no more memory than its result did."""
    report, found = stage(progress, 0, 1), []
    for strength in trick.strengths:
        found.append(fake_marker(result, trick, strength).fake)
        report(len(found) / len(trick.strengths))
    values = {key: np.array([each[key] for each in found]) for key in found[0]}
    return Sweep(_drawn(result), trick.strengths, values)


def attack_sentence(attack: Attack) -> str:
    scores = "; ".join(
        f"{real.index.label} {gain_text(attack[key])} against {gain_text(real.apparent)}"
        for key in ("idi", "nri_continuous", "odds_idi")
        if (real := attack.real.get(key))
    )
    crossed = _CROSSING if attack.fake.get("nri_event_rate", 0) > NO_CHANGE else ""
    return sentences(attack.caption, f"Fake against real marker: {scores}.", crossed)


def _drawn(result: Result) -> list[Index]:
    """Every index but the event and non-event parts, with the gameable ones first."""
    whole = [value.index for value in result.indices.values() if value.index.part_of is None]
    return sorted(whole, key=lambda index: not index.gameable)
