"""Run many specs on warm workers: processes on this machine, or a Dask cluster."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from reportgen import pipeline
from reportgen.commands.cluster import on_cluster
from reportgen.commands.listing import distinct_names
from reportgen.commands.tasks import DIED, Outcome, Task, failed, run_task
from reportgen.errors import DeliveryError, ReportgenError, fault, mailable_reason
from reportgen.support.progress import log
from reportgen.support.threads import cores
from reportgen.support.worker import Worker, WorkerDied

# From the mildest: a run without a report is worse than any report.
SEVERITY = (0, 3, 4, 2, 1)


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
            return failed(task, fault(DIED))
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
    running = on_cluster(tasks, scheduler, wait) if scheduler else _on_this_machine(tasks, workers or cores())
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
