"""Special codes, extreme values, ties at an edge, and outcomes with more than two values."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import SCORE, auc, book, codes, command, one, spec
from scipy import stats

import reportgen
from reportgen.stats.special_codes import special_codes

RNG = np.random.default_rng(0)
KINDS = ["logit", "lda", "qda", "lasso", "tree", "svm"]


def plus(values, **rows):
    return np.concatenate([values, *(np.full(n, float(code[1:].replace("_", "-"))) for code, n in rows.items())])


CODED = {
    "bureau": (plus(RNG.integers(300, 850, 900), c9999=40), [9999]),
    "one row": (plus(RNG.normal(size=900), c_999=1), [-999]),
    "months since": (plus(RNG.integers(0, 80, 900), c_7=400, c_8=20, c_9=50), [-9, -8, -7]),
    "times late": (plus(RNG.poisson(0.6, 5000), c96=1, c98=30), [96, 98]),
    "survey": (plus(RNG.integers(1, 3, 300), c9=12), [9]),
    "days employed": (plus(-RNG.integers(1, 15000, 900), c365243=200), [365243]),
    "stata": (np.append(RNG.normal(size=300), 8.988e307), [8.988e307]),
    "both ends": (plus(RNG.integers(18, 70, 900), c_99=9, c999=9), [-99, 999]),
}


@pytest.mark.parametrize("name", CODED)
def test_codes_are_found(name):
    assert list(special_codes(CODED[name][0])) == CODED[name][1]


@pytest.mark.parametrize("seed", range(20))
def test_zeros_long_tails_and_caps_are_no_codes(seed):
    rng = np.random.default_rng(seed)
    for values in (
        np.append(rng.normal(5000, 100, 500), np.zeros(200)),
        rng.lognormal(10, 2, 5000).round(-3),
        rng.pareto(1.2, 5000).round(),
        rng.negative_binomial(0.5, 0.2, 3000),
        rng.lognormal(4, 1, 3000).round().clip(0, 999),
        rng.integers(-2, 9, 500),
        rng.choice([12, 24, 36, 48, 60, 120], 500),
        rng.normal(2, 3, 500).round(),
    ):
        assert special_codes(values.astype(float)) == {}


def test_init_check_and_run_point_at_a_code_that_one_column_can_declare():
    frame = book().drop(columns="pd").assign(a=lambda f: f.a.mask(f.index % 9 == 0, 9999), n=np.arange(600) % 7 * 9999)
    frame.assign(b=frame.b.mask(frame.index == 1)).to_csv("data.csv", index=False, na_rep="NA")
    started = command("init", "data.csv", "--target", "bad", "--positive", "yes")
    assert "a holds 9999" in started.stderr and "a is 9999 on 67 rows" in command("check", "data.yaml").stdout
    assert one(reportgen.run("data.yaml", formats="json"), "findings", code="special_code")["status"] == "warn"
    Path("data.yaml").write_text(Path("data.yaml").read_text().replace("# missing_values", "missing_values"))
    run = reportgen.run("data.yaml", formats="json")
    assert "special_code" not in codes(run) and run.dropped.groupby("column").n.sum().to_dict() == {"a": 67, "b": 1}


def test_twin_columns_in_a_frame_and_a_guessed_encoding(compute):
    frame = book()
    assert auc(compute(spec(), pd.concat([frame, frame[["a"]]], axis=1)), "logit") == auc(
        compute(spec(), frame), "logit"
    )
    frame.replace({"west": "Coruña"}).to_csv("data.csv", index=False, encoding="cp1252")
    assert (
        "guessed to be cp1252" in one(compute(spec({"path": "data.csv"})), "findings", code="encoding_guessed")["seen"]
    )
    assert "encoding_guessed" not in codes(compute(spec({"path": "data.csv", "encoding": "cp1252"})))


def test_missing_values_name_real_columns(refusal):
    assert "Did you mean 'region'?" in refusal(spec({"missing_values": {"regoin": ["x"]}}), book())


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_huge_and_tiny_units_change_nothing(unit, compute):
    declared = spec({"exclude": ["pd"]}, models=[*KINDS, "gam"], cutoffs={"resamples": 0})
    plain, scaled = compute(declared, book()), compute(declared, book().assign(a=lambda f: f.a * unit), formats="html")
    assert [auc(scaled, kind) for kind in KINDS] == pytest.approx([auc(plain, kind) for kind in KINDS], abs=1e-3)
    assert scaled.coefficients.p_value.tolist() == pytest.approx(plain.coefficients.p_value.tolist(), nan_ok=True)
    assert codes(scaled) == codes(plain)


@pytest.mark.parametrize("code", [999_999_999, 8.988e307, -1.7e308])
@pytest.mark.parametrize("where", ["split != ''", "split == 'test'", "bad == 'no'"])
def test_a_huge_code_is_no_collinearity_and_crashes_nothing(code, where, compute):
    frame = book().drop(columns="pd")
    mild, coded = frame.copy(), frame.query(where).index[::20]
    frame.loc[coded, ["a", "b"]], mild.loc[coded, ["a", "b"]] = code, np.sign(code) * 50
    models = {"points": {"kind": "score", "column": "a", "grade": "region"}}
    assert auc(compute(spec(models=models), frame, formats="html"), "points") == auc(
        compute(spec(models=models), mild), "points"
    )
    models = {kind: {} for kind in KINDS} | {
        "gam": {"formula": "~ s(a)"},
        "sound": {"kind": "logit", "formula": "~ region"},
    }
    run = compute(spec(models=models, segments=["a"], cutoffs={"resamples": 20}), frame, formats="html")
    assert "collinear" not in codes(run) and "special_code" in codes(run)
    assert auc(run, "tree") == auc(compute(spec(models=["tree"]), mild), "tree") and auc(run, "sound") > 0.4
    assert not any("does not vary" in seen or "follows from" in seen for seen in run.findings.seen)


def test_a_value_that_holds_most_rows_has_its_own_bin(compute):
    frame = book(900)
    test = frame.split == "test"
    frame["days"] = np.where(np.arange(900) % 100 < np.where(test, 48, 8), np.arange(900) % 37, 40)
    run = compute(spec(models=SCORE, stability={"variables": ["days"]}, segments=["days"]), frame)
    before, now = ((frame.days[rows] == 40).value_counts().sort_index() for rows in (~test, test))
    assert one(run, "stability", variable="days")["psi"] == pytest.approx(
        stats.entropy(before, now) + stats.entropy(now, before)
    )
    assert run.stability_bins.query("variable == 'days'").bin.tolist() == ["< 40", "40"]
    assert set(run.segments.level) == {"< 40", "40"}


def test_a_percent_sign_makes_a_probability_a_hundredth(compute, refusal):
    frame = book().assign(pd=lambda f: (f.pd / 100).round(4))
    in_percent = frame.assign(pd=(100 * frame.pd).map("{:.2f}%".format))
    declared = spec(models=SCORE, cutoffs={"criteria": [0.0007]})
    assert compute(declared, in_percent).confusion.equals(compute(declared, frame).confusion)
    frame.to_csv("train.csv", index=False)
    in_percent.to_csv("test.csv", index=False)
    files = {"train": "train.csv", "test": "test.csv"}
    assert one(compute(spec(files, models=SCORE, split=None)), "stability")["psi"] == 0
    assert "may be a fraction" in refusal(spec(files, models={"logit": {"formula": "~ pd"}}, split=None))


def test_init_never_guesses_what_a_third_outcome_means():
    frame = book(300).drop(columns=["pd", "split"])
    frame["bad"] = np.where(frame.bad == "yes", 1 + frame.index % 4, 0)
    pd.concat([frame, frame.sum(numeric_only=True).to_frame().T]).to_csv("data.csv", index=False)
    start = ["init", "data.csv", "--target", "bad", "--positive", "1"]
    refused = command(*start)
    assert refused.returncode == 2 and "'4' (" in refused.stderr and not Path("data.yaml").exists()
    assert command(*start, "--positive", "2", "--positive", "3", "--set", "data.indeterminate=[4]").returncode == 0
    run = reportgen.run("data.yaml", formats="json", overrides=["split=none"])
    assert run.splits.events[0] == frame.bad.isin([1, 2, 3]).sum() and run.result.run["positive"] == "1, 2 or 3"
    assert run.dropped.groupby("reason").n.sum().to_dict() == {"indeterminate": sum(frame.bad == 4), "totals": 1}


def test_headers_and_totals_are_no_cases_and_a_stray_outcome_is_still_refused(compute, refusal):
    frame = book(300)[["a", "b", "bad"]]
    text = frame.to_csv(index=False)
    header, *lines = text.splitlines(keepends=True)
    Path("data.csv").write_text(header + "First,Second,Outcome\n" + "".join(lines) + text + "Total,3,88\nMean,0,0.3\n")
    declared = spec({"path": "data.csv"}, models=["logit"], split="none")
    run = compute(declared, formats="html")
    assert run.splits.n[0] == 600 and dict(zip(run.dropped.reason, run.dropped.n, strict=True)) == {
        "header": 2,
        "totals": 2,
    }
    for stray in (header + "1,2,maybe\n" + "".join(lines), text + "1,2,maybe\n"):
        Path("data.csv").write_text(stray)
        assert "'maybe' is neither" in refusal(declared)
