"""One time of prediction for files with visits. R's answers are from reference/make_landmarks.R."""

import json

import numpy as np
import pandas as pd
import pytest
from references import FOLDER

from predimp_core import compare
from predimp_core.analysis.landmarks import gain_at_landmarks
from predimp_core.analysis.settings_file import load_settings, save_settings
from predimp_core.data.samples import SAMPLES
from predimp_core.errors import PredimpError
from predimp_core.figures.landmarks import landmarks_figure
from predimp_core.report.flow import flow_table, selection_methods

ANSWERS = json.loads((FOLDER / "landmarks.json").read_text())
SHORT = "id day age sex ascites bili albumin protime chol futime status"
PBC = pd.read_csv(next(x for x in SAMPLES if x.key == "pbc_visits").path)
PBC = PBC.set_axis(SHORT.split(), axis=1).assign(ended=lambda x: x.status != "Alive")
QUICK = {"resamples": 0, "shape": "linear"}
TIMED = {"outcome": "ended", "time": "futime", "horizon": 1826}
COMPETING = TIMED | {"outcome": "status", "event": "Died", "competing": ["Transplant"]}
MODELS = {"old": ["age"], "new": ["age", "bili"]}
PLAIN = QUICK | TIMED | MODELS
JOINED = PLAIN | {"join_rows": "id"}
COURSE = {
    "first": "earliest(log(bili))",
    "latest": "latest(log(bili))",
    "change": "change(protime)",
    "slope": "365.25 * slope(log(bili))",
}


def numbers(result):
    found = result.to_dict()
    return json.dumps([result.n, found["indices"], found["models"], result.nested_test])


def fit(result):
    return [result.n, *(each.estimate for each in result.models["new"].coefficients)]


def same_fit(result):
    return pytest.approx(fit(result), abs=1e-7)


def by_hand(landmark, visits=PBC):
    known = visits[(visits.day <= landmark) & (visits.futime > landmark)]
    return known.groupby("id").last().assign(futime=lambda x: x.futime - landmark)


def withheld(result):
    return [each for each in result.cautions if each.withholds_verdict]


def refusal(data, words, **settings):
    with pytest.raises(PredimpError, match=words) as caught:
        compare(data, **settings)
    return [each.changes for each in caught.value.remedies]


def dated(visits):
    start = pd.Timestamp("2001-01-01") + pd.to_timedelta(7 * visits.id, "D")
    days = {"enrolled": 0 * visits.day, "seen": visits.day, "left": visits.futime}
    dates = {name: (start + pd.to_timedelta(x, "D")).astype(str) for name, x in days.items()}
    return visits.drop(columns="day").assign(**dates)


@pytest.mark.parametrize("landmark", ANSWERS)
@pytest.mark.parametrize(("design", "outcome"), [("single", TIMED), ("competing", COMPETING)])
@pytest.mark.parametrize(
    ("case", "added"),
    [("latest", ["latest", "ascites"]), ("course", ["change", "slope", "albumin"])],
)
def test_a_landmark_is_rs_on_a_file_prepared_by_hand(landmark, design, outcome, case, added):
    result = compare(
        PBC.sample(frac=1, random_state=0).sort_values("id", kind="stable"),
        **QUICK | outcome,
        old=["age", "first"],
        new=["age", "first", *added],
        join_rows="id",
        landmark=float(landmark),
        look_back={"albumin": 200},
        derive=COURSE,
        method="ml",
        censoring="independent",
        incomplete="exclude",
    )
    expected = ANSWERS[landmark][case][design]
    assert fit(result) == pytest.approx([expected["n"], *expected["coef"]], abs=1e-7)
    assert result.nested_test.chisq == pytest.approx(expected["chisq"], abs=1e-6)
    risks = result.predictions()[1].risk()[0, np.argsort(result.scored.patients.positions)]
    assert risks[:6] == pytest.approx(expected["risks"], abs=1e-7)


@pytest.mark.parametrize(
    ("landmark", "how"),
    [
        (None, {"new": ["age", "chol", "ascites"], "where": "albumin > 2.5", "centre": "site"}),
        (
            400,
            {
                "new": ["age", "slope", "change"],
                "look_back": {"bili": 300},
                "incomplete": "exclude",
            },
        ),
        (730, COMPETING | {"new": ["age", "first", "latest"], "resamples": 20}),
        (365, {"time": None, "dates": ["enrolled", "left"], "join_order": "seen"}),
        (365, {"time": None, "horizon": None}),
    ],
)
def test_no_value_after_the_time_of_prediction_moves_a_number(landmark, how):
    rng, visits = np.random.default_rng(1), PBC.assign(site=PBC.id % 3)
    later, changed = visits.day > (landmark or 0), visits.copy()
    for name in ("age", "ascites", "bili", "albumin", "protime", "chol", "site"):
        other = rng.choice([*visits[name].dropna().unique(), None, 999, "n.d."], len(visits))
        changed[name] = visits[name].astype(object).mask(later, other)
    settings = JOINED | {"landmark": landmark, "derive": COURSE} | how
    one, other = (compare(dated(x) if "dates" in how else x, **settings) for x in (visits, changed))
    assert numbers(one) == numbers(other)
    assert [x.text for x in one.cautions] == [x.text for x in other.cautions]


