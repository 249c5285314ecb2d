"""Widths for a printed table's columns, in millimetres, such that no word breaks."""

from unicodedata import east_asian_width

from predimp_core.report.table import TextTable

CELL_MARGINS = 4.2
_MILLIMETRES_PER_POINT = 25.4 / 72
_SMALLEST_POINTS = 6.0
_LONGEST_WORD, _LONGEST_CELL = 16.0, 24.0  # in ems; a longer name has to break
_BOLD = 1.1
# Arial's letters in ems, rounded up.
_EMS = {" \u00a0.,:;'!|ijltfI/": 0.29, "r()-[]": 0.34, "mwMW%@\u2003…": 1.0}


def unbroken(text: str) -> str:
    """An interval stays on one line."""
    return text.replace(" to ", "\u00a0to\u00a0")


def ems(text: str) -> float:
    return sum(map(_letter_ems, text))


def column_widths(table: TextTable, room: float, points: float) -> tuple[list[float], float]:
    """With the size of type, which is less than `points` if the longest words need that.

    Each column gets room for its longest word, and a share of the rest by its longest cell.
    """
    rows = [row for row in table.rows if len(row) > 1]
    least, wanted = [], []
    for at, (heading, *cells) in enumerate(zip(table.header, *rows, strict=True)):
        shown = cells if at in table.prose else list(map(unbroken, cells))
        words = [_BOLD * ems(word) for word in heading.split(" ")]
        words += [ems(word) for text in shown for word in text.split(" ")]
        least.append(min(max(words), _LONGEST_WORD) + 0.1)
        wanted.append(max(min(max(map(ems, cells), default=0), _LONGEST_CELL) - least[-1], 0.3))
    inside = max(room - CELL_MARGINS * len(least), len(least))
    fitting = int(2 * inside / sum(least) / _MILLIMETRES_PER_POINT) / 2
    points = max(min(points, fitting), _SMALLEST_POINTS)
    spare = max(inside / (points * _MILLIMETRES_PER_POINT) - sum(least), 0)
    share, left = min(spare / sum(wanted), 1), max(spare - sum(wanted), 0) / len(least)
    widths = [base + share * more + left for base, more in zip(least, wanted, strict=True)]
    return [CELL_MARGINS + inside * width / sum(widths) for width in widths], points


def _letter_ems(letter: str) -> float:
    if east_asian_width(letter) in "WF":
        return 1.0
    usual = 0.75 if letter.isupper() else 0.58
    return next((width for letters, width in _EMS.items() if letter in letters), usual)
