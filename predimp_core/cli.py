"""The `predimp` command."""

import io
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

from predimp_core.analysis.magnitude import SMALL
from predimp_core.analysis.planning.guesses import Guesses
from predimp_core.analysis.planning.plan import POWER
from predimp_core.command import analyses
from predimp_core.command.flags import add_setting_flags, flag, remedy_lines
from predimp_core.command.launch import LOOPBACK, serve
from predimp_core.command.text import harmless
from predimp_core.errors import PredimpError


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        arguments = _parser().parse_args(words)
        for number, block in enumerate(arguments.run(arguments)):
            _print(("\n" if number else "") + harmless(block))
    except PredimpError as error:
        print(harmless("\n".join([str(error), *remedy_lines(error.remedies)])), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _print(block: str) -> None:
    try:
        print(block, flush=True)
    except OSError as error:
        sys.stdout = io.StringIO()  # nothing more can be written there, now or at exit
        if not isinstance(error, BrokenPipeError):  # a reader such as `head` may leave early
            raise PredimpError(f"The output cannot be written: {error.strerror}.") from None


def _dashboard(arguments: Namespace) -> Iterator[str]:
    serve(arguments.host, arguments.port, not arguments.no_browser, arguments.allow_host)
    return iter(())


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="predimp",
        description="Does a new marker really improve prediction? "
        "With no command, opens the dashboard.",
    )
    parser.set_defaults(run=_dashboard)
    add = parser.add_argument
    add("--version", action="version", version=f"predimp {version('predimp')}")
    add("--port", type=int, help="the dashboard's port; 8501 or the next free one by default")
    add("--host", default=LOOPBACK, help="the address to listen on; this machine alone by default")
    add("--no-browser", action="store_true", help="do not open a browser")
    add(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="a further name by which visitors reach the dashboard, such as a proxy's",
    )

    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for run, summary, add_arguments in (
        (analyses.compare, "compare an old and a new model", _compare_arguments),
        (analyses.screen, "add each of several markers to one old model", _screen_arguments),
        (analyses.plan, "find the patients needed to show a gain", _plan_arguments),
        (analyses.simulate, "run the published simulation study", _simulate_arguments),
    ):
        command = commands.add_parser(run.__name__, help=summary, description=summary.capitalize())
        command.set_defaults(run=run)
        command.add_argument("--json", action="store_true", help="print JSON, at full precision")
        command.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
        add_arguments(command)
    return parser


def _data_arguments(command: ArgumentParser, files: str | None = None) -> None:
    add = command.add_argument
    add("file", type=Path, nargs=files, help="a CSV, Excel, SPSS, Stata or SAS file")
    add("--validation", type=Path, metavar="FILE", help="a second file to score the models on")
    add("--settings", type=Path, metavar="FILE", help="saved settings, which flags override")


def _compare_arguments(command: ArgumentParser) -> None:
    _data_arguments(command)
    add = command.add_argument_group("output").add_argument
    add("--full", action="store_true", help="print every table, and both equations")
    add("--attack", type=float, metavar="EPSILON", help="set a fake marker beside the real one")
    add("--robustness", action="store_true", help="check the verdict under other choices")
    add("--other-methods", action="store_true", help="repeat under the other fitting methods")
    add(
        "--side-by-side",
        nargs="*",
        type=float,
        metavar="HORIZON",
        help="set the candidates in one table, also at any further horizons",
    )
    add("--patient", nargs="+", metavar="COLUMN=VALUE", help="give one new patient's two risks")
    add("--report", type=Path, metavar="OUT", help="write the report, as .html or .docx")
    add("--risks", type=Path, metavar="OUT.csv", help="write each patient's two risks")
    add("--archive", type=Path, metavar="OUT.zip", help="write every report, figure and table")
    add("--save-settings", type=Path, metavar="OUT.json", help="write a settings file")
    add_setting_flags(command)


def _screen_arguments(command: ArgumentParser) -> None:
    _data_arguments(command)
    add_setting_flags(command, without=("new", "new_risk", "subgroup"))


def _plan_arguments(command: ArgumentParser) -> None:
    command.add_argument("--power", type=float, default=POWER, help="the chance of showing it")
    command.add_argument(
        "--smallest-gain", type=float, default=SMALL, help="the least fall in error that matters"
    )
    guesses = command.add_argument_group("guesses, in place of a pilot study's file")
    for name, field in Guesses.model_fields.items():
        guesses.add_argument(flag(name), dest=f"guess_{name}", help=field.description, metavar="X")
    _data_arguments(command, "?")
    add_setting_flags(command)


def _simulate_arguments(command: ArgumentParser) -> None:
    add = command.add_argument
    add("scenario", help="A, A_prime or B; the defaults are the published settings")
    add("--n", type=int, help="patients in each data set")
    add("--datasets", type=int, help="the number of data sets")
    add("--seed", type=int, help="the seed that they are drawn from")
    add("--slopes", type=float, nargs="+", help="the true log odds ratios: three, or one for all")
    add("--event-rate", type=float, help="the share of events in the population")
    add("--variance", type=float, help="the variance of each covariate")
