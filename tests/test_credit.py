"""A rating system, a scorecard and a cutoff in money. tests/reference holds the contract's figures."""

import re

import numpy as np
import pandas as pd
import pytest
from claim_cases import HALF, VENDOR, WHOLE, rows, scored, split_into, stacked
from conftest import ROOT, auc, book, codes, one, spec
from pages import layout_faults, page_count, prose

from reportgen.stats import rating
from reportgen.stats.intervals import Share, jeffreys_p

SCALE = {"A": 0.1, "B": 0.4, "C": 0.8}
RATED = {"kind": "score", "grade": "grade", "master_scale": SCALE}
HIGH = [(0.1, 80, 420), (0.4, 100, 100), (0.8, 85, 15)]


def rated(frame, data=None, **keys):
    return scored(frame, data, models={"rating": RATED | keys}, cutoffs={"criteria": [0.3]})


@pytest.fixture
def said(compute):
    return lambda declared, frame: prose(compute(declared, frame, "html"))


def test_against_riskvalidation():
    """Version 1.0.1: most_prudent_pd, pd_normal_multiperiod and default_count_sf."""
    pooled = [Share(3, 800), Share(3, 700), Share(1, 300)]
    bounds = [[rating.prudent_bound(each, 0.9, correlation) for each in pooled] for correlation in (None, 0.12)]
    assert bounds[0] == pytest.approx([0.008331782190687519, 0.009518905380446965, 0.012903448465366184])
    assert bounds[1] == pytest.approx([0.024909582785271417, 0.027616895757127845, 0.031813306479991796])
    assert rating.years_p(np.array([0.02, 0.035, 0.03, 0.04]) - 0.025)[0] == pytest.approx(0.0716174537623349)
    assert rating.correlated_p(Share(3, 50), np.array([0.01]), np.ones(1), 0.24) == pytest.approx(0.051097382737414446)


def test_a_huge_grade_s_correlated_tail_is_vasicek_s_limit():
    from scipy.stats import norm

    limit = norm.cdf((norm.ppf(0.05) - np.sqrt(0.99) * norm.ppf(0.06)) / 0.1)
    assert rating.correlated_p(Share(6e7, 1e9), np.array([0.05]), np.ones(1), 0.01) == pytest.approx(limit, rel=1e-5)


@pytest.mark.parametrize(("n", "probability"), [(200, 0.01), (5000, 0.03)])
def test_the_detectable_multiple_is_caught_four_times_in_five(n, probability):
    events = np.random.default_rng(0).binomial(n, probability * rating.detectable_ratio(n, probability), 4000)
    assert np.mean([jeffreys_p(k, n, probability) < 0.05 for k in events]) == pytest.approx(0.8, abs=0.02)


def test_a_master_scale_alone_is_a_probability(compute, refusal):
    frame = split_into(WHOLE, WHOLE)
    run = compute(*rated(frame))
    assert auc(run, "rating") == one(run, "metrics", metric="auc_grades", split="test").value
    assert one(run, "metrics", metric="observed_expected", split="test").value == pytest.approx(1)
    assert re.search("'D'.* is not in the master scale", refusal(*rated(frame.replace({"grade": {"C": "D"}}))))
    assert one(compute(*rated(frame.replace({"grade": {"C": None}}))), "splits", split="test").dropped == 100


def test_a_check_on_jeffreys_means_the_grades_unless_it_names_the_metrics(compute):
    declared, frame = rated(split_into(WHOLE, HIGH))
    checks = [{"metric": "jeffreys_p", "warn_below": 0.05} | table for table in ({}, {"table": "metrics"})]
    assert compute(declared | {"checks": checks}, frame).checks.table.tolist() == ["grades", "metrics"]


def test_a_declared_correlation_makes_one_bad_period_a_note(compute):
    alone, together = (compute(*rated(split_into(WHOLE, HIGH), **keys), "html") for keys in ({}, {"correlation": 0.1}))
    assert (alone.verdict, together.verdict) == ("warn", "pass")
    assert "one bad period could explain that" in prose(together) and "one bad period" not in prose(alone)
    assert "there are more events than predicted, by Jeffreys' test" in prose(alone)
    assert "That holds with the declared correlation too" in prose(
        compute(*rated(split_into(WHOLE, HIGH), correlation=0.001), "html")
    )


