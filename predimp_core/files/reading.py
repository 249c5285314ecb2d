"""The one reader behind the page, the command and the API."""

import re
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import pandas as pd

from predimp_core.data.options import ReadOptions
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError
from predimp_core.files.delimited import read_delimited
from predimp_core.files.frames import read_frame
from predimp_core.files.refusals import refusal
from predimp_core.files.statistical import read_statistical, statistical_format
from predimp_core.files.workbooks import read_workbook
from predimp_core.limits import MAX_FILE_BYTES, check_bytes
from predimp_core.text.phrases import quoted


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes = field(repr=False)


Source = pd.DataFrame | str | PathLike | Upload | Table
_AUTOMATIC = ReadOptions()
_NOT_A_TABLE = re.compile(
    rb"%PDF-|\x89PNG|\xff\xd8\xff|\x1f\x8b|PAR1\x15|\{\\rtf"
    rb"|(?:\xef\xbb\xbf)?\s*(?i:<!doctype|<html|<\?xml|<table)"
)
_UNREAD_FORMATS = (
    (re.compile(rb"(?s).{400,456}SPSSPORT"), "an SPSS portable file. Save it as .sav or CSV"),
    (re.compile(rb"(?s).{8}ENCRYPTEDSAV"), "protected by a password. Save a copy without one"),
    (
        re.compile(rb"\*\*COMPRESSED\*\*|LIB CONTROL "),
        "a SAS CPORT file. Save it as .sas7bdat or CSV",
    ),
)
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(source: Source, options: ReadOptions = _AUTOMATIC) -> Table:
    """Read a file by its content, whatever its extension. A Table passes through unchanged."""
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        return read_frame(source, options)
    if isinstance(source, str | PathLike):
        source = _load(Path(source))
    if not isinstance(source, Upload):
        kind = type(source).__name__
        raise PredimpError(f"The data must be a pandas DataFrame or a file's path, not {kind}.")
    name, content = source.name, source.content
    check_bytes(f"The file {name}", len(content))
    if content.startswith(_WORKBOOK_STARTS):
        return read_workbook(name, content, options)
    if found := statistical_format(content):
        return read_statistical(name, content, options, *found)
    for signature, advice in _UNREAD_FORMATS:
        if signature.match(content[:600].translate(None, b"\r\n")):
            raise PredimpError(f"The file {name} cannot be read: it is {advice}.")
    if _NOT_A_TABLE.match(content):
        raise PredimpError(
            f"The file {name} cannot be read: it is a document, picture, web page or compressed "
            "file rather than a table. Open the data in a spreadsheet and save it as .xlsx or CSV."
        )
    return read_delimited(name, content, options)


def _load(path: Path) -> Upload:
    try:
        check_bytes(f"The file {path.name}", path.stat().st_size)
        with path.open("rb") as file:
            # A pipe has no size to check beforehand.
            content = file.read() if path.is_file() else file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise PredimpError(f"The file {path} cannot be read: {refusal(error, path)}") from None
    except ValueError:
        raise PredimpError(f"{quoted(str(path))} cannot be a file's name.") from None
    return Upload(path.name, content)
