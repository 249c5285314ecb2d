"""Whether a few patients with extreme covariates can rule the odds loss.

The odds loss grows exponentially in the log-odds. If a skewed covariate or a stray value gives a
few patients extreme log-odds, the gain in new patients hangs on rare outcomes that the sample may
not hold, and no interval from that sample can be trusted.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from predimp_core.arrays import Array
from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.estimates import IndexValue
from predimp_core.comparison.fitting import FittedModel
from predimp_core.comparison.imputing import first_imputation
from predimp_core.comparison.study import Study
from predimp_core.comparison.verdict import deciding_index
from predimp_core.data.column import Column
from predimp_core.design.shapes import has_a_shape, normal_reach
from predimp_core.design.terms import Coding
from predimp_core.errors import Caution, Remedy
from predimp_core.indices.losses import patient_odds_loss
from predimp_core.indices.weighted_sample import WeightedSample
from predimp_core.models.profile import Z_95
from predimp_core.outcomes.outcome import Outcome
from predimp_core.resampling.experiment import Experiment
from predimp_core.text.phrases import in_rows, listed, quoted

_FEW = 5
_RESAMPLES = 1000
_CELLS = 2**22
_TOLERATED_SHIFT = 0.4  # standard errors of the log-loss gain, which is on nearly the same scale
_TOLERATED_OPTIMISM = 0.5  # beyond that of the log-loss gain, in widths of odds-IDI's interval


def instability(
    study: Study,
    models: Mapping[str, FittedModel],
    experiment: Experiment,
    indices: Mapping[str, IndexValue],
) -> Caution | None:
    """A caution that names the rows and covariates responsible, if odds-IDI is unstable.

    It is wherever a steadier index has been found to be.
    """
    odds, gain = indices["odds_idi"], deciding_index(indices)
    others = [value.index.label for value in indices.values() if value.unstable]
    if not (models and gain.upper > gain.lower):
        return None
    full_data = [model.model.coefficients for model in models.values()]
    # After a search, the resamples' coefficients belong to other terms than the reported model's.
    own_terms = experiment.plan.refits and not experiment.searches
    resampled = [
        each[:_RESAMPLES]
        for each in (experiment.resampled_coefficients() if own_terms else full_data)
    ]
    tolerated = _TOLERATED_SHIFT * (gain.upper - gain.lower) / (2 * Z_95)
    codings = {name: c for model in models.values() for name, c in model.design.codings.items()}
    (dataset, matrices), findings, remedies = first_imputation(study), [], []
    for name, coding in codings.items():
        column = dataset.patients.columns[name]
        if coding.levels or not len(rows := (extreme := _extremes(column, coding))[0]):
            continue
        if _exposure(dataset, models, resampled, name, *extreme) > tolerated:
            where = in_rows(np.sort(column.row_numbers[rows]))
            findings.append(f"{quoted(name)} ({where}; as far as {column.values[rows[0]]:g})")
            loggable = has_a_shape(column) and column.values.min() >= 0
            if loggable and coding.shift is None and not coding.form.supplied:
                remedies.append(Remedy(f"Use the logarithm of {name}", {"log": [name]}))
    excess_optimism = (odds.apparent - odds.estimate) - (gain.apparent - gain.estimate)
    if findings:
        cause = f"extreme values of {listed(findings)}. Check those values"
        cause += "; if they are right, a logarithm usually helps" if remedies else ""
    elif not others and abs(excess_optimism) <= _TOLERATED_OPTIMISM * (odds.upper - odds.lower):
        return None
    else:
        rows = _most_surprising(dataset, matrices, models, resampled)
        cause = f"outcomes that the models find nearly impossible, above all {in_rows(rows)}"
    opening = "Odds-IDI is unstable here, so only its apparent value is shown. It hangs"
    if others:
        opening = (
            f"{listed([odds.index.label, *others], 3)} are unstable here, so only their apparent "
            "values are shown. They hang"
        )
    closing = "The verdict does not rest on an unstable index."
    return Caution(f"{opening} on a few patients with {cause}. {closing}", tuple(remedies))


def _most_surprising(
    dataset: Dataset,
    matrices: Sequence[Array],
    models: Mapping[str, FittedModel],
    resampled: Sequence[Array],
) -> Array:
    """The rows whose outcome some resampled fits find least likely."""
    outcome, surprise = dataset.outcome, []
    for model, matrix, coefficients in zip(models.values(), matrices, resampled, strict=True):
        linear = model.linear_predictor(matrix, coefficients[: 1 + _CELLS // len(matrix)])
        (prediction,) = outcome.predictions(outcome.all_patients, outcome.scored_log_odds(linear))
        surprise.append(-np.quantile(prediction.log_q(), 0.1, axis=0, method="lower"))
    worst = np.argsort(-np.where(outcome.known, np.max(surprise, axis=0), 0))[:3]
    return np.sort(dataset.patients.row_numbers[worst])


def _extremes(column: Column, coding: Coding) -> tuple[Array, Array]:
    """The few rows furthest beyond a normal covariate's reach, and the nearest ordinary values."""
    values = coding.scaled(column)
    middle, reach = normal_reach(values)
    distance = np.abs(values - middle)
    rows = np.flatnonzero(distance > reach * (1 + 1e-9))  # a bound can lie exactly on it
    if not len(rows):
        return rows, rows
    rows = rows[np.argsort(-distance[rows], kind="stable")[:_FEW]]
    ordinary = np.delete(column.values, np.flatnonzero(distance > reach))
    return rows, column.values[rows].clip(ordinary.min(), ordinary.max())


def _exposure(
    dataset: Dataset,
    models: Mapping[str, FittedModel],
    resampled: Sequence[Array],
    name: str,
    rows: Array,
    ordinary: Array,
) -> float:
    """How far these rows would move odds-IDI if their risk were only that of ordinary values.

    It is the 90th percentile over the resampled fits, so it allows for an uncertain slope.
    """
    outcome = dataset.outcome
    actual = {key: column.take(rows) for key, column in dataset.patients.columns.items()}
    tamed = actual | {name: replace(actual[name], values=ordinary)}
    matrices = [
        [model.design.encode(each) for each in (actual, tamed)] for model in models.values()
    ]
    old, new = models.values()
    fuller, pair = (
        (old, matrices[0]) if len(old.coefficients) > len(new.coefficients) else (new, matrices[1])
    )
    truth = outcome.log_odds(fuller.linear_predictor(pair[1]))
    excess = []
    with np.errstate(over="ignore", invalid="ignore"):
        for model, pair, coefficients in zip(models.values(), matrices, resampled, strict=True):
            losses = [
                _expected_loss(outcome, truth, model.linear_predictor(each, coefficients))
                for each in pair
            ]
            excess.append(losses[0] - losses[1])
        shift = np.sort(np.nan_to_num(np.abs(excess[1] - excess[0]), nan=np.inf))
    return float(shift[int(0.9 * len(shift))]) / len(outcome.observed)


def _expected_loss(outcome: Outcome, truth: Array, linear: Array) -> Array:
    """The rows' total odds loss under each fit, averaged over the outcomes that `truth` gives."""
    rows, total = truth.shape[-1], np.zeros(len(linear))
    for label in range(len(outcome.labels)):
        member = np.repeat(np.eye(len(outcome.labels), dtype=bool)[:, [label]], rows, axis=1)
        sample = WeightedSample(member, np.ones(rows))
        true, fitted = (outcome.prediction(sample, x) for x in (truth, outcome.log_odds(linear)))
        total += (true.q() * patient_odds_loss(fitted)).sum(axis=-1)
    return total
