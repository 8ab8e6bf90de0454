"""What changed, when and why. The rows are written out as counts, so the truth is known without chance."""

import email.policy
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from claim_cases import HALF, VENDOR, rows, scored, stacked
from conftest import ROOT, book, codes, command, one, spec
from pages import layout_faults, page_count, prose
from sklearn.linear_model import LogisticRegression

import reportgen
from reportgen.render.figures.time_axis import TimeAxis
from reportgen.support.name_dates import day_in

# Against HALF's 105 expected events: 1.6 times as many, and the same number with no ranking.
WORSE = [(0.1, 70, 180), (0.4, 55, 45), (0.8, 43, 7)]
BLIND = [(0.1, 66, 184), (0.4, 26, 74), (0.8, 13, 37)]
LEVEL = {"metric": "observed_expected", "warn_above": 1.1, "fail_above": 1.5}
SUMMARY = {"sections": ["summary"]}


def sides(east, west, split="test", times=1, **columns):
    return stacked(
        *(rows(bands * times, split, side=side, **columns) for side, bands in (("east", east), ("west", west)))
    )


def moved(east, west, train=(HALF, HALF), **keys):
    frame = stacked(sides(*train, "train", 3), sides(east, west, times=3))
    return scored(frame, **{"segments": ["side"], "cutoffs": {"criteria": [0.3]}, "report": SUMMARY} | keys)


def year(*wests, **keys):
    months = (sides(HALF, west, day=f"2026-{at:02}-15") for at, west in enumerate(wests, 1))
    frame = stacked(sides(HALF, HALF, "train", 3, day="2025-06-15"), *months)
    keys = {"segments": ["side"], "cutoffs": {"criteria": [0.3]}, "checks": [LEVEL], "report": SUMMARY} | keys
    return scored(frame, {"date": "day"}, **keys)


@pytest.fixture
def said(compute):
    return lambda declared, frame: prose(compute(declared, frame, "html"))


@pytest.mark.parametrize("seed", range(3))
def test_mix_and_within_add_up_to_the_change(compute, seed):
    frame = stacked(
        book(900, seed).assign(split="train"), book(900, seed + 9, shift=0.4, signal=0.7).assign(split="test")
    )
    frame["w"] = np.random.default_rng(seed).lognormal(size=len(frame))
    run = compute(
        spec({"weight": "w"}, models={"vendor": VENDOR}, segments=["region"], stability={"variables": ["a"]}), frame
    )
    before, now = (one(run, "metrics", metric="observed_expected", split=split).value for split in ("train", "test"))
    totals = run.attribution.assign(both=lambda t: t.mix + t.within).groupby("variable").both.sum()
    assert totals.tolist() == pytest.approx([now - before] * 2)


def test_a_linear_model_s_shift_is_exact(compute):
    frame = stacked(book(900).assign(split="train"), book(900, 1, shift=0.5).assign(split="test"))
    run = compute(spec(), frame)
    gap = frame.groupby("split").a.mean()
    assert one(run, "score_shift", variable="a").shift == pytest.approx(
        one(run, "coefficients", variable="a").estimate * (gap.test - gap.train)
    )


def test_the_auc_s_move_has_delong_s_error(compute):
    run = compute(*moved(HALF, [(0.1, 30, 220), (0.4, 40, 60), (0.8, 35, 15)]))
    two_samples = one(run, "metrics", metric="auc_drop_two_sample_p").value
    assert one(run, "moves", measure="auc").p_value == pytest.approx(2 * two_samples, rel=0.02)


def test_a_group_that_got_worse_is_named(said):
    text = said(*moved(HALF, WORSE))
    assert "events are 1.30 times those expected, against 1.00 on the train rows" in text
    assert "Rows whose side is “west” account for all 189 extra events: they have 1.60 times" in text
    assert "All others have 1.00 times. " in text and "not proof of its cause" in text
    assert "their share" not in text and "spread evenly" not in text


def test_a_bad_group_that_grew_is_named(said):
    text = said(*moved(HALF, WORSE * 4, train=(HALF * 4, WORSE)))
    assert "side is “west”" in text and "their share grew from 20% to 80%, and they have 1.60 times" in text


