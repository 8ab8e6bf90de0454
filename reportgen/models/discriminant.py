"""LDA and QDA from scikit-learn, with MASS's divisors for the covariances.

scikit-learn divides by n, and copies each class's rows. Both models depend only on the class means and
covariances, so it is given a few stand-in rows that have exactly the ones wanted.
"""

from typing import Any

import numpy as np
from sklearn.covariance import EmpiricalCovariance
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.models.base import Fitted, Job, NotFitted, in_blocks
from reportgen.models.linear import linear_model
from reportgen.models.matrix import INDEPENDENT, ModelMatrix, independent_columns, matrix_for
from reportgen.stats import Floats
from reportgen.stats.logistic import weighted_gram


def _moments(matrix: ModelMatrix, job: Job) -> tuple[Floats, Floats, Floats]:
    """The rows, mean and scatter of the non-events and of the events."""
    x, classes = matrix.x[:, 1:], np.array([~job.outcome, job.outcome], dtype=float)
    rows = classes.sum(axis=1)
    means = classes @ x / rows[:, None]
    return (
        rows,
        means,
        np.array([weighted_gram(x, members, mean) for members, mean in zip(classes, means, strict=True)]),
    )


def _stand_ins(matrix: ModelMatrix, mean: Floats, covariance: Floats, case: str) -> Floats:
    kept = independent_columns(covariance, np.ones(len(mean), dtype=bool))
    if not kept.all():
        matrix.refuse_extremes()
        column = int(np.argmin(kept))
        label, constant = matrix.labels[column + 1], covariance[column, column] <= INDEPENDENT
        raise NotFitted(
            case, label["variable"], constant=constant, **matrix.named_levels([np.flatnonzero(matrix.kept)[column]])
        )
    spread = np.sqrt(len(mean)) * np.linalg.cholesky(covariance).T
    return mean + np.vstack([spread, -spread])


def _fit(model: Any, job: Job, rows: Floats, classes: list[Floats]) -> Any:
    """Class weights mean equal priors."""
    priors = rows / rows.sum() if job.weights is None else np.array([0.5, 0.5])
    model.set_params(priors=priors, covariance_estimator=EmpiricalCovariance(store_precision=False))
    return model.fit(np.vstack(classes), np.repeat([0, 1], len(classes[0])))


def _describe(evidence: Evidence, matrix: ModelMatrix, means: Floats, beta: Floats | None) -> None:
    matrix.report_dropped(evidence)
    others, events = (
        np.append(np.nan, mean * matrix.scale[matrix.kept] + matrix.centre[matrix.kept]) for mean in means
    )
    coefficients = [None] * len(others) if beta is None else matrix.to_original_units @ beta
    for label, other, event, coefficient in zip(matrix.labels, others, events, coefficients, strict=True):
        if beta is not None or not np.isnan(event):
            evidence.tables.add("class_means", **label, events=event, others=other, coefficient=coefficient)


def fit_lda(job: Job) -> Fitted:
    matrix = matrix_for(job)
    rows, means, scatters = _moments(matrix, job)
    pooled = scatters.sum(axis=0) / (rows.sum() - 2)
    classes = [_stand_ins(matrix, mean, pooled, "singular_pooled") for mean in means]
    lda = _fit(LinearDiscriminantAnalysis(solver="lsqr"), job, rows, classes)
    beta = np.append(lda.intercept_, lda.coef_)
    return linear_model(matrix, beta, lambda evidence: _describe(evidence, matrix, means, beta), len(beta))


def fit_qda(job: Job) -> Fitted:
    matrix = matrix_for(job)
    rows, means, scatters = _moments(matrix, job)
    width = means.shape[1]
    if rows.min() <= width:
        raise NotFitted("small_class", rows=int(rows.min()), columns=width)
    covariances = scatters / (rows - 1)[:, None, None]
    classes = [_stand_ins(matrix, mean, own, "singular_class") for mean, own in zip(means, covariances, strict=True)]
    qda = _fit(QuadraticDiscriminantAnalysis(solver="eigen", tol=0), job, rows, classes)
    return Fitted(
        in_blocks(lambda some: qda.decision_function(matrix.transform(some)[:, 1:])),
        Scale.LOG_ODDS,
        lambda evidence: _describe(evidence, matrix, means, None),
        parameters=1 + width + width * (width + 1) // 2,
        terms=[block.name for block, _ in matrix.spans],
    )
