"""The scenarios of the simulation study, and its settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from predimp_core.errors import PredimpError
from predimp_core.simulation.population import Population
from predimp_core.text.phrases import named, quoted

SLOPES = (0.05, 0.05, 0.05)
EVENT_RATE = 0.5
VARIANCE = 2.0

MIN_PATIENTS, MAX_PATIENTS = 10, 200_000
MAX_DATASETS = 1_000_000
MAX_SIMULATED_PATIENTS = 2_000_000_000
MAX_SLOPE = 5


@dataclass(frozen=True)
class Scenario:
    """`summary` says what the new model does; `new_terms` counts its coefficients, if fitted."""

    key: str
    label: str
    summary: str
    new_terms: int | None


SCENARIOS = {
    scenario.key: scenario
    for scenario in (
        Scenario("A", "A", "adds the second covariate", 3),
        Scenario("A_prime", "A′", "adds both other covariates", 4),
        Scenario("B", "B", "says only 0 or 1", None),
    )
}


@dataclass(frozen=True)
class SimulationSettings:
    """Build it with `SimulationSettings.of`, which reports a fault as a `PredimpError`."""

    scenario: Scenario
    n: int
    datasets: int
    seed: int
    slopes: tuple[float, ...]
    event_rate: float
    variance: float

    @classmethod
    def of(
        cls,
        scenario: str,
        n: int,
        datasets: int,
        seed: int,
        slopes: float | Sequence[float],
        event_rate: float,
        variance: float,
    ) -> Self:
        key = str(scenario).capitalize().replace("'", "_prime").replace("′", "_prime")
        if key not in SCENARIOS:
            raise PredimpError(
                f"There is no scenario {quoted(str(scenario))}. "
                f"Choose {named([*SCENARIOS], last='or')}."
            )
        given = np.ravel(np.array(slopes, object)).tolist()
        if len(given) not in (1, len(SLOPES)):
            raise PredimpError(
                f'"slopes" has {len(given)} values. Give one for each of the three covariates, '
                "or one for all."
            )
        design = cls(
            SCENARIOS[key],
            _whole("n", n, MIN_PATIENTS, MAX_PATIENTS),
            _whole("datasets", datasets, 1, MAX_DATASETS),
            _whole("seed", seed, 0, 2**64 - 1),
            tuple(_number("slopes", slope, -MAX_SLOPE, MAX_SLOPE) for slope in (given * 3)[:3]),
            _number("event_rate", event_rate, 0.001, 0.999),
            _number("variance", variance, 0.01, 10),
        )
        if design.n * design.datasets > MAX_SIMULATED_PATIENTS:
            raise PredimpError(
                f"{design.datasets:,} data sets of {design.n:,} patients exceed the limit of "
                f"{MAX_SIMULATED_PATIENTS:,} patients in all. Use at most "
                f"{MAX_SIMULATED_PATIENTS // design.n:,} data sets."
            )
        return design

    def population(self) -> Population:
        return Population.of(np.sqrt(self.variance) * np.array(self.slopes), self.event_rate)


def _number(name: str, value: Any, least: float, most: float, kind: str = "a number") -> float:
    if isinstance(value, bool) or not (isinstance(value, Real) and least <= float(value) <= most):
        raise PredimpError(
            f"The setting {quoted(name)} cannot be {quoted(str(value))}: it should be {kind} "
            f"from {least:,} to {most:,}."
        )
    return float(value)


def _whole(name: str, value: Any, least: int, most: int) -> int:
    if not _number(name, value, least, most, "a whole number").is_integer():
        raise PredimpError(f"The setting {quoted(name)} should be a whole number, not {value}.")
    return int(value)
