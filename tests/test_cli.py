"""The command, from its words to its output and files."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from predimp_core import compare, simulate
from predimp_core.cli import main
from predimp_core.command.launch import streamlit_arguments

MESSY = Path(__file__).parent / "messy"
OLD = ["age", "sex", "stage", "egfr"]
MODELS = "--outcome died --old age sex stage egfr --new age sex stage egfr troponin --resamples 50"


@pytest.fixture
def run(capsys):
    def run(command, file, flags):
        status = main(
            [command, str(MESSY / file if command != "simulate" else file), *shlex.split(flags)]
        )
        out, error = capsys.readouterr()
        return status, out, error

    return run


def test_json_equals_the_api_with_every_form_of_flag(run):
    flags = (
        "--categorical stage=II --log troponin --splines age=3 --units egfr=10 --method firth "
        "--tau 0.1 --interactions sex egfr --missing age=67 age=82 --replace sex=M=male "
        "--thresholds 0.2 0.3 --case-sensitive sex=false --seed 4 --json"
    )
    status, out, _ = run("compare", "base.csv", f"{MODELS} {flags}")
    expected = compare(
        MESSY / "base.csv", "died", None, OLD, [*OLD, "troponin"], resamples=50, seed=4,
        categorical={"stage": "II"}, log=["troponin"], splines={"age": 3}, units={"egfr": 10},
        method="firth", tau=0.1, interactions=[("sex", "egfr")], missing={"age": [67, 82]},
        replace={"sex": {"M": "male"}}, thresholds=[0.2, 0.3], case_sensitive={"sex": False},
    )  # fmt: skip
    assert (status, json.loads(out)) == (0, expected.to_dict())


def test_text_leads_with_the_verdict_and_holds_what_was_asked_for(run):
    patient = "--patient age=60 sex=F stage=II egfr=50 troponin=0.4"
    _, out, _ = run("compare", "base.csv", f"{MODELS} --full --attack 1 --other-methods {patient}")
    result = compare(MESSY / "base.csv", "died", None, OLD, [*OLD, "troponin"], resamples=50)
    assert out.startswith(result.conclusion.headline)
    for words in (
        "Odds-IDI",
        "Calibration",
        "The new model",
        "Riley",
        "Fake marker",
        "FLAC",
        "28.9%",
    ):
        assert words in out


@pytest.mark.parametrize(
    "file", ["below_detection_limit.csv", "typo_in_number.csv", "outcome_alive_dead.csv"]
)
def test_the_flags_that_an_error_offers_settle_it(run, file):
    status, out, error = run("compare", file, MODELS)
    assert (status, out) == (1, "")
    offered = error.splitlines()[1].partition(": --")[2]
    assert run("compare", file, f"{MODELS} --{offered}")[0] == 0


def test_saved_settings_repeat_the_analysis_and_the_files_are_written(run, tmp_path):
    settings, risks, report = (tmp_path / name for name in ("s.json", "r.csv", "r.html"))
    files = f"--save-settings '{settings}' --risks '{risks}' --report '{report}'"
    _, first, _ = run("compare", "base.csv", f"{MODELS} --log troponin --json {files}")
    assert run("compare", "base.csv", f"--settings '{settings}' --json")[1] == first
    assert pd.read_csv(risks).new_risk.mean() == pytest.approx(40 / 150)
    assert "troponin" in report.read_text(encoding="utf-8")


def test_an_output_never_replaces_the_data(run, tmp_path):
    data = tmp_path / "data.csv"
    data.write_bytes((MESSY / "base.csv").read_bytes())
    status, _, error = run("compare", data, f"{MODELS} --risks '{data}'")
    assert status == 1 and "holds your data" in error
    assert data.read_bytes() == (MESSY / "base.csv").read_bytes()


def test_screen_ranks_the_candidates(run):
    flags = "--outcome died --old age --candidates stage troponin --resamples 50 --json"
    found = json.loads(run("screen", "base.csv", flags)[1])
    assert [each["name"] for each in found["candidates"]] == ["troponin", "stage"]


def test_simulate_equals_the_api(run):
    found = json.loads(run("simulate", "A_prime", "--n 100 --datasets 200 --json")[1])
    assert found == simulate("A_prime", n=100, datasets=200).to_dict()
    assert "Odds-IDI" in run("simulate", "B", "--datasets 20")[1]


def test_compare_prints_any_script_and_does_not_import_streamlit():
    words = ["compare", str(MESSY / "shift_jis.csv"), "--outcome", "死亡", "--new", "トロポニン"]
    script = (
        f"import sys; from predimp_core.cli import main; main({words!a});"
        "assert not {'streamlit', 'plotly', 'matplotlib', 'docx'} & sys.modules.keys()"
    )
    done = subprocess.run([sys.executable, "-X", "utf8=0", "-c", script], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert "トロポニン" in done.stdout.decode()


def test_another_host_widens_the_allowed_names_and_looks_up_no_public_address():
    words = streamlit_arguments("0.0.0.0", None, False, ["predimp.example"])
    assert "--server.allowedHosts=predimp.example" in words
    assert "--browser.serverAddress=localhost" in words


def test_a_filter_and_a_derived_column_as_flags(run):
    flags = "--outcome died --old age --new age low --resamples 0 --json"
    _, out, _ = run("compare", "base.csv", f"{flags} --derive 'low=egfr <= 60' --where 'age >= 60'")
    assert json.loads(out)["n"] == (pd.read_csv(MESSY / "base.csv").age >= 60).sum()


def test_no_output_replaces_the_settings_being_read_or_has_an_impossible_name(run, tmp_path):
    saved = tmp_path / "settings.json"
    run("compare", "base.csv", f"{MODELS} --save-settings '{saved}'")
    before = saved.read_bytes()
    for output, words in ((saved, "settings being read"), (tmp_path / ("x" * 5000), "too long")):
        status, _, error = run("compare", "base.csv", f"--settings '{saved}' --risks '{output}'")
        assert status == 1 and words in error
    assert saved.read_bytes() == before
