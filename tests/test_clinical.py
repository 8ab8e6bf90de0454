"""A prediction-model or diagnostic study. reference/clinical.R prints the values that are frozen here."""

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, SCORE, TESTS, auc, book, one, spec
from pages import layout_faults, prose
from scipy.stats import norm

from reportgen.models.restricted_splines import knots_of
from reportgen.stats import sample_size
from reportgen.stats.cases import Cases

GBSG = pd.read_csv(ROOT / "reports/data/gbsg.csv")
EQUATION = TESTS / "reference/equation.yaml"
MARKERS = TESTS / "reference/markers.yaml"
QUICK = {"cutoffs": {"criteria": ["Youden"], "resamples": 0}}


def figure(run, name):
    return one(run, "metrics", metric=name, split="test", model=run.models.model[0])


@pytest.mark.parametrize(
    ("column", "rows", "knots"),
    [
        ("age", None, [40, 53, 65]),
        ("age", None, [36, 47, 53, 60.95, 68.9]),
        ("nodes", None, [1, 2, 5, 16]),
        ("pgr", None, [1, 54, 334]),
        ("pgr", None, [1, 4, 26, 102.25, 422.75]),
        ("size", 60, [15, 24.3, 30, 57]),
    ],
)
def test_the_knots_are_those_of_rms(column, rows, knots):
    values = GBSG[column].to_numpy(float)[:rows]
    cases = Cases(np.arange(len(values)), GBSG.relapse.to_numpy(bool)[:rows])
    assert knots_of(values, cases, len(knots)) == pytest.approx(knots)


def test_calibration_is_that_of_val_prob(compute):
    run = compute(EQUATION)
    assert [figure(run, name).value for name in ("ici", "e90", "emax")] == pytest.approx(
        [0.0208164847, 0.0440394416, 0.0457229881], abs=1e-6
    )
    line = one(run, "recalibration", method="slope")
    assert [line.intercept, line.slope] == pytest.approx([-0.0219572253, 1.08179527])
    assert line.brier > line.brier_before


def test_the_partial_auc_is_that_of_proc(compute):
    run = compute(MARKERS, overrides=["partial_auc={sensitivity: [0.9, 1]}"])
    found = [figure(run, name).value for name in ("partial_auc", "partial_auc_standardised")]
    assert found == pytest.approx([0.0256088963, 0.608467875])
    area = figure(compute(MARKERS), "partial_auc")
    assert [area.lower, area.upper] == pytest.approx([0.0758370136, 0.108315827], abs=0.002)


