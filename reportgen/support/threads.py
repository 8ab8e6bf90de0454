"""Share array work among the cores. NumPy and Arrow let go of the interpreter while they compute."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# On fewer rows, threads would only queue for the interpreter.
ROWS_FOR_THREADS = 50_000
# Each thread holds working copies of whole columns.
MOST_THREADS = 4
OWN_THREAD = "reportgen"
"""The name of those that outlast a step, and hold no lock that a copy of the process could need."""


class _Turns:
    """A re-entrant lock that is free in a forked child, where its holder does not exist."""

    def __init__(self) -> None:
        self.renew()

    def renew(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        with suppress(RuntimeError):  # Renewed since it was taken.
            self._lock.release()


# matplotlib, WeasyPrint, warning filters and the BLAS limit are global, so runs and renderings take turns.
ONE_AT_A_TIME = _Turns()
# A fork waits for this. Its child would inherit a half-imported module, or a half-started process, for ever.
NO_FORK = threading.RLock()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=ONE_AT_A_TIME.renew)
    os.register_at_fork(before=NO_FORK.acquire, after_in_parent=NO_FORK.release, after_in_child=NO_FORK.release)


def awaited(future: Future[Outcome]) -> Outcome:
    """In short waits: once polars is imported, Ctrl-C does not end a wait that has no limit."""
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()


def cores() -> int:
    """Those that this process may use, by its affinity and its container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def _limit_lightgbm(undoing: ExitStack) -> None:
    """Its estimators ask OpenMP for every core by number, which overrides OpenMP's limit."""
    if "lightgbm" in sys.modules:
        # A library that is loaded already is found by its bare name.
        with suppress(OSError, AttributeError):
            library, before = ctypes.CDLL("lib_lightgbm.so"), ctypes.c_int()
            library.LGBM_GetMaxThreads(ctypes.byref(before))
            undoing.callback(library.LGBM_SetMaxThreads, before)
            library.LGBM_SetMaxThreads(1)


@contextmanager
def limited_threads() -> Iterator[None]:
    """Hold the loaded BLAS and OpenMP to one thread. OpenMP's spin for each other, and crawl on a busy machine.

    OMP_NUM_THREADS would not do: Arrow obeys it too, and a library that has read it keeps it.
    """
    from threadpoolctl import threadpool_limits

    with ExitStack() as undoing:
        undoing.enter_context(threadpool_limits(1))
        _limit_lightgbm(undoing)
        yield


def on_threads(function: Callable[[Item], Outcome], items: Iterable[Item], rows: int) -> list[Outcome]:
    if rows < ROWS_FOR_THREADS:
        return list(map(function, items))
    from threadpoolctl import ThreadpoolController

    openmp = ThreadpoolController().select(user_api="openmp")

    def limited(item: Item) -> Outcome:
        # Each thread has an OpenMP limit of its own.
        with openmp.limit(limits=1):
            return function(item)

    with ThreadPoolExecutor(min(cores(), MOST_THREADS)) as pool:
        return list(pool.map(limited, items))
