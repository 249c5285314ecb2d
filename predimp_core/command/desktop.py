"""What a double-click runs in a bundle: start this user's dashboard, or show the running one.

    python -m predimp_core.command.desktop FOLDER

FOLDER is the user's own. A dashboard holds a lock there for as long as it lives, and the system
lifts the lock however it ends. So no port is ever tried to see whose program answers on it.
"""

import sys
import time
import webbrowser
from importlib.metadata import version
from pathlib import Path, PurePath
from typing import BinaryIO

from predimp_core.files.refusals import LONGEST_WINDOWS_PATH

LONGEST_INNER_PATH = 125


def main(folder: Path) -> None:
    if sys.platform == "win32":
        check_depth(Path(sys.prefix).parent)
    folder /= version("predimp")
    folder.mkdir(parents=True, exist_ok=True)
    address = folder / "address.txt"
    print("Starting predimp. The first time can take a few minutes.", flush=True)
    with (folder / "starting").open("ab") as starting, (folder / "running").open("ab") as running:
        # A dashboard keeps this lock until its address is written, so no stale one is ever read.
        while not _lock(starting):
            time.sleep(0.2)
        if not _lock(running):
            starting.close()
            _browse(address.read_text("utf-8"))
            return

        def announce(url: str) -> None:
            address.write_text(url, "utf-8")
            starting.close()
            print(f"\npredimp is running at {url}\nKeep this window open while you work.")
            print("To stop predimp, close this window.\n", flush=True)
            webbrowser.open(url)

        from predimp_core.command.launch import serve_privately  # slow, and so after the message

        serve_privately(announce)


def check_depth(bundle: PurePath) -> None:
    room = LONGEST_WINDOWS_PATH - LONGEST_INNER_PATH - 1
    if len(str(bundle)) > room:
        sys.exit(
            f"This folder's path has {len(str(bundle))} characters, and Windows leaves room for "
            f"{room}. Unzip predimp again somewhere with a shorter path, such as Downloads."
        )


def _browse(url: str) -> None:
    if not webbrowser.open(url):
        sys.exit(f"No browser could be opened. predimp is still running at {url}")


def _lock(file: BinaryIO) -> bool:
    """False if another process holds it. Closing the file lifts it."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


if __name__ == "__main__":
    main(Path(sys.argv[1]))
