"""Findings, declared checks, segments and periods."""

import numpy as np
import pandas as pd
import pytest
from conftest import SCORE, book, codes, one, spec
from sklearn.metrics import confusion_matrix, roc_auc_score


def checked(*checks, **keys):
    return spec(models=SCORE, checks=list(checks), **keys)


@pytest.mark.parametrize(
    ("check", "status", "code"),
    [
        ({"metric": "auc", "warn_below": 0.7}, "pass", 0),
        ({"metric": "auc", "warn_below": 0.9, "fail_below": 0.7}, "warn", 0),
        ({"metric": "auc", "field": "lower", "fail_below": 0.8}, "fail", 3),
        ({"metric": "psi", "model": "Vendor", "fail_above": 0.001}, "fail", 3),
        ({"metric": "sensitivity", "criterion": 0.5, "fail_below": 0.1}, "pass", 0),
        ({"metric": "auc", "variable": "region", "fail_below": 0.6}, "pass", 0),
        ({"metric": "events", "fail_below": 1000}, "fail", 3),
        ({"metric": "auc", "split": "validation", "warn_below": 0.7}, "not_evaluated", 3),
    ],
)
def test_checks_set_the_exit_code(check, status, code, compute):
    run = compute(checked(check, segments=["region"]), book())
    assert one(run, "findings", code="check")["status"] == status
    assert run.exit_code == code and (run.verdict == "fail") == (code == 3)


def test_a_check_without_a_figure_fails(compute):
    frame = book()
    no_events = frame.assign(bad=frame.bad.mask(frame.split == "test", "no"))
    no_outcomes = frame.assign(bad=frame.bad.mask(frame.split == "test"))
    for rows, status, code in ((no_events, "not_evaluated", 3), (no_outcomes, "pending", 0)):
        run = compute(checked({"metric": "auc", "warn_below": 0.5}), rows)
        assert (one(run, "checks")["status"], run.exit_code) == (status, code)
    models = SCORE | {"logit": {"formula": "~ log(a)"}}
    run = compute(spec(models=models, checks=[{"metric": "auc", "model": "logit", "fail_below": 0.5}]), frame)
    assert one(run, "checks")["status"] == "not_evaluated"


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ({"metric": "jeffreys_p"}, "tests nothing"),
        ({"metric": "auc", "variable": "regoin"}, "Did you mean 'region'?"),
        ({"metric": "gvif"}, "tests nothing"),
    ],
)
def test_a_check_that_names_nothing_is_a_mistake(check, words, refusal):
    assert words in refusal(checked(check | {"fail_below": 0}, segments=["region"]), book())


def test_a_sound_model_raises_few_false_alarms(compute):
    alarms = {"miscalibration", "drift", "auc_drop", "overfitting"}
    runs = (compute(spec(models=SCORE, cutoffs={"resamples": 0}), book(300, seed)) for seed in range(60))
    assert sum(bool(codes(run) & alarms) for run in runs) <= 12


def test_real_faults_are_found(compute):
    later = book(1500, 1, shift=0.8, signal=0.3).assign(split="test")
    frame = pd.concat([book(1500).assign(split="train"), later])
    frame["grade"] = pd.cut(frame.pd, [0, 0.1, 0.3, 1], labels=list("CBA")).astype(str)
    models = {"vendor": SCORE["vendor"] | {"grade": "grade"}, "logit": {"formula": "~ a + b"}}
    run = compute(spec(models=models), frame)
    assert {"miscalibration", "drift", "auc_drop", "overfitting", "grade_backtest"} <= codes(run)
    assert {f["variable"] for f in run.result.tables.where("findings", code="drift")} == {None, "a"}
    assert run.grades.grade[:3].tolist() == ["C", "B", "A"]
    assert all(f["seen"] and f["why"] and f["action"] for f in run.result.tables["findings"])


def test_the_baseline_of_the_auc_drop(compute):
    frame = book()
    assert "auc_drop_p" not in set(compute(spec(), frame).metrics.metric)
    declared = compute(spec(models={"logit": {"formula": "~ a", "baseline_auc": 0.95}}), frame)
    assert one(declared, "metrics", metric="auc_drop_p")["value"] < 0.001
    three = compute(spec(split={"train": 0.5, "validation": 0.25}), frame)
    exact, two_sample = (one(three, "metrics", metric=m) for m in ("auc_drop_p", "auc_drop_two_sample_p"))
    assert exact["baseline_from"] == "validation" and abs(two_sample["value"] - 0.5) < abs(exact["value"] - 0.5)


