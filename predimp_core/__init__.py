"""Does a new marker really improve prediction?

The names in api.py load on first use, so that the command can be interrupted while they do.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from predimp_core.api import *  # noqa: F403
else:

    def __getattr__(name):
        if find_spec(f"{__name__}.{name}"):
            return import_module(f"{__name__}.{name}")
        return getattr(import_module(f"{__name__}.api"), name)

    def __dir__():
        return __getattr__("__all__")
