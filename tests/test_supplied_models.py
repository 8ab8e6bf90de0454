"""A fitted model from Python is used as it is, with the real libraries."""

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from conftest import book, codes, one, spec
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer


def with_telling_gaps():
    frame = book().drop(columns="pd").rename(columns={"a": "loan amount"}).astype({"region": "category"})
    frame["b"] = frame.b.mask((frame.bad == "yes") & (np.arange(600) % 5 > 1))
    frame.index = frame.index[::-1] + 1000
    return frame, frame[["region", "loan amount", "b"]], (frame.bad == "yes").astype(int)


def scores(compute, model, frame=None, **data):
    run = compute(spec(data, models={"mine": model}, report={"predictions": True}), frame)
    return pd.read_csv(run.folder / "predictions.csv").score_mine.tolist()


MODELS = {
    "imputer": lambda: make_pipeline(
        make_column_transformer((SimpleImputer(add_indicator=True), ["loan amount", "b"])), LogisticRegression()
    ),
    "lightgbm": lambda: lightgbm.LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1),
    "xgboost": lambda: xgboost.XGBClassifier(n_estimators=20, enable_categorical=True, n_jobs=1),
}


@pytest.mark.parametrize("missing", ["drop", "impute"])
@pytest.mark.parametrize("name", MODELS)
def test_it_gets_its_own_gaps_types_and_names(name, missing, compute):
    frame, x, y = with_telling_gaps()
    model = MODELS[name]().fit(x, y)
    expected = pytest.approx(model.predict_proba(x)[:, 1].tolist())
    assert scores(compute, model, frame, missing=missing) == expected
    frame.to_csv("data.csv", index=False)
    assert scores(compute, model, path="data.csv", missing=missing) == expected


def test_one_that_takes_no_gaps_follows_the_specs_rule(compute):
    frame, x, y = with_telling_gaps()
    known, x = x.b.notna(), x[["loan amount", "b"]]
    model = LogisticRegression().fit(x[known], y[known])
    assert scores(compute, model, frame) == pytest.approx(model.predict_proba(x[known])[:, 1].tolist())
    filled = x.fillna({"b": x.b[frame.split == "train"].median()})
    assert scores(compute, model, frame, missing="impute") == pytest.approx(model.predict_proba(filled)[:, 1].tolist())


def test_one_fitted_on_an_array_takes_the_predictors_in_order(compute):
    frame, x, y = with_telling_gaps()
    model = MODELS["lightgbm"]().fit(x := x[["loan amount", "b"]].to_numpy(), y)
    expected = model.booster_.predict(x).tolist()
    assert scores(compute, model, frame, exclude=["region"]) == pytest.approx(expected)


def test_free_text_reaches_the_pipeline_and_no_table(compute):
    frame = book(1500).assign(note=lambda f: "Borrower " + f.index.astype(str) + " " + f.region)
    model = make_pipeline(make_column_transformer((CountVectorizer(), "note")), LogisticRegression())
    model.fit(frame[["note"]], frame.bad)
    run = compute(spec(models={"mine": model}), frame)
    assert one(run, "metrics", split="test", metric="auc")["value"] > 0.9
    assert "Borrower" not in (run.folder / "results.json").read_text(encoding="utf-8")


def test_a_pipeline_written_for_polars_gets_polars(compute):
    frame = pl.from_pandas(book())
    doubled = FunctionTransformer(lambda rows: rows.select(pl.col("a") * 2, pl.col("b")))
    model = make_pipeline(doubled, LogisticRegression()).fit(frame.select("a", "b"), frame["bad"])
    assert scores(compute, model, frame) == pytest.approx(model.predict_proba(frame.select("a", "b"))[:, 1].tolist())


def test_statsmodels_results(compute):
    frame = book().assign(y=lambda f: (f.bad == "yes").astype(int))
    logit = smf.logit("y ~ a + np.exp(b) + C(region)", frame).fit(disp=False)
    expected = pytest.approx(logit.predict(frame).tolist())
    assert scores(compute, logit, frame) == expected
    # Given words, a GLM models the first of them, which is "no".
    in_words = smf.glm("bad ~ a + np.exp(b) + C(region)", frame, family=sm.families.Binomial()).fit()
    assert scores(compute, in_words, frame) == expected
    probit = sm.Probit(frame.y, sm.add_constant(frame[["b", "a"]])).fit(disp=False)
    assert scores(compute, probit, frame) == pytest.approx(probit.predict().tolist())
    holes = frame.assign(a=frame.a.mask(frame.index < 7))
    assert scores(compute, logit, holes) == pytest.approx(logit.predict(frame)[7:].tolist())


def test_any_other_model_is_told_what_to_pass(refusal):
    _, x, y = with_telling_gaps()
    for model in (MODELS["lightgbm"]().fit(x, y).booster_, sm.OLS(y, x["loan amount"]).fit(), LogisticRegression):
        assert "use kind: score" in refusal(spec(models={"mine": model}), book())


def test_a_librarys_words_stay_out_of_the_results(compute, caplog):
    frame = book()
    model = LogisticRegression().fit(frame[["a"]].rename(columns={"a": "region"}), frame.bad)
    run = compute(spec(models={"mine": model, "logit": {"formula": "~ a"}}), frame)
    assert "ValueError" in one(run, "findings", code="not_fitted")["seen"] and "could not convert" in caplog.text
    assert "could not convert" not in (run.folder / "results.json").read_text(encoding="utf-8")


def test_a_learner_that_did_not_converge_says_so(compute):
    models = {"short": {"kind": "network", "params": {"max_iter": 2}}, "own": LogisticRegression(max_iter=1)}
    run = compute(spec(models=models), book())
    assert set(run.findings.query("code == 'not_converged'").model) == {"short", "own"}
    assert "not_converged" not in codes(compute(spec(models={"network": {}, "own": LogisticRegression()}), book()))
