"""Data for timing. The outcome is y, and the new model adds the last two covariates."""

from pathlib import Path

import numpy as np
import pandas as pd
from peers.cohort import cohort

ROOT = Path(__file__).resolve().parents[1]


def models(frame: pd.DataFrame) -> dict:
    covariates = [name for name in frame if name not in ("y", "time")]
    return {"outcome": "y", "old": covariates[:-2], "new": covariates}


def with_follow_up(frame: pd.DataFrame) -> pd.DataFrame:
    """Those who were events have four times the hazard; a third of patients are censored by 1."""
    rng = np.random.default_rng(0)
    time, leaves = rng.exponential(4 / (1 + 3 * frame.y)), rng.exponential(2, len(frame))
    return frame.assign(y=(time <= leaves) * 1, time=np.minimum(time, leaves).round(3))


def with_three_classes(frame: pd.DataFrame) -> pd.DataFrame:
    second = frame.x2 + np.random.default_rng(0).logistic(size=len(frame)) > 0
    return frame.assign(y=np.where(frame.y, 2, second))


def rare_events(rows: int, covariates: int, events: int) -> pd.DataFrame:
    frame = cohort(2 * rows, covariates, seed=7)
    return pd.concat([frame[frame.y == 1][:events], frame[frame.y == 0][: rows - events]])


def real(name: str, outcome: str, event: object, covariates: list[str]) -> pd.DataFrame:
    data = pd.read_csv(ROOT / f"tests/reference/data/{name}.csv")[[outcome, *covariates]].dropna()
    numbers = pd.get_dummies(data[covariates], drop_first=True, dtype=float)
    numbers.columns = [f"x{i + 1}" for i in range(numbers.shape[1])]
    return pd.concat([(data[outcome] == event).astype(int).rename("y"), numbers], axis=1)


def with_gaps(frame: pd.DataFrame) -> pd.DataFrame:
    """Three old covariates and a marker each lack a tenth of their values, at random."""
    rng, names = np.random.default_rng(0), frame.columns[[1, 2, 3, -1]]
    return frame.assign(**{x: frame[x].mask(rng.random(len(frame)) < 0.1) for x in names})
