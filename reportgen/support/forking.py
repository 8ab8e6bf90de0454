"""Give work that holds the interpreter to other cores, in copies of this process."""

import multiprocessing
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from reportgen.errors import fault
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
    """Gives a function for the outcome. Where a copy may be made, that starts on the work at once."""
    if not _may_fork():
        yield work
        return
    (receiving, sending), parent = multiprocessing.Pipe(duplex=False), os.getpid()

    def answer() -> None:
        end_with_parent(parent)
        _is_allowed.set(False)
        try:
            sending.send((work(), None))
        except Exception as error:
            sending.send((None, error))

    def outcome() -> Any:
        try:
            value, error = receiving.recv()
        except EOFError:
            raise fault("A worker process ended unexpectedly.") from None
        if error:
            raise error
        return value

    with receiving:
        with sending, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            (copy := multiprocessing.get_context("fork").Process(target=answer)).start()
        try:
            yield outcome
        finally:
            copy.kill()
            copy.join()


def _share(function: Callable[[Item], Outcome], items: Iterator[Item], first: int, step: int) -> list[Outcome] | None:
    try:
        return list(map(function, islice(items, first, None, step)))
    except Exception:
        return None


def on_cores(function: Callable[[Item], Outcome], items: Callable[[], Iterable[Item]]) -> list[Outcome]:
    """As `map`, for a function without side effects. Each call of `items` gives the same ones."""
    done, waiting, started, may_fork = [], iter(items()), time.monotonic(), _may_fork()
    with copies_allowed(False):
        for item in waiting:
            done.append(function(item))
            if may_fork and time.monotonic() - started > SECONDS_ALONE:
                break
        else:
            return done
    count = min(cores(), MOST_THREADS)
    with ExitStack() as copies:
        others = [
            copies.enter_context(meanwhile(partial(_share, function, waiting, at, count))) for at in range(1, count)
        ]
        with copies_allowed(False):
            shares = [_share(function, waiting, 0, count), *(outcome() for outcome in others)]
    whole = [share for share in shares if share is not None]
    if len(whole) < count:
        # Alone, so that the fault is the first in order, and comes with its cause.
        with copies_allowed(False):
            return done + list(map(function, islice(items(), len(done), None)))
    return done + [whole[at % count][at // count] for at in range(sum(map(len, whole)))]
