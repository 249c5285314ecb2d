"""Studies that were not sampled as one plain cohort, with R's answers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from references import FOLDER
from scipy.special import expit

from predimp_core import compare
from predimp_core.comparison.settings import with_remedy

CASES = Path(__file__).parent / "cases"
R = json.loads((FOLDER / "sampled.json").read_text())
EYES, SETS, WILMS, LUNG = (
    pd.read_csv(FOLDER / "data" / f"{name}.csv")
    for name in ("diabetic", "infert", "nwtco", "lung_centres")
)
EYES = EYES.assign(group=EYES.id % 5)
WILMS = WILMS.assign(risk=expit(-3 + 0.4 * WILMS.stage + 0.005 * WILMS.age))
SAMPLE = WILMS.query("rel == 1 or subcohort == 1").assign(w=lambda d: 6 - 5 * d.rel)
LUNG = LUNG.assign(group=LUNG.inst % 4, entry=LUNG.time // 4 * (1 - LUNG.index % 2))
PLAIN = {"method": "ml", "shape": "linear", "fit_to": "all", "resamples": 0}


def models(outcome, old, marker, **more):
    return {"outcome": outcome, "old": old, "new": [*old, marker]} | more


BY_EYE = models("status", ["age", "risk"], "trt", patient="id")
RELAPSE = models("rel", ["age", "stage"], "histol")
DEATH = models("died", ["age", "sex"], "ph.ecog")
SCORE = {"outcome": "rel", "old_risk": "risk", "new": ["histol"]}
TIMED, TO_RELAPSE = {"time": "time", "horizon": 40}, {"time": "edrel", "horizon": 1000}
STUDIES = {
    "patient": (EYES, BY_EYE),
    "patient_cox": (EYES, BY_EYE | TIMED),
    "weights": (SAMPLE, RELAPSE | {"weights": "w"}),
    "weights_cox": (SAMPLE, RELAPSE | TO_RELAPSE | {"weights": "w"}),
    "prevalence": (SAMPLE, RELAPSE | {"prevalence": 0.14}),
    "centre": (LUNG, DEATH | {"centre": "group"}),
    "centre_cox": (LUNG, DEATH | {"centre": "inst", "time": "time", "horizon": 365}),
    "centre_entry": (
        LUNG,
        DEATH | {"centre": "inst", "time": "time", "horizon": 365, "entry": "entry"},
    ),
    "centre_patient_cox": (EYES, BY_EYE | TIMED | {"centre": "group"}),
    "matched": (SETS, models("case", ["induced"], "spontaneous", matched="stratum")),
    "score": (WILMS, SCORE),
    "score_cox": (WILMS, SCORE | TO_RELAPSE),
}


def run(name, **more):
    data, settings = STUDIES[name]
    return compare(data, **settings | more)


def in_centres(count, size, effect=0.0, seed=0):
    rng = np.random.default_rng(seed)
    site, (x, m) = np.arange(count * size) % count, rng.normal(size=(2, count * size))
    level = np.linspace(-1, 1, count)[site]
    y = rng.random(len(x)) < expit(-0.5 + level + x + effect * m)
    return pd.DataFrame({"hospital": site, "x": x, "m": m + level, "y": 1 * y})


def questions(result):
    return [each for each in result.cautions if each.withholds_verdict]


def answered(data, settings, label):
    """The result after choosing this answer to the one question that is asked."""
    first = compare(data, **settings)
    (question,) = questions(first)
    assert first.verdict is None
    (remedy,) = (each for each in question.remedies if label in each.label)
    result = compare(data, **with_remedy(settings, remedy.changes))
    assert questions(result) == []
    return result
