"""The report as a Word document, with real tables and named styles."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from io import BytesIO
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from predimp_core.figures.chart import Chart
from predimp_core.report.authors import BLANK
from predimp_core.report.blocks import Document, Items, Numbered
from predimp_core.report.column_widths import column_widths, unbroken
from predimp_core.report.table import TextTable

_TEXT_WIDTH = 170  # millimetres
_TALLEST_FIGURE = 215
_TABLE_POINTS = 8.5
_STYLES = {
    **{"heading": "Heading 1", "subheading": "Heading 2", "verdict": "Verdict"},
    **{"paragraph": "Normal", "note": "Note", "code": "Code", "part": "Part"},
}
# Font, size, bold, and points of space before and after.
_LOOKS = {
    "Normal": ("Times New Roman", 11, False, 0, 7),
    "Title": ("Arial", 19, True, 0, 4),
    "Part": ("Arial", 17, True, 0, 4),
    "Heading 1": ("Arial", 13, True, 16, 5),
    "Heading 2": ("Arial", 10.5, True, 10, 4),
    "Caption": ("Arial", 9.5, True, 10, 4),
    "Verdict": ("Arial", 12, True, 6, 6),
    "Note": ("Arial", 8.5, False, 4, 10),
    "Code": ("Courier New", 8.5, False, 2, 4),
    "Table Text": ("Arial", _TABLE_POINTS, False, 1.5, 1.5),
    "Table Number": ("Arial", _TABLE_POINTS, False, 1.5, 1.5),
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def word_report(report: Document) -> bytes:
    document = _blank_document(report.title)
    document.add_paragraph(report.title, "Title")
    document.add_paragraph(_storable(report.subtitle), "Note")
    for block in report.printed:
        if isinstance(block, Items):
            for item in block.items:
                style = "List Number" if block.numbered else "List Bullet"
                _add_text(document, item, style)
        elif isinstance(block, Numbered):
            document.add_paragraph(_storable(f"{block.label}. {block.content.title}"), "Caption")
            if isinstance(block.content, Chart):
                _add_figure(document, block.content)
            else:
                _add_table(document, block.content)
            document.add_paragraph(_storable(block.note), "Note")
        else:
            _add_text(document, block.text, _STYLES[block.style])
    out = BytesIO()
    document.save(out)
    return out.getvalue()


def _add_text(document: Any, text: str, style: str) -> None:
    paragraph = document.add_paragraph(style=style)
    for position, part in enumerate(BLANK.split(_storable(text))):
        run = paragraph.add_run(part)
        if position % 2:
            run.font.highlight_color = WD_COLOR_INDEX.YELLOW


def _storable(text: str) -> str:
    return _NOT_XML.sub(" ", text)


def _element(tag: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})


def _blank_document(title: str) -> Any:
    document: Any = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = title, "predimp", ""
    about.created = about.modified = datetime.now(UTC)
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(_element("fldSimple", instr="PAGE"))
    styles = document.styles
    for name, (font, size, bold, before, after) in _LOOKS.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.element.get_or_add_rPr().clear()  # the template's theme fonts would win
        style.font.name, style.font.size, style.font.bold = font, Pt(size), bold
        style.font.color.rgb = RGBColor.from_string("4C535D" if name == "Note" else "1D2127")
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = (
            Pt(before),
            Pt(after),
            1.05,
        )
    styles["Note"].paragraph_format.keep_together = True
    styles["Part"].paragraph_format.page_break_before = True
    styles["Caption"].paragraph_format.keep_with_next = True
    styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    return document


def _add_figure(document: Any, chart: Chart) -> None:
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    paragraph.paragraph_format.space_after = 0
    picture = paragraph.add_run().add_picture(BytesIO(chart.png()), width=Mm(_TEXT_WIDTH - 4))
    shrink = min(1, Mm(_TALLEST_FIGURE) / picture.height)
    picture.width, picture.height = int(picture.width * shrink), int(picture.height * shrink)
    picture._inline.docPr.set("descr", _storable(chart.title))


def _add_table(document: Any, content: TextTable) -> None:
    table = document.add_table(0, len(content.header))
    table.autofit = False
    widths, points = column_widths(content, _TEXT_WIDTH, _TABLE_POINTS)
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Mm(width)
    # Looking a style up by name for each cell would take longer than all the rest.
    words, numbers = (document.styles[name].style_id for name in ("Table Text", "Table Number"))
    lines = [content.header, *content.rows]
    for position, line in enumerate(lines):
        row = table.add_row()
        cells, settings = row.cells, row._tr.get_or_add_trPr()
        settings.append(_element("cantSplit"))
        if not position:
            settings.append(_element("tblHeader"))
        if len(line) == 1:
            cells = [cells[0].merge(cells[-1])]
        edges = (["top"] if position == 0 else []) + (
            ["bottom"] if position in (0, len(lines) - 1) else []
        )
        for column, (cell, text) in enumerate(zip(cells, line, strict=True)):
            paragraph = cell.paragraphs[0]
            if position and column not in content.prose:
                text = unbroken(text)
            paragraph._p.style = words if column in content.prose else numbers
            paragraph.paragraph_format.keep_with_next = not content.is_long or len(line) == 1
            run = paragraph.add_run(_storable(text))
            run.bold = (not position or len(line) == 1) or None
            if points < _TABLE_POINTS:
                run.font.size = Pt(points)
            if edges:
                _rule(cell, edges)


def _rule(cell: Any, edges: Sequence[str]) -> None:
    borders = _element("tcBorders")
    borders.extend(_element(edge, val="single", sz="6", color="1D2127") for edge in edges)
    cell._tc.get_or_add_tcPr().append(borders)
