"""Why the system refused a file."""

import os
import sys
from os import PathLike
from pathlib import Path

LONGEST_WINDOWS_PATH = 259


def refusal(error: OSError, path: str | PathLike[str]) -> str:
    """The system's reason, as the end of a sentence.

    Windows says only "Permission denied" of a file that another program holds open, and "No such
    file" of a path that is too long.
    """
    reason = f"{error.strerror}."
    if isinstance(error, PermissionError) and os.path.isfile(path):  # noqa: PTH113 (never raises)
        return f"{reason} If it is open in Word, Excel or another program, close it and try again."
    if sys.platform == "win32" and len(str(Path(path).absolute())) > LONGEST_WINDOWS_PATH:
        return f"{reason} Its path may be too long for Windows."
    return reason
