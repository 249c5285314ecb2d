"""Use the dashboard through Streamlit's AppTest, which needs no browser."""

import html
import re
from pathlib import Path
from unittest.mock import patch

from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

from predimp_core.ui.jobs import Jobs
from predimp_core.ui.navigation import SETUP
from predimp_core.ui.result import sensitivity
from predimp_core.ui.workspace import Workspace

ROOT = Path(__file__).resolve().parents[1]
MESSY = ROOT / "tests" / "messy"
OLD = ["age", "sex", "stage", "egfr"]
BASE = {"outcome": "died", "old": OLD, "new": [*OLD, "troponin"]}
FEW = 60


def new_app():
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    # Or each app searches every installed package for components, and predimp uses none of theirs.
    app._bidi_component_manager = BidiComponentManager()
    return app


class User:
    """Any exception, or the message that stands for one, fails the step that caused it.

    Without `checks`, Result starts no checks of the verdict, which would outlast most tests.
    """

    def __init__(self, checks=False):
        self.show_sensitivity = sensitivity.show_sensitivity if checks else lambda result: None
        self.app = new_app()
        self.opened = {}
        self.run()

    @property
    def space(self):
        return self.app.session_state["visit"].its(Workspace)

    @property
    def jobs(self):
        return self.app.session_state["visit"].its(Jobs)

    def run(self):
        # AppTest does not send back which tabs and folds are open, as a browser does.
        for key, value in self.opened.items():
            self.app.session_state[key] = value
        with patch.object(sensitivity, "show_sensitivity", self.show_sensitivity):
            self.app.run()
        assert not self.app.exception
        assert "Something went wrong" not in self.text()
        return self

    def go(self, page=SETUP):
        self.app.switch_page(page)
        return self.run()

    def unfold(self, **opened):
        self.opened |= opened
        return self.run()

    def upload(self, source, picker="data"):
        name, content = (source.name, source.read_bytes()) if isinstance(source, Path) else source
        if picker == "data" and not self._pickers(picker):
            self.click("Use other data")
        self._pickers(picker)[0].set_value((name, content, "application/octet-stream"))
        return self.run()

    def set(self, **values):
        for key, value in values.items():
            widget = self.widget(key)
            widget.set_value(str(value) if widget.type == "text_input" else value)
            self.run()
        return self

    def prepare(self, source=MESSY / "base.csv", **values):
        """Upload a file, and choose the models with few resamples."""
        self.upload(source).space.choices.set("resamples", FEW)
        return self.set(**(values or BASE))

    def compare(self):
        return self.click("Compare the models")

    def click(self, words):
        next(each for each in self.app.button if each.label.strip("` ") == words).click()
        return self.run()

    def widget(self, key):
        (found,) = (each for each in self.app.main if getattr(each, "key", None) == key)
        return found

    def controls(self):
        return {getattr(each, "key", None) for each in self.app.main}

    def text(self):
        bodies = " ".join(each.proto.body for each in self.app.main.get("html"))
        return html.unescape(re.sub(r"(?:\s*<[^>]*>)+ *", " ", bodies))

    def _pickers(self, name):
        return [each for each in self.app.file_uploader if each.key.startswith(f"{name}_")]
