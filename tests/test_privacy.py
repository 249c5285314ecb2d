"""The server asks nothing of the outside, and lets go of data whatever Streamlit does."""

from unittest import mock

import pytest
from streamlit import net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins

from predimp_core.command.launch import LOOPBACK, serve
from predimp_core.ui import visit


def test_a_foreign_origin_is_refused_without_looking_up_any_address(monkeypatch):
    lookup = mock.Mock(return_value=None)
    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, lookup)
    assert not is_url_from_allowed_origins("http://other.example")
    assert lookup.call_count == 2, "Streamlit no longer looks them up this way"
    monkeypatch.setattr("streamlit.web.cli.main", mock.Mock())
    monkeypatch.setattr("predimp_core.ui.memory.use_one_heap", mock.Mock())
    serve(LOOPBACK, None, False, [])
    assert not is_url_from_allowed_origins("http://other.example")
    assert lookup.call_count == 2


def test_a_visits_data_go_even_if_streamlit_cannot_say_who_is_there(monkeypatch):
    watched = mock.Mock(sessions={"session"})
    monkeypatch.setitem(visit._VISITS, "key", watched)
    monkeypatch.setattr(visit, "_LOOK_EVERY_SECONDS", 0)
    with pytest.raises(AttributeError):
        visit._watch(object(), "key")
    watched.empty.assert_called_once()
    assert "key" not in visit._VISITS
