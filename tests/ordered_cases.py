"""Simulated patients with an ordered outcome."""

import numpy as np

from benchmarks.ordered import MODELS, RANKIN, Scenario
from predimp_core import compare

PLAIN = {"resamples": 0, "shape": "linear", "incomplete": "exclude"}


def cohort(patients=200, shares=RANKIN, slope=0.8, seed=0, spread=0.0):
    return Scenario(patients, shares, slope, spread).draw(np.random.default_rng(seed), patients)


def run(data, **options):
    return compare(data, "y", **MODELS | PLAIN | {"ordinal": True} | options)
