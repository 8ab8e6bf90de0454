"""Say what a run is doing, on standard error."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

log = logging.getLogger("reportgen")
log.addHandler(logging.NullHandler())


SECONDS_BETWEEN_NEWS = 5
_news: list[Callable[[], str]] = []


@contextmanager
def doing(news: Callable[[], str]) -> Iterator[None]:
    """Tell of long work every few seconds. Where one such stands inside another, the inner one speaks."""
    ended, start = threading.Event(), time.monotonic()

    def tell() -> None:
        while not ended.wait(max(SECONDS_BETWEEN_NEWS, (time.monotonic() - start) / 5)):
            if _news[-1] is news:
                log.info("%s, after %.0f s", news(), time.monotonic() - start)

    _news.append(news)
    (teller := threading.Thread(target=tell, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        teller.join()
        _news.remove(news)


class _Spinner(logging.Handler):
    """Each stage replaces the one before. Warnings stay on the screen."""

    def __init__(self, status: Any) -> None:
        super().__init__()
        self.status = status

    def emit(self, record: logging.LogRecord) -> None:
        from rich.text import Text

        if record.levelno > logging.INFO:
            self.status.console.print(Text(record.getMessage(), "yellow"))
        else:
            self.status.update(Text(record.getMessage()))


@contextmanager
def _handled_by(handler: logging.Handler) -> Iterator[None]:
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


@contextmanager
def shown() -> Iterator[None]:
    """A spinner on a terminal, and plain timestamped lines anywhere else."""
    if sys.stderr.isatty():
        from rich.console import Console

        with Console(stderr=True).status("Starting") as status, _handled_by(_Spinner(status)):
            yield
    else:
        handler, formatter = logging.StreamHandler(), logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
        formatter.converter = time.gmtime
        handler.setFormatter(formatter)
        with _handled_by(handler):
            yield


def stamped(message: str) -> str:
    return message if sys.stderr.isatty() else f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {message}"
