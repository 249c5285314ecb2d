"""Files to take away: the report, figures, tables, coordinates, risks and settings."""

import re
from collections.abc import Iterator
from io import BytesIO
from os import PathLike, fsync
from pathlib import Path
from shutil import copymode
from uuid import uuid4
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd

from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.analysis.settings_file import python_lines, save_settings
from predimp_core.comparison.result import Result
from predimp_core.errors import PredimpError
from predimp_core.figures.chart import Chart
from predimp_core.files.refusals import refusal
from predimp_core.report.blocks import Numbered
from predimp_core.report.document import Report, build_report
from predimp_core.report.table import TextTable
from predimp_core.resampling.tasks import Progress, stage

MEDIA_TYPES = {
    "html": "text/html",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "svg": "image/svg+xml",
    "png": "image/png",
    "csv": "text/csv",
    "json": "application/json",
    "py": "text/x-python",
    "zip": "application/zip",
}
_NUMBER = re.compile(r"[-+−]?(?:\d+\.?\d*|\.\d+)(?:e[-+−]?\d+)?", re.ASCII | re.IGNORECASE)
_FORMULA = re.compile(r"\s*[-+=@＝＋－＠]|[\t\r]")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """Without the index. Text that a spreadsheet would run as a formula gets a leading '.

    The byte-order mark makes Excel read it as UTF-8.
    """
    safe = frame.set_axis([_harmless(str(name)) for name in frame.columns], axis=1)
    for position, kind in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            codes, values = pd.factorize(frame.iloc[:, position].astype(str))
            cells = pd.Index([*map(_harmless, values), ""])
            safe.isetitem(position, cells.take(codes).to_numpy())
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def exhibit_file(content: Chart | TextTable, suffix: str) -> bytes:
    """A table as "csv"; a figure as "svg", "png", or its coordinates as "csv"."""
    if suffix not in exhibit_suffixes(content):
        raise PredimpError(f'"{content.title}" cannot be saved as {suffix}.')
    if isinstance(content, Chart) and suffix != "csv":
        return content.svg() if suffix == "svg" else content.png()
    return csv_bytes(content.to_frame())


def exhibit_suffixes(content: Chart | TextTable) -> tuple[str, ...]:
    return ("svg", "png", "csv") if isinstance(content, Chart) else ("csv",)


def report_suffix(path: str | PathLike[str]) -> str:
    """Either "html" or "docx"; any other kind of file is refused."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in ("html", "docx"):
        raise PredimpError(f"A report's name must end in .html or .docx, unlike {Path(path).name}.")
    return suffix


def report_file(report: Report, suffix: str) -> bytes:
    return report.docx() if suffix == "docx" else report.html().encode()


def write_report(result: Result, path: str | PathLike[str]) -> None:
    """As HTML or Word, by the path's suffix."""
    suffix = report_suffix(path)
    write_file(path, report_file(build_report(result), suffix))


def write_file(path: str | PathLike[str], content: bytes) -> None:
    """Whole or not at all: a failure leaves an earlier file as it was."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(content)  # a pipe or a device, which cannot be replaced
        else:
            _replace(Path(path).resolve(), content)
    except (OSError, ValueError) as error:
        reason = refusal(error, path) if isinstance(error, OSError) else f"{error}."
        raise PredimpError(f"{path} cannot be written: {reason}") from None


def _replace(target: Path, content: bytes) -> None:
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                target.open("ab").close()  # a file that is read-only must stay as it is
                copymode(target, draft)
            file.write(content)
            file.flush()
            fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def archive(result: Result, progress: Progress | None = None) -> bytes:
    """A ZIP of both reports and every figure and table. It holds each patient's risks too."""
    out = BytesIO()
    with ZipFile(out, "w", ZIP_DEFLATED) as zipped:
        for name, content in _files(result, progress):
            zipped.writestr(name, content)
    return out.getvalue()


def _files(result: Result, progress: Progress | None) -> Iterator[tuple[str, str | bytes]]:
    report = build_report(result, stage(progress, 0, 0.2), whole=True)
    numbered = [block for block in report.blocks if isinstance(block, Numbered)]
    for done, block in enumerate(numbered):
        stage(progress, 0.2, 0.7)(done / len(numbered))
        kind, number = block.label.lower().split()
        for suffix in exhibit_suffixes(block.content):
            name = f"{kind}s/{number.zfill(2)}_{block.key}.{suffix}"
            yield name, exhibit_file(block.content, suffix)
    for done, suffix in enumerate(("html", "docx")):
        stage(progress, 0.7, 1)(done / 2)
        yield f"report.{suffix}", report_file(report, suffix)
    yield "indices.csv", csv_bytes(result.to_frame())
    for role, model in result.models.items():
        yield f"coefficients_{role}.csv", csv_bytes(model.to_frame())
    yield "patient_risks.csv", csv_bytes(patient_risks(result))
    yield "settings.json", save_settings(result)
    yield "analysis.py", python_lines(result)


def _harmless(text: str) -> str:
    if _NUMBER.fullmatch(text):
        return text.replace("−", "-")
    return f"'{text}" if _FORMULA.match(text) else text
