"""Give work that holds the interpreter to other cores, in copies of this process."""

import multiprocessing
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from reportgen.support.threads import MOST_THREADS, OWN_THREAD, cores
from reportgen.support.tuning import end_with_parent, is_own_process

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Shorter work would not repay the copy.
SECONDS_ALONE = 0.2

_is_allowed = ContextVar("is_allowed", default=False)


@contextmanager
def copies_allowed(allowed: bool) -> Iterator[None]:
    token = _is_allowed.set(allowed)
    try:
        yield
    finally:
        _is_allowed.reset(token)


def _may_fork() -> bool:
    """A copy would inherit the locks of the caller's threads. On macOS, system libraries forbid it."""
    if not _is_allowed.get() or sys.platform != "linux" or multiprocessing.current_process().daemon:
        return False
    others = (thread for thread in threading.enumerate() if thread is not threading.current_thread())
    return (is_own_process() or all(thread.name == OWN_THREAD for thread in others)) and cores() > 1


@contextmanager
def meanwhile(work: Callable[[], Outcome]) -> Iterator[Callable[[], Outcome]]:
    """Gives a function for the outcome. A copy starts on the work at once; without one, that function does it."""
    if not _may_fork():
        yield work
        return
    (receiving, sending), parent = multiprocessing.Pipe(duplex=False), os.getpid()

    def answer() -> None:
        end_with_parent(parent)
        # A fault is left for the parent to meet again, with its cause and its traceback.
        with suppress(Exception):
            sending.send(work())

    def outcome() -> Any:
        with suppress(EOFError, OSError):
            return receiving.recv()
        return work()

    with receiving, ExitStack() as ending:
        with sending, suppress(OSError), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            (copy := multiprocessing.get_context("fork").Process(target=answer)).start()
            ending.callback(copy.join)
            ending.callback(copy.kill)
        yield outcome


def on_cores(function: Callable[[Item], Outcome], items: Callable[[], Iterable[Item]]) -> list[Outcome]:
    """As `map`, for a function without side effects. Each call of `items` gives the same ones."""
    done, started, may_fork = list[Outcome](), time.monotonic(), _may_fork()
    with copies_allowed(False):
        for item in items():
            done.append(function(item))
            if may_fork and time.monotonic() - started > SECONDS_ALONE:
                break
        else:
            return done

    def share(first: int, step: int) -> list[Outcome]:
        with copies_allowed(False):
            return list(map(function, islice(items(), len(done) + first, None, step)))

    count = min(cores(), MOST_THREADS)
    with suppress(Exception), ExitStack() as copies:
        others = [copies.enter_context(meanwhile(partial(share, at, count))) for at in range(1, count)]
        shares = [share(0, count), *(outcome() for outcome in others)]
        return done + [shares[at % count][at // count] for at in range(sum(map(len, shares)))]
    # Alone, so that the fault is the first in order on any machine.
    return done + share(0, 1)
