"""What must hold of every table, whatever the rows stand for."""

import numpy as np
import pandas as pd
import pytest
from conftest import book, spec

seeds = pytest.mark.parametrize("seed", range(2))

SCALE = {"A": 0.05, "B": 0.15, "C": 0.3, "D": 0.6}
MODELS = {
    "logit": {"formula": "bad ~ a + b + region"},
    "lda": {"formula": "bad ~ a + b + region"},
    "qda": {"formula": "bad ~ a + b"},
    "curved": {"kind": "logit", "formula": "bad ~ poly(a, 2) + b"},
    "lean": {"kind": "logit", "formula": "bad ~ a + b + region", "stepwise": "aic"},
    "vendor": {"kind": "score", "column": "pd", "probability": True, "grade": "grade"},
    "rated": {"kind": "score", "grade": "grade", "end_grade": "end", "master_scale": SCALE, "correlation": 0.1},
    "card": {"kind": "scorecard", "formula": "bad ~ a + b + region"},
}
# These describe the file, not its cases.
ABOUT_THE_FILE = ("sources", "history", "changes", "row_quality")


def loans(seed):
    frame, rng = book(420, seed), np.random.default_rng([seed, 1])
    frame["grade"] = pd.qcut(frame.pd, 4, labels=list("ABCD")).astype(str)
    frame["day"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(0, 90, len(frame)), "D")
    frame["times"], frame["w"] = rng.integers(1, 4, len(frame)), rng.lognormal(size=len(frame))
    frame["end"], frame["amount"] = np.roll(frame.grade, 1), rng.integers(1, 90, len(frame))
    frame["person"] = np.arange(len(frame)) // 9 * 3 + np.arange(len(frame)) % 3
    frame.loc[rng.random(len(frame)) < 0.03, "b"] = np.nan
    frame.loc[(frame.split == "test") & (rng.random(len(frame)) < 0.1), "bad"] = None
    return frame


def everything(models=MODELS, **data):
    cutoffs = {"criteria": ["Youden", "MaxEfficiency", "closest-point", "MaxProfit", 0.3], "resamples": 100}
    data |= {"date": "day", "missing": "impute", "exposure": "amount"}
    return spec(data, models=models, segments=["region"], cutoffs=cutoffs, decision={"gain": 0.2, "loss": 0.5})


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def differences(first, second, spared=lambda table, column: False):
    """The columns of any table in which two runs differ."""
    found = {}
    for table in {*first.result.tables, *second.result.tables} - set(ABOUT_THE_FILE):
        left, right = (dict(leaves(run.result.tables[table])) for run in (first, second))
        for path in left.keys() | right.keys():
            expected = left.get(path, "absent")
            expected = pytest.approx(expected, rel=1e-6, abs=1e-8) if isinstance(expected, float) else expected
            if right.get(path, "absent") != expected and not spared(table, path[1]):
                found.setdefault((table, path[1]), (left.get(path), right.get(path)))
    return found


@seeds
@pytest.mark.parametrize("also", [{}, {"weight": "w"}, {"cluster": "person"}], ids=["plain", "weights", "clusters"])
def test_a_count_of_two_is_the_row_twice(compute, seed, also):
    frame = loans(seed)
    counted = compute(everything(count="times", **also), frame)
    expanded = compute(everything(**also), frame.loc[frame.index.repeat(frame.times)])
    assert len(counted.result.tables["segments"]) and len(counted.result.tables["periods"])
    assert differences(counted, expanded) == {}


def test_events_and_counts_are_the_expanded_file(compute):
    grades = pd.DataFrame({"grade": list("ABC"), "pd": [0.01, 0.05, 0.2], "n": [900, 500, 200], "d": [12, 24, 51]})
    rows = grades.loc[grades.index.repeat(grades.n)]
    rows = rows.assign(bad=1 * (rows.groupby("grade").cumcount() < rows.d))
    models = {"models": {"vendor": MODELS["vendor"]}}
    table = compute({"data": {"events": "d", "count": "n"}} | models, grades)
    expanded = compute({"data": {"target": "bad", "positive": 1}} | models, rows)
    assert differences(table, expanded, lambda table, column: column in ("seen", "message")) == {}


def is_weighted_total(table, column):
    totals = {"roc": "tp fp", "cutoff_curves": "tp fp", "gains": "n events", "score_bins": "events others"}
    money = "n events exposure profit profit_lower profit_upper"
    totals |= {"cutoff_curves": "tp fp profit", "grades": "exposure", "strategy": money, "profits": money}
    return (
        column.startswith("weighted_")
        or column == "excess"
        or column in (totals | {"stability_bins": "n train_n"}).get(table, "").split()
    )


@seeds
@pytest.mark.parametrize("factor", [1e-4, 3_000])
def test_scaling_the_weights_changes_only_weighted_totals(compute, seed, factor):
    frame, models = loans(seed), MODELS | {"lasso": {"formula": "bad ~ a + b"}, "gam": {"formula": "bad ~ s(a) + b"}}
    first, second = (compute(everything(models, weight="w"), frame.assign(w=frame.w * k)) for k in (1, factor))
    assert differences(first, second, is_weighted_total) == {}
    totals = [run.result.tables["splits"][0]["weighted_n"] for run in (first, second)]
    assert totals[1] == pytest.approx(factor * totals[0])


RAW_COUNTS = ("n", "events", "pending", "tp", "fp", "fn", "tn", "missing", "deviance", "null_deviance", "design_effect")

QUOTING_COUNTS = {("findings", part) for part in ("seen", "message", "facts")}


@seeds
def test_repeating_rows_within_their_cluster_changes_no_estimate_and_no_interval(compute, seed):
    frame, source = loans(seed), everything(cluster="person")
    once, often = (compute(source, frame.loc[frame.index.repeat(times)]) for times in (1, 5))

    def spared(table, column):
        return column in RAW_COUNTS or is_weighted_total(table, column) or (table, column) in QUOTING_COUNTS

    assert differences(once, often, spared) == {}


def test_a_line_of_totals_never_counts_as_cases(compute, refusal):
    lines = [["A", 0.01, 900, 12], ["B", 0.05, 500, 24], ["C", 0.2, 200, 51], ["Total", 0.05, 1600, 87]]
    pd.DataFrame(lines, columns=["grade", "pd", "n", "d"]).to_csv("grades.csv", index=False)
    source = {"data": {"path": "grades.csv", "events": "d", "count": "n"}, "models": {"vendor": MODELS["vendor"]}}
    assert compute(source).result.tables["splits"][0]["n"] == 1600
    assert "line 5" in refusal(source | {"models": {"vendor": {"kind": "score", "column": "pd"}}})


def test_a_pending_row_with_a_category_called_average_is_a_case(compute):
    frame = book(300).assign(rating=["good", "poor", "average"] * 100, split=["train"] * 200 + ["test"] * 100)
    frame.loc[297:, "bad"] = None
    assert list(compute(spec(models={"logit": {"formula": "~ a + rating"}}), frame).splits.pending) == [0, 3]
