"""The report, built once as plain blocks that either writer can set."""

import platform
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from itertools import groupby

from predimp_core.analysis.adequacy import adequacy_sentences
from predimp_core.analysis.equation import equation
from predimp_core.analysis.magnitude import how_much
from predimp_core.analysis.marker_effects import marker_effects
from predimp_core.analysis.robustness import robustness
from predimp_core.analysis.settings_file import python_lines
from predimp_core.comparison.result import Result
from predimp_core.comparison.wording import UNSTABLE_NOTE, estimate_note
from predimp_core.errors import PredimpError
from predimp_core.figures.theme import MODEL_LABELS
from predimp_core.report.blocks import Archived, Block, Document, Items, Numbered, Text
from predimp_core.report.catalogue import SECTIONS, Exhibit, exhibits
from predimp_core.report.checklists import CHECKLISTS, checklist_summary, checklist_table
from predimp_core.report.findings import checks_paragraph, results_paragraphs
from predimp_core.report.limitations import interval_recipe, limitations
from predimp_core.report.names import paper_style
from predimp_core.report.prose import further_methods, methods_paragraphs
from predimp_core.report.references import Citations
from predimp_core.report.table import TextTable
from predimp_core.report.tables import MEANING
from predimp_core.resampling.tasks import Progress, stage
from predimp_core.stopping import also_obeying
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


def build_report(result: Result, progress: Progress | None = None, whole: bool = False) -> Report:
    """A main text with at most five figures and tables, and a supplement.

    A `whole` one also has the exhibits that only the archive holds.
    """
    if result.verdict:
        robustness(result, progress=stage(progress, 0, 0.6))
    chosen, cite = exhibits(result), Citations()
    printed = {each.key: each for each in chosen if each.printed(result)}
    first = [key for key in _MAIN if key in printed][:MOST_IN_MAIN_TEXT]
    main = [each for each in printed.values() if each.key in first]
    rest = [each for each in printed.values() if each not in main]
    unprinted = [each for each in chosen if whole and each.key not in printed]
    said = _said_in_results(result)
    made = _numbered(main, "", result, said, stage(progress, 0.6, 0.7))
    made |= _numbered(rest, "S", result, said, stage(progress, 0.7, 0.85))
    archived = _numbered(unprinted, "A", result, said, stage(progress, 0.85, 1)).values()
    labels = {key: block.label for key, block in made.items() if isinstance(block, Numbered)}
    blocks = [
        *_main_text(result, cite, labels, [made[each.key] for each in main]),
        *_supplement(result, cite, rest, made),
        *_checklists(result, cite, labels),
        *(Archived(**vars(block)) for block in archived if isinstance(block, Numbered)),
        *(Text("heading", "References"), Items(cite.works, numbered=True)),
    ]
    reword = paper_style(result)
    subtitle = reword(f"Predicting {result.outcome.subject} · {result.size} scored")
    blocks = [_reworded(block, reword) for block in blocks]
    return Report("Does the new model improve prediction?", subtitle, blocks)


def _reworded(block: Block, reword: Callable[[str], str]) -> Block:
    if isinstance(block, Text):
        return block if block.style == "code" else replace(block, text=reword(block.text))
    if isinstance(block, Items):
        return replace(block, items=[reword(item) for item in block.items])
    content = block.content
    if isinstance(content, TextTable):
        content = content.reworded(reword)
    return replace(block, content=content, note=reword(block.note))


def _numbered(
    chosen: Sequence[Exhibit], prefix: str, result: Result, said: list[str], progress: Progress
) -> dict[str, Block]:
    """`said` holds what their notes leave out, and gains what only the first of them needs."""
    blocks, counts = dict[str, Block](), Counter[str]()
    for done, exhibit in enumerate(chosen):
        still_here = partial(progress, done / len(chosen))
        still_here()
        try:
            with also_obeying(still_here):
                content = exhibit.build(result)
        except PredimpError as error:
            blocks[exhibit.key] = Text("paragraph", f'"{exhibit.title}" could not be made. {error}')
            continue
        if isinstance(content, TextTable):
            content = content.without(MEANING)
        counts[exhibit.kind] += 1
        label = f"{exhibit.kind.capitalize()} {prefix}{counts[exhibit.kind]}"
        note = content.caption
        for sentence in said:
            note = note.replace(sentence, "")
        note = " ".join(note.split()) or exhibit.guide
        blocks[exhibit.key] = Numbered(exhibit.key, label, content, note)
        if UNSTABLE_NOTE in note:
            said.append(UNSTABLE_NOTE)
    return blocks


