"""A file that Word or Excel holds open, as Windows refuses it. .ci/wine holds a real one."""

import errno
from pathlib import Path

import pytest
from paging import MESSY

from predimp_core import PredimpError
from predimp_core.cli import main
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


def test_writing_or_reading_it_says_to_close_it(held):
    for use in (lambda: write_file(held, b"new"), lambda: read_table(held)):
        with pytest.raises(PredimpError, match=r"open in Word, Excel.*close it"):
            use()
    assert [(each.name, each.stat().st_size) for each in held.parent.iterdir()] == [(held.name, 0)]


def test_the_command_says_so_before_the_analysis(held, capsys):
    words = ["compare", str(MESSY / "base.csv"), "--outcome", "died", "--new", "age"]
    assert main([*words, f"--report={held}"]) == 1
    out, error = capsys.readouterr()
    assert out == "" and "close it" in error
