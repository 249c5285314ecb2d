"""How large a gain is, in a clinician's terms."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from math import isfinite, nan
from typing import Any

import numpy as np

from predimp_core.analysis.adequacy import new_information
from predimp_core.analysis.clinical import classification
from predimp_core.comparison.cuts import at_cut
from predimp_core.comparison.result import Result
from predimp_core.comparison.verdict import deciding_index, error_share
from predimp_core.comparison.wording import best
from predimp_core.errors import PredimpError
from predimp_core.memo import remembered
from predimp_core.resampling.tasks import single_threaded_blas
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import sentences
from predimp_core.text.rounding import fixed, percent_text, significant

SMALL = 0.01
"""Of the old model's loss: about what raises an AUC of 0.70 by `SMALL_AUC`."""
SMALL_AUC = 0.01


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
    overall
        What suits the verdict: how much is gained, or how much still could be.
    """

    typical_move: float
    large_move: float
    new_information: float
    largest_gain: float
    largest_auc_gain: float
    tests_needed: tuple[TestsNeeded, ...]
    overall: str

    @property
    def sentence(self) -> str:
        """That, and what testing buys at each threshold."""
        return sentences(self.overall, *(each.sentence for each in self.tests_needed))

    def to_dict(self) -> dict[str, Any]:
        return json_values(asdict(self) | {"sentence": self.sentence})


def how_much(result: Result) -> Magnitude:
    """How far risks move, how much information is new, and what testing buys at each threshold."""
    typical, large, share = _from_the_fits(result)
    gain, auc = deciding_index(result.indices), result.indices["delta_auc"].upper
    largest = error_share(gain).upper
    needed = _tests_needed(result)
    sentence = ""
    if result.verdict in ("improved", "informative") and result.has_risks:
        sentence = (
            f"A typical patient's risk moves by {_points(typical)} percentage points, and one in "
            f"ten by {_points(large)} or more."
        )
    elif result.verdict == "no_evidence" and not result.alike:
        sentence = sentences(outlook(result), _still_possible(largest, auc))
    return Magnitude(typical, large, share, largest, auc, needed, sentence)


def _tests_needed(result: Result) -> tuple[TestsNeeded, ...]:
    """An ordered scale's own net benefit is a mean over its cuts, and counts no one event."""
    if not (result.settings.thresholds and result.has_risks):
        return ()
    event, found = at_cut(result).outcome.subject if result.outcome.cuts else "", []
    for each in classification(result):
        gain = each.measures["net_benefit"]
        gains = best(gain, result), gain.upper, gain.lower
        patients, fewest, most = (1 / x if x > 1e-9 else nan for x in gains)
        found.append(TestsNeeded(each.threshold, patients, fewest, most, event))
    return tuple(found)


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


def outlook(result: Result) -> str:
    """What a lack of evidence leaves open; empty if the upper limits of loss and AUC disagree."""
    if result.verdict != "no_evidence" or result.alike:
        return ""
    largest = error_share(deciding_index(result.indices)).upper
    auc = result.indices["delta_auc"].upper
    if largest < SMALL and auc < SMALL_AUC:
        return "Any gain is small."
    return "A useful gain is not ruled out." if largest >= SMALL and auc >= SMALL_AUC else ""


def _still_possible(largest: float, auc: float) -> str:
    limits = f"{percent_text(largest)} less prediction error"
    if auc > 0:
        limits += f", or a rise in AUC of {significant(auc, 2)}"
    return f"The data allow at most {limits}."


def _points(move: float) -> str:
    return significant(100 * move, 2) if move > 5e-5 else "0"


def _rough(patients: float) -> str:
    return f"{float(f'{patients:.2g}'):,.0f}" if patients >= 10 else fixed(patients, 0)