def test_the_claims_about_grades(said):
    steady = said(*rated(split_into(WHOLE, WHOLE)))
    odd = said(*rated(split_into(WHOLE, [(0.1, 2, 38), (0.4, 900, 1100), (0.8, 10, 90)])))
    assert (
        "does not find the probabilities too low" in steady
        and "does not find the probabilities too low" not in said(*rated(split_into(WHOLE, HIGH)))
    )
    assert "has not clearly grown" in steady and "The fall at" not in steady and "most prudent" not in steady
    assert "The fall at C is beyond chance" in odd and "Grade A has too few events" in odd
    assert "grade A would be likely to fail only if its risk were 1.4 times" in steady
    many = {f"G{at}": 0.3 for at in range(30)}
    frame = split_into(WHOLE, WHOLE).assign(
        grade=lambda f: np.where(f.split == "train", np.resize(list(many), len(f)), np.resize(list(many)[:15], len(f)))
    )
    assert "has clearly grown" in said(*rated(frame, master_scale=many))


@pytest.mark.parametrize("bands", [HALF, HIGH])
def test_the_test_over_the_years(said, bands):
    years = [
        rows([(p, k + at, m) for p, k, m in bands[:2]] + bands[2:], day=f"{2023 + at}-06-01") for at in (-1, 0, 1, 0)
    ]
    frame = stacked(rows(HALF, "train", day="2020-01-01"), *years[:3])
    text = said(*rated(frame, {"date": "day"}))
    assert "Over the 3 years from 2022 to 2024" in text
    assert ("It is persistently higher than predicted in grades A and B" in text) == (bands is HIGH)
    assert ("No grade is persistently higher" in text) == (bands is HALF)


@pytest.mark.parametrize("far", [5, 45])
def test_a_long_move_that_is_too_common_is_named(compute, far):
    frame = split_into(WHOLE, WHOLE)
    frame["end"] = np.where(
        frame.grade == "A", np.resize(["A"] * (80 - far) + ["B"] * 15 + ["C"] * far + [""] * 5, len(frame)), frame.grade
    )
    run = compute(*rated(frame, end_grade="end"), "html")
    assert run.migration.groupby(["split", "grade"]).share.sum().tolist() == pytest.approx([1] * 6)
    assert ("That clearly fails for A to C" in prose(run)) == (far > 15)
    assert ("From no grade is a longer move" in prose(run)) == (far < 15)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_order_of_risk_that_has_turned_is_said(said, sign):
    frame = book(3000)
    frame.loc[frame.split == "test", "a"] *= sign
    text = said(spec(models={"vendor": VENDOR}, stability={"variables": ["a", "b"]}, words="credit"), frame)
    assert ("has clearly turned in a." in text) == (sign < 0) != ("In no input has the order of risk" in text)


def applications(rows=4000):
    frame, rng = book(rows), np.random.default_rng(5)
    frame["b"] = np.where(rng.random(rows) < 0.05, 9999, frame.b.round(2))
    frame.loc[rng.random(rows) < 0.1, "a"] = np.nan
    frame.loc[frame.index[::90], "region"] = "new"
    return frame.assign(noise=rng.normal(size=rows), amount=rng.integers(0, 50, rows) * 100)


CARD = {"kind": "scorecard", "formula": "~ a + b + region + noise", "points": {"base": 500, "odds": 10, "double": 40}}


