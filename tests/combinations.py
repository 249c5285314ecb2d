"""One simulated cohort, and the settings that make any kind of study of it."""

from itertools import combinations, product

import numpy as np
import pandas as pd

from predimp_core import PredimpError, Settings
from predimp_core.comparison.combinations import check_combination
from predimp_core.models.methods import METHODS

TIMED = {"time": "time", "horizon": 1.2}
FACTORS = {
    "outcome": {
        "binary": {"outcome": "y"},
        "follow_up": {"outcome": "died"} | TIMED,
        "late_entry": {"outcome": "died", "entry": "entry"} | TIMED,
        "competing": {"outcome": "cause", "event": 1, "competing": 2} | TIMED,
        "ordered": {"outcome": "grade", "ordinal": True},
        "classes": {"outcome": "grade", "multicategory": True},
    },
    "sampling": {
        "cohort": {},
        "patients": {"patient": "id"},
        "centres": {"centre": "site"},
        "many_centres": {"centre": "ward"},
        "matched": {"matched": "set"},
        "weights": {"weights": "weight"},
        "counts": {"count": "number"},
        "case_control": {"case_control": True, "prevalence": 0.1},
    },
    "missing": {"complete": {}, "imputed": {}},
    "method": {"default": {}, "tuned": {"tau": "tuned"}}
    | {x: {"method": x} for x in list(METHODS)[1:]},
    "validation": {
        "bootstrap": {},
        "held_out": {"validation_rows": ["part", "later"]},
        "cross_validated": {},
        "supplied": {"old": [], "new": [], "old_risk": "rough", "new_risk": "better"},
    },
}
PANEL = [f"n{at}" for at in range(6)]


def study(levels, seed=0, patients=240):
    """The data and the settings, for one level of each factor."""
    chosen, rng = dict(zip(FACTORS, levels, strict=True)), np.random.default_rng(seed)
    wide = chosen["validation"] == "cross_validated"
    n = 80 if wide else 480 if chosen["sampling"] == "many_centres" else patients
    data = pd.DataFrame(rng.normal(size=(n, 2 + len(PANEL))), columns=["a", "m", *PANEL])
    linear = 0.7 * data.a + 0.9 * data.m
    latent, event = linear + rng.logistic(size=n), rng.exponential(2 * np.exp(-linear))
    # Dropout follows "a" clearly, so that every resample's weights do.
    leaves, other = rng.exponential(2.5 * np.exp(-1.2 * data.a)), rng.exponential(5, n)
    time, rank = np.minimum(event, leaves), latent.rank().to_numpy()
    data = data.assign(
        stage=rng.choice(["I", "II", "III"], n),
        y=latent > 0.7,
        time=time.round(2) + 0.01,
        died=event < leaves,
        cause=np.where(event < leaves, 1, 2 * (other < 2)),
        entry=(time * rng.uniform(-1, 0.8, n)).clip(min=0).round(2),
        grade=np.digitize(latent, [-0.7, 0.7]),
        id=np.argsort(np.argsort(latent + rng.normal(size=n))) // 2,
        site=rng.choice(list("ABCD"), n),
        ward=[f"w{at % 32}" for at in range(n)],
        weight=np.where(data.m > 0, 1, 4),
        number=rng.integers(1, 3, n),
        part=lambda d: np.where(d.id % 5 < 2, "later", "first"),
        rough=1 / (1 + np.exp(0.7 - 0.6 * data.a)),
        better=1 / (1 + np.exp(0.7 - linear)),
    )
    if wide:  # as many terms as events
        few = rank > n - 10
        early = np.where(few, np.minimum(data.time, 1), data.time)
        data = data.assign(y=few, died=few, time=early, entry=np.minimum(data.entry, early / 2))
        data = data.assign(cause=np.where(few, 1, data.cause // 2 * 2), number=1 + ~few)
        data["grade"] = np.digitize(rank, [n - 9.5, n - 3.5])
    if chosen["sampling"] == "matched":
        cases = int(min(data.y.sum(), n // 3))
        data = pd.concat([data[data.y][:cases], data[~data.y][: cases * (7 if wide else 2)]])
        data["set"] = np.arange(len(data)) % cases
    if chosen["missing"] == "imputed":
        for name in ("m", "stage"):
            data[name] = data[name].mask((rng.random(len(data)) < 0.08) & ~(wide & data.y))
    return data, settings_of(levels)


def settings_of(levels):
    panel = PANEL if "cross_validated" in levels else []
    values = {"old": ["a", "stage"], "new": ["a", "stage", "m", *panel]}
    for factor, level in zip(FACTORS.values(), levels, strict=True):
        values |= factor[level]
    return values


def is_allowed(levels):
    values, chosen = settings_of(levels), set(levels)
    try:
        settings = Settings.of(values)
        check_combination(vars(settings))
    except PredimpError:
        return False
    stratified = chosen & {"binary", "follow_up", "late_entry"} and chosen & {
        "default",
        "firth",
        "ml",
    }
    if "many_centres" in chosen and not (stratified and "bootstrap" in chosen):
        return False
    # Supplied risks have no covariates to lack, and ML does not exist for so many terms.
    return not (chosen >= {"supplied", "imputed"} or chosen >= {"cross_validated", "ml"})


def allowed():
    return list(filter(is_allowed, product(*FACTORS.values())))


def covering_every_pair(studies):
    """A few studies that between them hold each pair of levels that any of these holds."""
    pairs = {levels: set(combinations(levels, 2)) for levels in studies}
    left, chosen = set().union(*pairs.values()), []
    while left:
        chosen.append(max(pairs, key=lambda levels: len(pairs[levels] & left)))
        left -= pairs[chosen[-1]]
    return chosen
