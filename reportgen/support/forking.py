"""Give pure Python work to a second core, in a copy of this process that has its libraries loaded."""

import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from reportgen.errors import fault

T = TypeVar("T")


@contextmanager
def forked(work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Gives a function that waits for the outcome. The copy has no other threads, so the work must need none."""
    receiving, sending = multiprocessing.Pipe(duplex=False)

    def answer() -> None:
        receiving.close()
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
        with sending:
            (copy := multiprocessing.get_context("fork").Process(target=answer)).start()
        try:
            yield outcome
        finally:
            copy.kill()
            copy.join()
