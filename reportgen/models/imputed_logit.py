"""A logit on several imputations of its gaps, pooled by Rubin's rules.

Each filled copy of a row is added to the dataset, so that one matrix, with one set of knots, serves them all.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.core.dataset import Category, Column, values_of
from reportgen.core.findings import Evidence
from reportgen.models import linear
from reportgen.models.base import Filled, Fitted, Job
from reportgen.models.curves import add_curved_terms
from reportgen.models.imputation import Imputation
from reportgen.models.matrix import matrix_for
from reportgen.stats import Floats, Ints
from reportgen.stats.logistic import fit_logistic, invert
from reportgen.stats.pooling import rubin

SCORING_COPIES = 20
# A fold or a resample needs only the mean of the coefficients, which settles sooner than their spread.
IMPUTATIONS_IN_A_REFIT = 5


def _with_copies(job: Job, imputation: Imputation, times: int) -> tuple[Job, Ints, Ints]:
    """The job on a longer dataset, the fitting rows of each imputation, and the copies of the rows with gaps."""
    gaps, drawn = np.flatnonzero(imputation.has_gap), imputation.has_gap[job.rows]
    filled = [
        *({name: values[drawn] for name, values in copy.items()} for copy in imputation.for_fitting(times)),
        *imputation.for_scoring(gaps, SCORING_COPIES),
    ]
    sources, columns = (
        np.concatenate([np.tile(job.rows[drawn], times), np.tile(gaps, SCORING_COPIES)]),
        dict[str, Column](),
    )
    for name in job.dataset.inputs(job.spec, job.name):
        column = job.dataset.columns[name]
        own = values_of(column)
        copies = np.concatenate([copy[name] for copy in filled]) if name in imputation.codings else own[sources]
        joined: Any = np.concatenate([own, copies])
        if name in imputation.codings:
            joined[gaps] = filled[-1][name]
        columns[name] = Category(joined, column.levels) if isinstance(column, Category) else joined
    for_fitting, for_scoring = np.split(len(imputation.has_gap) + np.arange(len(sources)), [times * drawn.sum()])
    rows = np.tile(job.rows, (times, 1))
    rows[:, drawn] = for_fitting.reshape(times, -1)
    dataset, cases = replace(job.dataset, columns=columns), replace(job.cases, rows=rows[0])
    longer = replace(job, dataset=dataset, cases=cases, columns=Filled(dataset, cases), matrices={})
    return longer, rows, for_scoring.reshape(SCORING_COPIES, -1)


def fit_imputed_logit(job: Job) -> Fitted:
    imputation, times = Imputation(job), job.spec.data.imputations
    job, fitting_rows, copies = _with_copies(
        job, imputation, times if job.is_final else min(times, IMPUTATIONS_IN_A_REFIT)
    )
    matrix, fits, covariances = matrix_for(job), [], []
    for rows in fitting_rows:
        fits.append(fit := fit_logistic(x := matrix.transform(rows), job.outcome, weights=job.row_weights))
        covariances += [linear.robust(invert(fit.information), job, x, fit, job.row_weights)] if job.is_final else []
    beta, worst = np.mean([fit.beta for fit in fits], axis=0), max(fits, key=lambda fit: fit.separated)

    def describe(evidence: Evidence) -> None:
        matrix.report_dropped(evidence)
        whole_freedom = max(job.cases.uncertainty.draws - len(beta), 1)
        _, covariance, freedom = rubin(np.array([fit.beta for fit in fits]), np.array(covariances), whole_freedom)
        runaway = linear.runaway_columns(job, matrix, worst, evidence)
        linear.add_coefficients(evidence, job, matrix, beta, covariance, runaway, freedom=freedom)
        if not runaway:
            linear.add_collinearity(evidence, matrix, covariance)
            add_curved_terms(evidence, job, matrix, beta, covariance)
        deviances = [fit.deviance for fit in fits]
        evidence.add(row := linear.goodness_of_fit(job, float(np.mean(deviances)), len(beta)))
        row.deviances, row.design_effect = deviances, np.trace(covariances[0] @ fits[0].information) / len(beta)
        row.pop("aic", None)

    model = linear.linear_model(job, matrix, beta, describe, len(beta))

    def score(rows: Ints) -> Floats:
        scores, has_gap = model.score(rows), imputation.has_gap[rows]
        if has_gap.any():
            own = copies[:, np.cumsum(imputation.has_gap)[rows[has_gap]] - 1]
            scores[has_gap] = model.score(own.ravel()).reshape(own.shape).mean(axis=0)
        return scores

    return replace(model, score=score, mean_terms=None, runs_off=linear.runaway_rows(matrix, worst))
