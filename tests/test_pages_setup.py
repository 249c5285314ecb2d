"""The Set up page: its controls reach compare(), and choices outlive whatever goes wrong."""

import pandas as pd
import pytest
from paging import BASE, FEW, MESSY, OLD, User

from predimp_core import compare
from predimp_core.analysis.settings_file import save_settings
from predimp_core.data.samples import SAMPLES
from predimp_core.ui.navigation import RESULT

SAMPLE = {sample.key: sample.path for sample in SAMPLES}
FRAME = pd.read_csv(MESSY / "base.csv")


@pytest.fixture
def user():
    return User()


def as_file(frame, name="study.csv"):
    return name, frame.to_csv(index=False).encode()


def assert_same_as_api(user, source=MESSY / "base.csv", **settings):
    expected = compare(source, resamples=FEW, **settings)
    pd.testing.assert_frame_equal(user.space.result.to_frame(), expected.to_frame())
    assert expected.conclusion.explanation in user.text()


def test_an_upload_leads_to_the_result_of_the_api(user):
    assert_same_as_api(user.prepare().compare(), **BASE)


def test_the_new_model_follows_the_old_and_keeps_its_differences(user):
    user.prepare(outcome="died", old=["age", "sex"])
    assert user.widget("new").value == ["age", "sex"]
    user.set(new=["age", "troponin"], old=["age", "sex", "egfr"])
    assert user.widget("new").value == ["age", "egfr", "troponin"]
    assert user.set(old=["sex", "egfr"]).widget("new").value == ["egfr", "troponin"]


@pytest.mark.parametrize(
    ("file", "new", "words"),
    [
        ("no_events.csv", BASE["new"], "for all 150 patients"),
        ("outcome_three_values.csv", BASE["new"], "must have two values"),
        ("one_event.csv", BASE["new"], "1 event"),
        ("base.csv", OLD, "are the same"),
        ("base.csv", [*OLD, "patient_id"], '"patient_id"'),
    ],
)
def test_an_error_names_its_cause_and_leaves_the_choices(user, file, new, words):
    user.prepare(MESSY / file, **BASE | {"new": new}).compare()
    assert words in user.text()
    assert [user.widget(key).value for key in BASE] == ["died", OLD, new]


def test_an_unreadable_file_loses_no_choice(user):
    user.prepare().upload(MESSY / "truncated.xlsx")
    assert "truncated.xlsx" in user.text()
    assert_same_as_api(user.upload(MESSY / "base.xlsx").compare(), **BASE)


def test_a_file_with_other_columns_starts_afresh(user):
    user.prepare().upload(SAMPLE["asah"])
    assert [user.widget(key).value for key in BASE] == [None, [], []]
    assert "start afresh" in user.text()
    assert_same_as_api(user.upload(MESSY / "base.csv").compare(), **BASE)


def test_a_file_that_lacks_a_column_keeps_all_other_choices(user):
    user.prepare().space.choices.values |= {
        "log": ["egfr", "troponin"],
        "interactions": [["age", "egfr"], ["age", "sex"]],
        "missing": {"egfr": ["0"], "age": ["67"]},
        "subgroup": "high",
        "derive": {"half": "egfr / 2", "high": "half > 30", "years": "age - 1"},
        "where": "years > 45 and half > 1",
    }
    fewer = FRAME.drop(columns="egfr")
    assert 'has no column "egfr", "half" or "high"' in user.upload(as_file(fewer)).text()
    kept = {"log": ["troponin"], "interactions": [("age", "sex")], "missing": {"age": ["67"]}}
    kept |= {"derive": {"years": "age - 1"}, "where": "years > 45"}
    assert_same_as_api(
        user.compare(), fewer, outcome="died", old=OLD[:3], new=[*OLD[:3], "troponin"], **kept
    )
    assert user.space.result.settings.subgroup is None


