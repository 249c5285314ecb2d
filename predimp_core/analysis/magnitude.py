"""How large a gain is, in a clinician's terms."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from math import isfinite, nan
from typing import Any

import numpy as np

from predimp_core.analysis.adequacy import new_information
from predimp_core.analysis.clinical import classification
from predimp_core.comparison.cuts import at_cut
from predimp_core.comparison.estimates import IndexValue
from predimp_core.comparison.result import Result
from predimp_core.comparison.verdict import deciding_index
from predimp_core.errors import PredimpError
from predimp_core.memo import remembered
from predimp_core.resampling.tasks import single_threaded_blas
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import fixed, percent_text, significant

SMALL = 0.01
"""Of the old model's loss: about what raises an AUC of 0.70 by 0.01."""


@dataclass(frozen=True)
class TestsNeeded:
    """Patients to test for one more event found at no more false alarms: 1 / net benefit gained.

    `fewest` and `most` are the 95% limits. NaN marks a value at which nothing is gained.
    `event` names the cut of an ordered scale, and is otherwise empty.
    """

    threshold: float
    patients: float
    fewest: float
    most: float
    event: str = ""

    @classmethod
    def of(cls, threshold: float, gain: IndexValue, event: str = "") -> "TestsNeeded":
        gains = gain.estimate, gain.upper, gain.lower
        patients, fewest, most = (1 / each if each > 1e-9 else nan for each in gains)
        return cls(threshold, patients, fewest, most, event)

    @property
    def sentence(self) -> str:
        event = f" that {self.event}" if self.event else ""
        opening = f"Acting from a risk of {100 * self.threshold:g}%{event},"
        if not isfinite(self.patients):
            return f"{opening} the new model is not expected to lead to better decisions."
        limits = ""
        if isfinite(self.fewest):
            most = _rough(self.most) if isfinite(self.most) else "no benefit at all"
            limits = f" (95% interval {_rough(self.fewest)} to {most})"
        return (
            f"{opening} about {_rough(self.patients)} patients{limits} must be tested for the "
            "equivalent of one more event found with no more false alarms."
        )


@dataclass(frozen=True)
class Magnitude:
    """NaN marks what does not apply.

    Attributes
    ----------
    typical_move, large_move
        The median and the 90th percentile of the change in a patient's risk. With several
        classes, of the probability that moves from some classes to others.
    new_information
        The share of the new model's information that is new: see `new_information`.
    largest_gain, largest_auc_gain
        The upper limits: of the deciding gain as a share of the old model's loss, and of ΔAUC.
    sentence
        What suits the verdict: how much is gained, or how much still could be.
    """

    typical_move: float
    large_move: float
    new_information: float
    largest_gain: float
    largest_auc_gain: float
    tests_needed: tuple[TestsNeeded, ...]
    sentence: str

    def to_dict(self) -> dict[str, Any]:
        return json_values(asdict(self))


def how_much(result: Result) -> Magnitude:
    """How far risks move, how much information is new, and what testing buys at each threshold."""
    typical, large, share = _from_the_fits(result)
    gain, auc = deciding_index(result.indices), result.indices["delta_auc"].upper
    assert gain.old is not None
    largest = gain.upper / gain.old.apparent if gain.old.apparent else nan
    needed = _tests_needed(result)
    sentence = ""
    if result.verdict in ("improved", "informative"):
        moves = (
            f"A typical patient's risk moves by {_points(typical)} percentage points, and one in "
            f"ten by {_points(large)} or more"
        )
        parts = [moves] if result.has_risks else []
        parts += [f"{share:.0%} of the new model's information is new"] if isfinite(share) else []
        sentence = sentences(
            f"{'; '.join(parts)}." if parts else "", *(x.sentence for x in needed[:1])
        )
    elif result.verdict == "no_evidence" and not result.alike:
        sentence = _still_possible(largest, auc)
    return Magnitude(typical, large, share, largest, auc, needed, sentence)


def _tests_needed(result: Result) -> tuple[TestsNeeded, ...]:
    """An ordered scale's own net benefit is a mean over its cuts, and counts no one event."""
    if result.outcome.cuts and result.settings.thresholds:
        event = at_cut(result).outcome.subject
        return tuple(
            TestsNeeded.of(each.threshold, each.measures["net_benefit"], event)
            for each in classification(result)
        )
    benefits = [value for key, value in result.indices.items() if key.startswith("net_benefit")]
    return tuple(map(TestsNeeded.of, result.settings.thresholds, benefits))


@remembered
def _from_the_fits(result: Result) -> tuple[float, float, float]:
    old, new = (each.probabilities()[0] for each in result.patient_predictions())
    moves = np.abs(new - old).sum(axis=0) / 2
    weight = result.outcome.row_weights
    typical, large = np.quantile(moves, [0.5, 0.9], weights=weight, method="inverted_cdf").tolist()
    if not result.has_risks:
        typical = large = nan
    share = nan
    with suppress(PredimpError), single_threaded_blas():
        share = new_information(result).fraction
    return typical, large, share


def _still_possible(largest: float, auc: float) -> str:
    limits = f"{percent_text(largest)} less prediction error"
    if auc > 0:
        limits += f", or a rise in AUC of {significant(auc, 2)}"
    if largest < SMALL:
        return f"Any gain is small: these data allow at most {limits}."
    return f"There are too few patients to rule out a useful gain: the data allow up to {limits}."


def _points(move: float) -> str:
    return significant(100 * move, 2) if move > 5e-5 else "0"


def _rough(patients: float) -> str:
    return f"{float(f'{patients:.2g}'):,.0f}" if patients >= 10 else fixed(patients, 0)
