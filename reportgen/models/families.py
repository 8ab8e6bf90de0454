"""Which function fits which kind, with the two kinds that need no matrix: a score column and a stack."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reportgen.core.dataset import Category
from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.models.base import Fitted, Job, NotFitted
from reportgen.models.discriminant import fit_lda, fit_qda
from reportgen.models.estimator import fit_estimator
from reportgen.models.gam import fit_gam
from reportgen.models.learners import LEARNERS, fit_learner
from reportgen.models.logit import fit_logit
from reportgen.models.penalised import ALPHAS, fit_penalised
from reportgen.models.resampling import balanced, held_out_folds, on_rows
from reportgen.stats import Floats, Ints
from reportgen.stats.logistic import fit_logistic

# A member's log-odds are cut here, so that one certain prediction cannot rule the stack.
STACK_LOG_ODDS = 10.0


def fit(job: Job) -> Fitted:
    if job.model.is_trained_here and not 0 < job.outcome.sum() < len(job.rows):
        raise NotFitted("one_class", rows=len(job.rows), events=int(job.outcome.sum()))
    try:
        return FAMILIES[job.model.kind](balanced(job) if job.model.is_trained_here else job)
    except (ValueError, ArithmeticError, RuntimeError) as error:
        raise NotFitted("numerical") from error


def out_of_fold(job: Job) -> Floats:
    """A score for each of the job's rows, from a fit that did not see it."""
    if job.name not in job.out_of_fold:
        scores = np.empty(len(job.rows))
        for held in held_out_folds(job):
            scores[held] = fit(on_rows(job, job.rows[~held])).score(job.rows[held])
        job.out_of_fold[job.name] = scores
    return job.out_of_fold[job.name]


def _score_column(job: Job) -> Fitted:
    assert job.model.column
    column = job.dataset.columns[job.dataset.name(job.model.column)]
    assert not isinstance(column, Category)
    scale = Scale.NEGATED_POINTS if job.model.direction == "lower" else Scale.POINTS
    scale = Scale.PROBABILITY if job.model.probability else scale
    return Fitted(lambda rows: scale.from_shown(column[rows]), scale, lambda evidence: None)


def _stack(job: Job) -> Fitted:
    """A lightly penalised logit on the members' out-of-fold log-odds."""
    members, columns = {}, []
    for name in job.spec.members(job.name):
        member = replace(job, name=name)
        try:
            members[name] = fitted = fit(member)
            scores = out_of_fold(member) if member.model.is_trained_here else fitted.score(job.rows)
        except NotFitted:
            if job.model.of:
                raise NotFitted("member", member=name) from None
            members.pop(name, None)
            continue
        columns.append(_stack_input(fitted, scores))
    if not members:
        raise NotFitted("member", member=job.spec.members(job.name)[0])
    inputs = np.column_stack(columns)
    centre, spread = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 1e-12)
    x = np.column_stack([np.ones(len(inputs)), (inputs - centre) / spread])
    beta = fit_logistic(x, job.outcome, penalty=np.diag([0.0] + [1.0] * len(members))).beta
    weights = beta[1:] / spread
    intercept = beta[0] - weights @ centre

    def score(rows: Ints) -> Floats:
        return intercept + weights @ [_stack_input(member, member.score(rows)) for member in members.values()]

    def describe(evidence: Evidence) -> None:
        for name, estimate in zip(["(Intercept)", *members], [intercept, *weights], strict=True):
            evidence.tables.add("coefficients", variable=name, level=None, estimate=estimate, **_NO_INFERENCE)

    return Fitted(score, Scale.LOG_ODDS, describe, terms=list(members))


_NO_INFERENCE = dict.fromkeys(
    ("reference", "std_error", "p_value", "odds_ratio", "odds_ratio_lower", "odds_ratio_upper")
) | {"separated": False}


def _stack_input(member: Fitted, scores: Floats) -> Floats:
    if not member.scale.is_probability:
        return scores
    return np.clip(member.scale.log_odds(scores), -STACK_LOG_ODDS, STACK_LOG_ODDS)


FAMILIES: dict[str, Callable[[Job], Fitted]] = {
    "score": _score_column,
    "logit": fit_logit,
    "lda": fit_lda,
    "qda": fit_qda,
    "gam": fit_gam,
    **dict.fromkeys(ALPHAS, fit_penalised),
    **dict.fromkeys(LEARNERS, fit_learner),
    "estimator": fit_estimator,
    "stack": _stack,
}
