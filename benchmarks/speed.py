"""The default run beside the script that it replaces. Usage: speed.py [JOB...]

JOBS lists them. The two sides of a job take turns, and each figure is a median.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import REPORTGEN, ROOT, SHARED, Cost, loan_book, measure, median

JOBS = ["hmda", "100k", "1m", "10m", "100m", "rms", "survey", "batch", "start", "read", "gam"]
BACK_TEST = """
data: {{target: bad, positive: 1, {}}}
models: {{live: {{kind: score, column: pd, probability: true, grade: grade, cutoff: 0.1}}}}
segments: [channel]
"""
HMDA = ROOT / "reports/data/hmda.csv"
FULL_STACK = "import pandas, statsmodels.api, sklearn.discriminant_analysis, matplotlib.figure, jinja2, weasyprint"
READ = """
import sys, time, pandas
from reportgen.data.lines import read_lines
from reportgen.spec.load import load_spec
spec = load_spec("spec.yaml")
started = time.perf_counter()
table = {}
print(time.perf_counter() - started)
"""
OUR_GAM = """
import time
from functools import partial
from reportgen.core.findings import Evidence
from reportgen.spec.policy import Policy
from reportgen.data.prepare import prepare
from reportgen.evaluate.choosing import cutoffs_on
from reportgen.models.scoring import keeps_gaps, score_models
from reportgen.spec.load import load_spec
spec = load_spec("gam.yaml")
dataset, design, _ = prepare(spec.spec, spec.origin.folder, None, Policy(), keeps_gaps, Evidence())
started = time.process_time()
score_models(spec.spec, dataset, design, partial(cutoffs_on, spec.spec.cutoffs, None), Evidence())
print(time.process_time() - started)
"""
MGCV = """
d <- read.csv("loan_data.csv.gz", stringsAsFactors = TRUE); invisible(loadNamespace("mgcv"))
f <- outcome == "default" ~ s(payment_inc_ratio) + purpose_ + home_ + emp_len_ + s(borrower_score)
cat(sum(system.time(mgcv::gam(f, binomial, d))[1:2]))
"""


def write_spec(data: Path, target: str, path: Path) -> Path:
    path.write_text(f"data: {{path: '{data}', target: {target}, positive: yes}}\nsplit: {{column: split}}\n")
    return path


def ours(data: Path, target: str, folder: Path) -> Cost:
    return ours_on(write_spec(data, target, folder / "spec.yaml").read_text(), folder)


def baseline(data: Path, target: str, resamples: int, folder: Path) -> Cost:
    return measure([sys.executable, SHARED / "bench/baseline.py", data, target, "baseline", resamples], folder)


def compare(name: str, first: Callable[[], Cost], second: Callable[[], Cost], rounds: int) -> None:
    a, b = map(median, map(list, zip(*((first(), second()) for _ in range(rounds)), strict=True)))
    memory = f", {a.megabytes:,.0f} MB against {b.megabytes:,.0f} MB ({a.megabytes / b.megabytes:.2f})"
    print(f"{name}: {a.seconds:.2f} s against {b.seconds:.2f} s ({a.seconds / b.seconds:.2f}){memory}", flush=True)


def compare_printed(name: str, commands: list[list[str]], folder: Path, rounds: int) -> None:
    """For programs that time one step themselves."""
    times = [[float(subprocess.check_output(command, cwd=folder)) for command in commands] for _ in range(rounds)]
    a, b = map(statistics.median, zip(*times, strict=True))
    print(f"{name}: {a:.2f} s against {b:.2f} s ({a / b:.2f})", flush=True)


def batch(folder: Path) -> Cost:
    shutil.rmtree(folder / "reports", ignore_errors=True)
    return measure([*REPORTGEN, "batch", *(write_spec(HMDA, "deny", folder / f"m{i}.yaml") for i in range(20))], folder)


def twenty_baselines(folder: Path) -> Cost:
    costs = [baseline(HMDA, "deny", 1000, folder) for _ in range(20)]
    return Cost(sum(cost.seconds for cost in costs), median(costs).megabytes)


def ours_on(text: str, folder: Path) -> Cost:
    shutil.rmtree(folder / "reports", ignore_errors=True)
    (folder / "spec.yaml").write_text(text)
    return measure([*REPORTGEN, "run", "spec.yaml"], folder)


def in_r(script: str, folder: Path, *arguments: object) -> Cost:
    return measure(["Rscript", Path(__file__).with_name(script).resolve(), *arguments], folder)


def scores(rows: int, folder: Path) -> Path:
    subprocess.run([sys.executable, SHARED / "bench/make_scores.py", str(rows), path := folder / str(rows)], check=True)
    return path


def against_the_auc_alone(folder: Path) -> None:
    path = scores(100_000_000, folder)
    spec = BACK_TEST.format(f"path: '{path}', date: day, aggregate: true")
    alone = ["sh", "-c", 'exec "$0" "$1" "$2" > auc.txt', sys.executable, SHARED / "bench/baseline_auc.py", path]
    compare("100m", lambda: ours_on(spec, folder), lambda: measure(alone, folder), 1)
    metrics = json.loads(next(folder.glob("reports/*/*/results.json")).read_bytes())["metrics"]
    found = {row["metric"]: row["value"] for row in metrics}
    error = found["auc"] - float((folder / "auc.txt").read_text())
    print(f"The AUC is off by {error:.1e}, and the bound is {found['auc_error_bound']:.1e}")


def against_rms(data: Path, target: str, resamples: int, folder: Path) -> None:
    spec = f"data: {{path: '{data}', target: {target}, positive: yes, exclude: [split]}}\nmodels: [logit]\n"
    spec += f"split: {{bootstrap: {resamples}}}"
    sides = partial(ours_on, spec, folder), partial(in_r, "validate.R", folder, data, target, resamples)
    compare(f"rms, {data.name}, {resamples} resamples", *sides, 1)


def against_survey(rows: int, folder: Path) -> None:
    frame, rng = pd.read_parquet(scores(rows, folder)), np.random.default_rng(0)
    frame = frame.assign(weight=rng.uniform(1, 5, rows).round(2), customer=rng.integers(rows // 10, size=rows))
    frame.to_csv(folder / "sample.csv", index=False)
    spec = BACK_TEST.format("path: sample.csv, weight: weight, cluster: customer")
    compare(f"survey, {rows:,}", partial(ours_on, spec, folder), partial(in_r, "survey.R", folder, "sample.csv"), 1)


def run(job: str, folder: Path) -> None:
    def on_book(rows: int) -> Callable[[], Cost]:
        return lambda: ours(loan_book(rows, folder), "default", folder)

    def baseline_on_book(rows: int, resamples: int) -> Callable[[], Cost]:
        return lambda: baseline(loan_book(rows, folder), "default", resamples, folder)

    match job:
        case "hmda":
            compare(job, lambda: ours(HMDA, "deny", folder), lambda: baseline(HMDA, "deny", 1000, folder), 5)
        case "100k":
            compare(job, on_book(100_000), baseline_on_book(100_000, 1000), 1)
        case "1m":
            compare(job, on_book(1_000_000), baseline_on_book(1_000_000, 0), 3)
        case "10m":
            compare("10m against our 1m", on_book(10_000_000), on_book(1_000_000), 3)
        case "100m":
            against_the_auc_alone(folder)
        case "rms":
            against_rms(loan_book(2_000, folder), "default", 1000, folder)
            against_rms(loan_book(20_000, folder), "default", 200, folder)
        case "survey":
            against_survey(100_000, folder)
            against_survey(1_000_000, folder)
        case "batch":
            compare(job, lambda: batch(folder), lambda: twenty_baselines(folder), 1)
        case "start":
            (folder / "wrong.yaml").write_text("data: {target: y, positive: yes}\ncutofs: {}\n")
            for arguments, code in ((["--help"], 0), (["run", "wrong.yaml"], 2)):
                compare(
                    " ".join(arguments),
                    lambda arguments=arguments, code=code: measure([*REPORTGEN, *arguments], folder, code),
                    lambda: measure([sys.executable, "-c", FULL_STACK], folder),
                    7,
                )
        case "read":
            write_spec(loan_book(1_000_000, folder), "default", folder / "spec.yaml")
            readers = (
                "read_lines(spec.spec, spec.origin.folder)",
                "pandas.read_csv(spec.spec.data.path, engine='pyarrow')",
            )
            compare_printed(job, [[sys.executable, "-c", READ.format(reader)] for reader in readers], folder, 7)
        case "gam":
            commands = [[sys.executable, "-c", OUR_GAM], ["Rscript", "-e", MGCV]]
            compare_printed("gam, CPU time", commands, SHARED / "reference/loans", 3)


if __name__ == "__main__":
    # Without bytecode, every start would compile the package again.
    subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "reportgen"], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        for job in sys.argv[1:] or JOBS:
            run(job, Path(scratch))
