"""Background work stops when it should, waits only when it must, and keeps its faults private."""

import logging
import threading
import time
import weakref
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from paging import User

from predimp_core.errors import PredimpError
from predimp_core.stopping import checkpoint
from predimp_core.ui import jobs
from predimp_core.ui import visit as visits
from predimp_core.ui.faults import keep_values_out_of_logs
from predimp_core.ui.jobs import Job, StoppedByVisitor


@pytest.fixture
def visit(monkeypatch):
    visit = SimpleNamespace(seconds_away=0.0, drawing=set())
    monkeypatch.setattr(jobs, "visit", lambda: visit)
    return visit


class Endless:
    """Work that holds an array until it is stopped."""

    def __init__(self):
        self.started, self.freed = threading.Event(), threading.Event()

    def __call__(self, progress):
        array = np.ones(1000)
        weakref.finalize(array, self.freed.set)
        self.started.set()
        while True:
            progress(0.5)
            time.sleep(0.005)


def test_cancelled_work_stops_and_frees_its_memory(visit):
    job = Job(work := Endless())
    assert work.started.wait(30)
    job.cancel()
    assert work.freed.wait(30)
    assert isinstance(job.error, StoppedByVisitor)


def test_work_that_tolerates_faults_of_the_data_does_not_take_a_stop_for_one(visit):
    endless, tolerated = Endless(), []

    def work(_):
        try:
            endless(lambda _: checkpoint())
        except PredimpError as error:
            tolerated.append(str(error))

    job = Job(work)
    assert endless.started.wait(30)
    job.cancel()
    assert endless.freed.wait(30) and not tolerated


def test_work_rests_during_a_long_absence_and_starts_again(visit):
    job = Job(work := Endless())
    assert work.started.wait(30)
    visit.seconds_away = 60
    assert not work.freed.wait(0.05)
    visit.seconds_away = jobs.RESTS_AFTER_SECONDS + 1
    assert work.freed.wait(30)
    work.started.clear()
    visit.seconds_away = 0
    assert work.started.wait(30) and job.error is None
    job.cancel()


def test_only_unasked_work_pauses_while_its_visitor_s_page_runs(monkeypatch):
    visit = visits.Visit(Mock())
    monkeypatch.setattr(jobs, "visit", lambda: visit)
    with visit.page_running():
        unasked, asked = (Job(lambda report: report(0.5), asked=each) for each in (False, True))
        assert asked.finished.wait(30) and not unasked.finished.wait(0.3)
    assert unasked.finished.wait(30) and unasked.error is None


def test_the_checks_of_a_visitor_who_has_left_pause_for_another_s_work(visit, monkeypatch):
    other = Job(work := Endless())
    assert work.started.wait(30)
    leaving = SimpleNamespace(seconds_away=0.0, drawing=set())
    monkeypatch.setattr(jobs, "visit", lambda: leaving)
    assert Job(lambda report: report(0.5), asked=False).finished.wait(30)
    leaving.seconds_away = 1.0
    checks = Job(lambda report: report(0.5), asked=False)
    assert not checks.finished.wait(0.3)
    other.cancel()
    assert checks.finished.wait(30) and checks.error is None


def test_a_run_goes_ahead_of_its_own_visitor_s_hidden_check(visit):
    hidden = Job(work := Endless(), large=True)
    assert work.started.wait(30)
    work.started.clear()
    hidden.seen_at -= 5
    run = Job(lambda _: "run", large=True)
    assert run.finished.wait(30) and run.value == "run"
    assert work.started.wait(30) and hidden.error is None
    hidden.cancel()


def test_only_an_absent_visitor_s_work_gives_way_to_another_s(visit, monkeypatch):
    first = Job(work := Endless(), large=True)
    assert work.started.wait(30)
    first.seen_at -= 5
    monkeypatch.setattr(jobs, "visit", lambda: SimpleNamespace(seconds_away=0.0, drawing=set()))
    second = Job(lambda _: "second", large=True)
    visit.seconds_away = 16
    assert not second.finished.wait(0.3)
    visit.seconds_away = jobs.GIVES_WAY_AFTER_SECONDS + 1
    assert second.finished.wait(30) and first.error is None
    first.cancel()


def test_large_jobs_take_turns_and_small_ones_never_wait(visit):
    first = Job(work := Endless(), large=True)
    assert work.started.wait(30)
    second, small = Job(lambda _: "second", large=True), Job(lambda _: "small")
    assert small.finished.wait(30) and small.value == "small"
    assert not second.finished.wait(0.05)
    first.cancel()
    assert second.finished.wait(30) and second.value == "second"


def test_a_fault_in_a_job_is_logged_by_place_and_not_by_value(visit, caplog):
    keep_values_out_of_logs()
    cell = "Jane Doe"
    job = Job(lambda _: float(cell))
    assert job.finished.wait(30)
    assert "Something went wrong" in str(job.error)
    assert "ValueError" in caplog.text and "float(cell)" in caplog.text
    assert cell not in caplog.text + str(job.error)


def test_the_logs_of_libraries_lose_an_exception_s_text_too(caplog):
    keep_values_out_of_logs()
    cell = "Jane Doe"
    try:
        float(cell)
    except ValueError as error:
        logging.getLogger("library").exception("Could not use %s", error)
    assert "ValueError" in caplog.text and cell not in caplog.text


def test_a_fault_in_a_page_shows_a_plain_message_and_loses_nothing(monkeypatch, caplog):
    user, cell = User().prepare(), "Jane Doe"
    with monkeypatch.context() as broken:
        broken.setattr("predimp_core.ui.setup.outcome._tally", lambda _: float(cell))
        user.app.run()
    assert not user.app.exception
    assert "Something went wrong" in user.text()
    assert cell not in caplog.text + user.text()
    assert user.run().compare().space.result.n == 150


def test_a_departed_visitor_s_data_is_let_go(monkeypatch):
    runtime, closed = Mock(), threading.Event()
    runtime.stopped.get_loop().call_soon_threadsafe = lambda *_: closed.set()
    monkeypatch.setattr(visits, "Runtime", Mock(instance=lambda: runtime))
    monkeypatch.setattr(visits, "_LOOK_EVERY_SECONDS", 0.01)
    monkeypatch.setattr(visits, "_KEPT_SECONDS", 0.05)
    user, freed = User().prepare().compare(), threading.Event()
    weakref.finalize(user.space.table, freed.set)
    assert not closed.wait(0.1)
    runtime.is_active_session.return_value = False
    assert closed.wait(30) and freed.wait(30)
