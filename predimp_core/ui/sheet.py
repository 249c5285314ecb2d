"""Tables as HTML: text wraps, stays text, and can be selected and copied."""

import re
from collections.abc import Collection, Sequence
from html import escape
from typing import NamedTuple

import streamlit as st

from predimp_core.report.table import TextTable

# A wider table shows each row as a short list on a phone.
_PHONE_LETTERS = 52
_FIRST_LETTERS = 18
_LEAST_LETTERS = 5


class Bars(NamedTuple):
    """A small bar chart in a cell."""

    counts: Sequence[int]
    labels: Sequence[str]


def show_table(table: TextTable) -> None:
    numbers = set(range(len(table.header))) - set(table.prose)
    show_rows(table.header, table.rows, numbers)


def show_rows(
    header: Sequence[str],
    rows: Sequence[Sequence[str | Bars]],
    numbers: Collection[int] = (),
    wrap: bool = True,
) -> None:
    """`numbers` are the positions of the columns to align on the right.

    A row of one cell is a heading.
    """

    def line(tag: str, cells: Sequence[str | Bars]) -> str:
        if len(cells) == 1 < len(header):
            return f'<tr><th colspan="{len(header)}">{_content(cells[0])}</th></tr>'
        shown = (
            f'<{tag} data-column="{escape(name)}"'
            + (f" class=number>{_figures(cell)}" if at in numbers else f">{_content(cell)}")
            + f"</{tag}>"
            for at, (name, cell) in enumerate(zip(header or [""] * len(cells), cells, strict=True))
        )
        return f"<tr>{''.join(shown)}</tr>"

    body = "".join(line("td", row) for row in rows)
    table = f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
    layout = "unwrapped"
    if wrap:
        layout = "" if _width(header, rows) <= _PHONE_LETTERS else "stacking"
    st.html(f'<div class="sheet {layout}">{table}</div>')


def _width(header: Sequence[str], rows: Sequence[Sequence[str | Bars]]) -> int:
    """In letters, with the first column wrapped and the others not."""
    columns = list(zip(*(row for row in rows if len(row) == len(header)), strict=True))[1:]
    return _FIRST_LETTERS + sum(max(_LEAST_LETTERS, *map(len, each)) + 3 for each in columns)


def _figures(cell: str | Bars) -> str:
    """If the cell must wrap, it does so before its interval and not inside it."""
    return re.sub(r"\(.*\)$", r'<span class="interval">\g<0></span>', _content(cell))


def _content(cell: str | Bars) -> str:
    if isinstance(cell, str):
        return escape(cell)
    tallest = max(cell.counts, default=0) or 1
    bars = (
        f'<i style="height: {max(count / tallest, 0.06 * bool(count)):.0%}" '
        f'title="{escape(label)}: {count:,}"></i>'
        for count, label in zip(*cell, strict=True)
    )
    return f'<span class="bars">{"".join(bars)}</span>'
