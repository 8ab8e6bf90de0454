import re
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from conftest import COMMAND, INPUTS, book, command
from distributed import LocalCluster

import reportgen
from reportgen.commands.tasks import Task, run_task

NAMES = ["clean", "misspelt_key", "failed_check", "separation", "leak", "power"]


def start_batch(*options):
    arguments = [*COMMAND, "batch", *(str(INPUTS / f"{name}.yaml") for name in NAMES), "--format", "html", *options]
    return subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for_first_report():
    deadline = time.monotonic() + 120
    while not list(Path().glob("reports/*/2*")):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_batch_finished(process, compute):
    _, log = process.communicate(timeout=200)
    assert process.returncode == 2, log
    overview = Path("reports/overview.html").read_text(encoding="utf-8")
    assert overview.count("<a href") == 5 and "cutofs" in overview and "1 fail" in overview
    alone, batched = compute(INPUTS / "separation.yaml"), reportgen.load(min(Path("reports/separation").glob("2*")))
    assert batched.result.tables == alone.result.tables


def test_on_this_machine_with_a_worker_killed(compute):
    with start_batch("--workers", "2") as process:
        wait_for_first_report()
        psutil.Process(process.pid).children()[0].kill()
        assert_batch_finished(process, compute)


def test_the_overview_names_each_breach_worst_first_and_tells_specs_of_one_name_apart():
    book().to_csv("loans.csv", index=False)
    checks = {
        "cards": "[]",
        "homes": "[{metric: auc, model: vendor, warn_below: 0.95}, {metric: auc, model: rival, fail_below: 0.9}]",
        "autos": "[{metric: auc, warn_below: 0.95}]\nchampion: vendor",
    }
    for name, declared in checks.items():
        Path(name).mkdir()
        Path(name, "monthly.yaml").write_text(
            "data: {path: ../loans.csv, target: bad, positive: yes}\n"
            "models: {vendor: {kind: score, column: pd}, rival: {kind: score, column: a}}\n"
            f"checks: {declared}\n"
        )
    done = command("batch", *(f"{name}/monthly.yaml" for name in checks), "--format", "json", "--workers", "1")
    assert done.returncode == 3, done.stderr
    overview = Path("reports/overview.html").read_text(encoding="utf-8")
    assert re.findall(r"(\w+)/monthly.yaml", overview) == ["homes", "autos", "cards"]
    homes, autos, _ = overview.split("<a href")[1:]
    breach = r"AUC of (\w+) .*?is 0\.\d+, below the limit of (0\.\d+)"
    assert re.findall(breach, homes) == [("rival", "0.9"), ("vendor", "0.95")] and "another model, rival" in homes
    assert re.findall(breach, autos) == [("vendor", "0.95")]
    assert command("history", "reports").returncode == 0
    assert set(re.findall(r"<small>(\w+)/monthly<", Path("reports/index.html").read_text("utf-8"))) == set(checks)


with_dask = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning", "ignore:Port 8787"
)


def local_cluster(workers, threads=1):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=threads,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=50,
    )


def log_of_failure(process):
    try:
        _, log = process.communicate(timeout=100)
    finally:
        process.kill()
    assert process.returncode == 1 and "Traceback" not in log, log
    return log


@with_dask
def test_on_a_cluster_with_a_worker_killed(compute):
    with local_cluster(2, threads=2) as cluster, start_batch("--scheduler", cluster.scheduler_address) as process:
        wait_for_first_report()
        psutil.Process(cluster.workers[0].pid).kill()
        assert_batch_finished(process, compute)


@with_dask
def test_a_cluster_without_workers_is_given_up():
    with local_cluster(0) as cluster, start_batch("--scheduler", cluster.scheduler_address, "--wait", "1") as process:
        assert log_of_failure(process).count("had no workers for 1 s") == len(NAMES)


@with_dask
def test_a_cluster_that_loses_all_workers_is_given_up_and_the_finished_runs_are_listed():
    with local_cluster(1) as cluster, start_batch("--scheduler", cluster.scheduler_address, "--wait", "1") as process:
        wait_for_first_report()
        while len(list(Path().glob("reports/*/2*"))) < 2:
            time.sleep(0.02)
        # Told that the end is meant, the nanny starts no other worker.
        cluster.workers[0].close_gracefully()
        psutil.Process(cluster.workers[0].pid).kill()
        assert "had no workers for 1 s" in log_of_failure(process)
    overview = Path("reports/overview.html").read_text(encoding="utf-8")
    assert "<a href" in overview and "had no workers" in overview


SCHEDULER_WITHOUT_REPORTGEN = """
import sys
from distributed import LocalCluster
sys.modules["reportgen"] = None
with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


def test_a_scheduler_without_reportgen_is_named():
    arguments = [sys.executable, "-c", SCHEDULER_WITHOUT_REPORTGEN]
    with (
        subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as scheduler,
        start_batch("--scheduler", scheduler.stdout.readline().strip()) as process,
    ):
        assert "The Dask scheduler cannot import reportgen" in log_of_failure(process)


def test_an_outcome_has_a_reason_for_the_log_and_one_for_mail(tmp_path):
    (tmp_path / "results.json").write_text("mine")
    outcome = run_task(Task(INPUTS / "clean.yaml", {"out": tmp_path, "formats": "json"}))
    assert str(tmp_path / "results.json") in outcome.error
    assert "results.json" in outcome.error_for_mail and str(tmp_path) not in outcome.error_for_mail
