"""How often the lasso kept each marker, which says how far its choice can be trusted."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from predimp_core.comparison.result import Result
from predimp_core.errors import PredimpError
from predimp_core.models.shrinkage import Lasso
from predimp_core.resampling.steps import NEW
from predimp_core.text.json_values import json_values


@dataclass(frozen=True)
class Selection:
    """For the covariates that the new model's lasso could drop, the most often kept first.

    `shares` are of the `refits`, which are resamples or folds. `kept` are those in the fit to all
    the data. A covariate counts as kept if any of its terms is.
    """

    shares: dict[str, float]
    kept: tuple[str, ...]
    refits: int

    def to_frame(self) -> pd.DataFrame:
        rows = [(name, share, name in self.kept) for name, share in self.shares.items()]
        return pd.DataFrame(rows, columns=["covariate", "share", "kept"])

    def to_dict(self) -> dict[str, Any]:
        return json_values(asdict(self))


def has_selection(result: Result) -> bool:
    model = result.models["new"].model if result.models else None
    refitted = result.resampling.refitted and result.resampling.used > 0
    return refitted and isinstance(model, Lasso) and bool(model.penalised.any())


def selection(result: Result) -> Selection:
    """How often the new model's lasso kept each covariate, tuned afresh in each resample."""
    if not has_selection(result):
        raise PredimpError(
            "How often each marker was kept needs a lasso that was refitted in resamples."
        )
    design, model = result.models["new"].design, result.models["new"].model
    assert isinstance(model, Lasso)
    fits = np.concatenate([model.coefficients, result.experiment.resampled_coefficients()[NEW]])
    used = fits.reshape(len(fits), -1, len(design.terms))[:, 0] != 0  # cuts share their slopes
    kept: dict[str, np.ndarray] = {}
    for position in np.flatnonzero(model.penalised):
        name = " × ".join(design.terms[position].columns)
        kept[name] = kept.get(name, False) | used[:, position]
    shares = {name: float(each[1:].mean()) for name, each in kept.items()}
    ranked = sorted(shares, key=lambda name: -shares[name])
    return Selection(
        {name: shares[name] for name in ranked},
        tuple(name for name in ranked if kept[name][0]),
        len(fits) - 1,
    )
