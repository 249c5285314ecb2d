"""The manual's examples run, its links resolve, and its names are the product's."""

import ast
import importlib
import re
import shlex
import shutil
import textwrap
from urllib.parse import unquote

import pandas as pd
import pytest
from browsing import ROOT
from pydantic import TypeAdapter

from predimp_core import Settings, api, compare
from predimp_core.analysis.settings_file import load_settings
from predimp_core.cli import main
from predimp_core.report.catalogue import EXHIBITS

MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL, ROOT / "sample_data/README.md"]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
CODE = re.compile(r"(`+)(.+?)\1")


def read(path):
    return path.read_text(encoding="utf-8")


def blocks(page, language):
    return [textwrap.dedent(body) for kind, body in FENCE.findall(read(page)) if kind == language]


def prose(page):
    return FENCE.sub("", read(page))


def spans(text):
    return [code for _, code in CODE.findall(text)]


def section(page, title):
    return re.search(rf"^#+ {title}\n(.*?)(?=^#|\Z)", prose(ROOT / page), re.S | re.M)[1]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda x: x.relative_to(ROOT).as_posix())


def resolves(link, folder):
    """With GitHub's anchors."""
    name, _, anchor = unquote(link).partition("#")
    if not (target := folder / name).exists():
        return False
    titles = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE) if anchor else []
    anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
    return not anchor or anchor in anchors


def links(page):
    found = re.findall(r"\]\(([^)\s]+)\)", CODE.sub("", prose(page)))
    return [page.name + x if x.startswith("#") else x for x in found if "://" not in x]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """Where examples find the samples, and may write files."""
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)


@each([page for page in PAGES if blocks(page, "python")])
def test_the_python_examples_run_in_order(page, checkout):
    names = {}
    for example in blocks(page, "python"):
        exec(compile(example, str(page), "exec"), names)
    assert "result" not in names or names["result"].verdict is not None


def commands(page):
    """Those that end by themselves; test_proxy.py runs the one that serves."""
    lines = [shlex.split(line) for block in blocks(page, "sh") for line in block.splitlines()]
    return [words[1:] for words in lines if words[0] == "predimp" and words[1][0] != "-"]


@each([page for page in PAGES if commands(page)])
def test_the_commands_run(page, checkout, capsys):
    for words in commands(page):
        assert main(words) == 0, capsys.readouterr().err
        assert capsys.readouterr().out


@each([page for page in PAGES if page.name != "speed.md"])
def test_no_example_escapes_these_tests(page):
    """`text` is for formulas and layouts, and test_proxy.py runs `nginx`."""
    languages = {kind for kind, _ in FENCE.findall(read(page))}
    assert languages <= {"python", "sh", "json", "nginx", "text"}
    assert all(x.startswith("predimp ") for text in blocks(page, "sh") for x in text.splitlines())


def test_the_settings_file_opens():
    (saved,) = blocks(ROOT / "docs/reports.md", "json")
    assert load_settings(saved).new == ("age", "troponin")


@each(PAGES)
def test_settings_in_the_text_have_values_that_they_can_take(page):
    for span in spans(prose(page)):
        name, equals, value = span.partition("=")
        if equals and (field := Settings.model_fields.get(name)):
            TypeAdapter(field.annotation).validate_python(ast.literal_eval(value))


def test_flags_in_the_text_exist(capsys):
    for words in ([], ["compare"], ["plan"]):
        with pytest.raises(SystemExit):
            main([*words, "--help"])
    offered = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
    written = [x for page in PAGES for x in spans(prose(page)) if x.startswith("--")]
    assert written and {re.match(r"[\w-]+", x)[0] for x in written} <= offered


def test_the_expressions_compute():
    table = re.findall(r"^\|.*", section("docs/data.md", "Expressions"), re.MULTILINE)
    expressions = spans("\n".join(table))
    numbers = {"weight": [60, 80], "height": [160, 180], "age": [30, 50], "bmi": [20, 40]}
    others = {"sex": ["F", "M"], "death": [0, 1], "stroke": [0, 1], "y": [0, 1]}
    data = pd.concat([pd.DataFrame(numbers | others)] * 10, ignore_index=True)
    data["stage"] = ["I", "II", "III", "IV"] * 5
    data["surgery"] = [f"{year}-03-25" for year in range(2005, 2025)]
    data["last_seen"] = "2025-03-25"
    data["x"] = range(20)
    derive = {f"made{at}": text for at, text in enumerate(expressions)}
    result = compare(data, "y", new=["x"], derive=derive, also_complete=list(derive), resamples=0)
    assert len(derive) > 10 and result.n == 20


@each(PAGES)
def test_benchmarks_take_the_arguments_that_are_given(page):
    """They take too long to run here."""
    for script, rest in re.findall(r"python (benchmarks/\w+\.py)([^`\n]*)", read(page)):
        source = read(ROOT / script)
        assert [
            x for x in re.findall(r" (--[\w-]+|[a-z]\S*)", rest) if f'"{x}"' not in source
        ] == []


@each([*PAGES, *sorted(ROOT.glob("tests/*/README.md"))])
def test_links_and_pictures_resolve(page):
    assert [link for link in links(page) if not resolves(link, page.parent)] == []


def test_every_page_and_picture_is_linked():
    linked = {(x.parent / link.partition("#")[0]).resolve() for x in PAGES for link in links(x)}
    assert {*MANUAL, *ROOT.glob("docs/pictures/*.png")} <= linked


def sources(*folders):
    files = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return [x for x in files if x.suffix in (".py", ".html", ".js", ".md", ".txt")]


def test_the_source_names_only_pages_that_exist():
    files = [*ROOT.glob("*.py"), *sources("predimp_core", "pages", "benchmarks", "bundling")]
    named = {x for path in files for x in re.findall(r"docs/[\w-]+\.md[#\w-]*", read(path))}
    assert named and [link for link in named if not resolves(link, ROOT)] == []


def test_the_guide_calls_controls_what_the_page_does():
    words = "".join(map(read, sources("predimp_core", "pages"))).lower()
    bold = re.findall(r"\*\*([A-Za-z][^*]*)\*\*", prose(ROOT / "docs/guide.md"))
    assert bold and [x for x in bold if " ".join(x.lower().split()) not in words] == []


def test_every_setting_function_and_exhibit_is_named():
    code = [x for page in MANUAL for x in (*spans(prose(page)), *blocks(page, "python"))]
    named = set(re.findall(r"\w+", " ".join(code)))
    assert {*Settings.model_fields, *api.__all__, *EXHIBITS} - named == set()


def test_the_modules_of_further_answers_have_their_functions():
    listed = section("docs/api.md", "Further answers").partition("| Module |")[2]
    rows = re.findall(r"^\| (`.*?) \| (.*) \|", listed, re.MULTILINE)
    assert rows
    for modules, functions in rows:
        for name in spans(modules):
            module = importlib.import_module(f"predimp_core.analysis.{name}")
            assert all(callable(getattr(module, x)) for x in spans(functions) or [name])
