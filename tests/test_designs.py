"""Pending outcomes, and which rows fit, choose and measure."""

import numpy as np
import pandas as pd
import pytest
from conftest import SCORE, auc, book, codes, one, spec
from pages import prose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

UNSPLIT = {"data": {"target": "bad", "positive": "yes"}, "models": {"logit": {"formula": "bad ~ a + b"}}}
CHECKS = [{"metric": "auc", "fail_below": 0.6}, {"metric": "psi", "fail_above": 0.25}]


@pytest.mark.parametrize(
    ("models", "rows", "method", "words"),
    [
        (SCORE, 300, "whole", "Nothing is fitted here, so every row is a test row."),
        (["lda"], 1500, "cross_validation", "under 100 cases of the rarer outcome, so none are set apart"),
        (["lda"], 2200, "random", "which is enough to set test rows apart"),
    ],
)
def test_the_default_design_and_its_reason(compute, models, rows, method, words):
    run = compute(UNSPLIT | {"models": models}, book(rows).drop(columns="split"), formats="html")
    assert run.result.run["design"]["method"] == method
    assert one(run, "splits", split="test")["n"] == pytest.approx(rows / (5 if method == "random" else 1), abs=1)
    assert [said for said in ("Nothing is fitted", "none are set", "is enough to set") if said in prose(run)] == [
        said for said in ("Nothing is fitted", "none are set", "is enough to set") if said in words
    ]


def test_a_small_sample_hardly_depends_on_the_seed(compute):
    frame, quick = book(350), {"cutoffs": {"resamples": 0, "criteria": [0.3]}}
    assert np.ptp([auc(compute(UNSPLIT | quick | {"seed": seed}, frame), "logit") for seed in range(8)]) < 0.02


def test_cross_validation_is_scikit_learns_on_the_same_folds(compute):
    """With as many folds as groups, the folds are known."""
    frame = book(400).assign(site=np.arange(400) % 4)
    run, scores = compute(UNSPLIT | {"split": {"cross_validation": 4, "group": "site"}}, frame), np.empty(400)
    x, y = frame[["a", "b"]], frame.bad == "yes"
    for held in (frame.site == site for site in range(4)):
        scores[held] = LogisticRegression(C=1e12, tol=1e-10).fit(x[~held], y[~held]).decision_function(x[held])
    assert auc(run, "logit") == pytest.approx(roc_auc_score(y, scores))
    assert "too_few_clusters" in codes(run)


def test_the_bootstrap_finds_that_noise_has_learnt_nothing(compute):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 12)), columns=list("cdefghijklmn")).assign(bad=["yes", "no"] * 100)
    run = compute(UNSPLIT | {"models": ["logit"], "split": {"bootstrap": 60}}, frame, formats="html")
    area, slope = (one(run, "optimism", metric=metric) for metric in ("auc", "calibration_slope"))
    assert (
        area["corrected"] == pytest.approx(0.5, abs=0.03)
        and area["optimism"] > 0.07
        and slope["apparent"] == pytest.approx(1)
        and slope["corrected"] < 0.7
    )
    assert "no_discrimination" in codes(run) and "Corrected for optimism" in prose(run)


def test_a_month_without_outcomes_shows_its_drift_and_leaves_the_rest_pending(compute):
    book(600).drop(columns="split").to_csv("train.csv", index=False)
    book(300, 1, shift=1.2).drop(columns=["split", "bad"]).to_csv("month.csv", index=False)
    source = {"data": UNSPLIT["data"] | {"train": "train.csv", "test": "month.csv"}, "models": SCORE, "checks": CHECKS}
    run = compute(source | {"segments": ["region"]}, formats="html,pdf,summary,xlsx,qmd")
    assert [row["status"] for row in run.result.tables["checks"]] == ["pending", "fail"]
    assert (one(run, "splits", split="test")["pending"], run.exit_code) == (300, 3)
    share = (pd.read_csv("month.csv").pd >= 0.5).mean()
    assert one(run, "confusion", criterion="0.5", split="test")["flag_rate"] == pytest.approx(share)
    assert "has no outcome column" in prose(run) and "of the 300 test rows positive" in prose(run)


def test_a_declared_prevalence_clears_a_model_that_is_right_for_the_population(compute):
    frame = book(12_000)
    sampled = frame[(frame.bad == "yes") | (frame.index % 4 == 0)]
    source = spec(models=SCORE, cutoffs={"criteria": [0.3]})
    assert "miscalibration" in codes(compute(source, sampled))
    source["cutoffs"]["prevalence"] = (frame.bad == "yes").mean()
    assert "miscalibration" not in codes(compute(source, sampled))


