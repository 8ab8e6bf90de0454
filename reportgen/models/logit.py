"""The unpenalised logit."""

from dataclasses import replace

from reportgen.core.findings import Evidence
from reportgen.models import linear
from reportgen.models.base import Fitted, Job
from reportgen.models.matrix import matrix_for
from reportgen.models.stepwise import select_terms
from reportgen.stats.logistic import fit_logistic, invert


def fit_logit(job: Job) -> Fitted:
    matrix = full = matrix_for(job)
    steps = Evidence()
    if job.model.stepwise:
        matrix = matrix_for(job, select_terms(full, job, steps))
    fit = fit_logistic(matrix.x, job.outcome, weights=job.row_weights)

    def describe(evidence: Evidence) -> None:
        full.report_dropped(evidence)
        evidence.absorb(steps)
        covariance = linear.robust(invert(fit.information), job, matrix.x, fit, job.row_weights)
        runaway = linear.runaway_columns(job, matrix, fit, evidence)
        linear.add_coefficients(evidence, job, matrix, fit.beta, covariance, runaway)
        if not runaway:
            linear.add_collinearity(evidence, matrix, covariance)
        evidence.add(linear.goodness_of_fit(job, fit.deviance, len(fit.beta)))

    model = linear.linear_model(matrix, fit.beta, describe, len(fit.beta))
    return replace(model, runs_off=linear.runaway_rows(matrix, fit))