def test_the_printed_points_give_the_scores(compute):
    frame = applications()
    run = compute(spec(models={"card": CARD}, report={"predictions": True}), frame, "html")
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    table = re.search(r'(?s)id="tbl-points-1".*?</table>', page)[0]
    lines = [
        [re.sub("<.*?>", "", cell).replace("−", "-") for cell in re.findall("<td.*?</td>", row)]
        for row in table.split("<tr>")[2:]
    ]
    points, name = {}, None
    for first, holds, *_, value in lines:
        column = frame[name := first or name]
        if ends := dict(re.findall(r"(above|up to) (-?[\d.]+)", holds)):
            members = (column > float(ends.get("above", "-inf"))) & (column <= float(ends.get("up to", "inf")))
        elif holds == "any other":
            members = np.isnan(points[name])
        else:
            members = (
                column.isna()
                if holds == "(missing)"
                else column.astype(str).str.removesuffix(".0").isin(holds.split("; "))
            )
        points[name] = np.where(members, float(value), points.get(name, np.nan))
    assert sum(points.values()).tolist() == pd.read_csv(run.folder / "predictions.csv").score_card.tolist()
    assert run.splits.dropped.sum() == 0 and one(run, "findings", code="special_code").status == "note"


def test_a_scorecard_is_monotone_scaled_and_nearly_as_good_as_the_true_form(compute):
    frame = book(9000)
    run = compute(
        spec(models={"card": CARD | {"formula": "~ a + b + region"}, "logit": {"formula": "~ a + b + region"}}), frame
    )
    ranges = run.points.query("holds == 'range'").groupby("variable").points
    assert ranges.get_group("a").is_monotonic_decreasing and ranges.get_group("b").is_monotonic_increasing
    assert auc(run, "card") > auc(run, "logit") - 0.01
    assert one(run, "metrics", model="card", split="train", metric="calibration_slope").value == pytest.approx(
        1, abs=0.02
    )
    odds = np.log((1 - frame.pd) / frame.pd)[frame.split == "train"].mean()
    assert one(run, "metrics", model="card", split="train", metric="mean_score").value == pytest.approx(
        500 + 40 * (odds - np.log(10)) / np.log(2), abs=5
    )


@pytest.mark.parametrize("split", [{"cross_validation": 3}, {"bootstrap": 20}])
def test_a_scorecard_is_binned_again_in_each_fold(compute, split):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 12))).add_prefix("x").assign(bad=np.resize(["yes", "no", "no"], 400))
    run = compute(spec(models=["scorecard"], split=split), frame, "html")
    assert (
        auc(run, "scorecard", "train") > 0.6
        and run.result.tables.corrected("scorecard", "auc", run.splits.split.iloc[-1]).value
        < auc(run, "scorecard", "train") - 0.06
    )
    assert "too extreme" in prose(run)


def lending(challenger, **keys):
    frame = applications().assign(twin=lambda f: f.pd, coin=lambda f: f.noise, rough=lambda f: f.pd + f.noise / 4)
    models = {
        "old": {"kind": "score", "column": keys.pop("champion", "rough"), "cutoff": 0.3},
        "new": {"kind": "score", "column": challenger},
    }
    return spec(
        {"exposure": "amount"},
        models=models,
        champion="old",
        decision={"gain": 0.2, "loss": 0.5},
        words="credit",
        **keys,
    ), frame


def test_max_profit_is_the_best_of_a_plain_loop(compute):
    declared, frame = lending("pd")
    run, train = compute(declared, frame), frame.query("split == 'train'")
    earned = np.where(train.bad == "yes", -0.5, 0.2) * train.amount
    best = max(earned[train.pd < cutoff].sum() for cutoff in train.pd)
    assert one(run, "profits", model="new", criterion="MaxProfit", split="train").profit == pytest.approx(best)
    cutoff = one(run, "cutoffs", model="new", criterion="MaxProfit")
    assert cutoff.lower < cutoff.cutoff < cutoff.upper
    stop = one(run, "cutoff_curves", model="new", split="train", printed=cutoff.printed)
    assert stop.profit == pytest.approx(best)


def test_a_gain_has_the_interval_of_a_paired_total(compute):
    declared, frame = lending("pd")
    run, test = compute(declared, frame), frame.query("split == 'test'")
    cutoff = one(run, "cutoffs", model="new", criterion="matched").cutoff
    change = np.where(test.bad == "yes", -0.5, 0.2) * test.amount * (1.0 * (test.pd < cutoff) - (test.rough < 0.3))
    row = one(run, "profits", model="new", criterion="matched", split="test")
    assert (row.gain, row.gain_upper - row.gain) == pytest.approx(
        (change.sum(), 1.959964 * change.std() * len(test) ** 0.5)
    )
    assert one(run, "swaps", split="test", group="swap_in").n == one(run, "swaps", split="test", group="swap_out").n