def test_the_same_file_under_a_new_name_keeps_its_corrections_and_its_reading(user):
    path = MESSY / "below_detection_limit.csv"
    user.prepare(path).compare().click("Use half the limit").go()
    user.space.choices.set("separator", ",")
    user.upload(("copy.csv", path.read_bytes())).compare()
    assert_same_as_api(user, path, **BASE, detection_limit={"troponin": "half"})
    assert user.space.result.settings.separator == ","
    assert user.go().upload(MESSY / "semicolon_decimal_comma.csv").space.table is not None


def test_an_error_goes_once_its_cause_is_mended(user):
    assert "are the same" in user.prepare(**BASE | {"new": OLD}).compare().text()
    assert "are the same" not in user.set(new=BASE["new"]).text()


def test_what_was_confirmed_about_one_file_is_asked_again_about_the_next(user):
    user.prepare(MESSY / "code_999.csv").compare()
    assert user.space.result.verdict is None
    user.go(RESULT).click("The values are real")
    assert user.click("The values are real").space.result.verdict is not None
    other = pd.read_csv(MESSY / "code_999.csv").replace(999, 9999)
    user.go().upload(as_file(other, "code_999.csv")).go(RESULT)
    assert "The values are real" not in [button.label for button in user.app.button]
    assert user.click("Run again").space.result.verdict is None


def test_a_saved_confirmation_holds_for_the_values_seen_and_is_recorded(user):
    path = MESSY / "code_999.csv"
    user.prepare(path).compare().go(RESULT).click("The values are real")
    saved = "saved.json", save_settings(user.click("The values are real").space.result).encode()
    same = User().upload(("copy.csv", path.read_bytes())).upload(saved, "settings").compare()
    assert same.space.result.verdict is not None
    assert "confirmed" in same.go(RESULT).unfold(result_tab="Patients").text()
    other = as_file(pd.read_csv(path).replace(999, 9999))
    assert User().upload(other).upload(saved, "settings").compare().space.result.verdict is None


def test_a_remedy_settles_a_cell_and_the_result_records_it(user):
    path = MESSY / "below_detection_limit.csv"
    user.prepare(path).compare().click("Use half the limit")
    assert_same_as_api(user, path, **BASE, detection_limit={"troponin": "half"})
    assert user.go(RESULT).unfold(result_tab="Patients").space.result.notes[-1] in user.text()


def test_an_event_that_is_not_plain_is_asked_for(user):
    user.prepare(MESSY / "outcome_1_2.csv")
    assert user.widget("event").value is None
    assert user.compare().click("The event is 2").go().widget("event").value == "2"


def test_the_review_shows_each_column_and_takes_corrections(user):
    path = MESSY / "typo_in_number.csv"
    user.prepare(path).unfold(review_open=True)
    assert "sex Category 0 F (reference) and M" in user.text()
    assert "age Needs a look" in user.text()
    assert "2 P001 67 F II" in user.unfold(review_tab="First rows").text()
    user.unfold(review_tab="Correct a column").set(review_column="age")
    user.widget("replace_found").set_value("6O")
    user.widget("replace_meant").set_value("61")
    user.click("Correct").set(review_column="stage", column_reference="III")
    user.compare()
    assert_same_as_api(
        user, path, **BASE, replace={"age": {"6O": "61"}}, categorical={"stage": "III"}
    )
    assert "stage=I" in user.space.result.to_dict()["models"]["new"]["coefficients"]


def test_how_a_file_is_read_can_be_overridden_and_restored(user):
    user.prepare().unfold(review_open=True, review_tab="How the file was read")
    assert "150 rows, 7 columns" in user.text()
    assert "7 columns" not in user.set(separator=";").text()
    assert_same_as_api(user.set(separator=None).compare(), **BASE)


