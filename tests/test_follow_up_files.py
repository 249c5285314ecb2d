"""Follow-up as files really hold it: each gives the clean answer, or asks and then gives it.

The files in follow_up/ are invented. The values are R's, from coxph, survfit and Score.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from paging import User

from predimp_core import PredimpError, Settings, compare
from predimp_core.comparison.settings import with_remedy
from predimp_core.report import build_report, table

FILES = Path(__file__).parent / "follow_up"
PLAIN = {"outcome": "died", "old": ["age"], "new": ["age", "marker"], "horizon": 730}
PLAIN |= {"method": "ml", "shape": "linear", "resamples": 0}
PLAIN |= {"censoring": "independent", "fit_to": "all"}
CLEAN = (72, 0.606512, 0.13712)


def read(name):
    return pd.read_csv(FILES / f"{name}.csv")


def run(data, **options):
    return compare(FILES / f"{data}.csv" if isinstance(data, str) else data, **PLAIN | options)


def asked(data, words, **options):
    """The remedies of the error, or of the caution that withholds the verdict."""
    try:
        (question,) = (each for each in run(data, **options).cautions if each.withholds_verdict)
        text = question.text
    except PredimpError as error:
        question, text = error, str(error)
    assert words in text
    return {remedy.label: with_remedy(options, remedy.changes) for remedy in question.remedies}


def values(result):
    marker = result.models["new"].coefficients[-1].estimate
    return result.events, round(marker, 6), round(result.indices["delta_auc"].apparent, 5)


@pytest.mark.parametrize("name", ["CNSR", "censored", "OS.censor", "Alive", "event_free"])
def test_a_status_named_for_the_opposite_of_an_event_is_asked_about(name):
    data = read("cnsr").rename(columns={"CNSR": name})
    remedies = asked(data, '"0" (72 patients) and "1" (48 patients)', outcome=name, time="days")
    result = run(data, **remedies["The event is 0"])
    assert values(result) == CLEAN
    assert f'The event is "{name}" = 0, which 72 of 120 patients had.' in result.notes


def test_times_that_only_rounding_tells_apart_are_tied():
    result = run("neartie", time="years", horizon=2)
    assert result.to_dict()["censored_before_horizon"] == 22
    assert values(result)[1:] == (0.573706, 0.13703)


def test_a_filler_is_not_taken_for_a_time():
    assert asked("time_filler", "9999", time="days")


@pytest.mark.parametrize("name", ["entry_day", "tstart", "Days to enrolment", "time_in", "t0"])
def test_a_column_of_entry_times_raises_the_question(name):
    data = read("late_entry").rename(columns={"entry_day": name})
    remedies = asked(data, "late entry", time="exit_day")
    assert values(run(data, **remedies["It is the time of entry"]))[1] == 0.429321
    confirmed = run(data, **remedies["All were observed from time 0"])
    assert values(confirmed) == CLEAN and not confirmed.cautions


@pytest.mark.parametrize("name", ["weight_at_entry", "age_at_entry", "days in hospital"])
def test_other_numbers_recorded_at_entry_raise_no_question(name):
    data = read("late_entry").rename(columns={"entry_day": name})
    assert not run(data, time="exit_day").cautions


@pytest.mark.parametrize("entry", [None, "tstart"])
def test_start_stop_rows_are_named_and_joined(entry):
    data = read("startstop").sample(frac=1, random_state=0)
    (joined,) = asked(data, "start-stop", time="tstop", entry=entry).values()
    result = run(data, **joined)
    assert (result.n, values(result)) == (120, CLEAN)


@pytest.mark.parametrize("time", ["days_to_death", "days_to_last_followup"])
def test_a_time_in_either_of_two_columns_is_joined(time):
    remedies = asked("time_split", "split between", time=time)
    assert values(run("time_split", **remedies["Use whichever is recorded"])) == CLEAN


def test_a_third_status_is_asked_about():
    remedies = asked("competing", '"2" (20 patients)', outcome="status", event="1", time="days")
    competing = run("competing", **remedies["Censored: 0; Competing: 2"])
    censored = run("competing", **remedies["Censored: 0 and 2"])
    assert (competing.outcome.kind, censored.outcome.kind) == ("competing_risks", "follow_up")
    assert competing.predictions()[0].sample.event_rate == pytest.approx(0.402457, abs=1e-6)
    assert censored.predictions()[0].sample.event_rate == pytest.approx(0.451, abs=1e-3)
    assert table(competing, "follow_up").rows[0][4:7] == ["44", "19", "22"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "Choose which is the event"),
        ({"event": 1, "competing": [3]}, 'has no value "3"'),
        ({"event": 1, "competing": [1, 2]}, '"1" can be only one of'),
        ({"event": 1, "censored": [0]}, 'has "2" .20 patients.. Say what each means'),
        ({"event": 1, "competing": 2, "unrecorded_competing": True}, "Leave one of them out"),
        ({"event": 1, "competing": 2, "entry": "id"}, "must come before the end of follow-up"),
        ({"event": 1, "dates": ("id", "age")}, 'either "time" or "dates"'),
    ],
)
def test_answers_that_cannot_be_right_are_refused(options, words):
    with pytest.raises(PredimpError, match=words):
        run("competing", outcome="status", time="days", **options)


def test_two_dates_give_the_time_and_the_report_speaks_of_years():
    dated = {"dates": ("enrolled", "last_seen")}
    assert values(run("dates", **dated)) == CLEAN
    result = run("dates", **dated, horizon=2, horizon_unit="years")
    assert values(result) == CLEAN
    assert '"died" = 1 within 2 years' in result.outcome.definition
    with pytest.raises(PredimpError, match="negative in row 2 "):
        run("dates", dates=("last_seen", "enrolled"))


def test_dates_whose_day_and_month_could_be_either_are_asked_about():
    data = read("dates")
    for name in ("enrolled", "last_seen"):
        days = pd.to_datetime(data[name])
        data[name] = days - pd.to_timedelta(days.dt.day - (days.dt.day // 3 + 1), "D")
    expected = values(run(data, dates=("enrolled", "last_seen"), horizon=700))
    typed = data.assign(**{x: data[x].dt.strftime("%d/%m/%Y") for x in ("enrolled", "last_seen")})
    remedies = asked(typed, "more than one way", dates=("enrolled", "last_seen"), horizon=700)
    assert values(run(typed, **next(iter(remedies.values())))) == expected


@pytest.mark.parametrize("as_numbers", [False, True])
def test_an_entry_may_be_a_date(as_numbers):
    data, entry = read("dates"), read("late_entry").entry_day
    data["seen"] = pd.to_datetime(data.enrolled) + pd.to_timedelta(entry, "D")
    for name in ("enrolled", "last_seen", "seen") if as_numbers else ():
        data[name] = pd.to_datetime(data[name]).dt.strftime("%Y%m%d").astype(int)
    assert values(run(data, dates=("enrolled", "last_seen"), entry="seen"))[1] == 0.429321


def test_a_horizon_in_the_wrong_unit_gets_no_verdict_and_the_right_one_is_offered():
    data = read("late_entry").drop(columns="entry_day").rename(columns={"exit_day": "futime"})
    data.loc[data.index[data.died == 1][:3], "futime"] = [1, 1, 2]
    remedies = asked(data, "Only 3 of the 72 events", time="futime", horizon=2)
    result = run(data, **remedies["The horizon is 2 years, and times are in days"])
    assert (result.outcome.horizon, result.outcome.horizon_text) == (730, "within 2 years")
    assert "It is in days" in asked(data, "Say which unit", time="futime", horizon_unit="years")


def test_few_events_are_counted_by_the_horizon():
    data = read("late_entry").drop(columns="entry_day")
    horizon = np.sort(data.exit_day[data.died == 1])[14]
    (caution,) = run(data, time="exit_day", horizon=horizon).cautions
    assert "There are 16 events by the horizon for 2 model terms" in caution.text


def test_a_cohort_in_which_everybody_died_gets_a_report():
    result = run("all_died", time="months", horizon=12, new=["age", "m"])
    assert build_report(result)
    assert table(result, "baseline").rows[0] == ["Patients", "100", "44", "56"]


def test_the_page_asks_what_each_status_means_and_counts_by_the_horizon():
    user = (
        User().upload(FILES / "competing.csv").set(outcome="status").click("Analyse as follow-up")
    )
    user.space.choices.set("resamples", 0)
    user.set(event="1", horizon=2.0, horizon_unit="years").click("Censored: 0; Competing: 2")
    assert "44 of them by the horizon; 19 competing events by then; 22 censored" in user.text()
    assert "median follow-up 2.29 years" in user.text()
    assert user.widget("kind").value == "follow_up"
    user.set(old=["age"], new=["age", "marker"]).compare()
    assert user.space.result.outcome.kind == "competing_risks"
    saved = Settings.of(user.space.result.settings.given())
    assert (saved.competing, saved.horizon, saved.horizon_unit) == (("2",), 2, "years")


def test_the_page_joins_a_split_time_in_one_click_and_asks_about_competing_events():
    user = User().upload(FILES / "time_split.csv").set(outcome="died").click("Analyse as follow-up")
    assert "63 of them by the horizon" in user.set(horizon=730.0).text()
    assert "every risk is too high" in user.set(unrecorded_competing=True).text()


def test_the_page_takes_two_dates():
    user = User().upload(FILES / "dates.csv").set(kind="follow_up", outcome="died", dated=True)
    user.set(dates_0="enrolled", dates_1="last_seen", horizon=2.0, horizon_unit="years")
    assert "63 of them by the horizon" in user.text()


def test_the_page_asks_about_late_entry_before_the_run_and_takes_the_answer():
    user = User().upload(FILES / "late_entry.csv")
    user.set(kind="follow_up", outcome="died", time="exit_day", horizon=730.0)
    assert "looks like a late entry" in user.text()
    assert "looks like a late entry" not in user.click("All were observed from time 0").text()
