"""A flag for every setting, made from the setting's own type and description."""

import argparse
import re
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args, get_origin

from predimp_core.comparison.report_options import ReportOptions
from predimp_core.comparison.settings import Settings, with_remedy
from predimp_core.data.options import (
    WITH_A_VALUE,
    ColumnOptions,
    Options,
    PrepareOptions,
    ReadOptions,
    ValidationOptions,
)
from predimp_core.design.options import TermOptions
from predimp_core.errors import PredimpError, Remedy
from predimp_core.patients.options import SamplingOptions
from predimp_core.text.phrases import quoted

_GROUPS: dict[str, type[Options]] = {
    "how the study was sampled": SamplingOptions,
    "model terms": TermOptions,
    "describing the study in the report": ReportOptions,
    "preparing the data": PrepareOptions,
    "reading the validation data": ValidationOptions,
    "columns": ColumnOptions,
    "reading the file": ReadOptions,
}
_RENAMED = {"patient": "patient_id"}  # --patient gives a new patient's values
_UNESCAPED_EQUALS = re.compile(r"(?<=[^\\])=")


def add_setting_flags(parser: argparse.ArgumentParser, without: Sequence[str] = ()) -> None:
    groups = {title: parser.add_argument_group(title) for title in ("analysis", *_GROUPS)}
    for name, field in Settings.model_fields.items():
        title = next((t for t, kind in _GROUPS.items() if name in kind.model_fields), "analysis")
        description = str(field.description).replace("%", "%%")
        if name not in without:
            groups[title].add_argument(flag(name), help=description, **_FORMS[_form(name)])


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {
        name: getattr(arguments, _RENAMED.get(name, name), None) for name in Settings.model_fields
    }
    return {
        name: as_mapping(value, _form(name)) if _form(name).startswith("map") else value
        for name, value in given.items()
        if value is not None
    }


def as_mapping(entries: Sequence[str], form: str = "map") -> dict[str, Any]:
    """From entries such as `stage=I`. A backslash keeps an equals sign inside a name."""
    mapping: dict[str, Any] = {}
    for entry in entries:
        parts = _UNESCAPED_EQUALS.split(entry, 2 if form == "map_of_maps" else 1)
        name, *rest = (part.replace("\\=", "=") for part in parts)
        value: Any = rest[0] if rest else None
        if form != "map" and len(rest) != 1 + (form == "map_of_maps"):
            raise PredimpError(f"Write {quoted(entry)} as {_FORMS[form]['metavar']}.")
        if form != "map":
            value = {value: rest[1]} if form == "map_of_maps" else [value]
        mapping = with_remedy(mapping, {name: value})
    return mapping


def remedy_lines(remedies: Sequence[Remedy]) -> Iterator[str]:
    for remedy in remedies:
        flags = [
            f"leave out {flag(name)}" if value is None else _typed(spelt(name, value))
            for name, value in remedy.changes.items()
        ]
        yield f"  {remedy.label}: {' '.join(flags)}"


def flag(name: str) -> str:
    return "--" + _RENAMED.get(name, name).replace("_", "-")


def spelt(name: str, value: Any) -> list[str]:
    """The words that give a setting this value."""
    return [flag(name), *([] if value is True else _words(value))]


def _typed(words: list[str]) -> str:
    """As this system's prompt takes them. Windows's knows no single quotes."""
    if sys.platform != "win32":
        return shlex.join(words)
    return " ".join(
        word if shlex.quote(word) == word else '"{}"'.format(word.replace('"', '""'))
        for word in words
    )


def _words(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        escaped = {key.replace("=", "\\="): item for key, item in value.items()}
        return [
            word
            for key, item in escaped.items()
            for word in ([key] if item is None else [f"{key}={each}" for each in _words(item)])
        ]
    if isinstance(value, list | tuple):
        return [word for item in value for word in _words(item)]
    return [str(value)]


def _form(name: str) -> str:
    annotation = Settings.model_fields[name].annotation
    arguments = get_args(annotation)
    inner = [get_origin(argument) for argument in arguments]
    if get_origin(annotation) is dict:
        return {dict: "map_of_maps", tuple: "map_of_lists"}.get(inner[1], "map")
    if get_origin(annotation) is tuple:
        return "pairs" if tuple in inner else "list"
    if tuple in inner:
        return "pair" if WITH_A_VALUE in Settings.model_fields[name].metadata else "span"
    return "switch" if annotation is bool else "value"


_MANY = {"nargs": "+", "action": "extend"}
_FORMS: dict[str, dict[str, Any]] = {
    "value": {},
    "switch": {"action": "store_true", "default": None},
    "list": {"nargs": "*", "action": "extend"},
    "pair": {"nargs": 2, "metavar": ("COLUMN", "VALUE")},
    "span": {"nargs": 2, "metavar": ("FROM", "TO")},
    "pairs": {"nargs": 2, "action": "append", "metavar": "COLUMN"},
    "map": _MANY | {"metavar": "COLUMN=VALUE"},
    "map_of_lists": _MANY | {"metavar": "COLUMN=VALUE"},
    "map_of_maps": _MANY | {"metavar": "COLUMN=FOUND=MEANT"},
}
