"""Results as text for a terminal."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator

from predimp_core.analysis.magnitude import how_much
from predimp_core.analysis.planning.plan import StudyPlan
from predimp_core.command.flags import remedy_lines
from predimp_core.comparison.result import Result
from predimp_core.comparison.verdict import Conclusion
from predimp_core.errors import Caution
from predimp_core.report.table import INDENT, TextTable
from predimp_core.report.tables import GAMING, MEANING
from predimp_core.simulation.study import Simulation
from predimp_core.text.rounding import significant

_WIDTH = 100
_CURVE_STEP = 10
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    """Without control characters, through which a file's text could steer the terminal."""
    return _CONTROL.sub(" ", text)


def paragraph(text: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(
        text, _WIDTH, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )


def table_text(table: TextTable) -> str:
    table = table.without(MEANING)
    rows = [[cell.replace(INDENT, "  ") for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(_width, cells)) for cells in zip(*(row for row in rows if row[1:]))]  # noqa: B905

    def line(row: list[str]) -> str:
        gaps = (" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=False))
        cells = (
            cell + gap if at in table.prose else gap + cell
            for at, (cell, gap) in enumerate(zip(row, gaps, strict=True))
        )
        return "  ".join(cells).rstrip()

    return "\n".join([table.title, *map(line, rows), paragraph(table.caption)]).rstrip()


def conclusion_text(conclusion: Conclusion) -> str:
    return f"{paragraph(conclusion.headline)}\n{paragraph(conclusion.explanation)}"


def answer(result: Result) -> Iterator[str]:
    yield conclusion_text(result.conclusion)
    if size := how_much(result).sentence:
        yield paragraph(size)
    yield from _bullets("Cautions", result.cautions)


def notes(result: Result) -> Iterator[str]:
    yield from _bullets("Notes", map(Caution, (*result.notes, result.resampling.description)))


def plan_text(plan: StudyPlan) -> Iterator[str]:
    yield paragraph(plan.paragraph)
    shown = plan.to_frame().iloc[_CURVE_STEP - 1 :: _CURVE_STEP]
    rows = [[f"{row[0]:,.0f}", *(f"{x:.0%}" for x in row[1:])] for row in shown.to_numpy()]
    header = ["Patients", "Power", "At face value"][: shown.shape[1]]
    yield table_text(TextTable("The chance of showing the gain", "", header, rows, ()))


def simulation_text(simulation: Simulation) -> Iterator[str]:
    rows = [
        [
            each.index.label,
            significant(each.mean),
            significant(each.mean_se, 2),
            f"{each.share_positive:.2%}",
            each.index.gaming,
        ]
        for each in simulation.indices.values()
    ]
    header = ["Index", "Mean", "Monte Carlo error", "Positive", GAMING]
    yield table_text(TextTable(simulation.title, "", header, rows, (0, 4)))
    yield from _bullets("Cautions", map(Caution, simulation.cautions))


def _bullets(title: str, cautions: Iterable[Caution]) -> Iterator[str]:
    lines = [
        line
        for caution in cautions
        for line in (paragraph(caution.text, "- "), *remedy_lines(caution.remedies))
    ]
    if lines:
        yield "\n".join([title, *lines])


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
