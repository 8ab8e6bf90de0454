"""The effect of a curved term, as points with a band."""

import numpy as np
from scipy.special import chdtrc

from reportgen.core.findings import Evidence
from reportgen.models.base import Job
from reportgen.models.matrix import Block, ModelMatrix
from reportgen.stats import Z95, Floats, Ints
from reportgen.stats.logistic import invert
from reportgen.tables.models import Smooth, SmoothPoint

CURVE_POINTS = 60


def kept_columns(matrix: ModelMatrix, block: Block) -> tuple[Ints, Floats]:
    """Which of a curve's basis columns are in the matrix, and their scales."""
    own = matrix.owner == matrix.blocks.index(block)
    return np.flatnonzero(matrix.kept[own]), matrix.scale[own & matrix.kept]


def curved_variable(block: Block) -> str:
    return block.term[0].parts[0].text or block.name


def add_curve(
    evidence: Evidence, job: Job, matrix: ModelMatrix, block: Block, beta: Floats, covariance: Floats
) -> None:
    """The effect has a mean of 0 on the fitting rows."""
    factor, (kept, scale) = block.factors[0], kept_columns(matrix, block)
    assert factor.basis and factor.values is not None
    low, high = job.cases.interpolated(factor.values[job.rows], [0.005, 0.995])
    grid = np.linspace(low, high, CURVE_POINTS)
    basis = (factor.basis(grid).T - matrix.centre[matrix.owner == matrix.blocks.index(block)])[:, kept] / scale
    margins = Z95 * np.sqrt(np.abs(np.einsum("ij,jk,ik->i", basis, covariance, basis)))
    effect = basis @ beta
    evidence.tables.add_columns(
        SmoothPoint,
        variable=curved_variable(block),
        x=grid,
        effect=effect,
        lower=effect - margins,
        upper=effect + margins,
    )


def add_curved_terms(evidence: Evidence, job: Job, matrix: ModelMatrix, beta: Floats, covariance: Floats) -> None:
    """Each poly() and rcs() that is in no interaction, with Wald's test of all its columns."""
    crossed = {node for block in matrix.blocks if len(block.term) > 1 for node in block.term}
    for block, columns in matrix.spans:
        if (
            block.factors[0].basis
            and not block.factors[0].spline
            and not crossed & set(block.term)
            and len(columns) > 1
        ):
            own, df = covariance[np.ix_(columns, columns)], len(columns)
            test = float(beta[columns] @ invert(own) @ beta[columns]) if np.isfinite(own).all() else np.nan
            evidence.add(
                Smooth(variable=curved_variable(block), edf=df, rank=df, chi_square=test, p_value=chdtrc(df, test))
            )
            add_curve(evidence, job, matrix, block, beta[columns], own)
