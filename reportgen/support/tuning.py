"""How a process uses its memory and its cores."""

import ctypes
import gc
import os
import signal
from contextlib import suppress

# glibc's M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX.
_MALLOC = {-1: 128 << 20, -3: 32 << 20, -8: 1}
_PR_SET_PDEATHSIG = 1

_is_own = False


def _glibc(function: str, *arguments: int) -> None:
    with suppress(OSError, AttributeError, TypeError):
        getattr(ctypes.CDLL(None), function)(*arguments)


def tune_process() -> None:
    """Only for a process that is reportgen's own."""
    global _is_own
    _is_own = True
    # Imports make many objects and no garbage, and the analysis uses one BLAS thread anyway.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A freed column then serves the next, on any thread, and is not handed back only to be faulted in again.
    for setting in _MALLOC.items():
        _glibc("mallopt", *setting)


def is_own_process() -> bool:
    return _is_own


def end_with_parent(parent: int) -> None:
    """For a forked copy on Linux. Ctrl-C is the parent's to answer."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _glibc("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def release_memory() -> None:
    """Between stages, whose arrays are of other sizes and come from other allocators."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()
    _glibc("malloc_trim", 0)
