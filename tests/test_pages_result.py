"""The pages that show a result: what they hold, when they compute, and what they hide."""

import json
import re

import pandas as pd
import pytest
from paging import BASE, FEW, MESSY, OLD, User

from predimp_core import compare, how_much, plan, robustness
from predimp_core.analysis.alternatives import alternatives
from predimp_core.analysis.prediction import predict_patient
from predimp_core.analysis.settings_file import save_settings
from predimp_core.comparison.wording import apparent_text, value_text
from predimp_core.data.samples import SAMPLES
from predimp_core.report import exhibits
from predimp_core.text.rounding import percent
from predimp_core.ui.navigation import ATTACK, CHECKS, PLAN, REPORT, RESULT
from predimp_core.ui.result.calculator import risk_text
from predimp_core.ui.text import literal

SAMPLE = {sample.key: sample for sample in SAMPLES}
FRAME = pd.read_csv(MESSY / "base.csv").assign(time=lambda frame: frame.egfr.rank() % 37 + 1)
FRAME = FRAME.assign(score=FRAME.age / 200, better=FRAME.troponin.rank() / 200, site=[1, 2] * 75)
FILE = "study.csv", FRAME.to_csv(index=False).encode()
FITTED = ["Clinical use", "Discrimination", "Calibration", "All indices", "Models", "Calculator"]
RAW = re.compile(r"\b(?:[a-z]+_[a-z_]+|nan|None)\b")  # a key or a Python value, in place of words
KINDS = {
    "yes/no": (BASE | {"splines": {"age": 3}, "thresholds": [0.2], "subgroup": "sex"}, FITTED),
    "follow-up": (BASE | {"time": "time", "horizon": 20, "cutoffs": [0.1, 0.3]}, FITTED),
    "classes": (
        {"outcome": "stage", "old": ["age"], "new": ["age", "egfr"], "multicategory": True},
        [tab for tab in FITTED if tab != "Clinical use"],
    ),
    "ready-made": ({"outcome": "died", "old_risk": "score", "new_risk": "better"}, FITTED[:4]),
    "validated": (BASE | {"validation_rows": ["site", "2"], "betas": [0.5]}, FITTED),
    "lasso": (BASE | {"method": "lasso", "penalty": 1.0, "old": []}, FITTED),
    "no resamples": (BASE | {"resamples": 0, "new": ["troponin"], "thresholds": [0.2]}, FITTED),
}


@pytest.fixture
def user():
    return User().prepare().compare().go(RESULT)


def saved(result):
    return "settings.json", save_settings(result).encode()


def work_done(user):
    return {name for name in user.jobs if name.startswith("result/")}


@pytest.mark.parametrize("kind", KINDS)
def test_saved_settings_repeat_an_analysis_and_every_view_of_it_opens(kind):
    settings, tabs = KINDS[kind]
    expected = compare(FRAME, **{"resamples": FEW} | settings)
    user = User(checks=True).upload(FILE).upload(saved(expected), "settings").compare().go(RESULT)
    assert user.space.result.settings == expected.settings
    pd.testing.assert_frame_equal(user.space.result.to_frame(), expected.to_frame())
    assert [tab.label for tab in user.app.tabs] == [*tabs, "Patients"]
    folds = ["own", "betas", "shape", "equations", "counts", "intervals", "index_plot", "adequacy"]
    user.opened |= {f"{name}_open": True for name in folds}
    for tab in [*tabs, "Patients"]:
        assert not RAW.findall(user.unfold(result_tab=tab).text())
    assert "Patient flow" in user.text()
    assert expected.attack().caption in user.go(ATTACK).text()
    assert len(user.go(CHECKS).app.tabs) == (2 if expected.models else 1)
    assert expected.conclusion.headline in user.go(REPORT).text()
    assert "compare(" in user.unfold(python_open=True).app.code[0].value
    assert all(job.finished.wait(120) for job in user.jobs.values())
    assert not any(job.error for job in user.jobs.values())
    assert not user.space.out_of_date


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:60], "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"format_version": 99}), "newer"),
        (lambda text: text.replace("troponin", "bnp"), '"bnp"'),
    ],
)
def test_a_bad_settings_file_changes_nothing(user, damage, words):
    text = damage(save_settings(user.space.result))
    user.go().set(new=[*OLD[:2], "troponin"]).upload(("settings.json", text.encode()), "settings")
    assert words in user.text()
    assert user.widget("new").value == [*OLD[:2], "troponin"]


