"""Run many specs on warm workers: processes on this machine, or a Dask cluster."""

import logging.handlers
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from reportgen import pipeline
from reportgen.checks.history import headline_row
from reportgen.commands.listing import distinct_names
from reportgen.errors import DeliveryError, ReportgenError, mailable_reason, reason_of
from reportgen.support.progress import log
from reportgen.support.threads import cores
from reportgen.support.worker import Worker, WorkerDied

# From the mildest: a run without a report is worse than any report.
SEVERITY = (0, 3, 4, 2, 1)
CONNECT_SECONDS = 15
POLL_SECONDS = 0.1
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


def _failed(task: Task, error: BaseException) -> Outcome:
    return Outcome(task.spec, getattr(error, "exit_code", 1), reason_of(error), error_for_mail=mailable_reason(error))


def _fault(message: str) -> ReportgenError:
    """For a message that quotes nothing."""
    return ReportgenError(message, for_mail=message)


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
        return _failed(task, error)
    finally:
        log.removeHandler(collector)
    warnings = [record.getMessage() for record in collector.buffer]
    return Outcome(task.spec, run.exit_code, None, run.folder, headline_row(run.result), warnings)


def _on_this_machine(tasks: Sequence[Task], workers: int) -> Generator[Outcome]:
    idle: SimpleQueue[Worker] = SimpleQueue()
    started = [Worker() for _ in range(min(workers, len(tasks)))]
    for worker in started:
        idle.put(worker)

    def attempt(task: Task) -> Outcome:
        worker = idle.get()
        try:
            for _ in range(2):
                try:
                    return worker.submit(run_task, task).result()
                except WorkerDied:
                    worker.close()
                    if stopping:
                        break
                    started.append(worker := Worker())
            return _failed(task, _fault(DIED))
        finally:
            idle.put(worker)

    stopping, pool = False, ThreadPoolExecutor(len(started))
    try:
        yield from pool.map(attempt, tasks)
    finally:
        stopping = True
        pool.shutdown(wait=False, cancel_futures=True)
        for worker in started:
            worker.close()


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise _fault('A cluster needs Dask. In the checkout, run: pip install ".[dask]"') from None
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ReportgenError(
            f"No Dask scheduler answers at {scheduler}: {error}", for_mail="No Dask scheduler answers."
        ) from None


def _require_reportgen_on_scheduler(client: Any) -> None:
    # Nested, so that it is sent whole and not by its name in reportgen.
    def can_import() -> bool:
        try:
            import reportgen.commands.batch  # noqa: F401
        except ImportError:
            return False
        return True

    if not client.run_on_scheduler(can_import):
        raise _fault("The Dask scheduler cannot import reportgen. Install it there too, as on the workers.")


def _fetch(task: Task, future: Any) -> Outcome:
    """Raises TimeoutError where the outcome has gone with its worker."""
    from distributed import KilledWorker

    try:
        return future.result(timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise
    except KilledWorker:
        return _failed(task, _fault(DIED))
    except Exception as error:
        return _failed(task, error)


def _on_cluster(tasks: Sequence[Task], scheduler: str, wait: int) -> Generator[Outcome]:
    with _connect(scheduler) as client:
        _require_reportgen_on_scheduler(client)
        pending = dict(enumerate(client.map(run_task, tasks, pure=False)))
        fetched: dict[int, Outcome] = {}
        deserted = _fault(f"The Dask cluster had no workers for {wait} s. Start some, or give a longer --wait.")
        last_worker_seen = time.monotonic()
        for turn, task in enumerate(tasks):
            while turn in pending:
                # Out of turn too: an outcome that waits on its worker is lost with it.
                for at in [at for at, future in pending.items() if future.done()]:
                    with suppress(TimeoutError):
                        fetched[at] = _fetch(tasks[at], pending[at])
                        del pending[at]
                if turn in fetched:
                    break
                if client.nthreads():
                    last_worker_seen = time.monotonic()
                elif time.monotonic() - last_worker_seen > wait:
                    client.cancel(list(pending.values()))
                    pending.clear()
                time.sleep(POLL_SECONDS)
            yield fetched.get(turn) or _failed(task, deserted)


def _mailed(outcome: Outcome, overrides: Sequence[str]) -> Outcome:
    """Sent from here and not by the worker, so that a spec that is tried again is mailed once."""
    if not outcome.folder:
        pipeline.report_failure(outcome.spec, overrides, outcome.error_for_mail)
        return outcome
    try:
        pipeline.send_run(outcome.folder)
    except ReportgenError as error:
        return replace(outcome, exit_code=DeliveryError.exit_code, error=str(error))
    return outcome


def run_batch(
    specs: Sequence[Path], scheduler: str | None, workers: int | None, send: bool, wait: int, **options: Any
) -> list[Outcome]:
    """Paths are made absolute: a cluster's workers must see the same files there."""
    options["reports"] = Path(options["reports"]).resolve()
    tasks = [Task(spec, options) for spec in dict.fromkeys(spec.resolve() for spec in specs)]
    running = _on_cluster(tasks, scheduler, wait) if scheduler else _on_this_machine(tasks, workers or cores())
    names = distinct_names(task.spec for task in tasks)
    outcomes: list[Outcome] = []
    try:
        with closing(running):
            for outcome in running:
                outcomes.append(outcome := _mailed(outcome, options["overrides"]) if send else outcome)
                for warning in (*outcome.warnings, *filter(None, [outcome.error])):
                    log.warning("%s: %s", names[outcome.spec], warning)
                log.info("Finished %d of %d: %s", len(outcomes), len(tasks), names[outcome.spec])
    except (Exception, SystemExit) as error:
        for task in tasks[len(outcomes) :] if send else []:
            pipeline.report_failure(task.spec, options["overrides"], mailable_reason(error))
        raise
    return outcomes


def overview_rows(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """Worst first."""
    names = distinct_names(outcome.spec for outcome in outcomes)
    rows = [{"spec": names[o.spec], "folder": o.folder, "error": o.error, **o.summary} for o in outcomes]
    return sorted(rows, key=lambda row: ((None, "fail", "warn", "pass").index(row.get("verdict")), not row["error"]))


def worst_exit_code(outcomes: Sequence[Outcome]) -> int:
    return max((outcome.exit_code for outcome in outcomes), key=SEVERITY.index)
