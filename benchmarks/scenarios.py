"""Simulated studies whose true gain in new patients can be computed."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, ndtri, softmax

from predimp_core import Result, compare
from predimp_core.design.matrix import plain_columns
from predimp_core.indices.index import evaluate
from predimp_core.indices.prediction import Prediction
from predimp_core.outcomes.binary import Binary
from predimp_core.outcomes.multicategory import Multicategory

OLD_SLOPES = (0.7, 0.5, -0.4)
FRESH_PATIENTS = 100_000


@dataclass(frozen=True)
class Scenario:
    """Three normal covariates, and markers whose `slopes` are log-odds or log hazards per SD.

    `shape` is "skewed" or "lognormal" for a marker whose logarithm has the slope and an SD of 1 or
    1.5; "U" for one whose square has the slope; "rare" for a category that the `carriers` have;
    "eGFR" for a formula of the first two covariates, which are then age and creatinine; and
    "replacing" for a new model that also drops a covariate. `straight` sets shape="linear".
    """

    patients: int
    rate: float
    slopes: tuple[float, ...]
    kind: str = "binary"
    shape: str = "normal"
    method: str | None = None
    correlation: float = 0.0
    carriers: float = 0.04
    validated: bool = False
    straight: bool = False

    @property
    def markers(self) -> list[str]:
        return [f"marker{i + 1}" for i in range(len(self.slopes))]

    @property
    def noise(self) -> bool:
        return not any(self.slopes)

    def __str__(self) -> str:
        marker = "noise" if self.noise else "slope " + "/".join(f"{s:g}" for s in self.slopes)
        details = [
            {"follow_up": "follow-up", "multicategory": "three classes"}.get(self.kind),
            {
                "normal": None,
                "rare": f"{self.carriers:.0%} carry it",
                "replacing": "non-nested",
                "U": "U-shaped",
            }.get(self.shape, self.shape),
            self.method,
            "correlated" if self.correlation else None,
            "validation data" if self.validated else None,
            "straight lines" if self.straight else None,
        ]
        parts = [f"n {self.patients:,}", f"{self.rate:.0%}", f"{len(self.slopes)} added", marker]
        return ", ".join([*parts, *filter(None, details)])

    def draw(self, rng: np.random.Generator, patients: int, censored: bool = True) -> pd.DataFrame:
        x, linear = self._covariates(rng, patients)
        frame = pd.DataFrame(x, columns=["x1", "x2", "x3", *self.markers])
        linear += _intercept(self)
        if self.kind == "binary":
            return frame.assign(y=(rng.random(patients) < expit(linear)).astype(int))
        if self.kind == "multicategory":
            chances = softmax([0 * linear, linear, linear / 2 - 0.6 * x[:, 0]], axis=0)
            return frame.assign(y=(rng.random(patients) > chances.cumsum(axis=0)[:2]).sum(axis=0))
        time = rng.exponential(np.exp(-linear))
        leaves = np.minimum(rng.exponential(2.0, patients), 1.5) if censored else np.inf
        return frame.assign(y=(time <= leaves).astype(int), time=np.minimum(time, leaves))

    def compare(self, frame: pd.DataFrame, **options) -> Result:
        old = ["x1", "x2", "x3"]
        new = [*(old[:2] if self.shape == "replacing" else old), *self.markers]
        if self.kind == "follow_up":
            options |= {"time": "time", "horizon": 1}
        if self.straight:
            options["shape"] = "linear"
        if self.validated:
            options["validation"] = self.draw(np.random.default_rng(options["seed"]), len(frame))
        several = self.kind == "multicategory"
        return compare(
            frame, "y", None, old, new, method=self.method, multicategory=several, **options
        )

    def in_new_patients(self, result: Result) -> tuple[Prediction, ...]:
        """The fitted models' forecasts for fresh, uncensored patients."""
        columns, outcome = _fresh(self)
        log_odds = [
            result.outcome.log_odds(model.linear_predictor(model.design.encode(columns)))
            for model in result.models.values()
        ]
        return outcome.predictions(outcome.all_patients, *log_odds)

    def true_gains(self, result: Result, keys: list[str]) -> dict[str, float]:
        found = evaluate([result.indices[key].index for key in keys], *self.in_new_patients(result))
        return {key: found[key].item() for key in keys}

    def _covariates(self, rng: np.random.Generator, patients: int) -> tuple[np.ndarray, np.ndarray]:
        x = rng.normal(size=(patients, 3 + len(self.slopes))) * np.sqrt(1 - self.correlation)
        x += rng.normal(size=(patients, 1)) * np.sqrt(self.correlation)
        if self.shape == "rare":
            x[:, 3] = x[:, 3] > ndtri(1 - self.carriers)
        linear = x @ [*OLD_SLOPES, *self.slopes]
        if self.shape == "U":
            linear += self.slopes[0] * (x[:, 3] ** 2 - x[:, 3])
        elif self.shape in ("skewed", "lognormal"):
            x[:, 3] = np.exp(x[:, 3] * (1.5 if self.shape == "lognormal" else 1))
        elif self.shape == "eGFR":  # the CKD-EPI equation of 2021, for men
            x[:, 0], x[:, 1] = 65 + 11 * x[:, 0], np.exp(0.1 + 0.4 * x[:, 1])
            relative = x[:, 1] / 0.9
            x[:, 3] = 142 * relative ** np.where(relative < 1, -0.302, -1.2) * 0.9938 ** x[:, 0]
        return x, linear


