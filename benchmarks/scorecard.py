"""Our scorecard beside optbinning's. Usage: scorecard.py PYTHON, where that Python has optbinning and pyarrow.

Each side is timed from a table in memory to the test rows' scores, with its libraries loaded. A figure is the mean over
five random splits.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import ROOT, SHARED

from reportgen.core.findings import Evidence
from reportgen.data.prepare import prepare
from reportgen.models.scoring import keeps_gaps, score_models
from reportgen.spec.load import load_spec
from reportgen.stats.discrimination import auc
from reportgen.support.threads import limited_threads

THEIRS = """
import json, sys, time, pandas
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
found = []
for path in sys.argv[1:]:
    frame = pandas.read_parquet(path)
    train, test = (frame[frame.split == name].drop(columns="split") for name in ("train", "test"))
    started, names = time.perf_counter(), list(train.columns.drop("bad"))
    texts = [name for name in names if not pandas.api.types.is_numeric_dtype(train[name])]
    train, test = (part.astype(dict.fromkeys(texts, object)) for part in (train, test))
    scaling = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    card = Scorecard(BinningProcess(names, categorical_variables=texts), LogisticRegression(), "pdo_odds", scaling)
    scores = card.fit(train[names], train.bad).score(test[names])
    found.append([time.perf_counter() - started, roc_auc_score(test.bad, -scores)])
print(json.dumps(found))
"""


def tables() -> dict[str, pd.DataFrame]:
    loans = pd.read_csv(SHARED / "reference/loans/loan_data.csv.gz", index_col=0)
    hmda = pd.read_csv(ROOT / "reports/data/hmda.csv")
    return {
        "applications": pd.read_csv(ROOT / "reports/data/applications.csv"),
        "hmda": hmda.assign(bad=1 * (hmda.deny == "yes")).drop(columns="deny"),
        "loans": loans.assign(bad=1 * (loans.outcome == "default")).drop(
            columns=["outcome", "status"], errors="ignore"
        ),
    }


def ours(frame: pd.DataFrame) -> list[float]:
    spec = load_spec(
        {"data": {"target": "bad", "positive": 1}, "split": {"column": "split"}, "models": ["scorecard"]}
    ).spec
    started = time.perf_counter()
    dataset, design, _ = prepare(spec, Path(), frame, spec.policy, keeps_gaps, Evidence())
    with limited_threads():
        scores = score_models(spec, dataset, design, lambda *_: {}, Evidence())["scorecard"]
    return [time.perf_counter() - started, auc(scores.samples["test"].tally)]


if __name__ == "__main__":
    for name, table in tables().items():
        draws = (np.random.default_rng(seed).random(len(table)) for seed in range(6))
        frames = [table.assign(split=np.where(draw < 0.7, "train", "test")) for draw in draws]
        with tempfile.TemporaryDirectory() as scratch:
            paths = [f"{scratch}/{at}.parquet" for at in range(len(frames))]
            for frame, path in zip(frames, paths, strict=True):
                frame.to_parquet(path)
            theirs = json.loads(subprocess.check_output([sys.argv[1], "-c", THEIRS, *paths]).splitlines()[-1])
        # The first split warms each side up.
        (seconds, area), (their_seconds, their_area) = (
            np.mean(side[1:], axis=0) for side in (list(map(ours, frames)), theirs)
        )
        print(f"{name}: AUC {area:.4f} against {their_area:.4f}, {seconds:.3f} s against {their_seconds:.3f} s")
