"""`python3 start.py bundle`."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from bundling.build import build
from bundling.packages import BundleError, refresh_locks
from bundling.systems import ROOT, SYSTEMS


def main(words: list[str]) -> None:
    parser = ArgumentParser("start.py bundle", description="Build a zip with its own Python.")
    parser.add_argument("what", choices=[*SYSTEMS, "lock"], help="lock pins the newest packages")
    what = parser.parse_args(words).what
    try:
        with TemporaryDirectory() as scratch:
            if what == "lock":
                refresh_locks(Path(scratch))
            else:
                print(build(SYSTEMS[what], Path(scratch), ROOT / "dist"))
    except BundleError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(sys.argv[1:])
