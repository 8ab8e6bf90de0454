"""LDA and QDA, from the classes' means and covariances, with MASS's divisors."""

from typing import NamedTuple

import numpy as np

from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.models.base import Fitted, Job, NotFitted, in_blocks
from reportgen.models.linear import linear_model
from reportgen.models.matrix import INDEPENDENT, ModelMatrix, independent_columns, matrix_for
from reportgen.stats import Floats, Ints
from reportgen.stats.logistic import weighted_gram
from reportgen.tables.models import ClassMean


class Moments(NamedTuple):
    """Of the non-events, then of the events."""

    totals: Floats
    means: Floats
    scatters: Floats
    prior_log_odds: float


def _moments(matrix: ModelMatrix, job: Job) -> Moments:
    x, classes = matrix.x[:, 1:], np.array([~job.outcome, job.outcome], dtype=float)
    classes *= 1 if job.cases.mass is None else job.cases.mass
    totals = classes.sum(axis=1)
    means = classes @ x / totals[:, None]
    scatters = np.array([weighted_gram(x, members, mean) for members, mean in zip(classes, means, strict=True)])
    return Moments(totals, means, scatters, float(np.log(totals[1] / totals[0])) if job.balance is None else 0)


def _whitener(matrix: ModelMatrix, covariance: Floats, case: str) -> Floats:
    """The matrix that turns this covariance into the identity."""
    kept = independent_columns(covariance, np.ones(len(covariance), dtype=bool))
    if not kept.all():
        matrix.refuse_extremes()
        column = int(np.argmin(kept))
        levels, constant = (
            matrix.named_levels([np.flatnonzero(matrix.kept)[column]]),
            covariance[column, column] <= INDEPENDENT,
        )
        raise NotFitted(case, matrix.labels[column + 1]["variable"], constant=constant, **levels)
    return np.linalg.inv(np.linalg.cholesky(covariance)).T


def _describe(evidence: Evidence, matrix: ModelMatrix, means: Floats, beta: Floats | None) -> None:
    matrix.report_dropped(evidence)
    others, events = (
        np.append(np.nan, mean * matrix.scale[matrix.kept] + matrix.centre[matrix.kept]) for mean in means
    )
    coefficients = [None] * len(others) if beta is None else matrix.to_original_units @ beta
    for label, other, event, coefficient in zip(matrix.labels, others, events, coefficients, strict=True):
        if beta is not None or not np.isnan(event):
            evidence.add(ClassMean(**label, events=event, others=other, coefficient=coefficient))


def fit_lda(job: Job) -> Fitted:
    matrix, n = matrix_for(job), job.cases.uncertainty.draws
    totals, means, scatters, prior = _moments(matrix, job)
    whitener = _whitener(matrix, scatters.sum(axis=0) / totals.sum() * n / max(n - 2, 1), "singular_pooled")
    slopes = whitener @ ((means[1] - means[0]) @ whitener)
    beta = np.append(prior - means.mean(axis=0) @ slopes, slopes)
    return linear_model(job, matrix, beta, lambda evidence: _describe(evidence, matrix, means, beta), len(beta))


def fit_qda(job: Job) -> Fitted:
    matrix = matrix_for(job)
    totals, means, scatters, prior = _moments(matrix, job)
    if job.cases.rarer <= (width := means.shape[1]):
        raise NotFitted("small_class", rows=job.cases.rarer, columns=width)
    sizes = (job.cases[members].uncertainty.draws for members in (~job.outcome, job.outcome))
    whiteners = [
        _whitener(matrix, scatter / total * n / max(n - 1, 1), "singular_class")
        for scatter, total, n in zip(scatters, totals, sizes, strict=True)
    ]

    def score(rows: Ints) -> Floats:
        x = matrix.transform(rows)[:, 1:]
        other, event = (
            np.log(np.diag(whitener)).sum() - np.square((x - mean) @ whitener).sum(axis=1) / 2
            for mean, whitener in zip(means, whiteners, strict=True)
        )
        return prior + event - other

    return Fitted(
        in_blocks(score),
        Scale.LOG_ODDS,
        lambda evidence: _describe(evidence, matrix, means, None),
        parameters=1 + width + width * (width + 1) // 2,
        terms=[block.name for block, _ in matrix.spans],
    )
