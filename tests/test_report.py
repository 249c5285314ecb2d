"""The report says what was run, and both of its forms hold the result's numbers."""

import re
from functools import cache
from html.parser import HTMLParser
from io import BytesIO

import docx
import pandas as pd
import pytest
from matplotlib.textpath import TextPath
from report_cases import AWKWARD, CASES, PIMA, case, cohort, read

from predimp_core import PredimpError, compare
from predimp_core.analysis.equation import equation
from predimp_core.analysis.marker_effects import marker_effects
from predimp_core.figures.chart import Chart
from predimp_core.figures.labels import told_apart
from predimp_core.report import build_report, figure, table, write_report
from predimp_core.report.authors import BLANK
from predimp_core.report.blocks import Items, Numbered, Text
from predimp_core.report.checklists import CHECKLISTS
from predimp_core.report.column_widths import column_widths
from predimp_core.report.document import Report
from predimp_core.report.names import paper_style
from predimp_core.report.prose import methods_paragraphs
from predimp_core.report.references import Citations
from predimp_core.report.table import TextTable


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
    return build_report(case(name), whole=True)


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
        glucose = [row for row in rows if row[0] == "glu" and len(row) == 5][-1]
        ratio = result.models["new"].coefficients[-1].ratio
        assert numbers(glucose[3]) == pytest.approx(ratio, abs=5e-4)
        assert f"χ² = {result.nested_test.chisq:.2f} on 1 df" in text
        for expected in (
            "Adding glu improves prediction.",
            equation(result).text,
            "Riley's",
            "seed 0",
        ):
            assert expected in text
    figures = [b for b in report("binary").printed if isinstance(getattr(b, "content", 0), Chart)]
    assert len(document.inline_shapes) == len(page.addresses) == len(figures) == 4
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
    assert all(paper_style(result)(caution.text) in text for caution in result.cautions)
    assert result.resampling.description.split(". ")[-1].removesuffix(".") in text
    cited = {int(n) for each in re.findall(r"\[([\d, ]+)\]", text) for n in each.split(",")}
    assert cited == set(range(1, len(report(name).blocks[-1].items) + 1))
    internal = result.resampling.kind != "fixed_risks" and result.resampling.used > 0
    assert ("internally validated only" in text) == internal
    blocks = report(name).printed
    main = blocks[: blocks.index(Text("part", "Supplement"))]
    assert 3 <= sum(isinstance(block, Numbered) for block in main) <= 5
    labels = [block.label for block in blocks if isinstance(block, Numbered)]
    assert len(set(labels)) == len(labels)
    assert set(re.findall(r"(?:Figure|Table) S?\d+", text)) <= set(labels)


@pytest.mark.parametrize(
    ("name", "said", "unsaid"),
    [
        ("binary", ["FLIC", "bmi (4 knots)", "Harrell FE, Lee"], ["DeLong", "Cox regression"]),
        ("follow_up", ["Cox", "by time 1826", "Efron", "145 censored", "own extension"], ["FLIC"]),
        ("classes", ["multinomial", "Hand and Till"], ["net benefit", "Power-IDI", "Riley"]),
        ("validated", ["externally validated", "DeLong"], ["Harrell FE, Lee"]),
        ("held_out", ["held-out rows", "ftv = 0"], ["externally validated"]),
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
    blocks = build_report(result, whole=True).blocks
    assert any("has 100 groups" in block.text for block in blocks if isinstance(block, Text))
    assert "forest" in [block.key for block in blocks if isinstance(block, Numbered)]


@pytest.mark.slow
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
    assert "logarithm of age and nodes + 2." in methods_paragraphs(result, Citations())[1]


def test_what_the_author_gave_is_used_and_the_rest_is_a_marked_blank():
    given = {"outcome_name": "Diabetes", "assay": "Hexokinase", "measured_in": {"glu": "mg/dL"}}
    built = build_report(compare(read("pima"), **PIMA, resamples=0, **given))
    text, rows, document = read_word(built.docx())
    assert "Outcome: Diabetes." in text and "Marker: Hexokinase." in text
    assert "glu (mg/dL)" in [row[0] for row in rows]
    marked = [run.text for p in document.paragraphs for run in p.runs if run.font.highlight_color]
    assert marked == BLANK.findall(text) and built.html().count("<mark>") == len(marked) == 6
    lists = [block.content for block in built.blocks if getattr(block, "key", "") in CHECKLISTS]
    where = {row[1]: row[2] for each in lists for row in each.rows}
    assert where["The specimens, the assay and its blinding"] == "Methods"
    assert where["Where the data come from, and their dates"].startswith("The author must")


def test_a_marker_s_unadjusted_effect_is_that_of_a_model_of_it_alone():
    options = {"outcome": "type", "shape": "linear", "resamples": 0}
    (effect,) = marker_effects(compare(read("pima"), **PIMA | options))
    alone = compare(read("pima"), old=[], new=["glu"], **options).models["new"].effects[-1]
    assert effect.unadjusted.ratio == pytest.approx(alone.ratio)
    assert effect.adjusted.ratio != pytest.approx(alone.ratio, abs=1e-3)


def test_patients_with_follow_up_are_described_and_drawn_as_at_the_horizon():
    result = case("follow_up")
    events, lost = (
        result.to_dict()[key] for key in ("events_by_horizon", "censored_before_horizon")
    )
    counts = [result.n, result.n - events - lost, events, lost]
    assert list(table(result, "baseline").rows[0][1:]) == [f"{each:,}" for each in counts]
    boxes = "\n".join(figure(result, "flow_diagram").to_frame()["text"].dropna())
    assert f"Analysed: {result.n:,}" in boxes and f"before the horizon: {lost}" in boxes


def test_every_threshold_is_put_into_words():
    thresholds = [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4]
    result = compare(cohort(100), "y", old=["a"], new=["b"], thresholds=thresholds, resamples=0)
    texts = [block.text for block in build_report(result).blocks if isinstance(block, Text)]
    assert sum(text.startswith("At a threshold of") for text in texts) == len(thresholds)


def test_no_heading_of_a_crowded_table_has_to_break_within_a_word():
    header = ["Characteristic", *["Cholangiocarcinoma"] * 2, *["Unadjusted"] * 4]
    widths, points = column_widths(TextTable("", "", header, [["a", *["1"] * 6]]), 170, 8.5)
    assert sum(widths) == pytest.approx(170) and points < 8.5
    for word, width in zip(header, widths, strict=True):
        # DejaVu Sans, which comes with Matplotlib, is about as wide as bold Arial.
        assert TextPath((0, 0), word, points).get_extents().width * 25.4 / 72 < width - 3.8


def test_long_labels_are_never_cut_to_the_same_text():
    long = [
        f"Concentration of the serum marker on day {day} after admission to the unit"
        for day in (1, 7)
    ]
    short = told_apart([*long, "Age", "x" * 60, "x" * 61])
    assert "day 1" in short[long[0]] and "day 7" in short[long[1]] and short["Age"] == "Age"
    assert len(set(short.values())) == 5 and max(map(len, short.values())) <= 44
