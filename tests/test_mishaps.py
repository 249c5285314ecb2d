"""What fails or changes beside an analysis is said plainly, and costs nothing else."""

import errno
import io
import json
import sys

import pandas as pd
import pytest
from paging import BASE, MESSY, User

from predimp_core import PredimpError, limits
from predimp_core.cli import main
from predimp_core.files import statistical
from predimp_core.files.reading import read_table
from predimp_core.lessons import fake_marker, noise

COMPARE = ["compare", str(MESSY / "base.csv"), "--outcome", "died", "--new", "age", "--resamples=0"]


def test_further_answers_that_fail_leave_the_result_its_files_and_the_other_answers(
    capsys, tmp_path
):
    flags = ["--robustness", "--attack=2", "--patient", "age=60", "--json"]
    assert main([*COMPARE, *flags, f"--risks={tmp_path / 'risks.csv'}"]) == 1
    out, error = capsys.readouterr()
    assert {"indices", "patient"} <= json.loads(out).keys()
    assert "--attack: Epsilon must" in error and "--robustness: There is no verdict" in error
    assert len(pd.read_csv(tmp_path / "risks.csv")) == 150


def test_output_that_cannot_be_written_gets_a_message(capsys, monkeypatch):
    class Full(io.StringIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(sys, "stdout", Full())
    assert main(COMPARE) == 1
    assert "cannot be written: No space left" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("import time; time.sleep(60)", "stopped after 1 seconds"),
        ("import no_such_reader", "no fault of the file"),
        (f"raise SystemExit({statistical.OUT_OF_MEMORY})", "memory ran out"),
        (f"raise SystemExit({statistical.UNREADABLE})", "may be damaged"),
    ],
)
def test_each_failure_of_the_reader_of_spss_files_is_named(monkeypatch, tmp_path, script, words):
    (reader := tmp_path / "reader.py").write_text(script)
    monkeypatch.setattr(statistical, "_SCRIPT", str(reader))
    if "sleep" in script:
        monkeypatch.setattr(statistical, "_PATIENCE_SECONDS", 1)
    with pytest.raises(PredimpError, match=words):
        read_table(MESSY / "base.sav")


def test_a_smaller_container_lowers_the_memory_limit(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "_CONTAINER_LIMITS", [limit := tmp_path / "memory.max"])
    limit.write_text("max\n")
    limits.check_memory(400_000, 41, 2, 41)
    limit.write_text("1500000000\n")
    with pytest.raises(PredimpError, match=r"about 2.1 GB of memory; the limit is 1.5 GB"):
        limits.check_memory(400_000, 41, 2, 41)


def test_a_status_beside_two_dates_is_offered_follow_up_and_a_flag_no_logarithm():
    frame = pd.read_csv(MESSY / "base.csv")
    start = pd.Series(pd.date_range("2015-01-13", periods=len(frame)))
    frame = frame.assign(status=frame.index % 3, male=frame.index % 2, seen=start)
    frame["left"] = start + pd.to_timedelta(frame.age * 10, "D")
    user = User().upload(("dated.csv", frame.to_csv(index=False).encode()))
    user.set(outcome="died", old=["age", "male"], new=["age", "male", "troponin"])
    assert "form_age" in user.controls() and "form_male" not in user.controls()
    user.set(outcome="status").click("Analyse as follow-up")
    assert {"dates_0", "dates_1", "horizon"} <= user.controls()


def test_a_change_of_cut_keeps_nothing_that_was_derived_at_the_earlier_cut():
    user = User().prepare(outcome="stage", old=["age"], new=["age", "troponin"], kind="ordered")
    user.click("This order is right").compare().go("pages/result.py")
    before = user.unfold(result_tab="Discrimination").text()
    after = user.set(
        cut=next(x for x in user.space.result.outcome.cuts if x != user.widget("cut").value)
    ).text()
    user.jobs.clear()
    assert before != after == user.run().text()


def test_the_calculator_speaks_of_the_patient_and_not_of_a_file():
    user = User().prepare(**BASE)
    user.space.choices.set("log", ["troponin"])
    user.compare().go("pages/result.py").unfold(result_tab="Calculator")
    key = next(key for key in user.controls() if key and key.startswith("patient_troponin"))
    assert 'no risk for these values. In your data, "troponin" runs' in user.set(**{key: -1}).text()


def test_the_lessons_show_the_fooled_verdict_and_explain_a_gain_at_the_event_rate():
    study = noise.one_study(200, 10, 0)
    assert f"fooled here: “{study.conclusion.headline}”" in noise.one_study_sentence(study)
    for source, gains in (("Stage of liver damage", True), (fake_marker.SIMULATED, False)):
        attack = fake_marker.fake_marker(fake_marker.fitted(source), fake_marker.PUSH, 0.05)
        assert ("gains by chance" in fake_marker.attack_sentence(attack)) == gains
