"""What `predimp compare`, `screen`, `plan` and `simulate` do. Each yields blocks of text."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import predimp_core as predimp
from predimp_core import PredimpError, Result, Settings, report
from predimp_core.analysis.adequacy import adequacy_sentences
from predimp_core.analysis.cut_off import cut_off, split_markers
from predimp_core.analysis.patient_risks import patient_risks
from predimp_core.analysis.planning.guesses import Guesses
from predimp_core.analysis.settings_file import load_settings, save_settings
from predimp_core.analysis.side_by_side import side_by_side
from predimp_core.analysis.two_stage import has_a_band
from predimp_core.command import text
from predimp_core.command.flags import as_mapping, flag, given_settings
from predimp_core.files.refusals import refusal
from predimp_core.report import choice_tables, downloads, group_tables, main_tables, tables
from predimp_core.resampling.cluster import Cluster
from predimp_core.text.rounding import percent

BRIEF_TABLES = (
    "flow",
    "indices",
    "performance",
    "tests",
    "classification",
    "two_stage",
    "subgroups",
    "coefficients",
)
_PRINTED_APART = ("wins", "side_by_side", "cut_off")

_Answers = dict[str, tuple[Any, str]]
"""Further answers by their keys in the JSON, each as JSON values and as text."""

_FILES: dict[str, Callable[[Result, Path], bytes]] = {
    "report": lambda result, path: downloads.report_file(
        report.build_report(result), downloads.report_suffix(path)
    ),
    "risks": lambda result, path: report.csv_bytes(patient_risks(result)),
    "save_settings": lambda result, path: save_settings(result).encode(),
    "archive": lambda result, path: report.archive(result),
}


def compare(arguments: Namespace) -> Iterator[str]:
    """A further answer or a file that fails costs nothing else, and is reported last."""
    outputs = {name: path for name in _FILES if (path := getattr(arguments, name))}
    _check_outputs(arguments, outputs)
    extras: _Answers = {}
    failures: list[PredimpError] = []
    with _running(arguments) as how:
        result = predimp.compare(arguments.file, **_analysis(arguments), **how)
        for name, answer in _EXTRAS.items():
            if (asked := getattr(arguments, name)) is not None and asked is not False:
                with _noting_failure(name, failures):
                    extras |= answer(result, asked, how)
        if split_markers(result):
            with _noting_failure("split", failures):
                extras |= _cut_off(result)
        if has_a_band(result):
            with _noting_failure("test_between", failures):
                extras["two_stage"] = predimp.two_stage(result).to_dict(), ""
    # Files come first: a reader such as `head` may close the output early.
    for name, path in outputs.items():
        with _noting_failure(name, failures):
            downloads.write_file(path, _FILES[name](result, path))
    if arguments.json:
        yield _json(result.to_dict() | {key: value for key, (value, _) in extras.items()})
    else:
        yield from _result_text(result, arguments.full)
        yield from (shown for _, shown in extras.values() if shown)
    if failures:
        remedies = [remedy for each in failures for remedy in each.remedies]
        raise PredimpError("\n".join(map(str, failures)), remedies)


def screen(arguments: Namespace) -> Iterator[str]:
    with _running(arguments) as how:
        found = predimp.screen(arguments.file, **_analysis(arguments), **how)
    if arguments.json:
        yield _json(found.to_dict())
    else:
        yield from [text.conclusion_text(found.answer)] if found.answer else []
        yield text.table_text(group_tables.screening_table(found))


def plan(arguments: Namespace) -> Iterator[str]:
    guesses = {name: getattr(arguments, f"guess_{name}") for name in Guesses.model_fields}
    pilot = None
    if arguments.file is not None:
        with _running(arguments) as how:
            pilot = predimp.compare(arguments.file, **_analysis(arguments), **how)
    elif any(value is not None for value in _analysis(arguments).values()):
        raise PredimpError("These settings describe a pilot study, so name its file too.")
    found = predimp.plan(
        pilot, power=arguments.power, smallest_gain=arguments.smallest_gain, **guesses
    )
    yield from [_json(found.to_dict())] if arguments.json else text.plan_text(found)


def simulate(arguments: Namespace) -> Iterator[str]:
    names = ("n", "datasets", "seed", "slopes", "event_rate", "variance")
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    with _running(arguments) as how:
        found = predimp.simulate(arguments.scenario, **given, **how)
    yield from [_json(found.to_dict())] if arguments.json else text.simulation_text(found)


def _analysis(arguments: Namespace) -> dict[str, Any]:
    saved: Settings | None = None
    if arguments.settings:
        try:
            content = arguments.settings.read_bytes()
        except OSError as error:
            raise PredimpError(f"{arguments.settings} cannot be read: {error.strerror}.") from None
        saved = load_settings(content, with_validation=arguments.validation is not None)
    return given_settings(arguments) | {"settings": saved, "validation": arguments.validation}


def _result_text(result: Result, full: bool) -> Iterator[str]:
    yield from text.answer(result)
    if choice_tables.has_wins(result):
        yield text.table_text(choice_tables.wins_table(result))
    for exhibit in report.exhibits(result):
        wanted = exhibit.section != "checks" if full else exhibit.key in BRIEF_TABLES
        if exhibit.kind == "table" and wanted and exhibit.key not in _PRINTED_APART:
            yield text.table_text(report.table(result, exhibit.key))
    if full and result.models:
        yield from (f"The {role} model\n{predimp.equation(result, role)}" for role in result.models)
    yield from map(text.paragraph, adequacy_sentences(result).values())
    yield from text.notes(result)


def _attack(result: Result, epsilon: float, _how: dict[str, Any]) -> _Answers:
    attack = result.attack(epsilon)
    shown = text.table_text(tables.attack_table(attack))
    return {"attack": (attack.to_dict(), f"{shown}\n{text.paragraph(attack.caption)}")}


def _robustness(result: Result, _: bool, how: dict[str, Any]) -> _Answers:
    checks = predimp.robustness(result, **how)
    return {
        "robustness": (checks.to_dict(), text.table_text(main_tables.robustness_table(checks))),
        "how_much": (predimp.how_much(result).to_dict(), ""),
    }


def _other_methods(result: Result, _: bool, how: dict[str, Any]) -> _Answers:
    methods = predimp.compare_methods(result, **how)
    return {"methods": (methods.to_dict(), text.table_text(group_tables.methods_table(methods)))}


def _side_by_side(result: Result, horizons: list[float], how: dict[str, Any]) -> _Answers:
    found = side_by_side(result, horizons, **how)
    shown = text.table_text(choice_tables.side_by_side_table(result, found))
    return {"side_by_side": (found.to_dict(), shown)}


def _cut_off(result: Result) -> _Answers:
    shown = text.table_text(choice_tables.cut_off_table(result))
    return {"cut_off": (cut_off(result).to_dict(), shown)}


def _patient(result: Result, values: list[str], _how: dict[str, Any]) -> _Answers:
    risks = predimp.predict_patient(result, as_mapping(values))
    lines = [
        f"The patient's risk of {label}: {percent(risks.old[label])} by the old model, "
        f"{percent(risks.new[label])} by the new."
        for label in risks.new
    ]
    return {"patient": (risks.to_dict(), "\n".join([*lines, *risks.cautions]))}


_EXTRAS: dict[str, Callable[[Result, Any, dict[str, Any]], _Answers]] = {
    "attack": _attack,
    "robustness": _robustness,
    "other_methods": _other_methods,
    "side_by_side": _side_by_side,
    "patient": _patient,
}


@contextmanager
def _noting_failure(name: str, failures: list[PredimpError]) -> Iterator[None]:
    try:
        yield
    except PredimpError as error:
        failures.append(PredimpError(f"{flag(name)}: {error}", error.remedies))


def _check_outputs(arguments: Namespace, outputs: dict[str, Path]) -> None:
    """Refuse before the work, and never write over an input."""
    inputs = {
        "your data": arguments.file,
        "the validation data": arguments.validation,
        "the settings being read": arguments.settings,
    }
    if arguments.report:
        downloads.report_suffix(arguments.report)
    for path in outputs.values():
        try:
            if not path.parent.is_dir():
                raise PredimpError(f"{path} cannot be written: there is no folder {path.parent}.")
            if not path.exists():
                continue
            _check_not_an_input(path, inputs)
            if path.is_file():
                path.open("ab").close()  # it may be read-only, or open in Word
        except OSError as error:
            raise PredimpError(f"{path} cannot be written: {refusal(error, path)}") from None
    if len(set(map(os.path.realpath, outputs.values()))) < len(outputs):
        raise PredimpError("Two outputs have the same name. Give each its own.")


def _check_not_an_input(path: Path, inputs: dict[str, Path | None]) -> None:
    for what, source in inputs.items():
        with suppress(OSError):  # an input that cannot be found is named when it is read
            if source and path.samefile(source):
                raise PredimpError(f"{path} holds {what}. Choose another name for the output.")


@contextmanager
def _running(arguments: Namespace) -> Iterator[dict[str, Any]]:
    """Where the work runs, and its progress if somebody is watching."""

    def show(share: float) -> None:
        print(f"\r{share:4.0%}", end="", file=sys.stderr, flush=True)

    watched = sys.stderr.isatty()
    try:
        with Cluster(arguments.scheduler) if arguments.scheduler else nullcontext() as executor:
            yield {"executor": executor, "progress": show if watched else None}
    finally:
        print("\r    \r" if watched else "", end="", file=sys.stderr)


def _json(values: dict[str, Any]) -> str:
    return json.dumps(values, indent=2, allow_nan=False)
