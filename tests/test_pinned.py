"""No number moves unnoticed."""

import json

import pytest
from pinned import FILE, PINNED, numbers

from predimp_core.models.methods import METHODS
from predimp_core.outcomes.kinds import KINDS

STORED = json.loads(FILE.read_text())
RESAMPLED = ("estimate", "lower", "upper")


def flat(value, path=()):
    if isinstance(value, dict):
        return {at: x for key, item in value.items() for at, x in flat(item, (*path, key)).items()}
    return {path: str(value) if isinstance(value, list) else value}


@pytest.mark.parametrize("name", PINNED)
def test_a_seeded_result_is_as_stored(name):
    found, stored = flat(numbers(name)), flat(STORED[name])
    assert found.keys() == stored.keys()
    for path, value in stored.items():
        if not isinstance(value, float):
            assert found[path] == value, path
            continue
        tolerance = {"rel": 1e-5, "abs": 1e-8}
        if path[0] == "indices" and path[-1] in RESAMPLED:
            # Resamples run in single precision, whose rounding differs between processors.
            width = stored[(*path[:-1], "upper")] - stored[(*path[:-1], "lower")]
            tolerance = {"abs": 0.005 * width + 1e-9}
        assert found[path] == pytest.approx(value, **tolerance), path


def test_every_kind_method_and_plan_is_stored():
    found = {(x["kind"], x["method"], x["resampling"]["kind"]) for x in STORED.values()}
    assert {kind for kind, _, _ in found} == set(KINDS)
    assert {method for _, method, _ in found} == {None, *METHODS}
    assert {plan for _, _, plan in found} == {"bootstrap", "cross_validation", "fixed_risks"}
