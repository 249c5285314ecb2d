"""Signs that a column of supplied risks holds something else, or was fitted to these patients."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit

from predimp_core.arrays import Array
from predimp_core.comparison.dataset import Dataset
from predimp_core.comparison.ready_made import as_scores, said_to_be_percent, scale_of
from predimp_core.comparison.settings import Settings
from predimp_core.data.column import Column
from predimp_core.data.names import names_a_risk, names_survival
from predimp_core.data.options import Needs
from predimp_core.design.supplied import SuppliedRisk, as_risks, certainty
from predimp_core.errors import Caution, Remedy
from predimp_core.models.basis import Basis
from predimp_core.outcomes.outcome import Outcome
from predimp_core.text.phrases import named, number_text, quoted
from predimp_core.text.rounding import percent

# By the number of parameters, the chi-square that risks from elsewhere fall under 1 time in 500.
_TOO_EXACT = {1: 6e-6, 2: 4e-3}
_HIGH_AUC, _PERFECT_AUC, _FEWEST = 0.8, 0.99, 10
_CLEARLY = 2  # standard errors


def risk_cautions(dataset: Dataset, settings: Settings) -> Iterator[Caution]:
    """Each kind of finding once, for all the columns that it concerns."""
    names = filter(None, [settings.old_risk, settings.new_risk])
    outcome, scales = dataset.outcome, {}
    points, survival, fitted, sharp = [], [], [], []
    for column in (
        dataset.patients.columns[name] for name in names if name not in settings.confirmed
    ):
        scale = scales[column.name] = scale_of(column, settings)
        if scale == "points":
            continue
        risk = as_risks(column.values, scale)
        if column.name not in settings.risk_scale and _may_be_points(column, scale, outcome):
            points.append(column)
        elif not scale.startswith("survival") and _may_be_survival(column.name, risk, outcome):
            survival.append(column.name)
        elif _too_good(risk, outcome):
            sharp.append(column.name)
        elif settings.ready_made and _fits_too_well(risk, outcome):
            fitted.append(column.name)
    if points:
        yield _about_points(points, outcome, settings)
    if survival:
        changes = {
            n: "survival_percent" if certainty(scales[n]) == 100 else "survival" for n in survival
        }
        yield Caution(
            f"In {named(survival)}, the patients who had the event got the lower values. These may "
            "be chances of survival, and not risks of the event.",
            (
                Remedy("They are chances of survival", {"risk_scale": changes}),
                Remedy("They are risks of the event", {"confirmed": survival}),
            ),
            withholds_verdict=True,
        )
    if sharp:
        yield Caution(
            f"The risks in {named(sharp)} tell the outcomes apart almost perfectly, or far better "
            "than risks of their size should. A forest or another flexible model does that for "
            "the patients it was trained on, whatever it can do for new ones. Use its "
            f"cross-validated or out-of-bag predictions instead.{_about_learners(outcome)}",
            (Remedy("They were made without these patients' outcomes", {"confirmed": sharp}),),
            withholds_verdict=True,
        )
    if fitted:
        yield Caution(
            f"The risks in {named(fitted)} are calibrated almost exactly, as only those of a model "
            "fitted to these same patients are. Such risks flatter the larger model, even if its "
            "marker is noise. Give each model's covariates instead, so that the fitting is "
            "repeated and its optimism removed.",
            (Remedy("They were fitted to other patients", {"confirmed": fitted}),),
            withholds_verdict=True,
        )


def _about_learners(outcome: Outcome) -> str:
    """It is no remedy of one click, as only the user knows which columns the model saw."""
    if Needs.LEARNERS not in outcome.offers:
        return ""
    return (
        ' Or give the covariates in place of the risks, with "new_learner" (under Fitting method), '
        "and predimp will fit and cross-validate boosting or a forest."
    )


def _about_points(columns: list[Column], outcome: Outcome, settings: Settings) -> Caution:
    first, names = columns[0], [column.name for column in columns]
    span = " to ".join(
        number_text(float(f"{end:.3g}")) for end in (first.values.min(), first.values.max())
    )
    return Caution(
        f"{named(names)} may hold points or hazard ratios, and not risks. {quoted(first.name)} "
        f"runs from {span}; as percentages, that is a mean risk of "
        f"{percent(_mean(first.values, outcome) / 100)}, where {percent(_rate(outcome))} had the "
        "event.",
        (
            as_scores(settings),
            Remedy("They are percentages", {"risk_scale": dict.fromkeys(names, "percent")}),
        ),
        withholds_verdict=True,
    )


def _mean(values: Array, outcome: Outcome) -> float:
    return float(np.average(values, weights=outcome.weights(outcome.all_patients)[0]))


def _rate(outcome: Outcome) -> float:
    return _mean(outcome.classes, outcome)


def _may_be_points(column: Column, scale: str, outcome: Outcome) -> bool:
    if scale != "percent" or said_to_be_percent(column):
        return False
    if (column.values % 0.5 == 0).all() and not names_a_risk(column.name):
        return True
    return not 1 / 2.5 < _mean(column.values, outcome) / 100 / _rate(outcome) < 2.5


def _may_be_survival(name: str, risk: Array, outcome: Outcome) -> bool:
    scored, event = risk[outcome.known], outcome.classes[outcome.known]
    if not np.ptp(scored):
        return False
    z = np.corrcoef(scored, event)[0, 1] * np.sqrt(len(scored))
    mean, rate = _mean(risk, outcome), _rate(outcome)
    mirrored = abs(1 - mean - rate) < abs(mean - rate) - 0.1
    return bool(z < (0 if mirrored or names_survival(name) else -2.5))


def _too_good(risk: Array, outcome: Outcome) -> bool:
    """A near-perfect AUC, or a high one with a clearly steep calibration slope."""
    event = outcome.classes[outcome.known] == 1
    log_odds = logit(risk[outcome.known].clip(1e-3, 1 - 1e-3))
    cases, others = int(event.sum()), int((~event).sum())
    if min(cases, others) < _FEWEST:
        return False
    auc = (pd.Series(log_odds).rank().to_numpy()[event].mean() - (cases + 1) / 2) / others
    if not _HIGH_AUC < auc < _PERFECT_AUC:
        return bool(auc >= _PERFECT_AUC)
    # A score test, with the intercept fitted. Even out of bag, a forest's slope reaches 2.5.
    steep = (1.5 if auc > 0.95 else 2.5) * log_odds
    fitted = expit(steep + brentq(lambda shift: expit(steep + shift).sum() - cases, -30, 30))
    variance = fitted * (1 - fitted)
    centred = log_odds - np.average(log_odds, weights=variance)
    return bool(centred @ (event - fitted) > _CLEARLY * np.sqrt(variance @ centred**2))


def _fits_too_well(risk: Array, outcome: Outcome) -> bool:
    """The score test of a calibration slope of 1, and of an intercept of 0 if there is one."""
    risk = risk.clip(1e-9, 1 - 1e-9)
    if np.ptp(logit(risk)) < 1e-6:
        return False
    link = SuppliedRisk("proportion", Needs.FOLLOW_UP in outcome.offers)
    linear = link.linear(Column.of("risk", risk))
    family = outcome.likelihood(Basis.of_columns(np.array([np.ones(len(risk)), linear])))
    found = family.evaluate(np.array([[0.0, 1.0]])[:, -family.size :])
    score, information = found.score[0], found.information()[0]
    if score @ np.linalg.pinv(information) @ score < _TOO_EXACT[family.size]:
        return True
    # A penalised fit has a slope above 1, but still gets the mean risk exactly right.
    return bool(outcome.has_intercept and score[0] ** 2 / information[0, 0] < _TOO_EXACT[1] / 10)