def test_the_business_case_says_when_a_gain_is_within_chance(said):
    clear, none = said(*lending("pd")), said(*lending("twin", champion="pd"))
    assert re.search(r"The business case: new at 0\.\d+ would earn more than today", clear)
    assert re.search(
        r"At the same approval rate, new swaps in \d+ loans of which \d+% were defaults, for \d+ of which", clear
    )
    assert "That gap is within chance" not in clear and "turned away" in clear and "also chose that cutoff" not in clear
    assert "no most profitable cutoff clearly earns more" in none and "which is within chance" in none
    assert "That gap is within chance" in said(
        *lending("coin", champion="amount")[:1],
        applications().assign(coin=lambda f: f.noise, amount=lambda f: f.amount / 1e4),
    )
    declared, frame = lending("pd")
    assert "These loans also chose that cutoff" in said(declared | {"split": None}, frame)


@pytest.mark.parametrize(("cell", "words"), [(-5, "is negative"), (np.nan, "needs an exposure")])
def test_an_exposure_that_is_no_amount_is_refused(refusal, cell, words):
    declared, frame = lending("pd")
    assert words in refusal(declared, frame.assign(amount=frame.amount.mask(frame.index == 7, cell)))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"cutoffs": {"criteria": ["MaxProfit"]}}, "needs the stakes"),
        ({"models": {"m": VENDOR | {"master_scale": SCALE}}}, "needs 'grade'"),
        ({"models": {"m": VENDOR | RATED}}, "the master scale gives the probabilities"),
        ({"models": {"scorecard": {"formula": "~ log(pd)"}}}, "bins each column itself"),
        ({"segments": {"region": {"cross": ["a", "b"]}}}, "a name that no column has"),
        ({"segments": {"both": {"cross": ["a"]}}}, "two different columns"),
    ],
)
def test_mistakes(refusal, keys, words):
    assert words in refusal(spec(**keys), book())


@pytest.mark.parametrize("penalty", [0, 0.25])
def test_fair_lending_by_a_crossing_for_champion_and_challenger(compute, penalty):
    segments = {"both": {"cross": ["region", "old"], "protected": True, "reference": "north & no"}}
    declared, frame = lending("pd", segments=segments)
    frame = frame.assign(
        region=frame.region.replace({"south": "west", "new": "north"}), old=np.resize(["yes", "no"], len(frame))
    )
    frame["rough"] += penalty * ((frame.region == "west") & (frame.old == "yes"))
    run, test = compute(declared, frame, "html"), frame.query("split == 'test'")
    approved = (test.rough < 0.3).groupby([test.region, test.old]).mean()
    found = one(run, "segment_contrasts", model="old", criterion="current", split="test", level="west & yes")
    assert found.clear_ratio == pytest.approx(approved["west", "yes"] / approved["north", "no"])
    assert ("for “west & yes”: clearly under 0.8" in prose(run)) == ("segment_gap" in codes(run)) == bool(penalty)
    assert "Group old Ratio new Ratio" in prose(run)


def test_the_cross_reference_claims_only_what_the_run_holds(said):
    declared, frame = rated(split_into(WHOLE, WHOLE).assign(end=lambda f: f.grade))
    text = said(declared | {"document": {"framework": "ecb-pd"}}, frame)
    assert "Stability: migration (2.5) – – – weighted bandwidths" in text and "PSI" not in text.split("Topics of")[-1]
    text = said(declared | {"document": {"framework": "ecb-pd"}, "models": {"vendor": VENDOR}}, frame)
    assert "Predictive ability (2.5) Calibration – – Jeffreys' test by grade; Jeffreys' test of the portfolio" in text


@pytest.mark.parametrize("name", ["annual", "cutoff"])
def test_the_examples_fit_their_pages(compute, name):
    run = compute(ROOT / f"reports/{name}.yaml", formats="pdf,summary")
    assert page_count(run.folder / "summary.pdf") == 1 and layout_faults(run.folder / "report.pdf") == []
