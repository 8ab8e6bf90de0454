"""Whom the verdict is about, what may colour it, and what the first page says of that."""

import numpy as np
import pandas as pd
import pytest
from conftest import SCORE, auc, book, codes, one, spec
from pages import prose
from scipy import stats
from scipy.special import expit, logit
from statsmodels.stats import multitest, proportion

from reportgen.checks import budget
from reportgen.spec.policy import Policy
from reportgen.stats.winner import winners_luck
from reportgen.support.resources import template_data

SUMMARY = {"report": {"sections": ["summary", "checks"]}}
UNSPLIT = {"data": {"target": "bad", "positive": "yes"}} | SUMMARY


def column(name, **keys):
    return {"kind": "score", "column": name} | keys


def statuses(run, code):
    return {row["model"] or row["variable"]: row["status"] for row in run.result.tables.where("findings", code=code)}


def rated(rows=3000, seed=0):
    frame, rng = book(rows, seed), np.random.default_rng(100)
    return frame.assign(
        points=(600 - 30 * logit(frame.pd)).round(),
        grade=pd.cut(frame.pd, [0, 0.1, 0.3, 1], labels=list("ABC")).astype(str),
        rough=frame.a + rng.normal(size=rows),
        half=frame.pd / 2,
        noise=rng.normal(size=rows),
    )


def test_a_champion_keeps_the_report_and_a_challengers_fault_is_a_note(compute):
    models = {"new": column("half", probability=True), "live": column("rough", cutoff=0.5), "coin": column("noise")}
    source = spec(models=models, checks=[{"metric": "auc", "fail_below": 0.6}], **SUMMARY)
    run = compute(source | {"champion": "Live"}, frame := rated(), formats="html")
    assert (run.verdict, one(run, "checks")["model"]) == ("pass", "live")
    assert one(run, "recommendation").items() >= {"model": "live", "criterion": "current"}.items()
    assert (statuses(run, "miscalibration"), statuses(run, "no_discrimination")) == ({"new": "note"}, {"coin": "note"})
    test = frame[frame.split == "test"]
    calls = one(run, "confusion", model="live", criterion="current", split="test")
    assert calls["tp"] == ((test.rough >= 0.5) & (test.bad == "yes")).sum()
    said = ("under validation is live", "The challenger new ranks cases better", "live ranks cases better than coin")
    assert all(words in prose(run) for words in (*said, "Current cutoff for live: 0.5."))
    free = compute(source, frame, formats="html")
    assert (one(free, "recommendation")["model"], statuses(free, "miscalibration")) == ("new", {"new": "warn"})
    assert not any(words in prose(free) for words in (*said, "Current cutoff"))


def test_a_champion_must_exist_and_be_fitted(refusal):
    assert "Did you mean 'logit'?" in refusal(spec(champion="logti"), book())
    assert "The champion logit cannot be fitted" in refusal(
        spec(champion="logit", models=SCORE | {"logit": {"formula": "~ log(a)"}}), book()
    )


def test_one_model_has_points_a_probability_and_grades(compute):
    card = column("points", direction="lower", cutoff=620, probability_column="pd", grade="grade")
    apart = {"points": column("points", direction="lower"), "pd": column("pd", probability=True, grade="grade")}
    frame = rated().assign(day=pd.date_range("2026-01-01", periods=3000, freq="h").normalize())
    both, each = (
        compute(spec({"date": "day"}, models=models, segments=["region"]), frame, formats="html")
        for models in ({"card": card}, apart)
    )
    assert auc(both, "card") == auc(each, "points") != auc(each, "pd")
    for table, figure in (("grades", "jeffreys_p"), ("periods", "observed_expected"), ("calibration", "predicted")):
        assert [row[figure] for row in both.result.tables[table]] == [
            row[figure] for row in each.result.tables.where(table, model="pd")
        ]
    assert {row["observed_expected"] for row in both.result.tables["segments"]} == {
        row["observed_expected"] for row in each.result.tables.where("segments", model="pd")
    }
    assert "Its probability is the column pd" in prose(both) and "at or below this value" in prose(both)