@cache
def _intercept(scenario: Scenario) -> float:
    linear = scenario._covariates(np.random.default_rng(0), 20_000)[1]
    link = (lambda x: -np.expm1(-np.exp(x))) if scenario.kind == "follow_up" else expit
    return brentq(lambda shift: link(linear + shift).mean() - scenario.rate, -15, 5)


@cache
def _fresh(scenario: Scenario):
    frame = scenario.draw(np.random.default_rng(1), FRESH_PATIENTS, censored=False)
    observed = (frame.time <= 1 if scenario.kind == "follow_up" else frame.y).to_numpy(int)
    several = scenario.kind == "multicategory"
    outcome = Multicategory(("0", "1", "2"), observed) if several else Binary(("0", "1"), observed)
    return plain_columns({name: frame[name].to_numpy() for name in frame}), outcome


NOISE = (0.0, 0.0, 0.0, 0.0)

TUNING = (
    Scenario(120, 0.25, NOISE),
    Scenario(300, 0.25, (0,)),
    Scenario(300, 0.25, (0.7,)),
    Scenario(400, 0.05, (0,)),
    Scenario(400, 0.05, (0.7,)),
    Scenario(300, 0.3, (0,), "follow_up"),
    Scenario(300, 0.3, (0.6,), "follow_up"),
)
"""These are among the scenarios on which the interval's recipe was chosen, with other seeds."""

HELD_OUT = (
    Scenario(200, 0.15, (0, 0), method="ml"),
    Scenario(200, 0.4, (0.5,), method="firth", correlation=0.4),
    Scenario(600, 0.1, (0.6, 0.4, 0.2, 0), correlation=0.3),
    Scenario(1500, 0.25, (1.2,)),
    Scenario(800, 0.15, (0.4,), shape="skewed"),
    Scenario(500, 0.2, (0,), shape="rare"),
    Scenario(500, 0.15, (0.2, 0.2), shape="replacing", correlation=0.3),
    Scenario(400, 0.2, (0.3, 0, 0), "follow_up", correlation=0.2),
    Scenario(400, 0.3, (0.4, 0), "multicategory", correlation=0.2),
)
"""These were first run after the recipe was fixed."""

SHAPES = (
    Scenario(2000, 0.2, (0,), shape="eGFR"),
    Scenario(500, 0.2, (0.7,), shape="lognormal"),
    Scenario(1500, 0.2, (0.45,), shape="U"),
    Scenario(700, 0.3, (0.4,)),
    Scenario(700, 0.3, (0.4,), straight=True),
)
"""Where straight lines mislead, and what a bend costs where they do not."""

RARE = (
    Scenario(1000, 0.01, (0,), shape="rare", carriers=0.01),
    Scenario(1000, 0.03, (0,), shape="rare", carriers=0.1),
)
"""A noise marker that few patients carry, with few events."""
