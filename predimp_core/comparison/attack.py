"""The Hilden-Gerds attack on the user's own old model, beside the real new model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from predimp_core.comparison.estimates import IndexValue
from predimp_core.errors import PredimpError
from predimp_core.indices.attack import CLIP, pushed
from predimp_core.indices.index import evaluate
from predimp_core.indices.prediction import Prediction
from predimp_core.text.json_values import json_values
from predimp_core.text.phrases import listed

CLIP_NOTE = (
    f"Fake risks are kept between {CLIP:.2%} and {1 - CLIP:.2%}, so that losses stay finite."
)


@dataclass(frozen=True)
class Attack:
    """`fake` holds each index's apparent value for the fake marker's `prediction`."""

    epsilon: float
    fake: Mapping[str, float]
    real: Mapping[str, IndexValue]
    old: Prediction
    prediction: Prediction

    def __getitem__(self, key: str) -> float:
        return self.fake[key]

    @property
    def title(self) -> str:
        return f"A fake marker (ε = {self.epsilon:g}) beside the real new model"

    @property
    def caption(self) -> str:
        """What was computed: a small push can truly help an under-confident model."""
        whole = [value.index for value in self.real.values() if value.index.part_of is None]
        fooled = [index.label for index in whole if index.gameable and self.fake[index.key] > 1e-9]
        opening = "The fake marker holds no new information"
        opening += f", yet it scores above zero on {listed(fooled)}." if fooled else "."
        odds_idi = self.fake["odds_idi"]
        if odds_idi < -1e-9:
            return f"{opening} Odds-IDI is negative: it sees that the risks have got worse."
        if odds_idi > 1e-9:
            return f"{opening} Odds-IDI is positive{self._why_positive}."
        return f"{opening} Odds-IDI is unchanged."

    @property
    def _why_positive(self) -> str:
        scores = {"log_loss": "log loss", "brier": "the Brier score"}
        if worse := [name for key, name in scores.items() if self.fake.get(key, 0) < -1e-9]:
            return (
                f", but {listed(worse)} {'get' if len(worse) > 1 else 'gets'} worse, so this is no "
                "real gain: odds-IDI rewards the truth on average, and a few patients can tip it"
            )
        if self.prediction.probabilities().min() > 1.001 * self.old.probabilities().min():
            return (
                ": on these patients some old risks lie beyond the limits set on fake ones, and "
                "pulling them in helps"
            )
        return ": on these patients the old risks were too cautious, so this push happens to help"

    def to_frame(self) -> pd.DataFrame:
        rows = [
            (key, real.index.label, self.fake[key], real.apparent, real.index.gameable)
            for key, real in self.real.items()
        ]
        columns = ["key", "label", "fake", "real", "gameable"]
        return pd.DataFrame(rows, columns=columns).set_index("key", drop=False).rename_axis(None)

    def to_dict(self) -> dict[str, Any]:
        indices = {
            key: {"apparent": self.fake[key], "real_apparent": real.apparent}
            for key, real in self.real.items()
        }
        return json_values({"epsilon": self.epsilon, "clip": CLIP, "indices": indices})


def attack(old: Prediction, real: Mapping[str, IndexValue], epsilon: float) -> Attack:
    if not 0 <= epsilon <= 1:
        raise PredimpError(f"Epsilon must lie between 0 and 1, not {epsilon:g}.")
    return score_fake(old, pushed(old, epsilon), real, epsilon)


def score_fake(
    old: Prediction, fake: Prediction, real: Mapping[str, IndexValue], strength: float
) -> Attack:
    values = evaluate([value.index for value in real.values()], old, fake)
    return Attack(strength, {key: values[key].item() for key in real}, real, old, fake)
