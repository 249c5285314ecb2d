"""The largest input that is accepted. Anything larger is refused before the work starts."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path

from predimp_core.errors import PredimpError

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 400 * MEGABYTE
MAX_ROWS = 2_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000
MAX_LINE_CHARACTERS = 5_000_000
MAX_UNPACKED_BYTES = 500 * MEGABYTE
MAX_SHEET_CELLS = 20_000_000
MAX_TERMS = 300
MAX_PENALISED_TERMS = 20_000
MAX_DESIGN_CELLS = 100_000_000
MEMORY_GB = 4
MEMORY_VARIABLE = "PREDIMP_MEMORY_GB"
MAX_RESAMPLES = 100_000
MAX_EXPRESSION_CHARACTERS = 10_000
MAX_EXPRESSION_DEPTH = 60
MAX_EXPRESSION_STEPS = 3_000
MAX_DERIVED_COLUMNS = 200
MAX_POWER = 100
_CONTAINER_LIMITS = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)


def check_limit(subject: str, count: int, limit: int, unit: str, advice: str) -> None:
    if count > limit:
        raise PredimpError(f"{subject} has {count:,} {unit}; the limit is {limit:,}. {advice}")


def check_bytes(subject: str, size: int, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise PredimpError(
            f"{subject} takes {-(-size // MEGABYTE):,} MB; the limit is {limit // MEGABYTE} MB. "
            "Save a copy with only the columns that you need."
        )


def check_shape(subject: str, rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    fewer_columns = "Save a copy with only the columns that you need."
    check_limit(subject, rows, MAX_ROWS, "rows", "Analyse a random sample of the patients.")
    check_limit(subject, columns, MAX_COLUMNS, "columns", fewer_columns)
    check_limit(subject, rows * columns, max_cells, "cells", fewer_columns)


def check_memory(rows: int, terms: float, classes: int, together: int) -> None:
    """`together` is the number of coefficients that one information matrix holds.

    The bytes for each row, term and class were measured; the first GB holds the program and the
    resamples that are in hand.
    """
    needed = 1 + (rows * (60 * terms + 300 * classes - 200) + 240 * together**2) / 1e9
    setting = os.environ.get(MEMORY_VARIABLE)
    if setting is not None and not setting.isdecimal():
        raise PredimpError(f"{MEMORY_VARIABLE} must be a whole number of GB, such as 16.")
    limit = int(setting) if setting else min(MEMORY_GB, round(_memory_present() / 1e9, 1))
    if needed > limit:
        raise PredimpError(
            f"This analysis would need about {needed:.1f} GB of memory; the limit is {limit} GB. "
            "Use fewer covariates or classes, or a random sample of the patients. If this computer "
            f"has more, start predimp with the environment variable {MEMORY_VARIABLE}="
            f"{math.ceil(needed)}."
        )


def _memory_present() -> float:
    """In bytes: the machine's, or its container's if that is less. Windows tells neither here."""
    sizes = [math.inf]
    if sys.platform != "win32":
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # there is no container, or its limit is "max"
            sizes.append(int(path.read_text("ascii")))
    return min(sizes)