def test_validation_rows_choose_and_test_rows_may_disagree(compute):
    frame = rated().assign(split=np.tile(["train", "validation", "test"], 1000))
    swapped = frame.assign(
        x=frame.pd.where(frame.split != "test", frame.rough), y=frame.rough.where(frame.split != "test", frame.pd)
    )
    source = spec(models={"y": column("y"), "x": column("x")}, **SUMMARY)
    fickle, steady = (
        compute(source, rows, formats="html") for rows in (swapped, frame.assign(x=frame.pd, y=frame.rough))
    )
    for run in (fickle, steady):
        assert one(run, "recommendation").items() >= {"model": "x", "chosen_on": "validation", "flattery": None}.items()
        assert "The choice was made on the validation rows" in prose(run) and "served to choose" not in prose(run)
    assert "do not confirm the choice" in prose(fickle) and "do not confirm" not in prose(steady)


def test_simplicity_wins_only_where_little_is_lost(compute):
    models = {"small": {"kind": "logit", "formula": "~ a"}, "full": {"kind": "logit", "formula": "~ a + b"}}
    run = compute(spec(models=models, **SUMMARY), book(330, seed=4), formats="html")
    assert auc(run, "full") - auc(run, "small") > 0.02 and one(run, "comparisons", split="test")["p_value"] > 0.05
    assert one(run, "recommendation")["model"] == "full" and "The comparison is inconclusive" in prose(run)
    assert "Any true gap" not in prose(run)
    models["small"]["formula"], models["full"]["formula"] = "~ a + b", "~ a + b + noise"
    run = compute(spec(models=models, **SUMMARY), rated(), formats="html")
    assert "small is preferred: it is simpler" in prose(run) and "inconclusive" not in prose(run)
    assert "Any true gap to the best is under 0.02" in prose(run)


def test_the_best_of_equal_markers_is_said_to_be_flattered(compute):
    rng, bad = np.random.default_rng(100), np.arange(300) % 3 == 0
    frame = pd.DataFrame({f"m{at}": rng.normal(bad) for at in range(10)}).assign(bad=np.where(bad, "yes", "no"))
    source = UNSPLIT | {"models": {name: column(name) for name in frame.columns[:-1]}, "cutoffs": {"resamples": 0}}
    run = compute(source, frame, formats="html")
    advice = one(run, "recommendation")
    plain = one(run, "metrics", model=advice["model"], metric="auc")
    assert (
        advice["flattery"] == pytest.approx(1.54 * plain["std_error"], rel=0.25)
        and advice["auc_lower"] < plain["lower"]
    )
    assert "that can flatter its AUC by about" in prose(run)
    clear = compute(source, frame.assign(m0=frame.m0 + 2 * bad), formats="html")
    assert "flatter its AUC" not in prose(clear) and "so clear a lead owes little" in prose(clear)


def test_the_winners_luck_is_that_of_the_largest_of_normal_draws():
    luck = winners_luck(np.ones(10), np.sqrt(2) * (1 - np.eye(10)))
    assert luck == pytest.approx((1.5388, stats.norm.ppf(0.975**0.1)), rel=0.015)
    assert winners_luck(np.ones(3), np.zeros((3, 3))) == pytest.approx((0, 1.96), abs=0.04)


def test_a_corrected_interval_excludes_zero_just_where_its_test_does(compute):
    seen = set()
    for seed in range(4):
        frame, rng = book(500, seed), np.random.default_rng(100 + seed)
        frame = frame.assign(**{f"m{at}": frame.a + rng.normal(0, 0.25 * at, 500) for at in range(5)})
        run = compute(UNSPLIT | {"models": {f"m{at}": column(f"m{at}") for at in range(5)}}, frame)
        for pair in run.result.tables["comparisons"]:
            assert (pair["lower_adjusted"] * pair["upper_adjusted"] > 0) == (pair["p_adjusted"] < 0.05)
            seen.add((pair["p_value"] < 0.05, pair["p_adjusted"] < 0.05))
    assert len(seen) == 3