@pytest.mark.parametrize(
    "kind", ["ridge", "tree", "random_forest", "gradient_boosting", "svm", "neural_network", "gam"]
)
def test_every_kind_of_model_heeds_the_weights(compute, kind):
    """The outcome follows `a` in the heavy rows, and goes against it in the many light ones."""
    frame, light = book(450, signal=3), np.arange(450) % 5 < 3
    frame = frame.assign(a=np.where(light, -frame.a, frame.a), w=np.where(light, 1, 100))
    source = spec(
        {"weight": "w"}, models={kind: {"formula": "bad ~ a"}}, cutoffs={"criteria": [0.3], "choose_on": "train"}
    )
    assert auc(compute(source, frame), kind) > 0.75


@pytest.mark.parametrize(("weight", "words"), [(-1, "is negative"), ("heavy", "heavy")])
def test_a_weight_that_is_none_is_refused(refusal, weight, words):
    frame = book().assign(w=[weight] + [1] * 599)
    frame.to_csv("rows.csv", index=False)
    assert words in refusal(spec({"weight": "w", "path": "rows.csv"}))


@pytest.mark.parametrize(
    "keys", [{}, {"split": {"train": 0.7, "test": 0.3}}, {"split": {"train": 0.7, "test": 0.3, "group": "id"}}]
)
def test_pending_rows_that_have_drifted_are_seen_in_any_design(compute, keys):
    for shift in (0, 1.2):
        frame = pd.concat([book(1200), book(600, 1, shift).assign(bad=None)]).assign(id=np.arange(1800) % 300)
        run = compute(UNSPLIT | {"models": SCORE} | keys, frame)
        assert ("drift" in codes(run), one(run, "splits", split="test")["pending"]) == (bool(shift), 600)


def test_a_challenger_takes_no_rows_from_the_champion(compute):
    source = UNSPLIT | {"models": SCORE | UNSPLIT["models"], "champion": "vendor", "cutoffs": {"resamples": 0}}
    run = compute(source, frame := book(2200), formats="html")
    assert auc(run, "vendor") == pytest.approx(roc_auc_score(frame.bad == "yes", frame.pd))
    assert "the champion is judged on all of them" in prose(run)


def test_repeated_rows_do_not_pass_for_a_large_sample(compute):
    frame = book(60).assign(id=range(60)).loc[np.repeat(range(60), 40)]
    run = compute(UNSPLIT | {"data": UNSPLIT["data"] | {"cluster": "id"}, "cutoffs": {"resamples": 0}}, frame)
    assert run.result.run["design"]["reason"] == "few_events"
    assert "from the equivalent of" in run.result.tables.one("findings", code="too_few_events", model="logit")["seen"]


def test_the_bootstrap_design_still_judges_slopes_and_baselines(compute):
    models = SCORE | {"logit": {"formula": "bad ~ a + b", "baseline_auc": 0.97}}
    run = compute(UNSPLIT | {"models": models, "split": {"bootstrap": 20}}, book(2000, signal=0.6))
    assert one(run, "findings", code="miscalibration")["facts"]["signs"]["slope"]
    assert one(run, "findings", code="auc_drop")["model"] == "logit"


def test_a_run_without_any_outcome_does_not_pass_on_nothing(compute):
    run = compute(UNSPLIT | {"models": SCORE, "cutoffs": {"criteria": [0.3]}}, book().assign(bad=None), formats="html")
    assert run.verdict == "warn" and "nothing shows whether the model still works" in prose(run)


def test_a_collapse_on_the_validation_rows_stands_while_the_test_rows_wait(compute):
    for signal, verdict in ((1, "pass"), (0, "warn")):
        later = book(900, 3, signal=signal).assign(split="validation"), book(900, 2).assign(split="test", bad=None)
        run = compute(spec(models=SCORE), pd.concat([book(900).assign(split="train"), *later]))
        assert (run.verdict, {"auc_drop", "no_discrimination"} <= codes(run)) == (verdict, not signal)


def test_a_check_in_the_bootstrap_design_tests_the_corrected_rate(compute):
    check = {"metric": "sensitivity", "criterion": "Youden", "fail_below": 0.1}
    run = compute(UNSPLIT | {"split": {"bootstrap": 30}, "checks": [check]}, book(200))
    apparent = one(run, "confusion", criterion="Youden")["sensitivity"]
    assert one(run, "checks")["value"] == one(run, "cutoffs", criterion="Youden")["sensitivity_corrected"] < apparent


def test_a_file_without_events_runs_once_that_is_confirmed(compute, refusal):
    frame, source = book().assign(bad="no"), UNSPLIT | {"models": SCORE}
    assert "listing 'no' under data.negative" in refusal(source, frame)
    assert "miscalibration" in codes(compute(source | {"data": UNSPLIT["data"] | {"negative": "no"}}, frame))
