"""The samples hold the published data, and each answers its question in one click."""

import runpy

import numpy as np
import pandas as pd
import pytest
from references import FOLDER

from predimp_core import compare
from predimp_core.data.samples import APP_ROOT, SAMPLES

BY_KEY = {sample.key: sample for sample in SAMPLES}
VERDICTS = {
    "rotterdam": "improved",
    "trace": "improved",
    "mgus": "improved",
    "pbc": "informative",
    "pbc_visits": "informative",
    "asah": "informative",
    "endometrial": "informative",
    "liver_enzymes": "improved",
    "cholangitis": "informative",
    "simulated_useless_marker": "no_evidence",
}


@pytest.mark.parametrize("sample", SAMPLES, ids=list(BY_KEY))
def test_a_sample_gives_its_verdict_on_all_of_its_patients(sample):
    result = compare(sample.path, **sample.settings)
    assert result.verdict == VERDICTS[sample.key]
    assert sample.shows.startswith(f"{result.n:,} ")
    assert len(result.cautions) <= 1
    assert not result.indices["odds_idi"].unstable


@pytest.mark.parametrize(
    ("key", "source", "columns"),
    [
        ("rotterdam", "rotterdam", {"Oestrogen receptor": "er", "Positive nodes": "nodes"}),
        ("mgus", "mgus2_competing", {"M spike": "mspike", "Months of follow-up": "time"}),
        ("asah", "asah", {"S100B": "s100b", "NDKA": "ndka", "Outcome": "outcome"}),
        ("endometrial", "endometrial", {"Pulsatility index": "PI", "Endometrium height": "EH"}),
    ],
)
def test_renamed_columns_hold_the_reference_values(key, source, columns):
    sample, reference = pd.read_csv(BY_KEY[key].path), pd.read_csv(FOLDER / f"data/{source}.csv")
    for ours, theirs in columns.items():
        assert sample[ours].tolist() == reference[theirs].tolist()


def test_the_enzymes_are_the_reference_values_before_their_logarithm():
    sample = pd.read_csv(BY_KEY["liver_enzymes"].path).drop(columns="Diagnosis")
    reference = pd.read_csv(FOLDER / "data/enzymes3.csv").drop(columns="diagnosis")
    np.testing.assert_allclose(np.log(sample), reference, atol=1e-6)


def test_the_simulated_cohort_is_what_its_script_writes_and_says_so():
    sample = BY_KEY["simulated_useless_marker"]
    made = runpy.run_path(str(APP_ROOT / "sample_data/make_simulated.py"))["cohort"]()
    pd.testing.assert_frame_equal(pd.read_csv(sample.path), made, check_dtype=False)
    assert "simulated" in sample.title


def test_the_readme_credits_every_file():
    folder = APP_ROOT / "sample_data"
    readme = (folder / "README.md").read_text(encoding="utf-8")
    for sample in SAMPLES:
        assert any(sample.path.name in row and sample.licence in row for row in readme.split("\n"))