def failures(*inquiries):
    budget.spend([budget.Inquiry(tests, print) for tests in inquiries], 0.05)
    return [test.failed for tests in inquiries for test in tests]


@pytest.mark.parametrize("seed", range(5))
def test_one_inquiry_is_holms_method(seed):
    p_values = np.random.default_rng(seed).random(8) ** 4
    assert failures([budget.Test(p, True) for p in p_values]) == list(
        multitest.multipletests(p_values, method="holm")[0]
    )


def test_many_tests_of_one_kind_take_no_more_of_the_budget_than_one():
    def harmless(chance=1):
        return [budget.Test(0.5, False, chance) for _ in range(100)]

    assert [failures([budget.Test(p, True)], harmless())[0] for p in (0.024, 0.026)] == [True, False]
    assert [failures([budget.Test(p, True)], harmless(1e-9))[0] for p in (0.049, 0.051)] == [True, False]
    assert failures([budget.Test(1e-9, False)]) == [False]


def test_the_test_of_the_level_is_near_the_exact_one(compute):
    frame = book(400, signal=0.8)
    events = (frame.bad == "yes").sum()
    exact = stats.poisson_binom(frame.pd.to_numpy())
    found = one(compute(UNSPLIT | {"models": SCORE}, frame), "metrics", metric="observed_expected")["p_value"]
    below = exact.cdf(events) - exact.pmf(events) / 2
    assert found == pytest.approx(2 * min(below, 1 - below), rel=0.05)


def test_groups_that_err_in_opposite_ways_are_found(compute):
    frame, source = book(4000), UNSPLIT | {"models": SCORE, "segments": ["region"]}
    assert compute(source, frame).verdict == "pass"
    off = frame.assign(pd=expit(logit(frame.pd) + frame.region.map({"north": 0.8, "south": -0.8, "west": 0})))
    finding = one(compute(source, off), "findings", code="segment_miscalibration")
    assert (finding["status"], {group["level"] for group in finding["facts"]["groups"]}) == ("warn", {"north", "south"})
    assert codes(compute(source, frame.assign(pd=frame.pd / 2))) & {"miscalibration", "segment_miscalibration"} == {
        "miscalibration"
    }


def test_each_group_is_set_against_the_reference(compute, refusal):
    frame, source = book(1500), UNSPLIT | {"models": SCORE, "cutoffs": {"criteria": [0.3]}}
    row = one(
        compute(source | {"segments": {"region": {"reference": "West"}}}, frame), "segment_contrasts", level="north"
    )
    caught = (frame.pd >= 0.3)[frame.bad == "yes"].groupby(frame.region).agg(["sum", "size"])
    expected = proportion.confint_proportions_2indep(*caught.loc["north"], *caught.loc["west"], method="newcomb")
    assert (row["sensitivity_gap_lower"], row["sensitivity_gap_upper"]) == pytest.approx(expected)
    largest = {
        row["reference"] for row in compute(source | {"segments": "region"}, frame).result.tables["segment_contrasts"]
    }
    assert largest == {frame.region.mode()[0]}
    assert "Did you mean 'west'?" in refusal(source | {"segments": {"region": {"reference": "wets"}}}, frame)


def test_a_protected_column_is_no_predictor_and_its_use_is_on_page_one(compute):
    frame = book(3000).drop(columns="pd").assign(age=np.random.default_rng(100).uniform(18, 80, 3000))
    frame["band"] = pd.cut(frame.age, [0, 30, 60, 99], labels=["young", "middle", "old"]).astype(str)
    source = spec(segments={"band": {"protected": True}}, report={"sections": ["summary"]})
    uses = {
        None: "logit uses age, from which the protected column band can be told",
        "~ a + band": "logit uses the protected column band as a predictor",
        "~ a + b + region": None,
    }
    for formula, words in uses.items():
        run = compute(source | {"models": {"logit": {"formula": formula}}}, frame, formats="html")
        assert ("band" in one(run, "models")["terms"]) == (formula == "~ a + band")
        assert words in prose(run) if words else "protected" not in prose(run)


