"""A patient's log-odds had they been left out of a fit that has Firth's pseudo-patients."""

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.logistic import Logistic, hat_values

_TINY = 1e-30


def unit_hat_values(family: Logistic, theta: Array) -> Array:
    """The hat value of one unit of each row's weight: p (1 - p) x'Vx."""
    return hat_values(family, theta) / np.maximum(family.weight, _TINY)


def left_out_log_odds(
    log_odds: Array, event: Array, leaving: Array, hat: Array, tau: float
) -> Array:
    """`hat` holds the unit hat values among the patients and pseudo-patients together.

    The step is taken on the scale of risks: the chance q of the patient's own outcome falls to
    (q - h) / (1 - h), where h = leaving x hat. That is exact for a table of groups, however sparse,
    where a Newton step in the log-odds is far too kind to a weak penalty. For an outlying patient
    it can pass zero, and stops at the Newton step or at what pseudo-patients alone would give.
    """
    sign = np.where(event, 1, -1).astype(log_odds.dtype)
    against = np.exp(np.clip(-sign * log_odds, -60, 60))  # the odds against the patient's outcome
    others = np.maximum(1 - leaving * hat, 1e-6)
    step = leaving * hat * (1 + against)
    pseudo_only = tau * hat * against / np.maximum(others - tau * hat, 1e-6)
    kept = np.maximum(1 - step, np.minimum(np.exp(-step / others), pseudo_only))
    return log_odds + sign * np.log(np.maximum(kept, _TINY))


def firth_left_out(family: Logistic, theta: Array, leaving: Array, tau: float) -> Array:
    """Near a patient, the pseudo-patients add 2 tau times their hat value to the information."""
    hat = unit_hat_values(family, theta)
    log_odds = family.basis.predict(theta.astype(family.weight.dtype))
    return left_out_log_odds(log_odds, family.event, leaving, hat / (1 + 2 * tau * hat), tau)
