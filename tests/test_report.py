"""The report says what was run, and both of its forms hold the result's numbers."""

import re
from functools import cache
from html.parser import HTMLParser
from io import BytesIO

import docx
import pandas as pd
import pytest
from report_cases import AWKWARD, CASES, case, cohort

from predimp_core import PredimpError, compare
from predimp_core.analysis.equation import equation
from predimp_core.figures.chart import Chart
from predimp_core.report import build_report, write_report
from predimp_core.report.blocks import Items, Numbered, Text
from predimp_core.report.document import Report
from predimp_core.report.prose import methods_paragraphs
from predimp_core.report.references import Citations


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.rows, self.text, self.in_cell = set(), [], [], "", False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]
        self.in_cell = tag in ("td", "th")
        self.rows += [[]] * (tag == "tr")
        if self.in_cell:
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self.in_cell = False

    def handle_data(self, data):
        self.text += data
        if self.in_cell:
            self.rows[-1][-1] += data


@cache
def report(name):
    return build_report(case(name))


def words(name):
    blocks = report(name).blocks
    texts = [block.text for block in blocks if isinstance(block, Text)]
    return "\n".join(texts + [item for b in blocks if isinstance(b, Items) for item in b.items])


def read_word(content):
    document = docx.Document(BytesIO(content))
    rows = [[cell.text for cell in row.cells] for table in document.tables for row in table.rows]
    return "\n".join(paragraph.text for paragraph in document.paragraphs), rows, document


def numbers(text):
    return [float(each.replace("−", "-")) for each in re.findall(r"[+−]?\d+\.\d+", text)]


def test_both_forms_hold_the_results_numbers(tmp_path):
    result = case("binary")
    write_report(result, tmp_path / "report.html")
    write_report(result, tmp_path / "report.DOCX")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    word_text, word_rows, document = read_word((tmp_path / "report.DOCX").read_bytes())
    for text, rows in ((page.text, page.rows), (word_text, word_rows)):
        first = {row[0]: row for row in reversed(rows)}
        for value in result.indices.values():
            if value.index.part_of is None:
                expected = [value.apparent, value.estimate, value.lower, value.upper]
                found = numbers(" ".join(first[value.index.label][1:3]))
                assert found == pytest.approx(expected, abs=(value.upper - value.lower) / 19)
        glucose = [row for row in rows if row[0] == "glu"][-1]
        ratio = result.models["new"].coefficients[-1].ratio
        assert numbers(glucose[3]) == pytest.approx(ratio, abs=5e-4)
        assert f"χ² = {result.nested_test.chisq:.2f} on 1 df" in text
        for expected in (result.conclusion.headline, equation(result).text, "Riley's", "seed 0"):
            assert expected in text
    figures = [b for b in report("binary").blocks if isinstance(getattr(b, "content", 0), Chart)]
    assert len(document.inline_shapes) == len(page.addresses) == len(figures) == 12
    assert all(address.startswith("data:image/svg+xml") for address in page.addresses)
    assert not page.tags & {"script", "link", "iframe", "a"}


def test_names_stay_text():
    html = report("awkward").html()
    page, (word_text, word_rows, _) = Page(html), read_word(report("awkward").docx())
    for text, rows in ((page.text, page.rows), (word_text, word_rows)):
        assert all(name in text and name in [row[0] for row in rows] for name in AWKWARD)
    assert "i" not in page.tags and "<img src=x" not in html


def test_word_survives_control_characters():
    text, _, _ = read_word(Report("Title", "a\x01b", [Text("code", "c\x0bd")]).docx())
    assert "a b" in text and "c d" in text


@pytest.mark.parametrize("name", CASES)
def test_every_report_is_whole_and_cites_what_it_lists(name):
    result, text = case(name), words(name)
    assert "could not be made" not in text and not re.search(r"\b(nan|None)\b", text)
    assert all(caution.text in text for caution in result.cautions)
    assert result.resampling.description.split(". ")[-1].removesuffix(".") in text
    methods = text[text.index("\nMethods\n") : text.index("\nResults\n")]
    cited = {int(n) for each in re.findall(r"\[([\d, ]+)\]", methods) for n in each.split(",")}
    assert cited == set(range(1, len(report(name).blocks[-1].items) + 1))
    internal = result.resampling.kind != "fixed_risks" and result.resampling.used > 0
    assert ("internally validated only" in text) == internal


@pytest.mark.parametrize(
    ("name", "said", "unsaid"),
    [
        ("binary", ["FLIC", '"bmi" (4 knots)', "Harrell FE, Lee"], ["DeLong", "Cox regression"]),
        ("follow_up", ["Cox", "by time 1826", "Efron", "145 censored", "own extension"], ["FLIC"]),
        ("classes", ["multinomial", "Hand and Till"], ["net benefit", "Power-IDI", "Riley"]),
        ("validated", ["externally validated", "DeLong"], ["Harrell FE, Lee"]),
        ("held_out", ["held-out rows", '"ftv" = 0'], ["externally validated"]),
        ("certain", ["ready-made", "odds-IDI was undefined", "DeLong"], ["Firth", "Equation"]),
        ("lasso", ["Tibshirani", "cross-validation", "as given"], ["likelihood-ratio test"]),
        ("no_resamples", ["not validated"], ["bootstrap"]),
        ("separated", ["no covariates", "separation"], []),
        ("unstable", ["odds-IDI was unstable"], []),
        ("wild", ["within 1 year,", "interval of the Brier gain", "The Brier gain was"], []),
        ("nothing_kept", ["every gain is zero", "gain was 0 and"], ["0.000 to", "rests on"]),
        ("withheld", ["No verdict yet"], ["improves prediction."]),
    ],
)
def test_the_words_follow_what_was_run(name, said, unsaid):
    text = words(name)
    assert [each for each in said if each not in text] == []
    assert [each for each in unsaid if each in text] == []


def test_a_subgroup_that_cannot_be_shown_costs_nothing_else():
    data = cohort(100).assign(name=[f"p{i}x" for i in range(100)])
    result = compare(data, "y", old=["a"], new=["a", "b"], subgroup="name", resamples=0)
    blocks = build_report(result).blocks
    assert any("has 100 groups" in block.text for block in blocks if isinstance(block, Text))
    assert "forest" in [block.key for block in blocks if isinstance(block, Numbered)]


def test_a_large_cohort_gives_a_small_report():
    result = compare(cohort(100_000), "y", old=["a"], new=["a", "b"], resamples=20)
    assert len(build_report(result).html().encode()) < 3_000_000


def test_a_wrong_path_gets_a_plain_message(tmp_path):
    with pytest.raises(PredimpError, match=r"\.html or \.docx"):
        write_report(case("separated"), tmp_path / "report.pdf")
    with pytest.raises(PredimpError, match="cannot be written"):
        write_report(case("separated"), tmp_path / "absent" / "report.html")


def test_the_methods_say_what_was_added_before_a_logarithm():
    data = pd.DataFrame({"y": [0, 1, 1, 0] * 9, "nodes": [0, 2, 7] * 12, "age": range(40, 76)})
    result = compare(
        data, "y", old=["age"], new=["age", "nodes"], log=["age", "nodes"], resamples=0
    )
    assert 'logarithm of "age" and "nodes" + 2.' in methods_paragraphs(result, Citations())[0]