def test_settings_that_need_a_second_file_ask_for_it():
    expected = compare(FRAME, **BASE, validation=FRAME[:100], resamples=FEW)
    user = User().upload(FILE).upload(saved(expected), "settings").compare()
    assert "Upload the file of validation patients" in user.text()


def test_a_sample_reaches_its_verdict_in_one_click_and_fills_the_controls():
    sample = SAMPLE["asah"]
    user = User().click(sample.title)
    assert compare(sample.path, **sample.settings).conclusion.explanation in user.text()
    assert user.go().widget("new").value == sample.settings["new"]
    assert sample.credit in user.text()


def test_a_result_opens_with_the_verdict_and_shows_every_index(user):
    result, text = user.space.result, user.unfold(result_tab="All indices").text()
    order = [result.conclusion.headline, "AUC", "Per 1,000 patients", "Odds-IDI"]
    order += [result.conclusion.explanation, result.cautions[0].text]
    assert sorted(order, key=text.index) == order
    for value in result.indices.values():
        index = value.index
        row = f"{apparent_text(value)} {value_text(value, result)} {index.gaming} {index.meaning}"
        assert row in text or value.unstable


def test_the_checks_arrive_by_themselves_and_open_to_a_figure():
    user = User(checks=True).prepare().compare().go(RESULT)
    result = user.space.result
    assert how_much(result).sentence in user.unfold(counts_open=True).text()
    assert user.jobs["result/robustness"].finished.wait(120)
    folds = [each.label for each in user.run().app.main if hasattr(each, "label")]
    assert literal(robustness(result).summary) in folds
    assert "The gain under other choices" in user.unfold(holds_open=True).text()


def test_a_check_at_another_horizon_gives_its_unit():
    timed = {"time": "weeks", "horizon": 15, "resamples": FEW}
    result = compare(FRAME.rename(columns={"time": "weeks"}), **BASE, **timed)
    assert "At a horizon of 10 weeks" in [each.label for each in alternatives(result)]


def test_describing_the_study_changes_the_report_and_refits_nothing(user):
    fits = user.space.result.experiment
    text = user.go(REPORT).set(assay="Immunoassay", measured_in_0="years").text()
    assert "Marker: Immunoassay." in text and "age in years" in text
    assert user.space.result.experiment is fits and not user.space.out_of_date
    assert "Immunoassay" in save_settings(user.space.result)


def test_a_plan_needs_no_data_and_can_take_the_result_as_its_pilot():
    user = User().go(PLAN).set(plan_ratio="1,8")
    assert plan(event_rate=0.25, auc=0.7, odds_ratio=1.8).paragraph in user.text()
    assert "hazard ratio of 1.8" in user.set(plan_kind="An event during follow-up").text()
    assert "from 0.01 to 99.99" in (text := user.set(plan_event_rate=120).text())
    assert "event_rate" not in text and "0.2" not in text
    assert (
        plan(user.go().click(SAMPLE["asah"].title).space.result).paragraph in user.go(PLAN).text()
    )


def test_a_result_of_other_settings_is_not_offered_as_a_pilot(user):
    assert "plan_source" in user.go(PLAN).controls()
    user.go().set(old=OLD[:2]).go(PLAN)
    assert "plan_source" not in user.controls() and "pilot study" not in user.text()


def test_a_tab_is_computed_only_when_it_is_opened(user):
    assert "result/exhibit/calibration" not in work_done(user)
    assert "result/exhibit/calibration" in work_done(user.unfold(result_tab="Calibration"))


def test_the_models_tab_says_whether_there_were_patients_enough(user):
    text = user.unfold(result_tab="Models", adequacy_open=True).text()
    assert "By Riley's criteria" in text and "predictive information is new" in text


def test_a_withheld_verdict_is_recalled_beside_the_downloads(user):
    assert "may mislead" not in user.go(REPORT).text()
    assert "may mislead" in user.go().upload(MESSY / "code_999.csv").compare().go(REPORT).text()


def test_a_lasso_that_kept_nothing_feigns_no_interval():
    expected = compare(FRAME, **BASE, method="lasso", penalty=10.0, resamples=FEW)
    user = User().upload(FILE).upload(saved(expected), "settings").compare().go(RESULT)
    assert "The models do not differ" in user.text() and "0.000 to" not in user.text()


