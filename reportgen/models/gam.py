"""The generalised additive model, as mgcv fits it by default."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import eigh
from scipy.special import chdtrc

from reportgen.core.findings import Evidence
from reportgen.models import linear
from reportgen.models.base import Fitted, Job
from reportgen.models.curves import add_curve, curved_variable, kept_columns
from reportgen.models.matrix import Block, ModelMatrix, matrix_for
from reportgen.models.smoothness import Smoothing
from reportgen.stats import Floats, Ints
from reportgen.stats.logistic import fit_logistic
from reportgen.tables.models import Smooth


def _penalty(matrix: ModelMatrix, block: Block, columns: Ints) -> Floats:
    assert block.factors[0].spline
    kept, scale = kept_columns(matrix, block)
    diagonal = np.zeros(matrix.x.shape[1])
    diagonal[columns] = block.factors[0].spline.penalty[kept] / scale**2
    # Scaled so that, times the number of cases, it is a moderate penalty.
    return diagonal / np.exp(np.log(diagonal[diagonal > 0]).mean()) / 100


def _wald_test(beta: Floats, covariance: Floats, information: Floats, rank: float) -> tuple[float, float]:
    """Wood (2013): a Wald test with a pseudo-inverse of fractional rank."""
    values, vectors = eigh(information)
    root = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
    values, vectors = eigh(root @ covariance @ root.T)
    z = (vectors.T @ root @ beta / np.sqrt(np.maximum(values, 1e-300)))[::-1]
    whole = min(max(int(rank), 1), len(z))
    part = max(rank - whole, 0) if whole < len(z) else 0
    statistic, cross, weights = float(z[:whole] @ z[:whole]), 0.0, np.ones(whole)
    if part:
        statistic += part * z[whole] ** 2
        cross = np.sqrt(2 * part * (1 - part)) * z[whole - 1] * z[whole]
        larger = (part + 1 + np.sqrt(1 - part**2)) / 2
        weights = np.append(weights[1:], [larger, part + 1 - larger])
    # The cross term's sign is arbitrary, so both signs are tested. Pearson's three-moment approximation
    # gives the tail of the weighted sum of chi-squares.
    c1, c2, c3 = (np.sum(weights**power) for power in (1, 2, 3))
    freedom = c2**3 / c3**2
    scaled = (statistic + np.array([cross, -cross]) - c1) * np.sqrt(freedom / c2) + freedom
    return statistic, float(chdtrc(freedom, np.maximum(scaled, 0)).mean())


def fit_gam(job: Job) -> Fitted:
    matrix = matrix_for(job)
    smooths = [(block, columns) for block, columns in matrix.spans if block.factors[0].spline]
    penalties = np.array([_penalty(matrix, *smooth) for smooth in smooths]).reshape(len(smooths), matrix.x.shape[1])
    moderate = np.diag(job.cases.number() * penalties.sum(axis=0))
    rough = partial(fit_logistic, matrix.x, job.outcome, weights=job.row_weights, penalty=moderate)
    effect = linear.design_effect(job, matrix.x, rough, moderate)
    weights = job.row_weights / effect
    fit, bayesian = Smoothing(matrix.x, job.outcome, weights, penalties * job.cases.number() / effect).best()
    influence = bayesian @ fit.information
    edf = float(np.trace(influence))

    def describe(evidence: Evidence) -> None:
        matrix.report_dropped(evidence)
        covariance, valid = linear.robust(bayesian, job, matrix.x, fit, weights), linear.has_valid_errors(job)
        hidden = {int(column) for _, columns in smooths for column in columns}
        runaway = linear.runaway_columns(job, matrix, fit, evidence)
        linear.add_coefficients(evidence, job, matrix, fit.beta, covariance, runaway, hidden)
        ranks = np.diag(2 * influence - influence @ influence)
        for block, columns in smooths:
            own, rank = np.ix_(columns, columns), float(ranks[columns].sum())
            test = _wald_test(fit.beta[columns], covariance[own], fit.information[own], rank) if valid else (None, None)
            own_edf = np.trace(influence[own])
            evidence.add(
                Smooth(variable=curved_variable(block), edf=own_edf, rank=rank, chi_square=test[0], p_value=test[1])
            )
            add_curve(evidence, job, matrix, block, fit.beta[columns], covariance[own] * (1 if valid else np.nan))
        evidence.add(row := linear.goodness_of_fit(job, fit.deviance * effect, edf))
        row.ubre, row.deviance_explained = (
            (fit.deviance + 2 * edf) / (job.cases.number() / effect) - 1,
            1 - fit.deviance * effect / linear.null_deviance(job),
        )

    model = linear.linear_model(job, matrix, fit.beta, describe, edf)
    return replace(model, runs_off=linear.runaway_rows(matrix, fit))
