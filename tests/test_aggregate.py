"""Counts from an engine give what the rows give."""

import logging
import os
import time
from pathlib import Path
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest
import sqlalchemy
from conftest import auc, one
from pages import prose

import reportgen
from reportgen.support import progress

POSTGRES = os.environ.get("REPORTGEN_TEST_POSTGRES")
RISK = {"kind": "score", "column": "p d%", "probability": True, "grade": "grade", "cutoff": 0.3}
POINTS = {"kind": "score", "column": "points", "direction": "lower", "cutoff": 600}


def scores(rows=20_000, seed=0):
    rng = np.random.default_rng(seed)
    risk = 1 / (1 + np.exp(-(log_odds := rng.normal(-2, 1.2, rows))))
    frame = pd.DataFrame(
        {
            "p d%": np.where(rng.random(rows) < 0.02, 0.3, risk),
            "points": np.round(560 - 30 * log_odds),
            "grade": np.array(list("ABC"))[np.digitize(log_odds, [-3, -1])],
            "channel": rng.choice(["app", "shop", None], rows),
            "day": (np.datetime64("2026-01-03") + rng.integers(300, size=rows)).astype(object),
            "bad": np.where(rng.random(rows) < risk, "yes", "no"),
        }
    )
    frame.loc[::97, ["p d%", "points"]], frame.loc[::101, "bad"] = None, None
    return frame


@pytest.fixture(
    params=[
        *("parquet", "folder", "csv", "sqlite"),
        pytest.param("postgres", marks=pytest.mark.skipif(not POSTGRES, reason="needs PostgreSQL")),
    ]
)
def stored(request, tmp_path, monkeypatch):
    def stored(frame):
        if request.param == "csv":
            frame.to_csv("sc[o]res.csv", index=False, sep=";", decimal=",", na_rep="NA")
            return {"path": "sc[o]res.csv", "decimal": ","}
        if request.param in ("parquet", "folder"):
            frame.to_parquet("scores.parquet", partition_cols=["grade"] if request.param == "folder" else None)
            return {"path": "scores.parquet"}
        url, name = POSTGRES if request.param == "postgres" else f"sqlite:///{tmp_path}/s.db", f"s{uuid4().hex}"
        frame.rename(columns={"p d%": "p"}).to_sql(name, sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool))
        monkeypatch.setenv("WAREHOUSE", url)
        return {"query": f'SELECT *, p AS "p d%" FROM {name} -- all', "url_env": "WAREHOUSE"}

    return stored


def declared(data, model=RISK, **keys):
    return {"data": {"target": "bad", "positive": "yes", "aggregate": True} | data, "models": {"m": model}} | keys


@pytest.mark.parametrize("model", [RISK, POINTS], ids=["risk", "points"])
def test_counts_give_what_the_rows_give(model, stored, compute):
    data = stored(scores()) | {"outcome_window": "45 days", "as_of": "2026-11-20"}
    keys = {"segments": ["channel"], "split": {"date": "day", "test_from": "2026-04-10"}}
    counted = compute(declared(data, model, **keys), formats="html")
    whole = compute(declared(data | {"aggregate": False}, model, **keys))
    pd.testing.assert_frame_equal(counted.splits, whole.splits, check_dtype=False)
    assert counted.dropped[["split", "column", "n"]].equals(whole.dropped[["split", "column", "n"]])
    exact = ["n", "events", "sensitivity", "specificity"]
    for table, columns in {"confusion": ["tp", "fp", "fn", "tn"], "segments": exact}.items():
        first, second = (run.tables[table].query("criterion == 'current'")[columns] for run in (counted, whole))
        assert first.to_numpy(float) == pytest.approx(second.to_numpy(float))
    assert counted.periods.events.tolist() == whole.periods.events.tolist()
    assert counted.sources.rows[0] == 20_000 and counted.verdict == whole.verdict
    if model is RISK:
        bound = one(counted, "metrics", metric="auc_error_bound", split="test").value
        assert abs(auc(counted, "m") - auc(whole, "m")) < bound < 1e-3
        assert counted.grades.predicted.tolist() == pytest.approx(whole.grades.predicted.tolist(), rel=1e-3)
    else:
        assert auc(counted, "m") == pytest.approx(auc(whole, "m"), abs=1e-12)
    assert ("can move an AUC by at most" in prose(counted)) == (model is RISK)
    assert ("every figure is exact" in prose(counted)) == (model is POINTS)


