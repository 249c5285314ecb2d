"""SPSS, Stata and SAS files, with their value labels and declared missing values."""

import codecs
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from predimp_core.data.options import ReadOptions
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError
from predimp_core.files.frames import read_frame
from predimp_core.files.statistical_process import OUT_OF_MEMORY, UNREADABLE
from predimp_core.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MEGABYTE, check_shape
from predimp_core.text.phrases import counted, quoted

# How each kind of file begins, its maker, and pyreadstat's function for it.
_FORMATS = (
    (re.compile(rb"\$FL[23]"), "SPSS", "read_sav"),
    (re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01"), "Stata", "read_dta"),
    (re.compile(rb"\x00{12}\xc2\xea\x81\x60"), "SAS", "read_sas7bdat"),
    (re.compile(rb"HEADER RECORD\*{7}LIB"), "SAS", "read_xport"),
)
_SCRIPT = str(Path(__file__).with_name("statistical_process.py"))
_PATIENCE_SECONDS, _SECONDS_PER_MEGABYTE = 120, 10
_KILLED = -9  # as the system does when the memory runs out
# The signals of a crash (ILL, ABRT, BUS on Linux, FPE, BUS on macOS, SEGV), then Windows's codes.
_CRASHES = (-4, -6, -7, -8, -10, -11, 0xC0000005, 0xC0000094, 0xC0000374, 0xC0000409)
_BATCH_CELLS = 5_000_000
_XPORT_MEMBER = re.compile(rb"HEADER RECORD\*{7}MEMB(?:ER|V8)  HEADER RECORD")
_XPORT_ROWS = re.compile(rb"HEADER RECORD\*{7}OBS(?:V8|  )   HEADER RECORD!{7}(.{15}).{17}")
_XPORT_8 = b"HEADER RECORD*******OBSV8"
_DAY = 86_400
_ORIGINS = {"SPSS": "1582-10-14", "Stata": "1960-01-01", "SAS": "1960-01-01"}
# How each maker's date formats begin, and the seconds in their unit.
_DATE_STYLES: dict[str, tuple[tuple[str, float], ...]] = {
    "SPSS": (("[AEJS]?DATE|YMDHMS|QYR|MOYR|WKYR", 1),),
    "Stata": (("%-?t?d", _DAY), ("%-?t[cC]", 0.001)),
    "SAS": (
        ("DATETIME|DATEAMPM|MDYAMPM|DTDATE|(?:[BE]|IS)8601D[NTZ]|NLDATM", 1),
        ("(?:WEEK|WORD|NL)?DATE|DDMMYY|MMDDYY|YYMMDD|MONYY|JULIAN|(?:[BE]|IS)8601DA", _DAY),
    ),
}


def statistical_format(content: bytes) -> tuple[str, str] | None:
    return next(((maker, read) for start, maker, read in _FORMATS if start.match(content)), None)


def read_statistical(
    name: str, content: bytes, options: ReadOptions, maker: str, function: str
) -> Table:
    if function == "read_xport":
        _check_one_data_set(name, content)
    (rows, width), columns, about = _read_apart(name, content, maker, function, options.encoding)
    check_shape(f"The file {name}", rows, width)
    record = sum(about["variable_storage_width"].values())
    if rows < (about["number_rows"] or 0) or (
        function == "read_xport" and _cut_short(content, rows, record)
    ):
        raise PredimpError(
            f"The file {name} is cut short after {counted(rows, 'row')}. Copy or export it again."
        )
    for column, values in columns.items():
        columns[column] = _dated(values, maker, about["original_variable_types"].get(column) or "")
    frame, descriptions = pd.DataFrame(columns, copy=False), about["column_names_to_labels"]
    return replace(
        read_frame(frame, options, name, about["variable_value_labels"]),
        assumed=ReadOptions(encoding=options.encoding, decimal=options.decimal),
        descriptions={column: text for column, text in descriptions.items() if text},
    )


def _read_apart(
    name: str, content: bytes, maker: str, function: str, encoding: str | None
) -> tuple[Any, ...]:
    sizes = map(str, (MAX_ROWS, MAX_COLUMNS, MAX_CELLS, _BATCH_CELLS))
    # A bundle's Python ignores the variables that another Python on the machine has set.
    paths = "-I" if sys.flags.isolated else "-P"
    command = [sys.executable, paths, _SCRIPT, function, _for_iconv(name, encoding), *sizes]
    seconds = _PATIENCE_SECONDS + _SECONDS_PER_MEGABYTE * len(content) // MEGABYTE
    try:
        finished = subprocess.run(
            command, input=content, capture_output=True, timeout=seconds, check=False
        )
    except subprocess.TimeoutExpired:
        why = f"Reading it was stopped after {seconds:,} seconds. Export it as CSV."
    except OSError as error:
        why = f"Its reader could not be started: {error.strerror}."
    else:
        if finished.returncode == 0:
            return pickle.loads(finished.stdout)
        why = _why_it_ended(finished.returncode)
    raise PredimpError(f"The file {name} cannot be read as {maker} data. {why}")


def _why_it_ended(status: int) -> str:
    if status in (OUT_OF_MEMORY, _KILLED):
        return "The memory ran out. Save a copy with only the columns that you need."
    if status == UNREADABLE or status in _CRASHES:
        return (
            "It may be damaged, only partly copied, or in an encoding that you need to name. Save "
            "it again, or export it as CSV."
        )
    return (
        f"Its reader failed with status {status}, which is no fault of the file. Try again, "
        "install predimp again, or export the file as CSV."
    )


def _for_iconv(name: str, encoding: str | None) -> str:
    """Python takes spellings such as utf_8, and pyreadstat does not."""
    try:
        return codecs.lookup(encoding).name.removesuffix("-sig") if encoding else ""
    except (LookupError, ValueError):
        raise PredimpError(
            f"There is no encoding {quoted(str(encoding))} to read {name} in. Name another, such "
            "as utf-8 or cp1252."
        ) from None


def _check_one_data_set(name: str, content: bytes) -> None:
    if (members := len(_XPORT_MEMBER.findall(content))) > 1:
        raise PredimpError(
            f"The file {name} holds {members} SAS data sets. Export the one with your patients to "
            "a file of its own."
        )


def _cut_short(content: bytes, rows: int, record: int) -> bool:
    """A transport file is padded with blanks to a multiple of 80 bytes; version 8 counts rows."""
    if (header := _XPORT_ROWS.search(content)) is None:
        return True
    stated = int(header[1]) if header[0].startswith(_XPORT_8) and header[1].strip().isdigit() else 0
    rest = content[header.end() + rows * record :]
    return len(content) % 80 > 0 or bool(rest.strip(b" \0")) or rows < stated


def _dated(values: np.ndarray, maker: str, style: str) -> np.ndarray:
    """pyreadstat's own conversion fails a whole file for one date out of range."""
    seconds = next((unit for start, unit in _DATE_STYLES[maker] if re.match(start, style)), None)
    if seconds is None or values.dtype != float:
        return values
    whole = np.nan_to_num(values * seconds).clip(-1e12, 1e12).round().astype(np.int64)
    moments = np.datetime64(_ORIGINS[maker], "s") + whole.astype("timedelta64[s]")
    return np.where(np.isnan(values), np.datetime64("NaT", "s"), moments)
