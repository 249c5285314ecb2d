"""Results of every sort that figures and reports must cope with."""

from functools import cache

import numpy as np
import pandas as pd
from references import FOLDER, run_case
from scipy.special import expit

from predimp_core import compare

AWKWARD = ["<img src=x onerror=alert(1)>", "=1+1 & $x^2$ _a", "年齢 **歳** {{7*7}}"]
PIMA = {"outcome": "type", "old": ["age", "bmi"], "new": ["age", "bmi", "glu"]}


def read(name):
    return pd.read_csv(FOLDER / "data" / f"{name}.csv")


def cohort(n, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n))
    truth = expit(-1 + 0.8 * a + 0.8 * b)
    columns = {"a": a, "b": b, "rough": expit(-1 + 0.7 * a), "truth": truth}
    return pd.DataFrame(columns | {"y": rng.binomial(1, truth)})


def _awkward():
    frame = cohort(200)
    frame[AWKWARD[2]] = np.resize(["-", "+", "@<b>男</b>"], 200)
    frame = frame.rename(columns={"a": AWKWARD[0], "b": AWKWARD[1], "y": "<i>y</i>"})
    options = {"subgroup": AWKWARD[2], "splines": {AWKWARD[0]: 3}, "resamples": 40}
    return compare(frame, "<i>y</i>", old=AWKWARD[:1], new=AWKWARD, **options)


def _certain():
    frame = cohort(200)
    frame["truth"] = frame["truth"].round(1)
    frame.loc[:1, "truth"], frame.loc[:1, "y"] = [0.0, 1.0], [1, 1]
    return compare(frame, "y", old_risk="rough", new_risk="truth", thresholds=[0.2], resamples=40)


def _wide(method):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(80, 120))).add_prefix("gene")
    names = list(frame)
    frame["y"] = rng.binomial(1, expit(2 * frame["gene1"]))
    options = {"method": method, "penalty": 0.1, "resamples": 100, "thresholds": [0.3]}
    return compare(frame, "y", old=names[:1], new=names, **options)


def _unstable():
    frame = cohort(300)
    frame["b"] = np.exp(1.5 * frame["b"])
    return compare(
        frame, "y", old=["a"], new=["a", "b"], resamples=60, subgroup="a", shape="linear"
    )


def _wild():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])
    event, leaves = rng.exponential(np.exp(0.7 - 0.6 * frame["a"])), rng.exponential(2, 200)
    frame = frame.assign(years=np.minimum(event, leaves), y=event <= leaves, sex=["F", "M"] * 100)
    frame.loc[0, "a"] = 45
    options = {
        "time": "years",
        "horizon": 1,
        "subgroup": "sex",
        "resamples": 200,
        "shape": "linear",
    }
    return compare(frame, "y", old=["a"], new=["a", "b"], **options)


def _nothing_kept():
    options = {"method": "lasso", "penalty": 10.0, "subgroup": "a", "resamples": 40}
    return compare(cohort(200), "y", old=["a"], new=["a", "b"], **options)


def _withheld():
    frame = read("pima")
    frame.loc[:14, "glu"] = 999
    return compare(frame, **PIMA, resamples=40)


CASES = {
    "binary": lambda: run_case(
        "pima",
        resamples=200,
        thresholds=[0.2],
        cutoffs=[0.2, 0.5],
        subgroup="age",
        splines={"bmi": 4},
    ),
    "follow_up": lambda: run_case(
        "rotterdam_cox", time="dtime", horizon=1826, resamples=40, thresholds=[0.3], subgroup="meno"
    ),
    "classes": lambda: run_case("enzymes3", multicategory=True, resamples=40),
    "validated": lambda: compare(
        read("pima")[:200], **PIMA, validation=read("pima")[200:], resamples=100, thresholds=[0.3]
    ),
    "held_out": lambda: run_case("birthwt", validation_rows=("ftv", "0"), resamples=0),
    "certain": _certain,
    "ridge": lambda: _wide("ridge"),
    "lasso": lambda: _wide("lasso"),
    "separated": lambda: run_case("table_complete", resamples=40, thresholds=[0.5]),
    "no_resamples": lambda: run_case("pbc", thresholds=[0.2], subgroup="sex"),
    "unstable": _unstable,
    "wild": _wild,
    "nothing_kept": _nothing_kept,
    "withheld": _withheld,
    "awkward": _awkward,
}


@cache
def case(name):
    return CASES[name]()