def test_an_even_change_blames_no_group(said):
    text = said(*moved(WORSE, WORSE))
    assert "The change is spread evenly" in text and "Rows whose" not in text and "not proof" not in text


def test_a_group_that_is_no_longer_ranked_is_named(said):
    text = said(*moved(HALF, BLIND))
    assert "Rows whose side is “west” best account for that: the AUC among them is 0.50 (0.79 before)" in text


def test_a_change_that_the_whole_hides_is_named(said):
    better = [(0.1, 15, 235), (0.4, 34, 66), (0.8, 40, 10)]
    text = said(*moved(better * 3, WORSE))
    assert "it hides a clear change. Rows whose side is “west” stand out" in text
    assert "hides" not in said(*moved(HALF, WORSE))


def test_a_shift_is_traced_to_a_watched_input_only_if_that_explains_it(said):
    frame = stacked(book(2000).assign(split="train"), book(2000, 1, shift=0.6).assign(split="test"))
    found, lost = (
        said(*scored(frame, stability={"variables": watched}, report=SUMMARY)) for watched in (["a", "b"], ["b"])
    )
    assert "the model sees riskier rows. a accounts for 0.7" in found and "do not account" not in found
    assert "explains 9" in found and "over 99%" not in found
    exact = said(*scored(frame, stability={"variables": ["a", "b", "region"]}, report=SUMMARY))
    assert "which explains over 99% of the score" in exact
    assert "The watched variables do not account for that" in lost and "accounts for" not in lost


@pytest.mark.parametrize(
    ("wests", "words"),
    [
        ((HALF, HALF, WORSE), "is 1.30 in March 2026, above the limit of 1.1 for the first time."),
        ((WORSE, HALF, WORSE), "above the limit of 1.1 again."),
        ((HALF, WORSE, WORSE), "It has been past a limit since February 2026 (2 periods)."),
        ((WORSE, WORSE, WORSE), "It has been past a limit throughout, since January 2026 (3 periods)."),
        ((HALF, WORSE, WORSE * 9), "above the limit of 1.5: it has gone from a warning to a failure"),
        ((HALF, WORSE * 9, WORSE), "it has eased to a warning"),
        ((HALF, WORSE, HALF), "is back within its limits in March 2026, at 1"),
        ((HALF, HALF, HALF), "Any change in observed over expected, the AUC or the mean score is noise"),
    ],
)
def test_page_one_tells_the_news_of_a_check(said, wests, words):
    declared, frame = year(*wests)
    if "back within" in words:
        assert "back within" not in said(declared, frame)
        declared |= {"checks": [LEVEL | {"period": "latest"}]}
    text = said(declared, frame)
    signs = ("first time", "again.", "limit since", "throughout", "to a failure", "eased", "back within", "is noise")
    assert words in text
    assert {sign for sign in signs if sign in text} - {"limit since"} <= {sign for sign in signs if sign in words}


def test_the_onset_is_dated(compute):
    assert one(compute(*year(HALF, HALF, WORSE, WORSE)), "moves", measure="observed_expected").since == "2026-03"
    assert one(compute(*year(WORSE, WORSE, WORSE)), "moves", measure="observed_expected").since is None


@pytest.mark.parametrize("metric", ["auc", "brier", "sensitivity", "jeffreys_p", "clear_ratio"])
def test_a_cell_of_the_grid_is_the_check_on_that_period_alone(compute, metric):
    keys = {"checks": [{"metric": metric, "warn_below": 0.5}], "models": {"vendor": VENDOR | {"grade": "grade"}}}
    declared, frame = year(HALF, WORSE, **keys)
    alone = compute(declared, frame[frame.day != "2026-01-15"])
    assert one(compute(declared, frame), "period_checks", period="2026-02").value == pytest.approx(
        one(alone, "checks").value
    )


def test_the_latest_period_is_the_last_with_all_its_outcomes(compute):
    declared, frame = year(HALF, WORSE, HALF, checks=[LEVEL | {"period": "latest"}])
    frame.loc[frame.index[-50:], "bad"] = None
    assert one(compute(declared, frame), "checks").where["period"] == "2026-02"