@pytest.mark.parametrize("visits", [PBC[::-1], dated(PBC)[::-1]], ids=["days", "dates"])
def test_the_default_is_the_first_visit_and_what_it_lacks_is_missing(visits):
    settings = {"new": ["age", "chol"], "incomplete": "exclude"}
    expected = compare(PBC[PBC.day == 0], **PLAIN | settings)
    assert fit(compare(visits, **JOINED | settings)) == same_fit(expected)
    assert expected.n == 284


def test_visits_may_be_labels():
    number = PBC.groupby("id").cumcount()
    labels = ("month" + (6 * number).astype(str) + "_arm_1").mask(number == 0, "baseline_arm_1")
    visits = PBC.drop(columns="day").assign(redcap_event_name=labels)[::-1]
    assert fit(compare(visits, **JOINED)) == same_fit(compare(by_hand(0), **PLAIN))
    refusal(visits, "holds labels", **JOINED, landmark=365)


def test_a_last_value_is_refused_until_the_user_says_that_it_came_in_time():
    settings = JOINED | {"join_keep": {"bili": "last"}}
    first, every = refusal(PBC[::-1], "after the first visit", **settings)
    for changes, rows in ((first, by_hand(0)), (every, PBC.groupby("id").last())):
        assert fit(compare(PBC[::-1], **settings | changes)) == same_fit(compare(rows, **PLAIN))


def test_what_only_a_later_form_holds_is_asked_about():
    visits = PBC.assign(gene=(PBC.id % 7).where(PBC.day > 0))
    settings = JOINED | {"new": ["age", "gene"], "incomplete": "exclude"}
    (known,) = refusal(visits, "at the first visit", **settings)
    assert compare(visits, **settings | known).n == PBC.id[PBC.day > 0].nunique()


@pytest.mark.parametrize("patient", [None, "id"])
def test_visits_are_not_taken_for_patients(patient):
    (caution,) = withheld(compare(PBC, **PLAIN, patient=patient))
    assert all(each.changes.get("patient") is None for each in caution.remedies)
    result = compare(PBC, **PLAIN | {"patient": patient} | caution.remedies[0].changes)
    assert fit(result) == same_fit(compare(by_hand(0), **PLAIN)) and not withheld(result)


def test_visits_are_known_by_their_dates_where_the_time_is_derived():
    how = {"time": "t", "derive": {"t": "days(enrolled, left)"}, "patient": "id"}
    (caution,) = withheld(compare(dated(PBC), **PLAIN | how))
    assert caution.remedies[0].changes["join_order"] == "seen"


def test_visits_with_a_follow_up_of_their_own_may_be_repeats():
    assert not withheld(compare(PBC.assign(futime=PBC.futime - PBC.day), **PLAIN, patient="id"))


@pytest.mark.parametrize(
    ("visits", "how"),
    [
        (dated(PBC), {"time": None, "dates": ["enrolled", "left"]}),
        (dated(PBC), {"time": "t", "derive": {"t": "days(enrolled, left)"}}),
        (dated(PBC), {"time_unit": "days"}),
        (PBC.assign(week=PBC.day / 7).drop(columns="day"), {"time_unit": "days"}),
        (by_hand(730).assign(futime=lambda x: x.futime + 730), {"join_rows": None}),
    ],
)
def test_the_landmark_is_on_the_scale_of_the_follow_up(visits, how):
    result = compare(visits, **JOINED | how, landmark=730)
    assert fit(result) == same_fit(compare(by_hand(730), **PLAIN)) and not withheld(result)


def test_a_scale_that_the_file_leaves_open_is_asked_about():
    assert {"time_unit": "days"} in refusal(dated(PBC), "say its unit", **JOINED, landmark=730)
    both = dated(PBC).assign(day=PBC.day)
    assert {"join_order": "seen"} in refusal(both, "could each be", **JOINED, landmark=730)
    numbered = PBC.assign(visit=PBC.groupby("id").cumcount() + 1).drop(columns="day")
    assert "number the visits" in withheld(compare(numbered, **JOINED, landmark=730))[0].text
    refusal(PBC.drop(columns="day"), "need a time", **JOINED, landmark=730)
    refusal(PBC, "Nobody is still followed", **JOINED, landmark=7300)
    refusal(PBC, "more than the first visit", **JOINED | {"new": ["slope"], "derive": COURSE})


def test_a_first_visit_long_after_the_start_is_no_baseline():
    visits = PBC[(PBC.id > 40) | (PBC.day > 0)]
    (caution,) = withheld(compare(visits, **JOINED))
    result = compare(visits, **JOINED | caution.remedies[0].changes)
    assert fit(result) == same_fit(compare(by_hand(0, visits), **PLAIN))


