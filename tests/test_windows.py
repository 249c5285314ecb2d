"""Where Windows differs: its prompt, and files that Word holds open. .ci/wine holds a real one."""

import errno
from pathlib import Path
from types import SimpleNamespace

import pytest
from paging import MESSY

from predimp_core import PredimpError
from predimp_core.cli import main
from predimp_core.command.flags import remedy_lines
from predimp_core.errors import Remedy
from predimp_core.files.reading import read_table
from predimp_core.report.downloads import write_file


@pytest.fixture
def held(tmp_path, monkeypatch):
    def refusing(path, *arguments, **options):
        if path.name == "held.docx":
            raise PermissionError(errno.EACCES, "Permission denied")
        return really_open(path, *arguments, **options)

    really_open = Path.open
    (tmp_path / "held.docx").touch()
    monkeypatch.setattr(Path, "open", refusing)
    return tmp_path / "held.docx"


def test_writing_or_reading_a_held_file_says_to_close_it(held):
    for use in (lambda: write_file(held, b"new"), lambda: read_table(held)):
        with pytest.raises(PredimpError, match=r"open in Word, Excel.*close it"):
            use()
    assert [(each.name, each.stat().st_size) for each in held.parent.iterdir()] == [(held.name, 0)]


def test_the_command_says_so_before_the_analysis(held, capsys):
    words = ["compare", str(MESSY / "base.csv"), "--outcome", "died", "--new", "age"]
    assert main([*words, f"--report={held}"]) == 1
    out, error = capsys.readouterr()
    assert out == "" and "close it" in error


@pytest.mark.parametrize(
    ("platform", "typed"),
    [
        ("win32", '"tnT=<0.01" "size=2"" nail" age=999'),
        ("linux", "'tnT=<0.01' 'size=2\" nail' age=999"),
    ],
)
def test_an_offered_flag_is_quoted_for_the_systems_prompt(monkeypatch, platform, typed):
    remedy = Remedy("Leave out", {"missing": {"tnT": ["<0.01"], "size": ['2" nail'], "age": [999]}})
    monkeypatch.setattr("predimp_core.command.flags.sys", SimpleNamespace(platform=platform))
    assert list(remedy_lines([remedy])) == [f"  Leave out: --missing {typed}"]
