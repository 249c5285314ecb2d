"""A population made from a few guesses: a normal old score, and a normal marker."""

from math import log, sqrt
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from scipy.optimize import brentq
from scipy.special import expit, logit

from predimp_core.analysis.planning.power import Signal
from predimp_core.arrays import Array
from predimp_core.errors import PredimpError
from predimp_core.resampling.what_if import CHANGED

_SCORE, _RESIDUAL = np.linspace(-5, 5, 161), np.linspace(-5, 5, 41)
_STEEPEST = 40.0


class Guesses(BaseModel):
    """Each field is an argument of `plan`, a flag of the command and a box on the page."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    event_rate: float = Field(
        ge=0.0001, le=0.9999, description="the share with the event; with follow-up, by the horizon"
    )
    auc: float = Field(ge=0.5, le=0.99, description="the old model's AUC")
    odds_ratio: float | None = Field(
        None, ge=0.05, le=20, description="the marker's per SD, given the old model"
    )
    hazard_ratio: float | None = Field(
        None, ge=0.05, le=20, description="in its place, for an event during follow-up"
    )
    correlation: float = Field(
        0, ge=-0.999, le=0.999, description="of the marker with the old score"
    )
    terms: int = Field(3, ge=0, le=100, description="the old model's covariates")
    lost: float = Field(
        0, ge=0, le=0.8, description="with follow-up, the chance of being lost before the horizon"
    )

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if (self.odds_ratio is None) == (self.hazard_ratio is None):
            raise PredimpError('Give either "odds_ratio" or, with follow-up, "hazard_ratio".')
        if self.lost and self.hazard_ratio is None:
            raise PredimpError('"lost" is for follow-up, and so needs "hazard_ratio".')
        if self.ratio == 1:
            raise PredimpError("A marker with a ratio of 1 adds nothing, so no study can show it.")
        return self

    @classmethod
    def limits(cls, name: str) -> tuple[float, float]:
        lowest, highest = cls.model_fields[name].metadata
        return lowest.ge, highest.le

    @property
    def ratio(self) -> float:
        return self.odds_ratio or self.hazard_ratio or 1.0

    @property
    def added_slope(self) -> float:
        """That of the part of the marker which the old score does not hold."""
        return log(self.ratio) * sqrt(1 - self.correlation**2)

    @property
    def seen_rate(self) -> float:
        """The share of patients whose event is seen, if losses come at a steady rate."""
        return self.event_rate * (self.lost / -log(1 - self.lost) if self.lost else 1)

    def risk(self, linear: Array) -> Array:
        bounded = np.clip(linear, -30, 30)
        risk = -np.expm1(-np.exp(bounded)) if self.hazard_ratio else expit(bounded)
        return np.minimum(risk, 1 - 1e-12)

    def coefficients(self) -> tuple[float, float]:
        """The intercept, and the old score's slope, that give this event rate and this AUC."""

        def old_risks(intercept: float, slope: float) -> Array:
            return self._risks(intercept, slope) @ _normal(_RESIDUAL)

        def intercept(slope: float) -> float:
            def excess(at: float) -> float:
                return old_risks(at, slope) @ _normal(_SCORE) - self.event_rate

            return brentq(excess, -300, 300, xtol=1e-6)

        def auc(slope: float) -> float:
            risk = old_risks(intercept(slope), slope)
            events, others = risk * _normal(_SCORE), (1 - risk) * _normal(_SCORE)
            return events @ (others.cumsum() - others / 2) / (events.sum() * others.sum())

        slope = 0.0
        if self.auc > 0.5001:
            slope = brentq(lambda at: auc(at) - self.auc, 0, _STEEPEST, xtol=1e-4)
        return intercept(slope), slope

    def _risks(self, intercept: float, slope: float) -> Array:
        return self.risk(intercept + slope * _SCORE[:, None] + self.added_slope * _RESIDUAL)

    def signal(self) -> Signal:
        risk = self._risks(*self.coefficients())
        old_risk = (risk @ _normal(_RESIDUAL))[:, None]
        new, old = np.stack([1 - risk, risk]), np.stack([1 - old_risk, old_risk])
        share, gain = new * np.outer(_normal(_SCORE), _normal(_RESIDUAL)), np.log(new / old)
        # Losses come at a steady rate. Those who stay are weighted up, which adds to the variance.
        staying = 1 - self.lost
        hazard = -log(staying)
        weight = np.array([1 / staying, np.expm1(hazard) / hazard if hazard else 1])[:, None, None]
        mean = (share * gain).sum()
        variance = (share * weight * (gain - mean) ** 2).sum()
        switch = np.sign(np.arange(2) - 0.5)[:, None, None] * (logit(old_risk) - logit(risk))
        chance = share * np.minimum(new, old)[::-1] * switch**2
        unseen = CHANGED * (chance * weight * switch).sum() / chance.sum()
        strength, move = 4 * mean**2 / variance, min(unseen, 0) * 2 * mean / variance
        return Signal(strength, self.terms + 1, 1, move)


def _normal(grid: Array) -> Array:
    density = np.exp(-(grid**2) / 2)
    return density / density.sum()
