"""Pieces of plain-text messages."""

from collections.abc import Sequence

import numpy as np


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= 120 else f'"{text[:100]}…"'


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 6, last: str = "and", total: int = 0) -> str:
    """'a, b and c', or 'a, b and 12 more'. With a `total`, `items` need hold only the first."""
    parts = list(items[:most])
    if more := (total or len(items)) - len(parts):
        parts.append(f"{more:,} more")
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def named(names: Sequence[str], most: int = 6, last: str = "and") -> str:
    return listed([quoted(name) for name in names], most, last)


def in_rows(row_numbers: Sequence[int] | np.ndarray) -> str:
    """'row 7', or 'rows 7, 9 and 12'. A row that stands for several patients is named once."""
    rows = np.unique(row_numbers)
    parts = [str(row) for row in rows[:5]]
    return f"{'row' if len(rows) == 1 else 'rows'} {listed(parts, total=len(rows))}"


def number_text(value: float) -> str:
    """The shortest text that reads back as the same number, with no '.0'."""
    return repr(float(value) + 0.0).removesuffix(".0")


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
