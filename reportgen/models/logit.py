"""The unpenalised logit."""

import warnings
from dataclasses import replace

import numpy as np
from statsmodels.discrete.discrete_model import Logit

from reportgen.core.findings import Evidence
from reportgen.models import linear
from reportgen.models.base import Fitted, Job
from reportgen.models.matrix import matrix_for
from reportgen.models.stepwise import select_terms
from reportgen.stats import Floats
from reportgen.stats.logistic import LogisticFit, fit_logistic, invert, weighted_gram


class _BlockwiseLogit(Logit):
    """statsmodels' own Hessian holds a second copy of the design matrix."""

    def hessian(self, params: Floats) -> Floats:
        mu = self.cdf(self.exog @ params)
        return -weighted_gram(self.exog, mu * (1 - mu))


def _maximum_likelihood(x: Floats, job: Job) -> tuple[LogisticFit, Floats]:
    """statsmodels takes full Newton steps, knows no weights and is silent on separation.

    So a damped fit goes first: it finds the start, and stands where there are weights or no finite estimate.
    """
    fit = fit_logistic(x, job.outcome, weights=job.row_weights)
    if fit.separated or job.weights is not None:
        return fit, invert(fit.information)
    with warnings.catch_warnings(action="ignore"):
        model = _BlockwiseLogit(job.outcome.astype(float), x, check_rank=False, hasconst=True)
        result = model.fit(start_params=fit.beta, method="newton", maxiter=3, tol=1e-7, disp=False)
    return replace(fit, beta=result.params), result.cov_params()


def fit_logit(job: Job) -> Fitted:
    matrix = full = matrix_for(job)
    steps = Evidence()
    if job.model.stepwise:
        matrix = matrix_for(job, select_terms(full, job, steps))
    fit, covariance = _maximum_likelihood(matrix.x, job)

    def describe(evidence: Evidence) -> None:
        full.report_dropped(evidence)
        evidence.absorb(steps)
        runaway = linear.runaway_columns(matrix, fit, evidence)
        linear.add_coefficients(
            evidence, matrix, fit.beta, covariance if linear.has_valid_errors(job) else None, runaway
        )
        if not runaway:
            linear.add_collinearity(evidence, matrix, covariance)
        evidence.tables.add(
            "fits",
            deviance=fit.deviance,
            null_deviance=linear.null_deviance(job),
            aic=fit.deviance + 2 * np.size(fit.beta),
            df_residual=len(job.rows) - np.size(fit.beta),
        )

    return linear.linear_model(matrix, fit.beta, describe, len(fit.beta))
