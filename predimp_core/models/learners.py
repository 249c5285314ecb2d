"""Machine learning in place of a regression. scikit-learn is imported only when one is fitted.

The training patients are split into folds, and a member is fitted without each. The risks that
members give the patients whom they left out tune the learner and recalibrate it. A new patient gets
the members' mean score, recalibrated.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from predimp_core.arrays import Array
from predimp_core.errors import PredimpError
from predimp_core.stopping import checkpoint

INNER_FOLDS = 3
_LEAST_RISK = 0.01  # of the class's share: a forest's risk of 0 is no certainty
_PRIOR = 0.05  # the precision that keeps a recalibration finite under separation
_LEAF_SIZES = (3, 10, 30)


@dataclass(frozen=True, kw_only=True)
class Learner:
    """`wording` is for the Methods. It is tuned among its `candidates`, which are unfitted.

    One that `stops_early` is shown the left-out patients, to tell when to stop.
    """

    label: str
    wording: str
    candidates: Callable[[], list[Any]]
    stops_early: bool = False


class Scores(NamedTuple):
    """Log-odds against the first class (M - 1, rows), for the rows of the data and for others.

    A training patient's come from the member that left them out.
    """

    own: Array
    others: Array


def _boosting() -> list[Any]:
    from sklearn.ensemble import HistGradientBoostingClassifier

    shape = {"max_depth": 3, "min_samples_leaf": 10, "l2_regularization": 1.0, "max_bins": 63}
    return [HistGradientBoostingClassifier(max_iter=500, early_stopping=True, **shape)]


def _forests() -> list[Any]:
    from sklearn.ensemble import RandomForestClassifier

    return [RandomForestClassifier(60, min_samples_leaf=size) for size in _LEAF_SIZES]


LEARNERS = {
    "boosting": Learner(
        label="Gradient boosting",
        wording="gradient boosting of trees of depth 3, their number tuned by early stopping",
        candidates=_boosting,
        stops_early=True,
    ),
    "forest": Learner(
        label="Random forest",
        wording="a random forest of 60 trees, tuned among smallest leaves of 3, 10 and 30 patients",
        candidates=_forests,
    ),
}


def own_learner(classifier: Any) -> Learner:
    name = type(classifier).__name__
    return Learner(
        label=name, wording=f"the authors' own {name}", candidates=_Only(classifier).candidates
    )


class _Only(NamedTuple):
    """Unlike a lambda, it can be sent to another process."""

    classifier: Any

    def candidates(self) -> list[Any]:
        return [self.classifier]


@dataclass(frozen=True)
class Training:
    """`features` (rows, p) and `classes` (rows,) are those of the data, and each row has a `fold`.

    Only the rows that are `used` are learnt from.
    """

    features: Array
    classes: Array
    used: Array
    fold: Array

    def scores(self, learner: Learner, seed: int, others: Array | None = None) -> Scores:
        """`others` are the features of further patients; by default, the data's own rows."""
        rows = np.arange(len(self.fold))
        features = self.features if others is None else np.vstack([self.features, others])
        tried = []
        for candidate in learner.candidates():
            # Its threads would only wait for each other, and for those of the other folds.
            with threadpool_limits(1, "openmp"):
                members = np.array(list(self._members(learner, candidate, seed, features)))
            left_out = members[self.fold, rows]
            fit = _Recalibration.of(left_out[self.used], self.classes[self.used])
            mean = members.mean(axis=0)[0 if others is None else len(rows) :]
            tried.append((fit.loss, Scores(fit.log_odds(left_out), fit.log_odds(mean))))
        return min(tried, key=lambda each: each[0])[1]

    def _members(
        self, learner: Learner, candidate: Any, seed: int, features: Array
    ) -> Iterator[Array]:
        """Each one's score (rows, M) for each class."""
        from sklearn.base import clone

        x, y = self.features, self.classes
        shares = np.bincount(y[self.used], minlength=y.max() + 1) / self.used.sum()
        for fold in range(INNER_FOLDS):
            checkpoint()
            member, out = clone(candidate), self.used & (self.fold == fold)
            own = self.used & ~out
            if len(np.unique(y[own])) < len(shares):
                raise PredimpError(
                    f"{learner.label} cannot be cross-validated: one outcome is confined to so "
                    "few patients that a fold lacks it. Use a regression."
                )
            unseeded = (k for k, v in member.get_params().items() if v is None)
            member.set_params(**{k: seed + fold for k in unseeded if k.endswith("random_state")})
            shown = {"X_val": x[out], "y_val": y[out]} if learner.stops_early else {}
            try:
                scores = _class_scores(member.fit(x[own], y[own], **shown), features, shares)
            except ValueError as error:
                raise PredimpError(f"{learner.label} could not be fitted: {error}") from error
            yield scores


def _class_scores(member: Any, features: Array, shares: Array) -> Array:
    if hasattr(member, "predict_proba"):
        return np.log(np.maximum(member.predict_proba(features), _LEAST_RISK * shares))
    if not hasattr(member, "decision_function"):
        return np.eye(len(shares))[member.predict(features)]
    scores = member.decision_function(features)
    return scores if scores.ndim == 2 else np.column_stack([0 * scores, scores])


class _Recalibration(NamedTuple):
    """One slope, which cannot be negative, and an intercept for each class but the first."""

    slope: float
    intercepts: Array
    loss: float

    @classmethod
    def of(cls, scores: Array, classes: Array) -> "_Recalibration":
        member = np.eye(scores.shape[1])[classes]

        def loss(theta: Array) -> tuple[float, Array]:
            log_risk = log_softmax(theta[0] * scores + np.append(0, theta[1:]), axis=1)
            excess = np.exp(log_risk) - member
            gradient = np.append((excess * scores).sum(), excess.sum(axis=0)[1:])
            gradient[0] += _PRIOR * (theta[0] - 1)
            return _PRIOR * (theta[0] - 1) ** 2 / 2 - (member * log_risk).sum(), gradient

        bounds = [(0, None)] + [(None, None)] * (scores.shape[1] - 1)
        best = minimize(loss, np.eye(len(bounds))[0], jac=True, bounds=bounds)
        return cls(best.x[0], best.x[1:], best.fun)

    def log_odds(self, scores: Array) -> Array:
        return (self.slope * (scores[:, 1:] - scores[:, :1]) + self.intercepts).T