def test_a_useless_cutoff_is_called_so(compute):
    frame = pd.DataFrame({"pd": np.linspace(0.01, 0.4, 100), "bad": ["yes", *["no"] * 9] * 10})
    run = compute(spec(models=SCORE, split="none", cutoffs={"criteria": ["MaxEfficiency", "MinValuePPV"]}), frame)
    assert one(run, "findings", code="no_gain")["criterion"] == "MaxEfficiency"
    assert one(run, "cutoffs", criterion="MinValuePPV")["cutoff"] is None


def test_segments_periods_gains_and_net_benefit_against_pandas(compute):
    frame = book(900).assign(when=pd.date_range("2026-01-01", periods=900, freq="4h"))
    frame.loc[:35, "region"] = "islands"
    run = compute(spec({"date": "when"}, models=SCORE, segments=["region", "a"], cutoffs={"criteria": [0.3]}), frame)
    test = frame[frame.split == "test"].assign(y=lambda f: f.bad == "yes")
    for level, rows in test.groupby("region"):
        row = one(run, "segments", split="test", level=level)
        assert [row[cell] for cell in ("tn", "fp", "fn", "tp")] == confusion_matrix(
            rows.y, rows.pd >= 0.3
        ).ravel().tolist()
        assert row["too_small"] == (level == "islands")
    flagged = (test.pd >= 0.3).groupby(test.region).mean().drop("islands")
    assert one(run, "segment_gaps", split="test", variable="region")["flag_ratio"] == pytest.approx(
        flagged.min() / flagged.max()
    )
    assert len(run.result.tables.where("segments", split="test", variable="a")) == 5
    for month, rows in test.groupby(test.when.dt.strftime("%Y-%m")):
        row = one(run, "periods", split="test", period=month)
        assert (row["auc"], row["observed_expected"]) == pytest.approx(
            (roc_auc_score(rows.y, rows.pd), rows.y.sum() / rows.pd.sum())
        )
    top = test.nlargest(30, "pd")
    assert one(run, "gains", split="test", decile=1)["lift"] == pytest.approx(top.y.mean() / test.y.mean())
    point = run.result.tables["decision_curve"][9]
    called, odds = test.pd >= point["threshold"], point["threshold"] / (1 - point["threshold"])
    assert point["net_benefit"] == pytest.approx((called & test.y).mean() - (called & ~test.y).mean() * odds)


def test_a_leak_through_missing_values(compute):
    frame = book().assign(loss=lambda f: f.b.where(f.bad == "yes"))
    run = compute(spec({"missing": "impute"}, models={"logit": {"formula": "~ a + loss"}}), frame)
    assert one(run, "findings", code="leakage")["variable"] == "loss"


def test_a_recent_collapse_and_an_idle_cutoff_are_warnings(compute):
    frame = pd.concat([book(2000), book(1000, 1, signal=0)]).assign(
        when=pd.date_range("2026-01-01", periods=3000, freq="2h")
    )
    run = compute(spec({"date": "when"}, models=SCORE, split="none", cutoffs={"criteria": [0.999]}), frame)
    assert {"period_drop", "idle_cutoff"} <= {finding["code"] for finding in run.result.concerns}


def test_the_recommendation_follows_its_rule(compute):
    models = {"qda": {"formula": "~ a + b"}, "logit": {"formula": "~ a + b"}}
    assert one(compute(spec(models=models), book(3000)), "recommendation")["model"] == "logit"
    run = compute(spec(models=models), book())
    areas = sorted((one(run, "metrics", model=m, split="test", metric="auc")["value"], m) for m in models)
    limit = {"metric": "auc", "fail_below": (areas[0][0] + areas[1][0]) / 2}
    advice = one(compute(spec(models=models, checks=[limit]), book()), "recommendation")
    assert (advice["model"], advice["withheld"], advice["steps"][0]["reason"]) == (areas[1][1], None, "checks")


def test_a_missing_cutoff_or_outcome_fails_the_check_that_needs_it(compute):
    models = SCORE | {"weak": {"kind": "logit", "formula": "~ region"}}
    cutoffs = {"criteria": [{"name": "MinValueSpSe", "sensitivity": 0.65, "specificity": 0.65}]}
    run = compute(spec(models=models, cutoffs=cutoffs, checks=[{"metric": "sensitivity", "fail_below": 0.4}]), book())
    assert dict(zip(run.checks.model, run.checks.status, strict=True)) == {"vendor": "pass", "weak": "not_evaluated"}
    no_events = book().assign(bad=lambda f: f.bad.mask(f.split == "test", "no"))
    assert compute(checked({"metric": "lift", "fail_below": 0}), no_events).exit_code == 3


def test_an_identifier_is_no_segment(refusal):
    assert "names single rows" in refusal(spec(segments=["name"]), book().assign(name=[f"B{i}" for i in range(600)]))
