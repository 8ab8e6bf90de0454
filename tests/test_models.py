import itertools

import numpy as np
import pandas as pd
import pytest
from conftest import SCORE, auc, book, codes, one, spec
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from statsmodels.api import Logit

from reportgen.spec.models import KINDS

QUICK = {
    "random_forest": {"params": {"n_estimators": 20, "n_jobs": 1}},
    "gradient_boosting": {"params": {"max_iter": 30}},
}
FITTED_KINDS = [kind for kind in KINDS if kind not in ("score", "equation", "estimator", "stack")]


def with_models(models, **keys):
    return spec({"exclude": ["pd"]}, models=models, **keys)


@pytest.mark.parametrize("kind", FITTED_KINDS)
def test_each_kind_learns_and_ignores_row_order_and_units(kind, compute):
    frame, declared = book(1200), with_models({kind: QUICK.get(kind, {})})
    run = compute(declared, frame)
    assert auc(run, kind) > 0.72
    chosen = one(run, "cutoffs", criterion="Youden")
    assert chosen["chosen_on"] == ("cross_validation" if KINDS[kind].memorises else "train")
    if KINDS[kind].memorises:
        assert run.importance.variable[0] == "a"
    # A scorecard's edges are round numbers.
    unit = 1000 if kind == "scorecard" else 1024
    again = compute(declared, frame.sample(frac=1, random_state=1).assign(a=lambda f: f.a * unit))
    assert auc(again, kind) == pytest.approx(auc(run, kind), abs=1e-9)
    assert one(again, "cutoffs", criterion="Youden") == pytest.approx(chosen, abs=1e-7)


@pytest.mark.parametrize("kind", ["logit", "lasso", "tree"])
def test_test_outcomes_change_no_fit_and_no_cutoff(kind, compute):
    frame, declared = (
        book(),
        with_models({kind: {"imbalance": "oversample"}}, cutoffs={"choose_on": "cross_validation"}),
    )
    flipped = frame.assign(bad=np.where(frame.split == "test", frame.bad[::-1].to_numpy(), frame.bad))
    first, second = compute(declared, frame), compute(declared, flipped)
    assert first.cutoffs[["cutoff", "lower"]].equals(second.cutoffs[["cutoff", "lower"]])
    assert first.coefficients.equals(second.coefficients)


class UnbiasedCovariance:
    """MASS takes a degree of freedom for each mean, and scikit-learn takes none."""

    def __init__(self, factor):
        self.factor = factor

    def fit(self, x):
        self.covariance_ = np.cov(x.T, bias=True) * self.factor(len(x))


@pytest.mark.parametrize(
    ("kind", "reference", "factor"),
    [
        ("lda", LinearDiscriminantAnalysis, lambda _: 400 / 398),
        ("qda", QuadraticDiscriminantAnalysis, lambda n: n / (n - 1)),
    ],
)
def test_discriminant_posteriors_are_scikit_learns(kind, reference, factor, compute):
    frame = book()
    run = compute(with_models([kind], report={"predictions": True}), frame)
    x, train = pd.get_dummies(frame[["a", "b", "region"]], drop_first=True).to_numpy(float), frame.split == "train"
    fitted = reference(solver="eigen", covariance_estimator=UnbiasedCovariance(factor)).fit(x[train], frame.bad[train])
    ours = pd.read_csv(run.folder / "predictions.csv")[f"score_{kind}"]
    assert ours.to_numpy() == pytest.approx(fitted.predict_proba(x)[:, 1], abs=1e-10)


def test_a_stack_weighs_its_members(compute):
    models = {"good": {"kind": "logit"}, "weak": {"kind": "logit", "formula": "~ region"}, "stack": {}}
    run = compute(with_models(models), book(1500))
    assert one(run, "coefficients", model="stack", variable="good")["estimate"] == pytest.approx(1, abs=0.15)
    assert auc(run, "stack") == pytest.approx(auc(run, "good"), abs=0.01)


@pytest.mark.parametrize("method", ["weights", "undersample", "oversample"])
def test_balancing_inflates_probabilities_and_leaves_the_splits_alone(method, compute):
    run = compute(with_models({"logit": {"imbalance": method}}), book(1500))
    assert run.splits.n.tolist() == [1000, 500]
    assert one(run, "metrics", split="test", metric="observed_expected")["value"] < 0.8
    assert run.coefficients.std_error.isna().all() == (method != "undersample")


@pytest.mark.parametrize("seed", range(4))
def test_stepwise_agrees_with_fitting_every_move(seed, compute):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(150, 7)) + rng.normal(size=(150, 1)) * 1.5, columns=list("abcdefg"))
    y = rng.random(150) < 1 / (1 + np.exp(-x @ rng.normal(0, 0.5, 7)))
    run = compute(spec(models={"logit": {"stepwise": "aic"}}, split="none"), x.assign(bad=np.where(y, "yes", "no")))

    def aic(terms):
        return Logit(y, x[sorted(terms)].assign(one=1)).fit(disp=False).aic

    path = [set(x)]
    while aic(best := min((path[-1] ^ {name} for name in x), key=aic)) < aic(path[-1]):
        path.append(best)
    assert run.steps.criterion.tolist() == pytest.approx([aic(terms) for terms in path])


