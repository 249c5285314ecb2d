"""How many patients a study needs to show that the new model predicts better."""

from dataclasses import dataclass
from importlib.metadata import version
from math import ceil, floor
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from predimp_core.analysis.magnitude import SMALL
from predimp_core.analysis.planning.guesses import Guesses
from predimp_core.analysis.planning.pilot import pilot_of
from predimp_core.analysis.planning.power import NormalSignal, Signal
from predimp_core.arrays import Array
from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import in_plain_words
from predimp_core.errors import PredimpError
from predimp_core.models.profile import Z_95
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import counted, sentences
from predimp_core.text.rounding import percent_text

POWER = 0.8
_CAUTION = 0.25  # standard deviations: an overstated gain costs more power than the reverse adds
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
    gain
        From a pilot, the true gain that is planned for, as a share of the old model's loss.
    fewest, most
        From a pilot, the patients for the largest gain that it leaves likely, and for the least
        that is likely and matters.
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
    assumptions: str
    gain: float | None = None
    fewest: int | None = None
    most: int | None = None
    face_value: int | None = None
    face_value_powers: Array | None = None

    @property
    def sentence(self) -> str:
        size = f"{counted(self.patients, 'patient')} (about {counted(self.events, 'event')})"
        chance = f"a chance of {percent_text(self.power)} of showing"
        if self.gain is None:
            return f"If the guesses are right, {size} give {chance} the gain."
        return (
            f"If the new model truly lowers prediction error by {percent_text(self.gain)}, {size} "
            f"give {chance} it. The other gains that are likely and would matter need from "
            f"{self.fewest:,} to {self.most:,} patients."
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
        names = ("patients", "events", "power", "gain", "fewest", "most", "face_value", "paragraph")
        curve = self.to_frame().to_dict("records")
        return json_values({name: getattr(self, name) for name in names} | {"curve": curve})


def plan(
    result: Result | None = None,
    *,
    power: float = POWER,
    smallest_gain: float = SMALL,
    **guesses: Any,
) -> StudyPlan:
    """The patients needed for the verdict "improved", from a pilot's result or from guesses.

    Parameters
    ----------
    result
        A pilot study. The plan is for a new study that is sampled and analysed like it.
    power
        The chance of that verdict.
    smallest_gain
        With a pilot, the smallest gain that matters, as a share of the old model's loss.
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
    if not (isinstance(smallest_gain, float | int) and 0.001 <= smallest_gain <= 0.5):
        raise PredimpError(
            f'"smallest_gain" must be from 0.001 to 0.5, not {smallest_gain}. Write 1% as 0.01.'
        )
    return _from_pilot(result, power, smallest_gain)


def _from_pilot(result: Result, power: float, smallest: float) -> StudyPlan:
    pilot = pilot_of(result)
    if pilot.gain() < smallest:
        likeliest = percent_text(max(floor(1000 * pilot.gain()), 0.1) / 1000)
        raise PredimpError(
            f"Allowing for luck, this study suggests {likeliest} less prediction error, which is "
            f"under the smallest gain that matters ({percent_text(smallest)}). If so small a gain "
            "would matter, lower that."
        )
    least, gain, largest = (max(pilot.gain(x), smallest) for x in (-Z_95, -_CAUTION, Z_95))
    most, patients, fewest = (_needed(pilot.signal(x), power) for x in (least, gain, largest))
    face_value = _needed(pilot.at_face_value, power)
    chosen = "the smallest gain that matters" if gain == smallest else "a cautious estimate"
    assumptions = (
        f"The size rests on a pilot study of {counted(result.n, 'patient')} "
        f"({result.outcome.size_detail}), and on the same design and analysis. A pilot's gain "
        f"is uncertain and tends to be overstated, so we plan for {chosen}."
    )
    sizes = _sizes(max(patients, face_value))
    events = round(patients * result.outcome.limiting_count / result.n)
    return StudyPlan(
        *(power, patients, events, sizes, pilot.signal(gain).power(sizes), assumptions),
        *(gain, fewest, most, face_value, pilot.at_face_value.power(sizes)),
    )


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
    return StudyPlan(power, patients, events, sizes, signal.power(sizes), assumptions)


def _needed(signal: Signal | NormalSignal, power: float) -> int:
    """The least size with that power, rounded up to three digits."""
    sizes = np.geomspace(_FEWEST, _MOST, 200)
    for _ in range(2):
        if not len(short := np.flatnonzero(signal.power(sizes) < power)):
            break
        if short[-1] == len(sizes) - 1:
            raise PredimpError(
                f"Not even {_MOST:,} patients would give a chance of {percent_text(power)}: the "
                "gain is too small. Ask for a lower chance, or assume a larger effect."
            )
        sizes = np.linspace(sizes[short[-1]], sizes[short[-1] + 1], 30)
    enough = sizes[np.argmax(signal.power(sizes) >= power)]
    step = 10 ** max(int(np.log10(enough)) - 2, 0)
    return ceil(enough / step) * step


def _sizes(patients: int) -> Array:
    return np.unique(np.ceil(np.linspace(0, 2 * patients, _CURVE_POINTS + 1)[1:]).astype(int))
