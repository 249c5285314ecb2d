"""A file with a trait is read as its clean twin, or asks, and the first remedy leads there."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from paging import User

from predimp_core import PredimpError, Settings, compare
from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.analysis.settings_file import load_settings, save_settings
from predimp_core.cli import main
from predimp_core.comparison.settings import with_remedy
from predimp_core.comparison.study import prepare_study
from predimp_core.data.islands import find_island

FILES = Path(__file__).with_name("values")
CASES = json.loads((FILES / "settings.json").read_text())
TWINS = sorted(path.name.split(".")[0] for path in FILES.glob("*.clean.csv"))
READ_AT_ONCE = {"era_dates", "two_digit_birth", "xport_zero"}
ROUNDED = {"mixed_units": 0.005 + 0.5 / 88.4, "partial_dates": 16}
SIZE = 300


def question(data, settings):
    """The first question's text and remedies, or else the study."""
    try:
        study = prepare_study(data, Settings.of(settings), None)
    except PredimpError as error:
        return str(error), error.remedies
    asked = [(each.text, each.remedies) for each in study.cautions if each.withholds_verdict]
    return asked[0] if asked else study


def settled(data, settings):
    """The study after each first remedy, its settings, and what was asked."""
    asked = []
    while isinstance(found := question(data, settings), tuple):
        assert found[0] not in asked and found[1], found[0]
        asked.append(found[0])
        settings = with_remedy(settings, found[1][0].changes)
    return found, settings, asked


def analysed(study, name):
    """In the order of the file."""
    patients = study.fitted.patients
    column = patients.columns[name].take(np.argsort(patients.positions))
    return column.values if not column.levels else column.by_level(range(len(column.levels)))


def times(study):
    return study.fitted.outcome.time[np.argsort(study.fitted.patients.positions)]


@pytest.mark.parametrize("name", TWINS)
def test_each_case_comes_to_its_twins_values(name):
    study, _, asked = settled(FILES / f"{name}.csv", CASES[name])
    twin, _, asked_of_twin = settled(FILES / f"{name}.clean.csv", CASES[name])
    assert len(asked) == (name not in READ_AT_ONCE)
    assert len(asked_of_twin) == (name == "ordinal_words")
    close = {"abs": ROUNDED.get(name, 0), "nan_ok": True}
    for column in twin.fitted.patients.columns.keys() - set(CASES[name].get("dates", ())):
        assert analysed(study, column) == pytest.approx(analysed(twin, column), **close)
    if "dates" in CASES[name]:
        assert times(study) == pytest.approx(times(twin), **close)


def test_discharge_competes_with_death():
    data = pd.read_csv(FILES / "no_censoring.csv")
    _, settings, _ = settled(data, CASES["no_censoring"])
    by_hand = ((data.status == "Died") & (data.days <= 14)).mean()
    risks = patient_risks(compare(data, **settings, resamples=0))
    assert risks.new_risk.mean() == pytest.approx(by_hand, abs=0.02)
    assert not settled(data, CASES["no_censoring"] | {"censored": ["Discharged"]})[2]
    for label, asks in (("Uitgeschreven", True), ("Alive", False), ("No recurrence", False)):
        assert bool(settled(data.replace("Discharged", label), CASES["no_censoring"])[2]) == asks


def test_survey_weights_are_told_from_body_weights():
    data, settings = pd.read_csv(FILES / "unused_survey_weight.csv"), CASES["unused_survey_weight"]
    weighted = compare(data, **settled(data, settings)[1], resamples=0)
    assert weighted.indices["log_loss"].apparent == pytest.approx(0.028, abs=5e-4)
    weight, rest = data.WTMEC2YR, data.drop(columns="WTMEC2YR")
    for name, values in {"WTMEC2YR": weight, "pond": weight, "v5": weight / weight.mean()}.items():
        assert settled(rest.assign(**{name: values}), settings)[1]["weights"] == name
    assert not settled(rest.assign(weight=data.marker * 1.5, bwt=data.marker * 60), settings)[2]


def test_a_filler_for_an_end_date_asks_when_follow_up_ended():
    data, settings = pd.read_csv(FILES / "placeholder_end_date.csv"), CASES["placeholder_end_date"]
    for filler in ("9999-12-31", "2099-12-31"):
        study, _, (text,) = settled(data.replace("9999-12-31", filler), settings)
        ended = pd.to_datetime(data.end_date.replace("9999-12-31", "2019-11-28"))
        assert list(times(study)) == list((ended - pd.to_datetime(data.index_date)).dt.days)
        assert '"died" is "1" for 0% of those patients' in text


@pytest.mark.parametrize("order", [None, "dmy"])
def test_dates_in_both_orders_get_no_remedy(order):
    settings = CASES["mixed_date_order"] | {"date_order": order}
    text, remedies = question(FILES / "mixed_date_order.csv", settings)
    assert "both orders" in text and not remedies


