"""Hand the memory of finished work back to the system; allocators otherwise keep it for later."""

import ctypes
import gc
import platform
from functools import cache

import pyarrow

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


@cache
def use_one_heap() -> None:
    """Heaps that belong to threads, glibc's and Arrow's, cannot be emptied from another thread.

    It works best before any thread has started.
    """
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        # Between releases, the heap keeps room for all the threads' batches and reuses it.
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 2**25)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2**28)


def release_memory() -> None:
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)
