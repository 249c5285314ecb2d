"""Seeded results for every kind of outcome, method and plan.

They hold nothing that R could check: they are there so that no number moves unnoticed. After a
change that is meant to move some, run `python tests/pinned.py` and explain the difference.
"""

import json

import pandas as pd
from references import FOLDER, run_case
from report_cases import PIMA, cohort, read

from predimp_core import compare

FILE = FOLDER / "pinned.json"
SEEDED = {"resamples": 200, "seed": 11}
STRAIGHT = SEEDED | {"shape": "linear"}
RISKS = {"thresholds": [0.3], "cutoffs": [0.2, 0.5]}
FEW_INDICES = {"betas": [0.3], "didi_grid": [0.2, 0.8]}


def _binary(**options):
    return compare(read("pima")[:300], **PIMA, **FEW_INDICES, **STRAIGHT | options)


def _follow_up(rows=slice(0, None, 6), **options):
    models = {"old": ["age", "size"], "new": ["age", "size", "log1p_nodes"]}
    timed = {"time": "dtime", "horizon": 1826, "censoring": "independent"} | FEW_INDICES
    return compare(read("rotterdam")[rows], "death", 1, **models, **timed, **STRAIGHT | options)


def _competing(**options):
    data = read("melanoma_competing").assign(any=lambda d: d.status > 0)
    models = {"old": ["age", "ulcer"], "new": ["age", "ulcer", "log_thick"]} | FEW_INDICES
    return compare(data, **models, time="time", horizon=3000, **STRAIGHT | options)


def _classes(**options):
    return run_case("enzymes3", multicategory=True, **SEEDED, **options)


def _classes_validated():
    data = read("enzymes3")
    models = {"old": [], "new": [data.columns.drop("diagnosis")[0]], "multicategory": True}
    return compare(data[::2], "diagnosis", **models, validation=data[1::2], **SEEDED)


def _ordered(**options):
    models = {"old": ["age"], "new": ["age", "s100b"], "order": [5, 4, 3, 1]}
    return compare(read("gos"), "gos6", **models, **FEW_INDICES, **SEEDED, **options)


def _wide(method):
    data = pd.concat([cohort(60, seed)[["a", "b"]].add_suffix(seed) for seed in range(20)], axis=1)
    names = list(data)
    data["y"] = cohort(60, 0)["y"]
    return compare(data, "y", old=names[:1], new=names, method=method, **SEEDED, **FEW_INDICES)


def _supplied(**options):
    data = cohort(300).assign(time=cohort(300, 1)["truth"])
    return compare(data, "y", old_risk="rough", new_risk="truth", **SEEDED, **options)


METHODS = ("flic", "firth", "ml", "flac", "firth_ridge", "firth_lasso", "ridge", "lasso")
PINNED = {
    **{f"binary/{method}": lambda method=method: _binary(method=method) for method in METHODS},
    **{
        f"binary/{method}/tuned": lambda method=method: _binary(method=method, tau="tuned")
        for method in ("flic", "firth", "flac")
    },
    "binary/shapes": lambda: _binary(shape="auto"),
    "binary/imputed": lambda: run_case("pbc", **SEEDED, **FEW_INDICES, incomplete="impute"),
    "binary/thresholds": lambda: _binary(**RISKS),
    "binary/terms": lambda: _binary(log=["glu"], splines={"age": 4}, interactions=[("age", "bmi")]),
    "binary/validated": lambda: _binary(validation=read("pima")[300:], **RISKS),
    "binary/supplied": lambda: _supplied(**RISKS),
    "binary/cross_validated/ridge": lambda: _wide("ridge"),
    "binary/cross_validated/lasso": lambda: _wide("lasso"),
    "follow_up/firth": lambda: _follow_up(**RISKS),
    "follow_up/shapes": lambda: _follow_up(shape="auto"),
    "follow_up/ml": lambda: _follow_up(method="ml"),
    "follow_up/validated": lambda: _follow_up(validation=read("rotterdam")[1::6]),
    "follow_up/supplied": lambda: _supplied(time="time", horizon=0.4, censoring="independent"),
    "follow_up/cross_validated": lambda: _follow_up(
        slice(0, None, 130), splines={"age": 7, "log1p_nodes": 3}
    ),
    "follow_up/modelled": lambda: _competing(outcome="any", entry="entry"),
    "competing_risks/firth": lambda: _competing(outcome="status", event=1, competing=2),
    "binary/cross_validated/firth_ridge": lambda: _wide("firth_ridge"),
    "ordered/firth": lambda: _ordered(**RISKS),
    "ordered/ml": lambda: _ordered(method="ml"),
    "ordered/validated": lambda: _ordered(
        validation=read("gos")[::2].assign(age=lambda d: d.age + 1)
    ),
    "multicategory/firth": _classes,
    "multicategory/ml": lambda: _classes(method="ml"),
    "multicategory/validated": _classes_validated,
}
KEPT = ("n", "events", "kind", "method", "verdict", "nested_test", "delong_test", "resampling")


def numbers(name):
    found = PINNED[name]().to_dict()
    return {key: found[key] for key in (*KEPT, "indices", "models")}


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(numbers(name))}" for name in PINNED)
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