@pytest.mark.parametrize(("protected", "status"), [(True, "warn"), (False, "note")])
def test_only_a_protected_groups_gap_warns(compute, protected, status):
    frame = book(4000).assign(sex=np.tile(["f", "m"], 2000))
    source = UNSPLIT | {"models": {"x": column("a", cutoff=0.5)}, "segments": {"sex": {"protected": protected}}}
    assert "segment_gap" not in codes(compute(source, frame))
    run = compute(source, frame.assign(a=frame.a + 0.7 * (frame.sex == "m")), formats="html")
    assert statuses(run, "segment_gap") == {"x": status} and "points higher for “m”" in prose(run)


def test_a_selection_counts_all_its_candidates(compute):
    rng = np.random.default_rng(100)
    frame = book(450).drop(columns="pd").assign(**{f"n{at}": rng.normal(size=450) for at in range(12)})
    chosen = compute(spec(models={"logit": {"stepwise": "bic"}}), frame)
    assert "selects among 16 coefficients" in one(chosen, "findings", code="too_few_events", model="logit")["seen"]
    assert "logit" not in statuses(compute(spec(models={"logit": {"formula": "~ a + b"}}), frame), "too_few_events")


def test_many_categories_leak_only_if_they_do(compute):
    frame, rng = book(3000).drop(columns="pd"), np.random.default_rng(100)
    for leaks in (False, True):
        code = rng.integers(200, size=3000) + 200 * ((frame.bad == "yes") if leaks else rng.integers(2, size=3000))
        run = compute(
            spec(models={"ridge": {"formula": "~ a + shop", "params": {"lambda": 0.1}}}),
            frame.assign(shop=[f"s{c}" for c in code]),
        )
        assert ("leakage" in codes(run)) == leaks
        assert leaks or one(run, "variables", variable="shop")["auc"] < 0.55


def test_the_spec_sets_thresholds_accepts_findings_and_can_leave_the_colour_to_its_checks(compute):
    frame = pd.concat([book(1500).assign(split="train"), book(1500, 1, shift=0.6).assign(split="test")])
    source = spec(models=SCORE, checks=[{"metric": "auc", "fail_below": 0.6}], **SUMMARY)
    said = ("Thresholds that the spec changes", "A campaign <b>drew</b> them", "only the checks set this verdict")
    accept = [{"finding": "drift", "reason": said[1]}, {"finding": "leakage", "variable": "a", "reason": "Known."}]
    policies = [{"material_psi": 0.9}, {"accept": accept}, {"verdict_from": "checks"}, {}]
    for at, policy in enumerate(policies):
        run = compute(source | {"policy": policy}, frame, formats="html")
        assert run.verdict == ("pass" if policy else "warn")
        assert [words in prose(run) for words in said] == [at == place for place in range(3)]
        assert statuses(run, "drift") == ({}, {"vendor": "note"}, {"vendor": "warn"}, {"vendor": "warn"})[at]
        assert ("Not raised" in prose(run)) == (at == 1)


def test_an_accepted_marker_no_longer_blocks_the_recommendation(compute):
    frame = book(1500).drop(columns="pd")
    frame["marker"] = 2.8 * (frame.bad == "yes") + np.random.default_rng(100).normal(size=1500)
    for variable, withheld in (("marker", None), ("a", "leakage")):
        policy = {"accept": {"finding": "leakage", "variable": variable, "reason": "It is that good."}}
        assert one(compute(spec(models=["lda"], policy=policy), frame), "recommendation")["withheld"] == withheld


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ({"accept": [{"finding": "drfit", "reason": "x"}]}, "Did you mean 'drift'?"),
        ({"accept": [{"finding": "drift"}]}, "required"),
        ({"accept": [{"finding": "check", "reason": "x"}]}, "change its limits"),
        ({"verdict_from": "checks"}, "declares none"),
        ({"material_pis": 1}, "Did you mean 'material_psi'?"),
        ({"lowest_level": 1.2}, "lowest_level"),
    ],
)
def test_a_mistaken_policy_is_refused(refusal, policy, words):
    assert words in refusal(spec(policy=policy), book())


