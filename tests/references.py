"""The cases whose answers come from R; see reference/README.md."""

import json
from pathlib import Path

import numpy as np
from scipy.special import logit

from predimp_core import compare
from predimp_core.indices.prediction import RiskPrediction
from predimp_core.indices.weighted_sample import WeightedSample

FOLDER = Path(__file__).parent / "reference"
CASES = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("cases/*.json"))}
BINARY = [name for name, case in CASES.items() if case["kind"] == "binary"]


def run_case(name, **options):
    case = CASES[name]
    keys = ("outcome", "event", "old", "new", "categorical")
    arguments = {key: case.get(key) for key in keys} | {"resamples": 0, "shape": "linear"} | options
    arguments = {"censoring": "independent", "incomplete": "exclude", "fit_to": "all"} | arguments
    return compare(FOLDER / case["data"], **arguments)


def plain_prediction(event, risk, weight=None):
    return RiskPrediction(WeightedSample.of_events(np.asarray(event), weight), logit(risk))
