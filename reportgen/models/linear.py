"""What the models that are linear in their matrix share: scoring, coefficients and collinearity."""

import math
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit

from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.models.base import Fitted, Job, NotFitted, in_blocks
from reportgen.models.matrix import ModelMatrix
from reportgen.models.spelling import add_equation
from reportgen.stats import Bools, Floats, Ints
from reportgen.stats.intervals import Estimate, wald
from reportgen.stats.logistic import LogisticFit, deviance, invert
from reportgen.tables.models import Coefficient, Collinearity, Fit


def linear_model(
    job: Job, matrix: ModelMatrix, beta: Floats, describe: Callable[[Evidence], None], parameters: float | None = None
) -> Fitted:
    def describe_in_full(evidence: Evidence) -> None:
        describe(evidence)
        add_equation(evidence, job, matrix, beta)

    terms = [block.name for block, columns in matrix.spans if beta[columns].any()]
    score = in_blocks(lambda rows: matrix.transform(rows) @ beta)
    parameters = parameters or int(np.count_nonzero(beta))
    return Fitted(
        score, Scale.LOG_ODDS, describe_in_full, parameters, terms, mean_terms=partial(matrix.mean_terms, beta)
    )


def null_deviance(job: Job) -> float:
    share = np.average(job.outcome, weights=job.weights)
    return deviance(np.full(len(job.rows), logit(share)), job.outcome, job.row_weights)


def has_valid_errors(job: Job) -> bool:
    """Weighted or repeated rows would pass for more evidence than there is."""
    return job.model.imbalance in (None, "undersample")


def goodness_of_fit(job: Job, fitted: float, parameters: float) -> Fit:
    """Under weights or clusters the deviance is no log-likelihood, so it gives no AIC."""
    row = Fit(deviance=fitted, null_deviance=null_deviance(job), df_residual=job.cases.uncertainty.draws - parameters)
    if job.cases.are_independent:
        row.aic = fitted + 2 * parameters
    return row


def _score_covariance(job: Job, x: Floats, fit: LogisticFit, weights: Any) -> Floats:
    def residuals() -> Floats:
        return (job.outcome - expit(fit.eta)) * weights / (1 if job.cases.mass is None else job.cases.mass)

    return job.cases.uncertainty.covariance(fit.information, x, residuals)


def robust(covariance: Floats, job: Job, x: Floats, fit: LogisticFit, weights: Any) -> Floats:
    """The sandwich under weights or clusters, and otherwise the covariance as it is."""
    return covariance + covariance @ (_score_covariance(job, x, fit, weights) - fit.information) @ covariance


def design_effect(job: Job, x: Floats, fit: Callable[[], LogisticFit], penalty: Any = 0) -> float:
    """By how much weights and clusters inflate the deviance that a useless term removes (Rao and Scott 1984)."""
    if job.cases.are_independent:
        return 1
    inverse = invert((found := fit()).information + penalty)
    effect = np.trace(inverse @ _score_covariance(job, x, found, job.row_weights)) / np.trace(
        inverse @ found.information
    )
    if not effect > 0:
        raise NotFitted("one_cluster")
    return float(effect)


def runaway_rows(matrix: ModelMatrix, fit: LogisticFit) -> Callable[[Ints], Bools] | None:
    """A Newton step moves the log-odds of such a row by about 1, and those of any other by next to nothing."""
    moves = in_blocks(lambda rows: matrix.transform(rows) @ fit.next_step)
    return (lambda rows: np.abs(moves(rows)) > 0.01) if fit.separated else None


def runaway_columns(job: Job, matrix: ModelMatrix, fit: LogisticFit, evidence: Evidence) -> list[int]:
    """Under separation, the columns whose coefficients Newton's method keeps pushing outwards."""
    if not fit.separated:
        return []
    step = np.abs(fit.next_step)
    complete = fit.deviance < 1e-3
    # Once every row is told perfectly, all the estimates drift, so only those that lead are named.
    moving = step > (0.25 if complete else 1e-3) * step[1:].max()
    runs_off = runaway_rows(matrix, fit)
    is_wide = runs_off and job.cases.mean(runs_off(job.rows)) > job.spec.policy.material_share_of_rows
    for block, columns in matrix.spans:
        if moving[columns].any():
            levels = matrix.named_levels(np.flatnonzero(matrix.kept)[columns[moving[columns]] - 1])
            evidence.find("separation", "warn" if is_wide else "note", variable=block.name, complete=complete, **levels)
    moving[0] = abs(matrix.to_original_units[0] @ fit.next_step) > 1e-3
    return np.flatnonzero(moving | complete).tolist()


def add_coefficients(
    evidence: Evidence,
    job: Job,
    matrix: ModelMatrix,
    beta: Floats,
    covariance: Floats | None,
    runaway: Collection[int] = (),
    hidden: Collection[int] = (),
    freedom: Floats | None = None,
) -> None:
    to_units = matrix.to_original_units
    errors = np.full(len(beta), np.nan)
    if covariance is not None and has_valid_errors(job):
        # A slope's error is scaled after its root is taken, since the square of a huge unit overflows.
        errors = np.sqrt(np.abs(np.diag(covariance))) * np.diag(to_units)
        errors[0] = np.sqrt(np.abs(to_units[0] @ covariance @ to_units[0]))
    errors[list(runaway)] = np.nan
    of_curves = {
        at for block, columns in matrix.spans if any(factor.basis for factor in block.factors) for at in columns
    }
    for column, (label, value, error, spread) in enumerate(
        zip(matrix.labels, to_units @ beta, errors, 1 / np.diag(to_units), strict=True)
    ):
        if column in hidden:
            continue
        estimate = wald(value, error, job.cases.uncertainty.freedom(len(beta)) if freedom is None else freedom[column])
        # Beyond these spreads, one unit is too small or too large a step for its odds ratio to be read.
        unit = 1 if label["level"] or 0.05 < spread < 200 else 10.0 ** round(math.log10(spread))
        shown = estimate if column and column not in runaway else Estimate()
        with np.errstate(over="ignore"):
            odds, unit_odds = (Estimate(*np.exp(step * np.array(shown[:3]))) for step in (1, unit))
        evidence.add(
            Coefficient(
                **label,
                estimate=value,
                std_error=error,
                p_value=estimate.p_value,
                **odds.columns("odds_ratio"),
                unit=unit,
                **unit_odds.columns("unit_odds_ratio"),
                separated=column in runaway,
                is_of_curve=column in of_curves,
            )
        )


def add_collinearity(evidence: Evidence, matrix: ModelMatrix, covariance: Floats) -> None:
    """Fox and Monette (1992): det(R11) det(R22) / det(R), which is det(R11) det((R⁻¹)11)."""
    if len(matrix.spans) < 2 or not np.isfinite(covariance).all():
        return
    deviations = np.sqrt(np.abs(np.diag(covariance)[1:]))
    correlation = covariance[1:, 1:] / np.outer(deviations, deviations)
    inverse = np.linalg.pinv(correlation, hermitian=True)
    for block, columns in matrix.spans:
        own = np.ix_(columns - 1, columns - 1)
        log_gvif = np.linalg.slogdet(correlation[own])[1] + np.linalg.slogdet(inverse[own])[1]
        adjusted = np.exp(log_gvif / (2 * len(columns)))
        evidence.add(Collinearity(variable=block.name, gvif=np.exp(log_gvif), df=len(columns), gvif_adjusted=adjusted))
