"""How many patients a study needs to show that the new model predicts better."""

from dataclasses import dataclass
from importlib.metadata import version
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from predimp_core.analysis.planning.guesses import Guesses
from predimp_core.analysis.planning.pilot import pilot_of
from predimp_core.analysis.planning.power import NormalSignal, Signal
from predimp_core.arrays import Array
from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import in_plain_words
from predimp_core.errors import PredimpError
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import counted, sentences
from predimp_core.text.rounding import percent_text

POWER = 0.8
_FEWEST, _MOST = 20, 10_000_000
_CURVE_POINTS = 80


@dataclass(frozen=True)
class StudyPlan:
    """With `patients` or more, the chance of the verdict "improved" is at least `power`.

    Attributes
    ----------
    events
        Those expected among them: with follow-up, by the horizon; with classes, of the rarest.
    sizes, powers
        The curve of that chance against the number of patients.
    face_value, face_value_powers
        The patients and the curve if a pilot's effect were exactly right; None from guesses.
    paragraph
        For a grant or a protocol.
    """

    power: float
    patients: int
    events: int
    sizes: Array
    powers: Array
    face_value: int | None
    face_value_powers: Array | None
    assumptions: str

    @property
    def sentence(self) -> str:
        return (
            f"With {counted(self.patients, 'patient')} (about {counted(self.events, 'event')}), "
            "the chance of showing that the new model predicts better is "
            f"{percent_text(self.power)}."
        )

    @property
    def paragraph(self) -> str:
        return sentences(
            "We will conclude that the new model improves prediction if the 95% interval of its "
            "log-loss gain in new patients lies above zero.",
            self.assumptions,
            self.sentence,
            f"The calculation used predimp {version('predimp')}.",
        )

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame({"patients": self.sizes, "power": self.powers})
        if self.face_value_powers is not None:
            frame["power_at_face_value"] = self.face_value_powers
        return frame

    def to_dict(self) -> dict[str, Any]:
        names = ("patients", "events", "power", "face_value", "paragraph")
        curve = self.to_frame().to_dict("records")
        return json_values({name: getattr(self, name) for name in names} | {"curve": curve})


def plan(result: Result | None = None, *, power: float = POWER, **guesses: Any) -> StudyPlan:
    """The patients needed for the verdict "improved", from a pilot's result or from guesses.

    Parameters
    ----------
    result
        A pilot study. The plan is for a new study that is sampled and analysed like it.
    power
        The chance of that verdict. From a pilot, it is the mean over the effects that are likely.
    **guesses
        In place of a result: `event_rate`, `auc` and `odds_ratio`, and if you like `correlation`
        and `terms`. With follow-up, `hazard_ratio` in place of `odds_ratio`, and `lost`.
    """
    guesses = {name: value for name, value in guesses.items() if value is not None}
    if not (isinstance(power, float | int) and 0.1 <= power <= 0.99):
        raise PredimpError(f'"power" must be from 0.1 to 0.99, not {power}. Write 80% as 0.8.')
    if result is None:
        return _from_guesses(guesses, power)
    if guesses or not isinstance(result, Result):
        raise PredimpError("Plan either from the result of a comparison, or from guesses.")
    pilot, share = pilot_of(result), result.outcome.limiting_count / result.n
    patients, face_value = _needed(pilot.expected, power), _needed(pilot.at_face_value, power)
    assumptions = (
        f"The size rests on a pilot study of {counted(result.n, 'patient')} "
        f"({result.outcome.size_detail}), and on the same design and analysis. A pilot's effect "
        f"is uncertain and tends to be overstated, so we shrank it by {1 - pilot.shrinkage:.0%} "
        "and averaged the power over its uncertainty; taken at face value, it would call for "
        f"{counted(face_value, 'patient')}."
    )
    sizes = _sizes(max(patients, face_value))
    powers, if_right = pilot.expected.power(sizes), pilot.at_face_value.power(sizes)
    events = round(patients * share)
    return StudyPlan(power, patients, events, sizes, powers, face_value, if_right, assumptions)


def _from_guesses(values: dict[str, Any], power: float) -> StudyPlan:
    try:
        guesses = Guesses(**values)
    except ValidationError as error:
        raise PredimpError(in_plain_words(error)) from None
    signal, follow_up = guesses.signal(), guesses.hazard_ratio is not None
    patients = _needed(signal, power)
    assumptions = sentences(
        f"We assume that {percent_text(guesses.event_rate)} of patients have the event"
        f"{' by the horizon' if follow_up else ''}, that the old model has "
        f"{counted(guesses.terms, 'continuous covariate')} and an AUC of {guesses.auc:g}, and "
        f"that the marker is normal, with a correlation of {guesses.correlation:g} with the old "
        f"model's score and an adjusted {'hazard' if follow_up else 'odds'} ratio of "
        f"{guesses.ratio:g} per standard deviation.",
        f"Each patient has a chance of {percent_text(guesses.lost)} of being lost to "
        "follow-up before the horizon."
        if guesses.lost
        else "",
        "The size allows for the correction for optimism.",
    )
    events = round(patients * guesses.seen_rate)
    sizes = _sizes(patients)
    return StudyPlan(power, patients, events, sizes, signal.power(sizes), None, None, assumptions)


def _needed(signal: Signal | NormalSignal, power: float) -> int:
    """The least size with that power, rounded up to three digits."""
    sizes = np.geomspace(_FEWEST, _MOST, 200)
    for _ in range(2):
        if not len(short := np.flatnonzero(signal.power(sizes) < power)):
            break
        if short[-1] == len(sizes) - 1:
            raise PredimpError(
                f"Not even {_MOST:,} patients would give a chance of {percent_text(power)}: the "
                "gain is too small or too uncertain. Ask for less power, or assume a larger effect."
            )
        sizes = np.linspace(sizes[short[-1]], sizes[short[-1] + 1], 30)
    enough = sizes[np.argmax(signal.power(sizes) >= power)]
    step = 10 ** max(int(np.log10(enough)) - 2, 0)
    return ceil(enough / step) * step


def _sizes(patients: int) -> Array:
    return np.unique(np.ceil(np.linspace(0, 2 * patients, _CURVE_POINTS + 1)[1:]).astype(int))