def test_every_threshold_has_a_name_for_readers():
    assert list(template_data("words.toml", {})["threshold"]) == list(Policy.model_fields)


def test_a_slope_that_the_sample_size_explains_is_put_down_to_few_events(compute):
    rng, source = np.random.default_rng(100), UNSPLIT | {"models": ["logit"], "split": {"cross_validation": 5}}
    frame = book(1500).drop(columns=["pd", "split"]).assign(**{f"n{at}": rng.normal(size=1500) for at in range(8)})
    small, large = (compute(source, rows, formats="html") for rows in (frame[:120], frame))
    assert "has too few events for its size" in prose(small) and "find no material" not in prose(small)
    assert "too few events" not in prose(large) and "find no material miscalibration" in prose(large)
    assert "miscalibration" not in codes(small) | codes(large)


def test_a_check_on_the_psi_keeps_train_rows_apart(compute):
    source = UNSPLIT | {"models": SCORE, "checks": [{"metric": "psi", "fail_above": 0.25}]}
    run = compute(source, book(1500))
    assert (run.result.run["design"]["method"], one(run, "checks")["status"]) == ("random", "pass")


def test_a_month_without_events_is_found_inside_a_year(compute):
    frame = book(3600).assign(day=[f"2026-{month:02}-15" for month in np.arange(3600) % 12 + 1])
    source = UNSPLIT | {"data": UNSPLIT["data"] | {"date": "day"}, "models": SCORE}
    assert "period_miscalibration" not in codes(compute(source, frame))
    run = compute(source, frame.assign(bad=frame.bad.mask(frame.day > "2026-12", "no")))
    assert (
        "In December 2026, the test rows have 0.00 times" in one(run, "findings", code="period_miscalibration")["seen"]
    )


def test_a_tiny_reference_group_hides_no_gap(compute):
    frame = book(3000).assign(sex=["x"] * 12 + ["f", "m"] * 1494)
    source = UNSPLIT | {
        "models": {"x": column("a", cutoff=0.5)},
        "segments": {"sex": {"protected": True, "reference": "x"}},
    }
    assert statuses(compute(source, frame.assign(a=frame.a + (frame.sex == "m"))), "segment_gap") == {"x": "warn"}


def test_a_check_on_the_test_rows_does_not_choose_the_model(compute):
    frame = rated().assign(split=np.tile(["train", "validation", "test"], 1000))
    frame = frame.assign(x=frame.pd.where(frame.split != "test", frame.noise))
    source = spec(models={"x": column("x"), "y": column("pd")}, checks=[{"metric": "auc", "fail_below": 0.7}])
    assert one(compute(source, frame), "recommendation").items() >= {"model": "x", "withheld": "chance"}.items()


def test_what_follows_from_too_few_events_is_a_note(compute):
    frame = book(1500).assign(shop=np.where(np.arange(1500) % 5 == 0, "online", "street"))
    frame.loc[frame.shop == "online", "bad"] = "no"
    source = spec(models={"logit": {"formula": "~ a + b + region + shop"}})
    found = [statuses(compute(source, rows), "separation") for rows in (frame, frame[:150])]
    assert found == [{"logit": "warn"}, {"logit": "note"}]


def test_a_check_on_a_challenger_is_shown_and_sets_no_colour(compute, refusal):
    checks = [{"metric": "auc", "model": "coin", "fail_below": 0.7}]
    source = spec(models=SCORE | {"coin": column("noise")}, checks=checks, **SUMMARY)
    for champion, verdict in (("vendor", "pass"), ("coin", "fail")):
        run = compute(source | {"champion": champion}, rated(seed=3), formats="html")
        assert (run.verdict, one(run, "checks")["status"]) == (verdict, "fail")
        assert ("A check on a challenger does not set" in prose(run)) == (verdict == "pass")
    assert "none for its model" in refusal(
        source | {"champion": "vendor", "policy": {"verdict_from": "checks"}}, rated()
    )