def test_a_line_is_broken_where_periods_are_missing():
    for places, breaks in ((["2026-01", "2026-02", "2026-03"], 0), (["2026-01", "2026-02", "2027-01"], 1)):
        for of_runs in (False, True):
            assert np.isnan(TimeAxis(places, of_runs).broken(places, [1, 2, 3])[1]).sum() == breaks
    assert np.diff(list(TimeAxis(["2025-Q4", "2026-Q1"]).at.values())) == pytest.approx(365.25 / 4)
    assert np.diff(list(TimeAxis(["2026-W53", "2027-W01"]).at.values())) == 7


def monthly(month, west, check=LEVEL):
    stacked(sides(HALF, HALF, "train", 3, day="2025-06-15"), sides(HALF, west, day=f"{month}-15")).to_csv(
        "m.csv", index=False
    )
    declared = scored(
        None, {"path": "m.csv", "date": "day"}, segments=["side"], checks=[check], cutoffs={"criteria": [0.3]}
    )[0]
    Path("m.yaml").write_text(str(declared))
    return prose(reportgen.run("m.yaml", formats="html", parallel=False))


def test_earlier_runs_make_the_grid_and_a_loosened_limit_is_news():
    monthly("2026-01", HALF)
    text = monthly("2026-12", WORSE * 9)
    assert "in December 2026, above the limit of 1.5 for the first time" in text and "2026-01 to 2026-12" in text
    assert "side is “west”" in text and "limits have changed" not in text
    text = monthly("2026-12", WORSE * 9, LEVEL | {"fail_above": 2})
    assert "has been loosened from 1.5 to 2: by the earlier limits, this check would fail" in text
    assert command("history", "m.yaml").returncode == 0
    index = " ".join(Path("reports/m/index.html").read_text(encoding="utf-8").split())
    assert "Limit loosened:" in index and "By the earlier limits: fail" in index and index.count("<img") == 3
    assert "Changed since the run before: the data" in index


@pytest.mark.parametrize("times", [1, 3])
def test_a_weak_spot_of_two_conditions_is_found_only_where_it_is(compute, times):
    frame = book(9000)
    pocket = (frame.region == "west") & (frame.b > 0.25)
    frame.loc[pocket, "pd"] /= times
    declared, _ = scored(
        frame.assign(split="test"), stability={"variables": ["region", "b"]}, cutoffs={"criteria": [0.3]}
    )
    run = compute(declared, frame.assign(split="test"), "html")
    assert ("weak_segment" in codes(run)) == (times > 1)
    assert ("Where region is “west” and b is above 0.2" in prose(run)) == (times > 1)


def test_data_quality(compute):
    frame = book(900).assign(day="2026-03-01")
    test = frame.index[frame.split == "test"]
    frame.loc[test[:60], "b"], frame.loc[test[60:90], "a"] = np.nan, 50 + np.arange(30)
    leaked = stacked(frame, frame[frame.split == "train"][:100].assign(split="test"))
    checks = [
        {"metric": name, "warn_above": 0.01}
        for name in ("missing_change", "outside_range", "overlap_share", "days_stale")
    ]
    declared = spec({"date": "day", "as_of": "2026-03-31", "missing": "impute"}, checks=checks)
    run = compute(declared, leaked, "html")
    assert run.checks.value.tolist() == pytest.approx([60 / 400, 30 / 400, 100 / 400, 30], abs=0.006)
    assert "25% of the test rows agree with one of the train rows" in prose(run) and "b: missing 0.0% 15.0%" in prose(
        run
    )
    assert "repeated_rows" not in codes(compute(declared, frame))
    assert "Data quality" not in prose(compute(spec(), book(), "html"))


def test_coarse_rows_that_agree_by_chance_are_no_leak(compute):
    assert "repeated_rows" not in codes(compute(*moved(HALF, HALF)))


