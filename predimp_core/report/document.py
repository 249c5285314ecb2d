"""The report, built once as plain blocks that either writer can set."""

import platform
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from itertools import groupby

from predimp_core.analysis.adequacy import adequacy_sentences
from predimp_core.analysis.equation import equation
from predimp_core.analysis.magnitude import how_much
from predimp_core.analysis.robustness import robustness
from predimp_core.analysis.settings_file import python_lines
from predimp_core.comparison.result import Result
from predimp_core.errors import PredimpError
from predimp_core.figures.theme import MODEL_LABELS
from predimp_core.report.blocks import Block, Document, Items, Numbered, Text
from predimp_core.report.catalogue import SECTIONS, Exhibit, exhibits
from predimp_core.report.checklists import CHECKLISTS, checklist_table
from predimp_core.report.findings import checks_paragraph, results_paragraphs
from predimp_core.report.limitations import interval_recipe, limitations
from predimp_core.report.prose import methods_paragraphs, validation_statement
from predimp_core.report.references import Citations
from predimp_core.report.table import TextTable
from predimp_core.report.tables import MEANING
from predimp_core.resampling.tasks import Progress, stage
from predimp_core.text.phrases import sentences

MOST_IN_MAIN_TEXT = 5
_MAIN = ("flow_diagram", "baseline", "summary", "calibration", "decision", "roc")
_LIBRARIES = ("numpy", "scipy", "pandas", "matplotlib")


class Report(Document):
    def html(self) -> str:
        from predimp_core.report.html import html_report

        return html_report(self)

    def docx(self) -> bytes:
        from predimp_core.report.word import word_report

        return word_report(self)


def build_report(result: Result, progress: Progress | None = None) -> Report:
    """A main text with at most five figures and tables, and a supplement with all the rest."""
    if result.verdict:
        robustness(result, progress=stage(progress, 0, 0.6))
    chosen, cite = exhibits(result), Citations()
    main = _main_exhibits(chosen)
    rest = [each for each in chosen if each not in main]
    made = _numbered(main, "", result, stage(progress, 0.6, 0.75))
    made |= _numbered(rest, "S", result, stage(progress, 0.75, 1))
    labels = {key: block.label for key, block in made.items() if isinstance(block, Numbered)}
    blocks = [
        *_main_text(result, cite, labels, [made[each.key] for each in main]),
        *_supplement(result, rest, made),
        *_checklists(result, labels),
        *(Text("heading", "References"), Items(cite.works, numbered=True)),
    ]
    outcome = result.settings.outcome_name or result.settings.outcome
    subtitle = f"Outcome: {outcome} · {result.size} scored"
    return Report("Does the new model improve prediction?", subtitle, blocks)


def _main_exhibits(chosen: Sequence[Exhibit]) -> list[Exhibit]:
    by_key = {each.key: each for each in chosen}
    return [by_key[key] for key in _MAIN if key in by_key][:MOST_IN_MAIN_TEXT]


def _numbered(
    chosen: Sequence[Exhibit], prefix: str, result: Result, progress: Progress
) -> dict[str, Block]:
    blocks, counts = dict[str, Block](), Counter[str]()
    for done, exhibit in enumerate(chosen):
        progress(done / len(chosen))
        try:
            content = exhibit.build(result)
        except PredimpError as error:
            blocks[exhibit.key] = Text("paragraph", f'"{exhibit.title}" could not be made. {error}')
            continue
        if isinstance(content, TextTable):
            content = content.without(MEANING)
        counts[exhibit.kind] += 1
        label = f"{exhibit.kind.capitalize()} {prefix}{counts[exhibit.kind]}"
        note = sentences(exhibit.guide, content.caption)
        blocks[exhibit.key] = Numbered(exhibit.key, label, content, note)
    return blocks


def _section(heading: str, paragraphs: Iterable[str]) -> list[Block]:
    return [Text("heading", heading), *(Text("paragraph", each) for each in paragraphs if each)]


def _main_text(
    result: Result, cite: Citations, labels: Mapping[str, str], shown: Sequence[Block]
) -> Iterator[Block]:
    conclusion = result.conclusion
    sensitivity = robustness(result).sentence if result.verdict else ""
    yield Text("verdict", conclusion.headline)
    yield Text("paragraph", sentences(conclusion.explanation, how_much(result).sentence))
    yield Text("paragraph", sentences(sensitivity, validation_statement(result)))
    if result.cautions:
        yield from (Text("heading", "Cautions"), Items([each.text for each in result.cautions]))
    yield from _section("Methods", methods_paragraphs(result, cite))
    findings = [*results_paragraphs(result, labels), checks_paragraph(result, labels)]
    yield from _section("Results", findings)
    yield from (Text("heading", "Limitations"), Items(list(limitations(result))))
    yield from shown


def _supplement(
    result: Result, chosen: Sequence[Exhibit], made: Mapping[str, Block]
) -> Iterator[Block]:
    yield Text("part", "Supplement")
    for section, within in groupby(chosen, lambda exhibit: exhibit.section):
        yield Text("heading", SECTIONS[section])
        yield from (made[each.key] for each in within)
        if section == "models":
            yield from _models(result)
    yield from (Text("heading", "What the indices measure"), Items(_meanings(result)))
    if result.notes:
        yield from (Text("heading", "Notes on the data and the fits"), Items(result.notes))
    yield from _section("Repeating this analysis", [_versions(result)])
    yield Text("code", python_lines(result).rstrip())
    yield from interval_recipe(result)


def _checklists(result: Result, labels: Mapping[str, str]) -> Iterator[Block]:
    places = {name: name for name in ("Methods", "Results", "Limitations")} | dict(labels)
    places["code"] = "Supplement: repeating this analysis"
    if result.models:
        places["equations"] = "Supplement: the equations"
    if "sample_size" in adequacy_sentences(result):
        places["sample_size"] = "Supplement: sample size"
    yield Text("heading", "Reporting guidelines")
    last = sum(label.startswith("Table S") for label in labels.values())
    for number, key in enumerate(CHECKLISTS, last + 1):
        table = checklist_table(key, result, places)
        yield Numbered(key, f"Table S{number}", table, table.caption)


def _models(result: Result) -> Iterator[Block]:
    if adequacy := adequacy_sentences(result):
        yield Text("subheading", "Information and sample size")
        yield Text("paragraph", sentences(*adequacy.values()))
    for role, label in MODEL_LABELS.items():
        written = equation(result, role)
        yield Text("subheading", f"Equation of the {label.lower()}")
        yield Text("code", written.text)
        yield Text("note", sentences(*written.notes))


def _meanings(result: Result) -> list[str]:
    labels: dict[str, list[str]] = {}
    for value in result.indices.values():
        if value.index.part_of is None:
            labels.setdefault(value.index.meaning, []).append(value.index.label)
    return [f"{', '.join(names)}: {meaning}" for meaning, names in labels.items()]


def _versions(result: Result) -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return (
        f"Made with predimp {version('predimp')} on Python {platform.python_version()} "
        f"({libraries}), with seed {result.settings.seed}. These lines give the same numbers:"
    )
