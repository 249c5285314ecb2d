"""Hand the memory of finished work back to the system; allocators otherwise keep it for later."""

import ctypes
import gc
import platform
from functools import cache

import pyarrow

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


@cache
def use_one_heap() -> None:
    """Heaps that belong to threads, glibc's and Arrow's, cannot be emptied from another thread.

    It works best before any thread has started.
    """
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def release_memory() -> None:
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)
