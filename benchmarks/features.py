"""Each feature on an awkward input, through the command and through Python. Usage: features.py [CASE...]

Every case writes the HTML and both PDFs. Python is timed on a second run, with its libraries loaded.
"""

import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from timing import REPORTGEN, measure

import reportgen
from reportgen.stats.criteria import CRITERIA

Case = Callable[[], tuple[pd.DataFrame, dict[str, Any]]]
ALL_CRITERIA = [
    {"name": c.name, "value": 0.2} if c.name == "FlagRate" else c.name for c in CRITERIA if c.name != "MaxProfit"
]
LEARNERS = ["lasso", "tree", "random_forest", "gradient_boosting", "svm", "neural_network"]


def table(rows: int, columns: int = 10, level: float = -2.5, digits: int = 4) -> pd.DataFrame:
    rng = np.random.default_rng(7)
    x = rng.standard_t(6, (rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    log_odds = level + x[:, :8] @ np.linspace(-0.5, 0.6, 8)[:columns] + np.sin(2 * x[:, 0])
    frame = pd.DataFrame(x.round(digits)).add_prefix("x")
    return frame.assign(bad=np.where(rng.random(rows) < 1 / (1 + np.exp(-log_odds)), "yes", "no"))


def with_segments(rows: int) -> tuple[pd.DataFrame, dict[str, Any]]:
    rng, names = np.random.default_rng(1), [f"s{i}" for i in range(50)]
    frame = table(rows).assign(**{name: rng.choice(list("abcde"), rows) for name in names})
    return frame, {"segments": names, "data": {"exclude": names}}


def scored(rows: int, **keys: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
    rng, frame = np.random.default_rng(2), table(rows, 20)
    log_odds = frame.filter(regex="^x[0-7]$") @ np.linspace(-0.5, 0.6, 8) - 2.3
    frame = frame.assign(
        pd=(1 / (1 + np.exp(-log_odds))).round(6),
        grade=np.digitize(log_odds, [-4, -3, -2, -1]),
        day=np.datetime64("2025-01-01") + rng.integers(730, size=rows),
        site=rng.integers(15, size=rows),
    )
    live = {"kind": "score", "column": "pd", "probability": True, "grade": "grade", "cutoff": 0.2}
    return frame, {"models": {"live": live}, "split": {"date": "day", "test_from": "2026-01"}} | keys


def with_gaps(rows: int) -> tuple[pd.DataFrame, dict[str, Any]]:
    frame = table(rows)
    frame.iloc[:, :3] = frame.iloc[:, :3].mask(np.random.default_rng(3).random((rows, 3)) < 0.15)
    return frame, {"models": ["logit"], "data": {"missing": "multiple"}}


def study(rows: int, **keys: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
    models = {"logit": {"formula": "~ rcs(x0) + x1 + x2 + x3"}, "small": {"kind": "logit", "formula": "~ x1 + x2"}}
    return table(rows), {"models": models, "words": "clinical"} | keys


WATCHED = {"variables": [f"x{at}" for at in range(20)]}
CASES: dict[str, Case] = {
    "plain-100k": lambda: (table(100_000), {}),
    "stepwise-60x100k": lambda: (table(100_000, 60), {"models": {"logit": {"stepwise": "aic"}}}),
    "gam-1m": lambda: (table(1_000_000), {"models": {"gam": {"formula": "~ s(x0) + s(x1) + s(x2) + x3 + x4"}}}),
    "300-columns-50k": lambda: (table(50_000, 300), {}),
    "ties-1m": lambda: (table(1_000_000, 3, digits=0), {}),
    "rare-1m": lambda: (table(1_000_000, level=-8), {}),
    "criteria-2k": lambda: (table(2_000), {"cutoffs": {"criteria": ALL_CRITERIA}}),
    "criteria-1m": lambda: (table(1_000_000), {"cutoffs": {"criteria": ALL_CRITERIA}}),
    "50-segments-100k": lambda: with_segments(100_000),
    "workbook-100k": lambda: (table(100_000, 20), {"data": {"path": "data.xlsx"}}),
    "200-earlier-runs": lambda: (table(2_000), {}),
    "refit-2k": lambda: (table(2_000), {"cutoffs": {"refit": True}}),
    "monitoring-1m": lambda: scored(1_000_000, stability=WATCHED),
    "centres-100k": lambda: scored(100_000, segments={"site": {"centre": True}}, words="clinical"),
    "scorecard-1m": lambda: (table(1_000_000), {"models": ["scorecard"], "decision": {"gain": 0.1, "loss": 0.6}}),
    "study-600": lambda: study(600, split={"bootstrap": 500}),
    "study-1m": lambda: study(1_000_000),
    "imputation-600": lambda: with_gaps(600),
    "imputation-100k": lambda: with_gaps(100_000),
    "learners-2k": lambda: (table(2_000), {"models": [*LEARNERS, "stack"]}),
    "learners-100k": lambda: (table(100_000), {"models": LEARNERS}),
}


def run(name: str, folder: Path) -> None:
    frame, keys = CASES[name]()
    data = {"path": "data.csv", "target": "bad", "positive": "yes"} | keys.get("data", {})
    (frame.to_excel if data["path"].endswith("xlsx") else frame.to_csv)(folder / data["path"], index=False)
    spec, reports = folder / "spec.yaml", folder / "reports"
    spec.write_text(json.dumps(keys | {"data": data}))
    for seed in range(200 if name == "200-earlier-runs" else 0):
        reportgen.run(spec, reports=reports, formats="json", overrides=[f"seed={seed}"])
    cost = measure([*REPORTGEN, "run", spec], folder)
    if name != "200-earlier-runs":
        shutil.rmtree(reports)
    started = time.perf_counter()
    reportgen.run(spec, reports=reports)
    print(
        f"{name}: command {cost.seconds:.1f} s, {cost.megabytes:,.0f} MB; Python {time.perf_counter() - started:.1f} s",
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        reportgen.run({"data": {"target": "bad", "positive": "yes"}}, table(500), reports=scratch)
    for case in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            run(case, Path(scratch))
