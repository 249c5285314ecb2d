"""Files as people save them, through compare(). messy/README.md explains the manifest."""

import csv
import io
import json
from functools import cache
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from predimp_core import PredimpError, compare
from predimp_core.files.reading import Upload

MESSY = Path(__file__).parent / "messy"
CASES = json.loads((MESSY / "manifest.json").read_text(encoding="utf-8"))
EXPECTED = json.loads((MESSY / "expected.json").read_text())
BASE = pd.read_csv(MESSY / "base.csv")
OLD = ["age", "sex", "stage", "egfr"]
NEW = [*OLD, "troponin"]


def cases(**wanted):
    chosen = [case for case in CASES if wanted.items() <= case.items()]
    return pytest.mark.parametrize("case", chosen, ids=[case["file"] for case in chosen])


def run(case, resamples=0, **settings):
    chosen = {key: case[key] for key in ("outcome", "event", "old", "new")}
    settings.setdefault("incomplete", "exclude")
    return compare(MESSY / case["file"], **chosen, resamples=resamples, **settings)


def apparent(result):
    found = result.to_dict()
    values = {key: index["apparent"] for key, index in found["indices"].items()}
    return values | {"n": found["n"], "events": found["events"]}


@cache
def clean(dropped_rows=()):
    frame = BASE.drop(index=[row - 1 for row in dropped_rows])
    return apparent(compare(frame, outcome="died", old=OLD, new=NEW, resamples=0))


def assert_names_the_cause(case, message):
    assert [word for word in case["words"] if word.lower() not in message.lower()] == [], message


def test_every_case_is_run():
    kinds = [case.get("level", case["expect"]) for case in CASES]
    assert len(kinds) == 87
    assert set(kinds) == {"same", "stop", "warn", "ml_only"}


@cases(expect="same")
def test_harmless_variants_give_the_clean_result(case):
    assert apparent(run(case)) == pytest.approx(clean(tuple(case["dropped_rows"])), abs=1e-6)
    expected = EXPECTED[case["file"] if case["dropped_rows"] else "base.csv"]
    for method in ("ml", "firth"):
        found = apparent(run(case, method=method, shape="linear"))
        assert (found["n"], found["events"]) == (expected["n"], expected["events"])
        for key in ("delta_auc", "idi", "nri_continuous"):
            assert found[key] == pytest.approx(expected[method][key], abs=1e-6)


@cases(level="stop")
def test_faults_stop_with_their_cause(case):
    with pytest.raises(PredimpError) as caught:
        run(case)
    assert_names_the_cause(case, str(caught.value))


@cases(level="warn")
def test_doubts_are_raised_beside_the_result(case):
    found = run(case, resamples=40).to_dict()
    assert_names_the_cause(case, " ".join(found["cautions"]))
    assert (found["verdict"] is None) == case.get("no_verdict", False)


@cases(level="ml_only")
def test_separation_stops_only_maximum_likelihood(case):
    with pytest.raises(PredimpError) as caught:
        run(case, method="ml")
    assert_names_the_cause(case, str(caught.value))
    assert_names_the_cause(case, " ".join(run(case).to_dict()["cautions"]))


@cases(no_verdict=True)
def test_confirming_releases_the_verdict(case):
    assert run(case, resamples=40, confirmed=[*case["new"], "patient_id"]).verdict is not None


def test_a_settlement_is_recorded_in_the_result():
    (case,) = [case for case in CASES if case["file"] == "below_detection_limit.csv"]
    found = run(case, detection_limit={"troponin": "half"}).to_dict()
    assert found["n"] == 150
    assert "was read as 0.005" in json.dumps(found)


def random_rows(rng, decimal):
    """The base table as rows of text, with its column names and the rows made incomplete."""

    def sometimes(share=0.4):
        return rng.random() < share

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def marked(text):
        return text if decimal == "." else text.translate(str.maketrans(",.", ".,"))

    def respelt(label):
        return pick(label, label, label.lower(), label.upper(), f" {label}", f"{label}\u00a0")

    troponin = pick("{:.3f}".format, "{:.3E}".format, lambda value: f"{value * 1000:,.0f}")
    labels = pick(("0", "1"), ("No", "Yes"), ("FALSE", "TRUE"), ("Survived", "Dead"), ("2", "1"))
    stages = pick(("I", "II", "III"), ("None", "Mild", "Severe"), ("-", "+", "++"))
    spell = pick(str, respelt)
    columns = {
        "patient_id": list(BASE.patient_id),
        "age": [marked(pick(f"{age}", f"{age:.1f}", f" {age} ")) for age in BASE.age],
        "sex": [spell(sex) for sex in BASE.sex],
        "stage": [spell(stages[len(stage) - 1]) for stage in BASE.stage],
        "egfr": [marked(str(value)) for value in BASE.egfr],
        "troponin": [marked(troponin(value)) for value in BASE.troponin],
        "died": [spell(labels[died]) for died in BASE.died],
    }
    dropped = (1, 75, 150) if sometimes() else ()
    for row in dropped:
        columns[pick(*NEW, "died")][row - 1] = pick("", " ", "NA", "n/a", ".", "#N/A", "NULL")
    if sometimes():
        notes = ("", "", "", 'said "fine"; home, later', "two\nlines", "<5", "1,2")
        columns["notes"] = [pick(*notes) for _ in range(150)]
    names = rng.permutation(list(columns)).tolist()
    rows = [[f" {name} " if sometimes(0.1) else name for name in names]]
    if sometimes():
        units = {"age": "years", "egfr": "mL/min", "troponin": "µg/L"}
        rows.append([units.get(name, "") for name in names])
    body = [list(row) for row in zip(*(columns[name] for name in names), strict=True)]
    if sometimes():
        body.insert(rng.integers(150), pick([], [""] * len(names)))
    if sometimes():
        body = [[*row, ""] for row in body]
    rows += body
    if sometimes():
        rows = [["Example cohort, second export"], *pick([], [[]], [["Year", "2024"], []]), *rows]
    if sometimes():
        rows += [*pick([], [[]]), ["* eGFR in mL/min; see protocol, page 3"]]
    if sometimes():
        rows = [row + [""] * (len(names) + 2 - len(row)) for row in rows]
    return rows, labels[1], dropped


def as_text(rng, rows):
    file = io.StringIO()
    separator, ending = rng.choice([",", ";", "\t"]), rng.choice(["\n", "\r\n", "\r"])
    if rng.random() < 0.15:
        file.write(f"sep={separator}{ending}")
    for row in rows:
        quote_all = any("\n" in cell for cell in row) or rng.random() < 0.1
        quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
        csv.writer(file, delimiter=separator, lineterminator=ending, quoting=quoting).writerow(row)
    return file.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def as_workbook(rng, rows):
    book = openpyxl.Workbook()
    book.active.append(["See the next sheet"])
    sheet = book.create_sheet("data")
    top, left = rng.integers(1, 4, 2).tolist()
    for i, row in enumerate(rows, top):
        for j, text in enumerate(row, left):
            stored = int(text) if text.isdigit() and rng.random() < 0.8 else text or None
            sheet.cell(i, j, stored)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("seed", range(120))
def test_random_combinations_give_the_clean_result(seed):
    rng = np.random.default_rng(seed)
    rows, event, dropped = random_rows(rng, decimal=rng.choice([".", ","]))
    content = (as_workbook if seed % 5 == 0 else as_text)(rng, rows)
    models = {"outcome": "died", "event": event, "old": OLD, "new": NEW}
    result = compare(Upload("study", content), **models, resamples=0, incomplete="exclude")
    assert apparent(result) == pytest.approx(clean(dropped), abs=1e-6)