def test_refitting_gives_another_wider_interval(compute):
    frame = book(300)
    fixed, refit = (
        one(compute(spec(cutoffs={"refit": r, "resamples": 300}), frame), "cutoffs", criterion="Youden") for r in (0, 1)
    )
    assert refit["refit"] and refit["cutoff"] == pytest.approx(fixed["cutoff"])
    assert refit["upper"] - refit["lower"] > fixed["upper"] - fixed["lower"]
    assert fixed["sensitivity_optimism"] + fixed["specificity_optimism"] > 0


def test_a_score_where_lower_is_riskier(compute):
    frame = book().assign(points=lambda f: (700 - 300 * f.pd).round())
    run = compute(spec(models={"card": {"kind": "score", "column": "points", "direction": "lower"}}), frame)
    test, cutoff = frame[frame.split == "test"], one(run, "cutoffs", criterion="Youden")
    assert auc(run, "card") == pytest.approx(roc_auc_score(test.bad == "yes", -test.points))
    assert cutoff["lower"] <= cutoff["cutoff"] == float(cutoff["printed"]) <= cutoff["upper"]
    assert one(run, "confusion", criterion="Youden", split="test")["tp"] == sum(
        (test.points <= cutoff["cutoff"]) & (test.bad == "yes")
    )
    assert "brier" not in set(run.metrics.metric) and "0.5" not in set(run.cutoffs.criterion)


def test_a_score_needs_no_train_rows(compute):
    run = compute(spec(models=SCORE), book().assign(split="test"))
    assert auc(run, "vendor") > 0.7
    assert one(run, "cutoffs", criterion="Youden")["cutoff"] is None
    assert one(run, "confusion", criterion="0.5")["tp"] > 0
    assert one(run, "stability")["psi"] is None and "not_evaluated" in codes(run)


def test_a_declared_prevalence_moves_predictive_values(compute):
    row = one(
        compute(spec(models=SCORE, cutoffs={"prevalence": 0.02}), book()), "confusion", criterion="0.5", split="test"
    )
    caught, false = 0.02 * row["sensitivity"], 0.98 * (1 - row["specificity"])
    assert row["precision"] == pytest.approx(caught / (caught + false))
    assert row["precision_lower"] < row["precision"] < row["precision_upper"]


def test_estimators_from_python(compute):
    frame = book()
    train, test = frame[frame.split == "train"], frame[frame.split == "test"]
    encoder = make_column_transformer((OneHotEncoder(), ["region"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, LogisticRegression())
    fitted = LogisticRegression().fit(train[["b", "a"]], np.where(train.bad == "yes", "yes", "zero"))
    run = compute(with_models({"pipeline": pipeline, "fitted": fitted, "margin": LinearSVC()}), frame)
    assert not hasattr(pipeline[-1], "coef_")
    expected = pipeline.fit(train[["a", "b", "region"]], train.bad).predict_proba(test[["a", "b", "region"]])[:, 1]
    assert auc(run, "pipeline") == pytest.approx(roc_auc_score(test.bad, expected))
    assert auc(run, "fitted") == pytest.approx(roc_auc_score(test.bad, fitted.predict_proba(test[["b", "a"]])[:, 0]))
    assert auc(run, "margin") > 0.75 and not one(run, "models", model="margin")["probability"]


def test_equal_rows_get_equal_scores(compute):
    cells = pd.DataFrame(itertools.product("abc", "xyz", "pq"), columns=["u", "v", "w"])
    frame = cells.sample(1003, replace=True, random_state=0).assign(bad=book(1003).bad.to_numpy())
    run = compute(spec(models=["logit", "lda", "qda"], split="none", report={"predictions": True}), frame)
    assert pd.read_csv(run.folder / "predictions.csv").filter(like="log_odds").nunique().tolist() == [18] * 3


def test_a_model_that_cannot_be_fitted_is_named(compute, refusal):
    models = {"logit": {"formula": "~ log(a)"}}
    assert "log(a) is undefined" in refusal(spec(models=models), book())
    assert one(compute(spec(models=models | SCORE), book()), "findings", code="not_fitted")["model"] == "logit"


def test_wrong_parameters_are_refused_with_the_nearest_name(refusal):
    assert "'n_estimators'" in refusal(with_models({"forest": {"params": {"n_estimator": 5}}}), book())
    assert "max_depth" in refusal(with_models({"tree": {"params": {"max_depth": -1}}}), book())
    assert "'lambda'" in refusal(with_models({"lasso": {"params": {"lamda": 1}}}), book())


def test_wrapped_and_fitted_pipelines_get_the_values_that_they_know(compute):
    frame = book()[["a", "region", "bad", "split"]].replace({"north": " North"})
    frame.to_csv("data.csv", index=False)
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["region"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, LogisticRegression(class_weight={"yes": 3, "no": 1}))
    train, test = frame[frame.split == "train"], frame[frame.split == "test"]
    fitted = clone(pipeline).fit(train[["a", "region"]], train.bad)
    run = compute(spec({"path": "data.csv"}, models={"fitted": fitted, "weighted": pipeline}))
    expected = roc_auc_score(test.bad, fitted.predict_proba(test[["a", "region"]])[:, 1])
    assert [auc(run, "fitted"), auc(run, "weighted")] == pytest.approx([expected] * 2)
    search = GridSearchCV(make_pipeline(encoder, LogisticRegression()), {"logisticregression__C": [0.1, 1]})
    assert auc(compute(spec(models={"search": search}), frame), "search") > 0.7


def test_complete_separation_names_its_cause(compute):
    run = compute(spec(), book().assign(bad=lambda f: np.where(f.a > 1, "yes", "no")))
    assert one(run, "findings", code="separation")["variable"] == "a"
    assert run.coefficients.p_value.isna().all()