def test_advanced_settings_reach_the_analysis(user):
    user.prepare().unfold(advanced_open=True).set(log=["troponin"], splines=["age"], units=["egfr"])
    user.set(knots_age=3, unit_egfr=10.0).unfold(advanced_tab="Interactions")
    user.set(first="sex", second="troponin").click("Add").unfold(advanced_tab="Fitting method")
    user.set(method="firth", tau=0.1).unfold(advanced_tab="Validation").set(seed=7)
    assert "logarithm of troponin · spline of age · interaction sex × troponin" in user.text()
    terms = {"log": ["troponin"], "splines": {"age": 3}, "interactions": [("sex", "troponin")]}
    assert_same_as_api(user.compare(), **BASE, **terms, method="firth", tau=0.1, seed=7)
    assert user.space.result.settings.units == {"egfr": 10}


def test_hidden_controls_have_no_say(user):
    user.prepare().unfold(advanced_open=True, advanced_tab="Fitting method")
    user.set(method="flac", tau=0.1).set(method="ml")
    assert "tau" not in user.controls()
    assert_same_as_api(user.compare(), **BASE, method="ml")
    user.go().set(method="flac", kind="multicategory")
    assert not {"event", "supplied"} & user.controls()
    assert_same_as_api(user.compare(), **BASE, multicategory=True, tau=0.1)


def test_follow_up_is_suggested_beside_a_time_column(user):
    models = {"outcome": "Died", "old": ["Age"], "new": ["Age", "Wall motion index"]}
    user.prepare(SAMPLE["trace"], **models).click("Analyse as follow-up")
    assert "Choose the time by which" in user.compare().text()
    assert "99" in user.set(horizon=99.0).compare().text()
    assert user.set(horizon=3.0).text().lower().count("median") == 1
    user.compare()
    assert_same_as_api(user, SAMPLE["trace"], **models, time="Years of follow-up", horizon=3)


def test_several_classes_are_suggested_for_three_values(user):
    models = {"outcome": "stage", "old": ["age"], "new": ["age", "troponin"]}
    user.prepare(**models).click("Analyse as several classes").set(reference_class="III").compare()
    assert_same_as_api(user, **models, multicategory=True, categorical={"stage": "III"})


def test_ready_made_risks_take_the_place_of_covariates(user):
    frame = FRAME.assign(score=FRAME.age / 2, better=FRAME.troponin.rank() / 200)
    user.prepare(as_file(frame), outcome="died", old=OLD, supplied="risks")
    assert "old" not in user.controls()
    user.set(old_risk="score", new_risk="better", old_scale="percent").compare()
    risks = {"old_risk": "score", "new_risk": "better", "risk_scale": {"score": "percent"}}
    assert_same_as_api(user, frame, outcome="died", **risks)
    assert "DeLong" in user.unfold(result_tab="All indices", own_open=True).text()
    assert user.go().set(old_risk="better", new_risk=None).set(new_risk="age").space.current_order()


def test_validation_by_marked_rows_or_a_second_file(user):
    frame = FRAME.assign(centre=["A", "B"] * 75)
    user.prepare(as_file(frame)).unfold(advanced_open=True, advanced_tab="Validation")
    user.set(validation="rows", marking_column="centre", marking_value="B").compare()
    assert_same_as_api(user, frame, **BASE, validation_rows=("centre", "B"))
    assert "Upload the file of validation" in user.go().set(validation="file").compare().text()
    assert "is the same as" in user.upload(as_file(frame, "copy.csv"), "second").compare().text()
    user.upload(as_file(FRAME[:100], "later.csv"), "second").compare()
    assert_same_as_api(user, frame, **BASE, validation=FRAME[:100])
    assert "fitted to study.csv, scored on later.csv" in user.text()


def test_a_wide_file_is_reviewed_a_few_columns_at_a_time(user):
    frame = FRAME[:20].join(pd.DataFrame(1.5, range(20), range(5000)).add_prefix("g"))
    user.upload(as_file(frame)).unfold(review_open=True)
    assert "g17 Number" in user.text()
    assert "g18 Number" not in user.text()
    assert "g4999 Number" in user.set(review_from_5007=5000).text()


def test_removing_the_data_leaves_nothing(user):
    user.prepare().compare().go().click("Yes, remove them")
    assert (user.space.upload, user.space.result, user.space.choices.values) == (None, None, {})
    assert user.jobs == {}
