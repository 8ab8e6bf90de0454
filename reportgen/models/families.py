"""Which function fits which kind, with the two kinds that need no matrix: a score column and a stack."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from reportgen.core.dataset import as_category
from reportgen.core.findings import Evidence
from reportgen.core.scores import Scale
from reportgen.models.balancing import balanced
from reportgen.models.base import Fitted, Job, NotFitted
from reportgen.stats import Floats, Ints
from reportgen.stats.cases import Cases
from reportgen.stats.logistic import fit_logistic
from reportgen.stats.sample import Sample
from reportgen.support import labels
from reportgen.tables.models import Coefficient

# By name, so that a run imports only the libraries of its own models.
FAMILIES = {
    "score": "families.score_column",
    "logit": "logit.fit_logit",
    "equation": "equation.score_equation",
    "scorecard": "scorecard.fit_scorecard",
    "lda": "discriminant.fit_lda",
    "qda": "discriminant.fit_qda",
    "gam": "gam.fit_gam",
    **dict.fromkeys(("ridge", "lasso", "elastic_net"), "penalised.fit_penalised"),
    **dict.fromkeys(("tree", "random_forest", "gradient_boosting", "svm", "neural_network"), "learners.fit_learner"),
    "estimator": "estimator.fit_estimator",
    "stack": "families.fit_stack",
}
# A member's log-odds are cut here, so that one certain prediction cannot rule the stack.
STACK_LOG_ODDS = 10.0


def family_of(kind: str) -> tuple[Any, Callable[[Job], Fitted]]:
    """Its module, and the function in it that fits."""
    module_name, function = FAMILIES[kind].split(".")
    module = import_module(f"reportgen.models.{module_name}")
    return module, getattr(module, function)


def fit(job: Job) -> Fitted:
    if job.model.is_trained_here and not job.cases.rarer:
        raise NotFitted("one_class", rows=job.cases.n, events=job.cases.events)
    try:
        return family_of(job.model.kind)[1](balanced(job) if job.model.is_trained_here else job)
    except (ValueError, ArithmeticError, RuntimeError) as error:
        raise NotFitted("numerical") from error


def out_of_fold(job: Job) -> Sample:
    """A score for each of the job's cases, from a fit that did not see it."""
    if job.name not in job.out_of_fold:
        parts = [fit(job.on(fold.fitting)).sample(fold.held_out) for fold in job.folds()]
        scores = np.concatenate([part.scores for part in parts])
        job.out_of_fold[job.name] = Sample(scores, Cases.joined([part.cases for part in parts]))
    return job.out_of_fold[job.name]


def given_probabilities(job: Job) -> Floats | None:
    """On every row: those of the probability column, or of the master scale."""
    model, dataset = job.model, job.dataset
    if model.master_scale and model.grade:
        grades = as_category(dataset.columns[dataset.name(model.grade)])
        by_key = {labels.key(grade): probability for grade, probability in model.master_scale.items()}
        return np.array([by_key.get(labels.key(level), np.nan) for level in grades.levels])[grades.codes]
    return dataset.numbers(model.probability_column) if model.probability_column else None


def score_column(job: Job) -> Fitted:
    column = job.dataset.numbers(job.model.column) if job.model.column else given_probabilities(job)
    assert column is not None
    scale = Scale.NEGATED_POINTS if job.model.direction == "lower" else Scale.POINTS
    scale = Scale.PROBABILITY if job.model.gives_probability else scale
    return Fitted(lambda rows: scale.from_shown(column[rows]), scale, lambda evidence: None)


def fit_stack(job: Job) -> Fitted:
    """A lightly penalised logit on the members' out-of-fold log-odds."""
    members, columns = {}, []
    for name in job.spec.members(job.name):
        member = replace(job, name=name)
        try:
            members[name] = fitted = fit(member)
            held_out = out_of_fold(member)
        except NotFitted:
            if job.model.of:
                raise NotFitted("member", member=name) from None
            members.pop(name, None)
            continue
        columns.append(_stack_input(fitted, held_out.scores))
    if not members:
        raise NotFitted("member", member=job.spec.members(job.name)[0])
    inputs = np.column_stack(columns)
    centre, spread = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 1e-12)
    x = np.column_stack([np.ones(len(inputs)), (inputs - centre) / spread])
    penalty, stacking = np.diag([0.0] + [1.0] * len(members)), job.on(held_out.cases)
    beta = fit_logistic(x, stacking.outcome, weights=stacking.row_weights, penalty=penalty).beta
    weights = beta[1:] / spread
    intercept = beta[0] - weights @ centre

    def score(rows: Ints) -> Floats:
        return intercept + weights @ [_stack_input(member, member.score(rows)) for member in members.values()]

    def describe(evidence: Evidence) -> None:
        for name, estimate in zip(["(Intercept)", *members], [intercept, *weights], strict=True):
            evidence.add(Coefficient(variable=name, estimate=estimate))

    return Fitted(score, Scale.LOG_ODDS, describe, terms=list(members))


def _stack_input(member: Fitted, scores: Floats) -> Floats:
    if not member.scale.is_probability:
        return scores
    return np.clip(member.scale.log_odds(scores), -STACK_LOG_ODDS, STACK_LOG_ODDS)
