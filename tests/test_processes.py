"""Threads, signals, forks and the rendering process."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from conftest import COMMAND, INPUTS, book, spec
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info, threadpool_limits

import reportgen
from reportgen.support.threads import ROWS_FOR_THREADS, limited_threads, on_threads
from reportgen.support.worker import Worker

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals, forks and affinity")

CLEAN = str(INPUTS / "clean.yaml")
PATIENCE = 60


def python(script, **variables):
    with subprocess.Popen(
        [sys.executable, "-c", script, CLEAN],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            printed, log = process.communicate(timeout=PATIENCE)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 0, log
    return printed.split()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def limits(api=None):
    return {pool["num_threads"] for pool in threadpool_info() if api in (None, pool["user_api"])}


def test_a_fit_has_one_thread_and_the_caller_keeps_its_own(compute):
    seen = []

    class Watching(LogisticRegression):
        def fit(self, x, y):
            seen.extend(limits())
            return super().fit(x, y)

    compute(spec(), book())  # Some libraries set variables when they are imported.
    with threadpool_limits(3):
        before = dict(os.environ), list(sys.meta_path)
        compute(spec(models={"own": {"estimator": Watching()}}), book())
        assert set(seen) == {1} and limits() == {3}
        assert (dict(os.environ), sys.meta_path) == before


def test_the_limit_holds_on_the_threads_that_share_work():
    with limited_threads():
        assert on_threads(limits, ["openmp"] * 4, ROWS_FOR_THREADS) == [{1}] * 4


# OpenMP keeps the threads that it has started, so they can be counted afterwards.
THREADS_STARTED_BY_A_FIT = """
import contextlib, numpy, psutil, pandas, sklearn
from reportgen.support.threads import limited_threads
x = numpy.random.default_rng(0).normal(size=(3000, 4))
from {} as Learner
for context in (limited_threads, contextlib.nullcontext):
    with context():
        before = psutil.Process().num_threads()
        Learner({}).fit(x, x[:, 0] > 0).predict_proba(x)
        print("more" if psutil.Process().num_threads() > before else "none")
"""


@pytest.mark.parametrize(
    ("learner", "arguments"),
    [
        ("sklearn.ensemble import HistGradientBoostingClassifier", "max_iter=2"),
        ("lightgbm import LGBMClassifier", "n_estimators=2, n_jobs=3, verbose=-1"),
        ("xgboost import XGBClassifier", "n_estimators=2"),
    ],
)
def test_a_booster_is_limited_and_then_let_go(learner, arguments):
    assert python(THREADS_STARTED_BY_A_FIT.format(learner, arguments), OMP_NUM_THREADS="3") == ["none", "more"]


ON_ONE_CORE = """
import os, sys, psutil, reportgen, reportgen.support.threads
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
reportgen.run(sys.argv[1], formats="html")
print(len(psutil.Process().children()), reportgen.support.threads.cores())
"""


def test_cores_are_counted_by_affinity():
    assert python(ON_ONE_CORE) == ["0", "1"]


def install_quarto(folder, rendering):
    """A stand-in, since the real one cannot be made to hang. That too is a script that starts another program."""
    (program := Path(folder, "quarto").resolve()).parent.mkdir()
    program.write_text(f'#!/bin/sh\nif [ "$1" = --version ]; then echo 1.9; else {rendering}; fi\n')
    program.chmod(0o755)
    return f"{program.parent}{os.pathsep}{os.environ['PATH']}"


@contextmanager
def stuck_in_quarto(arguments):
    """The process, and all that it has started."""
    begun, scratch = Path("begun").resolve(), Path("scratch").resolve()
    scratch.mkdir()
    variables = {"PATH": install_quarto("bin", f"sleep 600 & : > '{begun}'; wait"), "TMPDIR": str(scratch)}
    started = []
    # Tests that run as a background job ignore Ctrl-C, and so would the command.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(arguments, env=os.environ | variables) as process:
        signal.signal(signal.SIGINT, before)
        try:
            wait_until(begun.exists)
            started = psutil.Process(process.pid).children(recursive=True)
            yield process, started
        finally:
            process.kill()
            for child in started:
                with suppress(psutil.NoSuchProcess):
                    child.kill()


@pytest.mark.parametrize(
    ("verb", "stop", "status"),
    [
        ("run", signal.SIGINT, 130),
        ("run", signal.SIGTERM, 143),
        ("run", signal.SIGKILL, -9),
        ("render", signal.SIGKILL, -9),
        ("batch", signal.SIGINT, 130),
    ],
)
def test_a_stopped_command_ends_with_all_that_it_started(verb, stop, status, compute):
    target = str(compute(CLEAN).folder) if verb == "render" else CLEAN
    engine = ["--set", "report.engine=quarto"] if verb == "batch" else ["--engine", "quarto"]
    with stuck_in_quarto([*COMMAND, verb, target, "--format", "html", *engine]) as (process, started):
        process.send_signal(stop)
        assert process.wait(PATIENCE) == status
        wait_until(lambda: all(map(has_ended, started)))
    assert not list(Path("scratch").iterdir())


INTERRUPTED = """
import sys, reportgen
try:
    reportgen.run(sys.argv[1], formats="html", engine="quarto")
except KeyboardInterrupt:
    reportgen.run(sys.argv[1], formats="html", out="next")
