"""Why the system refused a file."""

import os
from os import PathLike


def refusal(error: OSError, path: str | PathLike[str]) -> str:
    """The system's reason, as the end of a sentence.

    Windows says only "Permission denied" of a file that another program holds open.
    """
    reason = f"{error.strerror}."
    if isinstance(error, PermissionError) and os.path.isfile(path):  # noqa: PTH113 (never raises)
        return f"{reason} If it is open in Word, Excel or another program, close it and try again."
    return reason
