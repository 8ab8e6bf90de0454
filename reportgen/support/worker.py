"""A warm Python process that runs functions for this one.

multiprocessing would re-import the user's script, and its workers outlive a killed parent.
This one needs no `__main__` guard. When its input closes it ends at once, with every program that it started.
"""

import gc
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from io import BufferedReader, BufferedWriter
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar, cast
from weakref import WeakSet

from reportgen.errors import ReportgenError
from reportgen.support.threads import OWN_THREAD
from reportgen.support.tuning import tune_process

T = TypeVar("T")

SECONDS_TO_END = 1
_BROKEN_PIPE = (EOFError, OSError, ValueError, pickle.UnpicklingError)


class WorkerDied(ReportgenError):
    pass


def _environment() -> dict[str, str]:
    return os.environ | {"OPENBLAS_NUM_THREADS": "1"}


def _working_folder() -> Path | None:
    with suppress(FileNotFoundError):
        return Path.cwd()
    return None


def _kill_with_its_programs(worker: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            os.kill(worker, signal.SIGTERM)
        else:
            os.killpg(worker, signal.SIGKILL)


class Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from reportgen.support.worker import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_environment() | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        self._requests = cast(BufferedWriter, self._process.stdin)
        self._answers = cast(BufferedReader, self._process.stdout)
        self._calls: SimpleQueue[tuple[Future[Any], bytes] | None] = SimpleQueue()
        _workers.add(self)
        # A daemon, so that Python's exit does not wait for an answer.
        Thread(target=self._pass_calls_on, name=OWN_THREAD, daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self._requests.closed and self._process.poll() is None

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """The function runs in this process's environment and working folder, as they are now."""
        future: Future[T] = Future()
        self._calls.put((future, pickle.dumps((function, arguments, _environment(), _working_folder()))))
        if self._requests.closed:
            future = Future()
            future.set_exception(self._death())
        return future

    def close(self) -> None:
        """Ends it, even in the middle of a call."""
        self._requests.raw.close()
        self._calls.put(None)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(SECONDS_TO_END)
        self._kill()

    def disown(self) -> None:
        """In a forked child, whose copies of the pipes would keep the worker alive. Their buffers may be locked."""
        self._requests.raw.close()
        self._answers.raw.close()
        self._process.returncode = 0

    def _kill(self) -> None:
        if self._process.returncode is None:
            _kill_with_its_programs(self._process.pid)
            self._process.wait()

    def _death(self) -> WorkerDied:
        self._kill()
        message = f"A worker process ended unexpectedly (status {self._process.returncode})."
        return WorkerDied(message, for_mail=message)

    def _pass_calls_on(self) -> None:
        with self._answers:
            for future, request in iter(self._calls.get, None):
                try:
                    future.set_result(self._call(request))
                except Exception as error:
                    future.set_exception(error)

    def _call(self, request: bytes) -> Any:
        try:
            pickle.dump(request, self._requests)
            self._requests.flush()
            value, error = pickle.load(self._answers)
        except _BROKEN_PIPE:
            raise self._death() from None
        if error:
            raise error
        return value


_workers: WeakSet[Worker] = WeakSet()


def _disown_all() -> None:
    for worker in _workers:
        worker.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)


def _answer(request: bytes, scratch: list[str]) -> bytes:
    """Temporary files go to one folder, named in `scratch`, so that a call that is cut short leaves none."""
    try:
        function, arguments, environment, folder = pickle.loads(request)
        os.environ.clear()
        os.environ.update(environment)
        if folder:
            os.chdir(folder)
        tempfile.tempdir = None
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as tempfile.tempdir:
            scratch[:] = [tempfile.tempdir]
            return pickle.dumps((function(*arguments), None))
    except Exception as error:
        return pickle.dumps((None, error))


def _listen(requests: SimpleQueue[bytes], scratch: list[str]) -> None:
    with suppress(*_BROKEN_PIPE), os.fdopen(os.dup(0), "rb") as pipe:
        while True:
            requests.put(pickle.load(pipe))
    for folder in scratch:
        shutil.rmtree(folder, ignore_errors=True)
    _kill_with_its_programs(os.getpid())
    os._exit(0)


def serve() -> None:
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever a library prints must not land in the stream of answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    requests: SimpleQueue[bytes] = SimpleQueue()
    scratch: list[str] = []
    Thread(target=_listen, args=(requests, scratch), daemon=True).start()
    while True:
        request = requests.get()
        # A call may leave the collector off, so that neither its answer nor this process's end waits for it.
        gc.enable()
        answer = _answer(request, scratch)
        with suppress(BrokenPipeError):
            answers.write(answer)
            answers.flush()