def test_a_row_without_a_date_comes_first_only_if_it_is_a_form_or_opens_the_patients_rows():
    expected = same_fit(compare(by_hand(0), **PLAIN))
    forms = PBC.assign(day=PBC.day.mask(PBC.day == 0))
    stray = PBC.assign(day=PBC.day.mask(PBC.index % 40 == 0))
    apart = pd.concat([PBC.drop(columns="age"), by_hand(0).reset_index()[["id", "age"]]])
    for visits in (forms, stray, apart):
        assert fit(compare(visits, **JOINED)) == expected


def test_a_code_at_an_earlier_visit_cannot_hide_in_a_slope():
    visits = PBC.assign(protime=PBC.protime.mask((PBC.day == 0) & (PBC.id % 30 == 0), 999))
    settings = JOINED | {"new": ["age", "change"], "derive": COURSE, "incomplete": "exclude"}
    assert any(
        '"protime" has 999' in x.text for x in withheld(compare(visits, **settings, landmark=730))
    )


def test_a_landmark_settles_a_marker_that_came_later():
    rows = (
        PBC.groupby("id").first().drop(columns="day").assign(bili_day=lambda x: 300 + x.index % 66)
    )
    settings = PLAIN | {"known_later": ["bili"]}
    (caution,) = withheld(compare(rows, **settings))
    result = compare(rows, **settings | caution.remedies[0].changes)
    expected = compare(rows[rows.futime > 365].assign(futime=lambda x: x.futime - 365), **PLAIN)
    assert fit(result) == same_fit(expected) and not withheld(result)


def test_those_who_enter_after_the_landmark_are_left_out():
    rows = by_hand(0).assign(entry=lambda x: (x.futime * (x.index % 5) / 8).round())
    kept = rows[(rows.entry <= 365) & (rows.futime > 365)].drop(columns="entry")
    expected = compare(kept.assign(futime=kept.futime - 365), **PLAIN)
    assert fit(compare(rows, **PLAIN, entry="entry", landmark=365)) == same_fit(expected)


def test_a_yes_or_no_outcome_keeps_those_still_seen_and_free_of_it():
    visits = PBC.assign(ever=(PBC.ascites == "Yes").groupby(PBC.id).cummax())
    settings = QUICK | MODELS | {"outcome": "ever"}
    result = compare(visits, **settings, join_rows="id", join_keep={"ever": "last"}, landmark=400)
    then, end = visits[visits.day <= 400].groupby("id").last(), visits.groupby("id").last()
    kept = then.assign(ever=end.ever)[~then.ever & (end.day > 400)]
    assert fit(result) == same_fit(compare(kept, **settings)) and not withheld(result)
    copied = compare(visits, **settings | {"outcome": "ended"}, join_rows="id", landmark=400)
    (caution,) = withheld(copied)
    assert "last seen before it" in caution.text
    vouched = compare(visits, settings=copied.settings, **caution.remedies[0].changes)
    assert [x.variant.unsettled for x in gain_at_landmarks(vouched, [200, 800])] == [False, True]


def test_the_flow_the_methods_and_the_settings_file_tell_of_the_landmark():
    result = compare(PBC, **JOINED | COMPETING, landmark=730, look_back={"bili": 730})
    rows = {row[0].strip(): row[1] for row in flow_table(result).rows}
    died = ((PBC.futime <= 730) & (PBC.status == "Died") & (PBC.day == 0)).sum()
    assert rows["Excluded: follow-up ended by the landmark, with status = Died"] == str(died)
    assert (rows["Patients, joined by id"], rows["Analysed"]) == ("312", "278")
    methods = " ".join(selection_methods(result, lambda *_: ""))
    assert "landmark of 730 days" in methods and '"bili" older than 730 days' in methods
    assert numbers(compare(PBC, settings=load_settings(save_settings(result)))) == numbers(result)


def test_each_landmark_has_its_own_patients_and_fit():
    result = compare(PBC, **JOINED | {"horizon": 1000}, landmark=730)
    found = dict(gain_at_landmarks(result))
    assert list(found) == [0, 365, 730, 1095, 1460, 2190]
    for landmark in (0, 1460):
        expected = compare(by_hand(landmark), **PLAIN | {"horizon": 1000})
        gain = found[landmark].indices["log_loss"].apparent
        assert gain == pytest.approx(expected.indices["log_loss"].apparent, abs=1e-8)
    assert "(312, 290, 278," in landmarks_figure(result).caption


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_settings_file_joins_rows_as_it_did(version):
    keep = {"chol": "first", "bili": "last"}
    settings = JOINED | {"new": ["age", *keep], "join_keep": keep, "incomplete": "exclude"}
    saved = {"format": "predimp settings", "format_version": version, "validation_file": False}
    result = compare(PBC[::-1], settings=load_settings(json.dumps(saved | {"settings": settings})))
    rows = PBC[::-1].groupby("id").agg(keep | dict.fromkeys(["age", "ended", "futime"], "first"))
    expected = compare(rows, settings=result.settings, join_rows=None, join_keep=None)
    assert fit(result) == same_fit(expected)
