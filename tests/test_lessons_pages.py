"""Every view of every lesson, through the app."""

import pytest
from paging import new_app

from predimp_core.lessons.simulated_study import simulated_study
from predimp_core.ui.lessons.catalogue import ATTACK, LESSONS, SEPARATION
from predimp_core.ui.workspace import Workspace


def opened(lesson, **link):
    app = new_app().run()
    app.switch_page(lesson.path)
    app.query_params.update(link)
    return app.run()


def finding(app):
    notices = [each.proto.body for each in app.get("html") if 'class="notice' in each.proto.body]
    assert not app.exception and len(app.get("plotly_chart")) == 1, notices
    (sentence,) = notices
    assert "nan" not in sentence.split()
    return sentence


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.url_path)
def test_every_choice_draws_a_figure_and_a_sentence(lesson):
    app = opened(lesson)
    assert app.title[0].value == lesson.question
    finding(app)
    app.session_state["formulas_open"] = True
    assert "$" in app.run().expander[0].markdown[0].value
    for key, options in [(radio.key, radio.options) for radio in app.radio]:
        for option in options[1:]:
            finding(app.radio(key).set_value(option).run())


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.url_path)
def test_a_mangled_link_falls_back_on_the_defaults(lesson):
    app = opened(lesson)
    controls = (*app.radio, *app.selectbox, *app.slider, *app.select_slider)
    controls += (*app.number_input, *app.text_input)
    names = [each.key.removeprefix(f"{lesson.url_path}_") for each in controls]
    usual = finding(app)
    for text in ("nan", "inf", "-1e99", "<b>"):
        del app.session_state["lessons"]  # as a reload does, which keeps the visit's work
        app.query_params.update(dict.fromkeys(names, text))
        assert finding(app.run()) == usual
        assert any("is not on offer" in each.proto.body for each in app.get("html"))


def test_a_link_sets_the_controls():
    assert "odds ratio is 441 " in finding(opened(SEPARATION, events_B="0", nonevents_B="10"))


def test_the_attack_uses_the_visitors_own_result():
    app = opened(ATTACK)
    simulated = finding(app)
    assert finding(app.selectbox[0].set_value("Your own result").run()) == simulated
    result = simulated_study([1.0], patients=300, resamples=0, seed=3)
    app.session_state["visit"].its(Workspace).result = result
    assert f"IDI +{result.attack(0.05)['idi']:.3f} against" in finding(app.run())


def test_the_attack_follows_a_change_of_the_result_s_betas():
    app = opened(ATTACK, patients="Your own result")
    space = app.session_state["visit"].its(Workspace)
    space.result = simulated_study([1.0], patients=300, resamples=0, seed=3)
    before = finding(app.run())
    space.result = space.result.rescored(betas=[0.2])
    assert finding(app.run()) == before
