"""Data for timing. The outcome is y, and the new model adds the last two covariates."""

from pathlib import Path

import numpy as np
import pandas as pd
from peers.cohort import cohort

ROOT = Path(__file__).resolve().parents[1]


def models(frame: pd.DataFrame) -> dict:
    covariates = [name for name in frame if name not in ("y", "time")]
    return {"outcome": "y", "old": covariates[:-2], "new": covariates}


def with_follow_up(frame: pd.DataFrame, competing: bool = False) -> pd.DataFrame:
    """By time 1, a fifth have the event and a quarter are censored, the more so with a high x2.

    A `competing` event is coded 2.
    """
    rng, x = np.random.default_rng(len(frame)), frame.drop(columns="y")
    score = (x - x.mean()) @ np.linspace(0.3, 1, x.shape[1]) / np.sqrt(x.shape[1])
    means = [3 * np.exp(-0.2 * x.x2), 5 * np.exp(-score), 6 * np.exp(-0.3 * x.x3)]
    ends = rng.exponential(means[: 2 + competing])
    return frame.assign(y=ends.argmin(axis=0), time=ends.min(axis=0).round(3) + 0.001)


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


def with_levels(frame: pd.DataFrame, levels: int = 5) -> pd.DataFrame:
    x = frame.drop(columns="y")
    latent = 0.8 * x.sum(axis=1) / np.sqrt(x.shape[1])
    latent += np.random.default_rng(0).logistic(size=len(frame))
    return frame.assign(y=pd.qcut(latent, levels, labels=False))


def with_gaps(frame: pd.DataFrame) -> pd.DataFrame:
    """Two old covariates and a marker each lack 15% of their values, at random."""
    rng, names = np.random.default_rng(0), ["x1", "x2", models(frame)["new"][-1]]
    return frame.assign(**{x: frame[x].mask(rng.random(len(frame)) < 0.15) for x in names})


def studies(frame: pd.DataFrame) -> dict[str, tuple[pd.DataFrame, dict]]:
    """Each kind of study on these covariates: its data, and the arguments of `compare`."""
    both, followed = models(frame), with_follow_up(frame)
    timed = both | {"event": 1, "time": "time", "horizon": 1}
    return {
        "Yes/no": (frame, both),
        "Follow-up": (followed, timed),
        "Competing risks": (with_follow_up(frame, competing=True), timed | {"competing": 2}),
        "Ridge": (frame, both | {"method": "ridge"}),
        "Lasso": (frame, both | {"method": "lasso"}),
        "Gaps": (with_gaps(frame), both),
        "Follow-up and gaps": (with_gaps(followed), timed),
        "Five ordered levels": (with_levels(frame), both | {"ordinal": True}),
        "Three classes": (with_three_classes(frame), both | {"multicategory": True}),
    }