@pytest.mark.parametrize(
    ("events", "words"), [(80, "includes 1"), (99, "excludes 1 in 2026-06; by chance"), (140, "In June 2026,")]
)
def test_a_period_is_put_down_to_chance_only_where_its_test_passes(compute, events, words):
    month, place = np.divmod(np.arange(4800), 400)
    bad = np.where(place < np.where(month == 5, events, 80), "yes", "no")
    frame = pd.DataFrame({"pd": 0.2, "bad": bad, "day": [f"2026-{at + 1:02}-15" for at in month]})
    source = {"data": UNSPLIT["data"] | {"date": "day"}, "models": SCORE, "report": {"sections": ["stability"]}}
    text = prose(compute(source, frame, formats="html"))
    assert words in text and ("by chance" in text) == (events == 99)


@pytest.mark.parametrize("reference", ["many", "few"])
def test_a_protected_group_with_nobody_cleared_is_a_clear_disparity(compute, reference):
    frame = pd.DataFrame({"pd": [0.8] * 90 + [0.1] * 210 + [0.8] * 40, "kin": ["many"] * 300 + ["few"] * 40})
    frame = pd.concat([book(300)[["pd", "bad"]].assign(kin="many", split="train"), frame.assign(split="test")])
    source = spec(
        models={"vendor": SCORE["vendor"] | {"cutoff": 0.5}},
        champion="vendor",
        segments={"kin": {"protected": True, "reference": reference}},
    )
    run = compute(source, frame, formats="html")
    row = one(run, "segment_contrasts", criterion="current", split="test")
    assert (row.level, row.clear_ratio, row.clear_ratio_lower) == ("few", 0, 0)
    assert row.clear_ratio_upper == pytest.approx(0.5 / 40 / 0.7 * np.exp(1.959964 * (2 - 1 / 40 + 1 / 700) ** 0.5))
    assert statuses(run, "segment_gap") == {"vendor": "warn"}
    assert "clearly under 0.8" in prose(run) and "chance could explain the shortfall" not in prose(run)


def test_an_acceptance_counts_only_for_its_own_model_and_its_reason_stays_text(compute):
    frame = pd.concat([book(1500).assign(split="train"), book(1500, 1, shift=0.6).assign(split="test")])
    accept = [{"finding": "drift", "reason": "MRC-12 | <i>x</i>"} | about for about in ({}, {"variable": "b"})]
    text = prose(compute(spec(models=SCORE, policy={"accept": accept}, **SUMMARY), frame, formats="html"))
    assert "All MRC-12 | <i>x</i> Raised" in text and "b MRC-12 | <i>x</i> Not raised" in text


def test_a_corrected_rate_takes_its_bounds_with_it(compute):
    checks = [{"metric": "sensitivity", "criterion": "Youden", "warn_below": 0.1} | f for f in ({}, {"field": "lower"})]
    run = compute(spec(split={"bootstrap": 50}, checks=checks), book(150))
    apparent, (rate, lower) = one(run, "confusion", criterion="Youden"), run.checks.value
    assert rate < apparent.sensitivity
    assert rate - lower == pytest.approx(apparent.sensitivity - apparent.sensitivity_lower)


@pytest.mark.parametrize("cleared", [0, 10])
def test_models_with_different_reference_groups_name_them(compute, cleared):
    frame = book(600).assign(split="test", kin=["A"] * 200 + ["B"] * 400, rival=lambda rows: rows.pd)
    frame.loc[:199, "pd"] = [0.1] * cleared + [0.9] * (200 - cleared)
    models = {"live": column("pd", cutoff=0.5), "rival": column("rival", cutoff=0.5)}
    source = spec(models=models, champion="live", segments={"kin": {"protected": True, "reference": "A"}})
    text = prose(compute(source, frame, formats="html"))
    for words in ("for “A” against “B”", "for “B” against “A”", "each model's reference group"):
        assert (words in text) == (not cleared)
    assert ("its ratio to that of “A”" in text) == bool(cleared)
