"""One spec of a batch, and what comes of it."""

import logging.handlers
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reportgen import pipeline
from reportgen.checks.history import headline_row
from reportgen.errors import mailable_reason, reason_of
from reportgen.support.progress import log

DIED = "Its worker was killed, twice or more. It may have run out of memory."


@dataclass(frozen=True)
class Task:
    spec: Path
    options: dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    spec: Path
    exit_code: int
    error: str | None = None
    folder: Path | None = None
    summary: dict[str, Any] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    error_for_mail: str = ""
    """`error` may quote the data, so it stays on this machine."""


def failed(task: Task, error: BaseException) -> Outcome:
    return Outcome(task.spec, getattr(error, "exit_code", 1), reason_of(error), error_for_mail=mailable_reason(error))


def run_task(task: Task) -> Outcome:
    """What a worker runs. A fault ends this spec only."""
    collector = logging.handlers.BufferingHandler(1000)
    collector.setLevel(logging.WARNING)
    thread = threading.get_ident()
    collector.addFilter(lambda record: record.thread == thread)
    log.addHandler(collector)
    try:
        run = pipeline.run(task.spec, parallel=False, **task.options)
    except Exception as error:
        return failed(task, error)
    finally:
        log.removeHandler(collector)
    warnings = [record.getMessage() for record in collector.buffer]
    return Outcome(task.spec, run.exit_code, None, run.folder, headline_row(run.result), warnings)