def test_a_forests_training_risks_are_asked_about_and_its_out_of_bag_risks_are_not():
    path, settings = FILES / "training_risks.csv", CASES["training_risks"]
    assert "trained on" in question(path, settings)[0]
    assert not settled(path, settings | {"new_risk": "forest_out_of_bag"})[2]


def cohort(**columns):
    rng = np.random.default_rng(1)
    base = {"died": rng.integers(2, size=SIZE), "m": rng.normal(50, 9, SIZE).round(1)}
    return pd.DataFrame(base | columns)


MODELS = {"outcome": "died", "old": ["m"], "new": ["m", "x"]}
NORMAL = np.random.default_rng(2).normal(size=SIZE)


@pytest.mark.parametrize("share", [0.02, 0.2, 0.45])
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (13 + 1.5 * NORMAL, lambda x: 10 * x),
        (170 + 9 * NORMAL, lambda x: x / 100),
        (170 + 9 * NORMAL, lambda x: x / 2.54),
        (6 * np.exp(0.25 * NORMAL), lambda x: 18.016 * x),
        (37 + 0.6 * NORMAL, lambda x: 1.8 * x + 32),
    ],
)
def test_a_second_unit_is_converted_at_any_share(right, wrong, share):
    data = cohort(x=np.where(np.arange(SIZE) < share * SIZE, wrong(right), right))
    assert analysed(settled(data, MODELS)[0], "x") == pytest.approx(right)


def test_units_that_overlap_are_found_by_their_centre():
    right, site = np.exp(1 + NORMAL), np.resize(["A", "B", "C"], SIZE)
    data = cohort(x=np.where(site == "B", 10 * right, right), site=site)
    assert analysed(settled(data, MODELS)[0], "x") == pytest.approx(right)


def test_a_box_that_was_made_missing_is_not_asked_about_again():
    filled = np.arange(SIZE) % 3 > 0
    box = np.where(filled & (NORMAL > 0), "Checked", "Unchecked")
    data = cohort(**{"MI (choice=1)": box, "Complete?": np.where(filled, "Complete", "Incomplete")})
    study, _, (_,) = settled(data, MODELS | {"new": ["m", "MI (choice=1)"]})
    assert list(np.isnan(analysed(study, "MI (choice=1)"))) == list(~filled)


@pytest.mark.parametrize(("word", "ranked"), [("onduidelijk", False), ("critical", True)])
def test_a_word_beside_the_usual_grades(word, ranked):
    data = cohort(x=NORMAL, died=np.resize(["mild", "moderate", "severe", word], SIZE))
    order = settled(data, MODELS | {"ordinal": True})[1]["order"]
    assert order == ["mild", "moderate", "severe", *[word] * ranked]


@pytest.mark.parametrize("share", [0.02, 0.3, 0.7])
@pytest.mark.parametrize("filler", [0, -5, 1234, 1e6])
def test_a_filler_is_missing_at_any_share(filler, share):
    odd = np.arange(SIZE) < share * SIZE
    data = cohort(x=np.where(odd, filler, (130 + 18 * NORMAL).round()))
    assert list(np.isnan(analysed(settled(data, MODELS)[0], "x"))) == list(odd)


def test_masked_ages_are_kept_as_the_oldest():
    age = (72 + 12 * NORMAL).round()
    data = cohort(x=np.where(age > 89, 300 + NORMAL, age))
    assert list(analysed(settled(data, MODELS)[0], "x")) == list(age.clip(max=90))


def test_clean_measurements_seldom_have_an_island():
    rng, found = np.random.default_rng(3), []
    for size in [60, 150, 1000] * 60:
        skewed = rng.lognormal(1, 1.3, size)
        for values in (
            rng.normal(70, 11, size).round(),
            rng.standard_t(5, size),
            skewed.round(1),
            np.where(skewed < 1, 0.5, skewed),
            skewed * (rng.random(size) < 0.5),
            rng.negative_binomial(0.6, 0.1, size).astype(float),
        ):
            found.append(find_island(values) is not None)
    assert np.mean(found) < 0.005


def test_only_the_blanks_that_another_column_explains_are_filled():
    smoker = np.arange(SIZE) % 2 == 0
    dose = np.where(smoker, np.exp(3 + NORMAL).round(), np.nan)
    dose[[0, 2]] = np.nan
    study = settled(cohort(x=dose, raucht=np.where(smoker, "ja", "nein")), MODELS)[0]
    assert analysed(study, "x") == pytest.approx(np.where(smoker, dose, 0), nan_ok=True)


def test_tests_that_are_missing_together_are_not_asked_about():
    gaps = np.where(np.arange(SIZE) % 3 == 0, np.nan, 1)
    assert not settled(cohort(x=NORMAL * gaps, other=(NORMAL > 0) * gaps), MODELS)[2]