def test_robustness(compute, refusal):
    frame, formula = book(900), {"formula": "~ a + b"}
    given = LogisticRegression().fit(frame[["a", "b"]], frame.bad)
    declared = spec(
        models={"logit": formula, "given": given}, robustness={"noise": 0.5, "signs": {"a": "+", "b": "raises"}}
    )
    run = compute(declared, frame, "html")
    for model in ("logit", "given"):
        strong, weak = (one(run, "robustness", model=model, criterion="Youden", variable=name) for name in "ab")
        assert strong.changed_share > weak.changed_share > 0 > strong.auc_change
        assert one(run, "findings", code="wrong_sign", model=model).variable == "b"
    quartiles = frame.query("split == 'test'").a.quantile([0.25, 0.75], interpolation="lower")
    slope = one(run, "coefficients", model="logit", variable="a").estimate
    assert one(run, "effects", model="logit", variable="a").effect == pytest.approx(slope * np.ptp(quartiles))
    assert "noise in a matters most" in prose(run) and "The effect of b has the wrong sign" in prose(run)
    right = prose(compute(spec(robustness={"signs": {"b": "-"}}), frame, "html"))
    assert "No effect goes against" in right and "wrong sign" not in right
    assert "cannot be scored again" in refusal(spec(models={"vendor": VENDOR}, robustness=True), frame)


def test_the_example_s_mail_says_what_broke_when_and_why(compute):
    run = compute(ROOT / "reports/monitoring.yaml", formats="pdf,summary", dry_run=True)
    message = email.message_from_bytes((run.folder / "message.eml").read_bytes(), policy=email.policy.default)
    for kind in ("plain", "html"):
        body = message.get_body([kind]).get_content()
        assert all(words in body for words in ("in December 2026, above the limit", "since October 2026", "“broker”"))
    assert page_count(run.folder / "summary.pdf") == 1 and layout_faults(run.folder / "report.pdf") == []


def test_the_order_of_the_rows_changes_no_account(compute):
    frame = pd.read_csv(ROOT / "reports/data/broker_year.csv.gz")
    first, second = (compute(ROOT / "reports/monitoring.yaml", rows) for rows in (frame, frame[::-1]))
    for table in ("causes", "moves", "period_checks"):
        pd.testing.assert_frame_equal(first.tables[table], second.tables[table])


def test_a_watched_variable_is_attributed_without_any_segment(compute):
    declared, frame = year(HALF, WORSE)
    run = compute(declared | {"segments": [], "stability": {"variables": ["side"]}}, frame)
    assert set(run.attribution.query("variable == 'side'").level) == {"east", "west"}


def test_a_period_without_the_reference_group_is_still_judged(compute):
    keys = {"segments": {"side": {"reference": "west"}}, "checks": [{"metric": "clear_ratio", "warn_below": 0.5}]}
    declared, frame = year(HALF, HALF, **keys)
    run = compute(declared, frame[(frame.day != "2026-02-15") | (frame.side != "west")])
    assert one(run, "period_checks", period="2026-01").status == "pass"


@pytest.mark.parametrize(("first", "unchanged"), [(HALF, True), (WORSE, False)])
def test_nothing_is_called_unchanged_beside_a_recovery(said, first, unchanged):
    text = said(*year(first, HALF, report={"sections": ["monitoring"]}))
    assert "within its limits in the latest period" in text and ("none has just changed" in text) == unchanged


def test_only_the_variables_that_moved_at_all_are_listed_by_period(said):
    declared, frame = year(HALF, HALF, stability={"variables": ["side", "x"]}, report={"sections": ["stability"]})
    still = said(declared, frame.assign(x=1))
    assert "The PSI of 2 variables stays under 0.01 in every period" in still and "PSI of x" not in still
    shifted = said(declared, frame.assign(x=1 * (frame.day == "2026-02-15")))
    assert "The PSI of 1 other variable stays under 0.01" in shifted and "PSI of x" in shifted


@pytest.mark.parametrize(
    ("name", "day"),
    [
        ("l_2024-03-31.csv", "2024-03-31"),
        ("l_31-03-2024.csv", "2024-03-31"),
        ("l_mar2024.csv", "2024-03-01"),
        ("l_202411.csv", "2024-11-01"),
        ("l_03-04-2024.csv", None),
        ("l_2024q3.csv", None),
        ("q1_model_2024-03-31.csv", "2024-03-31"),
    ],
)
def test_a_delivered_file_is_dated_by_its_name(name, day):
    assert day_in(name) == day


