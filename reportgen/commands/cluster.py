"""Run a batch on a Dask cluster."""

import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import Any

from reportgen.commands.tasks import DIED, Outcome, Task, failed, run_task
from reportgen.errors import ReportgenError, fault

CONNECT_SECONDS = 15
POLL_SECONDS = 0.1


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise fault('A cluster needs Dask. In the checkout, run: pip install ".[dask]"') from None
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
            import reportgen.commands.tasks  # noqa: F401
        except ImportError:
            return False
        return True

    if not client.run_on_scheduler(can_import):
        raise fault("The Dask scheduler cannot import reportgen. Install it there too, as on the workers.")


def _fetch(task: Task, future: Any) -> Outcome:
    """Raises TimeoutError where the outcome has gone with its worker."""
    from distributed import KilledWorker

    try:
        return future.result(timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise
    except KilledWorker:
        return failed(task, fault(DIED))
    except Exception as error:
        return failed(task, error)


def on_cluster(tasks: Sequence[Task], scheduler: str, wait: int) -> Generator[Outcome]:
    with _connect(scheduler) as client:
        _require_reportgen_on_scheduler(client)
        pending = dict(enumerate(client.map(run_task, tasks, pure=False)))
        fetched: dict[int, Outcome] = {}
        deserted = fault(f"The Dask cluster had no workers for {wait} s. Start some, or give a longer --wait.")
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
            yield fetched.get(turn) or failed(task, deserted)