def test_nd_among_whole_distribution_is_first_taken_for_not_done():
    values = (130 + 18 * NORMAL).round().astype(object)
    values[:30] = "ND"
    assert settled(cohort(x=values), MODELS)[1]["missing"] == {"x": ["ND"]}


START = pd.Timestamp("2017-06-01 15:30") + pd.to_timedelta(np.arange(SIZE) * 5, "D")
DAYS = np.random.default_rng(4).integers(40, 1500, SIZE)
END = START + pd.to_timedelta(DAYS, "D")
DATED = {"outcome": "died", "dates": ["a", "b"], "horizon": 700, "new": ["m"]}


@pytest.mark.parametrize(
    ("write", "asks"),
    [
        (lambda d: d.strftime("%y%m%d").astype(int), True),
        (lambda d: d.strftime("%d%m%Y").astype(int), False),
        (lambda d: (d - pd.Timestamp("1899-12-30")).days, True),
        (lambda d: (d - pd.Timestamp("1960-01-01")).total_seconds() + 11_903_760_000, True),
        (lambda d: d.strftime("%a, %d %B %Y %I:%M %p"), False),
        (lambda d: d.strftime("%d%b%Y:%H:%M:%S"), False),
        (lambda d: [f"平成{x.year - 1988}年{x.month}月{x.day}日" for x in d], False),
    ],
)
def test_ways_of_storing_dates(write, asks):
    study, _, asked = settled(cohort(a=write(START), b=write(END)), DATED)
    assert times(study) == pytest.approx(DAYS) and bool(asked) == asks


def test_statas_months_are_not_taken_for_days():
    a, b = ((d.year - 1960) * 12 + d.month - 1 for d in (START, END))
    assert times(settled(cohort(a=a, b=b), DATED)[0]) == pytest.approx((b - a) * 30.4375)


@pytest.mark.parametrize(
    ("a", "b", "hours"),
    [
        ("2020-03-01 11:00 a.m.", "2020-03-01 1:00 p.m.", 2),
        ("2020-03-01 12:15 AM", "2020-03-01 3pm", 14.75),
        ("2020/03/01 午前9:00", "2020/03/01 午後1:00", 4),
        ("2020-03-01T10:00:00+09:00", "2020-03-01T10:00:00-03:30", 12.5),
        ("2020-03-01 10:00 +0100", "2020-03-01 10:00 UTC", 1),
        ("2020-03-20", "2020-03", 5.5 * 24),
    ],
)
def test_every_part_of_a_date_counts(a, b, hours):
    data = cohort(a=a, b=[b, "2021-01-01T00:00Z"] * (SIZE // 2))
    study = settled(data, MODELS | {"derive": {"x": "24 * days(a, b)"}})[0]
    assert analysed(study, "x")[0] == pytest.approx(hours)


@pytest.mark.parametrize("text", ["<2020-03-01", "2020-03-01?", "X30.12.25", "2020-03-01 9:00 PST"])
def test_no_part_of_a_date_is_dropped_unread(text):
    data = cohort(a=[text, *START.strftime("%Y-%m-%d")[1:]], b=END)
    assert "cannot be a whole date" in question(data, DATED)[0]


def test_a_row_whose_dates_are_reversed_can_be_left_out():
    data = cohort(a=START, b=[START[0] - pd.Timedelta(days=9), *END[1:]])
    for settings in (DATED, MODELS | {"derive": {"x": "days(a, b)"}}):
        study, _, (text,) = settled(data, settings)
        assert "negative in row 1" in text and len(study.fitted.patients) == SIZE - 1


def test_the_commands_own_flags_settle_a_question(capsys):
    words = ["compare", str(FILES / "skip_pattern.csv"), "--outcome", "cancer", "--resamples", "0"]
    words += ["--old", "age", "pack_years", "--new", "age", "pack_years", "marker"]
    main(words)
    flags = shlex.split(capsys.readouterr().out.split("a blank means 0: ")[1].splitlines()[0])
    main([*words, *flags])
    shown = " ".join(capsys.readouterr().out.split())
    assert "was recoded as 0 if missing(pack_years)" in shown and "Say what" not in shown


def test_the_page_shows_each_column_and_settles_a_question_before_the_run():
    settings = CASES["mixed_units"]
    user = User().prepare(FILES / "mixed_units.csv", **settings)
    assert "0.500 to 218" in user.text() and '"hospital" is "C"' in user.text()
    user.click("Divide those above 10 by 88.4")
    assert "to 218" not in user.text()
    result = user.compare().space.result
    twin = compare(FILES / "mixed_units.clean.csv", **settings, resamples=0)
    assert result.nested_test.p == pytest.approx(twin.nested_test.p, abs=0.02)
    saved = load_settings(save_settings(result))
    again = compare(FILES / "mixed_units.csv", settings=saved, resamples=0)
    assert again.nested_test.p == pytest.approx(result.nested_test.p)
