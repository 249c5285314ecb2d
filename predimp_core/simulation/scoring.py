"""Fit and score the two models of a scenario in each data set of a batch."""

import numpy as np
from scipy.special import logit

from predimp_core.arrays import Array, precision
from predimp_core.indices.attack import CLIP
from predimp_core.indices.auc import DELTA_AUC
from predimp_core.indices.catalogue import catalogue
from predimp_core.indices.index import Index, evaluate
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.simulation.fits import fit_ml
from predimp_core.simulation.population import DataSets, Population
from predimp_core.simulation.scenarios import SimulationSettings

INDICES = catalogue()
FLIPPED_AUC = Index(
    key="flipped_double_delta_auc",
    label="2 × ΔAUC, flipped",
    meaning="Twice ΔAUC, each AUC being turned into 1 − AUC where the non-events' median risk is "
    "the higher one, as R's pROC does by default. It is the form in the published tables.",
)
KEYS = (*(index.key for index in INDICES), FLIPPED_AUC.key)

_OLD_TERMS = 2
# The others only compare risks, which is cheap in double precision. Single precision would tie
# the risks of a model whose slope is near zero.
_SMOOTH = [index for index in INDICES if index.measure and index is not DELTA_AUC]
_STEPPED = [index for index in INDICES if index not in _SMOOTH]
_SMOOTH_ROWS = [KEYS.index(index.key) for index in _SMOOTH if not index.part_of]
_SURE_OF_SIGN = 2e-6  # a smaller gain is computed again in double precision


def score(
    design: SimulationSettings, population: Population, data: DataSets
) -> tuple[Array, Array]:
    """The value (keys, batch) of each of `KEYS`, and which data sets are separated."""
    values, separated = _score_once(design, population, data, quick=True)
    smooth = np.abs(values[_SMOOTH_ROWS])
    doubtful = np.flatnonzero(~((smooth > _SURE_OF_SIGN) & np.isfinite(smooth)).all(axis=0))
    if len(doubtful):
        values[:, doubtful] = _score_once(design, population, data.take(doubtful), quick=False)[0]
    return values, separated


def _score_once(
    design: SimulationSettings, population: Population, data: DataSets, quick: bool
) -> tuple[Array, Array]:
    truth, dtype, precise = population.coefficients, precision(quick), data.precise()
    fits = fit_ml(data, truth[:_OLD_TERMS], quick=quick)
    old = precise.log_odds(fits.coefficients)
    if design.scenario.new_terms is None:
        above = np.round(precise.log_odds(truth) - logit(design.event_rate), 9)
        new = np.sign(above) * logit(1 - CLIP)
    else:
        fits = fit_ml(data, truth[: design.scenario.new_terms], quick=quick)
        new = precise.log_odds(fits.coefficients)
    # Under weights in single precision Power-IDI is read from a table, too coarse for its sign.
    sample = WeightedSample.of_events(data.event)
    rounded = [RiskPrediction(sample, log_odds.astype(dtype)) for log_odds in (old, new)]
    values = evaluate(_SMOOTH, *rounded)
    values |= evaluate(_STEPPED, RiskPrediction(sample, old), RiskPrediction(sample, new))
    before, after = (
        np.where(_looks_reversed(prediction), 1 - area, area)
        for prediction, area in zip(
            rounded, (values["delta_auc/old"], values["delta_auc/new"]), strict=True
        )
    )
    values[FLIPPED_AUC.key] = 2 * (after - before)
    return np.array([values[key] for key in KEYS]), fits.separated


def _looks_reversed(prediction: RiskPrediction) -> Array:
    """Whether the non-events' median risk is above the events'."""
    sample = prediction.sample
    # Risks are at most 1, so adding 2 sends the other class to the end.
    ordered = np.sort(prediction.risk()[:, None] + np.float32(2) * ~sample.member)
    count = sample.class_total.astype(int)[..., None]
    middle = np.take_along_axis(ordered, (count - [1, 0]) // 2, axis=-1)
    nonevents, events = middle.mean(axis=-1).T
    return nonevents > events
