"""Fit 2 x 2 tables with the package's own methods: a table is four weighted patients."""

import numpy as np

from predimp_core.arrays import Array
from predimp_core.models.methods import Request, Tau
from predimp_core.models.mixed_precision import FIRTH
from predimp_core.outcomes.binary import Binary


def table_request(groups: int = 2, tau: Tau = FIRTH, penalty: float | None = None) -> Request:
    """For counts in the order: group A's non-events and events, then group B's.

    The coefficients are group B's log-odds and the log odds ratio of A to B. With one group there
    are two counts, and its log-odds alone.
    """
    outcome = Binary(("No event", "Event"), np.tile([0, 1], groups))
    matrix = np.repeat(group_rows(groups), 2, axis=0)
    return Request(outcome, matrix, np.arange(groups) > 0, tau, penalty, counted=True)


def group_rows(groups: int) -> Array:
    """Each group's row of the design."""
    return np.array([[1.0, 1.0], [1.0, 0.0]])[:groups, :groups]


def is_separated(tables: Array) -> Array:
    """Of tables (..., groups, 2): exactly when a cell is empty."""
    return tables.min(axis=(-2, -1)) == 0
