"""Which index rewards the true risks? Everything here is a sum over a population, not a sample."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from predimp_core.arrays import Array
from predimp_core.indices.auc import DELTA_AUC
from predimp_core.indices.idi import IDI
from predimp_core.indices.index import evaluate
from predimp_core.indices.losses import (
    BRIER,
    LOG_LOSS,
    ODDS_IDI,
    brier_score,
    log_loss,
    odds_loss,
    patient_odds_loss,
)
from predimp_core.indices.nri import NRI_CONTINUOUS, NRI_EVENT_RATE
from predimp_core.indices.power import power_idi
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.lessons.sweep import NO_CHANGE, Sweep, gain_text
from predimp_core.simulation.population import (
    Population,
    exact_sample,
    for_both_outcomes,
    normal_grid,
)
from predimp_core.text.phrases import listed
from predimp_core.text.rounding import fixed, percent_text, significant

EVENT_RATE = 0.3
TRUE_SLOPE = 1.2
SLOPES = np.linspace(0.2, 3, 57)
SHIFTS = np.linspace(-1.5, 1.5, 61)
BETAS = np.linspace(0.01, 0.99, 50)
MULTIPLES = np.linspace(0.2, 3, 281)
SIGNALS = np.linspace(0, 3, 31)

_POINTS = 1001
_INDICES = (
    *(ODDS_IDI, LOG_LOSS, BRIER, power_idi(0.3)),
    *(DELTA_AUC, NRI_EVENT_RATE[0], IDI[0], NRI_CONTINUOUS[0]),
)


def true_prediction(signal: float = TRUE_SLOPE) -> RiskPrediction:
    """The true risks of a population whose one covariate has this log odds ratio per SD."""
    values, weight = normal_grid(_POINTS)
    log_odds = Population.of([signal], EVENT_RATE).coefficients[0] + signal * values[None]
    return RiskPrediction(exact_sample(log_odds, weight), for_both_outcomes(log_odds))


def distorted(truth: RiskPrediction, slope: float | Array, shift: float | Array) -> RiskPrediction:
    """Log-odds stretched about those of the event rate and then shifted, for each pair given."""
    centre = logit(EVENT_RATE)
    slopes, shifts = np.reshape(slope, (-1, 1)), np.reshape(shift, (-1, 1))
    return RiskPrediction(truth.sample, centre + slopes * (truth.log_odds - centre) + shifts)


@dataclass(frozen=True)
class Peaks:
    """Each index of a distorted model against the true one, along the slope or the intercept."""

    sweep: Sweep
    along: str
    truth: float
    position: float
    here: dict[str, float]

    @classmethod
    def of(cls, slope: float, shift: float, along_slope: bool) -> "Peaks":
        truth = true_prediction()
        others = (SLOPES, shift) if along_slope else (slope, SHIFTS)
        values = evaluate(_INDICES, truth, distorted(truth, *others))
        found = evaluate(_INDICES, truth, distorted(truth, slope, shift))
        here = {index.key: found[index.key].item() for index in _INDICES}
        if along_slope:
            return cls(Sweep(_INDICES, SLOPES, values), "slope", 1, slope, here)
        return cls(Sweep(_INDICES, SHIFTS, values), "intercept shift", 0, shift, here)

    @property
    def sentence(self) -> str:
        if all(abs(gain) < NO_CHANGE for gain in self.here.values()):
            return "This is the true model, so every index is 0. Move a slider to distort it."
        groups: dict[int, list[str]] = {1: [], 0: [], -1: []}
        for index in _INDICES:
            gain = self.here[index.key]
            side = int(gain > NO_CHANGE) - int(gain < -NO_CHANGE)
            groups[side].append(index.label + (f" ({gain_text(gain)})" if side > 0 else ""))
        openings = {1: "Preferring the wrong risks", 0: "Blind", -1: "Preferring the truth"}
        parts = [
            f"{openings[side]}: {listed(names, 8)}." for side, names in groups.items() if names
        ]
        return " ".join([*parts, self._where])

    @property
    def _where(self) -> str:
        def peak(key: str) -> str:
            best = self.sweep.values[key].argmax()
            edge = best in (0, len(self.sweep.positions) - 1)
            return fixed(self.sweep.positions[best], 2) + (" or beyond" if edge else "")

        return (
            f"Odds-IDI is highest at the {self.along} {peak(ODDS_IDI.key)}, "
            f"IDI at {peak(IDI[0].key)}."
        )


@dataclass(frozen=True)
class PowerLimits:
    """Power-IDI of a distorted model against the true one: at `BETAS`, and at `SLOPES`."""

    beta: float
    slope: float
    here: float
    by_beta: Array
    by_slope: Array
    near_zero: float
    near_one: float

    @classmethod
    def of(cls, slope: float, shift: float, beta: float) -> "PowerLimits":
        truth = true_prediction()
        model, chosen = distorted(truth, slope, shift), power_idi(beta)
        every = [power_idi(each) for each in BETAS]
        values = evaluate([chosen, NRI_EVENT_RATE[0], *every], truth, model)
        # As beta nears 0, each class's mean log r is left: a log loss with the classes balanced.
        sample = truth.sample
        balanced = WeightedSample(sample.member, sample.weight / (sample.share @ sample.member))
        before, after = (
            log_loss(RiskPrediction(balanced, each.log_odds - logit(EVENT_RATE))).item()
            for each in (truth, model)
        )
        return cls(
            beta,
            slope,
            values[chosen.key].item(),
            np.concatenate([values[index.key] for index in every]),
            evaluate([chosen], truth, distorted(truth, SLOPES, shift))[chosen.key],
            2 * (before - after),
            values[NRI_EVENT_RATE[0].key].item(),
        )

    @property
    def sentence(self) -> str:
        return (
            f"At β = {self.beta:g}, Power-IDI gives the distorted model {gain_text(self.here)} "
            f"against the truth. Towards β = 0 it becomes a log-likelihood gain "
            f"({gain_text(self.near_zero)}); towards β = 1 it becomes the NRI at the event rate "
            f"({gain_text(self.near_one)}), which sees only who crosses that one threshold."
        )


@dataclass(frozen=True)
class Exponent:
    """The mean of (odds of what happened)^exponent, for `MULTIPLES` of the true log-odds."""

    exponent: float
    loss: Array
    proper_loss: Array

    @classmethod
    def of(cls, exponent: float) -> "Exponent":
        truth = true_prediction()
        models = RiskPrediction(truth.sample, MULTIPLES[:, None] * truth.log_odds)
        loss = truth.sample.mean(patient_odds_loss(models) ** (-2 * exponent))
        return cls(exponent, loss, odds_loss(models))

    @property
    def best(self) -> float:
        return round(float(MULTIPLES[self.loss.argmin()]), 2)

    @property
    def sentence(self) -> str:
        found = (
            f"With the exponent {fixed(self.exponent, 2)}, the loss is least at "
            f"{self.best:.2f} times the true log-odds"
        )
        if self.best == 1:
            return f"{found}: the truth wins. Try any other exponent."
        fault = "over-confident" if self.best > 1 else "timid"
        return f"{found}, so it rewards {fault} models. Only −½ lets the truth win."


@dataclass(frozen=True)
class Reference:
    """The odds loss of the true and of a distorted model, at `SIGNALS` and at the usual one."""

    true_loss: Array
    distorted_loss: Array
    true_here: float
    distorted_here: float

    @classmethod
    def of(cls, slope: float, shift: float) -> "Reference":
        true_loss, distorted_loss = np.transpose(
            [
                [odds_loss(truth).item(), odds_loss(distorted(truth, slope, shift)).item()]
                for truth in map(true_prediction, [*SIGNALS, TRUE_SLOPE])
            ]
        )
        return cls(true_loss[:-1], distorted_loss[:-1], true_loss[-1], distorted_loss[-1])

    @property
    def sentence(self) -> str:
        side = "worse" if self.distorted_here > 1 else "better"
        return (
            f"A coin toss has an odds loss of 1, and the true risks never have more: here "
            f"{self.true_here:.3f}. The distorted model has {self.distorted_here:.3f}, which is "
            f"{side} than a coin toss."
        )


@dataclass(frozen=True)
class PatientLosses:
    """What one patient costs under each index, as a multiple of what a coin toss costs.

    The last of `chances`, the probabilities given to what happened, is the chosen one.
    """

    chances: Array
    losses: dict[str, Array]

    @classmethod
    def of(cls, chance: float) -> "PatientLosses":
        chances = np.append(np.linspace(0.005, 0.995, 199), chance)
        patient = RiskPrediction(WeightedSample.of_events(np.ones(1)), logit(chances)[:, None])
        losses = {
            "Odds loss (AdaBoost's)": odds_loss(patient),
            "Log loss": log_loss(patient) / np.log(2),
            "Brier score": 4 * brier_score(patient),
            "IDI's straight line": 2 * (1 - patient.q()[:, 0]),
        }
        return cls(chances, losses)

    @property
    def sentence(self) -> str:
        odds, log, brier, idi = (significant(loss[-1]) for loss in self.losses.values())
        return (
            f"A model that gave {percent_text(self.chances[-1])} to what happened pays {odds} "
            f"times a coin toss's cost in odds loss, {log} times in log loss and {brier} times in "
            f"Brier score. IDI charges {idi} and never more than 2, so bluffing is cheap."
        )
