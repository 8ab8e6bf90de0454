"""The unpenalised logit."""

from dataclasses import replace

import numpy as np

from reportgen.core.dataset import is_missing
from reportgen.core.findings import Evidence
from reportgen.models import linear
from reportgen.models.base import Fitted, Job
from reportgen.models.curves import add_curved_terms
from reportgen.models.matrix import matrix_for
from reportgen.models.stepwise import select_terms
from reportgen.stats.logistic import fit_logistic, invert


def fit_logit(job: Job) -> Fitted:
    if job.imputes and any(
        is_missing(job.dataset.columns[name]).any() for name in job.dataset.inputs(job.spec, job.name)
    ):
        from reportgen.models.imputed_logit import fit_imputed_logit

        return fit_imputed_logit(job)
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
            add_curved_terms(
                evidence, job, matrix, fit.beta, covariance * (1 if linear.has_valid_errors(job) else np.nan)
            )
        evidence.add(row := linear.goodness_of_fit(job, fit.deviance, len(fit.beta)))
        if not job.cases.are_independent:
            row.design_effect = np.trace(covariance @ fit.information) / len(fit.beta)

    model = linear.linear_model(job, matrix, fit.beta, describe, len(fit.beta))
    return replace(model, runs_off=linear.runaway_rows(matrix, fit))
