"""Ridge, lasso and elastic net on glmnet's scale, tuned by cross-validation inside the fitting rows.

They minimise deviance/(2n) + lambda (alpha |b|₁ + (1 − alpha) |b|²/2) on standardised columns.
"""

import warnings
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from pydantic import Field, ValidationError
from scipy.special import expit, logit
from sklearn.linear_model import enet_path

from reportgen.core.findings import Evidence
from reportgen.models import linear
from reportgen.models.base import Fitted, Job
from reportgen.models.matrix import matrix_for
from reportgen.spec.fields import Section, as_spec_error
from reportgen.stats import Bools, Floats
from reportgen.stats.logistic import deviance, weighted_gram
from reportgen.tables.models import Fit, Setting

ALPHAS = {"ridge": 0.0, "lasso": 1.0, "elastic_net": 0.5}
# The search stops once so many penalties in a row have done no better.
PATIENCE = 6


class Tuning(Section):
    penalty: float | None = Field(None, alias="lambda", gt=0)
    rule: Literal["min", "1se"] = "min"


class MixedTuning(Tuning):
    alpha: float = Field(ALPHAS["elastic_net"], ge=0, le=1)


def configured(job: Job) -> Tuning:
    try:
        return (MixedTuning if job.model.kind == "elastic_net" else Tuning).model_validate(job.model.params)
    except ValidationError as error:
        raise as_spec_error(error, "models", job.name, "params") from None


def _least_squares(gram: Floats, target: Floats, start: Floats, penalty: float, alpha: float) -> Floats:
    """Minimise b'Gb/2 − t'b + the penalty. The intercept is solved out, and the rest go to scikit-learn."""
    lean = gram[0, 1:] / gram[0, 0]
    inner, aim = gram[1:, 1:] - np.outer(lean, gram[0, 1:]), target[1:] - lean * target[0]
    if alpha == 0:
        slopes = np.linalg.solve(inner + penalty * np.eye(len(aim)), aim)
    else:
        values, vectors = np.linalg.eigh(inner)
        roots = np.sqrt(np.maximum(values, 1e-12) * len(aim))
        x, y = roots[:, None] * vectors.T, vectors.T @ aim / roots * len(aim)
        with warnings.catch_warnings(action="ignore"):
            path = enet_path(x, y, l1_ratio=alpha, alphas=[penalty], coef_init=start[1:].copy(), tol=1e-12)
        slopes = path[1][:, 0]
    return np.append(target[0] / gram[0, 0] - lean @ slopes, slopes)


def _path(x: Floats, y: Bools, weights: Floats, penalties: Any, alpha: float, tolerance: float) -> Iterator[Floats]:
    """Proximal Newton steps, each penalty starting from the one before."""
    beta, share = np.zeros(x.shape[1]), weights / weights.sum()
    beta[0] = logit(share @ y)
    for penalty in penalties:
        for _ in range(100):
            mu = expit(x @ beta)
            gram = weighted_gram(x, share * np.maximum(mu * (1 - mu), 1e-6))
            step = _least_squares(gram, gram @ beta + (share * (y - mu)) @ x, beta, penalty, alpha) - beta
            beta = beta + step / max(1, np.abs(step).max())
            if step @ gram @ step < tolerance:
                break
        yield beta


def _cross_validate(x: Floats, job: Job, weights: Floats, penalties: Floats, alpha: float, rule: str) -> float:
    y, folds = job.outcome, [fold.held_share for fold in job.folds()]
    paths = [_path(x, y, weights * (1.0 - held), penalties, alpha, 1e-4) for held in folds]
    losses: list[list[float]] = []
    for betas in zip(*paths, strict=True):
        pairs = zip(betas, folds, strict=True)
        losses.append([deviance(x @ b, y, weights * held) / (weights @ held) for b, held in pairs])
        means = np.mean(losses, axis=1)
        if len(losses) - np.argmin(means) > PATIENCE and means[-1] > means.min() * (1 + 1e-4):
            break
    best = int(np.argmin(means))
    allowance = np.std(losses[best], ddof=1) / np.sqrt(len(folds)) if rule == "1se" else 0
    return float(penalties[np.argmax(means <= means[best] + allowance)])


def fit_penalised(job: Job) -> Fitted:
    matrix, tuning = matrix_for(job, needs_full_rank=False), configured(job)
    alpha = getattr(tuning, "alpha", ALPHAS[job.model.kind])
    x, y, weights = matrix.x, job.outcome, job.row_weights * np.ones(len(job.rows))
    largest = np.abs((weights * (y - np.average(y, weights=weights))) @ x).max() / weights.sum()
    grid = np.geomspace(max(largest, 1e-9) / max(alpha, 1e-3), max(largest, 1e-9) * 1e-4, 50)
    penalty = tuning.penalty or _cross_validate(x, job, weights, grid, alpha, tuning.rule)
    *_, beta = _path(x, y, weights, [penalty], alpha, 1e-14)

    def describe(evidence: Evidence) -> None:
        matrix.report_dropped(evidence)
        linear.add_coefficients(evidence, job, matrix, beta, None)
        fitted = deviance(x @ beta, y, weights)
        evidence.add(Fit(deviance=fitted, null_deviance=linear.null_deviance(job), penalty=penalty))
        settings = {"lambda": float(f"{penalty:.6g}"), "alpha": alpha} | (
            {} if tuning.penalty else {"rule": tuning.rule}
        )
        for name, value in settings.items():
            evidence.add(Setting(name=name, value=str(value)))

    return linear.linear_model(job, matrix, beta, describe)