def test_centres_are_pooled_as_by_metafor(compute):
    frame = GBSG.assign(site=np.arange(len(GBSG)) // 89)
    run = compute(EQUATION, frame, "html", overrides=["segments={site: {centre: true}}"])
    for measure, frozen in {
        "observed_expected": [0.923087622, 0.689564524, 1.23569402, 0.47579424, 1.79088077],
        "auc": [0.677971252, 0.612960171, 0.736752193, 0.609541104, 0.739533331],
    }.items():
        row = one(run, "centres", measure=measure, level=None)
        assert [row.value, row.lower, row.upper, row.prediction_lower, row.prediction_upper] == pytest.approx(frozen)
    assert "a new centre could expect from 0.48 to 1.79" in prose(run)
    assert "new centre" not in prose(compute(EQUATION, frame, "html", overrides=["segments=[site]"]))


def test_sample_sizes_are_those_of_pmsampsize_and_pmvalsampsize():
    """Their Python versions 0.1.0. The second simulates its log-odds."""
    assert list(sample_size.for_development(24, 0.288, 0.174).values()) == pytest.approx([623, 662, 221], rel=0.01)
    assert list(sample_size.for_development(10, 0.05, 0.03).values()) == pytest.approx([1750, 821, 45], rel=0.01)
    log_odds = norm(-1.75, 1.3).ppf(np.linspace(0, 1, 20_001)[1:-1])
    assert sample_size.for_calibration(log_odds, np.ones(len(log_odds)), 0.2) == {
        "level": 1538,
        "slope": pytest.approx(2740, rel=0.01),
    }
    assert sample_size.for_auc(0.8, 0.2) == 471


def test_multiple_imputation_agrees_with_mice(compute):
    data = {"path": str(TESTS / "reference/pima_gaps.csv"), "target": "type", "positive": "Yes"}
    declared = {"models": {"logit": {"formula": "type ~ glu + bmi + skin + age"}}, "split": "none"} | QUICK
    pooled = compute(declared | {"data": data | {"missing": "multiple", "imputations": 100}}).coefficients
    errors = np.array([1.18806301, 0.00572189576, 0.0350325072, 0.0219755539, 0.0126951938])
    gaps = pooled.estimate - [-8.98078276, 0.0365834459, 0.0924819516, -0.00522128193, 0.0247610571]
    assert (gaps.abs() < 0.2 * errors).all() and pooled.std_error.tolist() == pytest.approx(errors, rel=0.07)


def test_imputation_never_sees_the_outcome_of_a_row_that_it_scores(compute):
    frame = book(900, signal=0)
    frame.loc[np.random.default_rng(1).random(900) < 0.6, ["a", "region"]] = None
    flipped = frame.assign(bad=frame.bad.where(frame.split == "train", frame.bad.map({"yes": "no", "no": "yes"})))
    declared = spec({"missing": "multiple"}, **QUICK)
    assert auc(compute(declared, frame), "logit") == pytest.approx(1 - auc(compute(declared, flipped), "logit"))
    folds = declared | {"split": {"cross_validation": 5}}
    assert auc(compute(folds, frame.drop(columns="split")), "logit") < 0.57


@pytest.mark.parametrize(
    "model",
    [
        {"kind": "logit", "formula": "bad ~ poly(a, 3) + rcs(`b b`, 4) * region"},
        {"kind": "logit", "formula": "bad ~ a:region + log(pd) + factor(k) + poly(`b b`, 2, raw = TRUE)"},
        {"kind": "lda", "formula": "bad ~ a + region + rcs(log(pd), 3)"},
        {"kind": "lasso", "formula": "bad ~ a + `b b` + region"},
    ],
)
def test_the_exported_equation_gives_the_same_scores(model, compute):
    frame = book().rename(columns={"b": "b b"}).assign(k=np.arange(600) % 4)
    frame.loc[::11, "a"], frame.loc[::13, "region"], frame.loc[::30, "region"] = None, None, "new"
    declared = spec({"missing": "impute"}, models={"m": model}, report={"predictions": True}, **QUICK)
    fitted = compute(declared, frame, "equation")
    again = compute(fitted.folder / "equation.yaml", frame, overrides=["report.predictions=true"])
    first, second = (pd.read_csv(run.folder / "predictions.csv").sort_values("row").score_m for run in (fitted, again))
    assert second.tolist() == pytest.approx(first.tolist(), rel=1e-8)


def test_an_equation_with_a_misspelt_category_is_refused(refusal):
    given = {"kind": "equation", "intercept": 0, "coefficients": {"region": {"suoth": 1}}}
    assert "No row has 'suoth'" in refusal(spec(models={"given": given}), book())
    given["coefficients"] = {"a:region": {"suoth": 1}}
    assert "Did you mean 'south'" in refusal(spec(models={"given": given}), book())


def test_added_value_is_claimed_only_where_there_is_some(compute):
    models = {name: {"kind": "logit", "formula": f"bad ~ {terms}"} for name, terms in {"a": "a", "ab": "a + x"}.items()}
    declared, frame = spec(models=models, split={"bootstrap": 20}), book().drop(columns="split")
    noise = np.random.default_rng(5).normal(size=600)
    real, idle = (prose(compute(declared, frame.assign(x=x), "html")) for x in (frame.b, noise))
    assert "the terms that ab adds to a clearly improve the fit" in real and "clearly improve the fit (" not in idle
    assert "no more than chance could" in idle and "no more than chance could" not in real


def test_a_recalibration_is_given_only_where_it_is_advised(compute):
    frame, declared = book(3000, seed=1), spec(models=SCORE, **QUICK)
    sound, high = (prose(compute(declared, frame.assign(pd=p), "html")) for p in (frame.pd, np.sqrt(frame.pd)))
    assert "To recalibrate vendor" in high and "the Brier score would fall" in high and "To recalibrate" not in sound
    stepped = prose(compute(declared, frame.assign(pd=frame.pd / 5 + 0.7 * (frame.pd > 0.3)), "html"))
    assert "no straight line mends" in stepped and "no straight line mends" not in high


def test_a_marker_study_in_clinical_words(compute):
    plain, text = (prose(compute(MARKERS, formats="html", overrides=own)) for own in ([], ["words=clinical"]))
    for claim in ("do not clearly differ in sensitivity", "glu has the higher specificity", "here are enough", "LR+"):
        assert claim in text and claim not in plain
    assert "differ in specificity" not in text and "are too few" not in text


def test_a_calibration_is_left_open_only_on_a_small_sample(compute):
    declared = spec(models=SCORE, words="clinical", **QUICK)
    small, large = (prose(compute(declared, book(rows, seed=3), "html")) for rows in (900, 30_000))
    assert "cannot rule out a material" in small and "cannot rule out a material" not in large


def test_the_participants_are_described_as_by_pandas(compute):
    frame = GBSG.assign(age=GBSG.age.mask(GBSG.index % 50 == 0))
    run = compute(EQUATION, frame, "html", overrides=["words=clinical"])
    events, row = frame.dropna().query("relapse == 1"), one(run, "participants", variable="age", group="event")
    assert [row.first_quartile, row.median, row.third_quartile] == events.age.quantile([0.25, 0.5, 0.75]).tolist()
    assert one(run, "participants", variable="tumour", level="small", group="event").n == sum(events.tumour == "small")
    assert "In the source 623 Left out: age is missing −13 Analysed 610" in prose(run) and "are too few" in prose(run)


def test_a_score_can_be_worked_out_from_the_report(compute):
    frame = book().assign(flag=np.arange(600) % 4 == 0).astype({"flag": int})
    frame.loc[::11, "a"] = None
    models = {"logit": {"formula": "bad ~ a + flag"}, "curved": {"kind": "logit", "formula": "bad ~ poly(b, 2)"}}
    text = prose(compute(spec({"missing": "impute"}, models=models, **QUICK), frame, "html"))
    assert f"A missing number is taken as: a {frame.a[frame.split == 'train'].median()}".replace("-", "−") in text
    assert "The equation of curved" in text and "The equation of logit" not in text and "25% are 1" in text


@pytest.mark.parametrize("name", ["internal", "external"])
def test_the_examples_are_laid_out_well(name, compute):
    run = compute(
        ROOT / f"reports/{name}.yaml", formats=None, overrides=["cutoffs.resamples=50"] * (name == "external")
    )
    assert layout_faults(run.folder / "report.pdf") == [] and (run.folder / "equation.yaml").exists()
