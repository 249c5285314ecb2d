"""Set predimp up in .venv, then run it. It needs only Python 3.11 or later.

python start.py [predimp's arguments]    opens the dashboard
python start.py test [pytest's]          runs the tests
python start.py develop                  only installs the tools for tests, ruff and mypy
python start.py bundle windows|macos     builds a zip with its own Python, in dist/
python start.py bundle lock              pins the newest packages for those zips
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TOOLS = ".[test,lint]"


def install(target: str) -> None:
    """Does nothing, and so needs no network, while the requirements stay as they were."""
    needs = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.txt"))
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(needs + target.encode()).hexdigest()[:16]}"
    if not stamp.exists():
        print("Setting up in .venv. The first time takes a few minutes.", file=sys.stderr)
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        # Most of it is never imported, so compiling waits, if Python may keep what it compiles.
        compiling = "--compile" if sys.dont_write_bytecode else "--no-compile"
        pip = [str(PYTHON), "-m", "pip", "install", "--quiet", compiling]
        if subprocess.call([*pip, "-e", target], cwd=ROOT):
            sys.exit("The installation failed; see pip's message above.")
        stamp.touch()


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("predimp needs Python 3.11 or later.")
    if arguments == ["develop"]:
        install(TOOLS)
        return 0
    if arguments[:1] == ["test"]:
        install(TOOLS)
        # The browser tests are long and often wait, so they start first, beside a spare worker.
        workers = ["-n", "3", "--dist", "loadfile", "--no-loadscope-reorder"]
        return subprocess.call([PYTHON, "-m", "pytest", *workers, *arguments[1:]], cwd=ROOT)
    if arguments[:1] == ["bundle"]:
        install(".[bundle]")
        return subprocess.call([PYTHON, "-m", "bundling", *arguments[1:]], cwd=ROOT)
    install(".")
    command = [str(PYTHON), "-m", "predimp_core", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)  # so that a signal to this process reaches the server
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
