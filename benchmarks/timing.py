"""Time whole processes, and weigh them with all their children."""

import os
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("REPORTGEN_SHARED", ROOT.parent / "shared"))
REPORTGEN = [str(Path(sys.executable).with_name("reportgen"))]
SAMPLE_SECONDS = 0.25


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident memory of the process, plus that of each child. A forked copy adds only its own pages."""


def _watch_children(parent: int, peaks: dict[int, int], finished: threading.Event) -> None:
    while not finished.wait(SAMPLE_SECONDS):
        with suppress(psutil.Error, AttributeError):
            for child in psutil.Process(parent).children(recursive=True):
                is_copy = child.cmdline() == child.parent().cmdline()
                held = child.memory_full_info().uss if is_copy else child.memory_info().rss
                peaks[child.pid] = max(peaks.get(child.pid, 0), held)


def measure(command: list[object], folder: Path, exit_code: int = 0) -> Cost:
    """Needs GNU time, which reads the kernel's own record of the peak."""
    started, peaks, finished = time.perf_counter(), {}, threading.Event()
    timed = ["/usr/bin/time", "--format", "%M", *map(str, command)]
    with subprocess.Popen(timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        threading.Thread(target=_watch_children, args=(process.pid, peaks, finished)).start()
        log = process.communicate()[1]
    seconds = time.perf_counter() - started
    finished.set()
    if process.returncode != exit_code:
        raise SystemExit(log)
    helpers = sum(peak for pid, peak in peaks.items() if pid != min(peaks))
    return Cost(seconds, int(log.split()[-1]) / 2**10 + helpers / 2**20)


def median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def loan_book(rows: int, folder: Path) -> Path:
    path = folder / f"book{rows}.csv"
    if not path.exists():
        subprocess.run([sys.executable, SHARED / "bench/make_data.py", str(rows), path], check=True)
    return path
