"""How a process uses its memory and its cores."""

import ctypes
import gc
import os
from contextlib import suppress

# glibc's M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX.
_MALLOC = {-1: 128 << 20, -3: 32 << 20, -8: 1}


def _glibc(function: str, *arguments: int) -> None:
    with suppress(OSError, AttributeError, TypeError):
        getattr(ctypes.CDLL(None), function)(*arguments)


def tune_process() -> None:
    """Only for a process that is reportgen's own."""
    # Imports make many objects and no garbage, and the analysis uses one BLAS thread anyway.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A freed column then serves the next, on any thread, and is not handed back only to be faulted in again.
    for setting in _MALLOC.items():
        _glibc("mallopt", *setting)


def release_memory() -> None:
    """Between stages, whose arrays are of other sizes and come from other allocators."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()
    _glibc("malloc_trim", 0)
