"""What markers of pure noise do to the indices, and to DeLong's test."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from predimp_core.arrays import Array
from predimp_core.comparison.result import Result
from predimp_core.indices.auc import DELTA_AUC, delong_test
from predimp_core.indices.idi import IDI
from predimp_core.indices.index import evaluate
from predimp_core.indices.losses import LOG_LOSS, ODDS_IDI
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.lessons.simulated_study import marker_population, simulated_study
from predimp_core.lessons.sweep import gain_text
from predimp_core.resampling.tasks import Progress, run_tasks
from predimp_core.simulation.fits import fit_ml
from predimp_core.simulation.population import (
    DataSets,
    Population,
    exact_sample,
    for_both_outcomes,
    normal_grid,
)
from predimp_core.text.rounding import percent_text, significant

STUDIES = 600
RESAMPLES = 400
LEVEL = 0.05
SMOOTH_INDICES = (ODDS_IDI, LOG_LOSS, IDI[0])

_BATCH = 100


def one_study(patients: int, markers: int, seed: int, progress: Progress | None = None) -> Result:
    return simulated_study([0.0] * markers, patients, RESAMPLES, seed, progress)


def one_study_sentence(result: Result) -> str:
    odds = result.indices[ODDS_IDI.key]
    corrected = "is too unstable to correct"
    if np.isfinite(odds.estimate):
        corrected = f"becomes {gain_text(odds.estimate)} once corrected for optimism"
    ending = result.conclusion.headline
    if result.verdict in ("informative", "improved"):
        ending = (
            f"Even the verdict is fooled here: “{ending}” It is a false alarm, which a valid test "
            "raises in about 1 study in 20: draw other patients."
        )
    return (
        f"On the {result.n:,} patients that the models were fitted to, pure noise scores an "
        f"odds-IDI of {gain_text(odds.apparent)}, which {corrected}. {ending}"
    )


@dataclass(frozen=True)
class NullStudies:
    """Many studies in which the markers are noise, fitted by maximum likelihood.

    `values` holds an array (studies,) for each name: an index's key for its apparent value,
    "key/population" for its value in new patients, "delong_se", "delong_p" and "ratio_p".
    """

    values: dict[str, Array]

    @classmethod
    def run(
        cls, patients: int, markers: int, seed: int, progress: Progress | None = None
    ) -> "NullStudies":
        shared = marker_population([0.0] * markers), patients, seed
        numbers = range(STUDIES // _BATCH)
        batches: list[dict[str, Array]] = run_tasks(_run_batch, shared, numbers, progress=progress)
        return cls({key: np.concatenate([each[key] for each in batches]) for key in batches[0]})

    @property
    def count(self) -> int:
        return len(self.values["separated"])

    @property
    def delong_se(self) -> float:
        """The typical standard error that DeLong's method gives to ΔAUC."""
        return float(np.sqrt(np.mean(self.values["delong_se"] ** 2)))

    @property
    def optimism_sentence(self) -> str:
        apparent, true = self.values[ODDS_IDI.key], self.values[f"{ODDS_IDI.key}/population"]
        return (
            f"Odds-IDI is positive in {percent_text(np.mean(apparent > 0))} of {self.count} "
            f"studies of noise when scored on the fitting data (median "
            f"{gain_text(np.median(apparent))}), but in {percent_text(np.mean(true > 0))} when "
            f"scored on new patients (median {gain_text(np.median(true))}).{self._irregular}"
        )

    @property
    def delong_sentence(self) -> str:
        delta = self.values[DELTA_AUC.key]
        delong, ratio = (np.mean(self.values[p] < LEVEL) for p in ("delong_p", "ratio_p"))
        return (
            f"ΔAUC is positive in {percent_text(np.mean(delta > 0))} of {self.count} studies of "
            f"noise (mean {significant(delta.mean(), 2)}), where DeLong's curve expects half. A "
            f"valid test would reject in {LEVEL:.0%}: DeLong's does in {percent_text(delong)}, "
            f"the likelihood-ratio test in {percent_text(ratio)}.{self._irregular}"
        )

    @property
    def _irregular(self) -> str:
        findings = {
            "Separated, and so fitted by Firth's method": int(self.values["separated"].sum()),
            "Left out for having one outcome only": STUDIES - self.count,
        }
        return "".join(f" {finding}: {count}." for finding, count in findings.items() if count)


def _run_batch(shared: tuple[Population, int, int], batch: int) -> dict[str, Array]:
    population, patients, seed = shared
    data = population.draw(_BATCH, patients, np.random.default_rng([seed, batch]))
    data = data.with_both_outcomes()
    truth = population.coefficients
    fits = [fit_ml(data, start, quick=True) for start in (truth[:2], truth)]
    old, new = (each.coefficients for each in fits)
    values = _apparent(data.precise(), old, new)
    for key, value in _in_population(truth, old, new).items():
        values[f"{key}/population"] = value
    return values | {"separated": fits[1].separated}


def _apparent(data: DataSets, old: Array, new: Array) -> dict[str, Array]:
    log_odds = data.log_odds(old), data.log_odds(new)
    sample = WeightedSample.of_events(data.event)
    values = evaluate(
        [*SMOOTH_INDICES, DELTA_AUC], *(RiskPrediction(sample, each) for each in log_odds)
    )
    tests = [
        delong_test(RiskPrediction(study, before), RiskPrediction(study, after))
        for study, before, after in zip(
            map(WeightedSample.of_events, data.event), *log_odds, strict=True
        )
    ]
    chisq = 2 * data.event.shape[1] * np.maximum(values[LOG_LOSS.key], 0)
    return values | {
        "delong_se": np.array([test.se_delta for test in tests]),
        "delong_p": np.array([test.p for test in tests]),
        "ratio_p": chdtrc(new.shape[1] - old.shape[1], chisq),
    }


def _in_population(truth: Array, old: Array, new: Array) -> dict[str, Array]:
    """However many they are, the markers add one normal variable to the new model's log-odds."""
    (factor, factor_weight), (noise, noise_weight) = normal_grid(21), normal_grid(13)
    grid = np.stack(np.broadcast_arrays(1.0, factor[:, None], noise)).reshape(3, -1)
    sample = exact_sample(truth[:2] @ grid[:2], np.outer(factor_weight, noise_weight).ravel())
    pooled = np.column_stack([new[:, :2], np.linalg.norm(new[:, 2:], axis=1)])
    before, after = (
        RiskPrediction(sample, for_both_outcomes(each)) for each in (old @ grid[:2], pooled @ grid)
    )
    return evaluate(SMOOTH_INDICES, before, after)