def _said_in_results(result: Result) -> list[str]:
    """A caption must stand alone on the page and in a file, but need not in the report."""
    checks = [robustness(result).sentence] if result.verdict else []
    outcome = result.outcome
    return [outcome.indices_note, outcome.censoring_note, estimate_note(result), *checks]


def _section(heading: str, paragraphs: Iterable[str]) -> list[Block]:
    return [Text("heading", heading), *(Text("paragraph", each) for each in paragraphs if each)]


def _main_text(
    result: Result, cite: Citations, labels: Mapping[str, str], shown: Sequence[Block]
) -> Iterator[Block]:
    conclusion = result.conclusion
    yield Text("verdict", conclusion.headline)
    yield Text("paragraph", sentences(conclusion.explanation, how_much(result).overall))
    if result.cautions:
        yield from (Text("heading", "Cautions"), Items([each.text for each in result.cautions]))
    yield from _section("Methods", methods_paragraphs(result, cite))
    findings = [*results_paragraphs(result, labels), checks_paragraph(result, labels)]
    yield from _section("Results", findings)
    yield from (Text("heading", "Limitations"), Items(list(limitations(result))))
    yield from shown


def _supplement(
    result: Result, cite: Citations, chosen: Sequence[Exhibit], made: Mapping[str, Block]
) -> Iterator[Block]:
    yield Text("part", "Supplement")
    yield from _section("Further methods", further_methods(result, cite))
    yield from interval_recipe(result)
    for section, within in groupby(chosen, lambda exhibit: exhibit.section):
        yield Text("heading", SECTIONS[section])
        yield from (made[each.key] for each in within)
        if section == "indices":
            yield from (Text("subheading", "What the indices measure"), Items(_meanings(result)))
        if section == "models":
            yield from _models(result)
    if result.notes:
        yield from (Text("heading", "Notes on the data and the fits"), Items(result.notes))
    yield from _section("Repeating this analysis", [_versions(result)])
    yield Text("code", python_lines(result).rstrip())


def _checklists(result: Result, cite: Citations, labels: Mapping[str, str]) -> Iterator[Block]:
    places = {name: name for name in ("Methods", "Results", "Limitations")} | dict(labels)
    places["code"] = "Supplement: repeating this analysis"
    if marker_effects(result):
        places.setdefault("marker_effects", "Results")
    if result.models:
        places["equations"] = "Supplement: the equations"
        places["imbalance"] = "Supplement: further methods"
    if "sample_size" in adequacy_sentences(result):
        places["sample_size"] = "Supplement: sample size"
    summaries = [checklist_summary(key, result, places, cite) for key in CHECKLISTS]
    rest = (
        "The archive says where the other items are answered, and has further figures and tables."
    )
    yield from _section("Reporting guidelines", [*summaries, rest])
    for number, key in enumerate(CHECKLISTS, 1):
        table = checklist_table(key, result, places)
        yield Archived(key, f"Table G{number}", table, table.caption)


def _models(result: Result) -> Iterator[Block]:
    if size := adequacy_sentences(result).get("sample_size"):
        yield from (Text("subheading", "Sample size"), Text("paragraph", size))
    said: list[str] = []
    for role, label in MODEL_LABELS.items():
        written = equation(result, role)
        yield Text("subheading", f"Equation of the {label.lower()}")
        yield Text("code", written.text)
        notes = [each for note in written.notes for each in re.split(r"(?<=\.) ", note)]
        if unsaid := [each for each in notes if each not in said]:
            yield Text("note", sentences(*unsaid))
        said += notes


def _meanings(result: Result) -> list[str]:
    labels: dict[str, list[str]] = {}
    for value in result.indices.values():
        if value.index.part_of is None:
            labels.setdefault(value.index.meaning, []).append(value.index.label)
    return [f"{names[0].partition(' (')[0]}: {meaning}" for meaning, names in labels.items()]


def _versions(result: Result) -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return (
        f"Made with predimp {version('predimp')} on Python {platform.python_version()} "
        f"({libraries}), with seed {result.settings.seed}. These lines give the same numbers:"
    )
