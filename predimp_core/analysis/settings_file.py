"""Repeat an analysis: from a settings file, or from a few lines of Python."""

import json
from importlib.metadata import version
from typing import Any

from predimp_core.comparison.result import Result
from predimp_core.comparison.settings import Settings
from predimp_core.data.options import Names
from predimp_core.data.preparation import absent_columns
from predimp_core.data.table import Table
from predimp_core.errors import PredimpError
from predimp_core.files.frames import FRAME_NAME
from predimp_core.text.phrases import named

FORMAT = "predimp settings"
FORMAT_VERSION = 3
_FORMAT_1_DEFAULTS = {"shape": "linear", "incomplete": "exclude", "censoring": "independent"}
_ONCE_ADAPTIVE = 1000
MAX_SETTINGS_BYTES = 5_000_000
_DAMAGED = "Save the settings again from the analysis."


def save_settings(result: Result) -> str:
    """JSON text that holds no patient rows."""
    saved = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "predimp_version": version("predimp"),
        "validation_file": result.study.second_file is not None,
        "settings": _spelled_out(result.settings),
    }
    return json.dumps(saved, indent=2, ensure_ascii=False) + "\n"


def load_settings(
    content: str | bytes, table: Table | None = None, *, with_validation: bool = False
) -> Settings:
    """The settings in a file's content, checked against the columns of `table` if it is given.

    An analysis that was scored on a second file is refused unless `with_validation` says that
    the caller has one: without it the same settings would answer another question.
    """
    saved = _parsed(content)
    try:
        settings = Settings.of(_migrated(saved))
    except PredimpError as error:
        raise PredimpError(f"The settings file cannot be used. {error}") from None
    if table is not None and (absent := absent_columns(table, settings, _columns(settings))):
        raise PredimpError(
            f"These settings do not fit {table.name}, which has no column "
            f"{named(absent, last='or')}. Load the data that they were saved with."
        )
    if saved["validation_file"] and not with_validation:
        raise PredimpError(
            "These settings come from an analysis that was scored on a second, validation file. "
            "Supply that file as well."
        )
    return settings


def needs_validation_file(content: str | bytes) -> bool:
    return _parsed(content)["validation_file"]


def python_lines(result: Result) -> str:
    """A script that repeats the analysis, when run beside the data file."""
    study = result.study
    arguments = [_source(study.fitted.table, "data")]
    arguments += [f"{name}={value!r}" for name, value in _spelled_out(result.settings).items()]
    if study.second_file is not None:
        arguments.append(f"validation={_source(study.scored.table, 'validation_data')}")
    call = "".join(f"    {argument},\n" for argument in arguments)
    return (
        "from predimp_core import compare\n\n"
        f"result = compare(\n{call})\n"
        "print(result.conclusion.headline)\n"
        'print(result.to_frame()[["apparent", "estimate", "lower", "upper"]])\n'
    )


def _migrated(saved: dict[str, Any]) -> dict[str, Any]:
    """The settings that fit the same models to the same patients as when they were saved."""
    settings = saved["settings"]
    if saved["format_version"] < 2:
        settings = _FORMAT_1_DEFAULTS | settings
    return _from_format_2(settings) if saved["format_version"] < 3 else settings


def _from_format_2(settings: dict[str, Any]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if settings.get("resamples") == _ONCE_ADAPTIVE:
        changes["resamples"] = "auto"
    if settings.get("horizon"):
        changes["fit_to"] = "all"
    if settings.get("join_rows"):
        changes["join_all"] = True
    if settings.get("incomplete") != "exclude":
        changes["limited_imputation"] = True
    return settings | changes


def _source(table: Table, variable: str) -> str:
    """A file's name; for a DataFrame, which has none, the variable that is to hold it."""
    return variable if table.name == FRAME_NAME else repr(table.name)


def _spelled_out(settings: Settings) -> dict[str, Any]:
    """The outcome and models first. Readers look for the seed, so it stays even at its default."""
    given = settings.given() | {"resamples": settings.resamples, "seed": settings.seed}
    return {
        name: given[name]
        for name in ("outcome", "event", "old", "new", "candidates")
        if name in given
    } | given


def _parsed(content: str | bytes) -> dict[str, Any]:
    foreign = PredimpError(
        "This is not a predimp settings file. Choose the .json file that was saved from a result."
    )
    if len(content) > MAX_SETTINGS_BYTES:
        raise foreign
    try:
        saved = json.loads(content.removeprefix("\ufeff") if isinstance(content, str) else content)
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise PredimpError(
            f"The settings file is damaged, or is another kind of file: it cannot be read{where}. "
            + _DAMAGED
        ) from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise foreign
    found = saved.get("format_version")
    if type(found) is int and found > FORMAT_VERSION:
        raise PredimpError(
            f"The settings file comes from a newer predimp: it has format {found}, and this "
            f"version reads up to format {FORMAT_VERSION}. Update predimp."
        )
    for name, kind in (("format_version", int), ("validation_file", bool), ("settings", dict)):
        if type(saved.get(name)) is not kind:
            raise PredimpError(
                f'The settings file is damaged: it has no valid "{name}". {_DAMAGED}'
            )
    return saved


def _columns(settings: Settings) -> list[str]:
    return settings.columns(*(part for part in Names if part is not Names.DESCRIBED))