def test_a_value_that_does_not_fit_is_refused(stored, refusal):
    frame = scores(500)
    frame.loc[7, "p d%"] = -0.5
    assert "'-0.5' is not a probability" in refusal(declared(stored(frame)))


def test_text_is_never_taken_for_a_score(stored, refusal):
    frame = scores(500).assign(points="600")
    frame.loc[7, "points"] = "high"
    assert any(sign in refusal(declared(stored(frame), POINTS)) for sign in ("high", "holds text"))


@pytest.mark.parametrize("seed", range(3))
def test_any_shape_of_score_is_grouped_finely_and_repeatably(seed, compute):
    rng, frame = np.random.default_rng(seed), scores(seed=seed).dropna(subset="points")
    smooth = frame.points + rng.random(len(frame))
    shaped = (np.exp(smooth / 20), 1e6 + smooth / 100, (smooth - 620) ** 3)[seed]
    frame.assign(points=shaped).to_parquet("s.parquet")
    first, second, whole = (compute(declared({"path": "s.parquet", "aggregate": on}, POINTS)) for on in (1, 1, 0))
    bound = one(first, "metrics", metric="auc_error_bound").value
    assert abs(auc(first, "m") - auc(whole, "m")) < bound < 2e-3 and first.metrics.equals(second.metrics)


def test_a_cutoff_holds_in_single_precision(compute):
    scores().round({"p d%": 3}).astype({"p d%": "float32"}).to_parquet("s.parquet")
    runs = [compute(declared({"path": "s.parquet", "aggregate": on}, RISK | {"cutoff": 0.7})) for on in (True, False)]
    assert len({one(run, "confusion", criterion="current").tp for run in runs}) == 1


def test_what_counts_cannot_give_is_refused(refusal):
    scores().assign(amount=np.arange(20_000)).to_parquet("s.parquet")
    data = {"path": "s.parquet"}
    assert "the model m, which is no score" in refusal(declared(data, {"kind": "logit"}))
    assert "data.cluster" in refusal(declared(data | {"cluster": "channel"}))
    assert "a split at random" in refusal(declared(data, split={"test": 0.3}))
    assert "'amount' has over 1,000 values" in refusal(declared(data, segments=["amount"]))
    assert "in memory already" in refusal(declared(data), scores(50))


def test_data_that_will_not_fit_is_refused_unread(refusal):
    Path("huge").mkdir()
    pd.DataFrame({"points": np.zeros(5_000_000, "int8"), "bad": True}).to_parquet("part.parquet")
    for at in range(5000):
        os.link("part.parquet", f"huge/{at}.parquet")
    assert "set data.aggregate: true" in refusal(declared({"path": "huge", "aggregate": False}, POINTS))


def test_long_work_tells_of_itself(caplog, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_NEWS", 0.01)
    with caplog.at_level(logging.INFO, reportgen.__name__), progress.doing(lambda: "Counting"):
        while not caplog.messages:
            time.sleep(0.01)
    assert caplog.messages[0].startswith("Counting, after")


@pytest.mark.parametrize(
    ("points", "day", "keys", "words"),
    [
        ("1.25", "2026-01-05", {"decimal": ","}, "'1.25' is no number with a decimal comma"),
        ("1.250", "2026-01-05", {}, "may mark decimals or thousands"),
        ("1,25", "2026-01-05", {}, "'1,25' is no number with a decimal point"),
        ("7", "20/01/25", {}, "'20/01/25' is no date"),
        ("7", "2026-02-01T00:30:00+02:00", {}, "time in UTC"),
    ],
)
def test_text_that_could_be_read_in_two_ways_is_refused(points, day, keys, words, refusal):
    Path("s.csv").write_text(f"points;day;bad\n800;2026-01;no\n{points};{day};yes\n950;2026-01-07;no\n")
    assert words in refusal(declared({"path": "s.csv", "date": "day"} | keys, POINTS))


def test_times_in_another_zone_are_refused(refusal):
    frame = scores(50)
    frame.assign(day=pd.to_datetime(frame.day).dt.tz_localize("Asia/Tokyo")).to_parquet("s.parquet")
    assert "not in UTC" in refusal(declared({"path": "s.parquet", "date": "day"}))


def test_a_gap_is_one_in_any_case_of_letters(compute):
    Path("s.csv").write_text("points,bad\n800,no\nn/a,yes\nNull,no\n500,yes\n950,no\n600,yes\n")
    assert list(compute(declared({"path": "s.csv"}, POINTS)).splits.n) == [4]