"""


def test_a_run_after_an_interrupted_one_does_not_queue_behind_it():
    with stuck_in_quarto([sys.executable, "-c", INTERRUPTED, CLEAN]) as (process, _):
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
    assert Path("next/report.html").exists()


def test_the_rendering_process_follows_a_change_of_path(monkeypatch):
    for name in ("first", "second"):
        monkeypatch.setenv("PATH", install_quarto(name, f"echo {name} > report.html"))
        folder = reportgen.run(CLEAN, formats="html", engine="quarto").folder
        assert (folder / "report.html").read_text() == f"{name}\n"


def test_a_worker_follows_the_environment_and_the_working_folder(monkeypatch):
    Path("gone").mkdir()
    monkeypatch.chdir("gone")
    monkeypatch.setenv("REPORTGEN_BEFORE", "set")
    worker = Worker()
    try:
        assert worker.submit(os.getenv, "REPORTGEN_BEFORE").result() == "set"
        monkeypatch.delenv("REPORTGEN_BEFORE")
        monkeypatch.chdir("..")
        shutil.rmtree("gone")
        assert worker.submit(os.getenv, "REPORTGEN_BEFORE").result() is None
        assert worker.submit(Path.cwd).result() == Path.cwd()
    finally:
        worker.close()


FORK_DURING_A_RUN = """
import logging, os, sys, threading, time, reportgen
reached, forked = threading.Event(), threading.Event()
def pause(record):
    if record.getMessage() == "Rendering" and not reached.is_set():
        reached.set()
        forked.wait()
logging.getLogger("reportgen").setLevel(logging.INFO)
logging.getLogger("reportgen").addFilter(pause)
thread = threading.Thread(target=reportgen.run, args=[sys.argv[1]], kwargs=dict(formats="html", out="parent"))
thread.start()
while not ({}):
    time.sleep(0.001)
if not (child := os.fork()):
    logging.getLogger("reportgen").removeFilter(pause)
    reportgen.run(sys.argv[1], formats="html", out="child")
    os._exit(0)
forked.set()
thread.join()
print(os.waitpid(child, 0)[1])
"""


@pytest.mark.parametrize("moment", ["'pandas' in sys.modules", "reached.is_set()"])
def test_a_child_forked_during_a_run_can_run(moment):
    assert python(FORK_DURING_A_RUN.format(moment)) == ["0"]
    assert Path("parent/report.html").exists() and Path("child/report.html").exists()


OUTLIVED_BY_A_FORK = """
import os, time, psutil
from reportgen.support.worker import Worker
worker = Worker()
helper = psutil.Process(worker.submit(os.getpid).result())
if os.fork():
    os._exit(0)
try:
    while helper.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.02)
except psutil.NoSuchProcess:
    pass
print("ended")
"""


def test_a_forked_child_does_not_keep_its_parents_worker_alive():
    assert python(OUTLIVED_BY_A_FORK) == ["ended"]


COPIES = """
import multiprocessing, os, threading, time, pytest
from reportgen.support import forking
from reportgen.support.forking import copies_allowed, meanwhile, on_cores
forking.cores, forking.SECONDS_ALONE = lambda: 3, 0
def where(item):
    return item, os.getpid()
def processes():
    found = on_cores(where, lambda: range(11))
    assert [item for item, _ in found] == list(range(11))
    return len({process for _, process in found})
"""


def test_copies_give_their_outcomes_in_order_or_the_first_fault_and_are_never_left_behind():
    script = """
assert processes() == 1
with copies_allowed(True):
    assert processes() == 3
    with pytest.raises(KeyError, match="5"):
        on_cores(lambda item: dict.fromkeys(range(5))[item], lambda: range(11))
    with meanwhile(lambda: 1 / 0) as outcome, pytest.raises(ZeroDivisionError):
        outcome()
    here = os.getpid()
    assert on_cores(lambda item: item if os.getpid() == here else os._exit(1), lambda: range(9)) == list(range(9))
    with pytest.raises(KeyError), meanwhile(lambda: time.sleep(600)):
        raise KeyError
    assert not multiprocessing.active_children()
    sleeper = threading.Thread(target=time.sleep, args=(600,), daemon=True)
    assert on_cores(lambda item: item or sleeper.start(), lambda: range(5)) == [None, 1, 2, 3, 4]
    assert processes() == 1
"""
    assert subprocess.run([sys.executable, "-c", COPIES + script], timeout=60).returncode == 0


def test_a_copy_ends_with_a_killed_parent():
    script = """
with copies_allowed(True), meanwhile(lambda: time.sleep(600)):
    time.sleep(0.5)
    os.kill(os.getpid(), 9)
"""
    # The copy holds the pipe open for as long as it lives.
    assert subprocess.run([sys.executable, "-c", COPIES + script], timeout=60, capture_output=True).returncode == -9


@pytest.mark.parametrize("split", [{"bootstrap": 150}, {"cross_validation": 4}])
def test_copies_compute_what_one_process_does(split, compute):
    book().drop(columns="split").to_csv("book.csv", index=False)
    models = ["logit", "lda"] if "bootstrap" in split else ["logit", "tree", "stack"]
    Path("spec.yaml").write_text(str(spec({"path": "book.csv"}, split=split, models=models)))
    script = "import reportgen; reportgen.run('spec.yaml', out='shared', formats='json')"
    subprocess.run([sys.executable, "-c", COPIES + script], check=True)
    assert reportgen.load("shared").result.tables == compute("spec.yaml").result.tables


def test_two_cores_render_what_one_does():
    labelled = spec(models={"logit": {"formula": "~ a + b", "label": "In use"}}, words={"cutoffs": {"Youden": "Even"}})
    run = reportgen.run(labelled, book(), formats="html,pdf,summary,qmd")
    first = {path: path.read_bytes() for path in run.folder.rglob("*.*") if path.name != "manifest.json"}
    reportgen.render_run(run.folder, "html,pdf,summary,qmd")
    assert {path.name for path, data in first.items() if path.read_bytes() != data} == set()
