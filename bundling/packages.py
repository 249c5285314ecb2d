"""Pin and fetch Python, from conda-forge, and the libraries, from PyPI."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bundling.systems import HERE, OLDEST_MACOS, PYTHON, ROOT, SYSTEMS, System

LIBRARY_LOCK = HERE / "locks" / "libraries.txt"
_HEADING = "# Written by `python3 start.py bundle lock`.\n"
# Python asks for these, but predimp uses none. The libraries bring certificates and time zones.
_UNUSED = (
    *("pip", "tk", "libsqlite", "readline", "ncurses"),
    *("ca-certificates", "tzdata", "python_abi", "vc"),
)
_HOW_TO_GET = {
    "micromamba": "It is one file, from the mamba project: install it and put it on your PATH.",
    "uv": "`python3 start.py bundle` installs it.",
}
_MACOS = {"CONDA_OVERRIDE_OSX": OLDEST_MACOS, "MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
_WHEELS_ONLY = (f"--python-version={PYTHON}", "--only-binary=:all:")


class BundleError(Exception):
    """Stops the build with a message."""


def run(program: str, *arguments: str | Path) -> str:
    folders = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    if not (path := shutil.which(program, path=folders)):
        raise BundleError(f"Building a bundle needs {program}. {_HOW_TO_GET[program]}")
    finished = subprocess.run(
        [path, *arguments], env=os.environ | _MACOS, capture_output=True, encoding="utf-8"
    )
    if finished.returncode:
        raise BundleError(f"{program} failed:\n{finished.stdout}{finished.stderr}")
    return finished.stdout


def refresh_locks(scratch: Path) -> None:
    """Pin the newest versions that requirements.txt allows."""
    for system in SYSTEMS.values():
        plan = _conda(system, scratch / system.name, "--dry-run", "--json", f"python={PYTHON}")
        pins = map(_pin, _used(json.loads(plan)["actions"]["LINK"]))
        system.python_lock.write_text(_HEADING + "\n".join(pins) + "\n", "utf-8")
    (zones := scratch / "zones.txt").write_text("tzdata", "utf-8")
    style = ("--universal", "--generate-hashes", "--no-header", "--no-annotate")
    pinned = run("uv", "pip", "compile", ROOT / "requirements.txt", zones, *style, *_WHEELS_ONLY)
    LIBRARY_LOCK.write_text(_HEADING + pinned, "utf-8")


def fetch_python(system: System, scratch: Path) -> list[dict[str, Any]]:
    """Conda's record of each package, whose `extracted_package_dir` holds it as published.

    The installed copies are of no use: they have this machine's path written into them, which
    breaks their signatures on macOS.
    """
    pins = system.python_lock.read_text("utf-8").splitlines()[1:]
    _conda(system, scratch, "--no-deps", "--no-pyc", *(pin.split()[0] for pin in pins))
    records = _used(json.loads(path.read_bytes()) for path in scratch.glob("conda-meta/*.json"))
    if differing := set(pins) ^ set(map(_pin, records)):
        raise BundleError(f"The download differs from {system.python_lock}: {sorted(differing)}")
    return records


def install_libraries(system: System, site: Path, scratch: Path) -> None:
    """The locked libraries, and predimp as it stands in this checkout."""
    install = ["pip", "install", f"--target={site}", f"--python={sys.executable}", *_WHEELS_ONLY]
    install += [f"--python-platform={system.wheel_platform}", "--link-mode=copy"]
    run("uv", *install, "--require-hashes", "-r", LIBRARY_LOCK)
    run("uv", "build", "--wheel", f"--out-dir={scratch}", ROOT)
    # Without an index, this fails if the lock lacks something that requirements.txt asks for.
    run("uv", *install, "--no-index", f"--find-links={scratch}", "predimp")


def _conda(system: System, prefix: Path, *arguments: str) -> str:
    source = ("--override-channels", "--channel=conda-forge", "--platform", system.conda_platform)
    return run("micromamba", "create", "--yes", "--prefix", prefix, *source, *arguments)


def _used(records: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted((record for record in records if record["name"] not in _UNUSED), key=_pin)


def _pin(record: dict[str, Any]) -> str:
    return "{name}={version}={build} {sha256}".format(**record)
