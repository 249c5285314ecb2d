"""SPSS, Stata and SAS files, with their value labels and declared missing values."""

import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

from predimp_core.data.options import ReadOptions
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError
from predimp_core.files.frames import read_frame
from predimp_core.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, check_shape

# How each kind of file begins, its maker, and pyreadstat's function for it.
_FORMATS = (
    (re.compile(rb"\$FL[23]"), "SPSS", "read_sav"),
    (re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01"), "Stata", "read_dta"),
    (re.compile(rb"\x00{12}\xc2\xea\x81\x60"), "SAS", "read_sas7bdat"),
    (re.compile(rb"HEADER RECORD\*{7}LIB"), "SAS", "read_xport"),
)
_BATCH_CELLS = 5_000_000


def statistical_format(content: bytes) -> tuple[str, str] | None:
    return next(((maker, read) for start, maker, read in _FORMATS if start.match(content)), None)


def read_statistical(
    name: str, content: bytes, options: ReadOptions, maker: str, function: str
) -> Table:
    script = Path(__file__).with_name("statistical_process.py")
    sizes = map(str, (MAX_ROWS, MAX_COLUMNS, MAX_CELLS, _BATCH_CELLS))
    finished = subprocess.run(
        [sys.executable, "-P", script, function, options.encoding or "", *sizes],
        input=content,
        capture_output=True,
        check=False,
    )
    if finished.returncode:
        raise PredimpError(
            f"The file {name} cannot be read as {maker} data. It may be damaged, only partly "
            "copied, or in an encoding that you need to name. Save it again, or export it as CSV."
        )
    (rows, width), columns, value_labels, descriptions = pickle.loads(finished.stdout)
    check_shape(f"The file {name}", rows, width)
    return replace(
        read_frame(pd.DataFrame(columns, copy=False), options, name, value_labels),
        assumed=ReadOptions(encoding=options.encoding, decimal=options.decimal),
        descriptions={column: text for column, text in descriptions.items() if text},
    )
