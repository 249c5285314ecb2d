"""Japanese names, in figure files and in the Word report as LibreOffice sets it."""

import re
import subprocess
import warnings

import numpy as np
import pytest
from browsing import lacking, program_path
from matplotlib.font_manager import fontManager
from report_cases import cohort

from predimp_core import compare
from predimp_core.figures import static
from predimp_core.figures.chart import Chart
from predimp_core.figures.marks import Axis, Line, Panel
from predimp_core.report import write_report

NAMES = {"y": "院内死亡", "a": "年齢", "b": "トロポニン"}


def output(*command):
    return subprocess.check_output(command, encoding="utf-8")


@pytest.fixture(autouse=True)
def japanese_fonts():
    """Their PostScript names. A letter that Matplotlib cannot draw fails the test."""
    listing = output(program_path("fc-list"), "--format=%{postscriptname}\n", ":lang=ja")
    if not listing.split():
        lacking("a Japanese font")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph .* missing")
        yield listing.split()


def picture(name):
    line = Line(np.arange(2), np.arange(2), name)
    return Chart("", "", [Panel(Axis(name), Axis(rows=[name, "b"]), [line], name)]).png(60)


def test_a_font_is_used_though_it_was_installed_after_matplotlib_made_its_list(monkeypatch):
    earlier = [font for font in fontManager.ttflist if font.name.startswith("DejaVu")]
    monkeypatch.setattr(fontManager, "ttflist", earlier)
    monkeypatch.setattr(static, "_fonts", static._fonts.__wrapped__)
    assert picture("年齢") != picture("性別")


def test_libreoffice_sets_the_word_report_with_its_names_figures_and_pages(
    japanese_fonts, tmp_path
):
    office, pdf = program_path("soffice", "libreoffice"), tmp_path / "report.pdf"
    data = cohort(150).rename(columns=NAMES)
    outcome, *covariates = NAMES.values()
    result = compare(data, outcome, old=covariates[:1], new=covariates, resamples=40)
    write_report(result, tmp_path / "report.docx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    converting = ["--headless", "--convert-to", "pdf", "--outdir", tmp_path]
    output(office, profile, *converting, tmp_path / "report.docx")

    text = output(program_path("pdftotext"), "-layout", pdf, "-")
    pages, letters = text.split("\f")[:-1], "".join(text.split())
    assert "".join(result.conclusion.explanation.split()) in letters
    starts = {line.split()[0] for line in text.splitlines() if line.split()}
    assert outcome in letters and starts >= set(covariates)  # as rows of the tables
    assert [page.split()[-1] for page in pages] == [str(n + 1) for n in range(len(pages))]
    assert any(page.lstrip().startswith("Supplement") for page in pages)
    assert any(font in output(program_path("pdffonts"), pdf) for font in japanese_fonts)
    images = re.findall(r"(?m)^ *\d+ +\d+ image ", output(program_path("pdfimages"), "-list", pdf))
    assert len(images) == len(re.findall(r"(?m)^\W*Figure S?\d+\. ", text)) == 4
