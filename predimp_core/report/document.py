"""The report, built once as plain blocks that either writer can set."""

import platform
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version

from predimp_core.analysis.adequacy import adequacy_sentences
from predimp_core.analysis.equation import equation
from predimp_core.analysis.settings_file import python_lines
from predimp_core.comparison.result import Result
from predimp_core.errors import PredimpError
from predimp_core.figures.theme import MODEL_LABELS
from predimp_core.report.blocks import Block, Document, Items, Numbered, Text
from predimp_core.report.catalogue import SECTIONS, Exhibit, exhibits
from predimp_core.report.prose import methods_paragraphs, results_paragraphs, validation_statement
from predimp_core.report.references import Citations
from predimp_core.report.table import TextTable
from predimp_core.report.tables import MEANING
from predimp_core.resampling.tasks import Progress, stage
from predimp_core.text.phrases import sentences

_LIBRARIES = ("numpy", "scipy", "pandas", "matplotlib")


class Report(Document):
    def html(self) -> str:
        from predimp_core.report.html import html_report

        return html_report(self)

    def docx(self) -> bytes:
        from predimp_core.report.word import word_report

        return word_report(self)


def build_report(result: Result, progress: Progress | None = None) -> Report:
    cite, conclusion = Citations(), result.conclusion
    blocks: list[Block] = [
        Text("verdict", conclusion.headline),
        Text("paragraph", sentences(conclusion.explanation, validation_statement(result))),
    ]
    if result.cautions:
        blocks += [Text("heading", "Cautions"), Items([each.text for each in result.cautions])]
    for heading, paragraphs in (
        ("Methods", methods_paragraphs(result, cite)),
        ("Results", results_paragraphs(result)),
    ):
        blocks += [Text("heading", heading), *(Text("paragraph", each) for each in paragraphs)]
    chosen, counts = exhibits(result), Counter[str]()
    for done, exhibit in enumerate(chosen):
        stage(progress, 0, 1)(done / len(chosen))
        if not done or exhibit.section != chosen[done - 1].section:
            blocks.append(Text("heading", SECTIONS[exhibit.section]))
        blocks.append(_numbered(exhibit, result, counts))
        if exhibit.section == "models" and chosen[done + 1].section != "models":
            blocks += _models(result)
    blocks += [Text("heading", "What the indices measure"), Items(_meanings(result))]
    if result.notes:
        blocks += [Text("heading", "Notes on the data and the fits"), Items(result.notes)]
    blocks += [Text("heading", "Repeating this analysis"), Text("paragraph", _versions(result))]
    blocks += [Text("code", python_lines(result).rstrip())]
    blocks += [Text("heading", "References"), Items(cite.works, numbered=True)]
    subtitle = f"Outcome: {result.settings.outcome} · {result.size} scored"
    return Report("Does the new model improve prediction?", subtitle, blocks)


def _numbered(exhibit: Exhibit, result: Result, counts: Counter[str]) -> Block:
    try:
        content = exhibit.build(result)
    except PredimpError as error:
        return Text("paragraph", f'"{exhibit.title}" could not be made. {error}')
    if isinstance(content, TextTable):
        content = content.without(MEANING)
    counts[exhibit.kind] += 1
    label = f"{exhibit.kind.capitalize()} {counts[exhibit.kind]}"
    return Numbered(exhibit.key, label, content, sentences(exhibit.guide, content.caption))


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