def test_runs_without_outcomes_have_a_trend_and_the_index_names_each_figure():
    def pending(month, shift, limit):
        late = book(900, 1, shift).assign(split="test", bad=None)
        stacked(book(900).assign(split="train"), late).to_csv(f"m_{month}.csv", index=False)
        checks = [{"metric": "flag_rate", "criterion": "0.5", "warn_above": limit}]
        Path("m.yaml").write_text(str(spec({"path": "m_*.csv"}, models={"vendor": VENDOR}, checks=checks)))
        return prose(reportgen.run("m.yaml", formats="html", parallel=False))

    pending("2026-01-31", 0, 0.2)
    text = pending("2026-02-28", 0.8, 0.25)
    assert "The trend over 2 runs." in text and "in February 2026" in text and "first time in these runs" in text
    assert command("history", "m.yaml").returncode == 0
    assert "limit of Share called positive went" in Path("reports/m/index.html").read_text(encoding="utf-8")


def test_a_groups_rise_is_found_although_the_whole_happens_to_fall(said):
    text = said(*moved([(0.1, 5, 245), (0.4, 10, 90), (0.8, 20, 30)], WORSE))
    assert "events are 0.97 times those expected" in text and "it hides a clear change" in text


@pytest.mark.parametrize(
    ("still", "moved", "words"),
    [
        (20, 0, "The others are in Table"),
        (130, 0, "The remaining 115 PSIs, none above 0, can be found"),
        (110, 20, "in the appendix. The remaining 110 PSIs"),
    ],
)
def test_of_very_many_variables_the_negligible_are_only_bounded(said, still, moved, words):
    frame = stacked(rows(HALF, "train"), rows(HALF))
    columns = {f"x{at}": (frame.split == "test") * (at < moved) * 1 for at in range(still + moved)}
    keys = {"stability": {"variables": list(columns)}, "report": {"sections": ["stability", "appendix"]}}
    text = said(*scored(pd.concat([frame, pd.DataFrame(columns)], axis=1), **keys))
    assert words in text and ("PSI of further variables" in text) == (still == 20 or moved > 0)


@pytest.mark.parametrize(
    ("wests", "lately"), [((HALF,) * 3 + (WORSE,), True), ((WORSE,) * 2, False), ((HALF,) * 2, False)]
)
def test_a_pass_on_the_whole_says_when_the_latest_period_is_past_a_limit(said, wests, lately):
    assert ("as a whole; the latest period alone is past a limit" in said(*year(*wests))) == lately


def test_a_check_that_has_recovered_is_still_drawn(compute):
    run = compute(*year(WORSE, HALF, report={"sections": ["monitoring"]}), "html")
    assert 'alt="Observed/expected over time, with its limits"' in (run.folder / "report.html").read_text("utf-8")


@pytest.mark.parametrize("last", [HALF, WORSE])
def test_a_sound_whole_is_not_said_to_clear_its_periods(said, last):
    keys = {"checks": [LEVEL | {"period": "latest"}], "stability": {"variables": ["x"]}}
    declared, frame = year(*[HALF] * 5, last, report={"sections": ["calibration", "stability"]}, **keys)
    in_last = (frame.day == "2026-06-15") & (frame.index % 4 == 0) & (last is WORSE)
    text = said(declared, frame.assign(x=1 * ((frame.index % 4 == 1) | in_last)))
    assert "Nothing has drifted by this rule" in text and "the tests find no miscalibration" in text
    for words in ("though there is drift in single periods", "on the test rows as a whole that is both"):
        assert (words in text) == (last is WORSE)


def test_a_check_on_one_period_points_to_the_table_of_periods(compute):
    checks = [LEVEL | {"period": "latest"}, {"metric": "psi", "variable": "side", "period": "latest", "warn_above": 1}]
    run = compute(*year(HALF, WORSE, checks=checks, stability={"variables": ["side"]}, report={}), "html")
    table = (run.folder / "report.html").read_text("utf-8").partition('id="tbl-checks"')[2].partition("</table>")[0]
    assert re.findall(r'href="#(tbl-[^"]+)"', table) == ["tbl-periods", "tbl-mix"]
