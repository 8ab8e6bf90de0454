"""The generalised additive model, as mgcv fits it by default."""

import numpy as np
from scipy.linalg import eigh
from scipy.special import chdtrc

from reportgen.core.findings import Evidence
from reportgen.models import linear
from reportgen.models.base import Fitted, Job
from reportgen.models.matrix import Block, ModelMatrix, matrix_for
from reportgen.models.smoothness import Smoothing
from reportgen.stats import Z95, Floats, Ints

CURVE_POINTS = 60


def _kept(matrix: ModelMatrix, block: Block) -> tuple[Ints, Floats]:
    """Which of a smooth's basis columns are in the matrix, and their scales."""
    own = matrix.owner == matrix.blocks.index(block)
    return np.flatnonzero(matrix.kept[own]), matrix.scale[own & matrix.kept]


def _penalty(matrix: ModelMatrix, block: Block, columns: Ints) -> Floats:
    assert block.factors[0].spline
    kept, scale = _kept(matrix, block)
    diagonal = np.zeros(matrix.x.shape[1])
    diagonal[columns] = block.factors[0].spline.penalty[kept] / scale**2
    # Scaled so that lambda = 1 is a moderate penalty at any sample size.
    return diagonal / np.exp(np.log(diagonal[diagonal > 0]).mean()) * len(matrix.x) / 100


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


def _add_curve(
    evidence: Evidence, job: Job, matrix: ModelMatrix, block: Block, beta: Floats, covariance: Floats
) -> None:
    factor, (kept, scale) = block.factors[0], _kept(matrix, block)
    assert factor.spline and factor.values is not None
    low, high = np.quantile(factor.values[job.rows], [0.005, 0.995])
    grid = np.linspace(low, high, CURVE_POINTS)
    basis = factor.spline.basis(grid)[:, kept] / scale
    margins = Z95 * np.sqrt(np.einsum("ij,jk,ik->i", basis, covariance, basis))
    for x, effect, margin in zip(grid, basis @ beta, margins, strict=True):
        row = {"x": x, "effect": effect, "lower": effect - margin, "upper": effect + margin}
        evidence.tables.add("smooth_curves", variable=_variable(block), **row)


def _variable(block: Block) -> str:
    inner = block.term[0].parts[0]
    return inner.text or block.name


def fit_gam(job: Job) -> Fitted:
    matrix, n = matrix_for(job), len(job.rows)
    smooths = [(block, columns) for block, columns in matrix.spans if block.factors[0].spline]
    penalties = np.array([_penalty(matrix, *smooth) for smooth in smooths]).reshape(len(smooths), matrix.x.shape[1])
    fit, covariance = Smoothing(matrix.x, job.outcome, job.row_weights, penalties).best()
    influence = covariance @ fit.information
    edf = float(np.trace(influence))

    def describe(evidence: Evidence) -> None:
        matrix.report_dropped(evidence)
        valid = linear.has_valid_errors(job)
        hidden = {int(column) for _, columns in smooths for column in columns}
        runaway = linear.runaway_columns(matrix, fit, evidence)
        linear.add_coefficients(evidence, matrix, fit.beta, covariance if valid else None, runaway, hidden)
        ranks = np.diag(2 * influence - influence @ influence)
        for block, columns in smooths:
            own, rank = np.ix_(columns, columns), float(ranks[columns].sum())
            test = _wald_test(fit.beta[columns], covariance[own], fit.information[own], rank) if valid else (None, None)
            row = {"edf": np.trace(influence[own]), "rank": rank, "chi_square": test[0], "p_value": test[1]}
            evidence.tables.add("smooths", variable=_variable(block), **row)
            _add_curve(evidence, job, matrix, block, fit.beta[columns], covariance[own] * (1 if valid else np.nan))
        null = linear.null_deviance(job)
        evidence.tables.add(
            "fits",
            deviance=fit.deviance,
            null_deviance=null,
            aic=fit.deviance + 2 * edf,
            df_residual=n - edf,
            ubre=(fit.deviance + 2 * edf) / n - 1,
            deviance_explained=1 - fit.deviance / null,
        )

    return linear.linear_model(matrix, fit.beta, describe, edf)