def test_a_result_says_when_its_settings_have_changed(user):
    assert "have changed" not in user.text()
    assert "have changed" in user.go().set(old=OLD[:2]).go(RESULT).text()
    assert "have changed" not in user.click("Run again").text()
    assert user.space.result.settings.old == tuple(OLD[:2])


def test_a_failed_run_keeps_the_earlier_result(user):
    headline = user.space.result.conclusion.headline
    user.go().set(new=OLD).compare().go(RESULT)
    assert headline not in user.text()
    assert headline in user.click("Show the earlier result").text()
    assert "have changed" in user.text()


def test_thresholds_refit_nothing_and_give_what_compare_gives(user):
    fits = user.space.result.experiment
    user.unfold(counts_open=True).set(thresholds=["20"], cutoffs=["30%", "10,0"])
    expected = compare(FRAME, **BASE, resamples=FEW, thresholds=[0.2], cutoffs=[0.1, 0.3])
    pd.testing.assert_frame_equal(user.space.result.to_frame(), expected.to_frame())
    assert user.space.result.experiment is fits
    assert "What changes for 1,000 patients" in user.text() and "have changed" not in user.text()


def test_the_calculator_gives_both_risks_and_warns_of_extrapolation(user):
    user.unfold(result_tab="Calculator")
    assert [each.value for each in user.app.text_input] == ["66.5", "71.3", "0.4255"]
    patient = {"age": 170.0, "sex": "M", "stage": "III", "egfr": 50.0, "troponin": 0.4}
    for widget in [*user.app.text_input, *user.app.selectbox]:
        widget.set_value(str(patient[widget.label]).replace(".", ","))
    expected = predict_patient(user.run().space.result, patient)
    assert f"{percent(expected.old['1'])} {percent(expected.new['1'])}" in user.text()
    assert "outside the data's range" in user.text()


def test_further_checks_cover_subgroups_and_candidates():
    user = User().prepare(outcome="died", old=["age"], new=["age", "troponin"])
    user.space.choices.set("shape", "linear")
    user.compare()
    assert "Gain by sex" in user.go(CHECKS).set(subgroup="sex").text()
    user.unfold(checks_tab="Other markers").set(candidates=["egfr", "troponin"])
    assert "result/screening" not in work_done(user)
    user.set(candidate_logs=["troponin"]).click("Rank the candidates")
    assert "2 candidates tried, each on the same 150 patients" in user.text()
    assert "candidates" in [each.key for each in exhibits(user.space.result)]


def test_checks_show_each_column_s_cautions_and_a_remedy_settles_them():
    frame = FRAME.assign(copy=FRAME.died, coded=FRAME.age.mask(FRAME.index % 30 == 0, 999))
    user = User().prepare(
        ("study.csv", frame.to_csv(index=False).encode()), outcome="died", new=["troponin"]
    )
    assert "999" in user.compare().go(CHECKS).set(subgroup="coded").text()
    user.unfold(checks_tab="Other markers").set(candidates=["copy", "coded", "egfr"])
    text = user.click("Rank the candidates").text()
    assert '"copy" and "coded" cannot be ranked' in text and "With coded: " in text
    assert user.jobs["result/screening"].value.candidates[0].name == "egfr"
    text = user.click("Treat 999 as missing").text()
    assert '"copy" cannot be ranked' in text and "999" not in text
    assert user.space.result.settings.missing == {"coded": ("999",)}


def test_rare_risks_keep_two_digits_in_the_calculator():
    risks = 0.234, 0.0123, 0.00082, 0.00131, 0.99954, 0
    expected = ["23.4%", "1.2%", "0.082%", "0.13%", "99.954%", "under 0.0001%"]
    assert list(map(risk_text, risks)) == expected


@pytest.mark.parametrize("page", [RESULT, ATTACK, CHECKS, REPORT])
def test_a_page_without_a_result_leads_back_to_the_start(page):
    user = User().go(page)
    assert "no result yet" in user.text()
    assert user.click("Go to Set up").app.file_uploader


def test_only_labels_that_could_be_markup_are_fenced():
    assert literal("Use half the limit") == "Use half the limit"
    assert literal("Größe (cm)") == "Größe (cm)"
    assert literal("*a*") == "` *a* `"
    assert literal("a ``b`") == "``` a ``b` ```"
    assert literal("www.example.org") == "` www.example.org `"
