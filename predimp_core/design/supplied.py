"""A published risk as a term: on the scale on which the model is linear."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import logit

from predimp_core.arrays import Array
from predimp_core.data.column import Column
from predimp_core.errors import PredimpError, Remedy
from predimp_core.text.phrases import in_rows, number_text, quoted

Scale = Literal["proportion", "percent", "survival", "survival_percent", "points"]


def certainty(scale: str) -> int:
    return 100 if scale.endswith("percent") else 1


def as_risks(values: Array, scale: str) -> Array:
    shares = values / certainty(scale)
    return 1 - shares if scale.startswith("survival") else shares


@dataclass(frozen=True)
class SuppliedRisk:
    """It enters as its log cumulative `hazard`, or else as its log-odds."""

    scale: str
    hazard: bool

    @property
    def words(self) -> str:
        return "log cumulative hazard" if self.hazard else "log-odds"

    def linear(self, column: Column) -> Array:
        risk = as_risks(column.values, self.scale)
        if (outside := (risk <= 0) | (risk >= 1)).any():
            raise PredimpError(
                f"Column {quoted(column.name)} holds {number_text(column.values[outside][0])} "
                f"({in_rows(np.sort(column.row_numbers[outside]))}), but a risk must lie strictly "
                f"between 0 and {certainty(self.scale)} to have a {self.words}. If it was rounded, "
                "export it with more decimals.",
                [Remedy("Use it as points instead", {"risk_scale": {column.name: "points"}})],
            )
        return np.log(-np.log1p(-risk)) if self.hazard else logit(risk)

    def formula(self, name: str) -> str:
        share = f"{name} / 100" if certainty(self.scale) == 100 else name
        risk, rest = share, f"1 - {share}"
        if self.scale.startswith("survival"):
            risk, rest = rest, risk
        return f"log(-log({rest}))" if self.hazard else f"log(({risk}) / ({rest}))"
